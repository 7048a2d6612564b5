/* search: the nearest column of every row, and the nearest row of every column, of the matrix of
 * costs between the first set (rows) and the second (columns). The matrix is never stored.
 *   grid     the matrix is cut into tiles of 256 rows by 64 columns, numbered along the rows;
 *            as many blocks as fit the GPU at once each take an equal run of tiles
 *   block    one tile at a time: its columns in shared memory, while the next are on their way
 *   warp     64 of the rows, in registers until the run leaves them
 *   lane     lane t of quad q has rows q, q + 8, .. q + 56 and columns 2t, 2t + 1, 2t + 8, ..:
 *            a "group" of 16 columns in each tile
 *   memory   Findings: 12 bytes a row and 8 a column, merged by atomic minima in any order
 *   bytes    per tile, 64 descriptors in and 64 atomics out
 *   barrier  one a tile: the next columns are staged, and this tile's column minima complete
 *
 * Picking minima takes longer than the products, so a pair gets only a multiply-add, an add and two
 * minima. That finds a row's second best among the winners of groups: it may yet hide in the best
 * one's own group, which the judge looks through for the rows that are still in the running. */
#pragma once

#include "cuda/match/products.cuh"
#include "cuda/match/rules.h"

enum {
    SEARCH_WARPS = 4,
    SEARCH_THREADS = SEARCH_WARPS * LANES,
    LANE_ROWS = 8,
    TILE_ROWS = SEARCH_WARPS * QUADS * LANE_ROWS,
    TILE_COLUMNS = 64,
    GROUP_COLUMNS = TILE_COLUMNS / QUAD,
    CHUNK_BYTES = sizeof(uint4),
};

/* A key is a cost above a place in the tile. A row's keys leave out its norm, which they share; a
 * column's hold the sum of both places. */
enum { KEY_SCALE = 256, NO_KEY = 0x7f800000 };
static_assert(TILE_ROWS <= int(KEY_SCALE), "a place must fit in a key");
static_assert(SACCADE_SIFT_BYTES * 255 * 255 < NO_KEY / KEY_SCALE, "so must any cost");

/* All ones before a search. */
struct Findings {
    Neighbour *row_best;
    uint32_t *row_second;
    Neighbour *column_best;
};

struct Problem {
    MatchRules rules;
    Features first, second;
    Findings findings;
};

template <int BYTES> struct Tile {
    /* The padding keeps the lanes of a load, and those of an atomic, in different banks. */
    uint4 chunks[TILE_COLUMNS][BYTES / CHUNK_BYTES + (BYTES == SACCADE_SIFT_BYTES)];
    float2 places[TILE_COLUMNS];
    int keys[TILE_COLUMNS]; /* the norm above the place; NO_KEY past the count */
    int minima[QUADS][TILE_COLUMNS + QUAD];
};

/* A thread's part of a tile, between global and shared memory. */
template <int BYTES> struct Fetched {
    static constexpr int LANES_EACH = BYTES / CHUNK_BYTES;
    static constexpr int STEP = SEARCH_THREADS / LANES_EACH, PASSES = TILE_COLUMNS / STEP;
    uint4 chunks[PASSES];
    float2 place;
};

template <int BYTES> struct Rows {
    Quarter<BYTES> quarters[LANE_ROWS];
    int keys[LANE_ROWS]; /* the norm above the place */
    Window windows[LANE_ROWS];
    int best[LANE_ROWS], second[LANE_ROWS], best_column[LANE_ROWS];
};

static __device__ int group_column(int column, int member)
{
    return (column & ~(TILE_COLUMNS - 1)) + member / 2 * 8 + (column & 6) + member % 2;
}

static __device__ int row_in_tile(int lane_row)
{
    const int warp = threadIdx.x / LANES, quad = threadIdx.x % LANES / QUAD;
    return (warp * LANE_ROWS + lane_row) * QUADS + quad;
}

static __device__ float2 place_of(const Features &features, int index)
{
    return *reinterpret_cast<const float2 *>(&features.keypoints[index].x);
}

template <int BYTES>
static __device__ uint4 chunk_of(const Features &features, int index, int chunk)
{
    return __ldg(reinterpret_cast<const uint4 *>(features.descriptors + index * BYTES) + chunk);
}

/* Rows past the count repeat the last, which wins any tie with them. */
template <int BYTES, bool WINDOWED>
static __device__ void load_rows(Rows<BYTES> &rows, const Problem &problem, int top, int count)
{
    const auto *quarters = reinterpret_cast<const Quarter<BYTES> *>(problem.first.descriptors);
#pragma unroll
    for (int r = 0; r < LANE_ROWS; r++)
        rows.quarters[r] =
            quarters[min(top + row_in_tile(r), count - 1) * QUAD + threadIdx.x % QUAD];
#pragma unroll
    for (int r = 0; r < LANE_ROWS; r++) {
        const int row = top + row_in_tile(r);
        uint32_t norm = 0;
        for (uint32_t &word : rows.quarters[r].words) {
            /* The mask is all ones, but frees the word from its load's run of registers. Products
             * need other runs, and would otherwise gather them anew for every strip. */
            word &= uint32_t((top - count) >> 31);
            norm += word_norm<BYTES>(word);
        }
        norm = sum_of_lanes<QUAD>(norm);
        rows.keys[r] = norm * KEY_SCALE + row_in_tile(r);
        rows.best[r] = rows.second[r] = NO_KEY;
        rows.best_column[r] = 0;
        if (!WINDOWED) continue;
        const float2 place = place_of(problem.first, min(row, count - 1));
        rows.windows[r] = window_of(&problem.rules, place.x, place.y);
    }
}

