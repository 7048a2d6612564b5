/* verify_matches: the whole of ransac.h in one launch, as each step decides the next.
 *   grid     one block, which leaves the other SMs to the other stages
 *   block    all threads follow ransac.h in step, with the same values
 *   warp     scores the models of every eighth sample of a batch
 *   lane     solves one of 256 samples; in a pass over the pairs, takes every 32nd or 256th
 *   memory   shared: the pairs, and one slot a warp for sums. Global: the samples' models
 *   bytes    16 a match in, three times, and 4 out
 *   barrier  two around each exchange: the slots are free again; they are filled */
#include "cuda/launch.cuh"
#include "cuda/verify/ransac.h"

enum { WARPS = TEAM_LANES / LANES };
static_assert(int(FOLDED_LANES) == LANES && TEAM_LANES % BATCH_SAMPLES == 0, "see team.h");

struct Solutions {
    int count;
    Model models[MOST_SOLUTIONS];
};

struct Team {
    int count;
    Solutions *solutions; /* [TEAM_LANES] */
};

static __shared__ Pair pairs[MOST_PAIRS];
static __shared__ float warp_sums[WARPS][2 * LANES], block_sums[2 * LANES];
static __shared__ unsigned long long warp_values[WARPS];

static __device__ uint32_t warp_total(uint32_t value)
{
#if __CUDA_ARCH__ >= 800
    return __reduce_add_sync(ALL_LANES, value);
#else
    for (int step = 1; step < LANES; step *= 2) value += __shfl_xor_sync(ALL_LANES, value, step);
    return value;
#endif
}

static __device__ void share_warp_value(unsigned long long value)
{
    __syncthreads();
    if (threadIdx.x % LANES == 0) warp_values[threadIdx.x / LANES] = value;
    __syncthreads();
}

static __device__ uint32_t block_total(uint32_t value)
{
    share_warp_value(warp_total(value));
    uint32_t total = 0;
    for (const unsigned long long part : warp_values) total += uint32_t(part);
    return total;
}

/* Folds 32 values over the warp's lanes; lane l is left with the sum of value l. At each step a
 * lane passes on half of its values, so this takes 31 shuffles, not 160. */
static __device__ float fold_values(float *values)
{
#pragma unroll
    for (int half = LANES / 2; half > 0; half /= 2) {
        const bool upper = threadIdx.x & half;
#pragma unroll
        for (int i = 0; i < half; i++)
            values[i] = (upper ? values[i + half] : values[i]) +
                        __shfl_xor_sync(ALL_LANES, upper ? values[i] : values[i + half], half);
    }
    return values[0];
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
        warp_total(score_range(model, draw.reach, lane, min(PREVIEW_PAIRS, draw.count), LANES));
    if (draw.count <= PREVIEW_PAIRS) return preview;
    if (fails_preview(&draw, preview, rival)) return 0;
    return preview +
           warp_total(score_range(model, draw.reach, PREVIEW_PAIRS + lane, draw.count, LANES));
}

TEAM_FN Fit team_try_batch(Team *team, const Draw *draw, int first_sample, Score rival)
{
    const int first_slot = first_sample % TEAM_LANES;
    if (first_slot == 0) {
        Solutions &own = team->solutions[threadIdx.x];
        __syncthreads();
        own.count = solve_sample(draw, pairs, first_sample + threadIdx.x, own.models);
        __syncthreads();
    }
    /* A score above the complement of where its model is: the largest is the first of the best. */
    unsigned long long best = 0;
    for (int slot = first_slot + threadIdx.x / LANES; slot < first_slot + BATCH_SAMPLES;
         slot += WARPS)
        for (int i = 0; i < team->solutions[slot].count; i++) {
            const unsigned long long score =
                warp_score(*draw, team->solutions[slot].models[i], rival);
            best = max(best, score << 32 | ~uint32_t(slot * MOST_SOLUTIONS + i));
        }
    share_warp_value(best);
    for (const unsigned long long other : warp_values) best = max(best, other);
    const Score score = best >> 32;
    const uint32_t place = ~uint32_t(best);
    if (score == 0) return {zero_model(SACCADE_MODEL_NONE), 0};
    return {team->solutions[place / MOST_SOLUTIONS].models[place % MOST_SOLUTIONS], score};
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

TEAM_FN Products team_residual_products(Team *team, const Model *model, float reach)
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

struct Scratch {
    Estimate estimate;
    Solutions solutions[TEAM_LANES];
};

static __global__ void __launch_bounds__(TEAM_LANES)
    verify_matches(VerifySettings settings, Matches matches, Scratch *scratch, bool refit)
{
    Team team = {0, scratch->solutions};
    const Estimate estimate =
        estimate_model(&team, &settings, &matches, refit ? &scratch->estimate : nullptr);
    const int count = matches.header->count;
    uint32_t inliers = 0;
    for (int i = threadIdx.x; i < count; i += TEAM_LANES)
        inliers += mark_inlier(&estimate, &matches.entries[i]);
    inliers = block_total(inliers);
    if (threadIdx.x != 0) return;
    scratch->estimate = estimate;
    publish_estimate(&estimate, inliers, matches.header);
}

struct Verify {
    Stream *stream;
    VerifySettings settings;
    Scratch *scratch;
};

static Verify *create(Stream *stream, const VerifySettings *settings, Error *err)
{
    auto *verify = static_cast<Verify *>(stream_alloc_host(stream, sizeof(Verify), err));
    auto *scratch = static_cast<Scratch *>(stream_alloc(stream, sizeof(Scratch), err));
    if (!verify || !scratch || !stream_fill(stream, scratch, 0, sizeof *scratch, err) ||
        !load_kernel(verify_matches, 0, err))
        return nullptr;
    *verify = {stream, *settings, scratch};
    return verify;
}

template <bool REFIT> static bool launch(Verify *verify, const Matches *matches, Error *err)
{
    verify_matches<<<1, TEAM_LANES, 0, native(verify->stream)>>>(verify->settings, *matches,
                                                                 verify->scratch, REFIT);
    return launched("verify_matches", err);
}

const VerifyOps verify_cuda = {create, launch<false>, launch<true>};
