/* Sums and maxima over a warp. All of its lanes must call these. */
#pragma once

#include "cuda/launch.cuh"

/* The sum of this lane's value and those of the lanes before it. */
static __forceinline__ __device__ uint32_t warp_running_sum(uint32_t value, int lane)
{
#pragma unroll
    for (int distance = 1; distance < LANES; distance *= 2) {
        const uint32_t before = __shfl_up_sync(ALL_LANES, value, distance);
        if (lane >= distance) value += before;
    }
    return value;
}

static __forceinline__ __device__ int warp_sum(int value)
{
#if __CUDA_ARCH__ >= 800
    return __reduce_add_sync(ALL_LANES, value);
#else
    for (int distance = 1; distance < LANES; distance *= 2)
        value += __shfl_xor_sync(ALL_LANES, value, distance);
    return value;
#endif
}

static __forceinline__ __device__ int warp_max(int value)
{
#if __CUDA_ARCH__ >= 800
    return __reduce_max_sync(ALL_LANES, value);
#else
    for (int distance = 1; distance < LANES; distance *= 2)
        value = max(value, __shfl_xor_sync(ALL_LANES, value, distance));
    return value;
#endif
}
