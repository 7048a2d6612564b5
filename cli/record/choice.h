/* Which of a pipeline's topics to record. */
#pragma once

#include "base/arena.h"

#include <saccade/reader.h>

bool is_recordable(const SaccadeLayout *layout);

/* The address of the images of the earliest stage that publishes any. `status` is of the pipeline.
 */
const char *choose_recorded_topics(const char *pipeline, SaccadeStageList status, Arena *arena,
                                   Error *err);
