/* describe_features: each chosen corner's keypoint and descriptor.
 *   grid     warps take the features in turn
 *   warp     one feature. Its patch is widened on the left to a whole word.
 *   lane     first smooths 4 columns x 16 rows across, and sums their moments:
 *
 *              columns   0-3  4-7  ...  36-39
 *              rows  0    0    1   ...    9
 *                   16   10   11   ...   19
 *                   32   20   21   ...   29         lanes 30 and 31 repeat lane 29
 *
 *            then makes one byte of the descriptor, smoothing down only at its 16 points
 *   memory   shared: the patch, column by column, so that 7 rows lie within 3 words
 *   bytes    about 3 kB in, mostly from the cache, and 64 out per feature
 *   barrier  of the warp: around the sampling, which reads what other lanes smoothed */
#include "cuda/orb/descriptor.h"
#include "cuda/orb/words.cuh"
#include "cuda/warp.cuh"

enum {
    WARPS = 4,
    BLOCKS_PER_SM = 6,
    STRIPS = (SMOOTHED_SIDE + WORD_PIXELS - 1) / WORD_PIXELS,
    LANE_ROWS = 16,
    PATCH_LANES = STRIPS * 3,
    COLUMN_WORDS = 3 * LANE_ROWS / WORD_PIXELS + 1, /* odd, to spread the columns over the banks */
    LANE_TESTS = ORB_TESTS / LANES,
};
static_assert(SMOOTHED_SIDE + WORD_PIXELS - 1 <= STRIPS * WORD_PIXELS, "a widened patch must fit");

/* For x and y, for each amount of widening, in the order that the lanes load them. */
typedef uint2 MomentWeights[WORD_PIXELS][LANE_ROWS][LANES];
typedef uint32_t Patch[STRIPS * WORD_PIXELS][COLUMN_WORDS];

static __forceinline__ __device__ uint32_t four_taps(int first)
{
    return pack_bytes(smooth_tap(first), smooth_tap(first + 1), smooth_tap(first + 2),
                      smooth_tap(first + 3));
}

/* The sum over the 7 pixels from `first` on, of 12 in three words. */
static __forceinline__ __device__ uint32_t smooth_across(const uint32_t *words, int first)
{
    uint32_t sum = SMOOTH_ONE / 2;
    for (int i = 0; i * WORD_PIXELS < first + SMOOTH_TAPS; i++)
        sum = __dp4a(words[i], four_taps(i * WORD_PIXELS - first), sum);
    return sum;
}

/* Fills the patch, and returns this lane's part of the moments. */
static __forceinline__ __device__ int2 load_patch(Patch &patch, const Image &image,
                                                  Candidate corner, const MomentWeights &weights,
                                                  int lane)
{
    const int strip = min(lane, PATCH_LANES - 1) % STRIPS,
              top = min(lane, PATCH_LANES - 1) / STRIPS * LANE_ROWS;
    const unsigned left = corner.x - ORB_BORDER;
    const uint32_t pitch = image.pitch;
    const uint8_t *first = word_address(image, left / WORD_PIXELS + strip) +
                           (corner.y - ORB_BORDER + top) * image.pitch;
    const int words_within = max(words_from(image, left / WORD_PIXELS + strip), 2);
    int2 moments = {0, 0};
#pragma unroll
    for (int quad = 0; quad < LANE_ROWS; quad += WORD_PIXELS) {
        uint32_t sums[WORD_PIXELS][WORD_PIXELS]; /* [column][row] */
#pragma unroll
        for (int row = quad; row < quad + WORD_PIXELS; row++) {
            uint32_t words[3];
            load_three_words(words, first, words_within);
            if (row < (PATCH_SIDE - 1) % LANE_ROWS || top < 2 * LANE_ROWS)
                first += pitch; /* or stay on the last row */
            const uint2 weight = __ldg(&weights[left % WORD_PIXELS][row][lane]);
            moments = {weigh_pixels(words[0], weight.x, moments.x),
                       weigh_pixels(words[0], weight.y, moments.y)};
#pragma unroll
            for (int column = 0; column < WORD_PIXELS; column++)
                sums[column][row - quad] = smooth_across(words, column);
        }
        if (lane < PATCH_LANES)
            for (int column = 0; column < WORD_PIXELS; column++)
                patch[strip * WORD_PIXELS + column][(top + quad) / WORD_PIXELS] =
                    gather_bytes<1>(sums[column]);
    }
    return moments;
}

