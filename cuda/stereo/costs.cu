/* The costs on the GPU; costs.h has the formulas. */
#include "base/limits.h"
#include "cuda/launch.cuh"
#include "cuda/stereo/costs.h"
#include "cuda/stereo/steps.h"

enum { THREADS = 128 };

/* Every lane gets the total. */
static __device__ Exposure warp_total(Exposure own)
{
    for (int distance = 1; distance < LANES; distance *= 2) {
        const auto other = [&](int value) { return __shfl_xor_sync(ALL_LANES, value, distance); };
        add_exposure(&own, {other(own.darkest), other(own.brightest), other(own.quantum),
                            other(own.cells), other(own.logs)});
    }
    return own;
}

/* The first thread gets the total. It has a barrier, before it adds up the warps. */
static __device__ Exposure block_total(Exposure own)
{
    __shared__ Exposure of_warps[THREADS / LANES];
    own = warp_total(own);
    if (threadIdx.x % LANES == 0) of_warps[threadIdx.x / LANES] = own;
    __syncthreads();
    for (int warp = 1; warp < THREADS / LANES; warp++) add_exposure(&own, of_warps[warp]);
    return own;
}

/* measure_rows: the exposure of every sixteenth row of the left image.
 *   grid     one block per measured row; its threads stride along the row */
static __global__ void measure_rows(const Workspace work, const Image left)
{
    Exposure seen = no_exposure();
    for (int x = 2 * threadIdx.x; x < left.width; x += 2 * THREADS)
        add_exposure(&seen, cell_exposure(&work, &left, x, blockIdx.x * TONE_ROW_STEP));
    seen = block_total(seen);
    if (threadIdx.x == 0) work.exposures[blockIdx.x] = seen;
}

/* choose_tone: one block, whose threads stride over those rows. */
static __global__ void choose_tone(const Workspace work)
{
    Exposure seen = no_exposure();
    for (int i = threadIdx.x; i * TONE_ROW_STEP < work.settings.height; i += THREADS)
        add_exposure(&seen, work.exposures[i]);
    seen = block_total(seen);
    if (threadIdx.x == 0) *work.tone = tone_of(seen);
}

/* describe_pixels: the planes of both eyes.
 *   grid     x: 128 columns; y: 32 rows; z: the eye
 *   warp     8 of those rows
 *   lane     4 columns. It walks down with their windows in registers, loading rows of 8 samples
 *   bytes    per pixel 1 or 2 in, and 3 out; 5 at a step of 1 */
enum {
    QUAD = 4,
    DESCRIBE_ROWS = 8,
    DESCRIBE_WARPS = THREADS / LANES,
    QUAD_SAMPLES = QUAD + 2 * REACH
};

/* What sample_at() gives for x - 2 .. x + 5, clamped to the image, in four loads. */
template <typename Pair>
static __device__ __forceinline__ void load_samples(const Image &image, int x, int y, int *samples)
{
    const Pair *row = IMAGE_ROW(const Pair, image, clamp_int(y, 0, image.height - 1));
    for (int i = 0; i < QUAD_SAMPLES; i += 2) {
        const uint32_t pair = row[clamp_int(x - REACH + i, 0, image.width - 1) / 2];
        samples[i] = __byte_perm(pair, 0, sizeof(Pair) == 2 ? 0x4400 : 0x4410);
        samples[i + 1] = __byte_perm(pair, 0, sizeof(Pair) == 2 ? 0x4411 : 0x4432);
    }
    if (x == 0) samples[1] = samples[0];
    for (int i = REACH + 1; i < QUAD_SAMPLES; i++)
        if (x - REACH + i >= image.width) samples[i] = samples[i - 1];
}

