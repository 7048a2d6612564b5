/* Where each pixel of one camera's picture is found in another's that stands at the same place.
 *
 * Such a map is smooth, so only every 16th, 8th or 4th position is kept, across and down, and the
 * rest are interpolated: at 16 that is 1/32 byte a pixel in place of 8. Planning takes the widest
 * spacing that stays within MAP_TOLERANCE of the lens model, down to every pixel if need be. */
#pragma once

#include "base/arena.h"
#include "cuda/bilinear.h"

EXTERN_C_BEGIN

#define MAP_TOLERANCE 0.035 /* pixels */

/* A node's x where the lens shows nothing. Every cell that touches the node is blank. */
#define MAP_NOWHERE INT32_MIN

typedef struct Map {
    const Spot *nodes; /* [rows][columns], reaching to or past the last pixel */
    int columns, rows;
    int spacing_bits; /* 0, or enough for a cell to hold whole quads */
    int width, height, source_width, source_height;
} Map;

/* `rotation` (row-major) turns a ray of `to` into the frame of `from`. */
bool map_plan(Map *map, const SaccadeCamera *from, const SaccadeCamera *to,
              const double rotation[9], Arena *arena, Error *err);

/* Which pixels come from the source's picture, and from its valid pixels alone if it has such a
 * mask. *valid is NULL if all do. */
bool map_validity(const Map *map, const Image *source_valid, const Image **valid, Arena *arena,
                  Error *err);

ELEMENT_FN int32_t map_between(int32_t from, int32_t to, int steps, int spacing_bits)
{
    return from + ((to - from) >> spacing_bits) * steps;
}

/* The positions of the pixels from (x, y) on, x being a multiple of QUAD. */
ELEMENT_FN void map_quad(const Map *map, int x, int y, Spot spots[QUAD])
{
    const int bits = map->spacing_bits;
    const Spot *node = map->nodes + ((y >> bits) * map->columns + (x >> bits));
    if (bits == 0) {
        for (int i = 0; i < QUAD; i++) spots[i] = node[i];
        return;
    }
    const Spot above[2] = {node[0], node[1]};
    const Spot below[2] = {node[map->columns], node[map->columns + 1]};
    if (min_int(min_int(above[0].x, above[1].x), min_int(below[0].x, below[1].x)) == MAP_NOWHERE) {
        const Spot nowhere = {MAP_NOWHERE, 0};
        for (int i = 0; i < QUAD; i++) spots[i] = nowhere;
        return;
    }
    const int across = x & ((1 << bits) - 1);
    const int down = y & ((1 << bits) - 1);
    const Spot left = {map_between(above[0].x, below[0].x, down, bits),
                       map_between(above[0].y, below[0].y, down, bits)};
    const Spot right = {map_between(above[1].x, below[1].x, down, bits),
                        map_between(above[1].y, below[1].y, down, bits)};
    for (int i = 0; i < QUAD; i++) {
        spots[i].x = map_between(left.x, right.x, across + i, bits);
        spots[i].y = map_between(left.y, right.y, across + i, bits);
    }
}

/* Fills four pixels of `to`, with black where the source has no picture. */
ELEMENT_FN void remap_quad(const Map *map, const Image *from, const Image *to, SaccadeFormat format,
                           int x, int y)
{
    Spot spots[QUAD];
    Rgb quad[QUAD];
    map_quad(map, x, y, spots);
    if (map->spacing_bits > 0 && /* so the quad is a straight line */
        spot_clear_of_border(spots[0], from->width, from->height) &&
        spot_clear_of_border(spots[QUAD - 1], from->width, from->height)) {
        for (int i = 0; i < QUAD; i++) quad[i] = picture_at(from, format, quick_blend_at(spots[i]));
    } else {
        for (int i = 0; i < QUAD; i++) {
            const Rgb black = {0, 0, 0};
            const Rgb seen =
                picture_at(from, format, blend_at(spots[i], from->width, from->height));
            quad[i] = spot_inside(spots[i], from->width, from->height) ? seen : black;
        }
    }
    store_quad(to, format, x, y, quad);
}

EXTERN_C_END
