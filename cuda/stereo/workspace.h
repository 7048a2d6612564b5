/* The grid of cells and the buffers that the steps hand to each other, on either back end.
 *
 *     costs    images -> how badly each cell matches at each disparity
 *     paths    costs -> each cell's best disparity, given its row and its column
 *     filters  matches -> the estimates that can be trusted
 *     lines    gives thin obstacles back the cells that the filters took
 *     pixels   estimates -> the outputs, pixel by pixel
 *
 * Cell (column, row) is the 2x2 pixels whose top-left one is (column * step, row * step). A "level"
 * is a disparity counted from min_disparity. */
#pragma once

#include "cuda/element.h"
#include "cuda/stereo/stereo.h"

EXTERN_C_BEGIN

enum {
    LEVEL_BLOCK = 16, /* levels are searched in whole blocks */
    LEVEL_BITS = 9,
    COLUMN_ALIGN = 16,
    ROW_ALIGN = 8,
    PLANE_ALIGN = 32,
    TILE_COLUMNS = 32,
    TILE_ROWS = 16,
    SUBPIXEL_BITS = 4,
    SUBPIXELS = 1 << SUBPIXEL_BITS, /* to a pixel, in a cell's disparity */
    NO_DISPARITY = INT16_MIN,
    FRAME = 8, /* see framed_index */
};

/* What the costs are made of, in planes of `plane_pitch`. */
typedef struct EyePlanes {
    uint32_t *halves; /* for each row of cells and column of pixels: see half_cell() */
    uint8_t *grey;    /* for each pixel; a row's last is stored twice */
} EyePlanes;

/* Some cells of the left image, in 16-bit samples. */
typedef struct Exposure {
    int darkest, brightest;
    int quantum;     /* the least step between neighbouring samples, and at most one 8-bit grey */
    int cells, logs; /* their number, and the sum of their rough_log() */
} Exposure;

/* See tone.h. */
typedef struct Tone {
    int black, gain;
    int band_edge; /* the slope, above level ground, at a step of one quantum */
} Tone;

enum Texture {
    FLAT, /* no trace of any, as where the sky is clipped to white */
    FAINT,
    TEXTURED, /* enough to tell one disparity from the next */
};

/* How a cell of the left image looks. */
typedef struct __attribute__((aligned(4))) Look {
    uint8_t grey;
    uint8_t distinctness; /* what a match with its own surroundings costs: see distinctness_of */
    uint8_t texture;
    bool on_edge; /* of a contrast that noise does not reach, so the right eye should see it too */
} Look;

/* A cell's cheapest level. */
typedef struct __attribute__((aligned(8))) Match {
    int16_t disparity; /* in subpixels */
    uint16_t level;
    uint16_t sum;    /* as in paths.h */
    uint16_t margin; /* up to the least sum that is two levels or more away */
} Match;

typedef uint32_t Ballot; /* see ballots.h */

enum {
    THIN = 1, /* the lowest bit of an estimate's confidence: it is on a thin obstacle */
    LINE_CONFIDENCE = THIN, /* of the cells that lines.h adds, and of no others */
};

/* Read as one signed word, the nearer of two is the greater. */
typedef struct __attribute__((aligned(4))) Estimate {
    uint8_t grey; /* as in Look: the last step wants all three together */
    uint8_t confidence;
    int16_t disparity; /* in subpixels, or NO_DISPARITY */
} Estimate;

/* The cells on edges in some area, and the sum of their confidence: is what is plain to see there
 * being matched? */
typedef struct Tally {
    int edges, confidence;
} Tally;

/* What a plot's cells are held to: see patches.h. */
typedef struct __attribute__((aligned(4))) Standard {
    uint8_t chance, weight;
    int16_t repeat; /* the probe of repeats.h that fits the plot better, or NO_REPEAT */
} Standard;

/* A cell that a line took: see hiding.h. */
typedef struct __attribute__((aligned(8))) Mended {
    int cell, hidden_reach;
} Mended;

/* A surface that has just left the right picture tends to match at its edge, so costs are measured
 * a little further out than matches are believed. */
enum RightUse { RIGHT_SEEN = 1, RIGHT_TRUSTED = 2 };

/* Kernels take this by value. Per-cell arrays are [padded_rows][padded_columns] unless noted. The
 * padding cells cost the same at every level, so they sway no path. */
