/* saccade/pipeline.h, on top of pipeline/pipeline.h. */
#include "base/clock.h"
#include "base/text.h"
#include "pipeline/embed/user_stage.h"
#include "pipeline/pipeline.h"
#include "pipeline/stages/push.h"

#include <pthread.h>
#include <stdlib.h>

struct SaccadePipeline {
    Pipeline *pipeline;
    const StageType *types[MAX_STAGES + 1];
    int type_count;
    Plan *plan;
    enum Step { STEP_NEW, STEP_LOADED, STEP_PLANNED, STEP_STARTED, STEP_FAILED } step;
    Error start_error;
};

typedef struct Listener {
    SaccadeListener *function;
    void *user;
} Listener;

static _Thread_local Error last_error;

const char *saccade_pipeline_error(void) { return last_error.text; }

static int result(bool succeeded)
{
    if (succeeded) return 0;
    return last_error.kind == ERROR_INPUT ? -EINVAL : -EIO;
}

static Arena *arena_of(SaccadePipeline *self) { return &pipeline_config(self->pipeline)->arena; }

static bool is_at(const SaccadePipeline *self, enum Step first, enum Step last, const char *call)
{
    if (!self) return error_input(&last_error, "%s: there is no pipeline", call);
    if (self->step == STEP_FAILED)
        return error_input(&last_error, "%s: the pipeline failed to set up; make a new one", call);
    return (self->step >= first && self->step <= last) ||
           error_input(&last_error,
                       "%s is out of order: add_type, load, set, listen and start come "
                       "in that order, before push and wait",
                       call);
}

static bool advance(SaccadePipeline *self, bool succeeded, enum Step step)
{
    self->step = succeeded ? step : STEP_FAILED;
    return succeeded;
}

SaccadePipeline *saccade_pipeline_new(void)
{
    SaccadePipeline *self = calloc(1, sizeof *self);
    if (!self) {
        error_runtime(&last_error, "out of memory");
        return NULL;
    }
    self->pipeline = pipeline_new(&last_error);
    if (self->pipeline) return self;
    free(self);
    return NULL;
}

int saccade_pipeline_add_type(SaccadePipeline *self, const SaccadeStageType *type)
{
    if (!is_at(self, STEP_NEW, STEP_LOADED, __func__)) return result(false);
    if (self->type_count == MAX_STAGES)
        return result(error_input(&last_error, "more than the limit of %d types", MAX_STAGES));
    const StageType *made = user_stage_type(type, arena_of(self), &last_error);
    if (made) self->types[self->type_count++] = made;
    return result(made != NULL);
}

int saccade_pipeline_load(SaccadePipeline *self, const char *config_path)
{
    return result(is_at(self, STEP_NEW, STEP_NEW, __func__) &&
                  advance(self,
                          config_load(pipeline_config(self->pipeline), config_path, &last_error),
                          STEP_LOADED));
}

int saccade_pipeline_load_text(SaccadePipeline *self, const char *yaml)
{
    return result(
        is_at(self, STEP_NEW, STEP_NEW, __func__) &&
        advance(self, config_parse(pipeline_config(self->pipeline), "config", yaml, &last_error),
                STEP_LOADED));
}

int saccade_pipeline_set(SaccadePipeline *self, const char *assignment)
{
    return result(is_at(self, STEP_LOADED, STEP_LOADED, __func__) &&
                  config_override(pipeline_config(self->pipeline), assignment, &last_error));
}

static bool plan_once(SaccadePipeline *self, const char *call)
{
    if (!is_at(self, STEP_LOADED, STEP_PLANNED, call)) return false;
    if (!self->plan) self->plan = pipeline_plan(self->pipeline, self->types, &last_error);
    return advance(self, self->plan != NULL, STEP_PLANNED);
}

static bool call_listener(void *user, Buffer block, const SaccadeStamp *stamp, Error *err)
{
    (void)err;
    const Listener *listener = user;
    const SaccadeBuffer buffer = user_buffer(block);
    listener->function(listener->user, &buffer, stamp);
    return true;
}

