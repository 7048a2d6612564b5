/* Step 3: from each cell's match to the estimates that can be trusted.
 *
 *     verify   the match is in range, unique, and the best of those that claim its right pixel
 *     smooth   average with the neighbours that agree. Confidence falls for each that looks alike
 *              and does not. Drop a cell that fits its match far worse than those around it do
 *     weigh    join agreeing cells into patches, and keep the patches that have enough evidence
 *              (patches.h)
 *
 * No filter moves a cell towards neighbours that disagree, as a median would: a thin obstacle keeps
 * its disparity or becomes unknown. */
#pragma once

#include "cuda/stereo/ballots.h"
#include "cuda/stereo/costs.h"
#include "cuda/stereo/paths.h"

enum {
    SAME_PATCH = 2 * SUBPIXELS,
    /* See match_confidence. The floor keeps a tiny margin over tiny sums from looking sure. */
    RIVAL_FLOOR = 16,
    CONFIDENCE_BEND = 3,
    /* See merit_of. */
    CLEAR_LEAD = 32,
    NO_MERIT = INT16_MIN,
    /* See is_overruled. */
    FIT_REACH = 4,
    NOISE_SIXTEENTHS = 20,
    MAX_EXCESS = 48,
    MAX_EXCESS_AT_RIM = 22,
};

/* A winner at an end of the search may only be the slope towards a minimum beyond it. It stands if
 * its own cost is plainly the foot of that slope. Nothing lies beyond a disparity of 0. */
