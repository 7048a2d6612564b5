/* Reading a GREY8, GREY16 or RGB8 picture between its pixels, in integers.
 *
 * A picture reaches half a pixel past its outermost centres, where the edge's value goes on. */
#pragma once

#include "cuda/picture.h"

enum { SPOT_BITS = 16, SPOT_ONE = 1 << SPOT_BITS };

/* A position in 16.16 fixed point. */
typedef struct __attribute__((aligned(8))) Spot {
    int32_t x, y;
} Spot;

ELEMENT_FN bool spot_inside(Spot spot, int width, int height)
{
    return (uint32_t)spot.x + SPOT_ONE / 2 <= (uint32_t)width * SPOT_ONE &&
           (uint32_t)spot.y + SPOT_ONE / 2 <= (uint32_t)height * SPOT_ONE;
}

/* The pixel (x, y) and those to its right and below, which weigh `right` and `down` in 256. */
typedef struct Blend {
    int x, y;
    uint32_t right, down;
} Blend;

/* Stopping just short of the last column and row keeps all four pixels in the picture. */
ELEMENT_FN Blend blend_at(Spot spot, int width, int height)
{
    const int x = max_int(min_int(spot.x, (width - 1) * SPOT_ONE - 1), 0);
    const int y = max_int(min_int(spot.y, (height - 1) * SPOT_ONE - 1), 0);
    const Blend blend = {x >> SPOT_BITS, y >> SPOT_BITS, (((uint32_t)x & 0xffff) + 128) >> 8,
                         (((uint32_t)y & 0xffff) + 128) >> 8};
    return blend;
}

/* Whether quick_blend_at will do. */
ELEMENT_FN bool spot_clear_of_border(Spot spot, int width, int height)
{
    return (uint32_t)spot.x + 128 < (uint32_t)(width - 1) * SPOT_ONE &&
           (uint32_t)spot.y + 128 < (uint32_t)(height - 1) * SPOT_ONE;
}

/* Gives the same value as blend_at. */
ELEMENT_FN Blend quick_blend_at(Spot spot)
{
    const uint32_t x = (uint32_t)spot.x + 128;
    const uint32_t y = (uint32_t)spot.y + 128;
    const Blend blend = {(int)(x >> SPOT_BITS), (int)(y >> SPOT_BITS), x >> 8 & 255, y >> 8 & 255};
    return blend;
}

ELEMENT_FN int blend_samples(Blend blend, uint32_t a, uint32_t b, uint32_t c, uint32_t d)
{
    const uint32_t top = a * (256 - blend.right) + b * blend.right;
    const uint32_t bottom = c * (256 - blend.right) + d * blend.right;
    return (int)((top * (256 - blend.down) + bottom * blend.down + (1U << 15)) >> 16);
}

/* Grey comes in `r`. `format` repeats the image's, as a constant. In a picture one pixel wide, the
 * pixel to the right is padding and weighs nothing. */
ELEMENT_FN Rgb picture_at(const Image *image, SaccadeFormat format, Blend blend)
{
    const uint32_t pixel_bytes = format == SACCADE_RGB8 ? 3 : format == SACCADE_GREY16 ? 2 : 1;
    const uint32_t pitch = (uint32_t)image->pitch;
    const uint32_t offset = (uint32_t)blend.y * pitch + (uint32_t)blend.x * pixel_bytes;
    const uint8_t *top = (const uint8_t *)image->data + offset;
    const uint8_t *bottom = top + (image->height > 1 ? pitch : 0);
    Rgb colour = {0, 0, 0};
    if (format == SACCADE_GREY16) {
        const uint16_t *upper = (const uint16_t *)top;
        const uint16_t *lower = (const uint16_t *)bottom;
        colour.r = blend_samples(blend, upper[0], upper[1], lower[0], lower[1]);
        return colour;
    }
    colour.r = blend_samples(blend, top[0], top[pixel_bytes], bottom[0], bottom[pixel_bytes]);
    if (format == SACCADE_RGB8) {
        colour.g = blend_samples(blend, top[1], top[4], bottom[1], bottom[4]);
        colour.b = blend_samples(blend, top[2], top[5], bottom[2], bottom[5]);
    }
    return colour;
}
