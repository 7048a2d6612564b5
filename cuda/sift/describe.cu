/* Angles and descriptors on the GPU. A team is 16 lanes, half of a warp, and takes one patch with a
 * column for each member. A team past the end of the list repeats the last entry and stores
 * nothing, so that both halves of a warp reach every shuffle. */
#include "cuda/sift/kernels.cuh"

#include <cub/block/block_scan.cuh>

enum { TEAM = PATCH_SIDE, TEAMS = 8, THREADS = TEAMS * TEAM, PLACING_THREADS = 1024 };
static_assert((int)CELLS == TEAM && ANGLE_BINS == 2 * TEAM, "a member takes a cell, or two bins");

/* What a feature is made from. */
typedef struct __attribute__((aligned(8))) Source {
    uint32_t chosen;
    float angle;
} Source;

struct SiftDescription {
    const SiftPlan *plan;
    SiftAngles *angles; /* for each chosen keypoint */
    Source *sources;    /* for each feature */
    uint32_t *count;    /* of features; the output's own may lie in memory that is slow to read */
};

/* Meaningless in the first and the last column. */
static __device__ __forceinline__ float slope_right(float sample)
{
    return __shfl_down_sync(ALL_LANES, sample, 1) - __shfl_up_sync(ALL_LANES, sample, 1);
}

static __device__ __forceinline__ void count_votes(const SiftPatch &patch, int member,
                                                   int votes[ANGLE_BINS])
{
    float samples[PATCH_SIDE];
#pragma unroll
    for (int row = 0; row < PATCH_SIDE; row++)
        samples[row] = sift_patch_sample(&patch, row, member);
    const float window = member > 0 && member < TEAM - 1 ? sift_window(member, ANGLE_WINDOW) : 0;
#pragma unroll
    for (int row = 1; row < PATCH_SIDE - 1; row++) {
        const SiftVote vote =
            sift_vote(slope_right(samples[row]), samples[row + 1] - samples[row - 1],
                      sift_window(row, ANGLE_WINDOW) * window);
        atomicAdd(&votes[vote.bin], vote.first);
        atomicAdd(&votes[(vote.bin + 1) % ANGLE_BINS], vote.second);
    }
}

/* find_angles: one team for each chosen keypoint.
 *   member   votes for its column, then smooths and searches bins `member` and `member + 16`
 *   shared   each team's votes, and the same smoothed
 *   barriers within the warp, between clearing, voting, smoothing and searching */
static __global__
__launch_bounds__(THREADS) void find_angles(const __grid_constant__ SiftPyramid pyramid, int wanted,
                                            SiftAngles *angles)
{
    __shared__ int all_votes[TEAMS][ANGLE_BINS];
    __shared__ float all_smooth[TEAMS][ANGLE_BINS];
    const int team = threadIdx.x / TEAM, member = threadIdx.x % TEAM;
    const uint32_t count = *pyramid.lists.chosen_count, chosen = blockIdx.x * TEAMS + team;
    if (blockIdx.x * TEAMS >= count) return;
    int *votes = all_votes[team];
    float *smooth = all_smooth[team];

    votes[member] = votes[member + TEAM] = 0;
    __syncwarp();
    const SiftPoint point = sift_chosen_point(&pyramid, min(chosen, count - 1));
    count_votes(sift_angle_patch(&pyramid, point), member, votes);
    __syncwarp();
    smooth[member] = sift_smooth_votes(votes, member);
    smooth[member + TEAM] = sift_smooth_votes(votes, member + TEAM);
    __syncwarp();

    int best_key = 0, last_key = INT32_MAX, own_key = 0;
    for (int rank = 0; rank < wanted; rank++) {
        int key = max(sift_peak_key(smooth, member, last_key),
                      sift_peak_key(smooth, member + TEAM, last_key));
        for (int apart = TEAM / 2; apart > 0; apart /= 2)
            key = max(key, __shfl_xor_sync(ALL_LANES, key, apart));
        best_key = max(best_key, key);
        last_key = key;
        if (rank == member) own_key = key;
    }
    if (member < SIFT_MAX_ORIENTATIONS && chosen < count)
        angles[chosen].angle[member] = sift_peak_angle(smooth, member, own_key, best_key);
}

