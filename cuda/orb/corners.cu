/* find_corners: lists the candidates of every level, in one launch.
 *   grid     one tile after another, level by level; a block is one warp
 *   warp     a tile 120 pixels wide, which it walks down in chunks of 8 rows
 *   lane     4 columns, whose recent rows stay in registers:
 *
 *              pixels loaded   | 0 1 2 3 | 4 5 6 7 |      from column left - 4 + 4 lane
 *              gradients           1 2 3   4
 *              responses               3   4 5 6          with the next lane's sums, by shuffle
 *
 *            At the end of a chunk the peaks, about 1 pixel in 50, are dealt out one to a lane.
 *   memory   shared: the responses of a chunk and of the row on each side of it
 *   bytes    1 per pixel, plus the overlap of tiles; 10 per candidate
 *   barrier  of the warp, since the lane that is dealt a peak did not compute it */
#include "cuda/orb/corners.h"
#include "cuda/orb/words.cuh"
#include "cuda/warp.cuh"

enum {
    TILE_WIDTH = (LANES - 2) * WORD_PIXELS,
    FIRST_LEFT = ORB_BORDER / WORD_PIXELS * WORD_PIXELS,
    CHUNK_ROWS = 8, /* so that a lane's peaks fill a word */
    WARPS_PER_SM = 16,
};
static_assert(CHUNK_ROWS == 2 * (RESPONSE_REACH + 1), "one chunk must fill a lane's registers");

struct __align__(8) Tile
{
    uint8_t level, chunks;
    uint16_t left, top;
};

struct Tiling {
    Tile *tiles;
    int count;
};

/* What a lane remembers of one of its columns. Index 0 is the older row. */
struct Column {
    float smoothed[2]; /* 1 2 1 across, plus FLOAT_BIAS */
    float gx[BOX_ROWS], gy[BOX_ROWS];
    float boxes[3];
    float responses[2];
};

struct Walk {
    const uint8_t *words[2];
    uint32_t pitch;
    uint32_t pixels[2][2]; /* [row][pair of columns]: the 4 pixels that the pair's gradients need */
    Column columns[WORD_PIXELS];
};

/* A small integer added to this float's bits is added to its value: a conversion for free. */
static constexpr float FLOAT_BIAS = 3 << 22;

/* Weighs three pixels, which are the first or the last three of the word. */
static __device__ float weigh_three(uint32_t pixels, int column, int a, int b, int c, float sum)
{
    const uint32_t weights = pack_bytes(a & 0xff, b & 0xff, c & 0xff, 0) << 8 * (column % 2);
    return __int_as_float(weigh_pixels(pixels, weights, __float_as_int(sum)));
}

/* Takes in a row of pixels, and gives each column's three products summed down. */
static __forceinline__ __device__ void add_row(Walk &walk, int slot, float sums[3][WORD_PIXELS])
{
    const uint32_t word = load_word(walk.words[0]);
    const uint32_t row[2] = {word, __funnelshift_r(word, load_word(walk.words[1]), 16)};
    for (int i = 0; i < 2; i++) walk.words[i] += walk.pitch;
#pragma unroll
    for (int i = 0; i < WORD_PIXELS; i++) {
        Column &column = walk.columns[i];
        float gx = weigh_three(walk.pixels[0][i / 2], i, -1, 0, 1, FLOAT_BIAS);
        gx = weigh_three(walk.pixels[1][i / 2], i, -2, 0, 2, gx);
        gx = weigh_three(row[i / 2], i, -1, 0, 1, gx) - FLOAT_BIAS;
        const float smoothed = weigh_three(row[i / 2], i, 1, 2, 1, FLOAT_BIAS);
        const float gy = smoothed - column.smoothed[0];
        sums[0][i] = sum_down(&column.boxes[0], column.gx[slot], column.gx[slot], gx, gx);
        sums[1][i] = sum_down(&column.boxes[1], column.gx[slot], column.gy[slot], gx, gy);
        sums[2][i] = sum_down(&column.boxes[2], column.gy[slot], column.gy[slot], gy, gy);
        column.gx[slot] = gx;
        column.gy[slot] = gy;
        column.smoothed[0] = column.smoothed[1];
        column.smoothed[1] = smoothed;
    }
    for (int i = 0; i < 2; i++) {
        walk.pixels[0][i] = walk.pixels[1][i];
        walk.pixels[1][i] = row[i];
    }
}

