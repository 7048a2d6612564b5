/* Makes an embedding program's SaccadeStageType into a StageType. */
#pragma once

#include "pipeline/stage.h"

#include <saccade/pipeline.h>

const StageType *user_stage_type(const SaccadeStageType *type, Arena *arena, Error *err);
SaccadeBuffer user_buffer(Buffer buffer);