int saccade_pipeline_listen(SaccadePipeline *self, const char *output, SaccadeListener *listener,
                            void *user)
{
    Listener *kept =
        plan_once(self, __func__) ? arena_alloc(arena_of(self), sizeof *kept, &last_error) : NULL;
    if (!kept) return result(false);
    *kept = (Listener){listener, user};
    return result(plan_add_tap(self->plan, output, call_listener, kept, &last_error));
}

/* Opening and closing bind their thread to the pipeline's GPU; the caller's must be spared that. */
static bool on_own_thread(void *(*job)(void *), SaccadePipeline *self)
{
    pthread_t thread;
    errno = pthread_create(&thread, NULL, job, self);
    if (!errno) errno = pthread_join(thread, NULL);
    return !errno || error_errno(&last_error, "cannot start a thread");
}

static void *open_and_start(void *argument)
{
    SaccadePipeline *self = argument;
    advance(self,
            pipeline_open(self->pipeline, &(PipelineOptions){0}, &self->start_error) &&
                pipeline_start(self->pipeline, &self->start_error),
            STEP_STARTED);
    return NULL;
}

int saccade_pipeline_start(SaccadePipeline *self)
{
    if (!plan_once(self, __func__) || !on_own_thread(open_and_start, self)) return result(false);
    if (self->step == STEP_FAILED) last_error = self->start_error;
    return result(self->step == STEP_STARTED);
}

/* Returns its index, or -1. */
static int find_push_stage(const SaccadePipeline *self, const char *name)
{
    for (int i = 0; i < pipeline_stage_count(self->pipeline); i++) {
        const StageSetup *setup = &pipeline_stage(self->pipeline, i)->setup;
        if (setup->type == &push_stage && text_same_word(setup->name, name)) return i;
    }
    error_input(&last_error, "no running stage of type 'push' is named '%s'", name);
    return -1;
}

int saccade_pipeline_push(SaccadePipeline *self, const char *stage, const SaccadePush *frame)
{
    if (!is_at(self, STEP_STARTED, STEP_STARTED, __func__)) return result(false);
    const int index = find_push_stage(self, stage);
    if (index < 0) return result(false);
    void *push = pipeline_stage(self->pipeline, index)->setup.self;
    while (!frame || !pipeline_stage_has_ended(self->pipeline, index)) {
        const PushResult pushed = push_frame(push, frame, &last_error);
        if (pushed != PUSH_FULL)
            return result(pushed == PUSH_DONE || error_prefix(&last_error, "stage '%s'", stage));
    }
    if (pipeline_result(self->pipeline, &last_error))
        error_runtime(&last_error, "stage '%s' takes no more frames", stage);
    return -EPIPE;
}

void saccade_pipeline_stop(SaccadePipeline *self)
{
    if (self) pipeline_stop(self->pipeline);
}

int saccade_pipeline_wait(SaccadePipeline *self, int timeout_ms)
{
    if (!is_at(self, STEP_STARTED, STEP_STARTED, __func__)) return result(false);
    const int64_t end_ns = clock_now_ns() + timeout_ms * NS_PER_MS;
    /* A signal ends a wait early. */
    for (int left_ms = timeout_ms; !pipeline_wait(self->pipeline, left_ms);) {
        if (timeout_ms < 0) continue;
        left_ms = (int)((end_ns - clock_now_ns()) / NS_PER_MS);
        if (left_ms > 0) continue;
        error_runtime(&last_error, "the pipeline is still running");
        return -ETIMEDOUT;
    }
    return result(pipeline_result(self->pipeline, &last_error));
}

static void *free_pipeline(void *argument)
{
    pipeline_free(((SaccadePipeline *)argument)->pipeline);
    return NULL;
}

void saccade_pipeline_free(SaccadePipeline *self)
{
    if (self && !on_own_thread(free_pipeline, self)) free_pipeline(self);
    free(self);
}
