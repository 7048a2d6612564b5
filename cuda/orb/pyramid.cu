#include "cuda/orb/pyramid.h"
#include "cuda/orb/words.cuh"

enum { WARPS = 4, THREAD_ROWS = 8 };

/* narrow_pixels: the top bytes of a 16-bit image.
 *   thread   4 adjacent pixels; a warp has 128 of one row, and a block 4 such rows
 *   bytes    3 a pixel */
static __global__ void narrow_pixels(Image to, Image wide)
{
    const int word = blockIdx.x * LANES + threadIdx.x, y = blockIdx.y * WARPS + threadIdx.y;
    if (word * WORD_PIXELS >= to.width || y >= to.height) return;
    const ushort4 pixels = IMAGE_ROW(const ushort4, wide, y)[word];
    IMAGE_ROW(uint32_t, to, y)
    [word] = pack_bytes(narrow_pixel(pixels.x), narrow_pixel(pixels.y), narrow_pixel(pixels.z),
                        narrow_pixel(pixels.w));
}

/* How a word of the smaller level is blended from a row of the larger. Its samples lie within 8
 * adjacent pixels, since a step is at most 2, and those lie within 3 words. */
struct WordTaps {
    const uint8_t *first_word;
    int words_within;
    uint32_t shift;      /* in bits, that brings the first of the 8 pixels to byte 0 */
    uint32_t pickers[2]; /* each picks the two pixels of two samples */
    uint32_t weights[WORD_PIXELS];
};

static __device__ WordTaps taps_for_word(const Image &from, int word, int step)
{
    WordTaps taps = {};
    const unsigned first = tap_for(word * WORD_PIXELS, step).first;
    taps.first_word = word_address(from, first / WORD_PIXELS);
    taps.words_within = words_from(from, first / WORD_PIXELS);
    taps.shift = 8 * (first % WORD_PIXELS);
    for (int i = 0; i < WORD_PIXELS; i++) {
        const Tap tap = tap_for(word * WORD_PIXELS + i, step);
        taps.pickers[i / 2] += ((tap.first - first) * 0x11 + 0x10) << 8 * (i % 2);
        taps.weights[i] = blend(1, 1 << 16, tap.weight);
    }
    return taps;
}

static __device__ void blend_across(uint32_t *samples, const WordTaps &taps, uint32_t row_offset)
{
    uint32_t words[3];
    load_three_words(words, taps.first_word + row_offset, taps.words_within);
    const uint32_t low = __funnelshift_r(words[0], words[1], taps.shift);
    const uint32_t high = __funnelshift_r(words[1], words[2], taps.shift);
    for (int i = 0; i < 2; i++) {
        const uint32_t pixels = __byte_perm(low, high, taps.pickers[i]);
        samples[2 * i] = __dp2a_lo(taps.weights[2 * i], pixels, 0U);
        samples[2 * i + 1] = __dp2a_hi(taps.weights[2 * i + 1], pixels, 0U);
    }
}

/* shrink_level: one level of the pyramid from the one before.
 *   thread   4 x 8 pixels; a warp has 128 x 8, and a block 128 x 32
 *   bytes    each level is read once and written once; rows that threads share come from L1 */
static __global__ __launch_bounds__(WARPS *LANES) void shrink_level(Image to, Image from, int step)
{
    const int word = blockIdx.x * LANES + threadIdx.x;
    const int top = (blockIdx.y * WARPS + threadIdx.y) * THREAD_ROWS;
    if (word * WORD_PIXELS >= to.width || top >= to.height) return;
    const WordTaps taps = taps_for_word(from, word, step);
    uint32_t shrunk[THREAD_ROWS];
#pragma unroll
    for (int row = 0; row < THREAD_ROWS; row++) {
        const Tap down = tap_for(min(top + row, to.height - 1), step);
        uint32_t upper[WORD_PIXELS], lower[WORD_PIXELS], pixels[WORD_PIXELS];
        blend_across(upper, taps, down.first * from.pitch);
        blend_across(lower, taps, (down.first + 1) * from.pitch);
        for (int i = 0; i < WORD_PIXELS; i++)
            pixels[i] = blend_and_round(upper[i], lower[i], down.weight);
        shrunk[row] = gather_bytes<2>(pixels);
    }
    uint32_t *column = IMAGE_ROW(uint32_t, to, top) + word;
    const uint32_t pitch_words = to.pitch / WORD_PIXELS;
    for (int row = 0; row < THREAD_ROWS; row++)
        if (top + row < to.height) column[row * pitch_words] = shrunk[row];
}

static dim3 grid_for(const Image &image, int thread_rows)
{
    return dim3(divide_up(image.width, LANES * WORD_PIXELS),
                divide_up(image.height, WARPS * thread_rows));
}

bool orb_prepare_pyramid_cuda(Orb *, Error *err)
{
    return load_kernel(narrow_pixels, 0, err) && load_kernel(shrink_level, 0, err);
}

bool orb_narrow_cuda(Orb *orb, const Image *wide, Error *err)
{
    narrow_pixels<<<grid_for(*wide, 1), dim3(LANES, WARPS), 0, native(orb->stream)>>>(
        orb->plan.levels[0].image, *wide);
    return launched("narrow_pixels", err);
}

bool orb_shrink_cuda(Orb *orb, const Image *from, const Image *to, Error *err)
{
    shrink_level<<<grid_for(*to, THREAD_ROWS), dim3(LANES, WARPS), 0, native(orb->stream)>>>(
        *to, *from, orb->plan.step);
    return launched("shrink_level", err);
}
