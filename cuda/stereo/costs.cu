/* The costs on the GPU; costs.h has the formulas. */
#include "base/limits.h"
#include "cuda/launch.cuh"
#include "cuda/stereo/costs.h"
#include "cuda/stereo/steps.h"

enum { THREADS = 128 };

/* measure_tone: the left image's darkest and brightest cell, in every eighth row.
 *   grid     one block per sampled row; its threads stride along the row
 *   bytes    an eighth of the image, and two atomics a warp */
static __global__ void measure_tone(const Workspace work, const Image left)
{
    ToneRange range = {UINT32_MAX, UINT32_MAX};
    for (int column = threadIdx.x; column < work.columns; column += THREADS)
        widen_tone_range(&work, &left, column, blockIdx.x * TONE_ROW_STEP, &range);
    for (int distance = 1; distance < LANES; distance *= 2) {
        range.darkest = min(range.darkest, __shfl_xor_sync(ALL_LANES, range.darkest, distance));
        range.brightest_inverted =
            min(range.brightest_inverted,
                __shfl_xor_sync(ALL_LANES, range.brightest_inverted, distance));
    }
    if (threadIdx.x % LANES != 0) return;
    atomicMin(&work.tone->darkest, range.darkest);
    atomicMin(&work.tone->brightest_inverted, range.brightest_inverted);
}

/* describe_pixels: the census, slope and grey planes of both eyes.
 *   grid     x: 128 columns; y: 16 rows; z: the eye
 *   lane     one column. It walks down with its 5x5 window in registers, loading a new row of 5
 *   bytes    per pixel 1 or 2 in, and 3 out */
enum { DESCRIBE_ROWS = 16 };

template <SaccadeFormat FORMAT>
static __global__ void describe_pixels(const Workspace work, const Image left, const Image right)
{
    Image image = blockIdx.z ? right : left;
    image.format = FORMAT;
    const EyePlanes eye = blockIdx.z ? work.eyes[1] : work.eyes[0];
    const int x = blockIdx.x * THREADS + threadIdx.x;
    const int top = blockIdx.y * DESCRIBE_ROWS;
    if (x >= image.width) return;
    const Tone tone = tone_of(*work.tone);

    int samples[DESCRIBE_ROWS + 2 * REACH][WINDOW];
#pragma unroll
    for (int v = 0; v < DESCRIBE_ROWS + 2 * REACH; v++)
        for (int u = 0; u < WINDOW; u++)
            samples[v][u] = sample_at(&image, clamp_int(x + u - REACH, 0, image.width - 1),
                                      clamp_int(top + v - REACH, 0, image.height - 1));
#pragma unroll
    for (int v = 0; v < DESCRIBE_ROWS; v++) {
        if (top + v >= image.height) return;
        const int *around[WINDOW];
        for (int i = 0; i < WINDOW; i++) around[i] = &samples[v + i][REACH];
        const int at = (top + v) * work.plane_pitch + x;
        eye.census[at] = census_of(around);
        eye.slope[at] = slope_of(tone, around);
        eye.grey[at] = grey_of(tone, around[REACH][0]);
    }
}

/* survey_cells: each cell's look and jump penalties. One thread per cell, a row to blockIdx.y. */
static __global__ void survey_cells(const Workspace work)
{
    const int column = blockIdx.x * THREADS + threadIdx.x;
    if (column < work.padded_columns) survey_cell(&work, column, blockIdx.y);
}

/* match_cells: the cost volume.
 *   grid     x: a span of 256 pixels; y: a row of cells
 *   block    stages the span's left cells, and a right cell at every pixel that they can match
 *   thread   a chunk of 16 pixels by a block of 16 levels. Those 256 pairs lie on only 31 right
 *            cells, which it holds in registers:
 *
 *                right chunk c - b - 1 | right chunk c - b         left chunk c, level block b
 *                0 1 . . . . . . .  15 | 16  . . . . . . 31        pixel i, level l: 16 + i - l
 *
 *   memory   neighbouring threads take neighbouring level blocks, so a cell's costs leave together
 *   bytes    per cell about 20 in, and `levels` out
 *   barrier  one: threads read cells that others have staged */
enum {
    CHUNK = 16,
    SPAN_CHUNKS = 16,
    SPAN = SPAN_CHUNKS * CHUNK,
    MAX_RIGHT_CHUNKS = SPAN_CHUNKS + MAX_DISPARITIES / CHUNK,
};
static_assert(static_cast<int>(CHUNK) == LEVEL_BLOCK, "a level block shifts by a whole chunk");

/* A byte for each of a cell's four pixels. */
struct alignas(8) Description {
    uint32_t census, slopes;
};

struct alignas(16) LeftCell {
    Description description;
    uint32_t keep; /* masks four costs after they are halved together; 0 if it is not usable */
};

/* 144 bytes, which also spreads neighbouring chunks over the banks. */
struct alignas(16) RightChunk {
    Description cells[CHUNK];
    uint32_t usable; /* a bit for each */
};

static __device__ Description describe_cell(const Workspace &work, int eye, int x, int y)
{
    return {cell_bytes(&work, work.eyes[eye].census, x, y),
            cell_bytes(&work, work.eyes[eye].slope, x, y)};
}

