/* The filters on the GPU; filters.h, patches.h and repeats.h have the rules. Each kernel moves 10
 * to 20 bytes a cell.
 *
 * All but verify_rows and judge_plots have one map:
 *   grid     one block per tile of 32x16 cells, or per strip of 32x4 where warps take uneven times
 *   warp     one row of the tile; a "run" is a stretch of it whose cells are in the same patch
 *   lane     one cell
 *
 * Patches are found by union-find, as in Jaiganesh and Burtscher's ECL-CC (2018). A parent always
 * has a lower index than its child. The trees' shapes vary from run to run, but the patches do not.
 */
#include "base/limits.h"
#include "cuda/stereo/patches.h"
#include "cuda/stereo/steps.h"
#include "cuda/warp.cuh"

static_assert(static_cast<int>(TILE_COLUMNS) == LANES, "a warp is a row of a tile");

/* verify_rows: the left-right check and the other tests of single cells.
 *   grid     one block per row; its threads stride along the row
 *   memory   shared: a claim for each right pixel of the row, then each cell's claimed pixel
 *   barrier  two: the claims are cleared before any is made, and all made before any is read */
enum { ROW_THREADS = 128 };
static_assert(MAX_IMAGE_SIDE * (sizeof(uint32_t) + sizeof(int16_t)) <= 48 << 10,
              "a row fits the shared memory that needs no reserving");

static __global__ void verify_rows(const Workspace work)
{
    extern __shared__ uint32_t claims[];
    int16_t *claimed = reinterpret_cast<int16_t *>(claims + work.settings.width);
    const int row = blockIdx.x;
#pragma unroll 1
    for (int x = threadIdx.x; x < work.settings.width; x += ROW_THREADS) claims[x] = UINT32_MAX;
    __syncthreads();
    for (int column = threadIdx.x; column < work.columns; column += ROW_THREADS) {
        const Match match = work.matches[cell_index(&work, column, row)];
        const int x = claimed_x(&work, column, row, match.level);
        claimed[column] = static_cast<int16_t>(x);
        if (x < 0) continue;
        atomicMin(&claims[x], match_key(match.sum, match.level));
        if (work.settings.step == 2) atomicMin(&claims[x + 1], match_key(match.sum, match.level));
    }
    __syncthreads();
    for (int column = threadIdx.x; column < work.columns; column += ROW_THREADS)
        verify_cell(&work, claims, column, row, claimed[column]);
}

struct Place {
    int column, row, cell;
    bool inside;
};

static __device__ Place find_place(const Workspace &work, int row_shift = 0)
{
    const int column = blockIdx.x * TILE_COLUMNS + threadIdx.x;
    const int row = (blockIdx.y * blockDim.y + threadIdx.y) << row_shift;
    return {column, row, cell_index(&work, column, row), column < work.columns && row < work.rows};
}

static __device__ Tally warp_total(Tally tally)
{
    return {warp_sum(tally.edges), warp_sum(tally.confidence)};
}

static __device__ void add_atomically(int64_t *total, int64_t value)
{
    atomicAdd(reinterpret_cast<unsigned long long *>(total), value);
}

/* A bit for each lane that starts a run. An unknown cell is a run of its own. */
static __device__ uint32_t run_starts(int disparity)
{
    const int before = __shfl_up_sync(ALL_LANES, disparity, 1);
    return __ballot_sync(ALL_LANES, threadIdx.x == 0 || !same_patch(disparity, before));
}

static __device__ int first_lane_of_run(uint32_t starts)
{
    return threadIdx.x - __clz(starts << (LANES - 1 - threadIdx.x));
}

/* smooth_tiles: the estimates, each tile's tally, and a tree for each run.
 *   barrier  one: the first warp adds up all the warps' tallies */
