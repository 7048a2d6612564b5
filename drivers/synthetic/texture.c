/* The materials: courses of blocks, each of its own shade, over a grain that has detail at every
 * scale, so that stereo and features have something to hold on to at any distance. */
#include "base/random.h"
#include "drivers/synthetic/scene.h"

/* From -128 to 127, and always the same for the same three numbers. */
static int scatter(int x, int y, int salt)
{
    uint64_t state = (uint64_t)salt << 40 | (uint64_t)y << 20 | (uint64_t)x;
    return (int)(random_next(&state) & 255) - 128;
}

static uint8_t clamp_shade(int shade)
{
    return (uint8_t)(shade < 0 ? 0 : shade > 255 ? 255 : shade);
}

/* From the coarsest level to the finest: enlarge the level above, and add noise. */
static void paint_grain(Texture *grain)
{
    for (int level = TEXTURE_LEVELS - 1; level >= 0; level--) {
        const int side = TEXTURE_SIDE >> level, half = side / 2;
        for (int y = 0; y < side; y++)
            for (int x = 0; x < side; x++) {
                int shade = 128;
                if (level < TEXTURE_LEVELS - 1) {
                    const uint8_t *above = &grain->levels[level + 1][y / 2 * half];
                    const uint8_t *below = &grain->levels[level + 1][((y + 1) / 2 % half) * half];
                    const int left = x / 2, right = (x + 1) / 2 & (half - 1);
                    shade = (above[left] + above[right] + below[left] + below[right] + 2) / 4;
                }
                shade += scatter(x, y, level) / (level < 4 ? 6 : 11);
                grain->levels[level][y * side + x] = clamp_shade(shade);
            }
    }
}

/* Blocks 2^length_bits by 2^height_bits texels, each course shifted along by its own amount. */
typedef struct Courses {
    int length_bits, height_bits, joint, joint_shade, shade, spread;
} Courses;

static int courses_shade(const Courses *courses, int x, int y)
{
    const int course = y >> courses->height_bits;
    const int along = (x + 3 * scatter(0, course, 20)) & (TEXTURE_SIDE - 1);
    if ((along & ((1 << courses->length_bits) - 1)) < courses->joint ||
        (y & ((1 << courses->height_bits) - 1)) < courses->joint)
        return courses->joint_shade;
    return courses->shade + scatter(along >> courses->length_bits, course, 21) / courses->spread;
}

/* Two storeys of two windows; -1 where there is wall. */
static int window_shade(int x, int y)
{
    enum { BAY = TEXTURE_SIDE / 2, WIDTH = 176, HEIGHT = 240, BAR = 8, FRAME_SHADE = 225 };
    const int left = x % BAY - 160 - scatter(x / BAY, 0, 22) / 2, top = y % BAY - 96;
    if (left < 0 || left >= WIDTH + BAR || top < 0 || top >= HEIGHT + BAR) return -1;
    if (left % (WIDTH / 2) < BAR || top % (HEIGHT / 3) < BAR) return FRAME_SHADE;
    return 70 + scatter(x / BAY * 2 + left / (WIDTH / 2), y / BAY * 3 + top / (HEIGHT / 3), 23) / 5;
}

static int material_shade(Material material, int x, int y)
{
    static const Courses courses[MATERIALS] = {
        [PAVING] = {6, 5, 3, 85, 155, 4},
        [FACADE] = {6, 4, 2, 200, 155, 4},
        [PLANKS] = {8, 5, 3, 70, 160, 3},
    };
    const int window = material == FACADE ? window_shade(x, y) : -1;
    return window >= 0 ? window : courses_shade(&courses[material], x, y);
}

static void shrink_levels(Texture *texture)
{
    for (int level = 1; level < TEXTURE_LEVELS; level++) {
        const int side = TEXTURE_SIDE >> level;
        for (int y = 0; y < side; y++)
            for (int x = 0; x < side; x++) {
                const uint8_t *top = &texture->levels[level - 1][4 * y * side + 2 * x];
                const uint8_t *bottom = &top[2 * side];
                texture->levels[level][y * side + x] =
                    (uint8_t)((top[0] + top[1] + bottom[0] + bottom[1] + 2) / 4);
            }
    }
}

void textures_paint(Texture textures[MATERIALS])
{
    for (int material = 0; material < MATERIALS; material++) {
        uint8_t *texels = textures[material].texels;
        for (int level = 0; level < TEXTURE_LEVELS; level++) {
            textures[material].levels[level] = texels;
            texels += TEXTURE_SIDE * TEXTURE_SIDE >> 2 * level;
        }
    }
    Texture *grain = &textures[MATERIALS - 1]; /* and is painted over last */
    paint_grain(grain);
    for (int material = 0; material < MATERIALS; material++) {
        for (int y = 0; y < TEXTURE_SIDE; y++)
            for (int x = 0; x < TEXTURE_SIDE; x++) {
                const int i = y * TEXTURE_SIDE + x;
                textures[material].texels[i] =
                    clamp_shade(material_shade(material, x, y) + grain->texels[i] - 128);
            }
        shrink_levels(&textures[material]);
    }
}
