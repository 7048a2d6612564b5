/* Step 3: from each cell's match to the estimates that can be trusted.
 *
 *     verify   the match is in range, unique, and the best of those that claim its right pixel
 *     smooth   average with the neighbours that agree; the fewer they are, the less confidence
 *     weigh    join agreeing cells into patches, and keep the patches that have enough evidence
 *              (patches.h)
 *
 * No filter moves a cell towards neighbours that disagree, as a median would: a thin obstacle keeps
 * its disparity or becomes unknown. The grid repeats its edge cells. */
#pragma once

#include "cuda/stereo/costs.h"
#include "cuda/stereo/paths.h"

enum {
    SAME_SURFACE = 3 * SUBPIXELS, /* neighbours that differ by no more are averaged */
    SAME_PATCH = 2 * SUBPIXELS,
    LINE_REACH = 4,
    LINE_DIVISOR = 10, /* a little more than its nine cells: lines agree by chance more often */
    /* See match_confidence. The floor keeps a tiny margin over tiny sums from looking sure. */
    RIVAL_FLOOR = 16,
    CONFIDENCE_BEND = 3,
    /* See stands_out and kept_confidence. The reach is in cells at a step of 2. */
    THIN_REACH = 3,
    THIN_LEAD = 8 * SUBPIXELS,
    THIN_FAVOUR = 4,
};

/* A winner at an end of the search may only be the slope towards a minimum beyond it. It stands if
 * its own cost is plainly the foot of that slope. Nothing lies beyond a disparity of 0. */
ELEMENT_FN bool is_in_range(const Workspace *work, int cell, int level)
{
    if (level >= work->settings.disparities) return false;
    const bool at_far_end = level == 0 && work->settings.min_disparity > 0;
    if (!at_far_end && level != work->levels - 1) return true;
    const uint8_t *costs = work->costs + (size_t)cell * (size_t)work->levels;
    return 3 * costs[cost_offset(level)] < costs[cost_offset(at_far_end ? 1 : level - 1)];
}

/* The first of the `step` right pixels that a cell's match claims, or -1 if it may claim none. */
ELEMENT_FN int claimed_x(const Workspace *work, int column, int row, int level)
{
    const int x = column * work->settings.step - work->settings.min_disparity - level;
    const bool trusted = right_use(work, x, row) & RIGHT_TRUSTED;
    return work->left_usable[cell_index(work, column, row)] && trusted ? x : -1;
}

/* `claims` holds, for each right pixel of the row, the least match_key() of those that claim it. */
ELEMENT_FN bool wins_its_claim(const StereoSettings *settings, const uint32_t *claims, int x,
                               int level)
{
    const int tolerance = settings->lr_tolerance;
    return tolerance < 0 || abs_int(key_level(claims[x]) - level) <= tolerance ||
           abs_int(key_level(claims[x + settings->step - 1]) - level) <= tolerance;
}

/* Paths cross flat cells unchanged, so one pole would lend its depth to a whole sky. A flat cell
 * needs more margin than three paths can bring, which it gets only inside a surface. */
ELEMENT_FN bool is_unique(const StereoSettings *settings, Match match, Look look)
{
    if (look.flat && match.margin <= 3 * min_int(2 * settings->p1, settings->p2)) return false;
    return 100 * match.margin > settings->uniqueness * (match.sum + match.margin);
}

/* 0 .. 255, rising ever more slowly with the margin's share of the rival's sum. */
ELEMENT_FN int match_confidence(Match match)
{
    const int rival = match.sum + match.margin + RIVAL_FLOOR;
    return quotient((CONFIDENCE_BEND + 1) * UINT8_MAX * match.margin,
                    CONFIDENCE_BEND * match.margin + rival);
}

/* A verified match is a ballot: one word whose fields are far enough apart that nine of them can be
 * added up in one. */
enum { BALLOT_COUNT_SHIFT = 12, BALLOT_DISPARITY_SHIFT = 16 };

ELEMENT_FN uint32_t ballot_of(int disparity, int confidence)
{
    return (uint32_t)disparity << BALLOT_DISPARITY_SHIFT | 1U << BALLOT_COUNT_SHIFT |
           (uint32_t)confidence;
}

ELEMENT_FN int ballot_disparity(uint32_t ballot)
{
    return (int16_t)(ballot >> BALLOT_DISPARITY_SHIFT);
}
ELEMENT_FN int ballot_count(uint32_t ballot) { return (uint16_t)ballot >> BALLOT_COUNT_SHIFT; }
ELEMENT_FN int ballot_confidence(uint32_t ballot)
{
    return (int)(ballot % (1U << BALLOT_COUNT_SHIFT));
}

