/* verify_matches: the whole of ransac.h in one launch, as each step decides the next.
 *   grid     one block, which leaves the other SMs to the other stages
 *   block    all threads follow ransac.h in step, with the same values
 *   warp     scores the models of its lanes' samples, one after another
 *   lane     solves one of 256 samples; in a pass over the pairs, takes every 32nd or 256th
 *   memory   shared: the pairs, a bitmap of cells, and a slot for each warp's sums and best model
 *   bytes    16 a match in, three times, and 4 out
 *   barrier  two around each exchange: the slots are free again; they are filled */
#include "cuda/verify/ransac.h"
#include "cuda/warp.cuh"

enum { WARPS = TEAM_LANES / LANES };
static_assert(int(FOLDED_LANES) == LANES && TEAM_LANES % BATCH_SAMPLES == 0, "see team.h");

/* Each thread has its own. */
struct Team {
    int count;                    /* of pairs */
    Model models[MOST_SOLUTIONS]; /* of the thread's sample */
    int model_count;
};

static __shared__ Pair pairs[MOST_PAIRS];
static __shared__ float warp_sums[WARPS][2 * LANES], block_sums[2 * LANES];
static __shared__ uint32_t warp_totals[WARPS];
static __shared__ struct {
    Fit fit;
    int sample;
} warp_bests[WARPS];

static __device__ uint32_t block_total(uint32_t value)
{
    value = warp_sum(value);
    __syncthreads();
    if (threadIdx.x % LANES == 0) warp_totals[threadIdx.x / LANES] = value;
    __syncthreads();
    uint32_t total = 0;
    for (const uint32_t part : warp_totals) total += part;
    return total;
}

/* Folds 32 values over the warp's lanes; lane l is left with the sum of value l. At each step a
 * lane passes on half of its values, so this takes 31 shuffles, not 160. */
template <int HALF = LANES / 2>
static __device__ __forceinline__ float fold_values(const float *values)
{
    const bool upper = threadIdx.x & HALF;
    float kept[HALF];
#pragma unroll
    for (int i = 0; i < HALF; i++) {
        const float low = values[i], high = values[i + HALF];
        kept[i] = (upper ? high : low) + __shfl_xor_sync(ALL_LANES, upper ? low : high, HALF);
    }
    if constexpr (HALF > 1) return fold_values<HALF / 2>(kept);
    return kept[0];
}

/* A lane's sums of the products of the columns of rows: the upper triangle, row by row. */
template <int LENGTH> struct Triangle {
    static constexpr int SIZE = (LENGTH * (LENGTH + 1) / 2 + LANES - 1) / LANES * LANES;
    float values[SIZE];
};

template <int LENGTH> static __device__ constexpr int triangle_index(int a, int b)
{
    return a * LENGTH - a * (a + 1) / 2 + b;
}

template <int LENGTH> static __device__ void add_row(Triangle<LENGTH> &own, const float *row)
{
#pragma unroll
    for (int a = 0; a < LENGTH; a++)
#pragma unroll
        for (int b = a; b < LENGTH; b++) {
            float &sum = own.values[triangle_index<LENGTH>(a, b)];
            sum = fmaf(row[a], row[b], sum);
        }
}

template <int LENGTH>
static __device__ void sum_over_block(Triangle<LENGTH> &own, float (&sums)[LENGTH][LENGTH])
{
#pragma unroll
    for (int first = 0; first < own.SIZE; first += LANES)
        warp_sums[threadIdx.x / LANES][first + threadIdx.x % LANES] =
            fold_values(own.values + first);
    __syncthreads();
    if (threadIdx.x < own.SIZE) {
        float sum = 0;
        for (int warp = 0; warp < WARPS; warp++) sum += warp_sums[warp][threadIdx.x];
        block_sums[threadIdx.x] = sum;
    }
    __syncthreads();
#pragma unroll
    for (int a = 0; a < LENGTH; a++)
#pragma unroll
        for (int b = a; b < LENGTH; b++) sums[a][b] = block_sums[triangle_index<LENGTH>(a, b)];
}