/* A Pair holds two samples. */
template <typename Pair, int STEP>
static __global__ void describe_pixels(const Workspace work, const Image left, const Image right)
{
    enum { ROWS = DESCRIBE_ROWS + 2 - STEP }; /* the last cell's lower half may be one more */
    const Image image = blockIdx.z ? right : left;
    const EyePlanes eye = blockIdx.z ? work.eyes[1] : work.eyes[0];
    const int x = (blockIdx.x * LANES + threadIdx.x) * QUAD;
    const int top = (blockIdx.y * DESCRIBE_WARPS + threadIdx.y) * DESCRIBE_ROWS;
    if (x >= image.width || top >= image.height) return;
    const Tone tone = *work.tone;

    int samples[ROWS + 2 * REACH][QUAD_SAMPLES];
#pragma unroll
    for (int v = 0; v < ROWS + 2 * REACH; v++)
        load_samples<Pair>(image, x, top + v - REACH, samples[v]);
    uint32_t above[QUAD] = {};
#pragma unroll
    for (int v = 0; v < ROWS; v++) {
        uint32_t halves[QUAD];
        uint32_t grey = 0;
#pragma unroll
        for (int u = QUAD - 1; u >= 0; u--) {
            const int *around[WINDOW];
            for (int i = 0; i < WINDOW; i++) around[i] = &samples[v + i][REACH + u];
            const uint32_t pixel = describe_pixel(tone, around);
            halves[u] = half_cell(above[u], pixel);
            above[u] = pixel;
            grey = grey * 256 + grey_of(tone, around[REACH][0]);
        }
        const int y = top + v;
        if (v < DESCRIBE_ROWS && y < image.height) {
            uint32_t *quad = reinterpret_cast<uint32_t *>(&eye.grey[y * work.plane_pitch + x]);
            quad[0] = grey;
            if (x + QUAD == image.width) quad[1] = grey >> 24; /* a partial quad holds its own */
        }
        if (v > 0 && (v - 1) % STEP == 0 && y <= image.height)
            *reinterpret_cast<uint4 *>(&eye.halves[(y - 1) / STEP * work.plane_pitch + x]) =
                make_uint4(halves[0], halves[1], halves[2], halves[3]);
    }
}

/* survey_cells: each cell's look and jump penalties.
 *   grid     x: 128 columns of cells; y: 8 rows
 *   lane     one column. It stores last, so that its cells can share the pixels that they load */
enum { SURVEY_ROWS = ROW_ALIGN };

template <int STEP> static __global__ void survey_cells(const Workspace work)
{
    const int column = blockIdx.x * THREADS + threadIdx.x;
    const int top = blockIdx.y * SURVEY_ROWS;
    if (column >= work.padded_columns) return;
    Survey surveys[SURVEY_ROWS];
    int grey_above = cell_grey(&work, 0, column * STEP, max(top - 1, 0) * STEP);
#pragma unroll
    for (int i = 0; i < SURVEY_ROWS; i++) {
        surveys[i] = survey_cell(&work, STEP, column, top + i, grey_above);
        grey_above = surveys[i].look.grey;
    }
    for (int i = 0; i < SURVEY_ROWS; i++) store_survey(&work, column, top + i, surveys[i]);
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
    MATCH_BLOCKS = 5, /* to an SM, which bounds the registers */
    SPAN_CHUNKS = 16,
    SPAN = SPAN_CHUNKS * CHUNK,
    MAX_RIGHT_CHUNKS = SPAN_CHUNKS + MAX_DISPARITIES / CHUNK,
};
static_assert(static_cast<int>(CHUNK) == LEVEL_BLOCK, "a level block shifts by a whole chunk");

struct alignas(16) LeftCell {
    Description description;
    uint32_t keep; /* masks four costs after they are shifted together; 0 if it is not usable */
};

/* 144 bytes, which also spreads neighbouring chunks over the banks. */
struct alignas(16) RightChunk {
    Description cells[CHUNK];
    uint32_t usable; /* a bit for each */
};

/* A thread stages four cells, and four threads put their usable bits together. */
static __device__ void stage_right(const Workspace &work, int first_x, int row, RightChunk *chunks)
{
    for (int i = threadIdx.x * QUAD; i < round_up(SPAN + work.levels, LANES * QUAD);
         i += THREADS * QUAD) {
        Description cells[QUAD];
        uint32_t usable = 0;
        for (int j = 0; j < QUAD; j++) {
            cells[j] = describe_cell(&work, 1, first_x + i + j, row);
            usable |= (right_use(&work, first_x + i + j, row) & RIGHT_SEEN) << j;
        }
        for (int j = 0; j < QUAD; j++) chunks[i / CHUNK].cells[i % CHUNK + j] = cells[j];
        usable <<= i % CHUNK;
        usable |= __shfl_xor_sync(ALL_LANES, usable, 1);
        usable |= __shfl_xor_sync(ALL_LANES, usable, 2);
        if (i % CHUNK == 0) chunks[i / CHUNK].usable = usable;
    }
}

