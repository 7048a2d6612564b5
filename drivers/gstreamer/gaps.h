/* Finds the frames that a live pipeline lost on its way: in the camera, the network or a queue. */
#pragma once

#include <gst/gst.h>
#include <stdint.h>

/* Starts zeroed for each run of a pipeline. */
typedef struct Gaps {
    uint64_t next_number; /* 0 if the last frame had none */
    int64_t stamp_ns;     /* of the last frame; 0 if it had no stamp */
    int64_t distrust_ns;  /* how much longer the stamps tell nothing */
} Gaps;

/* How many frames lie between the last one and this: by their numbers, or else by their stamps. A
 * `stamp_ns` or `period_ns` of 0 is not known. It is never fewer than were `replaced`. */
unsigned gaps_before(Gaps *gaps, const GstBuffer *buffer, int64_t stamp_ns, int64_t period_ns,
                     unsigned replaced);
