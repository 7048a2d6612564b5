/* Step 4: following thin obstacles along their length.
 *
 * A pole or a bar is two or three cells thick. The paths that cross it vote for its background, and
 * it has few neighbours to agree with it, so the filters leave it in pieces. From a cell of such
 * a piece, its "seed", a "line" therefore tries the same disparity at the next 32 cells of its row
 * or column:
 *
 *     a cell's score = distinctness - cost, plus bonuses if its ballot and its brightness agree
 *
 * Cells that the filters kept only vote for it or against it. It ends where the sum is highest,
 * like the seed-and-extend search of BLAST (Altschul and others, 1990), and takes its cells if that
 * is enough. Of two lines, the nearer gets a cell.
 *
 * Lines move two pixels at a time: at a step of 1 they see only every other column and row.
 * They read nothing that they write, so their order does not matter. */
#pragma once

#include "cuda/stereo/repeats.h"

enum {
    LINE_CELLS = 32,
    DIRECTIONS = 4,
    SIDE_REACH = 4,             /* see is_thin */
    THIN_LEAD = 16 * SUBPIXELS, /* by which an obstacle is in front of its background */
    SAME_LINE = 24,             /* in subpixels */
    /* A cell's score, in costs before their shift: see score_along. */
    AGREEMENT = 48,
    CONTRADICTION = -200,
    TOLL = 6,
    SAME_GREY = 20,
    SIDE_WEIGHT = 4,
    WIDE = -60,
    LINE_LEAD = 8,            /* over a repeat */
    OFF_THE_PICTURE = -10000, /* more than all the others can make up for */
    /* What a line needs: see is_doubted. */
    KEPT_SCORE = 20,
    DOUBTED_SCORE = 1000,
    DROPPED_RUN = 4, /* see is_seed */
};

typedef struct Line {
    int column, row; /* of its seed */
    int u, v;        /* from one of its cells to the next */
    int disparity;
} Line;

ELEMENT_FN bool is_on_grid(const Workspace *work, int column, int row)
{
    return column >= 0 && column < work->columns && row >= 0 && row < work->rows;
}

/* The ballot so many cells along a line and to its side, on the grid or in its frame. */
ELEMENT_FN Ballot ballot_near(const Workspace *work, const Line *line, int along, int aside)
{
    const int pitch = framed_pitch(work);
    return work->ballots[framed_index(work, line->column, line->row) +
                         along * (line->u + line->v * pitch) + aside * (line->v + line->u * pitch)];
}

ELEMENT_FN Ballot ballot_beside(const Workspace *work, const Line *line, int along, int side)
{
    return ballot_near(work, line, along, side * SIDE_REACH);
}

/* Whether a cell is unknown, or well behind a line. */
ELEMENT_FN bool gives_way(Ballot ballot, const Line *line)
{
    return !was_kept(ballot) || ballot_disparity(ballot) < line->disparity - THIN_LEAD;
}

/* Whether a cell was a sound part of a weak patch at about this disparity. */
ELEMENT_FN bool was_dropped_with(Ballot ballot, int disparity)
{
    return ballot_confidence(ballot) == DROPPED_WITH_PATCH &&
           agree(ballot_disparity(ballot), disparity, SAME_SURFACE);
}

/* Whether both sides of a line give way, and neither is a dropped part of the same surface. */
ELEMENT_FN bool is_thin(const Workspace *work, const Line *line, int along)
{
    bool thin = true;
    for (int side = -1; side <= 1; side += 2) {
        const Ballot ballot = ballot_beside(work, line, along, side);
        thin &= gives_way(ballot, line) && !was_dropped_with(ballot, line->disparity);
    }
    return thin;
}

ELEMENT_FN int line_stride(const Workspace *work) { return 1 << finer_shift(work); }

/* Directions 0 and 1 are along the row, and 2 and 3 along the column. */
ELEMENT_FN Line line_from(const Workspace *work, int column, int row, int direction)
{
    const int stride = (1 - direction % 2 * 2) * line_stride(work);
    const Line line = {column, row, direction < 2 ? stride : 0, direction < 2 ? 0 : stride,
                       ballot_disparity(work->ballots[framed_index(work, column, row)])};
    return line;
}

ELEMENT_FN bool agrees_with(const Line *line, Ballot ballot)
{
    return agree(ballot_disparity(ballot), line->disparity, SAME_LINE);
}

/* Whether nothing is known on either side of its seed. */
ELEMENT_FN bool is_lone(const Workspace *work, const Line *line)
{
    return !was_kept(ballot_beside(work, line, 0, -1)) &&
           !was_kept(ballot_beside(work, line, 0, 1));
}

/* A line starts at the loose end of two kept cells, or at every fourth cell of a dropped piece. */
ELEMENT_FN bool is_seed(const Workspace *work, const Line *line)
{
    if (line->disparity == NO_DISPARITY || !gives_way(ballot_near(work, line, 1, 0), line) ||
        !agrees_with(line, ballot_near(work, line, -1, 0)) || !is_thin(work, line, 0))
        return false;
    if (was_kept(ballot_near(work, line, 0, 0))) return true;
    bool seed = ((line->u ? line->column : line->row) >> finer_shift(work)) % DROPPED_RUN == 0;
    for (int back = 2; back < DROPPED_RUN; back++)
        seed &= agrees_with(line, ballot_near(work, line, -back, 0));
    return seed;
}

