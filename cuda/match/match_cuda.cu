#include "cuda/match/offset.h"
#include "cuda/match/search.cuh"
#include "cuda/match/strays.h"

#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

enum { THREADS = 256 };

using BlockScan = cub::BlockScan<int, THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
using BlockReduce = cub::BlockReduce<int, THREADS>;

/* The best two of `row` in the group that starts at column `group`. All lanes of a warp call it. */
template <int BYTES, bool WINDOWED>
static __device__ BestTwo best_in_group(const Problem &problem, int row, int group)
{
    constexpr int LANES_EACH = BYTES / CHUNK_BYTES;
    const int chunk = threadIdx.x % LANES_EACH, count = features_count(&problem.second);
    const uint4 own = chunk_of<BYTES>(problem.first, row, chunk);
    const float2 place = WINDOWED ? place_of(problem.first, row) : float2{};
    const Window window = WINDOWED ? window_of(&problem.rules, place.x, place.y) : Window{};
    const Reach reach = WINDOWED ? window_reach(&problem.rules) : Reach{};
    int best = NO_KEY, second = NO_KEY;
#pragma unroll
    for (int member = 0; member < GROUP_COLUMNS; member++) {
        const int column = min(group + member, count - 1);
        const uint32_t cost = sum_of_lanes<LANES_EACH>(
            chunk_cost<BYTES>(own, chunk_of<BYTES>(problem.second, column, chunk)));
        const float2 at = WINDOWED ? place_of(problem.second, column) : float2{};
        const bool candidate =
            group + member < count && (!WINDOWED || in_window(window, reach, at.x, at.y));
        const int key = candidate ? cost * KEY_SCALE + member : NO_KEY;
        second = min(second, max(best, key));
        best = min(best, key);
    }
    return {neighbour(cost_of_key(best, 0), group + best % KEY_SCALE), cost_of_key(second, 0)};
}

/* judge: finds each row's nearest column, and sets matched[row] if the two pass the rules.
 * A row that fails is left with no neighbour.
 *   grid     enough blocks for the first set's capacity
 *   lane     16 bytes of a row's descriptor: 2 lanes a row for ORB, 8 for SIFT
 *   bytes    20 a row, and 16 descriptors for each that is not already ruled out */
template <int BYTES, bool WINDOWED>
static __global__ void __launch_bounds__(THREADS)
    judge(const __grid_constant__ Problem problem, uint8_t *matched)
{
    constexpr int LANES_EACH = BYTES / CHUNK_BYTES;
    const int row = (blockIdx.x * THREADS + threadIdx.x) / LANES_EACH;
    const bool exists = row < problem.first.capacity, leads = threadIdx.x % LANES_EACH == 0;
    const Findings &findings = problem.findings;
    BestTwo groups = {NO_NEIGHBOUR, NO_COST};
    if (exists) groups = {findings.row_best[row], findings.row_second[row]};

    /* A second best from within the group can only fail a row, unless the row had none. */
    const BestTwo at_best = {groups.best, min(groups.second_cost, NO_COST - 1)};
    bool passes = is_distinct(&problem.rules, at_best, BYTES);
    Neighbour partner = NO_NEIGHBOUR;
    if (__any_sync(ALL_LANES, passes)) {
        /* Lanes that are only here for the shuffles all read the same few bytes. */
        BestTwo two = best_in_group<BYTES, WINDOWED>(problem, passes ? row : 0,
                                                     passes ? neighbour_index(groups.best) : 0);
        two.second_cost = min(two.second_cost, groups.second_cost);
        passes = passes && is_match(&problem.rules, row, two, findings.column_best, BYTES);
        partner = two.best;
    }
    if (!exists || !leads) return;
    findings.row_best[row] = passes ? partner : NO_NEIGHBOUR;
    matched[row] = passes;
}

/* drop_strays: clears matched[row] where the match is a stray.
 *   grid     256 rows a block
 *   lane     one row
 *   memory   shared: the shifts of the block's rows, and of STRAY_REACH more on each side
 *   barrier  one: the shifts are complete */