template <int STEP> static __global__ void smooth_tiles(const Workspace work)
{
    __shared__ Tally row_tallies[TILE_ROWS];
    const Place at = find_place(work);
    const Estimate estimate =
        at.inside ? smooth_cell(&work, STEP, at.column, at.row) : Estimate{0, 0, NO_DISPARITY};
    const int on_edge = at.inside && work.looks[at.cell].on_edge;
    const int first_lane = first_lane_of_run(run_starts(estimate.disparity));
    if (at.inside) {
        /* As one word, or each half would cross to L2 on its own. */
        reinterpret_cast<int &>(work.estimates[at.cell]) = reinterpret_cast<const int &>(estimate);
        work.parents[at.cell] = at.cell - threadIdx.x + first_lane;
        if (first_lane == threadIdx.x) work.evidence[at.cell] = 0; /* only it can be a root */
    }
    const Tally of_row = warp_total({on_edge, on_edge ? estimate.confidence : 0});
    if (threadIdx.x == 0) row_tallies[threadIdx.y] = of_row;
    __syncthreads();
    if (threadIdx.y != 0) return;
    const Tally of_tile = warp_total(threadIdx.x < TILE_ROWS ? row_tallies[threadIdx.x] : Tally{});
    if (threadIdx.x == 0) work.tile_tallies[blockIdx.y * work.tile_columns + blockIdx.x] = of_tile;
}

/* judge_plots: each plot's standard.
 *   grid     one block per plot
 *   thread   in the first warp, a plot of the region and then a witness; then all take probes
 *   barrier  two: the jury is shared, and so is the best probe */
enum { JUDGE_THREADS = 128 };

/* A whole warp calls these two. */
static __device__ int plot_doubt(const Workspace &work)
{
    Tally region = {};
    for (int i = threadIdx.x; i < REGION_PLOTS; i += LANES)
        add_region_plot(&work, blockIdx.x, blockIdx.y, i, &region);
    return doubt_of(warp_total(region));
}

static __device__ void call_jury(const Workspace &work, int doubt, Jury &jury)
{
    Witness witness = {};
    const bool found = threadIdx.x < WITNESSES &&
                       find_witness(&work, blockIdx.x, blockIdx.y, threadIdx.x, doubt, &witness);
    const uint32_t finders = __ballot_sync(ALL_LANES, found);
    const int allowance = warp_sum(witness.allowance);
    if (found) jury.witnesses[__popc(finders >> threadIdx.x) - 1] = witness;
    if (threadIdx.x != 0) return;
    jury.count = __popc(finders);
    jury.allowance = allowance;
}

static __global__ void judge_plots(const Workspace work)
{
    __shared__ Jury jury;
    __shared__ int best_key;
    const int doubt = threadIdx.x < LANES ? plot_doubt(work) : 0;
    if (threadIdx.x < LANES) call_jury(work, doubt, jury);
    if (threadIdx.x == 0) best_key = NO_REPEAT;
    __syncthreads();
    for (int probe = threadIdx.x; probe < probe_count(&work.settings, blockIdx.x);
         probe += JUDGE_THREADS) {
        const int key = probe_key(&work, &jury, probe);
        if (key != NO_REPEAT) atomicMax(&best_key, key);
    }
    __syncthreads();
    if (threadIdx.x == 0)
        work.standards[blockIdx.y * work.plot_columns + blockIdx.x] =
            standard_of(doubt, repeat_of(best_key));
}

/* Shortens the way as it goes. Others do so too, and the L1 cache may hold a link that they have
 * since replaced, but every link that a cell has ever had leads to one of its ancestors. */
static __device__ int find_root(int *parents, int cell)
{
    for (int parent = parents[cell]; parent != cell;) {
        const int grandparent = parents[parent];
        if (grandparent != parent) parents[cell] = grandparent;
        cell = parent;
        parent = grandparent;
    }
    return cell;
}

/* A root may have got a parent meanwhile. The exchange then fails, and says where to go on. */
static __device__ void unite(int *parents, int a, int b)
{
    for (;;) {
        a = find_root(parents, a);
        b = find_root(parents, b);
        if (a == b) return;
        const int higher = max(a, b);
        b = min(a, b);
        a = atomicCAS(&parents[higher], higher, b);
        if (a == higher) return;
    }
}

