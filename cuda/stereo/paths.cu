/* The paths on the GPU; paths.h has the formula, and levels.cuh the registers' layout.
 *
 * sweep_lines: both paths of every row, or both paths of every column and then the winners.
 *   grid     one warp per block
 *   warp     32 / TEAM lines side by side: 4 lines for 128 levels
 *   team     one line, cell after cell; each member holds 16 levels
 *
 * Storing a path's messages would cost a volume written and read. Instead the outward walk keeps
 * only the message that enters each segment, and the walk back replays one segment at a time:
 *
 *     outward   |*--->---|*--->---|*--->---|        * is stored
 *     back                        |*--->---|        replayed into registers
 *                                 |---<----|        added to those, and handed on
 *                        |*--->---|
 *                        |---<----|
 *
 *   bytes    per cell and level, rows: 2 in and 1 out; columns: 3 in; each also 2 / SEGMENT for *
 *   barrier  none for the paths, since a lane reads back only what it stored itself */
#include "cuda/stereo/levels.cuh"
#include "cuda/stereo/steps.h"

enum {
    SEGMENT = 4,
    MIN_TEAM = 4,
    BATCH = MIN_TEAM, /* cells whose winners are picked together */
};
static_assert(ROW_ALIGN % SEGMENT == 0 && ROW_ALIGN % (LANES / MIN_TEAM) == 0 &&
                  COLUMN_ALIGN % ROW_ALIGN == 0,
              "lines are whole segments, and warps are full");

/* path_memory: the sum of each cell's two row messages, then the messages that enter segments. */
struct PathMemory {
    uint4 *row_sums, *entries;
};

/* A lane's place. Offsets count blocks of 16 levels. */
struct Line {
    int index, segments;
    size_t first, stride; /* of its cells in a volume */
    size_t first_entry, entry_stride;
    const uint8_t *jumps;
    bool idle; /* in a team with more members than there are blocks */
};

template <int TEAM, bool COLUMNS> LEVELS_FN Line find_line(const Workspace &work)
{
    const size_t blocks = work.levels / LEVEL_BLOCK;
    const int member = threadIdx.x % TEAM;
    const int length = COLUMNS ? work.padded_rows : work.padded_columns;
    Line line;
    line.index = (blockIdx.x * LANES + threadIdx.x) / TEAM;
    line.segments = length / SEGMENT;
    line.first = (COLUMNS ? line.index : cell_index(&work, 0, line.index)) * blocks + member;
    line.stride = (COLUMNS ? work.padded_columns : 1) * blocks;
    line.first_entry = line.index * blocks + member;
    line.entry_stride = (COLUMNS ? work.padded_columns : work.padded_rows) * blocks;
    line.jumps = (COLUMNS ? work.column_jumps : work.row_jumps) + line.index * length;
    line.idle = member >= static_cast<int>(blocks);
    return line;
}

/* An idle lane sees 255 everywhere, which is too dear to affect the others. */
LEVELS_FN uint4 load_block(const Line &line, const uint4 *block)
{
    return line.idle ? make_uint4(~0U, ~0U, ~0U, ~0U) : *block;
}

struct Blocks {
    uint4 of_cell[SEGMENT];
};

LEVELS_FN Blocks load_blocks(const Line &line, const void *volume, int segment)
{
    const uint4 *first =
        static_cast<const uint4 *>(volume) + line.first + segment * SEGMENT * line.stride;
    Blocks blocks;
    for (int i = 0; i < SEGMENT; i++) blocks.of_cell[i] = load_block(line, first + i * line.stride);
    return blocks;
}

/* Each walk loads its next segment before it works on this one: there are too few warps for others
 * to fill the wait. */
struct Segment {
    Blocks costs;
    uchar4 jumps[SEGMENT / 4];
};

LEVELS_FN Segment load_segment(const Workspace &work, const Line &line, int segment)
{
    Segment loaded;
    loaded.costs = load_blocks(line, work.costs, segment);
    for (int i = 0; i < SEGMENT / 4; i++)
        loaded.jumps[i] = reinterpret_cast<const uchar4 *>(line.jumps + segment * SEGMENT)[i];
    return loaded;
}

