/* Bricks, a fence or wallpaper that is too near can match a whole period off, with large, sharp
 * patches. So some matched cells of each plot, its "witnesses", are also tried at disparities
 * outside the range, the "probes". If one probe fits them better than their matches do, it is the
 * plot's "repeat", and each cell there must show that it fits its own match clearly better.
 *
 * In the left band the same happens within the range, to cells whose true match has left the right
 * picture. There the range is probed too, for just those cells. */
#pragma once

#include "base/limits.h"
#include "cuda/stereo/filters.h"

enum {
    /* In this order: below the range, above it, and within it. */
    FAR_PROBES = 192,
    OUTER_PROBES = 512,
    MAX_PROBES = OUTER_PROBES + MAX_DISPARITIES,
    NO_REPEAT = -1,
    UNTRIED = -1,
    WITNESSES = 16,
    /* In a doubted plot, a probe may cost this fraction more than a match and still fit. */
    ALLOWANCE_DIVISOR = 3,
    MIN_SAVING = 56,  /* more than a few witnesses save by chance */
    UNTRIED_COST = 4, /* of two repeats, the one that more witnesses can try should win */
    ROUNDING = 6,     /* in subpixels: see witness_disparity */
    /* See evidence_against_repeat. */
    REPEAT_LEAD = 20,
    REPEAT_WEIGHT = 16,
};

/* A cell and its match, by eye. */
typedef struct Witness {
    Description descriptions[2];
    int x[2], row;
    int allowance; /* a probe that costs less fits it better than its match */
} Witness;

ELEMENT_FN Witness witness_at(const Workspace *work, int column, int row, int disparity)
{
    const int x = column * work->settings.step;
    const int matched_x = x - disparity;
    const Description left = describe_cell(work, 0, x, row);
    const Description right = describe_cell(work, 1, matched_x, row);
    const Witness witness = {{left, right}, {x, matched_x}, row, cost_between(left, right)};
    return witness;
}

/* Halfway between two disparities, each cell's match is whichever suits it, which no one probe can
 * rival. So witnesses go by their neighbours' mean, rounded so that halves all go the same way. */
ELEMENT_FN int witness_disparity(Estimate estimate)
{
    return (estimate.disparity + ROUNDING) >> SUBPIXEL_BITS;
}

/* Looks in one column of a plot for a matched cell with texture. It starts in the middle row, so
 * that on a floor the witnesses share a disparity. Where the plot raises no doubt a probe must beat
 * the match, or a pattern that is in range and repeats exactly would be lost. */
ELEMENT_FN bool find_witness(const Workspace *work, int plot_column, int plot_row, int which,
                             int doubt, Witness *witness)
{
    const int column = (plot_column * WITNESSES + which) * (TILE_COLUMNS / WITNESSES)
                       << finer_shift(work);
    for (int i = 0; i < TILE_ROWS && column < work->columns; i += 2) {
        const int row = (plot_row * TILE_ROWS + ((TILE_ROWS / 2) ^ i)) << finer_shift(work);
        const int cell = cell_index(work, column, min_int(row, work->rows - 1));
        const bool matched = work->estimates[cell].disparity != NO_DISPARITY;
        if (work->merits[cell] == NO_MERIT || !matched || row >= work->rows) continue;
        *witness = witness_at(work, column, row, witness_disparity(work->estimates[cell]));
        if (doubt > 0) witness->allowance += witness->allowance / ALLOWANCE_DIVISOR;
        return true;
    }
    return false;
}

ELEMENT_FN bool is_in_left_band(const StereoSettings *settings, int x)
{
    return x < settings->min_disparity + settings->disparities;
}

ELEMENT_FN int probe_count(const StereoSettings *settings, int plot_column)
{
    const bool in_left_band = is_in_left_band(settings, plot_column * 2 * TILE_COLUMNS);
    return OUTER_PROBES + (in_left_band ? settings->disparities : 0);
}

