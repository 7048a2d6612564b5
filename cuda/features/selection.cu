/* choose_candidates: the steps of ranking.h, in one launch.
 *   grid     one block, which leaves the other SMs to other streams
 *   thread   every 1024th candidate; in a scan, 4 adjacent digits or bands
 *   warp     while promises are made, one region, with 8 score bins a lane
 *   memory   shared: one table of counts, used for each step in turn
 *   bytes    8 per candidate in each of up to three passes; later steps see only the shortlist
 *   barrier  between filling a table or a list and reading it, and before it is used again */
#include "cuda/features/ranking.h"
#include "cuda/warp.cuh"

enum {
    THREADS = REGIONS * LANES,
    BINS_PER_LANE = SCORE_BINS / LANES,
    DIGITS_PER_THREAD = DIGITS / THREADS,
    BATCH = 4, /* candidates that a thread loads at once, to wait for memory less often */
};
static constexpr uint32_t LOSER = UINT32_MAX;

struct Workspace {
    uint32_t counts[REGIONS * SCORE_BINS];
    LevelTerms levels[SELECTION_MAX_LEVELS];
    uint32_t promises[REGIONS], warp_totals[REGIONS];
    uint32_t listed, ties;
    int weakest_bin;
    Cutoff cutoff;
};

static __device__ void clear_counts(Workspace *work, int length)
{
    __syncthreads();
    for (int i = threadIdx.x; i < length; i += THREADS) work->counts[i] = 0;
    __syncthreads();
}

/* The sum of the values of the threads before this one. */
static __device__ uint32_t sum_before(Workspace *work, uint32_t value)
{
    const int warp = threadIdx.x / LANES, lane = threadIdx.x % LANES;
    const uint32_t running = warp_running_sum(value, lane);
    __syncthreads();
    if (lane == LANES - 1) work->warp_totals[warp] = running;
    __syncthreads();
    return running - value + warp_sum(lane < warp ? work->warp_totals[lane] : 0);
}

/* Entry i holds the wanted-th from the top if fewer lie above it, and enough with it. */
static __device__ bool reaches(uint32_t above, uint32_t count, uint32_t wanted)
{
    return above < wanted && above + count >= wanted;
}

static __device__ void load_batch(Candidate *batch, const Selection &selection, uint32_t first,
                                  uint32_t found)
{
    for (int i = 0; i < BATCH; i++)
        batch[i] = selection.lists.candidates[min(first + i * THREADS, found - 1)];
}

static __forceinline__ __device__ void count_by_bin(const Selection &selection, Workspace *work,
                                                    uint32_t found, bool by_level)
{
    clear_counts(work, REGIONS * SCORE_BINS);
    for (uint32_t first = threadIdx.x; first < found; first += BATCH * THREADS) {
        Candidate batch[BATCH];
        load_batch(batch, selection, first, found);
        for (int i = 0; i < BATCH; i++)
            if (first + i * THREADS < found)
                atomicAdd(&work->counts[entry_for(&selection, batch[i], by_level)], 1);
    }
    __syncthreads();
}

/* Shares `places` among the regions, or the levels, that have been counted. */
static __device__ void make_promises(Workspace *work, uint32_t places)
{
    const int region = threadIdx.x / LANES, lane = threadIdx.x % LANES;
    const int top_bin = SCORE_BINS - 1 - lane * BINS_PER_LANE;
    uint32_t counts[BINS_PER_LANE], mine = 0;
    for (int i = 0; i < BINS_PER_LANE; i++)
        mine += counts[i] = work->counts[region * SCORE_BINS + top_bin - i];
    uint32_t above = warp_running_sum(mine, lane) - mine;
    if (lane == 0) work->promises[region] = 0;
    const int occupied = __syncthreads_count(lane == LANES - 1 && above + mine > 0);
    const uint32_t quota = places / max(occupied, 1);
    for (int i = 0; i < BINS_PER_LANE; above += counts[i++])
        if (reaches(above, counts[i], quota + 1))
            work->promises[region] = promise_for(top_bin - i, quota - above, counts[i]);
    __syncthreads();
}

static __device__ void find_weakest_bin(const Selection &selection, Workspace *work)
{
    const int bin = SCORE_BINS - 1 - static_cast<int>(threadIdx.x);
    uint32_t total = 0;
    if (bin >= 0)
        for (int region = 0; region < REGIONS; region++)
            total += work->counts[region * SCORE_BINS + bin];
    if (reaches(sum_before(work, total), total, selection.max_chosen)) work->weakest_bin = bin;
    __syncthreads();
}

static __device__ void make_shortlist(const Selection &selection, Workspace *work, uint32_t found)
{
    const int weakest_bin = work->weakest_bin;
    for (uint32_t first = threadIdx.x; first < found; first += BATCH * THREADS) {
        Candidate batch[BATCH];
        load_batch(batch, selection, first, found);
        for (Candidate &candidate : batch) candidate = boosted(&selection, candidate);
        uint32_t keep = 0;
        for (int i = 0; i < BATCH; i++)
            keep |= ((first + i * THREADS < found) &
                     can_win(&selection, work->promises, weakest_bin, batch[i]))
                    << i;
        if (!keep) continue;
        for (uint32_t at = atomicAdd(&work->listed, __popc(keep)); keep; keep &= keep - 1)
            selection.shortlist[at++] = first + (__ffs(keep) - 1) * THREADS;
    }
    __syncthreads();
}

