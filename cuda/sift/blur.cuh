/* A Gaussian blur on the tensor cores, as two products with a banded matrix of its taps.
 *
 * Everything is made of 8 x 8 blocks of half floats. A warp holds a block in one register: lane
 * 4 * g + t has row g, columns 2t and 2t + 1. The band's block d places right of the diagonal has
 * the tap for 8d + column - row, and blocks more than REACH places from it are zero.
 *
 *   down     strip[16][64 + 16 REACH] = band * base     base comes from shared memory
 *   across   level[16][64]            = strip * band    strip never leaves the registers */
#pragma once

#include "cuda/launch.cuh"
#include "cuda/sift/scale_space.h"

#include <cuda_fp16.h>

enum {
    BLOCK_SIDE = 8,
    STRIP_ROWS = 16,
    STRIP_BLOCKS = 8, /* across */
    MAX_REACH = SIFT_MAX_RADIUS / BLOCK_SIDE,
};

typedef struct Band {
    __half2 blocks[2 * MAX_REACH + 1][LANES];
} Band;

/* A lane's part of 16 x 8 sums: two columns of row g, and the same two of row g + 8. */
typedef struct Sums {
    float2 upper, lower;
} Sums;

typedef struct Blocks {
    __half2 upper, lower;
} Blocks;

static inline Band band_of(const SiftBlur *blur)
{
    Band band;
    for (int block = 0; block <= 2 * MAX_REACH; block++)
        for (int lane = 0; lane < LANES; lane++) {
            float taps[2];
            for (int i = 0; i < 2; i++) {
                const int distance =
                    abs_int((block - MAX_REACH) * BLOCK_SIDE + lane % 4 * 2 + i - lane / 4);
                taps[i] = distance <= blur->radius ? blur->taps[distance] : 0;
            }
            band.blocks[block][lane] = __floats2half2_rn(taps[0], taps[1]);
        }
    return band;
}

static __device__ __forceinline__ uint32_t word_of(__half2 pair)
{
    return reinterpret_cast<const uint32_t &>(pair);
}

static __device__ __forceinline__ __half2 pair_of(uint32_t word)
{
    return reinterpret_cast<const __half2 &>(word);
}

/* sums += a * transposed b */
static __device__ __forceinline__ void multiply(Sums &sums, Blocks a, __half2 b)
{
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, "
        "{%0,%1,%2,%3};"
        : "+f"(sums.upper.x), "+f"(sums.upper.y), "+f"(sums.lower.x), "+f"(sums.lower.y)
        : "r"(word_of(a.upper)), "r"(word_of(a.lower)), "r"(word_of(b)));
}

/* Two of those, in one instruction from sm_80 on. */
static __device__ __forceinline__ void multiply_two(Sums &sums, Blocks a0, __half2 b0, Blocks a1,
                                                    __half2 b1)
{
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
        "{%0,%1,%2,%3};"
        : "+f"(sums.upper.x), "+f"(sums.upper.y), "+f"(sums.lower.x), "+f"(sums.lower.y)
        : "r"(word_of(a0.upper)), "r"(word_of(a0.lower)), "r"(word_of(a1.upper)),
          "r"(word_of(a1.lower)), "r"(word_of(b0)), "r"(word_of(b1)));
#else
    multiply(sums, a0, b0);
    multiply(sums, a1, b1);
#endif
}

/* 16 x 16 samples as two columns of two blocks, each block transposed. Lane i gives the address of
 * row i % 16, column i / 16 * 8. */
static __device__ __forceinline__ void load_transposed(const __half *row, Blocks columns[2])
{
    uint32_t words[4];
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"((uint32_t)__cvta_generic_to_shared(row)));
    columns[0] = {pair_of(words[0]), pair_of(words[1])};
    columns[1] = {pair_of(words[2]), pair_of(words[3])};
}

static __device__ __forceinline__ __half2 round_pair(float2 sums)
{
    return __floats2half2_rn(sift_round(sums.x), sift_round(sums.y));
}

/* Blurs the 16 x 64 samples from `corner` on, in shared memory whose rows are PITCH apart. */
template <int REACH, int PITCH>
static __device__ __forceinline__ void blur_strip(const __half *corner, const Band *band, int lane,
                                                  Sums level[STRIP_BLOCKS])
{
    __half2 taps[2 * REACH + 3]; /* taps[1 + i] is i places right of the band's left edge */
    taps[0] = taps[2 * REACH + 2] = pair_of(0);
#pragma unroll
    for (int i = 0; i <= 2 * REACH; i++) taps[1 + i] = band->blocks[MAX_REACH - REACH + i][lane];

    const __half *first =
        corner + (lane % 16 - REACH * BLOCK_SIDE) * PITCH + (lane / 16 - REACH) * BLOCK_SIDE;
    Blocks strip[STRIP_BLOCKS + 2 * REACH];
#pragma unroll
    for (int x = 0; x < STRIP_BLOCKS + 2 * REACH; x += 2) {
        Sums sums[2] = {};
#pragma unroll
        for (int y = 0; y <= 2 * REACH; y += 2) {
            Blocks base[2];
            load_transposed(first + (y * PITCH + x) * BLOCK_SIDE, base);
            for (int i = 0; i < 2; i++)
                multiply_two(sums[i], {taps[y + 1], taps[y]}, base[i].upper,
                             {taps[y + 2], taps[y + 1]}, base[i].lower);
        }
        for (int i = 0; i < 2; i++)
            strip[x + i] = {round_pair(sums[i].upper), round_pair(sums[i].lower)};
    }

    /* Of a sum's odd number of blocks, pairs start at even x, where their registers are aligned. */
#pragma unroll
    for (int x = 0; x < STRIP_BLOCKS; x++) {
        const int single = x % 2 ? 0 : 2 * REACH;
        level[x] = {};
        multiply(level[x], strip[x + single], taps[1 + single]);
#pragma unroll
        for (int i = x % 2; i < 2 * REACH; i += 2)
            multiply_two(level[x], strip[x + i], taps[1 + i], strip[x + i + 1], taps[2 + i]);
    }
}
