/* The lines on the GPU; lines.h has the rules.
 *
 * follow_lines:
 *   grid     one block per 64x16 pixels
 *   thread   first the cell at 2x2 of those, which goes on the block's list for each line that it
 *            seeds. Seeds are few and come in clusters, so the list spreads them over the warps
 *   warp     then one line at a time, with a lane for each of its cells
 *   bytes    per cell 4 in; per cell of a line a ballot, a look and a cost;
 *            per cell taken, the 3x3 ballots
 *   barrier  two: the list is emptied before it is filled, and filled before it is read */
#include "cuda/stereo/lines.h"
#include "cuda/stereo/steps.h"
#include "cuda/warp.cuh"

static_assert(static_cast<int>(LINE_CELLS) == LANES, "a warp follows a line");
static_assert(2 * SIDE_REACH <= FRAME && 2 * DROPPED_RUN <= FRAME, "lines stay in the frame");

enum { WARPS = 8 };

struct Seed {
    uint8_t x, y, direction; /* within the block */
};

static __device__ Line line_of(const Workspace &work, Seed seed)
{
    return line_from(&work, (blockIdx.x * LANES + seed.x) * line_stride(&work),
                     (blockIdx.y * WARPS + seed.y) * line_stride(&work), seed.direction);
}

static __device__ void follow_line(const Workspace &work, const Line &line)
{
    const int along = threadIdx.x + 1;
    const int score = warp_running_sum(score_along(&work, &line, along), threadIdx.x);
    if (along <= length_earned(&work, &line, warp_max(end_key(score, along))))
        take_cell(&work, &line, along);
}

static __global__ void follow_lines(const Workspace work)
{
    __shared__ Seed seeds[WARPS * LANES * DIRECTIONS];
    __shared__ int count;
    if (threadIdx.x == 0 && threadIdx.y == 0) count = 0;
    __syncthreads();
    if (2 * (blockIdx.x * LANES + threadIdx.x) < work.settings.width &&
        2 * (blockIdx.y * WARPS + threadIdx.y) < work.settings.height) {
#pragma unroll
        for (uint8_t direction = 0; direction < DIRECTIONS; direction++) {
            const Seed seed = {static_cast<uint8_t>(threadIdx.x), static_cast<uint8_t>(threadIdx.y),
                               direction};
            const Line line = line_of(work, seed);
            if (is_seed(&work, &line)) seeds[atomicAdd(&count, 1)] = seed;
        }
    }
    __syncthreads();
    for (int i = threadIdx.y; i < count; i += WARPS) follow_line(work, line_of(work, seeds[i]));
}

bool stereo_prepare_lines_cuda(Error *err) { return load_kernel(follow_lines, 0, err); }

bool stereo_lines_cuda(const Stereo *stereo, Error *err)
{
    const Workspace &work = stereo->work;
    const dim3 blocks(divide_up(work.settings.width, 2 * LANES),
                      divide_up(work.settings.height, 2 * WARPS));
    follow_lines<<<blocks, dim3(LANES, WARPS), 0, native(stereo->stream)>>>(work);
    return launched("stereo's lines", err);
}
