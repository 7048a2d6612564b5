#include "base/copy.h"

#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>

enum { VECTOR = sizeof(__m128i), LINE = 64, BYTES_AHEAD = 16384 };

static void stream_vector(char *to, const char *from)
{
    _mm_stream_si128((__m128i *)to, _mm_loadu_si128((const __m128i *)from));
}

/* Streaming stores skip the cache, which would first read each line that is about to be replaced.
 * An ordinary store to the same line would cost far more than that, so the tail is streamed too. */
static void stream_row(char *to, const char *from, const char *later_row, size_t bytes)
{
    size_t done = 0;
    for (; done + LINE <= bytes; done += LINE) {
        _mm_prefetch(later_row + done, _MM_HINT_T2);
        for (size_t i = 0; i < LINE; i += VECTOR) stream_vector(to + done + i, from + done + i);
    }
    for (; done + VECTOR <= bytes; done += VECTOR) stream_vector(to + done, from + done);
    if (done == bytes) return;
    char tail[VECTOR] = {0};
    stream_vector(to + done, memcpy(tail, from + done, bytes - done));
}

/* The processor's own prefetching stops at each page, so later rows are asked for by name. */
void copy_rows_past_cache(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                          size_t row_bytes, int rows)
{
    const size_t rows_ahead = BYTES_AHEAD / to_pitch + 1;
    for (size_t y = 0; y < (size_t)rows; y++) {
        const char *row = (const char *)from + y * from_pitch;
        const char *later_row = y + rows_ahead < (size_t)rows ? row + rows_ahead * from_pitch : row;
        stream_row((char *)to + y * to_pitch, row, later_row, row_bytes);
    }
    _mm_sfence();
}
#else
void copy_rows_past_cache(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                          size_t row_bytes, int rows)
{
    for (size_t y = 0; y < (size_t)rows; y++)
        memcpy((char *)to + y * to_pitch, (const char *)from + y * from_pitch, row_bytes);
}
#endif
