/* The paths on the GPU; paths.h has the formula, and levels.cuh the registers' layout.
 *
 * sweep_lines: both paths of every row, or both paths of every column and then the winners.
 *   grid     one block per 32 / TEAM lines side by side: 4 lines for 128 levels
 *   block    two warps, one for each half of those lines. The second sees its half mirrored
 *   team     one half of one line, cell after cell; each member holds 16 levels
 *
 * Each warp walks in from its end, the two swap paths in the middle, and each walks back. Storing
 * the inward messages would cost a volume written and read. So only the one that enters each
 * segment of four cells is kept, and the walk back replays the rest:
 *
 *     inward   |*--->---|*--->---|---<---*|---<---*|        * is stored
 *     back              |*--->---|---<---*|                 replayed into registers
 *                       |---<----|---->---|                 added to those, and handed on
 *              |*--->---|                 |---<---*|
 *              |---<----|                 |---->---|
 *
 *   memory   there are too few warps for others to fill a wait, so each has its next segments
 *            copied into shared memory while it works
 *   bytes    per cell and level, rows: 2 in and 1 out; columns: 3 in; each also 1/2 for the *
 *   barrier  one, for the swap; it also lets members read the notes that the first of them stored
 */
#include "cuda/stereo/steps.h"
#include "cuda/stereo/winners.cuh"

#include <cuda_pipeline.h>

enum {
    SEGMENT = BATCH,
    HALVES = 2,
    /* Blocks to an SM: as many as the registers allow without spilling. */
    ROW_BLOCKS = 10,
    COLUMN_BLOCKS = 8,
};
static_assert(ROW_ALIGN % (HALVES * SEGMENT) == 0 && ROW_ALIGN % (LANES / MIN_TEAM) == 0 &&
                  COLUMN_ALIGN % ROW_ALIGN == 0,
              "half lines are whole segments, and warps are full");

enum { MINIMA_BIAS = (COST_BIAS - STEREO_MAX_PENALTY) * 0x10001 }; /* no m is less */

/* What the replay needs besides: a byte for each of a segment's messages. */
struct alignas(8) Notes {
    uint32_t minima; /* the m that went into it, less MINIMA_BIAS, which spares a search */
    uint32_t jumps;  /* its P2 */
};

struct PathMemory {
    uint4 *row_sums; /* a volume: the sum of the two messages along the row */
    uint4 *entries;  /* [segment][line]: the rebate that enters it */
    Notes *notes;    /* [segment][line] */
    /* What idle members read: costs of 255 and no rebates, too dear to affect the others. */
    uint4 *dearest, *zeros;
};

/* A lane's way through an array, from its end of the line. */
template <typename Item> struct Cursor {
    Item *first;
    int stride_bytes; /* so that an address takes one multiply-add */

    Cursor() = default;
    __device__ Cursor(Item *start, int stride)
        : first(start), stride_bytes(stride * static_cast<int>(sizeof(Item)))
    {
    }
    __device__ Item &operator[](int steps) const
    {
        return *reinterpret_cast<Item *>(reinterpret_cast<char *>(first) +
                                         static_cast<int64_t>(steps) * stride_bytes);
    }
};

struct HalfLine {
    int segments;
    bool mirrored;
    bool idle; /* in a team with more members than there are blocks of levels */
    Cursor<uint4> costs, row_sums, entries;
    Cursor<uint32_t> jumps;
    Cursor<Notes> notes;
    Cursor<Match> matches;
    uint32_t middle_jump;
};

