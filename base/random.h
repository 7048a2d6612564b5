/* Seeded random numbers that are the same on every machine: Steele, Lea and Flood's SplitMix64. */
#pragma once

#include <stdint.h>

static inline uint32_t random_next(uint64_t *state)
{
    uint64_t mixed = *state += UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ (mixed >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ (mixed >> 27)) * UINT64_C(0x94d049bb133111eb);
    return (uint32_t)((mixed ^ (mixed >> 31)) >> 32);
}

/* In 0 .. limit - 1. */
static inline int random_below(uint64_t *state, int limit)
{
    return (int)((uint64_t)random_next(state) * (uint32_t)limit >> 32);
}

/* In [low, high). */
static inline double random_between(uint64_t *state, double low, double high)
{
    return low + (high - low) * (random_next(state) / 4294967296.0);
}
