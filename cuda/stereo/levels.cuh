/* One cell's values at every level, spread over the registers of a few neighbouring lanes.
 *
 * Those lanes are a "team" of TEAM members, and member b holds the block of levels 16 b .. 16 b +
 * 15 in eight registers, two levels to each:
 *
 *     register    0   1   2   3   4   5   6   7
 *     low half    0   1   2   3   4   5   6   7
 *     high half   8   9  10  11  12  13  14  15
 *
 * So the neighbours of both levels in a register are in the registers beside it, and only the two
 * ends need anything from another lane. No half ever carries or borrows, so one integer instruction
 * adds or subtracts two levels. */
#pragma once

#include "cuda/launch.cuh"
#include "cuda/stereo/paths.h"

#include <cuda_fp16.h>

enum { PAIRS = LEVEL_BLOCK / 2, MIN_TEAM = 4 };

struct Levels {
    uint32_t pairs[PAIRS];
};

#define LEVELS_FN static __device__ __forceinline__

/* Integers below 0x7c00 are in the same order when read as half-precision floats, and an Orin has
 * a two-way minimum for those but not for integers. */
LEVELS_FN uint32_t min_pair(uint32_t a, uint32_t b)
{
    const __half2 least =
        __hmin2(reinterpret_cast<const __half2 &>(a), reinterpret_cast<const __half2 &>(b));
    return reinterpret_cast<const uint32_t &>(least);
}

/* The high half of `a` below the low half of `b`. */
LEVELS_FN uint32_t straddle(uint32_t a, uint32_t b) { return __byte_perm(a, b, 0x5432); }

LEVELS_FN Levels operator+(Levels a, const Levels &b)
{
    for (int i = 0; i < PAIRS; i++) a.pairs[i] += b.pairs[i];
    return a;
}

/* In memory a block is 16 bytes, each word holding two registers: see cost_offset(). */
LEVELS_FN Levels unpack(uint4 bytes)
{
    const uint32_t words[4] = {bytes.x, bytes.y, bytes.z, bytes.w};
    Levels levels;
    for (int i = 0; i < PAIRS; i++)
        levels.pairs[i] = __byte_perm(words[i / 2], 0, i % 2 ? 0x4341 : 0x4240);
    return levels;
}

LEVELS_FN uint4 pack(const Levels &levels)
{
    const uint32_t *pairs = levels.pairs;
    return make_uint4(pairs[0] + pairs[1] * 256, pairs[2] + pairs[3] * 256,
                      pairs[4] + pairs[5] * 256, pairs[6] + pairs[7] * 256);
}

/* The least of a lane's own 16, in both halves. */
LEVELS_FN uint32_t least_in_lane(const Levels &levels)
{
    const uint32_t *pairs = levels.pairs;
    const uint32_t least =
        min_pair(min_pair(min_pair(pairs[0], pairs[1]), min_pair(pairs[2], pairs[3])),
                 min_pair(min_pair(pairs[4], pairs[5]), min_pair(pairs[6], pairs[7])));
    return min_pair(least, straddle(least, least));
}

/* Every member gets the answer. All 32 lanes must call it. */
template <int TEAM> LEVELS_FN uint32_t least_in_team(uint32_t value)
{
    for (int distance = 1; distance < TEAM; distance *= 2)
        value = min(value, __shfl_xor_sync(ALL_LANES, value, distance));
    return value;
}

/* The formula of paths.h, with m and each penalty in both halves. All 32 lanes must call it. */
template <int TEAM>
LEVELS_FN Levels message_from(const Levels &totals, uint32_t least, uint32_t p1, uint32_t p2)
{
    enum { BEYOND = 0x400 }; /* marks the levels past the two ends, which must never be least */
    const int member = threadIdx.x % TEAM;
    const uint32_t *own = totals.pairs;
    const uint32_t lower = __shfl_up_sync(ALL_LANES, own[PAIRS - 1], 1);
    const uint32_t upper = __shfl_down_sync(ALL_LANES, own[0], 1);
    const uint32_t before = straddle(lower, own[PAIRS - 1]) | (member == 0 ? BEYOND : 0);
    const uint32_t after = straddle(own[0], upper) | (member == TEAM - 1 ? BEYOND << 16 : 0);

    Levels message;
    for (int i = 0; i < PAIRS; i++) {
        const uint32_t beside =
            min_pair(i == 0 ? before : own[i - 1], i == PAIRS - 1 ? after : own[i + 1]);
        message.pairs[i] = min_pair(min_pair(own[i], beside + p1), least + p2) - least;
    }
    return message;
}

template <int TEAM> LEVELS_FN uint32_t least_of(const Levels &levels)
{
    return least_in_team<TEAM>(least_in_lane(levels));
}
