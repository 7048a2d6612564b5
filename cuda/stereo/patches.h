/* The last of the filters: which patches of agreeing cells are more than chance?
 *
 *     evidence = sum over the patch's textured cells of weight * (margin - chance)
 *
 * A patch stays if that reaches MIN_EVIDENCE. Chance and weight are set for each "plot" of 64x32
 * pixels. Where the edges around a plot find no match, as on a surface nearer than the range, a
 * patch must be both sharper and larger. A repeating pattern can give such a patch a whole period
 * off, so a doubted plot's cells are also tried outside the range: if they fit about as well
 * there, they count against their patch. */
#pragma once

#include "cuda/stereo/filters.h"

enum {
    /* A plot's region reaches this many plots each way: about 100 pixels. */
    REGION_COLUMNS = 2,
    REGION_ROWS = 3,
    REGION_PLOTS = (2 * REGION_COLUMNS + 1) * (2 * REGION_ROWS + 1),
    /* Doubt begins where the mean confidence on a region's edges falls below this. */
    ENOUGH_CONFIDENCE = 120,
    FULL_DOUBT = 80,
    /* The margin that chance gives a cell: with no doubt, with the most, and on a repeat. */
    USUAL_MARGIN = 30,
    DOUBTED_MARGIN = 70,
    REPEAT_MARGIN = 400,
    BLANK_DEBT = 5,     /* see cell_evidence */
    ZERO_DOUBT = 4,     /* see cell_evidence */
    USUAL_WEIGHT = 28,  /* which doubt brings down to 1 */
    MIN_EVIDENCE = 150, /* at the usual weight, and a step of 2 */
    /* Levels outside the range that are tried, and how many of them lie below it. */
    PROBES = 512,
    FAR_PROBES = 192,
    /* A witness allows a probe its own cost and this fraction more. */
    ALLOWANCE_DIVISOR = 4,
    MIN_SAVING = 152, /* more than a few witnesses save by chance: see is_repeat */
};

ELEMENT_FN int kept_disparity(const Workspace *work, int column, int row)
{
    if (column < 0 || row < 0) return NO_DISPARITY;
    return work->estimates[cell_index(work, column, row)].disparity;
}

ELEMENT_FN bool same_patch(int disparity, int other)
{
    return disparity != NO_DISPARITY && agree(disparity, other, SAME_PATCH);
}

/* How many cells back along (u, v) a cell's patch goes on: 1 or 2, or 0 if it ends. A thin obstacle
 * may step over one cell, or a single miss would cut it into pieces too short to count. */
