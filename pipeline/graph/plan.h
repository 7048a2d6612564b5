/* A config that has been understood: stages in order, ports connected, every layout known.
 * Making one finds each mistake that can be found without a camera or a GPU. */
#pragma once

#include "pipeline/graph/settings.h"

/* One output of one stage. */
typedef struct PortRef {
    struct PlannedStage *stage;
    int index;
} PortRef;

typedef struct PlannedStage {
    StageSetup setup;
    ThreadSettings thread;
    const StageConfig *config;
    PortRef inputs[MAX_INPUTS];
    int source;  /* the place in Plan.order of the source whose frame numbers it carries */
    bool needed; /* someone uses its results */
    enum { UNVISITED, VISITING, PLANNED } progress;
} PlannedStage;

/* Gets each result of a port in this process, on the stage's thread. `block` is in host memory,
 * laid out as base/payload.h says, and valid until the call returns. */
typedef bool TapFunction(void *user, Buffer block, const SaccadeStamp *stamp, Error *err);

/* A port whose results leave the graph: into shared memory, or to a tap. */
typedef struct PlannedOutlet {
    const char *name;
    PortRef port;
    TapFunction *tap;
    void *user;
} PlannedOutlet;

typedef struct Plan {
    Config *config;
    PipelineSettings settings;
    PlannedStage *stages;            /* as written */
    PlannedStage *order[MAX_STAGES]; /* each after its inputs */
    int stage_count, planned_count;
    PlannedOutlet outlets[MAX_TOPICS];
    int outlet_count;
    bool closed;
} Plan;

/* `plan` starts zeroed, lives in the config's arena, and needs plan_close whatever the result.
 * `extra` lists more stage types, ending in NULL, or is NULL. */
bool plan_make(Plan *plan, Config *config, const StageType *const *extra, Error *err);
/* Closes the stages, once. */
void plan_close(Plan *plan);

bool plan_add_tap(Plan *plan, const char *port, TapFunction *tap, void *user, Error *err);
/* After the last tap: marks what is used, and disconnects the rest. */
bool plan_prune(Plan *plan, Error *err);

/* Whether its inputs come from more than one source. */
bool stage_joins_sources(const PlannedStage *stage);

static inline Port *port_of(PortRef ref) { return &ref.stage->setup.outputs[ref.index]; }
static inline const char *port_name(PortRef ref)
{
    return ref.stage->setup.type->outputs[ref.index].name;
}
