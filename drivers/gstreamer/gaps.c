#include "drivers/gstreamer/gaps.h"

#include "base/clock.h"

#include <stdbool.h>

/* Longer gaps are jumps in the numbers or the stamps. */
enum { LONGEST_GAP_FRAMES = 100000, LONGEST_GAP_S = 10 };
enum { DISTRUST_S = 10 }; /* after a frame that came early */

/* Frames that are stamped as they arrive may come in bursts, and then a pause is no loss. */
static uint64_t gap_by_stamps(Gaps *gaps, int64_t stamp_ns, int64_t period_ns, unsigned replaced)
{
    const int64_t apart_ns = (int64_t)((uint64_t)stamp_ns - (uint64_t)gaps->stamp_ns);
    if (!stamp_ns || !gaps->stamp_ns || !period_ns || apart_ns >= LONGEST_GAP_S * NS_PER_S)
        return 0;
    const int64_t gap = (apart_ns + period_ns / 4) / period_ns - 1; /* stamps jitter */
    if (gap < replaced) {
        gaps->distrust_ns = DISTRUST_S * NS_PER_S;
        return 0;
    }
    if (gaps->distrust_ns <= 0) return (uint64_t)gap;
    gaps->distrust_ns -= apart_ns;
    return 0;
}

unsigned gaps_before(Gaps *gaps, const GstBuffer *buffer, int64_t stamp_ns, int64_t period_ns,
                     unsigned replaced)
{
    /* Some elements put a position in bytes there instead. */
    const bool numbered =
        GST_BUFFER_OFFSET_IS_VALID(buffer) && buffer->offset_end == buffer->offset + 1;
    const uint64_t gap = numbered && gaps->next_number
                             ? buffer->offset - gaps->next_number
                             : gap_by_stamps(gaps, stamp_ns, period_ns, replaced);
    gaps->next_number = numbered ? buffer->offset_end : 0;
    gaps->stamp_ns = stamp_ns;
    return gap > replaced && gap < LONGEST_GAP_FRAMES ? (unsigned)gap : replaced;
}
