/* The pyramid and its peaks on the GPU. Levels and differences stay in registers and shared memory:
 * per sample, 2 bytes come in, and 2 go out for each kept level and half of one for the next base.
 */
#include "cuda/sift/blur.cuh"
#include "cuda/sift/kernels.cuh"

enum {
    TILE = STRIP_BLOCKS * BLOCK_SIDE,
    TILE_STEP = TILE - 4, /* a peak needs its neighbours, and loads need multiples of 4 */
    THREADS = TILE / STRIP_ROWS * LANES,
    DIFFERENCE_PITCH = TILE + 8, /* successive rows start 4 banks apart */
    AREA_COLUMNS = 8,            /* that one thread searches */
    AREA_ROWS = 4,
    NEAR_HALO = 16,
    BASE_RUN = 8, /* samples for each thread of fill_first_base */
    BASE_ROWS = 8,
};
static_assert((int)TILE <= SIFT_ROW_SLACK, "a tile stores whole rows");

typedef __half Difference[TILE][DIFFERENCE_PITCH];

template <int HALO> struct Tile {
    enum { SIDE = TILE + 2 * HALO, PITCH = SIDE + 8 };
    __half base[SIDE][PITCH];
    Difference differences[3]; /* difference l is in place l % 3 */
};

typedef struct OctaveJob {
    SiftDetector detector;
    SiftOctave octave, next; /* the last octave's next has no base */
    int index;
    const Band *bands;
    uint8_t reaches[SIFT_MAX_BLURS];
} OctaveJob;

struct SiftDetection {
    const SiftPlan *plan;
    OctaveJob jobs[SIFT_MAX_OCTAVES];
    void (*search)(OctaveJob);
    size_t shared_bytes;
};

/* fill_first_base: a thread makes 8 adjacent samples, and a warp 256 of one row. */
template <bool UPSCALE> static __global__ void fill_first_base(SiftOctave octave, Image image)
{
    const int x = (blockIdx.x * LANES + threadIdx.x) * BASE_RUN;
    const int y = blockIdx.y * BASE_ROWS + threadIdx.y;
    if (x >= octave.width || y >= octave.height) return;
    int samples[BASE_RUN];
    if (!UPSCALE && image.format == SACCADE_GREY8) {
        const uint64_t greys = IMAGE_ROW(const uint64_t, image, y)[x / BASE_RUN];
        for (int i = 0; i < BASE_RUN; i++)
            samples[i] = sift_sample_of_grey8((greys >> 8 * i) & 255);
    } else {
        for (int i = 0; i < BASE_RUN; i++)
            samples[i] = UPSCALE ? sift_upscaled_sample(&image, x + i, y)
                                 : sift_image_sample(&image, x + i, y);
    }
    uint32_t words[BASE_RUN / 2];
    for (int i = 0; i < BASE_RUN / 2; i++)
        words[i] = word_of(__floats2half2_rn(samples[2 * i], samples[2 * i + 1]));
    *reinterpret_cast<uint4 *>(static_cast<__half *>(octave.base) + y * octave.pitch + x) =
        make_uint4(words[0], words[1], words[2], words[3]);
}

/* A lane copies the same four columns of every fourth row. All loads come before the first store,
 * so that their waits overlap. */
template <int HALO>
static __device__ void load_base(Tile<HALO> &tile, const SiftOctave &octave, int left, int top)
{
    enum { SIDE = Tile<HALO>::SIDE, WARPS = THREADS / LANES };
    const int warp = threadIdx.x / LANES, column = threadIdx.x % LANES * 4;
    if (column >= SIDE) return;
    const int x = left - HALO + column, last = octave.width - 1;
    const int start = clamp_int(x, 0, last & ~3);
    uint32_t picks[2] = {}; /* for __byte_perm: of the four loaded, past an edge the nearest */
    for (int i = 0; i < 4; i++)
        picks[i / 2] |= (0x10 + 0x22 * (clamp_int(x + i, 0, last) - start)) << (i % 2 * 8);
    const uint2 *from = static_cast<const uint2 *>(octave.base) + start / 4;
    uint2 fours[SIDE / WARPS];
#pragma unroll
    for (int i = 0; i < SIDE / WARPS; i++) {
        const int y = clamp_int(top - HALO + warp + i * WARPS, 0, octave.height - 1);
        fours[i] = __ldg(from + y * (octave.pitch >> 2));
    }
#pragma unroll
    for (int i = 0; i < SIDE / WARPS; i++)
        *reinterpret_cast<uint2 *>(&tile.base[warp + i * WARPS][column]) =
            make_uint2(__byte_perm(fours[i].x, fours[i].y, picks[0]),
                       __byte_perm(fours[i].x, fours[i].y, picks[1]));
}

