#include "cuda/launch.cuh"
#include "cuda/stereo/pixels.h"
#include "cuda/stereo/steps.h"

/* write_gaps: the outputs; pixels.h has the rule.
 *   grid     one block per 16x8 gaps, and one thread per gap
 *   warp     16x2 gaps, because a compact warp is less often held up by a depth edge
 *   bytes    per gap 4 of estimates in, and its pixels out; at depth edges, greys too */
enum { BLOCK_COLUMNS = 16, BLOCK_ROWS = 8 };

template <int STEP>
static __global__ void write_gaps(const Workspace work, const StereoOutputs outputs)
{
    const int column = blockIdx.x * BLOCK_COLUMNS + threadIdx.x;
    const int row = blockIdx.y * BLOCK_ROWS + threadIdx.y;
    if (column <= work.columns && row <= work.rows) write_gap(&work, &outputs, STEP, column, row);
}

static auto gap_kernel(const StereoSettings &settings)
{
    return settings.step == 1 ? write_gaps<1> : write_gaps<2>;
}

static Stereo *create(Stream *stream, const StereoSettings *settings, Error *err)
{
    Stereo *stereo = stereo_allocate(stream, settings, err);
    const bool ready = stereo && stereo_prepare_costs_cuda(stereo, err) &&
                       stereo_prepare_paths_cuda(stereo, err) && stereo_prepare_filters_cuda(err) &&
                       load_kernel(gap_kernel(*settings), 0, err);
    return ready ? stereo : nullptr;
}

static bool run(Stereo *stereo, const Image *left, const Image *right, const StereoOutputs *outputs,
                Error *err)
{
    if (!stereo_check_images(stereo, left, right, outputs, err) ||
        !stereo_costs_cuda(stereo, left, right, err) || !stereo_paths_cuda(stereo, err) ||
        !stereo_filters_cuda(stereo, err))
        return false;
    const Workspace &work = stereo->work;
    const dim3 blocks(work.columns / BLOCK_COLUMNS + 1, work.rows / BLOCK_ROWS + 1);
    gap_kernel(
        work.settings)<<<blocks, dim3(BLOCK_COLUMNS, BLOCK_ROWS), 0, native(stereo->stream)>>>(
        work, *outputs);
    return launched("stereo's pixels", err);
}

extern "C" const StereoKernels stereo_cuda = {create, run};