template <int STEP>
static __device__ void stage_left(const Workspace &work, int first_x, int row, int count,
                                  LeftCell *cells)
{
    const uint8_t *usable = work.left_usable + cell_index(&work, first_x / STEP, row);
    for (int i = threadIdx.x; i < count; i += THREADS) {
        cells[i] = {describe_cell(&work, 0, first_x + i * STEP, row),
                    usable[i] * 0x01010101U * (0xff >> cost_shift(STEP))};
    }
}

/* The level of each byte of a block's word: the inverse of cost_offset(). */
static __device__ constexpr int level_at(int word, int byte)
{
    return 2 * word + byte % 2 + byte / 2 * 8;
}

/* `window[-l]` is the right cell of level l, and bit l of `usable` says whether it is. */
template <int STEP>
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
        words[word] = bits * CENSUS_WEIGHT + slopes;
    }
    if (usable != 0xffff) {
#pragma unroll
        for (int word = 0; word < 4; word++) {
            /* Bits 0, 1, 8 and 9 of `missing` go to the foot of the word's four bytes. */
            const uint32_t missing = ~usable >> 2 * word;
            const uint32_t outside = __byte_perm(missing, missing >> 1, 0x5140) & 0x01010101;
            words[word] = (words[word] & ~(outside * 0xff)) | outside * OUTSIDE_COST;
        }
    }
    for (uint32_t &word : words) word = word >> cost_shift(STEP) & left.keep;
    return make_uint4(words[0], words[1], words[2], words[3]);
}

template <int STEP>
static __global__ void __launch_bounds__(THREADS, MATCH_BLOCKS) match_cells(const Workspace work)
{
    __shared__ LeftCell left[SPAN / STEP];
    __shared__ RightChunk right[MAX_RIGHT_CHUNKS];
    const int row = blockIdx.y;
    const int first_x = blockIdx.x * SPAN;
    const int first_cell = cell_index(&work, first_x / STEP, row);
    const int cells = min(SPAN / STEP, work.padded_columns - first_x / STEP);
    const int blocks = work.levels / LEVEL_BLOCK;

    stage_left<STEP>(work, first_x, row, cells, left);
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
            *out = block_costs<STEP>(left[cell + i / STEP], &window[CHUNK + i],
                                     usable_mirrored >> (CHUNK - 1 - i) & 0xffff);
    }
}

static auto describe_kernel(const StereoSettings &settings)
{
    if (settings.format == SACCADE_GREY8)
        return settings.step == 1 ? describe_pixels<uint16_t, 1> : describe_pixels<uint16_t, 2>;
    return settings.step == 1 ? describe_pixels<uint32_t, 1> : describe_pixels<uint32_t, 2>;
}

static auto survey_kernel(const StereoSettings &settings)
{
    return settings.step == 1 ? survey_cells<1> : survey_cells<2>;
}

static auto match_kernel(const StereoSettings &settings)
{
    return settings.step == 1 ? match_cells<1> : match_cells<2>;
}

bool stereo_prepare_costs_cuda(const Stereo *stereo, Error *err)
{
    const StereoSettings &settings = stereo->work.settings;
    return load_kernel(measure_rows, 0, err) && load_kernel(choose_tone, 0, err) &&
           load_kernel(describe_kernel(settings), 0, err) &&
           load_kernel(survey_kernel(settings), 0, err) &&
           load_kernel(match_kernel(settings), 0, err);
}

bool stereo_costs_cuda(const Stereo *stereo, const Image *left, const Image *right, Error *err)
{
    const Workspace &work = stereo->work;
    const cudaStream_t stream = native(stereo->stream);
    const dim3 pixels(divide_up(left->width, LANES * QUAD),
                      divide_up(left->height, DESCRIBE_WARPS * DESCRIBE_ROWS), 2);
    const dim3 cells(divide_up(work.padded_columns, THREADS), work.padded_rows / SURVEY_ROWS);
    const dim3 spans(divide_up(work.padded_columns * work.settings.step, SPAN), work.padded_rows);
    measure_rows<<<divide_up(left->height, TONE_ROW_STEP), THREADS, 0, stream>>>(work, *left);
    choose_tone<<<1, THREADS, 0, stream>>>(work);
    describe_kernel(work.settings)<<<pixels, dim3(LANES, DESCRIBE_WARPS), 0, stream>>>(work, *left,
                                                                                       *right);
    survey_kernel(work.settings)<<<cells, THREADS, 0, stream>>>(work);
    match_kernel(work.settings)<<<spans, THREADS, 0, stream>>>(work);
    return launched("stereo's costs", err);
}