/* Where a lane's first sum lies in the tile. */
typedef struct Spot {
    int row, column;
} Spot;

/* Calls store(x, y, sums) for each pair of a level that no later tile holds too. */
template <typename Store>
static __device__ __forceinline__ void for_own_pairs(const Sums level[STRIP_BLOCKS], Spot spot,
                                                     int rows, Store store)
{
#pragma unroll
    for (int half = 0; half < 2; half++) {
        const int row = spot.row + half * BLOCK_SIDE;
        if (row >= min(rows, TILE_STEP)) continue;
#pragma unroll
        for (int block = 0; block < STRIP_BLOCKS; block++)
            if (block < STRIP_BLOCKS - 1 || spot.column < TILE_STEP % BLOCK_SIDE)
                store(block * BLOCK_SIDE, half * BLOCK_SIDE,
                      half ? level[block].lower : level[block].upper);
    }
}

static __device__ __forceinline__ void store_level(const OctaveJob &job, int index,
                                                   const Sums level[STRIP_BLOCKS], Spot spot,
                                                   int left, int top)
{
    const int x = left + spot.column, y = top + spot.row, rows = job.octave.height - top;
    if (sift_keeps_level(index, job.detector.levels)) {
        const int pitch = job.octave.pitch;
        uint16_t *to = sift_kept_level(&job.octave, index) + y * pitch + x;
        for_own_pairs(level, spot, rows, [=](int right, int down, float2 sums) {
            *reinterpret_cast<uint32_t *>(to + down * pitch + right) =
                __byte_perm(sift_kept_value(sums.x), sift_kept_value(sums.y), 0x5410);
        });
    }
    if (index == job.detector.levels && job.next.base && y % 2 == 0) {
        const int pitch = job.next.pitch;
        __half *to = static_cast<__half *>(job.next.base) + y / 2 * pitch + x / 2;
        for_own_pairs(level, spot, rows, [=](int right, int down, float2 sums) {
            to[down / 2 * pitch + right / 2] = __float2half_rn(sift_round(sums.x));
        });
    }
}

static __device__ __forceinline__ void store_difference(Difference &to, Spot spot,
                                                        const Sums level[STRIP_BLOCKS],
                                                        const Sums below[STRIP_BLOCKS])
{
#pragma unroll
    for (int block = 0; block < STRIP_BLOCKS; block++) {
        const Sums &a = level[block], &b = below[block];
        const int column = spot.column + block * BLOCK_SIDE;
        *reinterpret_cast<__half2 *>(&to[spot.row][column]) =
            __floats2half2_rn(a.upper.x - b.upper.x, a.upper.y - b.upper.y);
        *reinterpret_cast<__half2 *>(&to[spot.row + BLOCK_SIDE][column]) =
            __floats2half2_rn(a.lower.x - b.lower.x, a.lower.y - b.lower.y);
    }
}

static __device__ __forceinline__ void load_sizes(const __half *from, __half2 sizes[4])
{
    const uint4 words = *reinterpret_cast<const uint4 *>(from);
    sizes[0] = __habs2(pair_of(words.x));
    sizes[1] = __habs2(pair_of(words.y));
    sizes[2] = __habs2(pair_of(words.z));
    sizes[3] = __habs2(pair_of(words.w));
}

/* Which samples of a thread's 4 x 8 area reach `least` and are no smaller than any neighbour: for
 * (row, column), bit 4 * row + column / 2 + column % 2 * 16. The tile's rim gets no true answer. */
