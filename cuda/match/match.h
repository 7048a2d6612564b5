/* Exact nearest-neighbour matching of two sets of descriptors.
 *
 * Each feature of the first set takes its nearest candidate in the second, the lowest index among
 * equals. The pair is a match if it passes Lowe's ratio test against the next nearest (IJCV 2004),
 * is within the maximum distance and, with the cross-check, the first feature is in turn the
 * nearest to the second. Matches come out in the order of the first set. */
#pragma once

#include "base/payload.h"
#include "cuda/stream.h"

EXTERN_C_BEGIN

/* Which features of the second set are candidates. */
typedef enum MatchScope {
    MATCH_ANYWHERE,
    MATCH_ALONG_ROWS,  /* in the right eye of a rectified pair */
    MATCH_UNDER_MODEL, /* where the guide's model allows; anywhere if it has none */
} MatchScope;

/* A rectified pair. With a baseline of 0, matches get no 3-D point. */
typedef struct MatchRig {
    float fx, fy, cx, cy, baseline;
    float max_disparity, row_tolerance; /* in pixels */
} MatchRig;

typedef struct MatchRules {
    float ratio;        /* 1 turns the test off */
    float max_distance; /* 0 sets no limit, unless rivals are too few for the ratio test */
    bool cross_check;
    bool drop_strays; /* see strays.h */
    MatchScope scope;
    MatchRig rig;                /* for MATCH_ALONG_ROWS */
    const SaccadeMatches *guide; /* for MATCH_UNDER_MODEL: on the device, and not the output */
} MatchRules;

typedef struct MatchSettings {
    SaccadeFormat format; /* SACCADE_ORB or SACCADE_SIFT */
    int first_capacity, second_capacity;
} MatchSettings;

typedef struct Match Match;

typedef struct MatchKernels {
    Match *(*create)(Stream *stream, const MatchSettings *settings, Error *err);
    /* `out` has room for a match for each of the first set. It is only written, so it may be
     * pinned host memory. */
    bool (*run)(Match *match, const MatchRules *rules, const Features *first,
                const Features *second, const Matches *out, Error *err);
    /* Sets the vertical offset of `out` to the median |y2 - y1| of `sample`. */
    bool (*measure_offset)(Match *match, const Matches *sample, const Matches *out, Error *err);
} MatchKernels;

EXTERN_C_END