template <int TEAM, bool COLUMNS>
LEVELS_FN HalfLine find_half_line(const Workspace &work, const PathMemory &memory)
{
    const int blocks = work.levels / LEVEL_BLOCK;
    const int member = threadIdx.x % TEAM;
    const int lines = COLUMNS ? work.padded_columns : work.padded_rows;
    const int length = COLUMNS ? work.padded_rows : work.padded_columns;
    HalfLine line;
    const int index = (blockIdx.x * LANES + threadIdx.x) / TEAM;
    line.segments = length / (HALVES * SEGMENT);
    line.mirrored = threadIdx.y == 1;
    line.idle = member >= blocks;

    const int direction = line.mirrored ? -1 : 1;
    const int end = line.mirrored ? length - 1 : 0;
    const int cell = COLUMNS ? cell_index(&work, index, end) : cell_index(&work, end, index);
    const int cell_stride = direction * (COLUMNS ? lines : 1);
    const int segment = end / SEGMENT * lines + index;
    const auto through_blocks = [&](void *array, size_t first, int stride,
                                    uint4 *if_idle) -> Cursor<uint4> {
        if (line.idle) return {if_idle, 0};
        return {static_cast<uint4 *>(array) + first * blocks + member, stride * blocks};
    };
    line.costs = through_blocks(work.costs, cell, cell_stride, memory.dearest);
    line.row_sums = through_blocks(memory.row_sums, cell, cell_stride, memory.zeros);
    line.entries = through_blocks(memory.entries, segment, direction * lines, memory.zeros);
    line.notes = {memory.notes + segment, direction * lines};
    line.matches = {work.matches + cell, cell_stride};
    uint32_t *jumps = reinterpret_cast<uint32_t *>(COLUMNS ? work.column_jumps : work.row_jumps);
    line.jumps = {jumps + (COLUMNS ? segment : cell / SEGMENT), cell_stride};
    /* The jump across the middle is held by the first cell after it, in its word's first byte. */
    line.middle_jump = line.jumps[line.segments - line.mirrored];
    return line;
}

/* Segments on their way in. Each lane fills and reads only its own items. */
struct InwardSlot {
    uint4 costs[SEGMENT][LANES];
    uint32_t jumps[LANES];
};

struct BackSlot {
    uint4 costs[SEGMENT][LANES], row_sums[SEGMENT][LANES], entry[LANES];
    Notes notes[LANES];
};

enum { INWARD_SLOTS = 2 }; /* its segments take less time than a load does */

union Slots {
    InwardSlot inward[INWARD_SLOTS];
    BackSlot back;
};

template <typename Item> LEVELS_FN void fetch(Item (&of_lane)[LANES], const Item &from)
{
    __pipeline_memcpy_async(&of_lane[threadIdx.x], &from, sizeof(Item));
}

LEVELS_FN void fetch_inward(const HalfLine &line, int segment, InwardSlot &slot)
{
    if (segment < line.segments) {
        for (int i = 0; i < SEGMENT; i++) fetch(slot.costs[i], line.costs[segment * SEGMENT + i]);
        fetch(slot.jumps, line.jumps[segment]);
    }
    __pipeline_commit();
}

template <bool COLUMNS> LEVELS_FN void fetch_back(const HalfLine &line, int segment, BackSlot &slot)
{
    if (segment < 0) return;
    for (int i = 0; i < SEGMENT; i++) {
        fetch(slot.costs[i], line.costs[segment * SEGMENT + i]);
        if (COLUMNS) fetch(slot.row_sums[i], line.row_sums[segment * SEGMENT + i]);
    }
    fetch(slot.entry, line.entries[segment]);
    fetch(slot.notes, line.notes[segment]);
    __pipeline_commit();
}

LEVELS_FN uint32_t byte_in_both_halves(uint32_t bytes, int which)
{
    return __byte_perm(bytes, 0, 0x4040 + which * 0x0101);
}

