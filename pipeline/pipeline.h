/* A pipeline from its config to its end:
 *
 *     pipeline_new, config_load(pipeline_config), pipeline_plan, [plan_add_tap], pipeline_open,
 *     pipeline_start, pipeline_wait, pipeline_result, pipeline_free
 *
 * pipeline_free may come after any step, failed or not. */
#pragma once

#include "pipeline/graph/plan.h"

#include <saccade/status.h>

typedef struct Pipeline Pipeline;

typedef struct PipelineOptions {
    uint64_t frames; /* end after this many from each source; 0 for no limit */
    bool dry_run;    /* allocate everything but the socket and shared memory */
} PipelineOptions;

Pipeline *pipeline_new(Error *err);
/* Stops it if it runs. The memory of a pipeline with a hung stage is left alone. Accepts NULL. */
void pipeline_free(Pipeline *pipeline);

Config *pipeline_config(Pipeline *pipeline);
/* `extra` is as in plan_make. NULL on a mistake in the config. */
Plan *pipeline_plan(Pipeline *pipeline, const StageType *const *extra, Error *err);
/* Opens the device and allocates everything. Cameras open only once it has started. */
bool pipeline_open(Pipeline *pipeline, const PipelineOptions *options, Error *err);
bool pipeline_start(Pipeline *pipeline, Error *err);

/* Asks it to end after the frames in flight. Safe in a signal handler. */
void pipeline_stop(Pipeline *pipeline);
/* True once it has ended; false after the timeout (-1 for none) or a signal. */
bool pipeline_wait(Pipeline *pipeline, int timeout_ms);
/* False, with the reason, if it has failed. */
bool pipeline_result(Pipeline *pipeline, Error *err);

/* The rest describe an open pipeline's running stages, each after its inputs. */
const Device *pipeline_device(const Pipeline *pipeline);
int pipeline_stage_count(const Pipeline *pipeline);
const PlannedStage *pipeline_stage(const Pipeline *pipeline, int index);
bool pipeline_stage_has_ended(const Pipeline *pipeline, int index);
/* Rates and times are those of the latest frames, of which none ended before `since_ns`. */
SaccadeStage pipeline_stage_status(const Pipeline *pipeline, int index, int64_t since_ns);

typedef struct MemoryUse {
    size_t device, host, shared;
} MemoryUse;
MemoryUse pipeline_stage_memory(const Pipeline *pipeline, int index);
/* Of all its stages together. */
MemoryUse pipeline_memory(const Pipeline *pipeline);