template <int BYTES, bool WINDOWED>
static __device__ Fetched<BYTES> fetch_columns(const Features &second, int left, int count)
{
    Fetched<BYTES> part = {};
#pragma unroll
    for (int pass = 0; pass < part.PASSES; pass++) {
        const int column = left + pass * part.STEP + threadIdx.x / part.LANES_EACH;
        if (column < count)
            part.chunks[pass] = chunk_of<BYTES>(second, column, threadIdx.x % part.LANES_EACH);
    }
    if (WINDOWED && threadIdx.x < TILE_COLUMNS && left + int(threadIdx.x) < count)
        part.place = place_of(second, left + threadIdx.x);
    return part;
}

template <int BYTES, bool WINDOWED>
static __device__ void stage_columns(Tile<BYTES> &tile, const Fetched<BYTES> &part, int present)
{
#pragma unroll
    for (int pass = 0; pass < part.PASSES; pass++) {
        const int column = pass * part.STEP + threadIdx.x / part.LANES_EACH;
        const uint4 chunk = part.chunks[pass];
        const uint32_t norm = sum_of_lanes<Fetched<BYTES>::LANES_EACH>(
            word_norm<BYTES>(chunk.x) + word_norm<BYTES>(chunk.y) + word_norm<BYTES>(chunk.z) +
            word_norm<BYTES>(chunk.w));
        tile.chunks[column][threadIdx.x % part.LANES_EACH] = chunk;
        if (threadIdx.x % part.LANES_EACH == 0)
            tile.keys[column] = column < present ? norm * KEY_SCALE + column : NO_KEY;
    }
    if (WINDOWED && threadIdx.x < TILE_COLUMNS) tile.places[threadIdx.x] = part.place;
}

/* The warp's 64 rows against 8 columns of the tile, from `left`. */
template <int BYTES, bool WINDOWED>
static __device__ void scan_strip(const Rows<BYTES> &rows, Tile<BYTES> &tile, int left, Reach reach,
                                  int (&row_minima)[LANE_ROWS])
{
    const int quad = threadIdx.x % LANES / QUAD, t = threadIdx.x % QUAD;
    const auto quarter = reinterpret_cast<const Quarter<BYTES> *>(tile.chunks[left + quad])[t];
    const int2 key_pair = *reinterpret_cast<const int2 *>(&tile.keys[left + 2 * t]);
    const int column_keys[2] = {key_pair.x, key_pair.y};
    const float2 *places = &tile.places[left + 2 * t];
    int column_minima[2] = {NO_KEY, NO_KEY};
#pragma unroll
    for (int pair = 0; pair < LANE_ROWS; pair += 2) {
        uint32_t products[2][2] = {};
        multiply(products, &rows.quarters[pair], quarter);
#pragma unroll
        for (int i = 0; i < 4; i++) {
            const int r = pair + i / 2, c = i % 2;
            const uint32_t key =
                products[i / 2][c] * uint32_t(WEIGHT<BYTES> * KEY_SCALE) + column_keys[c];
            if (WINDOWED && !in_window(rows.windows[r], reach, places[c].x, places[c].y)) continue;
            row_minima[r] = min(row_minima[r], int(key));
            column_minima[c] = min(column_minima[c], int(key + rows.keys[r]));
        }
    }
    atomicMin(&tile.minima[quad][left + t], column_minima[0]);
    atomicMin(&tile.minima[quad][left + t + QUAD], column_minima[1]);
}

template <int BYTES, bool WINDOWED>
static __device__ void scan_tile(Rows<BYTES> &rows, Tile<BYTES> &tile, int left, Reach reach)
{
    int minima[LANE_ROWS];
    for (int &key : minima) key = NO_KEY;
#pragma unroll(WINDOWED ? 1 : 8)
    for (int strip = 0; strip < TILE_COLUMNS; strip += QUADS)
        scan_strip<BYTES, WINDOWED>(rows, tile, strip, reach, minima);
#pragma unroll
    for (int r = 0; r < LANE_ROWS; r++) {
        /* The best key drops its place, so that an equal cost in a later tile loses. */
        if (minima[r] < rows.best[r]) rows.best_column[r] = left | (minima[r] & (TILE_COLUMNS - 1));
        rows.second[r] = min(rows.second[r], max(rows.best[r], minima[r]));
        rows.best[r] = min(rows.best[r], minima[r] & -KEY_SCALE);
    }
}

