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
    EDGE_MARGIN = 3,
    RIVAL_FLOOR = 16,
    CONFIDENCE_KNEE = 30,
    TEXTURED = 16, /* in Look.texture */
    /* A tile's surroundings reach this many tiles each way: about 100 pixels. */
    REGION_COLUMNS = 2,
    REGION_ROWS = 3,
    /* The margin that chance gives: where nothing around matches, and where enough does. */
    LONELY_MARGIN = 100,
    USUAL_MARGIN = 30,
    ENOUGH_CONFIDENCE = 60,
    MIN_EVIDENCE = 360,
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

/* The first of the `step` right pixels that a cell's match claims, or -1 if it has no right to any.
 * A surface that has just left the right picture tends to match at its edge, hence the margin. */
ELEMENT_FN int claimed_x(const Workspace *work, int column, int row, int level)
{
    const int x = column * work->settings.step - work->settings.min_disparity - level;
    const bool usable = work->left_usable[cell_index(work, column, row)] &&
                        right_is_usable(work, x, row) &&
                        right_is_usable(work, x - EDGE_MARGIN, row);
    return usable ? x : -1;
}

/* `claims` holds, for each right pixel of the row, the least match_key() of those that claim it. */
ELEMENT_FN bool wins_its_claim(const StereoSettings *settings, const uint32_t *claims, int x,
                               int level)
{
    const int tolerance = settings->lr_tolerance;
    return tolerance < 0 || abs_int(key_level(claims[x]) - level) <= tolerance ||
           abs_int(key_level(claims[x + settings->step - 1]) - level) <= tolerance;
}

/* 0 .. 255, rising ever more slowly with the margin's share of the rival's sum. */
ELEMENT_FN int match_confidence(Match match)
{
    const int rival = match.sum + match.margin + RIVAL_FLOOR;
    return (100 + CONFIDENCE_KNEE) * UINT8_MAX * match.margin /
           (100 * match.margin + CONFIDENCE_KNEE * rival);
}

ELEMENT_FN void verify_cell(const Workspace *work, const uint32_t *claims, int column, int row)
{
    const int cell = cell_index(work, column, row);
    const Match match = work->matches[cell];
    const int x = claimed_x(work, column, row, match.level);
    Estimate estimate = {NO_DISPARITY, 0, work->looks[cell].grey};
    if (x >= 0 && is_in_range(work, cell, match.level) &&
        100 * match.margin > work->settings.uniqueness * (match.sum + match.margin) &&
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

ELEMENT_FN Estimate smooth_cell(const Workspace *work, int column, int row)
{
    Estimate own = work->verified[cell_index(work, column, row)];
    if (own.disparity == NO_DISPARITY) return own;
    int count = 0;
    int offsets = 0; /* from the least disparity that agrees, to round them all one way */
    int confidence = 0;
    for (int v = -1; v <= 1; v++)
        for (int u = -1; u <= 1; u++) {
            const Estimate other =
                work->verified[cell_index(work, clamp_int(column + u, 0, work->columns - 1),
                                          clamp_int(row + v, 0, work->rows - 1))];
            const int agrees = agree(own.disparity, other.disparity, SAME_SURFACE);
            count += agrees;
            offsets += agrees * (other.disparity - own.disparity + SAME_SURFACE);
            confidence += agrees * other.confidence;
        }
    if (work->settings.subpixel)
        own.disparity = (int16_t)(own.disparity - SAME_SURFACE + (offsets + count / 2) / count);
    own.confidence = (uint8_t)max_int(confidence / 9, 1);
    if (own.confidence < work->settings.min_confidence) {
        own.disparity = NO_DISPARITY;
        own.confidence = 0;
    }
    return own;
}

ELEMENT_FN bool is_textured(const Workspace *work, int cell)
{
    return work->looks[cell].texture >= TEXTURED && work->left_usable[cell];
}

ELEMENT_FN bool same_patch(int disparity, int other)
{
    return disparity != NO_DISPARITY && agree(disparity, other, SAME_PATCH);
}

enum { REGION_TILES = (2 * REGION_COLUMNS + 1) * (2 * REGION_ROWS + 1) };

/* Adds one of the REGION_TILES around a tile, if it is on the grid. */
ELEMENT_FN void add_region_tile(const Workspace *work, int tile_column, int tile_row, int which,
                                TileTally *region)
{
    const int u = tile_column + which % (2 * REGION_COLUMNS + 1) - REGION_COLUMNS;
    const int v = tile_row + which / (2 * REGION_COLUMNS + 1) - REGION_ROWS;
    if (u < 0 || u >= work->tile_columns || v < 0 || v >= work->tile_rows) return;
    region->cells += work->tallies[v * work->tile_columns + u].cells;
    region->confidence += work->tallies[v * work->tile_columns + u].confidence;
}

/* Where most of the texture around finds no match, as on a surface nearer than the range, the few
 * patches that do are likely to be chance, and have more to prove. */
ELEMENT_FN int chance_margin(TileTally region)
{
    const int confidence = min_int(region.confidence / (region.cells + 1), ENOUGH_CONFIDENCE);
    return LONELY_MARGIN - (LONELY_MARGIN - USUAL_MARGIN) * confidence / ENOUGH_CONFIDENCE;
}

/* A blank cell only repeats what the paths bring it, so it counts neither way. */
ELEMENT_FN int cell_evidence(const Workspace *work, int cell, int chance)
{
    return is_textured(work, cell) ? work->matches[cell].margin - chance : 0;
}

ELEMENT_FN void drop_if_weak(const Workspace *work, int cell, int root)
{
    if (work->evidence[root] >= MIN_EVIDENCE) return;
    work->estimates[cell].disparity = NO_DISPARITY;
    work->estimates[cell].confidence = 0;
}
