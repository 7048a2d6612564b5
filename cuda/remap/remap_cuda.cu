#include "cuda/launch.cuh"
#include "cuda/remap/remap.h"

#include <initializer_list>

enum { QUADS_ACROSS = 32, THREADS_DOWN = 4, ROWS_EACH = 4 };

/* remap_tiles: to = from, read where the map says.
 *   grid     one block for each tile of 128 x 16 pixels, whose source stays in L1
 *   warp     128 pixels of one row, so that its lanes read different banks of L1
 *   thread   4 adjacent pixels, in each of 4 rows that are 4 apart
 *   bytes    each image once, and at most half a byte a pixel for a usual map */
template <SaccadeFormat FORMAT>
static __global__ void __launch_bounds__(QUADS_ACROSS *THREADS_DOWN)
    remap_tiles(Map map, Image from, Image to)
{
    const int x = (blockIdx.x * QUADS_ACROSS + threadIdx.x) * QUAD;
    const int end = min(int(blockIdx.y + 1) * THREADS_DOWN * ROWS_EACH, to.height);
    if (x >= to.width) return;
    to.format = FORMAT;
    for (int y = blockIdx.y * THREADS_DOWN * ROWS_EACH + threadIdx.y; y < end; y += THREADS_DOWN)
        remap_quad(&map, &from, &to, FORMAT, x, y);
}

#define REMAP_TILES(format) remap_tiles<format>

static Remap *create(Stream *stream, const Map *map, Error *err)
{
    for (const SaccadeFormat format : {SACCADE_GREY8, SACCADE_GREY16, SACCADE_RGB8})
        if (!load_kernel(FOR_PICTURE_FORMAT(format, REMAP_TILES), 0, err)) return nullptr;
    return remap_create(stream, map, err);
}

static bool run(Remap *remap, const Image *from, const Image *to, Error *err)
{
    const dim3 grid(divide_up(to->width, QUADS_ACROSS * QUAD),
                    divide_up(to->height, THREADS_DOWN * ROWS_EACH));
    const auto kernel = FOR_PICTURE_FORMAT(from->format, REMAP_TILES);
    kernel<<<grid, dim3(QUADS_ACROSS, THREADS_DOWN), 0, native(remap->stream)>>>(remap->map, *from,
                                                                                 *to);
    return launched("remap_tiles", err);
}

extern "C" const RemapKernels remap_cuda = {create, run};
