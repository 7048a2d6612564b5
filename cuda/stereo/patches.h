/* The last of the filters: which patches of agreeing cells are more than chance?
 *
 *     evidence = sum over the patch's textured cells of weight * (merit - chance)
 *
 * A patch stays if that reaches MIN_EVIDENCE. Chance and weight are set for each "plot" of 64x32
 * pixels. Where the edges around a plot find no match, as on a surface nearer than the range, a
 * patch must be both sharper and larger, and repeats.h may ask for more still. At a step of 1,
 * where rows overlap, only every other one counts. */
#pragma once

#include "cuda/stereo/repeats.h"

enum {
    /* A plot's region reaches this many plots each way: about 100 pixels. */
    REGION_COLUMNS = 2,
    REGION_ROWS = 3,
    REGION_PLOTS = (2 * REGION_COLUMNS + 1) * (2 * REGION_ROWS + 1),
    /* Doubt begins where the mean confidence on a region's edges falls below this. */
    ENOUGH_CONFIDENCE = 110,
    FULL_DOUBT = 80,
    /* The margin that chance gives a cell: with no doubt, and with the most. */
    USUAL_MARGIN = 30,
    DOUBTED_MARGIN = 70,
    BLANK_DEBT = 5,     /* see cell_evidence */
    ZERO_DOUBT = 4,     /* see cell_evidence */
    USUAL_WEIGHT = 28,  /* which doubt brings down to 1 */
    MIN_EVIDENCE = 150, /* at the usual weight, and a step of 2 */
};

ELEMENT_FN int kept_disparity(const Workspace *work, int column, int row)
{
    return work->estimates[cell_index(work, column, row)].disparity;
}

ELEMENT_FN bool same_patch(int disparity, int other)
{
    return disparity != NO_DISPARITY && agree(disparity, other, SAME_PATCH);
}

ELEMENT_FN void add_tally(Tally *total, Tally part)
{
    total->edges += part.edges;
    total->confidence += part.confidence;
}

/* Adds the tiles of one of the REGION_PLOTS around a plot, if they are on the grid. */
ELEMENT_FN void add_region_plot(const Workspace *work, int plot_column, int plot_row, int which,
                                Tally *region)
{
    const int side = 1 << finer_shift(work);
    const int first_u = (plot_column + which % (2 * REGION_COLUMNS + 1) - REGION_COLUMNS) * side;
    const int first_v = (plot_row + which / (2 * REGION_COLUMNS + 1) - REGION_ROWS) * side;
    for (int i = 0; i < side * side; i++) {
        const int u = first_u + i % 2;
        const int v = first_v + i / 2;
        if (u >= 0 && u < work->tile_columns && v >= 0 && v < work->tile_rows)
            add_tally(region, work->tile_tallies[v * work->tile_columns + u]);
    }
}

ELEMENT_FN int doubt_of(Tally region)
{
    return clamp_int(ENOUGH_CONFIDENCE - region.confidence / (region.edges + 1), 0, FULL_DOUBT);
}

ELEMENT_FN Standard standard_of(int doubt, int repeat)
{
    const int chance = USUAL_MARGIN + (DOUBTED_MARGIN - USUAL_MARGIN) * doubt / FULL_DOUBT;
    const int weight = USUAL_WEIGHT * FULL_DOUBT / (FULL_DOUBT + (USUAL_WEIGHT - 1) * doubt);
    const Standard standard = {(uint8_t)chance, (uint8_t)weight, (int16_t)repeat};
    return standard;
}

/* A blank cell only repeats what the paths bring it, and owes a little, so that a few specks cannot
 * vouch for a whole view. Flaws that both cameras share, such as fixed-pattern noise and JPEG
 * blocks, match at a disparity of 0, so doubt counts for more there. */
ELEMENT_FN int cell_evidence(const Workspace *work, int column, int row, Standard standard)
{
    const int merit = work->merits[cell_index(work, column, row)];
    const bool at_zero = abs_int(kept_disparity(work, column, row)) < SUBPIXELS;
    const int chance =
        standard.chance + (at_zero ? ZERO_DOUBT * (standard.chance - USUAL_MARGIN) : 0);
    int evidence = merit - chance;
    const bool in_left_band = is_in_left_band(&work->settings, column * work->settings.step);
    const int repeat = in_left_band ? repeat_near(work, column, row) : standard.repeat;
    if (repeat != NO_REPEAT)
        evidence = min_int(evidence, evidence_against_repeat(work, column, row, repeat));
    return standard.weight * (merit == NO_MERIT ? -BLANK_DEBT : evidence);
}

/* Drops a cell whose patch is weak. The ballot of a cell that any filter dropped says so, for the
 * lines, which change the estimates as they go. The first cell also empties their list. */
ELEMENT_FN void settle_cell(const Workspace *work, int column, int row, int root)
{
    if (column == 0 && row == 0) *work->mended_count = 0;
    const int needed = MIN_EVIDENCE * USUAL_WEIGHT << finer_shift(work);
    const bool in_patch = kept_disparity(work, column, row) != NO_DISPARITY;
    if (in_patch) {
        if (work->evidence[root] >= needed) return;
        forget_cell(work, cell_index(work, column, row));
    }
    Ballot *ballot = &work->ballots[framed_index(work, column, row)];
    if (was_kept(*ballot))
        *ballot = ballot_of(ballot_disparity(*ballot), 0, in_patch ? DROPPED_WITH_PATCH : DROPPED);
}