/* join_runs: makes the links that are not within a run. */
static __global__ void join_runs(const Workspace work)
{
    const Place at = find_place(work);
    if (!at.inside) return;
    const auto disparity_before = [&](int u, int v) {
        const int disparity = kept_disparity(&work, max(at.column - u, 0), max(at.row - v, 0));
        return at.column >= u && at.row >= v ? disparity : NO_DISPARITY;
    };
    const int own = disparity_before(0, 0);
    const int left = disparity_before(1, 0);
    const int above = disparity_before(0, 1);
    const int corner = disparity_before(1, 1);
    /* Round a square of four, one link follows from the other three. */
    const bool square =
        same_patch(own, left) && same_patch(corner, left) && same_patch(corner, above);
    if (same_patch(own, above) && !square)
        unite(work.parents, at.cell, at.cell - work.padded_columns);
    if (same_patch(own, left) && threadIdx.x == 0) unite(work.parents, at.cell, at.cell - 1);
}

/* weigh_patches: the last lane of each run adds the run's evidence to its root. */
static __global__ void weigh_patches(const Workspace work)
{
    const Place at = find_place(work, finer_shift(&work));
    /* With no branch for the cells outside, the loads overlap. */
    const int column = min(at.column, work.columns - 1);
    const int row = min(at.row, work.rows - 1);
    const int kept = kept_disparity(&work, column, row);
    const int own = cell_evidence(&work, column, row, standard_at(&work, column, row));
    const int disparity = at.inside ? kept : NO_DISPARITY;
    const uint32_t starts = run_starts(disparity);
    const bool ends_run = threadIdx.x == LANES - 1 || (starts >> threadIdx.x & 2);
    const int so_far = static_cast<int>(warp_running_sum(own, threadIdx.x));
    const int before_run = __shfl_sync(ALL_LANES, so_far - own, first_lane_of_run(starts));
    if (ends_run && disparity != NO_DISPARITY)
        add_atomically(&work.evidence[find_root(work.parents, at.cell)], so_far - before_run);
}

/* drop_patches: each cell looks up its patch's evidence. */
static __global__ void drop_patches(const Workspace work)
{
    const Place at = find_place(work);
    if (!at.inside) return;
    int root = at.cell;
    while (work.parents[root] != root) root = work.parents[root];
    settle_cell(&work, at.column, at.row, root);
}

static auto smooth_kernel(const StereoSettings &settings)
{
    return settings.step == 1 ? smooth_tiles<1> : smooth_tiles<2>;
}

bool stereo_prepare_filters_cuda(const Stereo *stereo, Error *err)
{
    return load_kernel(verify_rows, 0, err) &&
           load_kernel(smooth_kernel(stereo->work.settings), 0, err) &&
           load_kernel(judge_plots, 0, err) && load_kernel(join_runs, 0, err) &&
           load_kernel(weigh_patches, 0, err) && load_kernel(drop_patches, 0, err);
}

bool stereo_filters_cuda(const Stereo *stereo, Error *err)
{
    const Workspace &work = stereo->work;
    const cudaStream_t stream = native(stereo->stream);
    const dim3 tiles(work.tile_columns, work.tile_rows);
    const dim3 tile(TILE_COLUMNS, TILE_ROWS);
    const size_t row_bytes =
        work.settings.width * sizeof(uint32_t) + work.columns * sizeof(int16_t);
    verify_rows<<<work.rows, ROW_THREADS, row_bytes, stream>>>(work);
    smooth_kernel(work.settings)<<<tiles, tile, 0, stream>>>(work);
    if (work.settings.speckle_filter) {
        const dim3 strip(TILE_COLUMNS, 4);
        const dim3 strips(work.tile_columns, divide_up(work.rows, strip.y));
        judge_plots<<<dim3(work.plot_columns, work.plot_rows), JUDGE_THREADS, 0, stream>>>(work);
        join_runs<<<strips, strip, 0, stream>>>(work);
        weigh_patches<<<dim3(strips.x, divide_up(work.settings.height, 2 * strip.y)), strip, 0,
                        stream>>>(work);
        drop_patches<<<strips, strip, 0, stream>>>(work);
    }
    return launched("stereo's filters", err);
}
