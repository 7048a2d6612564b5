/* The lines on the GPU; lines.h and hiding.h have the rules. */
#include "cuda/stereo/hiding.h"
#include "cuda/stereo/steps.h"
#include "cuda/warp.cuh"

static_assert(static_cast<int>(LINE_CELLS) == LANES, "a warp follows a line");
static_assert(2 * SIDE_REACH <= FRAME && 2 * DROPPED_RUN <= FRAME, "lines stay in the frame");

/* follow_lines:
 *   grid     one block per 64x8 pixels
 *   thread   first the cell at 2x2 of those, which goes on the block's list for each line that it
 *            seeds. Seeds are few and come in clusters, so the list spreads them over the warps.
 *            Then a seed of that list, which it strikes out unless it is promising
 *   warp     then one line at a time, with a lane for each of its cells
 *   bytes    per cell 4 in; per cell of a line a ballot, a look, a cost and its greys
 *   barrier  three: the list is emptied, then filled, then thinned, then read */
enum { WARPS = 4, THREADS = WARPS * LANES, STRUCK_OUT = DIRECTIONS };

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
    const int sides = warp_running_sum(sides_along(&work, &line, along), threadIdx.x);
    if (along <= length_earned(&work, &line, warp_max(end_key(score, sides, along))))
        take_cell(&work, &line, along);
}

static __global__ void follow_lines(const Workspace work)
{
    __shared__ Seed seeds[THREADS * DIRECTIONS];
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
    if (count == 0) return;
    for (int i = threadIdx.y * LANES + threadIdx.x; i < count; i += THREADS) {
        const Line line = line_of(work, seeds[i]);
        if (!is_promising(&work, &line)) seeds[i].direction = STRUCK_OUT;
    }
    __syncthreads();
    for (int i = threadIdx.y; i < count; i += WARPS)
        if (seeds[i].direction != STRUCK_OUT) follow_line(work, line_of(work, seeds[i]));
}

/* find_hidden:
 *   grid     a few blocks for each SM, since only the device knows how many cells were mended
 *   warp     one of those cells at a time, with a lane for every 32nd disparity
 *   bytes    per mended cell, four rows of greys over the range */
enum { HIDING_BLOCKS = 8 };

static __global__ void find_hidden(const Workspace work)
{
    for (int i = threadIdx.y * gridDim.x + blockIdx.x; i < *work.mended_count;
         i += WARPS * gridDim.x) {
        const int reach = hidden_reach(&work, work.mended[i].cell);
        if (threadIdx.x == 0) work.mended[i].hidden_reach = reach;
    }
}

/* forget_hidden: one block for each SM, whose threads stride over the mended cells. */
static __global__ void forget_hidden(const Workspace work)
{
    for (int i = blockIdx.x * THREADS + threadIdx.x; i < *work.mended_count;
         i += THREADS * gridDim.x)
        undo_mending(&work, work.mended[i]);
}

bool stereo_prepare_lines_cuda(Error *err)
{
    return load_kernel(follow_lines, 0, err) && load_kernel(find_hidden, 0, err) &&
           load_kernel(forget_hidden, 0, err);
}

bool stereo_lines_cuda(const Stereo *stereo, Error *err)
{
    const Workspace &work = stereo->work;
    const cudaStream_t stream = native(stereo->stream);
    const dim3 block(LANES, WARPS);
    const dim3 blocks(divide_up(work.settings.width, 2 * LANES),
                      divide_up(work.settings.height, 2 * WARPS));
    follow_lines<<<blocks, block, 0, stream>>>(work);
    const int sms = stereo->stream->device->sms;
    find_hidden<<<HIDING_BLOCKS * sms, block, 0, stream>>>(work);
    forget_hidden<<<sms, THREADS, 0, stream>>>(work);
    return launched("stereo's lines", err);
}