/* Also leaves the minima ready for the tile after next. */
template <int BYTES>
static __device__ void report_columns(Tile<BYTES> &tile, const Findings &findings, int top,
                                      int left, int count)
{
    const int slot = threadIdx.x;
    if (slot >= TILE_COLUMNS) return;
    int key = NO_KEY;
    for (int quad = 0; quad < QUADS; quad++) {
        key = min(key, tile.minima[quad][slot]);
        tile.minima[quad][slot] = NO_KEY;
    }
    const int place = slot / 8 * 8 + slot % QUAD * 2 + slot / QUAD % 2;
    const uint32_t row_key = uint32_t(key) - place;
    if (left + place < count && key < NO_KEY)
        atomicMin(&findings.column_best[left + place],
                  neighbour(row_key / KEY_SCALE, top + row_key % KEY_SCALE));
}

static __device__ uint32_t cost_of_key(int key, int row_key)
{
    return key < NO_KEY ? (uint32_t(key) + uint32_t(row_key & -KEY_SCALE)) / KEY_SCALE : NO_COST;
}

static __device__ BestTwo best_two_of_quad(BestTwo two)
{
    for (int step = 1; step < QUAD; step *= 2) {
        two.second_cost = min(two.second_cost, __shfl_xor_sync(ALL_LANES, two.second_cost, step));
        best_two_add(&two, __shfl_xor_sync(ALL_LANES, two.best, step));
    }
    return two;
}

template <int BYTES>
static __device__ void report_rows(const Rows<BYTES> &rows, const Findings &findings, int top,
                                   int count)
{
    const int t = threadIdx.x % QUAD;
    BestTwo own[LANE_ROWS / QUAD] = {}; /* the lanes of a quad share out its rows */
#pragma unroll
    for (int r = 0; r < LANE_ROWS; r++) {
        const BestTwo two = best_two_of_quad(
            {neighbour(cost_of_key(rows.best[r], rows.keys[r]), rows.best_column[r]),
             cost_of_key(rows.second[r], rows.keys[r])});
        if (r % QUAD == t) own[r / QUAD] = two;
    }
#pragma unroll
    for (int i = 0; i < LANE_ROWS / QUAD; i++) {
        const int row = top + row_in_tile(i * QUAD + t);
        if (row >= count || neighbour_cost(own[i].best) == NO_COST) continue;
        /* Whoever loses the first place, in whatever order blocks come, tries for the second. */
        best_two_add(&own[i], atomicMin(&findings.row_best[row], own[i].best));
        atomicMin(&findings.row_second[row], own[i].second_cost);
    }
}

/* As many as leave the scan enough registers. */
template <int BYTES> constexpr int BLOCKS_PER_SM = BYTES == SACCADE_ORB_BYTES && !TURING ? 5 : 3;

template <int BYTES, bool WINDOWED>
static __global__ void __launch_bounds__(SEARCH_THREADS, WINDOWED ? 2 : BLOCKS_PER_SM<BYTES>)
    search(const __grid_constant__ Problem problem)
{
    __shared__ Tile<BYTES> tiles[2];
    const int row_count = features_count(&problem.first);
    const int column_count = features_count(&problem.second);
    const unsigned tiles_across = divide_up(column_count, TILE_COLUMNS);
    const unsigned tile_count = tiles_across * divide_up(row_count, TILE_ROWS);
    const unsigned begin = tile_count * blockIdx.x / gridDim.x;
    int remaining = tile_count * (blockIdx.x + 1) / gridDim.x - begin;
    if (remaining == 0) return;

    int top = begin / tiles_across * TILE_ROWS, left = begin % tiles_across * TILE_COLUMNS;
    const Reach reach = WINDOWED ? window_reach(&problem.rules) : Reach{};
    auto next = fetch_columns<BYTES, WINDOWED>(problem.second, left, column_count);
    Rows<BYTES> rows;
    load_rows<BYTES, WINDOWED>(rows, problem, top, row_count);
    for (int quad = 0; quad < QUADS; quad++)
        tiles[threadIdx.x / TILE_COLUMNS].minima[quad][threadIdx.x % TILE_COLUMNS] = NO_KEY;
    stage_columns<BYTES, WINDOWED>(tiles[remaining % 2], next, column_count - left);
    __syncthreads();

    while (remaining > 0) {
        Tile<BYTES> &tile = tiles[remaining-- % 2];
        const int next_left = left + TILE_COLUMNS < column_count ? left + TILE_COLUMNS : 0;
        next = fetch_columns<BYTES, WINDOWED>(problem.second, next_left, column_count);
        scan_tile<BYTES, WINDOWED>(rows, tile, left, reach);
        stage_columns<BYTES, WINDOWED>(tiles[remaining % 2], next, column_count - next_left);
        __syncthreads();
        report_columns(tile, problem.findings, top, left, column_count);
        left = next_left;
        if (left > 0 && remaining > 0) continue;
        report_rows(rows, problem.findings, top, row_count);
        top += TILE_ROWS;
        if (remaining > 0) load_rows<BYTES, WINDOWED>(rows, problem, top, row_count);
    }
}