/* Returns the totals at the last cell before the middle. */
template <int TEAM>
LEVELS_FN Levels walk_inward(const HalfLine &line, const StepPenalty &p1, InwardSlot *slots)
{
    for (int i = 0; i < INWARD_SLOTS; i++) fetch_inward(line, i, slots[i]);
    Levels totals = unpack({}, COST_BIAS);
    uint32_t last_jumps = 0;
    for (int segment = 0; segment < line.segments; segment++) {
        InwardSlot &slot = slots[static_cast<unsigned>(segment) % INWARD_SLOTS];
        __pipeline_wait_prior(INWARD_SLOTS - 1);
        /* A cell holds the jump from its left or top, so the mirrored walk is one byte behind. */
        Notes notes = {
            0, __byte_perm(slot.jumps[threadIdx.x], last_jumps, line.mirrored ? 0x1234 : 0x3210)};
        last_jumps = slot.jumps[threadIdx.x];
#pragma unroll
        for (int i = 0; i < SEGMENT; i++) {
            const uint32_t least = least_of<TEAM>(totals);
            const Levels rebate =
                rebate_from(totals, least + byte_in_both_halves(notes.jumps, i), p1);
            if (i == 0 && !line.idle) line.entries[segment] = pack(rebate);
            /* Shifts it in from the top. */
            notes.minima = __byte_perm(notes.minima, least - MINIMA_BIAS, 0x4321);
            totals = unpack(slot.costs[i][threadIdx.x], COST_BIAS) - rebate;
        }
        if (threadIdx.x % TEAM == 0) line.notes[segment] = notes;
        fetch_inward(line, segment + INWARD_SLOTS, slot);
    }
    return totals;
}

/* The sum of two messages, from their packed rebates, which take half the registers. */
LEVELS_FN uint4 add_messages(uint4 a, uint4 b, uint32_t both_jumps)
{
    const uint32_t most = both_jumps * 0x01010101;
    return make_uint4(most - a.x - b.x, most - a.y - b.y, most - a.z - b.z, most - a.w - b.w);
}

/* `returning` is the rebate that enters the last cell from the other half. */
template <int TEAM, bool COLUMNS>
LEVELS_FN void walk_back(const Workspace &work, const HalfLine &line, const StepPenalty &p1,
                         Levels returning, BackSlot &slot)
{
    fetch_back<COLUMNS>(line, line.segments - 1, slot);
    uint32_t last_jumps = line.middle_jump;
    for (int segment = line.segments - 1; segment >= 0; segment--) {
        __pipeline_wait_prior(0);
        Levels costs[SEGMENT];
        uint4 row_sums[SEGMENT];
        for (int i = 0; i < SEGMENT; i++) costs[i] = unpack(slot.costs[i][threadIdx.x], COST_BIAS);
        for (int i = 0; COLUMNS && i < SEGMENT; i++) row_sums[i] = slot.row_sums[i][threadIdx.x];
        const Notes notes = slot.notes[threadIdx.x];
        uint4 packed[SEGMENT] = {slot.entry[threadIdx.x]};
        fetch_back<COLUMNS>(line, segment - 1, slot);
        /* A byte for each cell: its own P2 plus the next cell's, which its two messages paid. */
        const uint32_t both_jumps = notes.jumps + __byte_perm(notes.jumps, last_jumps, 0x4321);
        last_jumps = notes.jumps;

        /* First the replayed path's totals; the columns then add the rest. */
        Levels sums[SEGMENT] = {costs[0] - unpack(packed[0])};
#pragma unroll
        for (int i = 1; i < SEGMENT; i++) {
            const uint32_t least = byte_in_both_halves(notes.minima, i) + MINIMA_BIAS;
            const Levels rebate =
                rebate_from(sums[i - 1], least + byte_in_both_halves(notes.jumps, i), p1);
            packed[i] = pack(rebate);
            sums[i] = costs[i] - rebate;
        }
#pragma unroll
        for (int i = SEGMENT - 1; i >= 0; i--) {
            const Levels totals = costs[i] - returning;
            if (COLUMNS)
                sums[i] = sums[i] + totals + unpack(row_sums[i]);
            else if (!line.idle)
                line.row_sums[segment * SEGMENT + i] =
                    add_messages(packed[i], pack(returning), both_jumps >> 8 * i & 0xff);
            returning = rebate_from(
                totals, least_of<TEAM>(totals) + byte_in_both_halves(notes.jumps, i), p1);
        }
        if constexpr (COLUMNS) {
            __shared__ SumTable tables[HALVES];
            const int member = threadIdx.x % TEAM;
            Match match = pick_winners<TEAM>(work, line.idle, sums, tables[threadIdx.y]);
            /* The sums were biased alike, so only this field is off: the rest are differences. */
            match.sum += (both_jumps >> 8 * (member % BATCH) & 0xff) - 2 * COST_BIAS;
            if (member < BATCH) line.matches[segment * SEGMENT + member] = match;
        }
    }
}

