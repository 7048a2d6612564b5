#include "base/copy.h"

#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>

/* Streaming stores skip the cache, which would first read each line that is about to be replaced.
 * An ordinary store to the same line would cost far more than that, so the tail is streamed too. */
static void copy_row(char *to, const char *from, size_t bytes)
{
    size_t done = 0;
    for (; done + sizeof(__m128i) <= bytes; done += sizeof(__m128i))
        _mm_stream_si128((__m128i *)(to + done), _mm_loadu_si128((const __m128i *)(from + done)));
    if (done == bytes) return;
    __m128i tail = _mm_setzero_si128();
    memcpy(&tail, from + done, bytes - done);
    _mm_stream_si128((__m128i *)(to + done), tail);
}

static void finish_stores(void) { _mm_sfence(); }
#else
/* A Jetson's cores notice a run of whole lines, and stream it by themselves. */
static void copy_row(char *to, const char *from, size_t bytes) { memcpy(to, from, bytes); }
static void finish_stores(void) {}
#endif

void copy_rows_for_gpu(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                       size_t row_bytes, int rows)
{
    for (size_t y = 0; y < (size_t)rows; y++)
        copy_row((char *)to + y * to_pitch, (const char *)from + y * from_pitch, row_bytes);
    finish_stores();
}
