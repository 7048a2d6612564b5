/* Step 3: from each cell's match to the estimates that can be trusted.
 *
 *     verify   the match is in range, unique, and the best of those that claim its right pixel
 *     smooth   average with the neighbours that agree; the fewer they are, the less confidence
 *     weigh    join agreeing cells into patches, and keep the patches that have enough evidence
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
    RIVAL_FLOOR = 16,
    CONFIDENCE_BEND = 3,
    /* A tile's surroundings reach this many tiles each way: about 100 pixels. */
    REGION_COLUMNS = 2,
    REGION_ROWS = 3,
    /* See chance_margin. */
    USUAL_MARGIN = 30,
    REGION_DOUBT = 70,
    REGION_ENOUGH = 100,
    FRAME_DOUBT = 240,
    FRAME_ENOUGH = 60,
    MIN_EVIDENCE = 250, /* at a step of 2 */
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

ELEMENT_FN void verify_cell(const Workspace *work, const uint32_t *claims, int column, int row)
{
    const int cell = cell_index(work, column, row);
    const Match match = work->matches[cell];
    const int x = claimed_x(work, column, row, match.level);
    const Look look = work->looks[cell];
    Estimate estimate = {NO_DISPARITY, 0, look.grey};
    if (x >= 0 && is_in_range(work, cell, match.level) && is_unique(&work->settings, match, look) &&
        wins_its_claim(&work->settings, claims, x, match.level)) {
        estimate.disparity = match.disparity;
        estimate.confidence = (uint8_t)match_confidence(match);
    }
    work->verified[cell] = estimate;
}

/* False if only one is NO_DISPARITY, which is far from any real one. */
ELEMENT_FN bool agree(int disparity, int other, int tolerance)
{
    return abs_int(disparity - other) <= tolerance;
}

ELEMENT_FN Estimate verified_at(const Workspace *work, int column, int row)
{
    return work->verified[cell_index(work, clamp_int(column, 0, work->columns - 1),
                                     clamp_int(row, 0, work->rows - 1))];
}

/* A pole or a bar may be only two cells thick, so it gets a second hearing along its length. */
ELEMENT_FN int confidence_along_lines(const Workspace *work, int column, int row, int disparity)
{
    int across = 0;
    int down = 0;
    for (int i = -LINE_REACH; i <= LINE_REACH; i++) {
        const Estimate in_row = verified_at(work, column + i, row);
        const Estimate in_column = verified_at(work, column, row + i);
        across += agree(disparity, in_row.disparity, SAME_PATCH) ? in_row.confidence : 0;
        down += agree(disparity, in_column.disparity, SAME_PATCH) ? in_column.confidence : 0;
    }
    return max_int(across, down) / LINE_DIVISOR;
}

ELEMENT_FN Estimate smooth_cell(const Workspace *work, int column, int row)
{
    Estimate own = work->verified[cell_index(work, column, row)];
    if (own.disparity == NO_DISPARITY) return own;
    int count = 0;
    int offsets = 0; /* from the least disparity that agrees, to round them all one way */
    int confidence = 0;
    for (int v = -1; v <= 1; v++)
        for (int u = -1; u <= 1; u++) {
            const Estimate other = verified_at(work, column + u, row + v);
            const int offset = other.disparity - own.disparity + SAME_SURFACE;
            const bool agrees = (unsigned)offset <= 2 * SAME_SURFACE;
            count += agrees;
            offsets += agrees ? offset : 0;
            confidence += agrees ? other.confidence : 0;
        }
    confidence /= 9;
    if (confidence < work->settings.min_confidence && work->settings.step == 2)
        confidence =
            min_int(max_int(confidence, confidence_along_lines(work, column, row, own.disparity)),
                    work->settings.min_confidence);
    if (work->settings.subpixel)
        own.disparity =
            (int16_t)(own.disparity - SAME_SURFACE + quotient(offsets + count / 2, count));
    own.confidence = (uint8_t)max_int(confidence, 1);
    if (own.confidence < work->settings.min_confidence) {
        own.disparity = NO_DISPARITY;
        own.confidence = 0;
    }
    return own;
}

ELEMENT_FN bool same_patch(int disparity, int other)
{
    return disparity != NO_DISPARITY && agree(disparity, other, SAME_PATCH);
}

enum { REGION_TILES = (2 * REGION_COLUMNS + 1) * (2 * REGION_ROWS + 1) };

ELEMENT_FN void add_tally(Tally *total, Tally part)
{
    total->edges += part.edges;
    total->confidence += part.confidence;
}

/* Adds one of the REGION_TILES around a tile, if it is on the grid. */
ELEMENT_FN void add_region_tile(const Workspace *work, int tile_column, int tile_row, int which,
                                Tally *region)
{
    const int u = tile_column + which % (2 * REGION_COLUMNS + 1) - REGION_COLUMNS;
    const int v = tile_row + which / (2 * REGION_COLUMNS + 1) - REGION_ROWS;
    if (u >= 0 && u < work->tile_columns && v >= 0 && v < work->tile_rows)
        add_tally(region, work->tile_tallies[v * work->tile_columns + u]);
}

/* From `most` where no edge is matched, to 0 where their mean confidence is `enough`. */
ELEMENT_FN int doubt(Tally tally, int enough, int most)
{
    return most * max_int(enough - (int)(tally.confidence / (tally.edges + 1)), 0) / enough;
}

/* The margin that a cell may owe to chance. Where most edges find no match, as on a surface nearer
 * than the range, the few patches that do are probably repeats of a pattern, and have more to
 * prove. */
ELEMENT_FN int chance_margin(Tally region, Tally frame)
{
    return USUAL_MARGIN + doubt(region, REGION_ENOUGH, REGION_DOUBT) +
           doubt(frame, FRAME_ENOUGH, FRAME_DOUBT);
}

/* A blank cell only repeats what the paths bring it, so it counts neither way. */
ELEMENT_FN int cell_evidence(const Workspace *work, int cell, int chance)
{
    return work->looks[cell].textured ? work->matches[cell].margin - chance : 0;
}

ELEMENT_FN void drop_if_weak(const Workspace *work, int cell, int root)
{
    const int cells_in_four_pixels = work->settings.step == 1 ? 4 : 1;
    if (work->evidence[root] >= (int64_t)MIN_EVIDENCE * cells_in_four_pixels) return;
    work->estimates[cell].disparity = NO_DISPARITY;
    work->estimates[cell].confidence = 0;
}
