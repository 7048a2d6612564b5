/* search: the nearest column of every row, and the nearest row of every column, of the matrix of
 * costs between the first set (rows) and the second (columns). The matrix is never stored.
 *   grid     the matrix is cut into tiles of 256 rows by 64 columns, numbered along the rows;
 *            as many blocks as fit the GPU at once each take an equal run of tiles
 *   block    one tile at a time: its columns in shared memory, while the next are on their way
 *   warp     64 of the rows, in registers until the run leaves them
 *   lane     lane t of quad q has rows q, q + 8, .. q + 56 and columns 16 t .. 16 t + 15: a
 *            "group". A strip of 8 products across holds two columns of each group
 *   memory   Findings: 12 bytes a row and 8 a column, merged by atomic minima in any order
 *   bytes    per tile, 64 descriptors in and 64 atomics out
 *   barrier  one a tile: the next columns are staged, and this tile's column minima complete
 *
 * Picking minima takes as long as the products, so a pair gets only a multiply-add, an add and two
 * minima. For a row, that finds the best two groups. The judge then looks through the best group
 * for the nearest column, and for a second nearest that may hide there. */
#pragma once

#include "cuda/match/products.cuh"
#include "cuda/match/rules.h"

enum {
    SEARCH_WARPS = 4,
    SEARCH_THREADS = SEARCH_WARPS * LANES,
    LANE_ROWS = 8,
    TILE_ROWS = SEARCH_WARPS * QUADS * LANE_ROWS,
    TILE_COLUMNS = SEARCH_THREADS / 2, /* two threads stage each, and report it */
    STRIPS = TILE_COLUMNS / QUADS,
    GROUP_COLUMNS = TILE_COLUMNS / QUAD,
    CHUNK_BYTES = sizeof(uint4),

    /* A key is a cost times KEY_SCALE, plus what breaks ties. A row's keys leave out its norm and
     * hold the tile's number within a span of columns. A column's add the row's place to that. */
    KEY_SCALE = 256,
    SPAN_COLUMNS = KEY_SCALE * TILE_COLUMNS,
    NO_KEY = INT32_MAX,
};
static_assert(TILE_ROWS <= KEY_SCALE, "a row's place must fit in a key");
static_assert(SACCADE_SIFT_BYTES * 255 * 255 + 2 < NO_KEY / KEY_SCALE, "so must any cost");

/* All ones before a search. */
struct Findings {
    Neighbour *row_best; /* its index is that of the first column of the group */
    uint32_t *row_second;
    Neighbour *column_best;
};

struct Problem {
    MatchRules rules;
    Features first, second;
    Findings findings;
};

/* Columns lie here strip by strip. The padding, and the order of the minima, keep the lanes of a
 * load or of an atomic in different banks. */
template <int BYTES> struct Tile {
    uint4 chunks[TILE_COLUMNS][BYTES / CHUNK_BYTES + (BYTES == SACCADE_SIFT_BYTES)];
    float2 places[TILE_COLUMNS];
    int keys[TILE_COLUMNS]; /* for a product of 0 */
    int minima[GROUP_COLUMNS][QUAD][QUADS];
};

/* Half of a column, between global and shared memory. */
template <int BYTES> struct Fetched {
    static constexpr int CHUNKS = BYTES / CHUNK_BYTES / 2;
    uint4 chunks[CHUNKS];
    float2 place;
};

template <int BYTES> struct Rows {
    Quarter<BYTES> quarters[LANE_ROWS];
    int keys[LANE_ROWS]; /* what they add to a column's */
    Window windows[LANE_ROWS];
    int best[LANE_ROWS], second[LANE_ROWS];
};

static __device__ int tile_in_span(int left)
{
    return unsigned(left) % SPAN_COLUMNS / TILE_COLUMNS;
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
            norm = add_norm<BYTES>(norm, word);
        }
        norm = sum_of_lanes<QUAD>(norm);
        rows.keys[r] = norm * KEY_SCALE + row_in_tile(r);
        rows.best[r] = rows.second[r] = NO_KEY;
        if (!WINDOWED) continue;
        const float2 place = place_of(problem.first, min(row, count - 1));
        rows.windows[r] = window_of(&problem.rules, place.x, place.y);
    }
}

/* Columns past the count repeat the last too, which does not change the least cost of its group. */
template <int BYTES, bool WINDOWED>
static __device__ Fetched<BYTES> fetch_columns(const Features &second, int left, int count)
{
    const int slot = threadIdx.x / 2, half = threadIdx.x % 2;
    const int strip = slot / QUADS, group = slot % QUADS / 2;
    const int column = min(left + group * GROUP_COLUMNS + 2 * strip + slot % 2, count - 1);
    Fetched<BYTES> part;
#pragma unroll
    for (int i = 0; i < part.CHUNKS; i++)
        part.chunks[i] = chunk_of<BYTES>(second, column, half * part.CHUNKS + i);
    part.place = WINDOWED ? place_of(second, column) : float2{};
    return part;
}

template <int BYTES, bool WINDOWED>
static __device__ void stage_columns(Tile<BYTES> &tile, const Fetched<BYTES> &part, int left)
{
    const int slot = threadIdx.x / 2, half = threadIdx.x % 2;
    uint32_t norm = 0;
#pragma unroll
    for (int i = 0; i < part.CHUNKS; i++) {
        const uint4 chunk = part.chunks[i];
        tile.chunks[slot][half * part.CHUNKS + i] = chunk;
        const uint32_t words[] = {chunk.x, chunk.y, chunk.z, chunk.w};
        for (const uint32_t word : words) norm = add_norm<BYTES>(norm, word);
    }
    norm = sum_of_lanes<2>(norm);
    if (half == 0) tile.keys[slot] = norm * KEY_SCALE + tile_in_span(left);
    if (half == 0 && WINDOWED) tile.places[slot] = part.place;
}

