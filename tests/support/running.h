/* The steps that every test takes to run a config in its own process. */
#pragma once

#include "pipeline/pipeline.h"
#include "support/test.h"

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

static inline void await_end(Pipeline *pipeline)
{
    enum { WEDGED_MS = 240000 };
    if (!pipeline_wait(pipeline, WEDGED_MS)) test_fail("the pipeline is wedged");
}

static inline bool run_to_end(Pipeline *pipeline, int frames, Error *err)
{
    if (!start_frames(pipeline, frames, err)) return false;
    await_end(pipeline);
    return pipeline_result(pipeline, err);
}