/* place_features: gives each angle its place in the output; `angles` is NULL for upright.
 *   grid     one block
 *   thread   a run of adjacent keypoints: counts their further angles, and after a scan lists them
 */
static __global__ __launch_bounds__(PLACING_THREADS) void place_features(
    const uint32_t *chosen_count, const SiftAngles *__restrict__ angles, int max_features,
    Source *__restrict__ sources, uint32_t *count, SaccadeFeatures *header)
{
    typedef cub::BlockScan<int, PLACING_THREADS, cub::BLOCK_SCAN_WARP_SCANS> Scan;
    __shared__ Scan::TempStorage storage;
    const int keypoints = *chosen_count, spare = max_features - keypoints;
    const int run = divide_up(keypoints, PLACING_THREADS);
    const int first = threadIdx.x * run, end = min(first + run, keypoints);
    int further = 0, before = 0, total = 0;
    for (int i = first; angles && i < end; i++) further += sift_further_angles(&angles[i]);
    Scan(storage).ExclusiveSum(further, before, total);

    for (int i = first; i < end; i++) {
        const SiftAngles own = angles ? angles[i] : sift_upright();
        sources[i + min(before, spare)] = {(uint32_t)i, own.angle[0]};
#pragma unroll
        for (int rank = 1; rank < SIFT_MAX_ORIENTATIONS; rank++)
            if (own.angle[rank] >= 0 && ++before <= spare)
                sources[i + before] = {(uint32_t)i, own.angle[rank]};
    }
    if (threadIdx.x > 0) return;
    *count = keypoints + min(total, spare);
    *header = {*count, {}};
}

/* A team's shared memory: first a patch, and then its sums. Rows are padded against bank conflicts.
 */
typedef union Desk {
    float samples[PATCH_SIDE][PATCH_SIDE + 4];
    struct {
        SiftBins columns[PATCH_SIDE];
        float4 padding;
    } cell_rows[CELLS_ACROSS];
} Desk;

/* A row of a turned patch crosses up to 16 cache lines. So the team reads 4 x 4 samples at a time,
 * which cross half as many, and each member then collects its column. */
static __device__ __forceinline__ void sample_in_squares(const SiftPatch &patch, int member,
                                                         Desk &desk, float samples[PATCH_SIDE])
{
#pragma unroll
    for (int square = 0; square < PATCH_SIDE; square++) {
        const int row = square / 4 * 4 + member / 4, column = square % 4 * 4 + member % 4;
        desk.samples[row][column] = sift_patch_sample(&patch, row, column);
    }
    __syncwarp();
    for (int row = 0; row < PATCH_SIDE; row++) samples[row] = desk.samples[row][member];
    __syncwarp();
}

static __device__ __forceinline__ void sum_column(const float samples[PATCH_SIDE],
                                                  SiftBins sums[CELLS_ACROSS])
{
#pragma unroll
    for (int row = 1; row < PATCH_SIDE - 1; row++) {
        const float right = slope_right(samples[row]), up = samples[row - 1] - samples[row + 1];
#pragma unroll
        for (int down = 0; down < CELLS_ACROSS; down++) {
            const int step = row - sift_cell_start(down);
            if (step < 0 || step >= CELL_REACH) continue;
            for (int k = 0; k < DIRECTIONS; k++)
                sums[down].bin[k] = fmaf(sift_cell_weight(down, step),
                                         sift_direction_part(right, up, k), sums[down].bin[k]);
        }
    }
}

static __device__ __forceinline__ float descriptor_norm(const SiftBins &cell, bool root)
{
    float sum = sift_cell_norm(&cell, root);
    for (int apart = TEAM / 2; apart > 0; apart /= 2) sum += __shfl_xor_sync(ALL_LANES, sum, apart);
    return sum;
}

