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
 * ends need anything from another lane.
 *
 * Nothing is converted, but the bits of an integer n below 2048 are also those of the 16-bit float
 * n * 2^-24. So float instructions add, subtract and compare such pairs exactly, and give the same
 * bits as integer ones. Using both shares the work between an SM's integer and float units: the
 * integer unit alone could take an instruction only every other cycle.
 *
 * The float unit can clamp at 0 for free, but at no other limit. So paths here carry each message
 * as its "rebate", P2 - message, and totals are 256 + cost - rebate. That is the total of paths.h
 * plus a number which all levels share, and which the next step takes off again with m. */
#pragma once

#include "cuda/launch.cuh"
#include "cuda/stereo/paths.h"

#include <cuda_fp16.h>

enum { PAIRS = LEVEL_BLOCK / 2, MIN_TEAM = 4, COST_BIAS = 256 };

struct Levels {
    uint32_t pairs[PAIRS];
};

#define LEVELS_FN static __device__ __forceinline__

LEVELS_FN __half2 as_floats(uint32_t pair) { return reinterpret_cast<const __half2 &>(pair); }
LEVELS_FN uint32_t as_pair(__half2 floats) { return reinterpret_cast<const uint32_t &>(floats); }

/* This holds up to 0x7c00, since larger floats are still in order. */
LEVELS_FN uint32_t min_pair(uint32_t a, uint32_t b)
{
    return as_pair(__hmin2(as_floats(a), as_floats(b)));
}

/* max(a - b, 0) */
LEVELS_FN uint32_t excess_pair(uint32_t a, uint32_t b)
{
#if __CUDA_ARCH__ >= 800
    return as_pair(__hfma2_relu(as_floats(b), __float2half2_rn(-1), as_floats(a)));
#else
    return a - min_pair(a, b);
#endif
}

/* The high half of `a` below the low half of `b`. */
LEVELS_FN uint32_t straddle(uint32_t a, uint32_t b) { return __byte_perm(a, b, 0x5432); }

LEVELS_FN Levels operator+(Levels a, const Levels &b)
{
    for (int i = 0; i < PAIRS; i++)
        a.pairs[i] = as_pair(as_floats(a.pairs[i]) + as_floats(b.pairs[i]));
    return a;
}

LEVELS_FN Levels operator-(Levels a, const Levels &b)
{
    for (int i = 0; i < PAIRS; i++)
        a.pairs[i] = as_pair(as_floats(a.pairs[i]) - as_floats(b.pairs[i]));
    return a;
}

/* In memory a block is 16 bytes, each word holding two registers: see cost_offset(). The bias, a
 * multiple of 256, costs nothing to add. */
LEVELS_FN Levels unpack(uint4 bytes, uint32_t bias = 0)
{
    const uint32_t words[4] = {bytes.x, bytes.y, bytes.z, bytes.w};
    Levels levels;
    for (int i = 0; i < PAIRS; i++)
        levels.pairs[i] = __byte_perm(words[i / 2], bias >> 8, i % 2 ? 0x4341 : 0x4240);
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

/* P1 in both halves, and what stands for it past the two ends of the range: too much to matter. */
struct StepPenalty {
    uint32_t usual, from_below, from_above;
};

template <int TEAM> LEVELS_FN StepPenalty step_penalty(uint32_t p1)
{
    enum { BEYOND = 0x400 };
    const int member = threadIdx.x % TEAM;
    const uint32_t usual = p1 * 0x10001;
    return {usual, usual | (member == 0 ? BEYOND : 0),
            usual | (member == TEAM - 1 ? BEYOND << 16 : 0)};
}

/* The formula of paths.h. The ceiling is m + P2, in both halves. All 32 lanes must call it. */
LEVELS_FN Levels rebate_from(const Levels &totals, uint32_t ceiling, const StepPenalty &p1)
{
    const uint32_t *own = totals.pairs;
    const uint32_t lower = __shfl_up_sync(ALL_LANES, own[PAIRS - 1], 1);
    const uint32_t upper = __shfl_down_sync(ALL_LANES, own[0], 1);
    uint32_t stepped[PAIRS + 2];
    stepped[0] = straddle(lower, own[PAIRS - 1]) + p1.from_below;
    for (int i = 0; i < PAIRS; i++) stepped[i + 1] = own[i] + p1.usual;
    stepped[PAIRS + 1] = straddle(own[0], upper) + p1.from_above;

    Levels rebate;
    for (int i = 0; i < PAIRS; i++)
        rebate.pairs[i] =
            excess_pair(ceiling, min_pair(min_pair(stepped[i], stepped[i + 2]), own[i]));
    return rebate;
}

template <int TEAM> LEVELS_FN uint32_t least_of(const Levels &levels)
{
    return least_in_team<TEAM>(least_in_lane(levels));
}