static __global__ void __launch_bounds__(THREADS)
    drop_strays(const __grid_constant__ Problem problem, uint8_t *matched)
{
    __shared__ Shift shifts[THREADS + 2 * STRAY_REACH];
    const int top = blockIdx.x * THREADS;
    for (int i = threadIdx.x; i < THREADS + 2 * STRAY_REACH; i += THREADS) {
        const int row = top - STRAY_REACH + i;
        const bool exists = row >= 0 && row < problem.first.capacity;
        shifts[i] = shift_of(&problem.first, row, &problem.second,
                             exists ? problem.findings.row_best[row] : NO_NEIGHBOUR);
    }
    __syncthreads();
    const Shift *own = &shifts[STRAY_REACH + threadIdx.x];
    if (!isnan(own->x) && is_stray(own)) matched[top + threadIdx.x] = 0;
}

/* emit: writes the matched rows in order, and clears the findings for the next search.
 *   grid     256 rows a block; the last block writes the header
 *   lane     one row; then 8 bytes of the block's entries at a time, as `out` may be uncached
 *   bytes    56 a match out; each block adds up the flags of all the rows before its own
 *   barrier  one besides CUB's: the entries, and the count of those before them, are complete */
static __global__ void __launch_bounds__(THREADS)
    emit(const __grid_constant__ Problem problem, const uint8_t *matched, Matches out)
{
    __shared__ BlockScan::TempStorage scan;
    __shared__ BlockReduce::TempStorage reduce;
    __shared__ SaccadeMatch entries[THREADS];
    __shared__ int start;
    const int top = blockIdx.x * THREADS, row = top + threadIdx.x;
    const Findings &findings = problem.findings;
    const bool exists = row < problem.first.capacity;
    const int kept = exists ? matched[row] : 0;
    const Neighbour partner = exists ? findings.row_best[row] : NO_NEIGHBOUR;

    int earlier = 0;
    for (int i = threadIdx.x; i < top / CHUNK_BYTES; i += THREADS) {
        const uint4 flags = reinterpret_cast<const uint4 *>(matched)[i];
        earlier += __popc(flags.x | flags.y << 1 | flags.z << 2 | flags.w << 3);
    }
    SaccadeMatch entry;
    if (kept) entry = make_match(&problem.rules, &problem.first, row, &problem.second, partner);
    earlier = BlockReduce(reduce).Sum(earlier);
    if (threadIdx.x == 0) start = earlier;
    int place = 0, count = 0;
    BlockScan(scan).ExclusiveSum(kept, place, count);
    if (kept) entries[place] = entry;
    __syncthreads();

    auto *words = reinterpret_cast<uint2 *>(out.entries + start);
    for (int i = threadIdx.x; i < count * int(sizeof entry / sizeof *words); i += THREADS)
        words[i] = reinterpret_cast<const uint2 *>(entries)[i];
    if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 0)
        *out.header = make_matches_header(start + count);

    if (exists) {
        findings.row_best[row] = NO_NEIGHBOUR;
        findings.row_second[row] = NO_COST;
    }
    for (int column = row; column < problem.second.capacity; column += gridDim.x * THREADS)
        findings.column_best[column] = NO_NEIGHBOUR;
}

/* find_offset: the median vertical offset of `sample`.
 *   grid     one block
 *   lane     every 256th match; then 8 adjacent bins of the shared histogram
 *   barrier  two besides CUB's: the histogram is zero; it is complete */
static __global__ void __launch_bounds__(THREADS) find_offset(Matches sample, SaccadeMatches *out)
{
    constexpr int BINS_EACH = OFFSET_BINS / THREADS;
    __shared__ BlockScan::TempStorage scan;
    __shared__ int histogram[OFFSET_BINS];
    const int count = sample.header->count, first_bin = threadIdx.x * BINS_EACH;
    for (int bin = threadIdx.x; bin < OFFSET_BINS; bin += THREADS) histogram[bin] = 0;
    __syncthreads();
    for (int i = threadIdx.x; i < count; i += THREADS)
        atomicAdd(&histogram[offset_bin(&sample.entries[i])], 1);
    __syncthreads();
    int inside = 0, below = 0;
    for (int i = 0; i < BINS_EACH; i++) inside += histogram[first_bin + i];
    BlockScan(scan).ExclusiveSum(inside, below);
    if (count == 0 ? threadIdx.x == 0 : holds_median(below, inside, count))
        out->vertical_offset = median_offset(histogram, first_bin, below, count);
}