/* describe: one team for each feature.
 *   member   sums its column into each of the four rows of cells; then finishes cell `member`
 *   shared   a Desk for each team
 *   bytes    per feature, about 3,000 of a kept level in, which neighbours share, and 160 out
 *   barriers within the warp, as members turn from squares to columns to cells */
static __global__
__launch_bounds__(THREADS) void describe(const __grid_constant__ SiftPyramid pyramid,
                                         const Source *sources, const uint32_t *total, bool root,
                                         Features features)
{
    __shared__ Desk desks[TEAMS];
    const int team = threadIdx.x / TEAM, member = threadIdx.x % TEAM;
    const uint32_t count = *total, feature = blockIdx.x * TEAMS + team;
    if (blockIdx.x * TEAMS >= count) return;
    const Source source = sources[min(feature, count - 1)];
    const SiftPoint point = sift_chosen_point(&pyramid, source.chosen);

    Desk &desk = desks[team];
    float samples[PATCH_SIDE];
    sample_in_squares(sift_descriptor_patch(&pyramid, point, source.angle), member, desk, samples);
    SiftBins sums[CELLS_ACROSS] = {};
    sum_column(samples, sums);
    for (int down = 0; down < CELLS_ACROSS; down++)
        desk.cell_rows[down].columns[member] = sums[down];
    __syncwarp();
    SiftBins cell = sift_cell(desk.cell_rows[member / CELLS_ACROSS].columns, member % CELLS_ACROSS);
    sift_limit_cell(&cell, descriptor_norm(cell, false));
    const uint64_t bytes = sift_cell_bytes(&cell, descriptor_norm(cell, root), root);

    if (feature >= count) return;
    reinterpret_cast<uint64_t *>(features.descriptors)[feature * CELLS + member] = bytes;
    if (member == 0) features.keypoints[feature] = sift_keypoint(&pyramid, point, source.angle);
}

SiftDescription *sift_description_create(const SiftPlan *plan, Error *err)
{
    Stream *stream = plan->stream;
    const size_t most = plan->settings.max_features;
    SiftDescription *description =
        static_cast<SiftDescription *>(stream_alloc_host(stream, sizeof *description, err));
    if (!description) return NULL;
    description->plan = plan;
    description->sources = static_cast<Source *>(stream_alloc(stream, most * sizeof(Source), err));
    description->count = static_cast<uint32_t *>(stream_alloc(stream, sizeof(uint32_t), err));
    if (!description->sources || !description->count) return NULL;
    if (plan->settings.orientations > 0) {
        description->angles =
            static_cast<SiftAngles *>(stream_alloc(stream, most * sizeof(SiftAngles), err));
        if (!description->angles) return NULL;
    }
    const bool loaded = load_kernel(find_angles, 0, err) && load_kernel(place_features, 0, err) &&
                        load_kernel(describe, 0, err);
    return loaded ? description : NULL;
}

bool sift_describe(const SiftDescription *description, const Features *features, Error *err)
{
    const SiftPlan *plan = description->plan;
    const SiftSettings *settings = &plan->settings;
    const cudaStream_t stream = native(plan->stream);
    const int blocks = divide_up(settings->max_features, TEAMS);
    if (description->angles) {
        find_angles<<<blocks, THREADS, 0, stream>>>(plan->pyramid, settings->orientations,
                                                    description->angles);
        if (!launched("find_angles", err)) return false;
    }
    place_features<<<1, PLACING_THREADS, 0, stream>>>(
        plan->pyramid.lists.chosen_count, description->angles, settings->max_features,
        description->sources, description->count, features->header);
    if (!launched("place_features", err)) return false;
    describe<<<blocks, THREADS, 0, stream>>>(plan->pyramid, description->sources,
                                             description->count, settings->root, *features);
    return launched("describe", err);
}
