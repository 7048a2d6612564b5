/* The descriptor (Lowe, section 6): 4 x 4 cells, each 3 times the keypoint's scale wide, of 8
 * gradient directions, in a Gaussian window half as wide as all four cells. Byte
 * (cell row * 4 + cell column) * 8 + k is the direction k * 45 degrees from the keypoint's, turning
 * from +x towards -y as OpenCV and COLMAP do.
 *
 * A gradient is split into its two nearest directions by the parallelogram rule. That is within 8%
 * of Lowe's interpolation, and needs no arctangent or square root. Sums are floats, so the twins
 * add in the same order: down each column, across each cell, then over the cells in pairs. */
#pragma once

#include "cuda/sift/patch.h"

enum {
    CELLS_ACROSS = 4,
    CELLS = CELLS_ACROSS * CELLS_ACROSS,
    CELL_SIDE = 3,                  /* in samples */
    CELL_REACH = 2 * CELL_SIDE - 1, /* the rows, and the columns, that count towards a cell */
    DIRECTIONS = 8,
};

/* One histogram, of a cell or of a part of one. */
typedef struct __attribute__((aligned(16))) SiftBins {
    float bin[DIRECTIONS];
} SiftBins;

ELEMENT_FN SiftPatch sift_descriptor_patch(const SiftPyramid *pyramid, SiftPoint point, float angle)
{
    return sift_patch(pyramid, point, 3.0F / CELL_SIDE, direction_of(angle));
}

/* Twice the part of a gradient that lies along direction k; for odd k, sqrt(2) times that. */
ELEMENT_FN float sift_direction_part(float right, float up, int k)
{
    const float a = k % 2 ? right + up : right; /* along direction 0 or 1 */
    const float b = k % 2 ? up - right : up;    /* along direction 2 or 3 */
    const float along = k & 2 ? b : a;
    const float part = (k & 4 ? -along : along) - fabsf(k & 2 ? a : b);
    return part + fabsf(part);
}

/* The first row or column that counts towards a cell. */
ELEMENT_FN int sift_cell_start(int cell) { return 1 + cell * CELL_SIDE; }

/* The weight of the `step`th row or column from there. */
ELEMENT_FN float sift_cell_weight(int cell, int step)
{
    return (float)(CELL_SIDE - abs_int(step - (CELL_SIDE - 1))) *
           sift_window(sift_cell_start(cell) + step, CELLS_ACROSS * CELL_SIDE / 2.0F);
}

/* A cell's histogram, from the sums down each column of its row of cells. */
ELEMENT_FN SiftBins sift_cell(const SiftBins columns[PATCH_SIDE], int cell)
{
    SiftBins sum = {{0}};
    for (int step = 0; step < CELL_REACH; step++) {
        const float weight = sift_cell_weight(cell, step);
        const SiftBins column = columns[sift_cell_start(cell) + step];
        for (int k = 0; k < DIRECTIONS; k++) sum.bin[k] = fmaf(weight, column.bin[k], sum.bin[k]);
    }
    for (int k = 1; k < DIRECTIONS; k += 2) sum.bin[k] *= 0.70710678F;
    return sum;
}

/* A cell's share of the descriptor's squared length, or with `root` of its sum. */
ELEMENT_FN float sift_cell_norm(const SiftBins *cell, bool root)
{
    float sum = 0;
    for (int k = 0; k < DIRECTIONS; k++) sum += root ? cell->bin[k] : cell->bin[k] * cell->bin[k];
    return sum;
}

/* No bin keeps more than a fifth of the length, so that one strong edge does not rule. */
ELEMENT_FN void sift_limit_cell(SiftBins *cell, float squared_length)
{
    const float limit = 0.2F * sqrtf(squared_length);
    for (int k = 0; k < DIRECTIONS; k++) cell->bin[k] = cell->bin[k] < limit ? cell->bin[k] : limit;
}

/* A cell's 8 bytes, the first in the lowest bits, in a descriptor of length 512. */
ELEMENT_FN uint64_t sift_cell_bytes(const SiftBins *cell, float norm, bool root)
{
    const float scale = norm > 0 ? 512 / sqrtf(norm) : 0;
    uint64_t bytes = 0;
    for (int k = 0; k < DIRECTIONS; k++) {
        const float value = (root ? sqrtf(cell->bin[k]) : cell->bin[k]) * scale;
        bytes |= (uint64_t)min_int((int)(value + 0.5F), UINT8_MAX) << (8 * k);
    }
    return bytes;
}
