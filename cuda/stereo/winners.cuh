/* From the sums of a few cells of each line, in the layout of levels.cuh, to their matches. */
#pragma once

#include "cuda/stereo/levels.cuh"

enum { BATCH = MIN_TEAM }; /* cells whose winners are picked together */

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
template <int TEAM> LEVELS_FN uint32_t best_key(bool idle, Levels sums)
{
    for (int i = 0; i < PAIRS; i++)
        sums.pairs[i] = sums.pairs[i] * LEVEL_BLOCK + (i | (i + PAIRS) << 16);
    const uint32_t own = least_in_lane(sums) >> 16;
    const int level = threadIdx.x % TEAM * LEVEL_BLOCK + own % LEVEL_BLOCK;
    return least_in_team<TEAM>(idle ? UINT32_MAX : match_key(own / LEVEL_BLOCK, level));
}

template <int TEAM> LEVELS_FN uint32_t least_pairs_in_team(uint32_t pair)
{
    for (int distance = 1; distance < TEAM; distance *= 2)
        pair = min_pair(pair, __shfl_xor_sync(ALL_LANES, pair, distance));
    return pair;
}

/* The team finds each cell's winner. Member i then takes that sum and its two neighbours out of
 * cell i's table, the team finds the least that remains, and member i returns the match. */
template <int TEAM>
LEVELS_FN Match pick_winners(const Workspace &work, bool idle, const Levels *sums, SumTable &table)
{
    const int member = threadIdx.x % TEAM;
    uint32_t key = 0;
#pragma unroll
    for (int i = 0; i < BATCH; i++) {
        put_sums(table, i, sums[i]);
        const uint32_t best = best_key<TEAM>(idle, sums[i]);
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
    for (int i = 0; i < BATCH; i += 2) { /* two cells to a shuffle */
        const uint32_t own =
            straddle(least_in_lane(get_sums(table, i)), least_in_lane(get_sums(table, i + 1)));
        const uint32_t least = least_pairs_in_team<TEAM>(idle ? NO_SUM * 0x10001 : own);
        if (member / 2 == i / 2) rival = least >> member % 2 * 16 & 0xffff;
    }
    return match_of(&work.settings, key, near[0], near[2], rival);
}