/* Adds to each column the one DISTANCE to its right. Distances 1, 1 and 2 make sum_across. */
template <int DISTANCE> static __forceinline__ __device__ void add_neighbours(float *values)
{
    float next[DISTANCE];
    for (int i = 0; i < DISTANCE; i++) next[i] = __shfl_down_sync(ALL_LANES, values[i], 1);
    for (int i = 0; i < WORD_PIXELS; i++)
        values[i] +=
            i + DISTANCE < WORD_PIXELS ? values[i + DISTANCE] : next[i + DISTANCE - WORD_PIXELS];
}

/* Shifts a bit for each column into `lows`: set unless the row before `below` has a peak there. */
static __forceinline__ __device__ uint32_t mark_lows(const Walk &walk, const float *below,
                                                     float weakest, uint32_t lows)
{
    float tallest[WORD_PIXELS];
    for (int i = 0; i < WORD_PIXELS; i++)
        tallest[i] =
            fmaxf(fmaxf(walk.columns[i].responses[0], walk.columns[i].responses[1]), below[i]);
    const float pairs[2] = {fmaxf(fmaxf(tallest[0], tallest[1]), weakest),
                            fmaxf(fmaxf(tallest[2], tallest[3]), weakest)};
    const float beside[WORD_PIXELS] = {__shfl_up_sync(ALL_LANES, tallest[3], 1), tallest[2],
                                       tallest[1], __shfl_down_sync(ALL_LANES, tallest[0], 1)};
    for (int i = 0; i < WORD_PIXELS; i++) {
        const float margin = walk.columns[i].responses[1] - fmaxf(pairs[i / 2], beside[i]);
        lows = __funnelshift_l(__float_as_uint(margin), lows, 1);
    }
    return lows;
}

typedef float ResponseRow[LANES * WORD_PIXELS];

static __forceinline__ __device__ void share_responses(const Walk &walk, int age, float *row)
{
    const Column *columns = walk.columns;
    reinterpret_cast<float4 *>(row)[threadIdx.x] = {
        columns[0].responses[age], columns[1].responses[age], columns[2].responses[age],
        columns[3].responses[age]};
}

/* Returns the lane's peaks: bit 31 for the first column of the first row, and so on down. */
template <bool SHARE>
static __forceinline__ __device__ uint32_t walk_chunk(Walk &walk, float weakest,
                                                      ResponseRow *shared)
{
    uint32_t lows = 0;
    if (SHARE)
        for (int age = 0; age < 2; age++) share_responses(walk, age, shared[age]);
#pragma unroll
    for (int row = 0; row < CHUNK_ROWS; row++) {
        float sums[3][WORD_PIXELS], responses[WORD_PIXELS] = {};
        add_row(walk, row % BOX_ROWS, sums);
        if (!SHARE && row < CHUNK_ROWS - 2) continue;
        for (int product = 0; product < 3; product++) {
            add_neighbours<1>(sums[product]);
            add_neighbours<1>(sums[product]);
            add_neighbours<2>(sums[product]);
        }
        for (int i = 0; i < WORD_PIXELS; i++)
            responses[i] = harris_response(sums[0][i], sums[1][i], sums[2][i]);
        if (SHARE) lows = mark_lows(walk, responses, weakest, lows);
        for (int i = 0; i < WORD_PIXELS; i++) {
            walk.columns[i].responses[0] = walk.columns[i].responses[1];
            walk.columns[i].responses[1] = responses[i];
        }
        if (SHARE) share_responses(walk, 1, shared[row + 2]);
    }
    return ~lows;
}

/* The bits of a lane's peaks whose columns belong to this tile. */
static __device__ uint32_t own_columns(Tile tile, int width)
{
    uint32_t bits = 0;
    for (int i = 0; i < WORD_PIXELS; i++) {
        const int x = tile.left - 1 + threadIdx.x * WORD_PIXELS + i;
        bits = bits << 1 | (x >= max(tile.left, ORB_BORDER) &&
                            x < min(tile.left + TILE_WIDTH, width - ORB_BORDER));
    }
    return bits * 0x11111111U;
}

