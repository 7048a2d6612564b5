/* The last of the lines' rules: may a small object hide a cell that they mended?
 *
 * Such an object leaves the same kind of gap in a pole as the filters do, and mending gives it the
 * pole's depth. So the mending is undone where something nearer fits better: a ballot beside the
 * cell, or any disparity at all, since the paths overrule the smallest objects. That search
 * compares plain greys, because a census there would be made mostly of the object's surroundings.
 */
#pragma once

#include "cuda/stereo/lines.h"

enum {
    NEARER_LEVELS = SAME_SURFACE / SUBPIXELS + 1,
    BALLOT_LEAD = 8, /* by which a nearer ballot's mismatch must be lower */
    /* See is_hidden. */
    VIEW_SIDE = 4,
    VIEW_SIXTEENTHS = 26,
    VIEW_LEAD = 30,
};

typedef struct Suspect {
    int column, row, disparity;
} Suspect;

ELEMENT_FN Suspect suspect_at(const Workspace *work, int cell)
{
    const Suspect suspect = {cell % work->padded_columns, cell / work->padded_columns,
                             work->estimates[cell].disparity};
    return suspect;
}

/* Whether the paths and the cell's neighbours had chosen the same, so that no line guessed it. */
ELEMENT_FN bool is_cleared(const Workspace *work, Suspect suspect)
{
    return was_dropped_with(work->ballots[framed_index(work, suspect.column, suspect.row)],
                            suspect.disparity);
}

ELEMENT_FN bool has_nearer_ballot(const Workspace *work, Suspect suspect)
{
    const int cell = cell_index(work, suspect.column, suspect.row);
    const int level = level_of(work, suspect.disparity);
    const int x = claimed_x(work, suspect.column, suspect.row, level);
    const int own = x < 0 ? UINT8_MAX
                          : mismatch_of(work, unshifted_cost(work, cell, level), work->looks[cell],
                                        x, suspect.row);
    const int stride = line_stride(work);
    bool found = false;
    for (int v = -stride; v <= stride; v += stride)
        for (int u = -stride; u <= stride; u += stride) {
            const int at = framed_index(work, suspect.column + u, suspect.row + v);
            found |= ballot_disparity(work->ballots[at]) > suspect.disparity + SAME_SURFACE &&
                     work->mismatches[at] + BALLOT_LEAD < own;
        }
    return found;
}

ELEMENT_FN int grey_at(const Workspace *work, int eye, int x, int y)
{
    return work->eyes[eye].grey[plane_index(work, max_int(x, 0), max_int(y, 0))];
}

/* The sum of differences between a "view", the 4x4 pixels around a cell, and the right image midway
 * between two whole disparities. */
ELEMENT_FN int view_misfit(const Workspace *work, Suspect suspect, int disparity, int other)
{
    int sum = 0;
    UNROLLED
    for (int i = 0; i < VIEW_SIDE * VIEW_SIDE; i++) {
        const int x = suspect.column * work->settings.step - 1 + i % VIEW_SIDE;
        const int y = suspect.row * work->settings.step - 1 + i / VIEW_SIDE;
        const int right = grey_at(work, 1, x - disparity, y) + grey_at(work, 1, x - other, y);
        sum += abs_int(grey_at(work, 0, x, y) - right / 2);
    }
    return sum;
}

/* Tries every `stride`th nearer disparity from the `first` on, so that threads can share them.
 * Among so many, chance fits fairly well, so the line gets its best fraction of a pixel and a
 * head start. */
ELEMENT_FN bool is_hidden(const Workspace *work, Suspect suspect, int first, int stride)
{
    const int floor = suspect.disparity >> SUBPIXEL_BITS;
    const int own = min_int(min_int(view_misfit(work, suspect, floor, floor),
                                    view_misfit(work, suspect, floor + 1, floor + 1)),
                            view_misfit(work, suspect, floor, floor + 1));
    const int allowed = (own - VIEW_LEAD) * 16 / VIEW_SIXTEENTHS;
    const int end = min_int(work->settings.min_disparity + work->settings.disparities,
                            suspect.column * work->settings.step);
    bool hidden = false;
    for (int nearer = floor + NEARER_LEVELS + first; allowed > 0 && !hidden && nearer < end;
         nearer += stride)
        hidden = view_misfit(work, suspect, nearer, nearer) < allowed;
    return hidden;
}

/* How many cells each way lose their mending: -1 for none. A view fits only at an object's middle,
 * so it speaks for the cells around it too. */
ELEMENT_FN int hidden_reach(const Workspace *work, int cell, int first, int stride)
{
    const Suspect suspect = suspect_at(work, cell);
    if (is_cleared(work, suspect)) return -1;
    if (is_hidden(work, suspect, first, stride)) return 1;
    return has_nearer_ballot(work, suspect) ? 0 : -1;
}

/* Only once every cell has been judged. */
ELEMENT_FN void undo_mending(const Workspace *work, Mended mended)
{
    for (int v = -mended.hidden_reach; v <= mended.hidden_reach; v++)
        for (int u = -mended.hidden_reach; u <= mended.hidden_reach; u++) {
            const int column = mended.cell % work->padded_columns + u * line_stride(work);
            const int row = mended.cell / work->padded_columns + v * line_stride(work);
            const int cell = cell_index(work, column, row);
            if (is_on_grid(work, column, row) &&
                work->estimates[cell].confidence == LINE_CONFIDENCE)
                forget_cell(work, cell);
        }
}
