/* What the stages that find features share: three keys, the mask, their ports, and each frame's
 * step. */
#pragma once

#include "cuda/features/extract.h"
#include "pipeline/stage.h"

/* The first member of such a stage's own struct. */
typedef struct Extractor {
    int max_features;
    double spread;
    const char *mask_path;
    /* Set by extractor_plan: a GREY8 image on the host, 0 where no feature may lie; or NULL. */
    const Image *mask;
    /* For the stage's open() to set. */
    void *state;
    ExtractFn *run;
} Extractor;

extern const Key extractor_keys[];
bool extractor_process(void *self, Work *work, Error *err);

/* The members of its StageType that are the same for all. */
#define EXTRACTOR_MEMBERS                                                                          \
    .shared_keys = extractor_keys,                                                                 \
    .inputs = {{.name = "input", .help = "A grey image", .formats = GREY_FORMATS}},                \
    .outputs = {{"features", "Keypoints and their descriptors"}}, .process = extractor_process

/* Reads the mask, and describes output 0 as a list of `format` from the image at input 0. */
bool extractor_plan(Extractor *extractor, StageSetup *setup, SaccadeFormat format, Error *err);
