/* Track ids for matches between each frame and the one before.
 *
 * A match inherits the track of the match that ended on its first feature, or starts one. Where
 * a model was found, an outlier hands nothing on. Where several end on one feature, the oldest
 * track goes on. Ids start above 0, grow with time and are never used again. */
#pragma once

#include "base/payload.h"
#include "cuda/stream.h"

EXTERN_C_BEGIN

typedef struct Track Track;

typedef struct TrackKernels {
    Track *(*create)(Stream *stream, int capacity, Error *err);
    /* Labels `matches`, which lead from `previous` to `current`; then makes `previous` a copy of
     * `current`. Both have the capacity that was given to create. */
    bool (*run)(Track *track, const Matches *matches, const Features *previous,
                const Features *current, Error *err);
} TrackKernels;

EXTERN_C_END
