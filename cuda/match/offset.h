/* The median vertical offset of matches, from a histogram.
 *
 * A bin is the top bits of the float 1 + |y2 - y1|: 1/128 px wide near 0, and under 1% further out.
 */
#pragma once

#include "cuda/element.h"

#include <math.h>
#include <saccade/types.h>

enum {
    OFFSET_BINS_PER_DOUBLING = 128,
    OFFSET_BINS = 16 * OFFSET_BINS_PER_DOUBLING,
    OFFSET_BIN_SPAN = (1 << 23) / OFFSET_BINS_PER_DOUBLING, /* in float bit patterns */
    OFFSET_FIRST_BITS = 0x3f800000,                         /* those of 1.0 */
    OFFSET_FEWEST_MATCHES = 8, /* the median of fewer is too easily a false match */
};

ELEMENT_FN int offset_bin(const SaccadeMatch *match)
{
    const uint32_t bits = float_bits(1 + fabsf(match->y2 - match->y1));
    return min_int((int)((bits - OFFSET_FIRST_BITS) / OFFSET_BIN_SPAN), OFFSET_BINS - 1);
}

/* Whether the median of `count` values is among `inside` of them that have `below` under them. */
ELEMENT_FN bool holds_median(int below, int inside, int count)
{
    return below <= count / 2 && count / 2 < below + inside;
}

/* Searches upwards from `bin`, which has `below` values under it. */
ELEMENT_FN float median_offset(const int *histogram, int bin, int below, int count)
{
    if (count < OFFSET_FEWEST_MATCHES) return unknown_float();
    while (!holds_median(below, histogram[bin], count)) below += histogram[bin++];
    return float_from_bits((uint32_t)(OFFSET_FIRST_BITS + bin * OFFSET_BIN_SPAN)) - 1;
}
