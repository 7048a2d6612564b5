/* Step 2: semi-global matching along four paths: rightwards, leftwards, down and up.
 *
 * A path carries a total T = cost + message from cell to cell. With m the least T of the cell
 * before, the message for level d is
 *
 *     min(T[d], T[d - 1] + P1, T[d + 1] + P1, m + P2) - m            which lies in 0 .. P2
 *
 * and is 0 where the path starts. A level's sum is twice its cost, plus its four messages. The
 * least sum wins, and of equal sums the lowest level. */
#pragma once

#include "cuda/stereo/workspace.h"

enum { NO_SUM = 1023 }; /* above any real sum, even with the biases of levels.cuh */

/* Orders matches by sum, then by level. */
ELEMENT_FN uint32_t match_key(int sum, int level) { return (uint32_t)(sum << LEVEL_BITS | level); }
ELEMENT_FN int key_level(uint32_t key) { return (int)(key & ((1U << LEVEL_BITS) - 1)); }
ELEMENT_FN int key_sum(uint32_t key) { return (int)(key >> LEVEL_BITS); }

/* The tip of the V through three sums, in subpixels from the middle one. Costs of this kind grow in
 * proportion to the offset, so a parabola would pull answers towards whole pixels. So does P1,
 * which the paths add to both sides: part of it is taken off again. */
ELEMENT_FN int subpixel_offset(int below, int best, int above, int p1)
{
    const int steepest = max_int(below, above) - min_int(best + p1, min_int(below, above));
    if (steepest == 0 || below == NO_SUM || above == NO_SUM) return 0;
    return quotient((below - above + steepest) * SUBPIXELS + steepest, 2 * steepest) -
           SUBPIXELS / 2;
}

/* `below` and `above` are the sums next to the winner, NO_SUM past an end of the range. */
ELEMENT_FN Match match_of(const StereoSettings *settings, uint32_t key, int below, int above,
                          int rival)
{
    const int offset =
        settings->subpixel ? subpixel_offset(below, key_sum(key), above, settings->p1) : 0;
    const Match match = {(int16_t)((settings->min_disparity + key_level(key)) * SUBPIXELS + offset),
                         (uint16_t)key_level(key), (uint16_t)key_sum(key),
                         (uint16_t)(rival - key_sum(key))};
    return match;
}
