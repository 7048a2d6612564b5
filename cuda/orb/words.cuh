/* Rows of 8-bit pixels, handled four to a word. The leftmost is the low byte. */
#pragma once

#include "cuda/launch.cuh"
#include "cuda/picture.h"

enum { WORD_PIXELS = 4 };

/* A word of row 0. Past the end of the row it is the last one, whose pixels then mean nothing. */
static __forceinline__ __device__ const uint8_t *word_address(const Image &image, int word)
{
    return static_cast<const uint8_t *>(image.data) +
           WORD_PIXELS * min(word, (image.width - 1) / WORD_PIXELS);
}

static __forceinline__ __device__ uint32_t load_word(const uint8_t *address)
{
    return __ldg(reinterpret_cast<const uint32_t *>(address));
}

/* Three adjacent words of a row, of which the first `within` exist. The rest read as 0. */
static __forceinline__ __device__ void load_three_words(uint32_t *words, const uint8_t *first,
                                                        int within)
{
    for (int i = 0; i < 3; i++)
        words[i] = i == 0 || i < within ? load_word(first + i * WORD_PIXELS) : 0;
}

static __forceinline__ __device__ int words_from(const Image &image, int word)
{
    return divide_up(image.width, WORD_PIXELS) - word;
}

/* Byte `BYTE` of each of four values, as one word. */
template <int BYTE> static __forceinline__ __device__ uint32_t gather_bytes(const uint32_t *values)
{
    const uint32_t pair = BYTE | (BYTE + 4) << 4;
    return __byte_perm(__byte_perm(values[0], values[1], pair),
                       __byte_perm(values[2], values[3], pair), 0x5410);
}

/* sum + the dot product of four pixels and four signed weights, which __dp4a cannot mix. */
static __forceinline__ __device__ int weigh_pixels(uint32_t pixels, uint32_t weights, int sum)
{
    asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(pixels), "r"(weights));
    return sum;
}
