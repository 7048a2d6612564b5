/* The last of the lines' rules: may a small object hide a cell that they mended?
 *
 * Such an object leaves the same kind of gap in a pole as the filters do, and mending gives it the
 * pole's depth. So the mending is undone where something nearer fits better: a ballot beside the
 * cell, or any disparity at all, since the paths overrule the smallest objects. That search
 * compares plain greys, because a census there would be made mostly of the object's surroundings.
 */
#pragma once

#include "cuda/stereo/lines.h"

#ifdef __CUDACC__
#include "cuda/warp.cuh"
#endif

enum {
    NEARER_LEVELS = SAME_SURFACE / SUBPIXELS + 1,
    BALLOT_LEAD = 8, /* by which a nearer ballot's mismatch must be lower */
    /* See is_hidden. */
    VIEW_SIDE = 4,
    VIEW_RATIO = 2,
    VIEW_LEAD = 30,
    NO_FIT = UINT16_MAX,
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

/* How a "view", the 4x4 pixels around a cell, differs from the right image midway between two whole
 * disparities. The mean difference is left out, since the eyes' exposures may differ. */
ELEMENT_FN int view_misfit(const Workspace *work, Suspect suspect, int disparity, int other)
{
    enum { PIXELS = VIEW_SIDE * VIEW_SIDE };
    int differences[PIXELS];
    int total = 0;
    UNROLLED
    for (int i = 0; i < PIXELS; i++) {
        const int x = suspect.column * work->settings.step - 1 + i % VIEW_SIDE;
        const int y = suspect.row * work->settings.step - 1 + i / VIEW_SIDE;
        const int right = grey_at(work, 1, x - disparity, y) + grey_at(work, 1, x - other, y);
        total += differences[i] = grey_at(work, 0, x, y) - right / 2;
    }
    int misfit = 0;
    for (int i = 0; i < PIXELS; i++) misfit += abs_int(differences[i] - total / PIXELS);
    return misfit;
}

/* The least misfit over some disparities. On the GPU a warp's lanes share them. */
ELEMENT_FN int least_misfit(const Workspace *work, Suspect suspect, int first, int end)
{
    int least = NO_FIT;
#ifdef __CUDA_ARCH__
    for (int d = first + threadIdx.x; d < end; d += LANES)
        least = min_int(least, view_misfit(work, suspect, d, d));
    return -warp_max(-least);
#else
    for (int d = first; d < end; d++) least = min_int(least, view_misfit(work, suspect, d, d));
    return least;
#endif
}

/* Among so many disparities chance fits fairly well, so the line gets its best fraction of a pixel,
 * and a head start. A view that takes in the line's background is excused if that fits too. */
ELEMENT_FN bool is_hidden(const Workspace *work, Suspect suspect)
{
    const StereoSettings *settings = &work->settings;
    const int floor = suspect.disparity >> SUBPIXEL_BITS;
    const int own = min_int(least_misfit(work, suspect, floor, floor + 2),
                            view_misfit(work, suspect, floor, floor + 1));
    if (own <= VIEW_LEAD) return false;
    const int end =
        min_int(settings->min_disparity + settings->disparities, suspect.column * settings->step);
    const int nearer =
        least_misfit(work, suspect, floor + NEARER_LEVELS, end) * VIEW_RATIO + VIEW_LEAD;
    return nearer < own &&
           nearer < least_misfit(work, suspect, settings->min_disparity, floor) * 3 / 2;
}

/* How many cells each way lose their mending: -1 for none. A view fits only at an object's middle,
 * so it speaks for the cells around it too. */
ELEMENT_FN int hidden_reach(const Workspace *work, int cell)
{
    const Suspect suspect = suspect_at(work, cell);
    if (is_cleared(work, suspect)) return -1;
    if (is_hidden(work, suspect)) return 1;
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
