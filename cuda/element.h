/* For arithmetic that a kernel and its CPU twin share, in headers valid as both C and CUDA. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __CUDACC__
#define ELEMENT_FN static __forceinline__ __host__ __device__
#else
#define ELEMENT_FN static inline __attribute__((always_inline))
#endif

/* Before a short loop, so that its arrays stay in registers. */
#ifdef __CUDA_ARCH__
#define UNROLLED _Pragma("unroll")
#elif defined(__CUDACC__)
#define UNROLLED
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif

/* Marks a CPU twin's hot loop. On x86-64 it is also compiled for AVX2, and the loader picks;
 * aarch64 always has NEON. The loader's choice would run before ThreadSanitizer is ready.
 * A loop that uses fmaf takes VECTORISED_FMA, or each of them may be a call into libm. */
#if !defined(__x86_64__) || defined(__SANITIZE_THREAD__) || defined(__clang__)
#define VECTORISED
#define VECTORISED_FMA
#elif __GNUC__ < 12 /* which cannot pick by level, nor by two features at once */
#define VECTORISED __attribute__((target_clones("avx2", "default")))
#define VECTORISED_FMA __attribute__((target_clones("fma", "default")))
#else
#define VECTORISED __attribute__((target_clones("arch=x86-64-v3", "default")))
#define VECTORISED_FMA VECTORISED
#endif

ELEMENT_FN int min_int(int a, int b) { return a < b ? a : b; }
ELEMENT_FN int max_int(int a, int b) { return a > b ? a : b; }
ELEMENT_FN int abs_int(int a) { return a < 0 ? -a : a; }
ELEMENT_FN int clamp_int(int value, int low, int high)
{
    return min_int(max_int(value, low), high);
}
ELEMENT_FN int divide_up(int value, int divisor) { return (value + divisor - 1) / divisor; }
ELEMENT_FN int round_up(int value, int multiple) { return divide_up(value, multiple) * multiple; }

ELEMENT_FN float float_from_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

ELEMENT_FN uint32_t float_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* The one NaN that results hold: arithmetic makes different ones on different processors. */
ELEMENT_FN float unknown_float(void) { return float_from_bits(0x7fc00000U); }

ELEMENT_FN int count_bits(uint32_t word)
{
#ifdef __CUDA_ARCH__
    return __popc(word);
#else
    return __builtin_popcount(word);
#endif
}