TEAM_FN void team_load(Team *team, const Intake *intake, const Scaling *scaling)
{
    team->count = intake->pair_count;
    __syncthreads();
#pragma unroll
    for (int pass = 0; pass < MOST_PAIRS / TEAM_LANES; pass++) {
        const int i = pass * TEAM_LANES + threadIdx.x;
        if (i < intake->pair_count) pairs[i] = intake_pair(intake, scaling, i);
    }
    __syncthreads();
}

template <SaccadeModel KIND>
static __device__ Score score_kind(const Model &model, float reach, int begin, int end, int step)
{
    Score score = 0;
#pragma unroll 4
    for (int i = begin; i < end; i += step) score += pair_score(KIND, &model, pairs[i], reach);
    return score;
}

static __device__ Score score_range(const Model &model, float reach, int begin, int end, int step)
{
    return model.kind == SACCADE_MODEL_HOMOGRAPHY
               ? score_kind<SACCADE_MODEL_HOMOGRAPHY>(model, reach, begin, end, step)
               : score_kind<SACCADE_MODEL_FUNDAMENTAL>(model, reach, begin, end, step);
}

TEAM_FN Score team_score(Team *team, const Model *model, float reach)
{
    return block_total(score_range(*model, reach, threadIdx.x, team->count, TEAM_LANES));
}

static __device__ Score warp_score(const Draw &draw, const Model model, Score rival)
{
    const int lane = threadIdx.x % LANES;
    const Score preview =
        warp_sum(score_range(model, draw.reach, lane, min(PREVIEW_PAIRS, draw.count), LANES));
    if (draw.count <= PREVIEW_PAIRS) return preview;
    if (fails_preview(&draw, preview, rival)) return 0;
    return preview +
           warp_sum(score_range(model, draw.reach, PREVIEW_PAIRS + lane, draw.count, LANES));
}

static __device__ Model model_of_lane(const Model &own, int lane, SaccadeModel kind)
{
    Model model = zero_model(kind);
    for (int i = 0; i < MODEL_ENTRIES; i++) model.m[i] = __shfl_sync(ALL_LANES, own.m[i], lane);
    return model;
}

/* Solving takes as long for 256 samples as for 32, so every eighth batch does it for all eight.
 * Of those samples, lane l of warp w has number 8 l + w. */
TEAM_INLINE_FN Fit team_try_batch(Team *team, const Draw *draw, int first_sample, Score rival)
{
    const int warp = threadIdx.x / LANES, first_lane = first_sample % TEAM_LANES / WARPS;
    if (first_lane == 0) {
        const int sample = first_sample + threadIdx.x % LANES * WARPS + warp;
        team->model_count = solve_sample(draw, pairs, sample, team->models);
    }
    Fit best = {zero_model(SACCADE_MODEL_NONE), 0};
    int best_sample = 0;
    for (int lane = first_lane; lane < first_lane + BATCH_SAMPLES / WARPS; lane++) {
        const int model_count = __shfl_sync(ALL_LANES, team->model_count, lane);
        for (int i = 0; i < model_count; i++) {
            const Model model = model_of_lane(team->models[i], lane, draw->kind);
            const Score score = warp_score(*draw, model, rival);
            if (score <= best.score) continue;
            best = {model, score};
            best_sample = lane * WARPS + warp;
        }
    }
    __syncthreads();
    if (threadIdx.x % LANES == 0) warp_bests[warp] = {best, best_sample};
    __syncthreads();
    int winner = 0;
    for (int other = 1; other < WARPS; other++) {
        const auto &a = warp_bests[other], &b = warp_bests[winner];
        if (a.fit.score != b.fit.score ? a.fit.score > b.fit.score : a.sample < b.sample)
            winner = other;
    }
    return warp_bests[winner].fit;
}

