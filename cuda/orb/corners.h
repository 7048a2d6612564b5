/* Corners: Harris and Stephens's response, and Rosten and Drummond's FAST test.
 *
 *   gx, gy     Sobel gradients
 *   xx xy yy   their products, summed with the weights 1 2 2 2 1 down and across
 *   response   xx yy - xy^2 - (xx + yy)^2 / 32
 *
 * A candidate is a 3x3 peak of the response that passes the FAST test. The paper takes peaks of the
 * FAST score and ranks them by response; peaks of the response are found again more often in
 * another view, and a parabola through them gives the sub-pixel position.
 *
 * Candidates keep ORB_BORDER pixels from the edge, so nothing outside a level is read. */
#pragma once

#include "cuda/features/mask.h"
#include "cuda/orb/plan.h"

EXTERN_C_BEGIN

enum {
    RESPONSE_REACH = 3, /* pixels on each side that a response depends on */
    BOX_ROWS = 4,
    SCORE_OCTAVES = 64,
    RING = 16,
};

/* a b + c, where a b is exact. One rounding or two then give the same result. */
ELEMENT_FN float add_exact_product(float a, float b, float c)
{
#ifdef __CUDA_ARCH__
    return fmaf(a, b, c);
#else
    return a * b + c;
#endif
}

/* Moves a sum of four rows' products down by a row, and returns the sums before and after, added:
 * that weighs five rows 1 2 2 2 1. These are whole numbers below 2^24, so no error builds up. */
ELEMENT_FN float sum_down(float *box, float old_a, float old_b, float new_a, float new_b)
{
    const float before = *box;
    *box = add_exact_product(new_a, new_b, add_exact_product(-old_a, old_b, before));
    return before + *box;
}

/* These sums are rounded, so their order is part of the result. */
ELEMENT_FN float sum_across(const float *v)
{
    return ((v[0] + v[1]) + (v[1] + v[2])) + ((v[2] + v[3]) + (v[3] + v[4]));
}

ELEMENT_FN float harris_response(float xx, float xy, float yy)
{
    const float trace = xx + yy;
    return add_exact_product(trace * trace, -1.0F / 32, xx * yy - xy * xy);
}

/* Of equal neighbours, the first in reading order is the peak. So no two peaks touch. */
ELEMENT_FN bool wins_ties(const float *above, const float *here)
{
    return (*here > above[-1]) & (*here > above[0]) & (*here > above[1]) & (*here > here[-1]);
}

/* A bit for each run of three on a ring of 16 bits. */
ELEMENT_FN uint32_t runs_of_three(uint32_t ring)
{
    ring |= ring << RING;
    return ring & ring >> 1 & ring >> 2;
}

ELEMENT_FN bool has_nine_in_a_row(uint32_t runs) { return (runs & runs >> 3 & runs >> 6) != 0; }
ELEMENT_FN bool has_opposite_runs(uint32_t runs) { return (runs & runs >> RING / 2) != 0; }

/* Nine pixels in a row, of the ring of radius 3, must be brighter than its centre, or nine darker.
 * A crossing, such as a chessboard's, passes too if blur has left its centre grey: FAST itself sees
 * one only from beside its peak. */
ELEMENT_FN bool passes_fast(const uint8_t *centre, ptrdiff_t pitch, int threshold)
{
    const int8_t across[RING] = {0, 1, 2, 3, 3, 3, 2, 1, 0, -1, -2, -3, -3, -3, -2, -1};
    /* Both comparisons in one word: bit 15 of a sum says brighter, and bit 31 darker. */
    const uint32_t bias =
        (uint32_t)(0x7fff - threshold - *centre) | (uint32_t)(0x7fff - threshold + *centre) << 16;
    uint32_t rings = 0;
    for (int i = 0; i < RING; i++) {
        const uint32_t pixel = centre[across[(i + RING / 4) % RING] * pitch + across[i]];
        rings = rings >> 1 | ((bias + pixel - (pixel << 16)) & 0x80008000U);
    }
    const uint32_t brighter = runs_of_three(rings & 0xffff);
    const uint32_t darker = runs_of_three(rings >> 16);
    return has_nine_in_a_row(brighter) || has_nine_in_a_row(darker) ||
           (has_opposite_runs(brighter) && has_opposite_runs(darker));
}

/* The top of the parabola through a peak and its two neighbours. */
ELEMENT_FN int8_t peak_offset(float before, float peak, float after)
{
    const int half = 1 << (OFFSET_BITS - 1);
    const float offset = (after - before) / ((peak - before) + (peak - after)) * (float)half;
    return (int8_t)clamp_int((int)offset, 1 - half, half - 1);
}

ELEMENT_FN float full_size_coordinate(const OrbLevel *level, int pixel, int offset)
{
    return ((float)pixel + (float)offset / (1 << OFFSET_BITS) + 0.5F) * level->scale - 0.5F;
}

/* For a pixel whose response is at least plan->weakest and that of each neighbour: lists it if it
 * is a candidate. The pointers are to the responses of that pixel and those above and below it. */
ELEMENT_FN void consider_peak(const OrbPlan *plan, int level_index, int x, int y,
                              const float *above, const float *here, const float *below)
{
    const OrbLevel *level = &plan->levels[level_index];
    const uint8_t *pixel = IMAGE_ROW(const uint8_t, level->image, y) + x;
    if (!passes_fast(pixel, (ptrdiff_t)level->image.pitch, plan->threshold) ||
        !wins_ties(above, here))
        return;
    const Offset offset = {peak_offset(here[-1], *here, here[1]),
                           peak_offset(*above, *here, *below)};
    if (!mask_allows(&plan->mask, full_size_coordinate(level, x, offset.x),
                     full_size_coordinate(level, y, offset.y)))
        return;
    const Candidate candidate = {(uint16_t)x, (uint16_t)y, (uint16_t)level_index,
                                 candidate_score(*here, 1, SCORE_OCTAVES)};
    plan->offsets[list_candidate(&plan->lists, candidate)] = offset;
}

bool orb_prepare_corners_cpu(Orb *orb, Error *err);
bool orb_find_corners_cpu(Orb *orb, Error *err);

bool orb_prepare_corners_cuda(Orb *orb, Error *err);
bool orb_find_corners_cuda(Orb *orb, Error *err);

EXTERN_C_END
