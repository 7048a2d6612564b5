/* The filters on the CPU. */
#include "base/limits.h"
#include "cuda/stereo/filters.h"
#include "cuda/stereo/steps.h"

static void verify_row(const Workspace work, int row)
{
    uint32_t claims[MAX_IMAGE_SIDE];
    memset(claims, UINT8_MAX, sizeof *claims * (size_t)work.settings.width);
    for (int column = 0; column < work.columns; column++) {
        const Match match = work.matches[cell_index(&work, column, row)];
        const uint32_t key = match_key(match.sum, match.level);
        const int x = claimed_x(&work, column, row, match.level);
        for (int i = 0; x >= 0 && i < work.settings.step; i++)
            claims[x + i] = key < claims[x + i] ? key : claims[x + i];
    }
    for (int column = 0; column < work.columns; column++) verify_cell(&work, claims, column, row);
}

static void smooth_and_tally(const Workspace work)
{
    const int tiles = work.tile_columns * work.tile_rows;
    memset(work.tile_tallies, 0, sizeof(Tally) * (size_t)tiles);
    for (int row = 0; row < work.rows; row++) {
        Tally *tallies = work.tile_tallies + (ptrdiff_t)(row / TILE_ROWS) * work.tile_columns;
        for (int column = 0; column < work.columns; column++) {
            const int cell = cell_index(&work, column, row);
            work.estimates[cell] = smooth_cell(&work, column, row);
            const int64_t on_edge = work.looks[cell].on_edge;
            add_tally(&tallies[column / TILE_COLUMNS],
                      (Tally){on_edge, on_edge * work.estimates[cell].confidence});
        }
    }
    *work.frame_tally = (Tally){0};
    for (int tile = 0; tile < tiles; tile++) add_tally(work.frame_tally, work.tile_tallies[tile]);
}

static int find_root(int *parents, int cell)
{
    while (parents[cell] != cell) cell = parents[cell] = parents[parents[cell]];
    return cell;
}

static void join_patches(const Workspace *work)
{
    int *parents = work->parents;
    for (int row = 0; row < work->rows; row++)
        for (int column = 0; column < work->columns; column++) {
            const int cell = cell_index(work, column, row);
            const int above = cell - work->padded_columns;
            const int disparity = work->estimates[cell].disparity;
            work->evidence[cell] = 0;
            parents[cell] = column > 0 && same_patch(disparity, work->estimates[cell - 1].disparity)
                                ? parents[cell - 1]
                                : cell;
            if (row == 0 || !same_patch(disparity, work->estimates[above].disparity)) continue;
            const int own = find_root(parents, cell);
            const int other = find_root(parents, above);
            parents[max_int(own, other)] = min_int(own, other);
        }
}

static void weigh_tile(const Workspace *work, int tile_column, int tile_row)
{
    Tally region = {0, 0};
    for (int i = 0; i < REGION_TILES; i++) add_region_tile(work, tile_column, tile_row, i, &region);
    const int chance = chance_margin(region, *work->frame_tally);
    const int end_row = min_int((tile_row + 1) * TILE_ROWS, work->rows);
    const int end_column = min_int((tile_column + 1) * TILE_COLUMNS, work->columns);
    for (int row = tile_row * TILE_ROWS; row < end_row; row++)
        for (int column = tile_column * TILE_COLUMNS; column < end_column; column++) {
            const int cell = cell_index(work, column, row);
            work->evidence[find_root(work->parents, cell)] += cell_evidence(work, cell, chance);
        }
}

void stereo_filters_cpu(const Workspace *work)
{
    for (int row = 0; row < work->rows; row++) verify_row(*work, row);
    smooth_and_tally(*work);
    if (!work->settings.speckle_filter) return;
    join_patches(work);
    for (int tile_row = 0; tile_row < work->tile_rows; tile_row++)
        for (int tile_column = 0; tile_column < work->tile_columns; tile_column++)
            weigh_tile(work, tile_column, tile_row);
    for (int row = 0; row < work->rows; row++)
        for (int column = 0; column < work->columns; column++) {
            const int cell = cell_index(work, column, row);
            drop_if_weak(work, cell, find_root(work->parents, cell));
        }
}