/* P2 between cell i and the one before it, in both halves. */
LEVELS_FN uint32_t jump_before(const Segment &segment, int i)
{
    return __byte_perm(reinterpret_cast<const uint32_t &>(segment.jumps[i / 4]), 0,
                       0x4040 + i % 4 * 0x0101);
}

template <int TEAM>
LEVELS_FN void walk_outward(const Workspace &work, const Line &line, uint4 *entries)
{
    const uint32_t p1 = in_both_halves(work.settings.p1);
    Levels totals = {};
    Segment next = load_segment(work, line, 0);
    for (int index = 0; index < line.segments; index++) {
        const Segment segment = next;
        next = load_segment(work, line, min(index + 1, line.segments - 1));
#pragma unroll
        for (int i = 0; i < SEGMENT; i++) {
            const Levels message = message_from<TEAM>(totals, p1, jump_before(segment, i));
            if (i == 0 && !line.idle) entries[index * line.entry_stride] = pack(message);
            totals = message + unpack(segment.costs.of_cell[i]);
        }
    }
}

/* A batch's sums in shared memory, where a lane can pick out a level that is not known until run
 * time. A lane's 32 bytes lie in two planes, so that the lanes use different banks. */
struct SumTable {
    uint4 planes[BATCH][2][LANES];
};

LEVELS_FN void put_sums(SumTable &table, int cell, const Levels &sums)
{
    for (int plane = 0; plane < 2; plane++) {
        const uint32_t *pairs = sums.pairs + 4 * plane;
        table.planes[cell][plane][threadIdx.x] = make_uint4(pairs[0], pairs[1], pairs[2], pairs[3]);
    }
}

LEVELS_FN Levels get_sums(const SumTable &table, int cell)
{
    const uint4 low = table.planes[cell][0][threadIdx.x];
    const uint4 high = table.planes[cell][1][threadIdx.x];
    return {{low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w}};
}

/* Returns a level's sum, and leaves NO_SUM in its place. */
template <int TEAM> LEVELS_FN int take_sum(SumTable &table, int cell, int level, int levels)
{
    if (level < 0 || level >= levels) return NO_SUM;
    const int lane = threadIdx.x / TEAM * TEAM + level / LEVEL_BLOCK;
    uint16_t *halves = reinterpret_cast<uint16_t *>(&table.planes[cell][level / 4 % 2][lane]);
    uint16_t &sum = halves[level % 4 * 2 + level / PAIRS % 2];
    const int taken = sum;
    sum = NO_SUM;
    return taken;
}

/* The least match_key() of a cell. Within a lane, the level rides in each sum's low four bits. */
template <int TEAM> LEVELS_FN uint32_t best_key(const Line &line, Levels sums)
{
    for (int i = 0; i < PAIRS; i++)
        sums.pairs[i] = sums.pairs[i] * LEVEL_BLOCK + (i | (i + PAIRS) << 16);
    const uint32_t own = least_in_lane(sums) >> 16;
    const int level = threadIdx.x % TEAM * LEVEL_BLOCK + own % LEVEL_BLOCK;
    return least_in_team<TEAM>(line.idle ? UINT32_MAX : match_key(own / LEVEL_BLOCK, level));
}

/* The team finds each cell's winner. Member i then takes that sum and its two neighbours out of
 * cell i's table, the team finds the least that remains, and member i writes the match. */