ELEMENT_FN void verify_cell(const Workspace *work, const uint32_t *claims, int column, int row)
{
    const int cell = cell_index(work, column, row);
    const Match match = work->matches[cell];
    const Look look = work->looks[cell];
    const int x = claimed_x(work, column, row, match.level);
    const bool passes = x >= 0 && is_in_range(work, cell, match.level) &&
                        is_unique(&work->settings, match, look) &&
                        wins_its_claim(&work->settings, claims, x, match.level);
    work->ballots[cell] =
        passes ? ballot_of(match.disparity, match_confidence(match)) : ballot_of(NO_DISPARITY, 0);
}

ELEMENT_FN int clamped_cell(const Workspace *work, int column, int row)
{
    return cell_index(work, clamp_int(column, 0, work->columns - 1),
                      clamp_int(row, 0, work->rows - 1));
}

/* Adds up the ballots around a cell that agree with a disparity. Theirs
 * are counted from the least that would agree. */
ELEMENT_FN uint32_t poll_neighbours(const Workspace *work, int column, int row, int column_reach,
                                    int row_reach, int disparity, int tolerance)
{
    const uint32_t least = (uint32_t)(disparity - tolerance) << BALLOT_DISPARITY_SHIFT;
    uint32_t total = 0;
    for (int v = -row_reach; v <= row_reach; v++)
        for (int u = -column_reach; u <= column_reach; u++) {
            const int cell = clamped_cell(work, column + u, row + v);
            const uint32_t ballot = work->ballots[cell] - least;
            total += ballot < (uint32_t)(2 * tolerance + 1) << BALLOT_DISPARITY_SHIFT ? ballot : 0;
        }
    return total;
}

/* A pole or a bar may be only two cells thick, so it gets a second hearing along its length. */
ELEMENT_FN int confidence_along_lines(const Workspace *work, int column, int row, int disparity)
{
    const uint32_t across =
        poll_neighbours(work, column, row, LINE_REACH, 0, disparity, SAME_PATCH);
    const uint32_t down = poll_neighbours(work, column, row, 0, LINE_REACH, disparity, SAME_PATCH);
    return max_int(ballot_confidence(across), ballot_confidence(down)) / LINE_DIVISOR;
}

/* Whether a cell is well in front of what lies on both sides of it, in its row or its column. One
 * side may be unknown, as in the shadow that it casts. */
ELEMENT_FN bool stands_out(const Workspace *work, int column, int row, int disparity)
{
    const int reach = THIN_REACH << finer_shift(work);
    bool in_front = false;
    for (int axis = 0; axis < 2; axis++) {
        int nearest = NO_DISPARITY;
        for (int away = -reach; away <= reach; away += 2 * reach) {
            const int cell = clamped_cell(work, column + away * axis, row + away * (1 - axis));
            nearest = max_int(nearest, ballot_disparity(work->ballots[cell]));
        }
        in_front |= nearest != NO_DISPARITY && nearest < disparity - THIN_LEAD;
    }
    return in_front;
}

/* The confidence that a cell is kept with, or 0. A thin obstacle has few neighbours to agree with
 * it, and its background for a rival. So it needs less, and the evidence of its patch decides. */
ELEMENT_FN int kept_confidence(const Workspace *work, int column, int row, int disparity,
                               int around)
{
    const StereoSettings *settings = &work->settings;
    const int needed = settings->min_confidence;
    if (around >= needed) return max_int(around, 1);
    if (settings->step == 1) return 0; /* it is twice as many cells thick */
    if (confidence_along_lines(work, column, row, disparity) >= needed) return needed;
    const bool favoured = settings->speckle_filter && around * THIN_FAVOUR >= needed &&
                          stands_out(work, column, row, disparity);
    return favoured ? around : 0;
}

ELEMENT_FN Estimate smooth_cell(const Workspace *work, int column, int row)
{
    const StereoSettings *settings = &work->settings;
    const int cell = cell_index(work, column, row);
    Estimate estimate = {NO_DISPARITY, 0, work->looks[cell].grey};
    const int own = ballot_disparity(work->ballots[cell]);
    const uint32_t poll = poll_neighbours(work, column, row, 1, 1, own, SAME_SURFACE);
    if (own == NO_DISPARITY) return estimate;
    estimate.confidence =
        (uint8_t)kept_confidence(work, column, row, own, ballot_confidence(poll) / 9);
    if (estimate.confidence == 0) return estimate;
    const int count = ballot_count(poll);
    const int mean = own - SAME_SURFACE + quotient(ballot_disparity(poll) + count / 2, count);
    estimate.disparity = (int16_t)(settings->subpixel ? mean : own);
    return estimate;
}

/* False if only one is NO_DISPARITY, which is far from any real one. */
ELEMENT_FN bool agree(int disparity, int other, int tolerance)
{
    return abs_int(disparity - other) <= tolerance;
}