static __device__ void stage_right(const Workspace &work, int first_x, int row, RightChunk *chunks)
{
    for (int i = threadIdx.x; i < round_up(SPAN + work.levels, LANES); i += THREADS) {
        const int x = first_x + i;
        const uint32_t usable =
            __ballot_sync(ALL_LANES, row < work.rows && right_is_usable(&work, x, row));
        chunks[i / CHUNK].cells[i % CHUNK] =
            describe_cell(work, 1, max(x, 0), row * work.settings.step);
        if (i % CHUNK == 0) chunks[i / CHUNK].usable = usable >> i % LANES & 0xffff;
    }
}

/* The level of each byte of a block's word: the inverse of cost_offset(). */
static __device__ constexpr int level_at(int word, int byte)
{
    return 2 * word + byte % 2 + byte / 2 * 8;
}

/* `window[-l]` is the right cell of level l, and bit l of `usable` says whether it is. */
static __device__ __forceinline__ uint4 block_costs(const LeftCell &left, const Description *window,
                                                    uint32_t usable)
{
    uint32_t words[4];
#pragma unroll
    for (int word = 0; word < 4; word++) {
        uint32_t bits = 0;
        uint32_t slopes = 0;
#pragma unroll
        for (int byte = 3; byte >= 0; byte--) {
            const Description right = window[-level_at(word, byte)];
            bits = bits * 256 + __popc(left.description.census ^ right.census);
            slopes = slopes * 256 + __vsadu4(left.description.slopes, right.slopes);
        }
        words[word] = (bits * CENSUS_WEIGHT + slopes) >> 1 & left.keep;
    }
    if (usable != 0xffff && left.keep) {
#pragma unroll
        for (int word = 0; word < 4; word++) {
            uint32_t outside = 0;
            for (int byte = 0; byte < 4; byte++)
                outside |= (~usable >> level_at(word, byte) & 1) << 8 * byte;
            words[word] = (words[word] & ~(outside * 0xff)) | outside * OUTSIDE_COST;
        }
    }
    return make_uint4(words[0], words[1], words[2], words[3]);
}

template <int STEP>
static __global__ void __launch_bounds__(THREADS) match_cells(const Workspace work)
{
    __shared__ LeftCell left[SPAN / STEP];
    __shared__ RightChunk right[MAX_RIGHT_CHUNKS];
    const int row = blockIdx.y;
    const int first_x = blockIdx.x * SPAN;
    const int first_cell = cell_index(&work, first_x / STEP, row);
    const int cells = min(SPAN / STEP, work.padded_columns - first_x / STEP);
    const int blocks = work.levels / LEVEL_BLOCK;

    for (int i = threadIdx.x; i < cells; i += THREADS)
        left[i] = {describe_cell(work, 0, first_x + i * STEP, row * STEP),
                   work.left_usable[first_cell + i] ? 0x7f7f7f7fU : 0};
    stage_right(work, first_x - work.settings.min_disparity - work.levels, row, right);
    __syncthreads();

    for (int task = threadIdx.x; task < cells * STEP / CHUNK * blocks; task += THREADS) {
        const int chunk = task / blocks;
        const int block = task % blocks;
        const RightChunk *pair = &right[chunk - block + blocks - 1];
        Description window[2 * CHUNK];
#pragma unroll
        for (int i = 0; i < 2 * CHUNK; i++) window[i] = pair[i / CHUNK].cells[i % CHUNK];
        const uint32_t usable_mirrored = __brev(pair[0].usable | pair[1].usable << CHUNK);

        const int cell = chunk * CHUNK / STEP;
        uint4 *out = reinterpret_cast<uint4 *>(work.costs) +
                     static_cast<size_t>(first_cell + cell) * blocks + block;
#pragma unroll
        for (int i = 0; i < CHUNK; i += STEP, out += blocks)
            *out = block_costs(left[cell + i / STEP], &window[CHUNK + i],
                               usable_mirrored >> (CHUNK - 1 - i) & 0xffff);
    }
}

static auto describe_kernel(const StereoSettings &settings)
{
    return settings.format == SACCADE_GREY8 ? describe_pixels<SACCADE_GREY8>
                                            : describe_pixels<SACCADE_GREY16>;
}

static auto match_kernel(const StereoSettings &settings)
{
    return settings.step == 1 ? match_cells<1> : match_cells<2>;
}

bool stereo_prepare_costs_cuda(const Stereo *stereo, Error *err)
{
    const StereoSettings &settings = stereo->work.settings;
    return load_kernel(measure_tone, 0, err) && load_kernel(describe_kernel(settings), 0, err) &&
           load_kernel(survey_cells, 0, err) && load_kernel(match_kernel(settings), 0, err);
}

bool stereo_costs_cuda(const Stereo *stereo, const Image *left, const Image *right, Error *err)
{
    const Workspace &work = stereo->work;
    const cudaStream_t stream = native(stereo->stream);
    const dim3 pixels(divide_up(left->width, THREADS), divide_up(left->height, DESCRIBE_ROWS), 2);
    const dim3 cells(divide_up(work.padded_columns, THREADS), work.padded_rows);
    const dim3 spans(divide_up(work.padded_columns * work.settings.step, SPAN), work.padded_rows);
    measure_tone<<<divide_up(work.rows, TONE_ROW_STEP), THREADS, 0, stream>>>(work, *left);
    describe_kernel(work.settings)<<<pixels, THREADS, 0, stream>>>(work, *left, *right);
    survey_cells<<<cells, THREADS, 0, stream>>>(work);
    match_kernel(work.settings)<<<spans, THREADS, 0, stream>>>(work);
    return launched("stereo's costs", err);
}