static __device__ __forceinline__ uint32_t find_peaks(const Difference *const layers[3], Spot area,
                                                      __half2 least)
{
    __half2 own[AREA_ROWS + 2][4], most[AREA_ROWS + 2][4];
#pragma unroll
    for (int i = 0; i < AREA_ROWS + 2; i++) {
        const int row = i == 0               ? max(area.row - 1, 0)
                        : i == AREA_ROWS + 1 ? min(area.row + AREA_ROWS, TILE - 1)
                                             : area.row + i - 1;
        __half2 below[4], above[4];
        load_sizes(&(*layers[0])[row][area.column], below);
        load_sizes(&(*layers[1])[row][area.column], own[i]);
        load_sizes(&(*layers[2])[row][area.column], above);
        for (int k = 0; k < 4; k++) most[i][k] = __hmax2(__hmax2(below[k], above[k]), own[i][k]);
    }
    uint32_t peaks = 0;
#pragma unroll
    for (int i = 0; i < AREA_ROWS; i++) {
        uint32_t columns[6]; /* the largest of each column's nine, and one pair more on each side */
        for (int k = 0; k < 4; k++) {
            const __half2 shared = __hmax2(__hmax2(most[i | 1][k], most[(i | 1) + 1][k]), least);
            columns[1 + k] = word_of(__hmax2(shared, most[i % 2 ? i + 2 : i][k]));
        }
        columns[0] = __shfl_up_sync(ALL_LANES, columns[4], 1);
        columns[5] = __shfl_down_sync(ALL_LANES, columns[1], 1);
        for (int k = 0; k < 4; k++) {
            const __half2 left = pair_of(__byte_perm(columns[k], columns[k + 1], 0x5432));
            const __half2 right = pair_of(__byte_perm(columns[k + 1], columns[k + 2], 0x5432));
            const __half2 largest = __hmax2(__hmax2(left, right), pair_of(columns[k + 1]));
            peaks |= __hge2_mask(own[i + 1][k], largest) & (0x10001U << (4 * i + k));
        }
    }
    return peaks;
}

/* The bits of find_peaks that are this tile's to report. */
static __device__ uint32_t own_samples(const SiftOctave &octave, Spot area, int left, int top)
{
    uint32_t rows = 0, columns = 0;
    for (int i = 0; i < AREA_COLUMNS; i++) {
        const int column = area.column + i, row = area.row + i;
        if (column >= max(1, SIFT_BORDER - left) &&
            column < min(TILE_STEP + 1, octave.width - SIFT_BORDER - left))
            columns |= 0x1111U << (i / 2 + i % 2 * 16);
        if (i < AREA_ROWS && row >= max(1, SIFT_BORDER - top) &&
            row < min(TILE_STEP + 1, octave.height - SIFT_BORDER - top))
            rows |= 0xf000fU << 4 * i;
    }
    return rows & columns;
}

static __device__ __forceinline__ void report_peak(const OctaveJob &job,
                                                   const Difference *const layers[3], int level,
                                                   Spot spot, int left, int top)
{
    SiftPeak peak = {job.index, level, left + spot.column, top + spot.row, {}};
#pragma unroll
    for (int s = 0; s < 3; s++)
        for (int j = 0; j < 3; j++)
            for (int i = 0; i < 3; i++)
                peak.around[s][j][i] =
                    __half2float((*layers[s])[spot.row + j - 1][spot.column + i - 1]);
    sift_list_peak(&job.detector, &peak, job.octave.scale);
}

/* search_octave: all levels of one octave, the next one's base, and the candidates.
 *   grid     one block for each tile of 64 x 64 samples; tiles are 60 apart
 *   warp     blurs 16 rows of the tile, a level at a time (blur.cuh), and keeps the last level
 *   thread   then searches 4 rows by 8 columns of the last three differences, and fits its peaks
 *   shared   the base with a halo, and those three differences
 *   barriers one after the base is loaded; one before a difference is overwritten, for those still
 *            searching it; and one before it is searched */