static __forceinline__ __device__ void deal_peaks(const OrbPlan &plan, Tile tile, int top,
                                                  uint32_t peaks, const ResponseRow *shared)
{
    __shared__ uchar2 dealt[LANES];
    const int lane = threadIdx.x;
    const int running = warp_running_sum(__popc(peaks), lane);
    const int total = __shfl_sync(ALL_LANES, running, LANES - 1);
    int next = running - __popc(peaks);
    for (int first = 0; first < total; first += LANES) {
        for (; peaks && next < first + LANES; next++) {
            const unsigned bit = __clz(peaks);
            peaks ^= 0x80000000U >> bit;
            dealt[next - first] =
                make_uchar2(lane * WORD_PIXELS + bit % WORD_PIXELS, bit / WORD_PIXELS);
        }
        __syncwarp();
        if (first + lane < total) {
            const int column = dealt[lane].x, row = dealt[lane].y;
            if (top + row < plan.levels[tile.level].image.height - ORB_BORDER)
                consider_peak(&plan, tile.level, tile.left - 1 + column, top + row,
                              &shared[row][column], &shared[row + 1][column],
                              &shared[row + 2][column]);
        }
        __syncwarp();
    }
}

static __global__
__launch_bounds__(LANES, WARPS_PER_SM) void find_corners(const __grid_constant__ OrbPlan plan,
                                                         const Tile *tiles)
{
    __shared__ __align__(16) ResponseRow shared[CHUNK_ROWS + 2];
    const Tile tile = tiles[blockIdx.x];
    const Image &image = plan.levels[tile.level].image;
    const uint32_t own = own_columns(tile, image.width);

    Walk walk = {};
    walk.pitch = image.pitch;
    for (int i = 0; i < 2; i++)
        walk.words[i] = word_address(image, tile.left / WORD_PIXELS - 1 + threadIdx.x + i) +
                        (tile.top - CHUNK_ROWS / 2) * image.pitch;
    for (Column &column : walk.columns) column.smoothed[0] = column.smoothed[1] = FLOAT_BIAS;
    walk_chunk<false>(walk, plan.weakest, shared);
    for (int chunk = 0; chunk < tile.chunks; chunk++)
        deal_peaks(plan, tile, tile.top + chunk * CHUNK_ROWS,
                   walk_chunk<true>(walk, plan.weakest, shared) & own, shared);
}

/* Cuts every level into tiles of at most `chunks`, and counts them. `tiles` may be NULL. */
static int cut_tiles(const OrbPlan &plan, int chunks, Tile *tiles)
{
    int count = 0;
    for (int level = 0; level < plan.level_count; level++) {
        const Image &image = plan.levels[level].image;
        for (int top = ORB_BORDER; top < image.height - ORB_BORDER; top += chunks * CHUNK_ROWS) {
            const int left_over = divide_up(image.height - ORB_BORDER - top, CHUNK_ROWS);
            for (int left = FIRST_LEFT; left < image.width - ORB_BORDER;
                 left += TILE_WIDTH, count++)
                if (tiles)
                    tiles[count] = {static_cast<uint8_t>(level),
                                    static_cast<uint8_t>(min_int(chunks, left_over)),
                                    static_cast<uint16_t>(left), static_cast<uint16_t>(top)};
        }
    }
    return count;
}

/* Tall tiles overlap less; short ones keep more SMs busy, and end closer together. */
static int chunks_per_tile(const OrbPlan &plan, int sms)
{
    return clamp_int(cut_tiles(plan, 1, nullptr) / (3 * WARPS_PER_SM * sms), 1, 16);
}

bool orb_prepare_corners_cuda(Orb *orb, Error *err)
{
    const int chunks = chunks_per_tile(orb->plan, orb->stream->device->sms);
    const int count = cut_tiles(orb->plan, chunks, nullptr);
    auto *tiling = static_cast<Tiling *>(stream_alloc_host(orb->stream, sizeof(Tiling), err));
    auto *tiles = static_cast<Tile *>(stream_alloc_host(orb->stream, count * sizeof(Tile), err));
    if (!tiling || !tiles) return false;
    tiling->count = cut_tiles(orb->plan, chunks, tiles);
    tiling->tiles =
        static_cast<Tile *>(stream_alloc_copy(orb->stream, tiles, count * sizeof(Tile), err));
    orb->corner_scratch = tiling;
    return tiling->tiles && load_kernel(find_corners, 0, err);
}

bool orb_find_corners_cuda(Orb *orb, Error *err)
{
    const auto *tiling = static_cast<const Tiling *>(orb->corner_scratch);
    if (tiling->count == 0) return true;
    find_corners<<<tiling->count, LANES, 0, native(orb->stream)>>>(orb->plan, tiling->tiles);
    return launched("find_corners", err);
}
