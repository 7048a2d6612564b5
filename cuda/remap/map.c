#include "cuda/remap/map.h"

#include "cuda/lens.h"

#include <math.h>

enum {
    WIDEST_SPACING_BITS = 4,
    QUAD_BITS = 2,
    FARTHEST = 16383, /* pixels; the difference of two Spots must fit in one */
};

typedef struct Optics {
    Lens from, to;
    const double *rotation;
} Optics;

static Spot exact_spot(const Optics *optics, int x, int y)
{
    const Spot nowhere = {MAP_NOWHERE, 0};
    double pixel[2] = {x, y};
    double ray[3];
    double turned[3];
    if (!lens_unproject(&optics->to, pixel, ray)) return nowhere;
    const double *row = optics->rotation;
    for (int i = 0; i < 3; i++, row += 3)
        turned[i] = row[0] * ray[0] + row[1] * ray[1] + row[2] * ray[2];
    if (!lens_project(&optics->from, turned, pixel) || fabs(pixel[0]) > FARTHEST ||
        fabs(pixel[1]) > FARTHEST)
        return nowhere;
    return (Spot){(int32_t)floor(pixel[0] * SPOT_ONE + 0.5),
                  (int32_t)floor(pixel[1] * SPOT_ONE + 0.5)};
}

static bool place_nodes(Map *map, const Optics *optics, int bits, Arena *arena, Error *err)
{
    map->spacing_bits = bits;
    map->columns = ((round_up(map->width, QUAD) - 1) >> bits) + 2;
    map->rows = ((map->height - 1) >> bits) + 2;
    Spot *node = arena_alloc(arena, sizeof(Spot) * (size_t)(map->columns * map->rows), err);
    map->nodes = node;
    for (int row = 0; node && row < map->rows; row++)
        for (int column = 0; column < map->columns; column++)
            *node++ = exact_spot(optics, column << bits, row << bits);
    return map->nodes != NULL;
}

static bool is_close_at(const Map *map, const Optics *optics, int x, int y)
{
    x = min_int(x, map->width - 1);
    y = min_int(y, map->height - 1);
    Spot spots[QUAD];
    map_quad(map, x - x % QUAD, y, spots);
    const Spot got = spots[x % QUAD];
    const Spot exact = exact_spot(optics, x, y);
    if (got.x == MAP_NOWHERE || exact.x == MAP_NOWHERE ||
        !(spot_inside(exact, map->source_width, map->source_height) ||
          spot_inside(got, map->source_width, map->source_height)))
        return true;
    const double dx = (double)(got.x - exact.x) / SPOT_ONE;
    const double dy = (double)(got.y - exact.y) / SPOT_ONE;
    return dx * dx + dy * dy <= MAP_TOLERANCE * MAP_TOLERANCE;
}

/* Interpolation errs most in the middle of a cell or of one of its sides. */
static bool is_close(const Map *map, const Optics *optics)
{
    const int spacing = 1 << map->spacing_bits;
    const int half = spacing / 2;
    for (int y = 0; y < map->height; y += spacing)
        for (int x = 0; x < map->width; x += spacing)
            if (!is_close_at(map, optics, x + half, y + half) ||
                !is_close_at(map, optics, x + half, y) || !is_close_at(map, optics, x, y + half))
                return false;
    return true;
}

bool map_plan(Map *map, const SaccadeCamera *from, const SaccadeCamera *to,
              const double rotation[9], Arena *arena, Error *err)
{
    const Optics optics = {lens_of(from), lens_of(to), rotation};
    *map = (Map){.width = (int)to->width,
                 .height = (int)to->height,
                 .source_width = (int)from->width,
                 .source_height = (int)from->height};
    for (int bits = WIDEST_SPACING_BITS; bits >= QUAD_BITS; bits--) {
        if (!place_nodes(map, &optics, bits, arena, err)) return false;
        if (is_close(map, &optics)) return true;
    }
    return place_nodes(map, &optics, 0, arena, err);
}

static bool spot_valid(const Map *map, const Image *source_valid, Spot spot)
{
    if (!spot_inside(spot, map->source_width, map->source_height)) return false;
    if (!source_valid) return true;
    const Blend blend = blend_at(spot, map->source_width, map->source_height);
    for (int y = blend.y + (blend.down == 256); y <= blend.y + (blend.down > 0); y++)
        for (int x = blend.x + (blend.right == 256); x <= blend.x + (blend.right > 0); x++)
            if (!IMAGE_ROW(const uint8_t, *source_valid, y)[x]) return false;
    return true;
}

/* A cell lies between its corners, so most need no look at their pixels. */
static bool corners_inside(const Map *map, int column, int row)
{
    for (int i = 0; i < 4; i++)
        if (!spot_inside(map->nodes[(row + i / 2) * map->columns + column + i % 2],
                         map->source_width, map->source_height))
            return false;
    return true;
}

/* Marks the invalid pixels of a block of `side` x `side`. The mask is made at the first one. */
static bool mark_block(const Map *map, const Image *source_valid, int left, int top, int side,
                       Image *mask, Arena *arena, Error *err)
{
    Spot spots[QUAD];
    for (int y = top; y < min_int(top + side, map->height); y++)
        for (int x = left; x < min_int(left + side, map->width); x++) {
            if (x % QUAD == 0) map_quad(map, x, y, spots);
            if (spot_valid(map, source_valid, spots[x % QUAD])) continue;
            if (!mask->data) {
                if (!arena_alloc_image(arena, mask, map->width, map->height, SACCADE_GREY8, err))
                    return false;
                memset(mask->data, UINT8_MAX, image_bytes(mask));
            }
            IMAGE_ROW(uint8_t, *mask, y)[x] = 0;
        }
    return true;
}

bool map_validity(const Map *map, const Image *source_valid, const Image **valid, Arena *arena,
                  Error *err)
{
    Image *mask = arena_alloc(arena, sizeof *mask, err);
    if (!mask) return false;
    const int bits = map->spacing_bits;
    const int side = max_int(1 << bits, QUAD);
    for (int y = 0; y < map->height; y += side)
        for (int x = 0; x < map->width; x += side)
            if ((source_valid || bits == 0 || !corners_inside(map, x >> bits, y >> bits)) &&
                !mark_block(map, source_valid, x, y, side, mask, arena, err))
                return false;
    *valid = mask->data ? mask : NULL;
    return true;
}
