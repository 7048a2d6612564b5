/* The steps that every test takes to run a config in its own process. */
#pragma once

#include "pipeline/pipeline.h"

/* `path` is where the text is said to come from. Accepts the NULL of a failed pipeline_new. */
static inline Plan *plan_text(Pipeline *pipeline, const char *path, const char *text,
                              const StageType *const *extra, Error *err)
{
    return pipeline && config_parse(pipeline_config(pipeline), path, text, err)
               ? pipeline_plan(pipeline, extra, err)
               : NULL;
}

/* With 0 frames it runs until it is stopped. */
static inline bool start_frames(Pipeline *pipeline, int frames, Error *err)
{
    return pipeline_open(pipeline, &(PipelineOptions){.frames = (uint64_t)frames}, err) &&
           pipeline_start(pipeline, err);
}

static inline bool run_to_end(Pipeline *pipeline, int frames, Error *err)
{
    enum { WEDGED_MS = 300000 };
    return start_frames(pipeline, frames, err) &&
           (pipeline_wait(pipeline, WEDGED_MS) || error_runtime(err, "the pipeline is wedged")) &&
           pipeline_result(pipeline, err);
}
