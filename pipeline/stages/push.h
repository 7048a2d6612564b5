/* The source whose frames an embedding program brings. */
#pragma once

#include "pipeline/stage.h"

#include <saccade/pipeline.h>

extern const StageType push_stage;

typedef enum PushResult { PUSH_DONE, PUSH_FULL, PUSH_REFUSED } PushResult;

/* PUSH_FULL, from a lossless stage that had no room for a while, asks for another try. */
PushResult push_frame(void *stage, const SaccadePush *frame, Error *err);
