/* Pixels of GREY8, GREY16 and RGB8 images, for the operations that write four of them at a time. */
#pragma once

#include "base/image.h"
#include "cuda/element.h"

enum { QUAD = 4 };

typedef struct Rgb {
    int r, g, b;
} Rgb;

/* BT.601's weights, for samples of up to 16 bits. */
ELEMENT_FN int luma_of(Rgb colour)
{
    return (int)((9798U * (uint32_t)colour.r + 19235U * (uint32_t)colour.g +
                  3735U * (uint32_t)colour.b + (1U << 14)) >>
                 15);
}

/* From 16 bits to 8: sample / 257, rounded. */
ELEMENT_FN int sample_to_byte(int sample) { return (sample * 255 + 32895) >> 16; }

ELEMENT_FN void store_word(uint8_t *to, uint32_t word)
{
#ifdef __CUDA_ARCH__
    *reinterpret_cast<uint32_t *>(to) = word;
#else
    memcpy(to, &word, sizeof word);
#endif
}

ELEMENT_FN uint32_t pack_bytes(int first, int second, int third, int fourth)
{
    return (uint32_t)first + ((uint32_t)second << 8) + ((uint32_t)third << 16) +
           ((uint32_t)fourth << 24);
}

/* In the two functions below x is a multiple of QUAD and lies in the image. They write whole words,
 * but none that begins past the row's last pixel. */

/* For any format of 8 or 16 bits. */
ELEMENT_FN void store_grey_quad(const Image *image, int x, int y, const int quad[QUAD])
{
    uint8_t *row = IMAGE_ROW(uint8_t, *image, y);
    if (image->format == SACCADE_GREY8) {
        store_word(row + x, pack_bytes(quad[0], quad[1], quad[2], quad[3]));
        return;
    }
    store_word(row + (2 * x + 0), (uint32_t)quad[0] + ((uint32_t)quad[1] << 16));
    store_word(row + (2 * x + 4), (uint32_t)quad[2] + ((uint32_t)quad[3] << 16));
}

ELEMENT_FN void store_rgb_quad(const Image *image, int x, int y, const Rgb quad[QUAD])
{
    uint8_t *to = IMAGE_ROW(uint8_t, *image, y) + (size_t)x * 3;
    store_word(to, pack_bytes(quad[0].r, quad[0].g, quad[0].b, quad[1].r));
    if (x + 1 < image->width)
        store_word(to + 4, pack_bytes(quad[1].g, quad[1].b, quad[2].r, quad[2].g));
    if (x + 2 < image->width)
        store_word(to + 8, pack_bytes(quad[2].b, quad[3].r, quad[3].g, quad[3].b));
}

/* For any picture; grey is taken from `r`. `format` repeats the image's, as a constant. */
ELEMENT_FN void store_quad(const Image *image, SaccadeFormat format, int x, int y,
                           const Rgb quad[QUAD])
{
    const int grey[QUAD] = {quad[0].r, quad[1].r, quad[2].r, quad[3].r};
    if (format == SACCADE_RGB8)
        store_rgb_quad(image, x, y, quad);
    else
        store_grey_quad(image, x, y, grey);
}

/* Calls `body(format)` with the constant for a picture's format. */
#define FOR_PICTURE_FORMAT(format, body)                                                           \
    ((format) == SACCADE_RGB8     ? body(SACCADE_RGB8)                                             \
     : (format) == SACCADE_GREY16 ? body(SACCADE_GREY16)                                           \
                                  : body(SACCADE_GREY8))
