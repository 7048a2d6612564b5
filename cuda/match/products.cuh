/* Costs from the tensor cores: cost(a, b) = norm(a) + norm(b) + WEIGHT * product(a, b).
 *
 * For bytes that is |a|^2 + |b|^2 - 2 a.b, and for bits popc(a) + popc(b) - 2 popc(a & b).
 * A warp multiplies 16 rows by 8 columns at a time. Its lanes form 8 quads; quad q brings rows q
 * and q + 8 and column q, a quarter of each descriptor in each of its lanes. Which bytes meet in
 * which instruction does not matter to a sum, so a quarter is simply adjacent bytes. Lane t of
 * quad q receives the products of its two rows with columns 2t and 2t + 1. */
#pragma once

#include "cuda/launch.cuh"

enum { QUAD = 4, QUADS = LANES / QUAD };

template <int BYTES> struct alignas(BYTES / QUAD < 16 ? 8 : 16) Quarter {
    uint32_t words[BYTES / QUAD / 4];
};

using Bits = Quarter<SACCADE_ORB_BYTES>;
using Bytes = Quarter<SACCADE_SIFT_BYTES>;

/* Turing multiplies only 8 rows at a time, and has XOR in place of AND: that is the cost itself. */
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
#define TURING 1
#else
#define TURING 0
#endif

template <int BYTES> constexpr int WEIGHT = TURING &&BYTES == SACCADE_ORB_BYTES ? 1 : -2;

template <int BYTES> static __device__ uint32_t add_norm(uint32_t sum, uint32_t word)
{
    if (BYTES == SACCADE_SIFT_BYTES) return __dp4a(word, word, sum);
    return TURING ? sum : sum + __popc(word);
}

/* The cost of 16 bytes, without the tensor cores. */
template <int BYTES> static __device__ uint32_t chunk_cost(uint4 a, uint4 b)
{
    const uint32_t words[][2] = {{a.x, b.x}, {a.y, b.y}, {a.z, b.z}, {a.w, b.w}};
    uint32_t sum = 0;
    for (const uint32_t *pair : words)
        sum = BYTES == SACCADE_ORB_BYTES ? sum + __popc(pair[0] ^ pair[1])
                                         : add_norm<BYTES>(sum, __vabsdiffu4(pair[0], pair[1]));
    return sum;
}

/* Adds to sums[row][column]. */
static __device__ void multiply(uint32_t (&sums)[2][2], const Bytes *rows, const Bytes &column)
{
#if TURING
    for (int k = 0; k < 8; k++)
        for (int row = 0; row < 2; row++)
            asm("mma.sync.aligned.m8n8k16.row.col.s32.u8.u8.s32 {%0,%1}, {%2}, {%3}, {%0,%1};"
                : "+r"(sums[row][0]), "+r"(sums[row][1])
                : "r"(rows[row].words[k]), "r"(column.words[k]));
#else
    for (int k = 0; k < 8; k += 2)
        asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 "
            "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
            : "+r"(sums[0][0]), "+r"(sums[0][1]), "+r"(sums[1][0]), "+r"(sums[1][1])
            : "r"(rows[0].words[k]), "r"(rows[1].words[k]), "r"(rows[0].words[k + 1]),
              "r"(rows[1].words[k + 1]), "r"(column.words[k]), "r"(column.words[k + 1]));
#endif
}

static __device__ void multiply(uint32_t (&sums)[2][2], const Bits *rows, const Bits &column)
{
#if TURING
    for (int k = 0; k < 2; k++)
        for (int row = 0; row < 2; row++)
            asm("mma.sync.aligned.m8n8k128.row.col.s32.b1.b1.s32.xor.popc "
                "{%0,%1}, {%2}, {%3}, {%0,%1};"
                : "+r"(sums[row][0]), "+r"(sums[row][1])
                : "r"(rows[row].words[k]), "r"(column.words[k]));
#else
    asm("mma.sync.aligned.m16n8k256.row.col.s32.b1.b1.s32.and.popc "
        "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+r"(sums[0][0]), "+r"(sums[0][1]), "+r"(sums[1][0]), "+r"(sums[1][1])
        : "r"(rows[0].words[0]), "r"(rows[1].words[0]), "r"(rows[0].words[1]),
          "r"(rows[1].words[1]), "r"(column.words[0]), "r"(column.words[1]));
#endif
}

/* The sum over each aligned run of WIDTH lanes, in all of them. */
template <int WIDTH> static __device__ uint32_t sum_of_lanes(uint32_t value)
{
    for (int step = 1; step < WIDTH; step *= 2) value += __shfl_xor_sync(ALL_LANES, value, step);
    return value;
}
