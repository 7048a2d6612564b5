/* Turns a config's texts into checked values: the pipeline's own, and each stage's. */
#pragma once

#include "pipeline/config/config.h"
#include "pipeline/stage.h"

#include <sched.h>

typedef struct PipelineSettings {
    const char *name;
    DeviceOptions device;
    TextList publish;
    int max_readers, leases, wait_for_readers;
    double stall_timeout;
} PipelineSettings;

/* What any stage takes, whatever its type. */
typedef struct ThreadSettings {
    const char *type;
    int priority, realtime;
    TextList cpu_names;
    cpu_set_t cpus;
    double max_skew;
} ThreadSettings;

extern const Key pipeline_keys[], every_stage_keys[];

bool read_pipeline_settings(Config *config, PipelineSettings *settings, Error *err);

/* Finds the stage's type among the built-in and the `extra` ones (ending in NULL, or NULL), and
 * fills `setup` with its name, type and parsed keys. Inputs are left to the plan. */
bool read_stage_settings(const StageConfig *stage, const StageType *const *extra, Arena *arena,
                         StageSetup *setup, ThreadSettings *thread, Error *err);

const StageType *stage_type_find(const StageType *const *types, const char *name);
/* Looks among `extra` and the built-in types; a miss is an error that names the nearest. */
const StageType *stage_type_require(const StageType *const *extra, const char *name, Error *err);

/* Puts the place of `key` (or of the stage, if it is NULL or not written) and the stage's name
 * before the error. Always false. */
bool blame_stage(const StageConfig *stage, const char *key, Error *err);
