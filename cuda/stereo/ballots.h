/* A ballot is a cell's match, once it has passed the tests that need no neighbour. Polls read a
 * dozen for each cell, so it is one word:
 *
 *     bits 31..16   disparity, counted from NO_DISPARITY so that a zeroed word has none
 *     bits 15..8    the cell's grey, for polls; in the frame it is black
 *     bits 7..0     confidence; or, once the filters are done, why they dropped it */
#pragma once

#include "cuda/stereo/costs.h"

enum {
    DROPPED = 0,
    DROPPED_WITH_PATCH = 1, /* and for no fault of its own */
    LEAST_CONFIDENCE = 2,
    SAME_SURFACE = 3 * SUBPIXELS, /* neighbours that differ by no more agree */
    /* See poll_neighbours. */
    POLL_SIDE = 5,
    LIKENESS = 16, /* in greys */
};

ELEMENT_FN Ballot ballot_of(int disparity, int grey, int confidence)
{
    return (uint32_t)(disparity - NO_DISPARITY) << 16 | (uint32_t)(grey << 8 | confidence);
}

ELEMENT_FN int ballot_disparity(Ballot ballot) { return (int)(ballot >> 16) + NO_DISPARITY; }
ELEMENT_FN uint8_t ballot_grey(Ballot ballot) { return (uint8_t)(ballot >> 8); }
ELEMENT_FN int ballot_confidence(Ballot ballot) { return (uint8_t)ballot; }
ELEMENT_FN bool was_kept(Ballot ballot) { return ballot_confidence(ballot) >= LEAST_CONFIDENCE; }

/* The mean disparity of the voters that agree with a cell, and the weighted mean confidence of all,
 * in which the others count as 0. */
typedef struct Poll {
    int disparity, confidence;
    bool unanimous;
} Poll;

/* A ballot that agrees, with room to add up all the voters' in one word: 1 in the top four bits,
 * then its disparity above the least that agrees, and its confidence in the low half. */
ELEMENT_FN uint32_t vote_of(Ballot ballot, int least)
{
    const uint32_t relative = ballot - ballot_of(least, 0, 0);
    return relative < (2U * SAME_SURFACE + 1) << 16 ? (relative & 0xffff00ff) | 1U << 28 : 0;
}

/* The voters are every other cell of 5x5, like the black squares of a chessboard. At a step of 1
 * those overlap, so only the middle and the corners vote. One of another brightness is likely on
 * another surface, so in the confidence each has a weight of
 *
 *     LIKENESS - min(its difference in grey, LIKENESS)
 *
 * Pass a constant step. */
ELEMENT_FN Poll poll_neighbours(const Ballot *middle, int pitch, int step)
{
    const int least = ballot_disparity(*middle) - SAME_SURFACE;
    uint32_t votes = 0;
    uint32_t discounted = 0;
    int discounts = 0;
    int voters = 0;
    UNROLLED
    for (int i = 0; i < POLL_SIDE * POLL_SIDE; i += 2) {
        const int u = i % POLL_SIDE - POLL_SIDE / 2;
        const int v = i / POLL_SIDE - POLL_SIDE / 2;
        if (step == 1 && (abs_int(u) != abs_int(v) || abs_int(u) == 1)) continue;
        const Ballot ballot = (middle + (ptrdiff_t)(v * pitch))[u];
        const int discount = min_int(byte_distance(ballot & 0xff00, *middle & 0xff00), LIKENESS);
        votes += vote_of(ballot, least);
        discounted += vote_of(ballot, least) * (uint32_t)discount;
        discounts += discount;
        voters++;
    }
    const int count = (int)(votes >> 28);
    const Poll poll = {
        least + quotient((int)(votes >> 16 & 0xfff) + count / 2, count),
        quotient((uint16_t)(LIKENESS * votes - discounted), voters * LIKENESS - discounts),
        count == voters};
    return poll;
}