static __device__ Cutoff find_cutoff(const Selection &selection, Workspace *work, uint32_t listed)
{
    Cutoff cutoff = {0, PRIORITY_BITS, selection.max_chosen, listed};
    while (cutoff_is_open(cutoff)) {
        clear_counts(work, DIGITS);
        for (uint32_t at = threadIdx.x; at < listed; at += THREADS) {
            const uint64_t priority =
                priority_of(&selection, work->promises, listed_candidate(&selection, at));
            if (priority >> cutoff.shift == cutoff.prefix)
                atomicAdd(&work->counts[next_digit(cutoff, priority)], 1);
        }
        __syncthreads();
        const int top = DIGITS - 1 - threadIdx.x * DIGITS_PER_THREAD;
        uint32_t mine = 0;
        for (int i = 0; i < DIGITS_PER_THREAD; i++) mine += work->counts[top - i];
        uint32_t above = sum_before(work, mine);
        for (int digit = top; digit > top - DIGITS_PER_THREAD; above += work->counts[digit--])
            if (reaches(above, work->counts[digit], cutoff.wanted))
                work->cutoff = narrow_cutoff(cutoff, digit, above, work->counts[digit]);
        __syncthreads();
        cutoff = work->cutoff;
    }
    return cutoff;
}

/* Marks the losers in the shortlist, and leaves the start of each band in the counts. */
static __device__ void count_by_band(const Selection &selection, Workspace *work, uint32_t listed)
{
    const Cutoff cutoff = find_cutoff(selection, work, listed);
    clear_counts(work, BANDS);
    for (uint32_t at = threadIdx.x; at < listed; at += THREADS) {
        const Candidate candidate = listed_candidate(&selection, at);
        const uint64_t prefix = priority_of(&selection, work->promises, candidate) >> cutoff.shift;
        if (prefix > cutoff.prefix ||
            (prefix == cutoff.prefix && atomicAdd(&work->ties, 1) < cutoff.wanted))
            atomicAdd(&work->counts[band_of(&selection, candidate)], 1);
        else
            selection.shortlist[at] = LOSER;
    }
    __syncthreads();
    uint32_t *bands = work->counts + threadIdx.x * DIGITS_PER_THREAD;
    uint32_t mine = 0;
    for (int i = 0; i < DIGITS_PER_THREAD; i++) mine += bands[i];
    uint32_t end = sum_before(work, mine) + mine;
    for (int i = DIGITS_PER_THREAD - 1; i >= 0; i--) bands[i] = end -= bands[i];
    __syncthreads();
}

static __device__ void order_winners(const Selection &selection, Workspace *work, uint32_t listed,
                                     uint32_t winners)
{
    for (uint32_t at = threadIdx.x; at < listed; at += THREADS) {
        const uint32_t index = selection.shortlist[at];
        if (index == LOSER) continue;
        const Candidate candidate = selection.lists.candidates[index];
        selection.banded[atomicAdd(&work->counts[band_of(&selection, candidate)], 1)] =
            order_key(candidate, index);
    }
    __syncthreads();
    for (uint32_t at = threadIdx.x; at < winners; at += THREADS)
        place_winner(&selection, work->counts, at);
}

static __global__ __launch_bounds__(THREADS) void choose_candidates(Selection selection)
{
    __shared__ Workspace work;
    const uint32_t found = *selection.lists.candidate_count;
    if (threadIdx.x < SELECTION_MAX_LEVELS)
        work.levels[threadIdx.x] = selection.levels[threadIdx.x];

    if (threadIdx.x == 0) work.listed = work.ties = work.weakest_bin = 0;
    selection.levels = work.levels;

    if (selection.balance_levels) {
        count_by_bin(selection, &work, found, true);
        make_promises(&work, selection.max_chosen);
        if (threadIdx.x < REGIONS)
            work.levels[threadIdx.x].boost = boost_for(work.promises[threadIdx.x]);
    }
    count_by_bin(selection, &work, found, false);
    make_promises(&work, selection.max_promised);
    find_weakest_bin(selection, &work);
    make_shortlist(selection, &work, found);
    const uint32_t listed = work.listed, winners = min(listed, selection.max_chosen);
    count_by_band(selection, &work, listed);
    order_winners(selection, &work, listed, winners);
    if (threadIdx.x == 0) {
        *selection.lists.chosen_count = winners;
        *selection.lists.candidate_count = 0;
    }
}

static Selection *create(Stream *stream, const SelectionSettings *settings, SelectionLists *lists,
                         Error *err)
{
    return load_kernel(choose_candidates, 0, err) ? selection_create(stream, settings, lists, err)
                                                  : nullptr;
}

static bool run(Selection *selection, Error *err)
{
    choose_candidates<<<1, THREADS, 0, native(selection->stream)>>>(*selection);
    return launched("choose_candidates", err);
}

extern "C" const SelectionKernels selection_cuda = {create, run};
