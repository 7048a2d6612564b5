/* What both back ends work out from the settings, and the memory that both need. */
#pragma once

#include "cuda/sift/descriptor.h"
#include "cuda/sift/orientation.h"

EXTERN_C_BEGIN

typedef struct SiftPlan {
    Stream *stream;
    SiftSettings settings;
    /* For the first octave, whose base is sharper, and for the others. */
    SiftBlur blurs[2][SIFT_MAX_BLURS];
    int radius; /* of the widest */
    SiftDetector detector;
    SiftPyramid pyramid;
    Selection *selection;
} SiftPlan;

bool sift_plan(SiftPlan *plan, Stream *stream, const SiftSettings *settings, Error *err);

EXTERN_C_END