template <int HALO>
static __global__ __launch_bounds__(THREADS,
                                    4) void search_octave(const __grid_constant__ OctaveJob job)
{
    extern __shared__ uint4 shared_memory[];
    Tile<HALO> &tile = *reinterpret_cast<Tile<HALO> *>(shared_memory);
    const int left = blockIdx.x * TILE_STEP, top = blockIdx.y * TILE_STEP;
    const int thread = threadIdx.x, warp = thread / LANES, lane = thread % LANES;
    const Spot spot = {warp * STRIP_ROWS + lane / 4, lane % 4 * 2};
    const Spot area = {thread / (TILE / AREA_COLUMNS) * AREA_ROWS,
                       thread % (TILE / AREA_COLUMNS) * AREA_COLUMNS};
    load_base(tile, job.octave, left, top);
    const uint32_t own = own_samples(job.octave, area, left, top);
    const __half2 least = __float2half2_rn(job.detector.least_peak);
    __syncthreads();

    Sums below[STRIP_BLOCKS] = {};
    for (int index = 0; index < job.detector.levels + 3; index++) {
        enum { PITCH = Tile<HALO>::PITCH };
        const __half *corner = &tile.base[HALO + warp * STRIP_ROWS][HALO];
        Sums level[STRIP_BLOCKS];
        if (job.reaches[index] <= 1)
            blur_strip<1, PITCH>(corner, job.bands + index, lane, level);
        else
            blur_strip<HALO / BLOCK_SIDE, PITCH>(corner, job.bands + index, lane, level);
        store_level(job, index, level, spot, left, top);
        if (index > 3) __syncthreads();
        if (index > 0) store_difference(tile.differences[(index - 1) % 3], spot, level, below);
        for (int block = 0; block < STRIP_BLOCKS; block++) below[block] = level[block];
        if (index < 3) continue;

        __syncthreads();
        const Difference *const layers[3] = {&tile.differences[index % 3],
                                             &tile.differences[(index + 1) % 3],
                                             &tile.differences[(index + 2) % 3]};
        for (uint32_t peaks = find_peaks(layers, area, least) & own; peaks; peaks &= peaks - 1) {
            const int bit = __ffs(peaks) - 1;
            const Spot peak = {area.row + bit / 4 % 4, area.column + bit % 4 * 2 + bit / 16};
            report_peak(job, layers, index - 2, peak, left, top);
        }
    }
}

SiftDetection *sift_detection_create(const SiftPlan *plan, Error *err)
{
    SiftDetection *detection =
        static_cast<SiftDetection *>(stream_alloc_host(plan->stream, sizeof *detection, err));
    if (!detection) return NULL;
    Band bands[2][SIFT_MAX_BLURS];
    for (int kind = 0; kind < 2; kind++)
        for (int level = 0; level < SIFT_MAX_BLURS; level++)
            bands[kind][level] = band_of(&plan->blurs[kind][level]);
    const Band *on_device =
        static_cast<Band *>(stream_alloc_copy(plan->stream, bands, sizeof bands, err));
    if (!on_device) return NULL;

    detection->plan = plan;
    for (int index = 0; index < plan->pyramid.octave_count; index++) {
        OctaveJob *job = &detection->jobs[index];
        job->detector = plan->detector;
        job->octave = plan->pyramid.octaves[index];
        if (index + 1 < plan->pyramid.octave_count) job->next = plan->pyramid.octaves[index + 1];
        job->index = index;
        job->bands = on_device + (index > 0) * SIFT_MAX_BLURS;
        for (int level = 0; level < SIFT_MAX_BLURS; level++)
            job->reaches[level] = divide_up(plan->blurs[index > 0][level].radius, BLOCK_SIDE);
    }
    const bool near = plan->radius <= NEAR_HALO;
    detection->search = near ? search_octave<NEAR_HALO> : search_octave<SIFT_MAX_RADIUS>;
    detection->shared_bytes = near ? sizeof(Tile<NEAR_HALO>) : sizeof(Tile<SIFT_MAX_RADIUS>);
    const bool loaded = load_kernel(detection->search, detection->shared_bytes, err) &&
                        load_kernel(fill_first_base<false>, 0, err) &&
                        load_kernel(fill_first_base<true>, 0, err);
    return loaded ? detection : NULL;
}

bool sift_detect(const SiftDetection *detection, const Image *image, Error *err)
{
    const SiftPlan *plan = detection->plan;
    const SiftOctave *first = &plan->pyramid.octaves[0];
    const dim3 runs(divide_up(first->width, LANES * BASE_RUN), divide_up(first->height, BASE_ROWS));
    const auto fill = plan->settings.upscale ? fill_first_base<true> : fill_first_base<false>;
    fill<<<runs, dim3(LANES, BASE_ROWS), 0, native(plan->stream)>>>(*first, *image);
    if (!launched("fill_first_base", err)) return false;
    for (int index = 0; index < plan->pyramid.octave_count; index++) {
        const OctaveJob *job = &detection->jobs[index];
        const dim3 tiles(divide_up(job->octave.width, TILE_STEP),
                         divide_up(job->octave.height, TILE_STEP));
        detection->search<<<tiles, THREADS, detection->shared_bytes, native(plan->stream)>>>(*job);
        if (!launched("search_octave", err)) return false;
    }
    return true;
}