/* A line must earn its place if the filters dropped its seed, or if nothing is known on either
 * side, where chance has far more tries. */
ELEMENT_FN bool is_doubted(const Workspace *work, const Line *line)
{
    return !was_kept(ballot_near(work, line, 0, 0)) || is_lone(work, line);
}

ELEMENT_FN int level_of(const Workspace *work, int disparity)
{
    const int offset = disparity - work->settings.min_disparity * SUBPIXELS;
    return (offset + SUBPIXELS / 2) >> SUBPIXEL_BITS;
}

ELEMENT_FN int unshifted_cost(const Workspace *work, int cell, int level)
{
    return stored_cost(work, cell, level) << cost_shift(work->settings.step);
}

/* By how much a cell fits a level better than it fits its own surroundings. */
ELEMENT_FN int lead_at(const Workspace *work, int column, int row, int level)
{
    const int cell = cell_index(work, clamp_int(column, 0, work->columns - 1),
                                clamp_int(row, 0, work->rows - 1));
    return work->looks[cell].distinctness - unshifted_cost(work, cell, level);
}

ELEMENT_FN int score_along(const Workspace *work, const Line *line, int along)
{
    const int column = line->column + along * line->u;
    const int row = line->row + along * line->v;
    const int level = level_of(work, line->disparity);
    const int x = is_on_grid(work, column, row) ? claimed_x(work, column, row, level) : -1;
    if (x < 0) return OFF_THE_PICTURE;
    if (!is_thin(work, line, along)) return WIDE;
    const Ballot ballot = ballot_near(work, line, along, 0);
    if (was_kept(ballot)) return agrees_with(line, ballot) ? AGREEMENT : CONTRADICTION;
    /* Blank cells agree with whatever the paths bring them. */
    const Look look = work->looks[cell_index(work, column, row)];
    const bool agrees = agrees_with(line, ballot) && look.texture == TEXTURED;
    int score = lead_at(work, column, row, level) - TOLL + (agrees ? AGREEMENT : 0);
    if (!is_lone(work, line)) score += max_int(SAME_GREY - mismatch_of(work, 0, look, x, row), 0);
    if (!is_doubted(work, line)) return score;
    /* Each stripe of a pattern that is too near would pass for an obstacle. */
    const int repeat = repeat_near(work, line->column, line->row);
    if (repeat == NO_REPEAT) return score;
    const int lead = lead_over_repeat(work, column, row, repeat);
    return min_int(score, REPEAT_WEIGHT * (lead - LINE_LEAD));
}

/* On a repeating pattern the ballots flip between periods, but a lone line's sides fit it too. */
ELEMENT_FN int sides_along(const Workspace *work, const Line *line, int along)
{
    if (!is_lone(work, line)) return 0;
    const int column = line->column + along * line->u;
    const int row = line->row + along * line->v;
    const int level = level_of(work, line->disparity);
    const int u = SIDE_REACH * line->v;
    const int v = SIDE_REACH * line->u;
    return lead_at(work, column + u, row + v, level) + lead_at(work, column - u, row - v, level);
}

/* A view that cannot be matched is full of dropped pieces. Most fail at their own seed. */
ELEMENT_FN bool is_promising(const Workspace *work, const Line *line)
{
    return was_kept(ballot_near(work, line, 0, 0)) ||
           score_along(work, line, 0) * (LINE_CELLS / 2) >= DOUBTED_SCORE;
}

/* Orders a line's possible ends by their score; of equals, the shorter wins. It takes the sums so
 * far, in which the chance leads of a blank side cancel out. */
ELEMENT_FN int end_key(int score, int sides, int length)
{
    return (score - SIDE_WEIGHT * max_int(sides, 0)) * LINE_CELLS + LINE_CELLS - length;
}

ELEMENT_FN int length_earned(const Workspace *work, const Line *line, int best_key)
{
    const int needed = is_doubted(work, line) ? DOUBTED_SCORE : KEPT_SCORE;
    return best_key >= end_key(needed, 0, LINE_CELLS) ? LINE_CELLS - best_key % LINE_CELLS : 0;
}

/* A cell whose own ballot agrees keeps that, which follows a slope. The first line to take a cell
 * lists it for hiding.h. */
ELEMENT_FN void take_cell(const Workspace *work, const Line *line, int along)
{
    const int cell = cell_index(work, line->column + along * line->u, line->row + along * line->v);
    const Ballot ballot = ballot_near(work, line, along, 0);
    if (!gives_way(ballot, line)) return;
    const int disparity = agrees_with(line, ballot) ? ballot_disparity(ballot) : line->disparity;
    const Estimate estimate = {work->looks[cell].grey, LINE_CONFIDENCE, (int16_t)disparity};
#ifdef __CUDA_ARCH__
    const int word = atomicMax(reinterpret_cast<int *>(&work->estimates[cell]),
                               reinterpret_cast<const int &>(estimate));
    if (reinterpret_cast<const Estimate &>(word).confidence != LINE_CONFIDENCE)
        work->mended[atomicAdd(work->mended_count, 1)].cell = cell;
#else
    const Estimate before = work->estimates[cell];
    if (estimate.disparity > before.disparity) work->estimates[cell] = estimate;
    if (before.confidence != LINE_CONFIDENCE) work->mended[(*work->mended_count)++].cell = cell;
#endif
}
