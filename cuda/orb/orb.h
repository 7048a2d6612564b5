/* ORB features: Rublee, Rabaud, Konolige and Bradski, "ORB: an efficient alternative to SIFT or
 * SURF", ICCV 2011.
 *
 *   pyramid.h      each level is the one before, shrunk
 *   corners.h      peaks of Harris's response that pass the FAST test become candidates
 *   selection.h    some of those become features (in cuda/features)
 *   descriptor.h   each gets a direction, and 256 comparisons turned to that direction */
#pragma once

#include "cuda/features/extract.h"
#include "cuda/stream.h"

EXTERN_C_BEGIN

enum {
    ORB_MAX_LEVELS = 16,
    ORB_TESTS = 8 * SACCADE_ORB_BYTES,
    ORB_PATTERN_REACH = 18, /* no point of a pattern is further from its centre, once rounded */
    ORB_BORDER = 21,        /* no feature is nearer to the edge of its level */
};

typedef struct OrbPoint {
    int8_t x, y;
} OrbPoint;

/* Bit i % 8 of a descriptor's byte i / 8 is set if point 2i is darker than point 2i + 1. The +x
 * axis is the feature's direction. */
typedef struct OrbPattern {
    OrbPoint points[2 * ORB_TESTS];
} OrbPattern;

extern const OrbPattern orb_default_pattern;

typedef struct OrbSettings {
    int width, height;
    SaccadeFormat format; /* GREY8, or GREY16, of which the top 8 bits count */
    int max_features;
    int levels;          /* those too small to hold a feature are left out */
    double scale_factor; /* from one level to the next: above 1, up to 2 */
    int threshold;       /* of the FAST test, in grey levels */
    double spread;       /* as in SelectionSettings */
    /* Both are optional, and are copied. */
    const Image *mask; /* GREY8, on the host; no feature lies on a zero */
    const OrbPattern *pattern;
} OrbSettings;

/* The defaults, for the stage's key table as well. */
#define ORB_DEFAULT_LEVELS 8
#define ORB_DEFAULT_SCALE_FACTOR 1.2
#define ORB_DEFAULT_THRESHOLD 3

/* What the `orb` stage uses unless told otherwise. */
OrbSettings orb_default_settings(int width, int height, int max_features);

typedef struct Orb Orb;

typedef struct OrbKernels {
    Orb *(*create)(Stream *stream, const OrbSettings *settings, Error *err);
    ExtractFn *run;
} OrbKernels;

EXTERN_C_END
