/* The work that ransac.h hands to a back end: passes over the pairs, by a block or by one core.
 * On the GPU every thread of the block calls each function, and all get the same result. */
#pragma once

#include "cuda/verify/refine.h"
#include "cuda/verify/solve.h"
#include "cuda/verify/verify.h"

#ifdef __CUDACC__
#define TEAM_FN static __device__ __noinline__
#define TEAM_INLINE_FN static __device__ __forceinline__ /* for one with a single caller */
#else
#define TEAM_FN static
#define TEAM_INLINE_FN static
#endif

enum {
    MOST_PAIRS = 2048, /* that the model is fitted to; of more matches, an even sample */
    PREVIEW_PAIRS = 128,
    BATCH_SAMPLES = 32,
    /* Sums of floats have one order on both back ends. Lane l adds up pairs l, l + 256, ..; each
     * 32 lanes are folded in halves down to one; those eight results are added in turn. */
    TEAM_LANES = 256,
    FOLDED_LANES = 32,
};

typedef struct Team Team;

/* The sum of the closeness of the inliers, as in MSAC, above their count. */
typedef uint32_t Score;
enum { SCORE_UNIT = 2 * MOST_PAIRS };

ELEMENT_FN Score pair_score(SaccadeModel kind, const Model *model, Pair pair, float reach)
{
    const float value = closeness(kind, model, pair, reach);
    /* Two nearly equal planes tempt a homography to pass between them, so it must fit tightly. */
    const float worth =
        kind == SACCADE_MODEL_HOMOGRAPHY ? (value * value) * (value * value) : value;
    return (Score)((int)(worth * 255) * SCORE_UNIT + (value > 0));
}

ELEMENT_FN int inliers_of(Score score) { return (int)(score % SCORE_UNIT); }

typedef struct Fit {
    Model model;
    Score score;
} Fit;

/* How to draw and judge samples. */
typedef struct Draw {
    SaccadeModel kind;
    Model plane; /* if there is one, a sample is two pairs off it */
    uint32_t seed;
    int count; /* of pairs */
    float reach;
} Draw;

/* Most models are dropped after the first few pairs, if they do much worse than `rival`. */
ELEMENT_FN bool fails_preview(const Draw *draw, Score preview, Score rival)
{
    return (float)preview * (float)draw->count < 0.7F * PREVIEW_PAIRS * (float)rival;
}

/* A hash of its arguments, so that samples can be drawn in any order. In 0 .. limit - 1. */
ELEMENT_FN int random_index(uint32_t seed, int sample, int member, int limit)
{
    uint32_t mixed = (seed + 1) * 0x9e3779b9U + (uint32_t)(sample * 8 + member);
    mixed = (mixed ^ (mixed >> 16)) * 0x85ebca6bU;
    mixed = (mixed ^ (mixed >> 13)) * 0xc2b2ae35U;
    return (int)((mixed >> 12) * (uint32_t)limit >> 20);
}

/* A sample that holds a pair twice is degenerate like any other, and wasted. */
ELEMENT_FN int solve_sample(const Draw *draw, const Pair *pairs, int sample, Model *models)
{
    enum { MOST_STEPS = 64 };
    Pair chosen[7];
    if (draw->plane.kind != SACCADE_MODEL_NONE) {
        for (int i = 0; i < 2; i++) {
            int index = random_index(draw->seed, sample, i, draw->count);
            for (int step = 0;
                 step < MOST_STEPS && is_near(&draw->plane, pairs[index], draw->reach); step++)
                index = index + 1 < draw->count ? index + 1 : 0;
            chosen[i] = pairs[index];
        }
        return solve_parallax(&draw->plane, chosen, models);
    }
    for (int i = 0; i < 7; i++) chosen[i] = pairs[random_index(draw->seed, sample, i, draw->count)];
    return draw->kind == SACCADE_MODEL_HOMOGRAPHY ? solve_homography(chosen, models)
                                                  : solve_fundamental(chosen, models);
}

/* The pairs that are near `model`, if there is one, and near `other` or else not. Nothing is near
 * a zero model. */
typedef struct Subset {
    Model model, other;
    float reach, other_reach;
    bool near_other;
} Subset;

ELEMENT_FN bool in_subset(const Subset *subset, Pair pair)
{
    const bool near_model = is_near(&subset->model, pair, subset->reach);
    const bool near_other = is_near(&subset->other, pair, subset->other_reach);
    return (near_model | (subset->model.kind == SACCADE_MODEL_NONE)) &
           (near_other == subset->near_other);
}

/* One corner is a feature at several scales or angles, and their matches are right or wrong
 * together. So evidence is also counted in cells of one image, which are hashed into a bitmap. */
enum { CELL_PIXELS = 9, CELL_BITS = 12, CELL_WORDS = (1 << CELL_BITS) / 32 };

typedef struct Grid {
    int image;
    float cells_per_unit;
} Grid;

ELEMENT_FN uint32_t cell_of(Grid grid, Pair pair)
{
    const float whole = 0x1.8p23F; /* floats are 1 apart here */
    const uint32_t x = float_bits((grid.image ? pair.x2 : pair.x1) * grid.cells_per_unit + whole);
    const uint32_t y = float_bits((grid.image ? pair.y2 : pair.y1) * grid.cells_per_unit + whole);
    return (x * 0x9e3779b9U ^ y * 0x85ebca6bU) * 0xc2b2ae35U >> (32 - CELL_BITS);
}

/* A subset's pairs, and the cells that they fill. */
typedef struct Census {
    int pairs, cells;
} Census;

/* The products of these rows are the subset's moments, and last its count. */
enum { PLACE_X1, PLACE_Y1, PLACE_X2, PLACE_Y2, PLACE_ONE, PLACE_LENGTH };

ELEMENT_FN void place_row(const Subset *subset, Pair pair, float *row)
{
    const bool inside = in_subset(subset, pair);
    row[PLACE_X1] = inside ? pair.x1 : 0;
    row[PLACE_Y1] = inside ? pair.y1 : 0;
    row[PLACE_X2] = inside ? pair.x2 : 0;
    row[PLACE_Y2] = inside ? pair.y2 : 0;
    row[PLACE_ONE] = inside ? 1 : 0;
}

typedef struct Moments {
    float sums[PLACE_LENGTH][PLACE_LENGTH];
} Moments;

/* Pair i is match i * stride modulo their count: any run of pairs is then spread evenly. */
typedef struct Intake {
    const SaccadeMatch *matches;
    int match_count, pair_count, stride;
} Intake;

ELEMENT_FN Pair intake_pair(const Intake *intake, const Scaling *scaling, int i)
{
    return scaled_pair(scaling, &intake->matches[i * intake->stride % intake->match_count]);
}

TEAM_FN void team_load(Team *team, const Intake *intake, const Scaling *scaling);
TEAM_FN Score team_score(Team *team, const Model *model, float reach);
/* The best model of BATCH_SAMPLES samples, the first among equals. Batches are asked for in turn.
 */
TEAM_INLINE_FN Fit team_try_batch(Team *team, const Draw *draw, int first_sample, Score rival);
TEAM_INLINE_FN Products team_residual_products(Team *team, const Model *model, float reach);
TEAM_FN Moments team_moments(Team *team, const Subset *subset);
TEAM_FN Census team_census(Team *team, const Subset *subset, Grid grid);