ELEMENT_FN bool is_in_range(const Workspace *work, int cell, int level)
{
    if (level >= work->settings.disparities) return false;
    const bool at_far_end = level == 0 && work->settings.min_disparity != 0;
    if (!at_far_end && level != work->levels - 1) return true;
    return 3 * stored_cost(work, cell, level) < stored_cost(work, cell, at_far_end ? 1 : level - 1);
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

/* Paths cross flat cells unchanged, so one pole would lend its depth to a whole sky. A match that
 * is flat in either eye needs more margin than three paths can bring, which it gets only inside a
 * surface. */
ELEMENT_FN bool is_unique(const StereoSettings *settings, Match match, Look look, Description right)
{
    const bool flat_on_right = right.census == 0 && right.slopes == right.slopes % 256 * 0x01010101;
    if ((look.texture == FLAT || flat_on_right) &&
        match.margin <= 3 * min_int(2 * settings->p1, settings->p2))
        return false;
    return 100 * match.margin > settings->uniqueness * (match.sum + match.margin);
}

/* 0 .. 255, rising ever more slowly with the margin's share of the rival's sum. */
ELEMENT_FN int match_confidence(Match match)
{
    const int rival = match.sum + match.margin + RIVAL_FLOOR;
    return quotient((CONFIDENCE_BEND + 1) * UINT8_MAX * match.margin,
                    CONFIDENCE_BEND * match.margin + rival);
}

/* What a match will bring to its patch. Noise can win a margin too, but it hardly fits its match
 * better than its own surroundings, so a cell is charged for the lack of a clear lead. */
ELEMENT_FN int merit_of(Match match, Look look, int cost)
{
    if (look.texture != TEXTURED) return NO_MERIT;
    return match.margin - max_int(cost + CLEAR_LEAD - look.distinctness, 0);
}

/* Costs ignore brightness, which may be all that tells a tiny object from what it hides. */
ELEMENT_FN uint8_t mismatch_of(const Workspace *work, int cost, Look look, int x, int row)
{
    const int right_grey = cell_grey(work, 1, x, row * work->settings.step);
    return (uint8_t)min_int(cost + abs_int(look.grey - right_grey), UINT8_MAX);
}

/* `x` is the cell's claimed_x(). */
ELEMENT_FN void verify_cell(const Workspace *work, const uint32_t *claims, int column, int row,
                            int x)
{
    const StereoSettings *settings = &work->settings;
    const int cell = cell_index(work, column, row);
    const Match match = work->matches[cell];
    const Look look = work->looks[cell];
    const Description left = describe_cell(work, 0, column * settings->step, row);
    int merit = NO_MERIT;
    uint8_t mismatch = OUTSIDE_COST;
    Ballot ballot = ballot_of(NO_DISPARITY, look.grey, DROPPED);
    if (x >= 0) {
        const Description right = describe_inner_cell(work, work->eyes[1].halves, x, row);
        const int cost = cost_between(left, right);
        merit = merit_of(match, look, cost);
        mismatch = mismatch_of(work, cost, look, x, row);
        if (is_in_range(work, cell, match.level) && is_unique(settings, match, look, right) &&
            wins_its_claim(settings, claims, x, match.level))
            ballot = ballot_of(match.disparity, look.grey,
                               max_int(match_confidence(match), LEAST_CONFIDENCE));
    }
    work->merits[cell] = (int16_t)merit;
    work->mismatches[framed_index(work, column, row)] = mismatch;
    work->ballots[framed_index(work, column, row)] = ballot;
}

/* Whether a cell is nearer than what is known on either side of it. */
ELEMENT_FN bool stands_out(const Ballot *ballot, int across)
{
    const int beside = max_int(ballot_disparity(ballot[-across]), ballot_disparity(ballot[across]));
    return beside != NO_DISPARITY && ballot_disparity(*ballot) > beside + SAME_SURFACE;
}

/* An object too small to pay for its jumps is overruled by the paths, and gets its background's
 * disparity. It does not look like that background, so its cells fit far worse than noise explains,
 * as judged by four cells around it. It mostly costs some neighbour its ballot too, so less is
 * allowed at a surface's rim, unless that is the rim of an object that was found. */
ELEMENT_FN bool is_overruled(const Workspace *work, int at, int across, bool at_rim)
{
    const int down = across * framed_pitch(work);
    const uint8_t *mismatch = &work->mismatches[at];
    const int around = mismatch[-down - across] + mismatch[across - down] +
                       mismatch[down - across] + mismatch[down + across];
    const int excess = *mismatch - around * NOISE_SIXTEENTHS / (4 * 16);
    return excess >= (at_rim ? MAX_EXCESS_AT_RIM : MAX_EXCESS);
}

ELEMENT_FN Estimate smooth_cell(const Workspace *work, int step, int column, int row)
{
    const StereoSettings *settings = &work->settings;
    const int at = framed_index(work, column, row);
    const Ballot *ballot = &work->ballots[at];
    const int own = ballot_disparity(*ballot);
    const Poll poll = poll_neighbours(ballot, framed_pitch(work), step);
    const int across = 2 * FIT_REACH / step;
    const bool on_pole = stands_out(ballot, across);
    const bool on_bar = stands_out(ballot, across * framed_pitch(work));
    const bool thin = on_pole || on_bar;
    const bool overruled =
        is_overruled(work, at, across, !poll.unanimous && !thin) && settings->speckle_filter;
    Estimate estimate = {ballot_grey(*ballot), 0, NO_DISPARITY};
    const int confidence = max_int(poll.confidence, LEAST_CONFIDENCE) & ~THIN;
    if (own == NO_DISPARITY || overruled || confidence < settings->min_confidence) return estimate;
    estimate.confidence = (uint8_t)(confidence | thin);
    estimate.disparity = (int16_t)(settings->subpixel ? poll.disparity : own);
    return estimate;
}

ELEMENT_FN void forget_cell(const Workspace *work, int cell)
{
    const Estimate unknown = {work->estimates[cell].grey, 0, NO_DISPARITY};
    work->estimates[cell] = unknown;
}

/* False if only one is NO_DISPARITY, which is far from any real one. */
ELEMENT_FN bool agree(int disparity, int other, int tolerance)
{
    return abs_int(disparity - other) <= tolerance;
}
