#include "cuda/align/patch.h"
#include "cuda/launch.cuh"

#include <initializer_list>

enum { WARPS = 4, ROWS_EACH = 4, THREADS = WARPS * LANES };

/* All three kernels share this map. A unit is a pixel for the first, a quad for the others.
 *   grid     one block for each tile of 32 units x 16 rows
 *   warp     32 adjacent units, in each of 4 rows that are 4 apart */
static dim3 grid_for(const Image &image, int unit)
{
    return dim3(divide_up(image.width, LANES * unit), divide_up(image.height, WARPS * ROWS_EACH));
}

template <typename Body>
static __forceinline__ __device__ void for_each_unit(const Image &image, int unit, Body body)
{
    const int x = (blockIdx.x * LANES + threadIdx.x) * unit;
    const int end = min(int(blockIdx.y + 1) * WARPS * ROWS_EACH, image.height);
    if (x >= image.width) return;
#pragma unroll 1
    for (int y = blockIdx.y * WARPS * ROWS_EACH + threadIdx.y; y < end; y += WARPS) body(x, y);
}

/* Lets the compiler drop the lens models, for the usual rig in which neither camera distorts. */
template <bool PINHOLES> static __forceinline__ __device__ Align specialised(Align align)
{
    if (PINHOLES) {
        align.depth.rays = nullptr;
        align.color.model = SACCADE_LENS_PINHOLE;
    }
    return align;
}

/* draw_patches: z_buffer = the nearest depth that lands on each colour pixel.
 *   bytes    the depth once; the z-buffer through L2, where a warp's atomics fall on a few lines.
 *            A minimum does not depend on the order, so the result is always the same. */
template <bool PINHOLES>
static __global__ void __launch_bounds__(THREADS) draw_patches(Align any, Image depth)
{
    const Align align = specialised<PINHOLES>(any);
    for_each_unit(depth, 1, [&](int x, int y) {
        draw_patch(&align, x, y, depth_at(&align.depth, &depth, x, y));
    });
}

/* resolve_depth: aligned = the z-buffer, in the depth's format.
 *   bytes    each once */
static __global__ void __launch_bounds__(THREADS) resolve_depth(Align align, Image aligned)
{
    for_each_unit(aligned, QUAD, [&](int x, int y) { resolve_quad(&align, &aligned, x, y); });
}

/* gather_color: aligned_color = the colour of each depth pixel that the colour camera sees.
 *   bytes    the depth, the z-buffer, the picture and the result, about once each */
template <bool PINHOLES, SaccadeFormat FORMAT>
static __global__ void __launch_bounds__(THREADS) gather_color(Align any, AlignImages images)
{
    const Align align = specialised<PINHOLES>(any);
    for_each_unit(images.depth, QUAD,
                  [&](int x, int y) { color_quad(&align, &images, FORMAT, x, y); });
}

static bool has_pinholes(const Align *align)
{
    return !align->depth.rays && align->color.model == SACCADE_LENS_PINHOLE;
}

static auto draw_kernel(const Align *align)
{
    return has_pinholes(align) ? draw_patches<true> : draw_patches<false>;
}

static auto gather_kernel(const Align *align, SaccadeFormat color)
{
#define GATHER(format)                                                                             \
    (has_pinholes(align) ? gather_color<true, format> : gather_color<false, format>)
    return FOR_PICTURE_FORMAT(color, GATHER);
}

static Align *create(Stream *stream, const AlignSettings *settings, Error *err)
{
    Align *align = align_create(stream, settings, err);
    if (!align) return nullptr;
    for (const SaccadeFormat format : {SACCADE_GREY8, SACCADE_GREY16, SACCADE_RGB8})
        if (!load_kernel(gather_kernel(align, format), 0, err)) return nullptr;
    return load_kernel(draw_kernel(align), 0, err) && load_kernel(resolve_depth, 0, err) ? align
                                                                                         : nullptr;
}

static bool run(Align *align, const AlignImages *images, Error *err)
{
    const cudaStream_t stream = native(align->stream);
    const dim3 block(LANES, WARPS);
    if (!stream_fill(align->stream, align->z_buffer.data, Z_EMPTY_BYTE,
                     image_bytes(&align->z_buffer), err))
        return false;
    const auto draw = draw_kernel(align);
    draw<<<grid_for(images->depth, 1), block, 0, stream>>>(*align, images->depth);
    if (!launched("draw_patches", err)) return false;
    if (images->aligned_depth.data) {
        resolve_depth<<<grid_for(images->aligned_depth, QUAD), block, 0, stream>>>(
            *align, images->aligned_depth);
        if (!launched("resolve_depth", err)) return false;
    }
    if (!images->aligned_color.data) return true;
    const auto gather = gather_kernel(align, images->color.format);
    gather<<<grid_for(images->depth, QUAD), block, 0, stream>>>(*align, *images);
    return launched("gather_color", err);
}

extern "C" const AlignKernels align_cuda = {create, run};
