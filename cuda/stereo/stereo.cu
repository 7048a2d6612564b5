#include "cuda/launch.cuh"
#include "cuda/stereo/pixels.h"
#include "cuda/stereo/steps.h"

/* write_pixels: the outputs; pixels.h has the rule.
 *   grid     one block per 32x8 pixels, and one thread per pixel
 *   bytes    per pixel, 1 of estimates in and the outputs out; at depth edges, greys too */
enum { BLOCK_ROWS = 8 };

static __global__ void write_pixels(const Workspace work, const StereoOutputs outputs)
{
    const int x = blockIdx.x * LANES + threadIdx.x;
    const int y = blockIdx.y * BLOCK_ROWS + threadIdx.y;
    if (x < work.settings.width && y < work.settings.height) write_pixel(&work, &outputs, x, y);
}

static Stereo *create(Stream *stream, const StereoSettings *settings, Error *err)
{
    Stereo *stereo = stereo_allocate(stream, settings, err);
    const bool ready = stereo && stereo_prepare_costs_cuda(stereo, err) &&
                       stereo_prepare_paths_cuda(stereo, err) && stereo_prepare_filters_cuda(err) &&
                       load_kernel(write_pixels, 0, err);
    return ready ? stereo : nullptr;
}

static bool run(Stereo *stereo, const Image *left, const Image *right, const StereoOutputs *outputs,
                Error *err)
{
    if (!stereo_begin_frame(stereo, left, right, outputs, err) ||
        !stereo_costs_cuda(stereo, left, right, err) || !stereo_paths_cuda(stereo, err) ||
        !stereo_filters_cuda(stereo, err))
        return false;
    const dim3 blocks(divide_up(left->width, LANES), divide_up(left->height, BLOCK_ROWS));
    write_pixels<<<blocks, dim3(LANES, BLOCK_ROWS), 0, native(stereo->stream)>>>(stereo->work,
                                                                                 *outputs);
    return launched("stereo's pixels", err);
}

extern "C" const StereoKernels stereo_cuda = {create, run};
