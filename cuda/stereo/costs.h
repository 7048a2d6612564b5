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

#include "cuda/stereo/tone.h"

enum {
    REACH = 2, /* of the census, from its pixel */
    WINDOW = 2 * REACH + 1,
    CENSUS_WEIGHT = 4,
    /* For a match outside the right picture: dearer than a true one and cheaper than a chance one,
     * so that a surface which leaves the picture keeps its disparity, and is then dropped. */
    OUTSIDE_COST = 76,
    MIN_TEXTURE = 18, /* of cell_texture(), for Look.textured */
    BAND_SLACK = 5,   /* see least_texture */
    MIN_EDGE = 12,    /* in greys, for Look.on_edge */
};

/* At a step of 1 a path meets every pixel twice, so each cost counts half as much. */
ELEMENT_FN int cost_shift(int step) { return 3 - step; }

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

ELEMENT_FN uint8_t slope_of(Tone tone, const int *const rows[WINDOW])
{
    return compress_slope(tone, rows[1][1] - rows[1][-1] + 2 * (rows[2][1] - rows[2][-1]) +
                                    rows[3][1] - rows[3][-1]);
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

/* Rounding cuts a smooth shade, such as a vignette, into bands, which both eyes share. Texture must
 * be more than the edge of one band gives, however far it has been stretched. */
ELEMENT_FN int least_texture(Tone tone)
{
    return max_int(MIN_TEXTURE, 4 * tone.band_edge + BAND_SLACK);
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
    const bool textured = texture >= least_texture(*work->tone);
    const Survey survey = {
        {(uint8_t)grey, flat, usable && textured, usable && contrast >= MIN_EDGE},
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
