#include "drivers/gstreamer/gaps.h"

#include "base/clock.h"

#include <stdbool.h>

/* Longer gaps are jumps in the numbers or the stamps. */
enum { LONGEST_GAP_FRAMES = 100000, LONGEST_GAP_S = 10 };

unsigned gaps_before(Gaps *gaps, const GstBuffer *buffer, int64_t stamp_ns, int64_t period_ns)
{
    /* Some elements put a position in bytes there instead. */
    const bool numbered =
        GST_BUFFER_OFFSET_IS_VALID(buffer) && buffer->offset_end == buffer->offset + 1;
    const Gaps last = *gaps;
    *gaps = (Gaps){numbered ? buffer->offset_end : 0, stamp_ns};
    const int64_t apart_ns = (int64_t)((uint64_t)stamp_ns - (uint64_t)last.stamp_ns);
    uint64_t gap = 0;
    if (numbered && last.next_number)
        gap = buffer->offset - last.next_number;
    else if (stamp_ns && last.stamp_ns && period_ns && apart_ns < LONGEST_GAP_S * NS_PER_S)
        gap = (uint64_t)((apart_ns + period_ns / 4) / period_ns - 1); /* stamps jitter */
    return gap < LONGEST_GAP_FRAMES ? (unsigned)gap : 0;
}