template <SaccadeModel KIND>
static __device__ void add_residuals(Triangle<ROW_LENGTH> &own, Model model, float reach, int count)
{
    for (int i = threadIdx.x; i < count; i += TEAM_LANES) {
        float rows[MOST_ROWS][ROW_LENGTH];
        residual_rows(KIND, &model, pairs[i], reach, rows);
#pragma unroll
        for (int row = 0; row < rows_for_each_pair(KIND); row++) add_row(own, rows[row]);
    }
}

TEAM_INLINE_FN Products team_residual_products(Team *team, const Model *model, float reach)
{
    Triangle<ROW_LENGTH> own = {};
    if (model->kind == SACCADE_MODEL_HOMOGRAPHY)
        add_residuals<SACCADE_MODEL_HOMOGRAPHY>(own, *model, reach, team->count);
    else
        add_residuals<SACCADE_MODEL_FUNDAMENTAL>(own, *model, reach, team->count);
    Products products;
    sum_over_block(own, products.sums);
    return products;
}

TEAM_FN Moments team_moments(Team *team, const Subset *subset)
{
    Triangle<PLACE_LENGTH> own = {};
    for (int i = threadIdx.x; i < team->count; i += TEAM_LANES) {
        float row[PLACE_LENGTH];
        place_row(subset, pairs[i], row);
        add_row(own, row);
    }
    Moments moments;
    sum_over_block(own, moments.sums);
    return moments;
}

/* Whichever pair sets a cell's bit first counts it. Both counts share a word, to be summed at once.
 */
TEAM_FN Census team_census(Team *team, const Subset *subset, Grid grid)
{
    static_assert(int(CELL_WORDS) <= TEAM_LANES, "a thread clears one word");
    __shared__ uint32_t cells[CELL_WORDS];
    const Subset own = *subset;
    if (threadIdx.x < CELL_WORDS) cells[threadIdx.x] = 0;
    __syncthreads();
    uint32_t counts = 0;
    for (int i = threadIdx.x; i < team->count; i += TEAM_LANES) {
        if (!in_subset(&own, pairs[i])) continue;
        const uint32_t cell = cell_of(grid, pairs[i]), bit = 1U << cell % 32;
        counts += 1 << 16 | !(atomicOr(&cells[cell / 32], bit) & bit);
    }
    counts = block_total(counts);
    return {int(counts >> 16), int(counts & 0xffff)};
}

static __global__ void __launch_bounds__(TEAM_LANES)
    verify_matches(VerifySettings settings, Matches matches, Estimate *latest, bool refit)
{
    Team team = {};
    const Estimate estimate = estimate_model(&team, &settings, &matches, refit ? latest : nullptr);
    const int count = matches.header->count;
    uint32_t inliers = 0;
    for (int i = threadIdx.x; i < count; i += TEAM_LANES)
        inliers += mark_inlier(&estimate, &matches.entries[i]);
    inliers = block_total(inliers);
    if (threadIdx.x != 0) return;
    *latest = estimate;
    publish_estimate(&estimate, inliers, matches.header);
}

struct Verify {
    Stream *stream;
    VerifySettings settings;
    Estimate *latest;
};

static Verify *create(Stream *stream, const VerifySettings *settings, Error *err)
{
    auto *verify = static_cast<Verify *>(stream_alloc_host(stream, sizeof(Verify), err));
    auto *latest = static_cast<Estimate *>(stream_alloc(stream, sizeof(Estimate), err));
    if (!verify || !latest || !stream_fill(stream, latest, 0, sizeof *latest, err) ||
        !load_kernel(verify_matches, 0, err))
        return nullptr;
    *verify = {stream, *settings, latest};
    return verify;
}

template <bool REFIT> static bool launch(Verify *verify, const Matches *matches, Error *err)
{
    verify_matches<<<1, TEAM_LANES, 0, native(verify->stream)>>>(verify->settings, *matches,
                                                                 verify->latest, REFIT);
    return launched("verify_matches", err);
}

extern "C" const VerifyKernels verify_cuda = {create, launch<false>, launch<true>};