ELEMENT_FN int probe_disparity(const StereoSettings *settings, int probe)
{
    if (probe >= OUTER_PROBES) return settings->min_disparity + probe - OUTER_PROBES;
    return settings->min_disparity + probe - FAR_PROBES +
           (probe < FAR_PROBES ? 0 : settings->disparities);
}

/* Whether the paths have already weighed a probe against a witness's match. */
ELEMENT_FN bool was_searched(const Workspace *work, const Witness *witness, int probe)
{
    const int x = witness->x[0] - probe_disparity(&work->settings, probe);
    return probe >= OUTER_PROBES && right_use(work, x, witness->row);
}

/* What a witness costs at a probe that was not searched, or UNTRIED. Where its left cell has no
 * right picture to meet, its right cell is looked for in the left image instead. */
ELEMENT_FN int probe_cost(const Workspace *work, const Witness *witness, int probe)
{
    const int disparity = probe_disparity(&work->settings, probe);
    const unsigned last_x = (unsigned)work->settings.width - 1;
    const bool in_right = probe < OUTER_PROBES && (unsigned)(witness->x[0] - disparity) < last_x;
    const int x = in_right ? witness->x[0] - disparity : witness->x[1] + disparity;
    if ((unsigned)x >= last_x) return UNTRIED;
    const uint32_t *plane = in_right ? work->eyes[1].halves : work->eyes[0].halves;
    return cost_between(in_right ? witness->descriptions[0] : witness->descriptions[1],
                        describe_inner_cell(work, plane, x, witness->row));
}

typedef struct Jury {
    Witness witnesses[WITNESSES];
    int count, allowance; /* of them all */
} Jury;

/* Orders probes by what they leave of the jury's allowance. Most have spent it after a few
 * witnesses, and get NO_REPEAT. */
ELEMENT_FN int probe_key(const Workspace *work, const Jury *jury, int probe)
{
    /* In the left band only a few witnesses can be tried, and only a few cells are at stake. */
    const int needed = probe < OUTER_PROBES ? MIN_SAVING : 0;
    int saving = jury->allowance;
    for (int i = 0; i < jury->count && saving > needed; i++) {
        const Witness *witness = &jury->witnesses[i];
        const int cost = was_searched(work, witness, probe) ? witness->allowance
                                                            : probe_cost(work, witness, probe);
        saving -= cost == UNTRIED ? witness->allowance + UNTRIED_COST : cost;
    }
    return saving > needed ? saving * MAX_PROBES + probe : NO_REPEAT;
}

ELEMENT_FN int repeat_of(int best_key)
{
    return best_key == NO_REPEAT ? NO_REPEAT : best_key % MAX_PROBES;
}

/* By how much a cell fits its match better than it fits a repeat; plenty if that is no rival. */
ELEMENT_FN int lead_over_repeat(const Workspace *work, int column, int row, int repeat)
{
    const int level = work->matches[cell_index(work, column, row)].level;
    const Witness cell = witness_at(work, column, row, work->settings.min_disparity + level);
    const int cost = was_searched(work, &cell, repeat) ? UNTRIED : probe_cost(work, &cell, repeat);
    return cost == UNTRIED ? UINT8_MAX : cost - cell.allowance;
}

ELEMENT_FN int evidence_against_repeat(const Workspace *work, int column, int row, int repeat)
{
    return REPEAT_WEIGHT * (lead_over_repeat(work, column, row, repeat) - REPEAT_LEAD);
}

/* The repeat of a cell's plot, or else of a plot beside it: thin stripes and the left band give few
 * witnesses. */
ELEMENT_FN int repeat_near(const Workspace *work, int column, int row)
{
    const int plot_width = TILE_COLUMNS << finer_shift(work);
    const int plot_height = TILE_ROWS << finer_shift(work);
    int repeat = standard_at(work, column, row).repeat;
    for (int v = -1; v <= 1; v++)
        for (int u = -1; u <= 1; u++) {
            const Standard beside =
                standard_at(work, clamp_int(column + u * plot_width, 0, work->columns - 1),
                            clamp_int(row + v * plot_height, 0, work->rows - 1));
            repeat = repeat == NO_REPEAT ? beside.repeat : repeat;
        }
    return repeat;
}