static __forceinline__ __device__ uint32_t smooth_down(const Patch &patch, uint32_t placed_x,
                                                       uint32_t placed_y)
{
    const uint32_t row = placed_y >> PLACE_BITS;
    const uint32_t *words = &patch[placed_x >> PLACE_BITS][row / WORD_PIXELS];
    const uint32_t upper = __funnelshift_r(words[0], words[1], 8 * row);
    const uint32_t lower = __funnelshift_r(words[1], words[2], 8 * row);
    return __dp4a(upper, four_taps(0), __dp4a(lower, four_taps(WORD_PIXELS), 0U));
}

/* Each test is a word of x, y, x, y. */
static __forceinline__ __device__ uint8_t run_tests(const Patch &patch, Placement place,
                                                    const int *tests)
{
    const int to_x = __byte_perm(place.cos, -place.sin, 0x5410),
              to_y = __byte_perm(place.sin, place.cos, 0x5410);
    uint32_t bits = 0;
#pragma unroll
    for (int i = LANE_TESTS - 1; i >= 0; i--) {
        const uint32_t first = smooth_down(patch, __dp2a_lo(to_x, tests[i], place.x),
                                           __dp2a_lo(to_y, tests[i], place.y));
        const uint32_t second = smooth_down(patch, __dp2a_hi(to_x, tests[i], place.x),
                                            __dp2a_hi(to_y, tests[i], place.y));
        bits = __funnelshift_l(first - second, bits, 1);
    }
    return bits;
}

static __global__ __launch_bounds__(WARPS *LANES, BLOCKS_PER_SM) void describe_features(
    const __grid_constant__ OrbPlan plan, Features features, const MomentWeights *weights)
{
    __shared__ Patch patches[WARPS];
    const int warp = threadIdx.x / LANES, lane = threadIdx.x % LANES;
    const uint32_t count = *plan.lists.chosen_count;
    if (blockIdx.x == 0 && threadIdx.x == 0) *features.header = {count, {}};
    int tests[LANE_TESTS];
    for (int i = 0; i < LANE_TESTS; i++)
        tests[i] = reinterpret_cast<const int *>(plan.pattern)[lane * LANE_TESTS + i];

    const uint32_t first = blockIdx.x * WARPS + warp, stride = gridDim.x * WARPS;
    if (first >= count) return;
    Corner next = chosen_corner(&plan, first); /* a turn ahead, to hide two trips to memory */
    for (uint32_t feature = first; feature < count; feature += stride) {
        const Corner chosen = next;
        const Candidate corner = chosen.candidate;
        next = chosen_corner(&plan, min(feature + stride, count - 1));
        const int2 moments =
            load_patch(patches[warp], plan.levels[corner.level].image, corner, *weights, lane);
        const float angle = angle_of(warp_sum(moments.x), warp_sum(moments.y));
        Placement place = placement_for(angle, chosen.offset);
        place.x += (corner.x - ORB_BORDER) % WORD_PIXELS << PLACE_BITS;
        __syncwarp();
        features.descriptors[feature * SACCADE_ORB_BYTES + lane] =
            run_tests(patches[warp], place, tests);
        if (lane == 0) features.keypoints[feature] = keypoint_for(&plan, chosen, angle);
        __syncwarp();
    }
}

static uint2 moment_weights_at(int x, int y)
{
    uint2 weights = {0, 0};
    for (int i = 0; i < WORD_PIXELS; i++) {
        weights.x |= uint32_t{static_cast<uint8_t>(moment_weight(x + i, y))} << 8 * i;
        weights.y |= uint32_t{static_cast<uint8_t>(moment_weight(y, x + i))} << 8 * i;
    }
    return weights;
}

bool orb_prepare_descriptors_cuda(Orb *orb, Error *err)
{
    MomentWeights weights = {};
    for (int widening = 0; widening < WORD_PIXELS; widening++)
        for (int row = 0; row < LANE_ROWS; row++)
            for (int lane = 0; lane < PATCH_LANES; lane++)
                weights[widening][row][lane] =
                    moment_weights_at(lane % STRIPS * WORD_PIXELS - widening - ORB_BORDER,
                                      lane / STRIPS * LANE_ROWS + row - ORB_BORDER);
    orb->moment_weights = stream_alloc_copy(orb->stream, weights, sizeof weights, err);
    return orb->moment_weights && load_kernel(describe_features, 0, err);
}

bool orb_describe_cuda(Orb *orb, const Features *features, Error *err)
{
    const int blocks =
        min_int(divide_up(orb->max_features, WARPS), BLOCKS_PER_SM * orb->stream->device->sms);
    describe_features<<<blocks, WARPS * LANES, 0, native(orb->stream)>>>(
        orb->plan, *features, static_cast<const MomentWeights *>(orb->moment_weights));
    return launched("describe_features", err);
}
