/* What ORB's steps work on, and the steps that each back end supplies. */
#pragma once

#include "cuda/features/selection.h"
#include "cuda/orb/orb.h"

EXTERN_C_BEGIN

typedef struct OrbLevel {
    Image image;
    float scale; /* full-size pixels per pixel */
} OrbLevel;

/* Where a corner lies within its pixel. */
enum { OFFSET_BITS = 7 };
typedef struct __attribute__((aligned(2))) Offset {
    int8_t x, y;
} Offset;

/* Kernels take this by value. */
typedef struct OrbPlan {
    OrbLevel levels[ORB_MAX_LEVELS];
    int level_count;
    int step; /* the scale factor, with STEP_BITS of fraction */
    int threshold;
    float weakest; /* response that is worth a FAST test */
    Image mask;
    SelectionLists lists;
    Offset *offsets;           /* one for each candidate */
    const OrbPattern *pattern; /* with POINT_BITS of fraction */
} OrbPlan;

typedef struct OrbSteps {
    bool (*prepare)(Orb *orb, Error *err);
    bool (*narrow)(Orb *orb, const Image *wide, Error *err); /* GREY16 into level 0 */
    bool (*shrink)(Orb *orb, const Image *from, const Image *to, Error *err);
    bool (*find_corners)(Orb *orb, Error *err);
    bool (*describe)(Orb *orb, const Features *features, Error *err);
} OrbSteps;

struct Orb {
    Stream *stream;
    const OrbSteps *steps;
    OrbPlan plan;
    Selection *selection;
    int max_features;
    /* Each step's own, laid out for its back end by `prepare`. */
    void *shrink_scratch, *corner_scratch, *moment_weights;
};

Orb *orb_create(Stream *stream, const OrbSettings *settings, const OrbSteps *steps, Error *err);
ExtractFn orb_run;

EXTERN_C_END
