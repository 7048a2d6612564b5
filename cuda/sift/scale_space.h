/* The Gaussian pyramid, in arithmetic that is exact and so the same in any order.
 *
 * Level l of an octave is its base blurred to sigma * 2^(l / levels), for l = 0 .. levels + 2, and
 * difference l is level l + 1 minus level l. Level `levels`, at even rows and columns, is the next
 * base. Every level is blurred straight from the base, down and then across, repeating edge pixels.
 *
 * A base holds whole numbers from -2048 to 2047, in sixteenths of a grey step. Taps are multiples
 * of 1 / 4096 that add up to 1, and the first pass is rounded to whole numbers. So all factors fit
 * a half float and all sums a float, and tensor cores give the same bits as a scalar loop. */
#pragma once

#include "cuda/element.h"
#include "cuda/sift/sift.h"

enum {
    SIFT_WHITE = 255 * 16, /* above black, in a base's units */
    SIFT_BLACK = -2048,
    SIFT_TAP_SUM = 4096,
    SIFT_MAX_RADIUS = 32,
    SIFT_MAX_BLURS = SIFT_MAX_LEVELS + 3,
    SIFT_ROW_SLACK = 64, /* samples past the end of each row that a kernel may overwrite */
};

typedef struct SiftBlur {
    int radius;
    float taps[SIFT_MAX_RADIUS + 1]; /* from the centre outwards */
} SiftBlur;

typedef struct SiftOctave {
    int width, height, pitch; /* in samples */
    float scale;              /* full-size pixels per sample */
    void *base;               /* int16_t on the CPU, half floats on the GPU */
    uint16_t *kept;           /* levels 1, 3, .. up to `levels`, for orientations and descriptors */
} SiftOctave;

ELEMENT_FN bool sift_keeps_level(int level, int levels)
{
    return level % 2 == 1 && level <= levels;
}

/* The kept level at or just below `level`. */
ELEMENT_FN uint16_t *sift_kept_level(const SiftOctave *octave, int level)
{
    return octave->kept + (size_t)((level - 1) / 2) * octave->pitch * octave->height;
}

/* Ties go to even. At 1.5 * 2^23, floats are 1 apart. */
ELEMENT_FN float sift_round(float value) { return (value + 0x1.8p23F) - 0x1.8p23F; }

/* In the low 16 bits: a level's value in 256ths of a grey step above black. */
ELEMENT_FN uint32_t sift_kept_value(float value)
{
    return float_bits(value + (0x1.8p19F - (float)SIFT_BLACK));
}

ELEMENT_FN int sift_sample_of_grey8(int grey) { return grey * 16 + SIFT_BLACK; }
ELEMENT_FN int sift_sample_of_grey16(int grey) { return (grey * 16 + 128) / 257 + SIFT_BLACK; }

ELEMENT_FN int sift_image_sample(const Image *image, int x, int y)
{
    x = min_int(x, image->width - 1);
    y = min_int(y, image->height - 1);
    return image->format == SACCADE_GREY8
               ? sift_sample_of_grey8(IMAGE_ROW(const uint8_t, *image, y)[x])
               : sift_sample_of_grey16(IMAGE_ROW(const uint16_t, *image, y)[x]);
}

/* Bilinear, with pixel (x, y) at sample (2x, 2y), so that no position is shifted. */
ELEMENT_FN int sift_upscaled_sample(const Image *image, int x, int y)
{
    int sum = 2;
    for (int corner = 0; corner < 4; corner++)
        sum += sift_image_sample(image, (x + corner % 2) / 2, (y + corner / 2) / 2);
    return sum >> 2;
}