/* The kernels for one kind of descriptor, with or without windows. */
struct Variant {
    void (*search)(Problem);
    void (*judge)(Problem, uint8_t *);
    int search_blocks, judge_blocks;
};

struct Match {
    Stream *stream;
    Variant anywhere, windowed;
    Findings findings;
    uint8_t *matched;
};

template <int BYTES, bool WINDOWED>
static bool load_variant(Variant *variant, const Stream *stream, const MatchSettings *settings,
                         Error *err)
{
    int blocks_per_sm = 0;
    variant->search = search<BYTES, WINDOWED>;
    variant->judge = judge<BYTES, WINDOWED>;
    if (!load_kernel(variant->search, 0, err) || !load_kernel(variant->judge, 0, err) ||
        !cuda_ok(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_per_sm, variant->search,
                                                               SEARCH_THREADS, 0),
                 "sizing the search", err))
        return false;
    const int most_tiles = divide_up(settings->first_capacity, TILE_ROWS) *
                           divide_up(settings->second_capacity, TILE_COLUMNS);
    variant->search_blocks = min_int(blocks_per_sm * stream->device->sms, most_tiles);
    variant->judge_blocks = divide_up(settings->first_capacity * (BYTES / CHUNK_BYTES), THREADS);
    return true;
}

template <int BYTES> static bool load(Match *match, const MatchSettings *settings, Error *err)
{
    return load_variant<BYTES, false>(&match->anywhere, match->stream, settings, err) &&
           load_variant<BYTES, true>(&match->windowed, match->stream, settings, err) &&
           load_kernel(drop_strays, 0, err) && load_kernel(emit, 0, err) &&
           load_kernel(find_offset, 0, err);
}

static Match *create(Stream *stream, const MatchSettings *settings, Error *err)
{
    const size_t rows = round_up(settings->first_capacity, CHUNK_BYTES);
    const size_t columns = round_up(settings->second_capacity, CHUNK_BYTES);
    const size_t bytes = (rows + columns) * sizeof(Neighbour) + rows * (sizeof(uint32_t) + 1);
    auto *match = static_cast<Match *>(stream_alloc_host(stream, sizeof(Match), err));
    auto *block = static_cast<Neighbour *>(stream_alloc(stream, bytes, err));
    if (!match || !block || !stream_fill(stream, block, 0xff, bytes, err)) return nullptr;
    match->stream = stream;
    match->findings = {block, reinterpret_cast<uint32_t *>(block + rows + columns), block + rows};
    match->matched = reinterpret_cast<uint8_t *>(match->findings.row_second + rows);
    const bool loaded = settings->format == SACCADE_ORB
                            ? load<SACCADE_ORB_BYTES>(match, settings, err)
                            : load<SACCADE_SIFT_BYTES>(match, settings, err);
    return loaded ? match : nullptr;
}

static bool run(Match *match, const MatchRules *rules, const Features *first,
                const Features *second, const Matches *out, Error *err)
{
    const Problem problem = {*rules, *first, *second, match->findings};
    const Variant &variant = rules->scope == MATCH_ANYWHERE ? match->anywhere : match->windowed;
    const cudaStream_t stream = native(match->stream);
    variant.search<<<variant.search_blocks, SEARCH_THREADS, 0, stream>>>(problem);
    if (!launched("search", err)) return false;
    variant.judge<<<variant.judge_blocks, THREADS, 0, stream>>>(problem, match->matched);
    if (!launched("judge", err)) return false;
    const int row_blocks = divide_up(first->capacity, THREADS);
    if (rules->drop_strays) {
        drop_strays<<<row_blocks, THREADS, 0, stream>>>(problem, match->matched);
        if (!launched("drop_strays", err)) return false;
    }
    emit<<<row_blocks, THREADS, 0, stream>>>(problem, match->matched, *out);
    return launched("emit", err);
}

static bool measure_offset(Match *match, const Matches *sample, const Matches *out, Error *err)
{
    find_offset<<<1, THREADS, 0, native(match->stream)>>>(*sample, out->header);
    return launched("find_offset", err);
}

extern "C" const MatchKernels match_cuda = {create, run, measure_offset};
