/* The filters on the CPU. */
#include "base/limits.h"
#include "cuda/stereo/patches.h"
#include "cuda/stereo/steps.h"

VECTORISED static void verify_row(const Workspace work, int row)
{
    uint32_t claims[MAX_IMAGE_SIDE];
    int16_t claimed[MAX_IMAGE_SIDE];
    memset(claims, UINT8_MAX, sizeof *claims * (size_t)work.settings.width);
    for (int column = 0; column < work.columns; column++) {
        const Match match = work.matches[cell_index(&work, column, row)];
        const uint32_t key = match_key(match.sum, match.level);
        const int x = claimed_x(&work, column, row, match.level);
        claimed[column] = (int16_t)x;
        for (int i = 0; x >= 0 && i < work.settings.step; i++)
            claims[x + i] = key < claims[x + i] ? key : claims[x + i];
    }
    for (int column = 0; column < work.columns; column++)
        verify_cell(&work, claims, column, row, claimed[column]);
}

VECTORISED static void smooth_and_tally(const Workspace work)
{
    const int tiles = work.tile_columns * work.tile_rows;
    memset(work.tile_tallies, 0, sizeof(Tally) * (size_t)tiles);
    for (int row = 0; row < work.rows; row++) {
        Tally *tallies = work.tile_tallies + (ptrdiff_t)(row / TILE_ROWS) * work.tile_columns;
        for (int column = 0; column < work.columns; column++) {
            const int cell = cell_index(&work, column, row);
            work.estimates[cell] = work.settings.step == 1 ? smooth_cell(&work, 1, column, row)
                                                           : smooth_cell(&work, 2, column, row);
            const int on_edge = work.looks[cell].on_edge;
            add_tally(&tallies[column / TILE_COLUMNS],
                      (Tally){on_edge, on_edge * work.estimates[cell].confidence});
        }
    }
}

static int find_root(int *parents, int cell)
{
    while (parents[cell] != cell) cell = parents[cell] = parents[parents[cell]];
    return cell;
}

/* Whether a cell is in one patch with the cell (u, v) before it. */
static bool is_linked(const Workspace *work, int column, int row, int u, int v)
{
    return column >= u && row >= v &&
           same_patch(kept_disparity(work, column, row), kept_disparity(work, column - u, row - v));
}

static void join_patches(const Workspace *work)
{
    int *parents = work->parents;
    for (int row = 0; row < work->rows; row++)
        for (int column = 0; column < work->columns; column++) {
            const int cell = cell_index(work, column, row);
            work->evidence[cell] = 0;
            parents[cell] = is_linked(work, column, row, 1, 0) ? parents[cell - 1] : cell;
            if (!is_linked(work, column, row, 0, 1)) continue;
            const int own = find_root(parents, cell);
            const int other = find_root(parents, cell - work->padded_columns);
            parents[max_int(own, other)] = min_int(own, other);
        }
}

VECTORISED static int find_repeat(const Workspace work, int plot_column, int plot_row, int doubt)
{
    Jury jury = {0};
    for (int i = 0; i < WITNESSES; i++)
        if (find_witness(&work, plot_column, plot_row, i, doubt, &jury.witnesses[jury.count]))
            jury.allowance += jury.witnesses[jury.count++].allowance;
    int best_key = NO_REPEAT;
    for (int i = 0; i < probe_count(&work.settings, plot_column); i++)
        best_key = max_int(best_key, probe_key(&work, &jury, i));
    return repeat_of(best_key);
}

static Standard judge_plot(const Workspace *work, int plot_column, int plot_row)
{
    Tally region = {0, 0};
    for (int i = 0; i < REGION_PLOTS; i++) add_region_plot(work, plot_column, plot_row, i, &region);
    const int doubt = doubt_of(region);
    return standard_of(doubt, find_repeat(*work, plot_column, plot_row, doubt));
}

static void weigh_patches(const Workspace work)
{
    for (int row = 0; row < work.rows; row += 1 << finer_shift(&work))
        for (int column = 0; column < work.columns; column++) {
            if (kept_disparity(&work, column, row) == NO_DISPARITY) continue;
            work.evidence[find_root(work.parents, cell_index(&work, column, row))] +=
                cell_evidence(&work, column, row, standard_at(&work, column, row));
        }
}

void stereo_filters_cpu(const Workspace *work)
{
    for (int row = 0; row < work->rows; row++) verify_row(*work, row);
    smooth_and_tally(*work);
    if (!work->settings.speckle_filter) return;
    join_patches(work);
    for (int plot_row = 0; plot_row < work->plot_rows; plot_row++)
        for (int plot_column = 0; plot_column < work->plot_columns; plot_column++)
            work->standards[plot_row * work->plot_columns + plot_column] =
                judge_plot(work, plot_column, plot_row);
    weigh_patches(*work);
    for (int row = 0; row < work->rows; row++)
        for (int column = 0; column < work->columns; column++)
            settle_cell(work, column, row, find_root(work->parents, cell_index(work, column, row)));
}
