/* The pixels on the GPU; pixels.h has the rule.
 *
 * write_gaps:
 *   grid     one block per 32x16 gaps
 *   thread   first four gaps, if their cells agree. The others are slow and scattered, so they go
 *            on a list, which the first warps then share. Last, a few pixels
 *   memory   shared: the block's pixels, so that they leave in whole rows
 *   bytes    per gap 4 of estimates in, and its pixels out; at depth edges, greys too
 *   barrier  three: the list is emptied, then filled, then read; the pixels are read last */
#include "cuda/launch.cuh"
#include "cuda/stereo/pixels.h"
#include "cuda/stereo/steps.h"

enum { COLUMNS = 32, ROWS = 16, GAPS = COLUMNS * ROWS, WARPS = 4, THREADS = COLUMNS * WARPS };

enum { RESIDENT_BLOCKS = 8 }; /* to an SM: as many as the registers allow without spilling */

template <int STEP> struct PixelTile {
    float disparities[ROWS * STEP][COLUMNS * STEP];
    uint8_t confidences[ROWS * STEP][COLUMNS * STEP];

    __device__ void put(unsigned gap, const Pixel *pixels)
    {
        for (int own = 0; own < 4; own++) {
            if (!has_pixel(STEP, own)) continue;
            const int x = pixel_x(STEP, gap % COLUMNS, own) + STEP - 1;
            const int y = pixel_y(STEP, gap / COLUMNS, own) + STEP - 1;
            disparities[y][x] = pixels[own].disparity;
            confidences[y][x] = pixels[own].confidence;
        }
    }
};

template <int STEP>
static __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    write_gaps(const Workspace work, const StereoOutputs outputs)
{
    __shared__ PixelTile<STEP> tile;
    __shared__ uint16_t divided[GAPS];
    __shared__ int count;
    const auto column_of = [](unsigned gap) -> int { return blockIdx.x * COLUMNS + gap % COLUMNS; };
    const auto row_of = [](unsigned gap) -> int { return blockIdx.y * ROWS + gap / COLUMNS; };
    if (threadIdx.x == 0) count = 0;
    __syncthreads();

    Gap gap;
    Pixel pixels[4];
#pragma unroll
    for (int first = 0; first < GAPS; first += THREADS) {
        const unsigned own = first + threadIdx.x;
        if (load_gap(&work, min(column_of(own), work.columns), min(row_of(own), work.rows), &gap)) {
            spread_gap(&work, &gap, STEP, pixels);
            tile.put(own, pixels);
        } else if (column_of(own) <= work.columns && row_of(own) <= work.rows) {
            divided[atomicAdd(&count, 1)] = own;
        }
    }
    __syncthreads();

#pragma unroll 1
    for (int i = threadIdx.x; i < count; i += THREADS) {
        const unsigned listed = divided[i];
        load_gap(&work, column_of(listed), row_of(listed), &gap);
        split_gap(&work, &gap, STEP, column_of(listed), row_of(listed), pixels);
        tile.put(listed, pixels);
    }
    __syncthreads();

#pragma unroll
    for (int i = 0; i < STEP * STEP * ROWS / WARPS; i++) {
        /* The tile starts STEP - 1 pixels early. Leaving that one till last aligns the stores. */
        const int u = (threadIdx.x % COLUMNS + i % STEP * COLUMNS + STEP - 1) % (COLUMNS * STEP);
        const int v = threadIdx.x / COLUMNS + i / STEP * WARPS;
        const int x = blockIdx.x * COLUMNS * STEP + u + 1 - STEP;
        const int y = blockIdx.y * ROWS * STEP + v + 1 - STEP;
        if (is_in_image(&work, x, y))
            write_pixel(&work, &outputs, {tile.disparities[v][u], tile.confidences[v][u]}, x, y);
    }
}

static auto gap_kernel(const StereoSettings &settings)
{
    return settings.step == 1 ? write_gaps<1> : write_gaps<2>;
}

bool stereo_prepare_pixels_cuda(const Stereo *stereo, Error *err)
{
    return load_kernel(gap_kernel(stereo->work.settings), 0, err);
}

bool stereo_pixels_cuda(const Stereo *stereo, const StereoOutputs *outputs, Error *err)
{
    const Workspace &work = stereo->work;
    const dim3 blocks(work.columns / COLUMNS + 1, work.rows / ROWS + 1);
    gap_kernel(work.settings)<<<blocks, THREADS, 0, native(stereo->stream)>>>(work, *outputs);
    return launched("stereo's pixels", err);
}
