/* The tables and the arithmetic of resizing. A picture is filtered down its columns into a line of
 * 16-bit samples, and then along that line. */
#pragma once

#include "cuda/picture.h"
#include "cuda/resize/resize.h"

EXTERN_C_BEGIN

enum { WEIGHT_BITS = 16, WEIGHT_ONE = 1 << WEIGHT_BITS };

/* Output i along an axis is made of the `taps` source pixels from first[i] on. Its weights add up
 * to WEIGHT_ONE. A flip is only a reversed table. */
typedef struct Axis {
    const int *first;        /* [length] */
    const uint32_t *weights; /* [taps][length] */
    int taps, length;        /* a multiple of QUAD: the last entry is repeated */
} Axis;

struct Resize {
    Stream *stream;
    ResizeSettings settings;
    Axis across, down; /* on the device */
    uint32_t *sums;    /* the CPU's, for each sample of a source row */
    uint16_t *line;
};

/* What the back ends' `create` have in common. */
Resize *resize_create(Stream *stream, const ResizeSettings *settings, Error *err);
bool resize_blends(const ResizeSettings *settings);
/* Then a copy does it. */
bool resize_changes_nothing(const ResizeSettings *settings);

/* From the weighted sum down a column to a sample of the line. */
ELEMENT_FN uint32_t line_sample(uint32_t sum, SaccadeFormat format)
{
    return (sum * (format == SACCADE_GREY16 ? 1 : 257) + WEIGHT_ONE / 2) >> WEIGHT_BITS;
}

/* Writes the pixels from (x, y) on. `line` begins with the source's sample `line_start`, and `from`
 * is the source's format. */
ELEMENT_FN void filter_quad(const Axis *across, const uint16_t *line, int line_start,
                            SaccadeFormat from, const Image *to, int x, int y)
{
    const int channels = from == SACCADE_RGB8 ? 3 : 1;
    uint32_t sums[QUAD][3];
    int first[QUAD];
    for (int i = 0; i < QUAD; i++) {
        first[i] = across->first[x + i] * channels - line_start;
        for (int c = 0; c < 3; c++) sums[i][c] = WEIGHT_ONE / 2;
    }
    for (int tap = 0; tap < across->taps; tap++) {
        const uint32_t *weights = (const uint32_t *)__builtin_assume_aligned(
            across->weights + (tap * across->length + x), sizeof(uint32_t) * QUAD);
        for (int i = 0; i < QUAD; i++)
            for (int c = 0; c < channels; c++)
                sums[i][c] += weights[i] * line[first[i] + tap * channels + c];
    }
    Rgb quad[QUAD];
    for (int i = 0; i < QUAD; i++) {
        Rgb wide = {(int)(sums[i][0] >> WEIGHT_BITS), (int)(sums[i][channels / 2] >> WEIGHT_BITS),
                    (int)(sums[i][channels - 1] >> WEIGHT_BITS)};
        if (channels == 3 && to->format != SACCADE_RGB8) wide.r = luma_of(wide);
        const Rgb narrow = {sample_to_byte(wide.r), sample_to_byte(wide.g), sample_to_byte(wide.b)};
        quad[i] = to->format == SACCADE_GREY16 ? wide : narrow;
    }
    store_quad(to, to->format, x, y, quad);
}

/* For what is never blended, whose axes have one tap. */
ELEMENT_FN void pick_pixel(const Axis *across, const Axis *down, const Image *from, const Image *to,
                           int pixel_bytes, int x, int y)
{
    const int column = across->first[x];
    const int row = down->first[y];
    if (pixel_bytes == 4)
        IMAGE_ROW(uint32_t, *to, y)[x] = IMAGE_ROW(const uint32_t, *from, row)[column];
    else if (pixel_bytes == 2)
        IMAGE_ROW(uint16_t, *to, y)[x] = IMAGE_ROW(const uint16_t, *from, row)[column];
    else
        IMAGE_ROW(uint8_t, *to, y)[x] = IMAGE_ROW(const uint8_t, *from, row)[column];
}

EXTERN_C_END
