/* What the stages that find features share: three keys, the mask, and their ports. */
#pragma once

#include "pipeline/stage.h"

/* The first member of such a stage's own struct. */
typedef struct Extractor {
    int max_features;
    double spread;
    const char *mask_path;
    /* Set by extractor_plan: a GREY8 image on the host, 0 where no feature may lie; or NULL. */
    const Image *mask;
} Extractor;

/* For StageType.shared_keys. */
extern const Key extractor_keys[];

/* Reads the mask, and describes output 0 as a list of `format` from the image at input 0. */
bool extractor_plan(Extractor *extractor, StageSetup *setup, SaccadeFormat format, Error *err);
