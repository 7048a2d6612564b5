/* What both twins of the selection share. selection.h has the rule; the steps are:
 *
 *   0. If asked, count the candidates by level and score bin. That gives each level's boost.
 *   1. Count the candidates by region and score bin. That gives each region's promise, and the
 *      weakest bin that can win a place without one.
 *   2. Shortlist the candidates that can win.
 *   3. Find the priority of the last winner, a digit at a time.
 *   4. Order the winners by band of rows, then by position. */
#pragma once

#include "cuda/features/selection.h"

EXTERN_C_BEGIN

enum {
    REGIONS = 32,
    SCORE_BINS = 256,
    POSITION_BITS = 34, /* level, y, x */
    INDEX_BITS = 64 - POSITION_BITS,
    DIGIT_BITS = 12,
    DIGITS = 1 << DIGIT_BITS,
    PRIORITY_BITS = 5 * DIGIT_BITS, /* promised, score, hashed position, zeros */
    BANDS = DIGITS,
    FRACTION_BITS = 30,
};

typedef struct LevelTerms {
    uint32_t across, down; /* a pixel, as a fraction of the image's width and of its height */
    int boost;             /* on scores */
} LevelTerms;

struct Selection {
    Stream *stream;
    SelectionLists lists;
    uint32_t *shortlist; /* [max_candidates] indices */
    uint64_t *banded;    /* [max_chosen] order_key, grouped by band */
    LevelTerms *levels;  /* [SELECTION_MAX_LEVELS] */
    int columns, rows;   /* of regions */
    uint32_t max_chosen, max_promised;
    bool balance_levels;
};

/* Allocates for either twin. */
Selection *selection_create(Stream *stream, const SelectionSettings *settings,
                            SelectionLists *lists, Error *err);

ELEMENT_FN Candidate boosted(const Selection *selection, Candidate candidate)
{
    const int score = candidate.score + selection->levels[candidate.level].boost;
    candidate.score = (uint16_t)clamp_int(score, 0, UINT16_MAX);
    return candidate;
}

ELEMENT_FN Candidate listed_candidate(const Selection *selection, uint32_t at)
{
    return boosted(selection, selection->lists.candidates[selection->shortlist[at]]);
}

/* Which of `parts` equal parts of the image a coordinate lies in. */
ELEMENT_FN int part_of(uint32_t coordinate, uint32_t share, int parts)
{
    const uint32_t fraction = (coordinate * share + share / 2) >> (FRACTION_BITS - 16);
    return min_int((int)(fraction * (uint32_t)parts >> 16), parts - 1);
}

ELEMENT_FN int region_of(const Selection *selection, Candidate candidate)
{
    const LevelTerms level = selection->levels[candidate.level];
    return part_of(candidate.y, level.down, selection->rows) * selection->columns +
           part_of(candidate.x, level.across, selection->columns);
}

ELEMENT_FN int band_of(const Selection *selection, Candidate candidate)
{
    return part_of(candidate.y, selection->levels[candidate.level].down, BANDS);
}

ELEMENT_FN int bin_of(Candidate candidate) { return candidate.score >> 8; }

/* Which entry of a table [REGIONS][SCORE_BINS] counts a candidate. */
ELEMENT_FN int entry_for(const Selection *selection, Candidate candidate, bool by_level)
{
    return by_level ? candidate.level * SCORE_BINS + bin_of(candidate)
                    : region_of(selection, candidate) * SCORE_BINS +
                          bin_of(boosted(selection, candidate));
}

ELEMENT_FN uint64_t position_of(Candidate candidate)
{
    return (uint64_t)candidate.level << 28 | (uint32_t)candidate.y << 14 | candidate.x;
}

/* Multiplying by an odd number is one-to-one, so different positions never tie. */
ELEMENT_FN uint64_t hashed_position(Candidate candidate)
{
    return position_of(candidate) * UINT64_C(0x278dde6e5) & ((UINT64_C(1) << POSITION_BITS) - 1);
}

/* A region is promised the candidates whose bin and hash, side by side, reach this value: all of
 * those above `bin`, and about `wanted` of the `count` in it. */
ELEMENT_FN uint32_t promise_for(int bin, uint32_t wanted, uint32_t count)
{
    return ((uint32_t)bin << 16) + (uint32_t)(65536 * ((float)(count - wanted) / (float)count));
}

/* Brings the weakest score of a level's part to the middle of the range. */
ELEMENT_FN int boost_for(uint32_t promise) { return UINT16_MAX / 2 - (int)(promise >> 8); }

ELEMENT_FN bool is_promised(const Selection *selection, const uint32_t *promises,
                            Candidate candidate)
{
    const uint32_t lot = (uint32_t)(hashed_position(candidate) >> (POSITION_BITS - 16));
    return ((uint32_t)bin_of(candidate) << 16 | lot) >= promises[region_of(selection, candidate)];
}

/* Whether a boosted candidate goes on the shortlist. */
ELEMENT_FN bool can_win(const Selection *selection, const uint32_t *promises, int weakest_bin,
                        Candidate candidate)
{
    const bool promised = is_promised(selection, promises, candidate);
    return (bin_of(candidate) >= weakest_bin) | promised;
}

ELEMENT_FN uint64_t priority_of(const Selection *selection, const uint32_t *promises,
                                Candidate candidate)
{
    const uint64_t rank =
        (uint32_t)is_promised(selection, promises, candidate) << 16 | candidate.score;
    return (rank << POSITION_BITS | hashed_position(candidate))
           << (PRIORITY_BITS - POSITION_BITS - 17);
}

/* The winners are those whose priority >> shift is above `prefix`, and `wanted` of the `tied` that
 * equal it. The search ends when all of those win, or when they are interchangeable. */
typedef struct Cutoff {
    uint64_t prefix;
    int shift;
    uint32_t wanted, tied;
} Cutoff;

ELEMENT_FN bool cutoff_is_open(Cutoff cutoff)
{
    return cutoff.tied > cutoff.wanted && cutoff.shift > 0;
}

ELEMENT_FN int next_digit(Cutoff cutoff, uint64_t priority)
{
    return (int)(priority >> (cutoff.shift - DIGIT_BITS)) & (DIGITS - 1);
}

/* `above` of the tied have a larger next digit than the last winner's, and `count` the same. */
ELEMENT_FN Cutoff narrow_cutoff(Cutoff cutoff, int digit, uint32_t above, uint32_t count)
{
    const Cutoff next = {cutoff.prefix << DIGIT_BITS | (uint32_t)digit, cutoff.shift - DIGIT_BITS,
                         cutoff.wanted - above, count};
    return next;
}

ELEMENT_FN uint64_t order_key(Candidate candidate, uint32_t index)
{
    return position_of(candidate) << INDEX_BITS | index;
}

/* Puts entry `at` of `banded` in its place in `chosen`. Band b ends at band_ends[b]. */
ELEMENT_FN void place_winner(const Selection *selection, const uint32_t *band_ends, uint32_t at)
{
    const uint64_t key = selection->banded[at];
    const uint32_t index = (uint32_t)key & ((1U << INDEX_BITS) - 1);
    const int band = band_of(selection, selection->lists.candidates[index]);
    const uint32_t start = band ? band_ends[band - 1] : 0;
    uint32_t place = start;
    for (uint32_t other = start; other < band_ends[band]; other++)
        place += selection->banded[other] < key;
    selection->lists.chosen[place] = index;
}

EXTERN_C_END