template <int TEAM, bool COLUMNS>
static __global__ void __launch_bounds__(HALVES *LANES, COLUMNS ? COLUMN_BLOCKS : ROW_BLOCKS)
    sweep_lines(const Workspace work, const PathMemory memory)
{
    __shared__ Slots slots[HALVES];
    __shared__ uint4 swapped[HALVES][LANES];
    const HalfLine line = find_half_line<TEAM, COLUMNS>(work, memory);
    const StepPenalty p1 = step_penalty<TEAM>(work.settings.p1);
    const Levels totals = walk_inward<TEAM>(line, p1, slots[threadIdx.y].inward);
    const uint32_t ceiling = least_of<TEAM>(totals) + byte_in_both_halves(line.middle_jump, 0);
    swapped[threadIdx.y][threadIdx.x] = pack(rebate_from(totals, ceiling, p1));
    __syncthreads();
    walk_back<TEAM, COLUMNS>(work, line, p1, unpack(swapped[1 - threadIdx.y][threadIdx.x]),
                             slots[threadIdx.y].back);
}

struct Sweeps {
    int team;
    void (*rows)(Workspace, PathMemory), (*columns)(Workspace, PathMemory);
};

/* Those of the smallest team that holds all the levels. */
template <int TEAM = MIN_TEAM> static Sweeps sweeps_for(int levels)
{
    if constexpr (TEAM < LANES)
        if (levels > TEAM * LEVEL_BLOCK) return sweeps_for<2 * TEAM>(levels);
    return {TEAM, sweep_lines<TEAM, false>, sweep_lines<TEAM, true>};
}

bool stereo_prepare_paths_cuda(Stereo *stereo, Error *err)
{
    Stream *stream = stereo->stream;
    const size_t cells = volume_cells(&stereo->work);
    const size_t blocks = cells * stereo->work.levels / LEVEL_BLOCK;
    auto *memory = static_cast<PathMemory *>(stream_alloc_host(stream, sizeof(PathMemory), err));
    if (!memory) return false;
    stereo->path_memory = memory;
    const size_t bytes =
        (blocks + blocks / SEGMENT + 2) * sizeof(uint4) + cells / SEGMENT * sizeof(Notes);
    memory->row_sums = static_cast<uint4 *>(stream_alloc(stream, bytes, err));
    if (!memory->row_sums) return false;
    memory->entries = memory->row_sums + blocks;
    memory->dearest = memory->entries + blocks / SEGMENT;
    memory->zeros = memory->dearest + 1;
    memory->notes = reinterpret_cast<Notes *>(memory->zeros + 1);
    const Sweeps sweeps = sweeps_for(stereo->work.levels);
    return stream_fill(stream, memory->dearest, UINT8_MAX, sizeof(uint4), err) &&
           stream_fill(stream, memory->zeros, 0, sizeof(uint4), err) &&
           load_kernel(sweeps.rows, 0, err) && load_kernel(sweeps.columns, 0, err);
}

bool stereo_paths_cuda(const Stereo *stereo, Error *err)
{
    const Workspace &work = stereo->work;
    const cudaStream_t stream = native(stereo->stream);
    const Sweeps sweeps = sweeps_for(work.levels);
    const PathMemory &memory = *static_cast<const PathMemory *>(stereo->path_memory);
    const dim3 block(LANES, HALVES);
    sweeps.rows<<<work.padded_rows * sweeps.team / LANES, block, 0, stream>>>(work, memory);
    sweeps.columns<<<work.padded_columns * sweeps.team / LANES, block, 0, stream>>>(work, memory);
    return launched("stereo's paths", err);
}