template <int TEAM>
LEVELS_FN void pick_winners(const Workspace &work, const Line &line, int first_row,
                            const Levels *sums)
{
    __shared__ SumTable table;
    const int member = threadIdx.x % TEAM;
    uint32_t key = 0;
#pragma unroll
    for (int i = 0; i < BATCH; i++) {
        put_sums(table, i, sums[i]);
        const uint32_t best = best_key<TEAM>(line, sums[i]);
        if (member == i) key = best;
    }
    __syncwarp(); /* a member takes from other lanes' sums */
    int near[3] = {};
    if (member < BATCH)
        for (int i = 0; i < 3; i++)
            near[i] = take_sum<TEAM>(table, member, key_level(key) + i - 1, work.levels);
    __syncwarp(); /* and those lanes read what it left */
    int rival = 0;
#pragma unroll
    for (int i = 0; i < BATCH; i++) {
        const uint32_t own = line.idle ? UINT32_MAX : least_in_lane(get_sums(table, i));
        const uint32_t least = least_in_team<TEAM>(own) >> 16;
        if (member == i) rival = least;
    }
    if (member < BATCH)
        work.matches[cell_index(&work, line.index, first_row + member)] =
            match_of(&work.settings, key, near[0], near[2], rival);
}

template <int TEAM, bool COLUMNS>
LEVELS_FN void walk_back(const Workspace &work, const Line &line, const uint4 *entries,
                         uint4 *row_sums)
{
    const uint32_t p1 = in_both_halves(work.settings.p1);
    Levels returning = {};
    Segment next = load_segment(work, line, line.segments - 1);
    uint4 next_entry = load_block(line, &entries[(line.segments - 1) * line.entry_stride]);
    for (int index = line.segments - 1; index >= 0; index--) {
        const Segment segment = next;
        Levels sums[SEGMENT] = {unpack(next_entry)};
        const Blocks across = COLUMNS ? load_blocks(line, row_sums, index) : Blocks{};
        next = load_segment(work, line, max(index - 1, 0));
        next_entry = load_block(line, &entries[max(index - 1, 0) * line.entry_stride]);
#pragma unroll
        for (int i = 1; i < SEGMENT; i++)
            sums[i] = message_from<TEAM>(sums[i - 1] + unpack(segment.costs.of_cell[i - 1]), p1,
                                         jump_before(segment, i));
#pragma unroll
        for (int i = SEGMENT - 1; i >= 0; i--) {
            const int position = index * SEGMENT + i;
            const Levels totals = returning + unpack(segment.costs.of_cell[i]);
            if (COLUMNS)
                sums[i] = sums[i] + totals + unpack(across.of_cell[i]);
            else if (!line.idle)
                row_sums[line.first + position * line.stride] = pack(sums[i] + returning);
            returning = message_from<TEAM>(totals, p1, jump_before(segment, i));
            if (COLUMNS && i % BATCH == 0) pick_winners<TEAM>(work, line, position, &sums[i]);
        }
    }
}

template <int TEAM, bool COLUMNS>
static __global__ void __launch_bounds__(LANES)
    sweep_lines(const Workspace work, const PathMemory memory)
{
    const Line line = find_line<TEAM, COLUMNS>(work);
    walk_outward<TEAM>(work, line, memory.entries + line.first_entry);
    walk_back<TEAM, COLUMNS>(work, line, memory.entries + line.first_entry, memory.row_sums);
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
    const Sweeps sweeps = sweeps_for(stereo->work.levels);
    const size_t volume = volume_cells(&stereo->work) * stereo->work.levels;
    stereo->path_memory = stream_alloc(stereo->stream, volume + volume / SEGMENT, err);
    return stereo->path_memory && load_kernel(sweeps.rows, 0, err) &&
           load_kernel(sweeps.columns, 0, err);
}

bool stereo_paths_cuda(const Stereo *stereo, Error *err)
{
    const Workspace &work = stereo->work;
    const cudaStream_t stream = native(stereo->stream);
    const Sweeps sweeps = sweeps_for(work.levels);
    uint4 *row_sums = static_cast<uint4 *>(stereo->path_memory);
    const PathMemory memory = {row_sums,
                               row_sums + volume_cells(&work) * work.levels / LEVEL_BLOCK};
    sweeps.rows<<<work.padded_rows * sweeps.team / LANES, LANES, 0, stream>>>(work, memory);
    sweeps.columns<<<work.padded_columns * sweeps.team / LANES, LANES, 0, stream>>>(work, memory);
    return launched("stereo's paths", err);
}
