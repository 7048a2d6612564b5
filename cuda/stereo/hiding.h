/* The last of the lines' rules: may a small object hide a cell that they mended?
 *
 * Such an object leaves the same kind of gap in a pole as the filters do, and mending gives it the
 * pole's depth. So the cell becomes unknown if something nearer fits it better: a ballot beside it,
 * or any level at all, since the paths overrule the smallest objects. */
#pragma once

#include "cuda/stereo/lines.h"

enum {
    NEARER_LEVELS = SAME_SURFACE / SUBPIXELS + 1,
    /* By how much the nearer match must win, in mismatches. */
    BALLOT_LEAD = 8,
    LEVEL_LEAD = 30,
    CLAIM_LEAD = 90,
    /* Of two cells. Chance reaches this, and beats a line whose own texture matches poorly. */
    CHANCE_FIT = 140,
};

/* Of the cell so many along a line from its first. */
ELEMENT_FN int mismatch_along(const Workspace *work, const Line *line, int along, int level)
{
    const int column = clamp_int(line->column + along * line->u, 0, work->columns - 1);
    const int row = clamp_int(line->row + along * line->v, 0, work->rows - 1);
    const int cell = cell_index(work, column, row);
    const int x = claimed_x(work, column, row, level);
    return x < 0 ? UINT8_MAX
                 : mismatch_of(work, unshifted_cost(work, cell, level), work->looks[cell], x, row);
}

/* Among so many levels chance fits any one cell, so each is judged with the cell before it, and
 * with the cell after it. */
typedef struct Fit {
    int alone, before, after;
} Fit;

ELEMENT_FN Fit fit_at(const Workspace *work, const Line *line, int level)
{
    const int alone = mismatch_along(work, line, 0, level);
    const Fit fit = {alone, alone + mismatch_along(work, line, -1, level),
                     alone + mismatch_along(work, line, 1, level)};
    return fit;
}

/* A mended cell, with the row or the column through it, whichever fits its disparity better. */
typedef struct Suspect {
    Line line;
    Fit fit;
} Suspect;

ELEMENT_FN Suspect suspect_at(const Workspace *work, int cell)
{
    const int column = cell % work->padded_columns;
    const int row = cell / work->padded_columns;
    const int disparity = work->estimates[cell].disparity;
    const Line across = {column, row, line_stride(work), 0, disparity};
    const Line down = {column, row, 0, line_stride(work), disparity};
    const Suspect bar = {across, fit_at(work, &across, level_of(work, &across))};
    const Suspect pole = {down, fit_at(work, &down, level_of(work, &down))};
    return bar.fit.before + bar.fit.after < pole.fit.before + pole.fit.after ? bar : pole;
}

ELEMENT_FN bool has_nearer_ballot(const Workspace *work, const Suspect *suspect)
{
    const Line *line = &suspect->line;
    const int stride = line_stride(work);
    bool found = false;
    for (int v = -1; v <= 1; v++)
        for (int u = -1; u <= 1; u++) {
            const int at = framed_index(work, line->column + u * stride, line->row + v * stride);
            found |= ballot_disparity(work->ballots[at]) > line->disparity + SAME_SURFACE &&
                     work->mismatches[at] + BALLOT_LEAD < suspect->fit.alone;
        }
    return found;
}

/* Along a bar, a nearer level points at more of the same bar. So it must also fit far better than
 * the cells do that have those right pixels at the line's own level. */
ELEMENT_FN bool level_hides(const Workspace *work, const Suspect *suspect, int level)
{
    const Fit nearer = fit_at(work, &suspect->line, level);
    const bool before = nearer.before < min_int(suspect->fit.before - LEVEL_LEAD, CHANCE_FIT);
    const bool after = nearer.after < min_int(suspect->fit.after - LEVEL_LEAD, CHANCE_FIT);
    if (!before && !after) return false;
    Line owners = suspect->line;
    const int own_level = level_of(work, &owners);
    owners.column -= (level - own_level) >> (work->settings.step - 1);
    const Fit rival = fit_at(work, &owners, own_level);
    return (before && nearer.before + CLAIM_LEAD < rival.before) ||
           (after && nearer.after + CLAIM_LEAD < rival.after);
}

/* Tries every `stride`th nearer level from the `first` on, so that threads can share them. */
ELEMENT_FN bool may_be_hidden(const Workspace *work, int cell, int first, int stride)
{
    const Suspect suspect = suspect_at(work, cell);
    bool hidden = has_nearer_ballot(work, &suspect);
    for (int level = level_of(work, &suspect.line) + NEARER_LEVELS + first;
         !hidden && level < work->settings.disparities; level += stride)
        hidden = level_hides(work, &suspect, level);
    return hidden;
}