/* The warp's 64 rows against 8 columns. Lowers the rows' minima, and sets the lane's two columns'.
 */
template <int BYTES, bool WINDOWED>
static __device__ void scan_strip(const Rows<BYTES> &rows, const Tile<BYTES> &tile, int strip,
                                  Reach reach, int *row_minima, int *column_minima)
{
    const int quad = threadIdx.x % LANES / QUAD, t = threadIdx.x % QUAD, slot = strip * QUADS;
    const auto quarter = reinterpret_cast<const Quarter<BYTES> *>(tile.chunks[slot + quad])[t];
    const int2 key_pair = *reinterpret_cast<const int2 *>(&tile.keys[slot + 2 * t]);
    const int column_keys[2] = {key_pair.x, key_pair.y};
    const float2 *places = &tile.places[slot + 2 * t];
    column_minima[0] = column_minima[1] = NO_KEY;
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
}

/* `present` is how many of the tile's columns are below the count. */
template <int BYTES, bool WINDOWED>
static __device__ void scan_tile(Rows<BYTES> &rows, Tile<BYTES> &tile, int present, Reach reach)
{
    /* No load can move ahead of an atomic, so those wait for as many strips as registers allow. */
    constexpr int AT_ONCE = WINDOWED ? 1 : STRIPS;
    const int quad = threadIdx.x % LANES / QUAD, t = threadIdx.x % QUAD;
    int row_minima[LANE_ROWS];
    for (int &key : row_minima) key = NO_KEY;
#pragma unroll 1
    for (int strip = 0; strip < STRIPS; strip += AT_ONCE) {
        int column_minima[2 * AT_ONCE];
#pragma unroll
        for (int i = 0; i < AT_ONCE; i++)
            scan_strip<BYTES, WINDOWED>(rows, tile, strip + i, reach, row_minima,
                                        &column_minima[2 * i]);
#pragma unroll
        for (int i = 0; i < 2 * AT_ONCE; i++)
            atomicMin(&tile.minima[2 * strip + i][t][quad], column_minima[i]);
    }
    if (t * GROUP_COLUMNS >= present) return;
#pragma unroll
    for (int r = 0; r < LANE_ROWS; r++) {
        rows.second[r] = min(rows.second[r], max(rows.best[r], row_minima[r]));
        rows.best[r] = min(rows.best[r], row_minima[r]);
    }
}

/* Half of one column's. */
template <int BYTES> static __device__ int4 &own_minima(Tile<BYTES> &tile)
{
    return reinterpret_cast<int4 *>(tile.minima)[threadIdx.x];
}

static __device__ int4 no_keys() { return {NO_KEY, NO_KEY, NO_KEY, NO_KEY}; }

template <int BYTES>
static __device__ void report_columns(Tile<BYTES> &tile, const Findings &findings, int top,
                                      int left, int count)
{
    const int4 minima = own_minima(tile);
    own_minima(tile) = no_keys(); /* for the tile after next */
    int key = min(min(minima.x, minima.y), min(minima.z, minima.w));
    key = min(key, __shfl_xor_sync(ALL_LANES, key, 1));
    const int column = left + threadIdx.x / 2 % QUAD * GROUP_COLUMNS + threadIdx.x / 2 / QUAD;
    const uint32_t row_key = key - tile_in_span(left);
    if (threadIdx.x % 2 == 0 && column < count && key != NO_KEY)
        atomicMin(&findings.column_best[column],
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
                                   int span_left, int count)
{
    const int t = threadIdx.x % QUAD;
    BestTwo own[LANE_ROWS / QUAD] = {}; /* the lanes of a quad share out its rows */
#pragma unroll
    for (int r = 0; r < LANE_ROWS; r++) {
        const int group =
            span_left + (rows.best[r] & (KEY_SCALE - 1)) * TILE_COLUMNS + t * GROUP_COLUMNS;
        const BestTwo two =
            best_two_of_quad({neighbour(cost_of_key(rows.best[r], rows.keys[r]), group),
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
template <int BYTES> constexpr int BLOCKS_PER_SM = BYTES == SACCADE_ORB_BYTES && !TURING ? 4 : 2;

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
    for (Tile<BYTES> &tile : tiles) own_minima(tile) = no_keys();
    stage_columns<BYTES, WINDOWED>(tiles[remaining % 2], next, left);
    __syncthreads();

    while (remaining > 0) {
        Tile<BYTES> &tile = tiles[remaining-- % 2];
        const int next_left = left + TILE_COLUMNS < column_count ? left + TILE_COLUMNS : 0;
        next = fetch_columns<BYTES, WINDOWED>(problem.second, next_left, column_count);
        scan_tile<BYTES, WINDOWED>(rows, tile, column_count - left, reach);
        stage_columns<BYTES, WINDOWED>(tiles[remaining % 2], next, next_left);
        __syncthreads();
        report_columns(tile, problem.findings, top, left, column_count);
        const int span_left = left & -SPAN_COLUMNS;
        left = next_left;
        if (tile_in_span(left) > 0 && remaining > 0) continue;
        report_rows(rows, problem.findings, top, span_left, row_count);
        if (left == 0) top += TILE_ROWS;
        if (remaining > 0) load_rows<BYTES, WINDOWED>(rows, problem, top, row_count);
    }
}
