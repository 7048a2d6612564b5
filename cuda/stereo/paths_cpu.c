/* The paths on the CPU: down the rows for three of them, then back up for the fourth and the
 * winner. Totals fit a byte, and the inner loops run over levels, and vectorise. */
#include "base/limits.h"
#include "cuda/stereo/paths.h"
#include "cuda/stereo/steps.h"

enum { FENCE = 32 }; /* bytes of 255 around a front's totals, which stand for the levels beyond */

/* Where a path has got to. It reads one set of totals while it writes the other. */
typedef struct Front {
    uint8_t *totals, *next;
    uint8_t least;
} Front;

/* path_memory holds each level's sum so far, then the fronts, then their totals. There is a front
 * for each column, and two for the row in hand. */
static size_t sum_count(const Workspace *work) { return volume_cells(work) * (size_t)work->levels; }
static size_t front_count(const Workspace *work) { return (size_t)work->columns + 2; }
static size_t totals_pitch(const Workspace *work) { return (size_t)work->levels + FENCE; }
static size_t totals_bytes(const Workspace *work)
{
    return 2 * front_count(work) * totals_pitch(work) + FENCE;
}

size_t stereo_path_bytes_cpu(const Workspace *work)
{
    return sum_count(work) * sizeof(uint16_t) + front_count(work) * sizeof(Front) +
           totals_bytes(work);
}

static void lay_out_fronts(const Workspace *work, Front *fronts)
{
    uint8_t *totals = (uint8_t *)(fronts + front_count(work));
    memset(totals, UINT8_MAX, totals_bytes(work));
    for (size_t i = 0; i < front_count(work); i++) {
        fronts[i].totals = totals + FENCE + 2 * i * totals_pitch(work);
        fronts[i].next = fronts[i].totals + totals_pitch(work);
    }
}

static void restart(Front *fronts, int count, int levels)
{
    for (int i = 0; i < count; i++) {
        memset(fronts[i].totals, 0, (size_t)levels);
        fronts[i].least = 0;
    }
}

ELEMENT_FN uint8_t min_byte(uint8_t a, uint8_t b) { return a < b ? a : b; }
ELEMENT_FN uint16_t min_word(uint16_t a, uint16_t b) { return a < b ? a : b; }

/* The formula of paths.h, in an order that never leaves a byte. Returns the least new total. */
ELEMENT_FN uint8_t pass_message(const uint8_t *restrict totals, uint8_t least, uint8_t p1,
                                uint8_t p2, const uint8_t *restrict costs, int levels,
                                uint8_t *restrict next, uint16_t *restrict sums)
{
    const uint8_t ceiling = (uint8_t)(least + p2 - p1);
    uint8_t next_least = UINT8_MAX;
    for (ptrdiff_t d = 0; d < levels; d++) {
        const uint8_t moved = min_byte(min_byte(totals[d - 1], totals[d + 1]), ceiling) + p1;
        const uint8_t message = min_byte(totals[d], moved) - least;
        sums[d] += message;
        next[d] = message + costs[d];
        next_least = min_byte(next_least, next[d]);
    }
    return next_least;
}

/* Moves a front on to a cell, and adds its message to the cell's sums. */
ELEMENT_FN void advance(const Workspace *work, Front *front, int cell, uint8_t p2, uint16_t *sums)
{
    const size_t at = (size_t)cell * (size_t)work->levels;
    uint8_t *totals = front->totals;
    front->least = pass_message(totals, front->least, (uint8_t)work->settings.p1, p2,
                                work->costs + at, work->levels, front->next, sums + at);
    front->totals = front->next;
    front->next = totals;
}

/* A path's first message is 0 whatever its P2, so the last cell of a line may borrow its own. */
ELEMENT_FN int next_in_line(int position, int count) { return min_int(position + 1, count - 1); }

ELEMENT_FN uint8_t jump_above(const Workspace *work, int column, int row)
{
    return work->column_jumps[column_jump_index(work, column, row)];
}

ELEMENT_FN void widen(const uint8_t *restrict costs, int levels, uint16_t *restrict sums)
{
    for (int d = 0; d < levels; d++) sums[d] = 2 * costs[d];
}

VECTORISED static void descend_row(const Workspace work, int row, Front *fronts, uint16_t *sums)
{
    const int first = cell_index(&work, 0, row);
    const uint8_t *jumps = work.row_jumps + first;
    for (int column = 0; column < work.columns; column++) {
        const size_t at = (size_t)(first + column) * (size_t)work.levels;
        widen(work.costs + at, work.levels, sums + at);
        advance(&work, &fronts[column], first + column, jump_above(&work, column, row), sums);
    }
    /* Each step waits for the one before, so the two directions take turns. */
    Front *across = fronts + work.columns;
    restart(across, 2, work.levels);
    for (int column = 0, back = work.columns - 1; back >= 0; column++, back--) {
        advance(&work, &across[0], first + column, jumps[column], sums);
        advance(&work, &across[1], first + back, jumps[next_in_line(back, work.columns)], sums);
    }
}

/* Spoils the sums. */
ELEMENT_FN Match pick_winner(const Workspace *work, uint16_t *sums)
{
    const int levels = work->levels;
    uint32_t key = UINT32_MAX;
    for (int d = 0; d < levels; d++)
        key = match_key(sums[d], d) < key ? match_key(sums[d], d) : key;
    const int level = key_level(key);
    const int below = level > 0 ? sums[level - 1] : NO_SUM;
    const int above = level < levels - 1 ? sums[level + 1] : NO_SUM;
    for (int d = level - 1; d <= level + 1; d++) sums[clamp_int(d, 0, levels - 1)] = NO_SUM;
    uint16_t rival = NO_SUM;
    for (int d = 0; d < levels; d++) rival = min_word(rival, sums[d]);
    return match_of(&work->settings, key, below, above, rival);
}

VECTORISED static void climb_row(const Workspace work, int row, Front *fronts, uint16_t *sums)
{
    for (int column = 0; column < work.columns; column++) {
        const int cell = cell_index(&work, column, row);
        advance(&work, &fronts[column], cell,
                jump_above(&work, column, next_in_line(row, work.rows)), sums);
        work.matches[cell] = pick_winner(&work, sums + (size_t)cell * (size_t)work.levels);
    }
}

void stereo_paths_cpu(const Workspace *work, void *path_memory)
{
    uint16_t *sums = path_memory;
    Front *fronts = (Front *)(sums + sum_count(work));
    lay_out_fronts(work, fronts);
    restart(fronts, work->columns, work->levels);
    for (int row = 0; row < work->rows; row++) descend_row(*work, row, fronts, sums);
    restart(fronts, work->columns, work->levels);
    for (int row = work->rows - 1; row >= 0; row--) climb_row(*work, row, fronts, sums);
}
