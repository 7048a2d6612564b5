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
    MIN_TEXTURE = 18, /* of cell_texture(), to be TEXTURED */
    BAND_SLACK = 5,   /* see least_texture */
    MIN_EDGE = 12,    /* in greys, for Look.on_edge */
    SELF_SHIFT = 4,   /* in pixels; see distinctness_of */
};

/* At a step of 1 a path meets every pixel twice, so each cost counts half as much. */
ELEMENT_FN int cost_shift(int step) { return 3 - step; }

/* A pixel's census in byte 0, and its slope in byte 2. It takes the rows around the pixel, each
 * pointing at its column. */
ELEMENT_FN uint32_t describe_pixel(Tone tone, const int *const rows[WINDOW])
{
    const int sobel =
        rows[1][1] - rows[1][-1] + 2 * (rows[2][1] - rows[2][-1]) + rows[3][1] - rows[3][-1];
    uint32_t bits = (uint32_t)compress_slope(tone, sobel) << 8;
    for (int row = 0; row < WINDOW; row += REACH)
        for (int x = -REACH; x <= REACH; x += REACH)
            if (row != REACH || x != 0)
                bits = bits << 1 | (uint32_t)(rows[REACH][0] - rows[row][x]) >> 31;
    return bits;
}

/* One column of a cell: the censuses of its two pixels, then their slopes. A right cell may start
 * at any column, so halves are stored, and any two neighbours make a cell. */
ELEMENT_FN uint32_t half_cell(uint32_t top, uint32_t bottom) { return top + (bottom << 8); }

/* Past its sides and its bottom the plane repeats its last half. */
ELEMENT_FN uint32_t half_at(const Workspace *work, int eye, int x, int row)
{
    return work->eyes[eye].halves[min_int(row, work->rows - 1) * work->plane_pitch +
                                  clamp_int(x, 0, work->settings.width - 1)];
}

/* A byte for each of a cell's four pixels: down its left column, then down its right one. */
typedef struct __attribute__((aligned(8))) Description {
    uint32_t census, slopes;
} Description;

ELEMENT_FN Description join_halves(uint32_t left, uint32_t right)
{
#ifdef __CUDA_ARCH__
    return {__byte_perm(left, right, 0x5410), __byte_perm(left, right, 0x7632)};
#else
    const Description both = {(left & 0xffff) | right << 16, left >> 16 | (right & 0xffff0000)};
    return both;
#endif
}

ELEMENT_FN Description describe_cell(const Workspace *work, int eye, int x, int row)
{
    return join_halves(half_at(work, eye, x, row), half_at(work, eye, x + 1, row));
}

/* The same, for a cell that is known to lie within the image. */
ELEMENT_FN Description describe_inner_cell(const Workspace *work, const uint32_t *plane, int x,
                                           int row)
{
    const uint32_t *halves = &plane[row * work->plane_pitch + x];
    return join_halves(halves[0], halves[1]);
}

/* The sum of the differences of four pairs of bytes. */
ELEMENT_FN int byte_distance(uint32_t a, uint32_t b)
{
#ifdef __CUDA_ARCH__
    return __vsadu4(a, b);
#else
    int sum = 0;
    for (int bit = 0; bit < 32; bit += 8) sum += abs_int((uint8_t)(a >> bit) - (uint8_t)(b >> bit));
    return sum;
#endif
}

/* The cost, before its shift. */
ELEMENT_FN int cost_between(Description a, Description b)
{
    return CENSUS_WEIGHT * count_bits(a.census ^ b.census) + byte_distance(a.slopes, b.slopes);
}

/* What a cell's chance matches cost, judged by the left image's own cells beside it and above it.
 * It is low on a plain edge, which matches any other edge that runs the same way, and 0 in the
 * top row. */
ELEMENT_FN int distinctness_of(const Workspace *work, Description own, int step, int x, int row)
{
    const Description beside = describe_cell(work, 0, x - SELF_SHIFT, row);
    const Description above = describe_cell(work, 0, x, max_int(row - SELF_SHIFT / step, 0));
    return min_int(cost_between(own, beside), cost_between(own, above));
}

ELEMENT_FN int cell_grey(const Workspace *work, int eye, int x, int y)
{
    const uint8_t *top = &work->eyes[eye].grey[plane_index(work, x, y)];
    const uint8_t *bottom = &work->eyes[eye].grey[plane_index(work, x, y + 1)];
    return (top[0] + top[1] + bottom[0] + bottom[1]) / 4;
}

/* How the slope changes across a cell: an even ramp is as blank as a flat grey. */
ELEMENT_FN int cell_texture(const Workspace *work, int x, int row)
{
    return byte_distance(describe_cell(work, 0, x - 1, row).slopes,
                         describe_cell(work, 0, x + 1, row).slopes);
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
    const int texture = cell_texture(work, x, row);
    const Description description = describe_cell(work, 0, x, row);
    const bool flat = texture == 0 && description.census == 0;
    const bool usable = work->left_usable[cell_index(work, column, row)];
    uint8_t kind = flat ? FLAT : FAINT;
    if (usable && texture >= least_texture(*work->tone)) kind = TEXTURED;
    const Survey survey = {{(uint8_t)grey,
                            (uint8_t)distinctness_of(work, description, step, x, row), kind,
                            usable && contrast >= MIN_EDGE},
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

ELEMENT_FN int stored_cost(const Workspace *work, int cell, int level)
{
    return work->costs[(size_t)cell * (size_t)work->levels + (size_t)cost_offset(level)];
}
