/* Which of a pipeline's topics to record. */
#pragma once

#include "base/arena.h"

#include <saccade/reader.h>

bool is_recordable(const SaccadeLayout *layout);

/* The address of the earliest stage's pair of images or, if there is no pair, single image. */
const char *choose_recorded_topics(const char *pipeline, SaccadeStageList status, Arena *arena,
                                   Error *err);
