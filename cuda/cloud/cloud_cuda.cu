#include "cuda/cloud/point.h"
#include "cuda/launch.cuh"

enum { THREADS = 128, ROWS_EACH = 4 };

/* make_points: points = the depth's pixels, in space.
 *   grid     one block for each tile of 128 x 4 points
 *   thread   a column of 4 points, all read before any is written, so that their loads overlap
 *   warp     writes 512 adjacent bytes at a time
 *   bytes    16 out for each point, against 2 to 7 in: 14.7 MB out at 1280x720 */
static __global__ void __launch_bounds__(THREADS)
    make_points(Cloud cloud, Image depth, Image color, Image points)
{
    const int x = blockIdx.x * THREADS + threadIdx.x, top = blockIdx.y * ROWS_EACH;
    if (x >= points.width) return;
    PackedPoint column[ROWS_EACH];
#pragma unroll
    for (int i = 0; i < ROWS_EACH; i++)
        column[i] = point_at(&cloud, &depth, &color, x, min(top + i, points.height - 1));
#pragma unroll
    for (int i = 0; i < ROWS_EACH; i++)
        if (top + i < points.height) IMAGE_ROW(PackedPoint, points, top + i)[x] = column[i];
}

static Cloud *create(Stream *stream, const CloudSettings *settings, Error *err)
{
    return load_kernel(make_points, 0, err) ? cloud_create(stream, settings, err) : nullptr;
}

static bool run(Cloud *cloud, const Image *depth, const Image *color, const Image *points,
                Error *err)
{
    const dim3 grid(divide_up(points->width, THREADS), divide_up(points->height, ROWS_EACH));
    make_points<<<grid, THREADS, 0, native(cloud->stream)>>>(*cloud, *depth, *color, *points);
    return launched("make_points", err);
}

extern "C" const CloudKernels cloud_cuda = {create, run};
