#include "drivers/frame_clock.h"

enum {
    ROUNDING_NS = 1000000, /* a monotonic stamp may be this far ahead of the arrival */
    DRIFT = 5000,          /* two crystals differ by less than one part in this */
};

static int64_t follow_foreign(FrameClock *clock, int64_t stamp_ns, int64_t earliest_ns,
                              int64_t arrival_ns)
{
    const int64_t drifted_ns = clock->offset_ns + (arrival_ns - clock->last_ns) / DRIFT;
    const int64_t expected_ns = stamp_ns + drifted_ns;
    const bool fits = clock->foreign && expected_ns >= earliest_ns && expected_ns <= arrival_ns &&
                      stamp_ns + clock->offset_ns > clock->last_ns;
    clock->foreign = true;
    clock->offset_ns = fits ? drifted_ns : arrival_ns - stamp_ns;
    return stamp_ns + clock->offset_ns;
}

int64_t frame_clock_capture(FrameClock *clock, int64_t stamp_ns, int64_t earliest_ns,
                            int64_t arrival_ns)
{
    int64_t capture_ns = stamp_ns < arrival_ns ? stamp_ns : arrival_ns;
    if (stamp_ns <= 0 || stamp_ns > INT64_MAX / 2)
        capture_ns = arrival_ns;
    else if (stamp_ns < earliest_ns || stamp_ns > arrival_ns + ROUNDING_NS)
        capture_ns = follow_foreign(clock, stamp_ns, earliest_ns, arrival_ns);
    if (capture_ns <= clock->last_ns)
        capture_ns = arrival_ns > clock->last_ns ? arrival_ns : clock->last_ns + 1;
    return clock->last_ns = capture_ns;
}
