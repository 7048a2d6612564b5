/* Step 1: the cost of matching a left cell with the 2x2 right pixels d to its left.
 *
 *     cost = sum over the four pixels of (4 * differing census bits + |difference of slopes|) / 2
 *
 * The census (Zabih and Woodfill, 1994) has a bit for each of the eight neighbours two pixels away,
 * so the four pixels' bits cover a 6x6 window without overlap, and ignore exposure. The slope is a
 * clipped horizontal Sobel response, which sharpens the minimum. Images repeat their edge pixels.
 */
#pragma once

#include "cuda/stereo/workspace.h"

enum {
    REACH = 2, /* of the census, from its pixel */
    WINDOW = 2 * REACH + 1,
    CENSUS_WEIGHT = 4,
    MAX_SLOPE = 10,
    /* For a match outside the right picture: dearer than a true one and cheaper than a chance one,
     * so that a surface which leaves the picture keeps its disparity, and is then dropped. */
    OUTSIDE_COST = 26,
    MIN_TONE_SPAN = 176, /* a picture that spans fewer 8-bit greys is stretched to this many */
    TONE_ROW_STEP = 8,
    EDGE_SOFTNESS = 3, /* see jump_penalty */
};

/* Samples are taken as 16-bit, so both formats of one picture give one result. */
ELEMENT_FN int sample_at(const Image *image, int x, int y)
{
    return image->format == SACCADE_GREY8 ? IMAGE_ROW(const uint8_t, *image, y)[x] * 257
                                          : IMAGE_ROW(const uint16_t, *image, y)[x];
}

/* Widens a range by one cell. A cell's mean keeps a hot pixel from counting in full. */
ELEMENT_FN void widen_tone_range(const Workspace *work, const Image *left, int column, int row,
                                 ToneRange *range)
{
    if (!work->left_usable[cell_index(work, column, row)]) return;
    const int x = column * work->settings.step;
    const int y = row * work->settings.step;
    const int right = min_int(x + 1, left->width - 1);
    const int below = min_int(y + 1, left->height - 1);
    const uint32_t mean = (uint32_t)(sample_at(left, x, y) + sample_at(left, right, y) +
                                     sample_at(left, x, below) + sample_at(left, right, below)) /
                          4;
    if (mean < range->darkest) range->darkest = mean;
    if (~mean < range->brightest_inverted) range->brightest_inverted = ~mean;
}

/* grey = (sample - black) * gain >> 16. Slopes and edges are measured in these greys, so that dim
 * pictures, 12-bit samples in 16-bit words and thermal images all work with one set of penalties.
 */
typedef struct Tone {
    int black, gain;
} Tone;

ELEMENT_FN Tone tone_of(ToneRange range)
{
    enum { UNIT_GAIN = 256, MAX_GAIN = 32767 }; /* times a sample, it must fit an int */
    Tone tone = {0, UNIT_GAIN};
    if (range.darkest > UINT16_MAX) return tone; /* no usable cell */
    const int span = (int)(~range.brightest_inverted - range.darkest);
    tone.gain = clamp_int((MIN_TONE_SPAN << 16) / (span + 1), UNIT_GAIN, MAX_GAIN);
    const int headroom = (((UINT8_MAX << 16) / tone.gain) - span) / 2;
    tone.black = max_int((int)range.darkest - max_int(headroom, 0), 0);
    return tone;
}

ELEMENT_FN uint8_t grey_of(Tone tone, int sample)
{
    return (uint8_t)clamp_int(((sample - tone.black) * tone.gain) >> 16, 0, UINT8_MAX);
}

/* These two take the rows around a pixel, each pointing at its column. */
ELEMENT_FN uint8_t census_of(const int *const rows[WINDOW])
{
    uint32_t bits = 0;
    for (int row = 0; row < WINDOW; row += REACH)
        for (int x = -REACH; x <= REACH; x += REACH)
            if (row != REACH || x != 0)
                bits = bits << 1 | (uint32_t)(rows[REACH][0] - rows[row][x]) >> 31;
    return (uint8_t)bits;
}

/* 0 .. 2 * MAX_SLOPE */
ELEMENT_FN uint8_t slope_of(Tone tone, const int *const rows[WINDOW])
{
    const int sobel =
        rows[1][1] - rows[1][-1] + 2 * (rows[2][1] - rows[2][-1]) + rows[3][1] - rows[3][-1];
    const int halved = (clamp_int(sobel, -INT16_MAX, INT16_MAX) * tone.gain + (1 << 16)) >> 17;
    return (uint8_t)(clamp_int(halved, -MAX_SLOPE, MAX_SLOPE) + MAX_SLOPE);
}

/* The four bytes of a plane at the cell whose top-left pixel is (x, y). */
ELEMENT_FN uint32_t cell_bytes(const Workspace *work, const uint8_t *plane, int x, int y)
{
    uint32_t bytes = 0;
    for (int i = 0; i < 4; i++)
        bytes |= (uint32_t)plane[plane_index(work, x + i % 2, y + i / 2)] << 8 * i;
    return bytes;
}

ELEMENT_FN int cell_grey(const Workspace *work, int eye, int x, int y)
{
    int sum = 0;
    for (int i = 0; i < 4; i++)
        sum += work->eyes[eye].grey[plane_index(work, x + i % 2, y + i / 2)];
    return sum / 4;
}

/* Depth jumps where brightness does, so P2 falls with the step in grey between two cells. */
ELEMENT_FN uint8_t jump_penalty(const StereoSettings *settings, int grey, int other_grey)
{
    const int lowered =
        settings->p2 * (EDGE_SOFTNESS + 1) / (EDGE_SOFTNESS + abs_int(grey - other_grey));
    return (uint8_t)clamp_int(lowered, settings->p1, settings->p2);
}

/* Fills in a cell's look and its two jump penalties. */
ELEMENT_FN void survey_cell(const Workspace *work, int column, int row)
{
    const int step = work->settings.step;
    const int x = column * step;
    const int y = row * step;
    const int grey = cell_grey(work, 0, x, y);
    int texture = 0; /* how the slope changes: an even ramp is as blank as a flat grey */
    for (int i = 0; i < 4; i++) {
        const uint8_t *slope = work->eyes[0].slope;
        texture += abs_int(slope[plane_index(work, x + i % 2 + 1, y + i / 2)] -
                           slope[plane_index(work, max_int(x + i % 2 - 1, 0), y + i / 2)]);
    }
    const int cell = cell_index(work, column, row);
    const Look look = {(uint8_t)grey, (uint8_t)texture};
    work->looks[cell] = look;
    work->row_jumps[cell] =
        jump_penalty(&work->settings, grey, cell_grey(work, 0, max_int(x - step, 0), y));
    work->column_jumps[column * work->padded_rows + row] =
        jump_penalty(&work->settings, grey, cell_grey(work, 0, x, max_int(y - step, 0)));
}

/* Where in its cell's bytes a level's cost lies. Within a block the order is 0 1 8 9, 2 3 10 11...
 * on the GPU, whose words then split into the pairs that its paths keep in registers. */
ELEMENT_FN int cost_offset(int level)
{
#ifdef __CUDA_ARCH__
    return (level & ~14) | (level & 6) << 1 | (level & 8) >> 2;
#else
    return level;
#endif
}