typedef struct Workspace {
    StereoSettings settings;
    int columns, rows, padded_columns, padded_rows;
    int tile_columns, tile_rows;
    int plot_columns, plot_rows; /* a plot is a tile at a step of 2, and four at a step of 1 */
    int levels;                  /* settings.disparities, up to a whole block */
    int plane_pitch;

    /* Whether a cell sees only real picture; and [padded_rows][plane_pitch], RightUse flags for a
     * cell at each right pixel. */
    const uint8_t *left_usable, *right_usable;

    const uint8_t *jump_penalties; /* P2 for each difference in grey between two cells */

    Exposure *exposures; /* of each measured row; only the GPU needs them */
    Tone *tone;
    EyePlanes eyes[2];
    Look *looks;
    /* P2 between a cell and the one before it: in its row, and at column_jump_index() in its
     * column. */
    uint8_t *row_jumps, *column_jumps;
    uint8_t *costs; /* `levels` bytes a cell */
    Match *matches;
    /* These two are at framed_index(). */
    uint8_t *mismatches; /* see mismatch_of */
    Ballot *ballots;
    Estimate *estimates;
    int16_t *merits; /* see merit_of */
    Tally *tile_tallies;
    Standard *standards; /* of each plot */
    int *parents;        /* a forest whose trees are the patches */
    int64_t *evidence;   /* of each patch, at its root */
    Mended *mended;      /* a list, in the memory of `evidence` */
    int *mended_count;
} Workspace;

struct Stereo {
    Stream *stream;
    Workspace work;
    void *path_memory; /* each back end lays out its own */
};

/* Checks the settings, and allocates all but path_memory. */
Stereo *stereo_allocate(Stream *stream, const StereoSettings *settings, Error *err);
bool stereo_check_images(const Stereo *stereo, const Image *left, const Image *right,
                         const StereoOutputs *outputs, Error *err);

/* Exactly dividend / divisor, for 0 <= dividend < 2^20. A GPU has no integer division; the half
 * keeps its quick float one from rounding to the wrong side. */
ELEMENT_FN int quotient(int dividend, int divisor)
{
#ifdef __CUDA_ARCH__
    float ratio = (float)dividend + 0.5F;
    asm("div.approx.ftz.f32 %0, %0, %1;" : "+f"(ratio) : "f"((float)divisor));
    return (int)ratio;
#else
    return dividend / divisor;
#endif
}

ELEMENT_FN int cell_index(const Workspace *work, int column, int row)
{
    return row * work->padded_columns + column;
}

/* Filters look up to FRAME cells away. Around the arrays that they search lies a frame that wide,
 * which never changes, so that they need not watch for the grid's edges. */
ELEMENT_FN int framed_pitch(const Workspace *work) { return work->padded_columns + 2 * FRAME; }

ELEMENT_FN int framed_index(const Workspace *work, int column, int row)
{
    return (row + FRAME) * framed_pitch(work) + column + FRAME;
}

/* Turns a distance in cells at a step of 2 into one at the step in use. */
ELEMENT_FN int finer_shift(const Workspace *work) { return 2 - work->settings.step; }

ELEMENT_FN Standard standard_at(const Workspace *work, int column, int row)
{
    const int plot_column = (int)((unsigned)column / TILE_COLUMNS) >> finer_shift(work);
    const int plot_row = (int)((unsigned)row / TILE_ROWS) >> finer_shift(work);
    return work->standards[plot_row * work->plot_columns + plot_column];
}

ELEMENT_FN size_t volume_cells(const Workspace *work)
{
    return (size_t)work->padded_columns * (size_t)work->padded_rows;
}

/* Past its right and bottom edges a plane repeats its last pixel. */
ELEMENT_FN int plane_index(const Workspace *work, int x, int y)
{
    return min_int(y, work->settings.height - 1) * work->plane_pitch +
           min_int(x, work->settings.width - 1);
}

/* Four rows share a word, which a column's path loads at once. */
ELEMENT_FN int column_jump_index(const Workspace *work, int column, int row)
{
    return cell_index(work, column, row >> 2) * 4 + (row & 3);
}

ELEMENT_FN int right_use(const Workspace *work, int x, int row)
{
    return x >= 0 && x < work->plane_pitch ? work->right_usable[row * work->plane_pitch + x] : 0;
}

EXTERN_C_END
