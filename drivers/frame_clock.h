/* Turns a camera's stamps into CLOCK_MONOTONIC without trusting what it says of its clock.
 *
 * A stamp that fits the frame's arrival is taken as it is. Any other is taken to be on another
 * clock, whose offset is the smallest delay seen so far: that keeps the frames' true spacing, and
 * is late only by the shortest transfer. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct FrameClock {
    bool foreign;
    int64_t offset_ns, last_ns;
} FrameClock;

/* The frame cannot have been taken before `earliest_ns` or after `arrival_ns`. The results of one
 * clock, which starts zeroed, always increase. */
int64_t frame_clock_capture(FrameClock *clock, int64_t stamp_ns, int64_t earliest_ns,
                            int64_t arrival_ns);
