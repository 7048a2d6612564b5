/* Step 1: the cost of matching a left cell with the 2x2 right pixels d to its left.
 *
 *     cost = sum over the four pixels of (4 * differing census bits + |difference of slopes|),
 *            shifted down by cost_shift()
 *
 * The census (Zabih and Woodfill, 1994) has a bit for each of the eight neighbours two pixels away,
 * so the four pixels' bits cover a 6x6 window without overlap, and ignore exposure. The slope is a
 * compressed horizontal Sobel response, which sharpens the minimum. The sum is at most 248, so it
 * fits a byte. Images repeat their edge pixels. */
#pragma once

#include "cuda/stereo/workspace.h"

enum {
    REACH = 2, /* of the census, from its pixel */
    WINDOW = 2 * REACH + 1,
    CENSUS_WEIGHT = 4,
    FINE_SLOPES = 8, /* either way; see slope_of */
    COARSE_SLOPES = 7,
    /* For a match outside the right picture: dearer than a true one and cheaper than a chance one,
     * so that a surface which leaves the picture keeps its disparity, and is then dropped. */
    OUTSIDE_COST = 76,
    MIN_TONE_SPAN = 176, /* a picture that spans fewer 8-bit greys is stretched to this many */
    TONE_ROW_STEP = 8,
    MIN_TEXTURE = 18, /* of cell_texture(), for Look.textured */
    MIN_EDGE = 12,    /* in greys, for Look.on_edge */
};

/* At a step of 1 a path meets every pixel twice, so each cost counts half as much. */
ELEMENT_FN int cost_shift(int step) { return 3 - step; }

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
 * pictures, 12-bit samples and thermal images all work with one set of penalties. */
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

/* These two take the rows around a pixel, each pointing at its column. The first shifts the
 * pixel's census into the low byte of `bits`. */
ELEMENT_FN uint32_t with_census(uint32_t bits, const int *const rows[WINDOW])
{
    for (int row = 0; row < WINDOW; row += REACH)
        for (int x = -REACH; x <= REACH; x += REACH)
            if (row != REACH || x != 0)
                bits = bits << 1 | (uint32_t)(rows[REACH][0] - rows[row][x]) >> 31;
    return bits;
}

/* 0 .. 30: fine steps for faint texture, then steps eight times as large for bold texture. */
ELEMENT_FN uint8_t slope_of(Tone tone, const int *const rows[WINDOW])
{
    const int sobel =
        rows[1][1] - rows[1][-1] + 2 * (rows[2][1] - rows[2][-1]) + rows[3][1] - rows[3][-1];
    const int halved = (clamp_int(sobel, -INT16_MAX, INT16_MAX) * tone.gain + (1 << 16)) >> 17;
    return (uint8_t)(clamp_int(halved + FINE_SLOPES, 0, 2 * FINE_SLOPES) +
                     clamp_int((halved + 4 + 8 * COARSE_SLOPES) >> 3, 0, 2 * COARSE_SLOPES));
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

/* How the slope changes across a cell: an even ramp is as blank as a flat grey. */
ELEMENT_FN int cell_texture(const Workspace *work, int x, int y)
{
    const uint8_t *slope = work->eyes[0].slope;
    int texture = 0;
    for (int i = 0; i < 4; i++)
        texture += abs_int(slope[plane_index(work, x + i % 2 + 1, y + i / 2)] -
                           slope[plane_index(work, max_int(x + i % 2 - 1, 0), y + i / 2)]);
    return texture;
}

typedef struct Survey {
    Look look;
    uint8_t row_jump, column_jump;
} Survey;

ELEMENT_FN Survey survey_cell(const Workspace *work, int step, int column, int row, int grey_above)
{
    const int x = column * step;
    const int y = row * step;
    const int grey = cell_grey(work, 0, x, y);
    const int to_neighbour = abs_int(grey - cell_grey(work, 0, max_int(x - step, 0), y));
    const int contrast = abs_int(grey - cell_grey(work, 0, max_int(x - 2, 0), y));
    const int texture = cell_texture(work, x, y);
    const bool flat = texture == 0 && cell_bytes(work, work->eyes[0].census, x, y) == 0;
    const bool usable = work->left_usable[cell_index(work, column, row)];
    const Survey survey = {
        {(uint8_t)grey, flat, usable && texture >= MIN_TEXTURE, usable && contrast >= MIN_EDGE},
        work->jump_penalties[to_neighbour],
        work->jump_penalties[abs_int(grey - grey_above)]};
    return survey;
}

ELEMENT_FN void store_survey(const Workspace *work, int column, int row, Survey survey)
{
    work->looks[cell_index(work, column, row)] = survey.look;
    work->row_jumps[cell_index(work, column, row)] = survey.row_jump;
    work->column_jumps[column_jump_index(work, column, row)] = survey.column_jump;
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