ELEMENT_FN int link_length(const Workspace *work, int column, int row, int u, int v)
{
    const int own = kept_disparity(work, column, row);
    if (own == NO_DISPARITY) return 0;
    if (same_patch(own, kept_disparity(work, column - u, row - v))) return 1;
    const bool resumes = same_patch(own, kept_disparity(work, column - 2 * u, row - 2 * v));
    return resumes && stands_out(work, column, row, own) ? 2 : 0;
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

ELEMENT_FN Standard standard_of(int doubt, bool repeat)
{
    const int chance = USUAL_MARGIN + (DOUBTED_MARGIN - USUAL_MARGIN) * doubt / FULL_DOUBT;
    const int weight = USUAL_WEIGHT * FULL_DOUBT / (FULL_DOUBT + (USUAL_WEIGHT - 1) * doubt);
    const Standard standard = {(int16_t)(repeat ? REPEAT_MARGIN : chance), (int16_t)weight};
    return standard;
}

/* A matched cell that is tried outside the range. */
typedef struct Witness {
    uint32_t census, slopes;
    int row, allowance; /* a probe that costs less fits about as well as its match */
    int x;              /* in the right image at level 0; NO_WITNESS if there is none */
} Witness;

enum { NO_WITNESS = INT16_MIN };

/* Where in the right image a probe puts a witness. It falls as the probe rises. */
ELEMENT_FN int probed_x(const Workspace *work, const Witness *witness, int probe)
{
    return witness->x + FAR_PROBES - probe - (probe < FAR_PROBES ? 0 : work->settings.disparities);
}

/* The cost of costs.h, before its shift, against a right cell's census and slopes. */
ELEMENT_FN int cost_against(const Witness *witness, uint32_t census, uint32_t slopes)
{
    int cost = CENSUS_WEIGHT * count_bits(witness->census ^ census);
#ifdef __CUDA_ARCH__
    cost += __vsadu4(witness->slopes, slopes);
#else
    for (int bit = 0; bit < 32; bit += 8)
        cost += abs_int((uint8_t)(witness->slopes >> bit) - (uint8_t)(slopes >> bit));
#endif
    return cost;
}

ELEMENT_FN int witness_cost(const Workspace *work, const Witness *witness, int x)
{
    const int y = witness->row * work->settings.step;
    return cost_against(witness, cell_bytes(work, work->eyes[1].census, x, y),
                        cell_bytes(work, work->eyes[1].slope, x, y));
}

/* One of a plot's TILE_COLUMNS witnesses. They come from rows close together if they can, so that
 * on a floor they share a disparity. */
ELEMENT_FN Witness find_witness(const Workspace *work, int plot_column, int plot_row, int which)
{
    const int column = (plot_column * TILE_COLUMNS + which) << finer_shift(work);
    const StereoSettings *settings = &work->settings;
    Witness witness = {0, 0, 0, 0, NO_WITNESS};
    for (int i = 0; i < TILE_ROWS && column < work->columns; i++) {
        const int row = (plot_row * TILE_ROWS + ((TILE_ROWS / 2) ^ i)) << finer_shift(work);
        const int cell = cell_index(work, column, row);
        if (row >= work->rows || work->estimates[cell].disparity == NO_DISPARITY ||
            !work->looks[cell].textured)
            continue;
        const int x = column * settings->step;
        const int level = work->matches[cell].level;
        witness.census = cell_bytes(work, work->eyes[0].census, x, row * settings->step);
        witness.slopes = cell_bytes(work, work->eyes[0].slope, x, row * settings->step);
        witness.row = row;
        witness.x = x - settings->min_disparity;
        const int cost = witness_cost(work, &witness, witness.x - level);
        witness.allowance = cost + (cost + ALLOWANCE_DIVISOR / 2) / ALLOWANCE_DIVISOR;
        break;
    }
    return witness;
}

/* Takes what one probe leaves of the witnesses' allowances. Those that it puts outside the right
 * picture add nothing. */
ELEMENT_FN bool is_repeat(int saving) { return saving > MIN_SAVING; }

/* A blank cell only repeats what the paths bring it, and owes a little, so that a few specks cannot
 * vouch for a whole view. Flaws that both cameras share, such as fixed-pattern noise and JPEG
 * blocks, match at a disparity of 0, so doubt counts for more there. */
ELEMENT_FN int cell_evidence(const Workspace *work, int cell, Standard standard)
{
    const Match match = work->matches[cell];
    const bool at_zero = abs_int(match.disparity) < SUBPIXELS;
    const int chance =
        standard.chance + (at_zero ? ZERO_DOUBT * (standard.chance - USUAL_MARGIN) : 0);
    return standard.weight * (work->looks[cell].textured ? match.margin - chance : -BLANK_DEBT);
}

ELEMENT_FN void drop_if_weak(const Workspace *work, int cell, int root)
{
    const int cells_in_four_pixels = work->settings.step == 1 ? 4 : 1;
    if (work->evidence[root] >= (int64_t)MIN_EVIDENCE * USUAL_WEIGHT * cells_in_four_pixels) return;
    work->estimates[cell].disparity = NO_DISPARITY;
    work->estimates[cell].confidence = 0;
}
