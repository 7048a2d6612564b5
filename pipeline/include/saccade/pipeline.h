/* Runs a pipeline inside your own process. Link with `pkg-config --cflags --libs saccade`.
 *
 *     SaccadePipeline *pipeline = saccade_pipeline_new();
 *     saccade_pipeline_add_type(pipeline, &my_type);                 // optional
 *     saccade_pipeline_load(pipeline, "front.yaml");
 *     saccade_pipeline_listen(pipeline, "stereo.depth", show, NULL); // optional
 *     saccade_pipeline_start(pipeline);
 *     saccade_pipeline_push(pipeline, "camera", &frame);             // for a stage of type `push`
 *     saccade_pipeline_wait(pipeline, -1);
 *     saccade_pipeline_free(pipeline);
 *
 * Calls that return int give 0, or a negative errno and a message in saccade_pipeline_error():
 * -EINVAL for a mistake in the config or the arguments, -EIO for a failure while running.
 * Set a pipeline up from one thread; once it has started, any thread may push, stop and wait.
 *
 * It uses the GPU's primary context, so device pointers are valid in your CUDA code. It leaves
 * your threads' current device alone, and while it runs it never waits for a stream of yours. */
#ifndef SACCADE_PIPELINE_H
#define SACCADE_PIPELINE_H

#include <saccade/types.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct SaccadePipeline SaccadePipeline;

/* One result: an image whose rows are `pitch` bytes apart, or a list (see saccade/types.h). */
typedef struct SaccadeBuffer {
    void *data; /* NULL for an output that nobody uses */
    size_t pitch;
    const SaccadeLayout *layout;
} SaccadeBuffer;

/* ---- A stage of your own ---- */

enum { SACCADE_MAX_PORTS = 4 };

typedef struct SaccadeWork {
    /* In device memory. `stream` is the stage's cudaStream_t, or NULL when the pipeline runs on the
     * CPU and these are ordinary pointers. */
    SaccadeBuffer inputs[SACCADE_MAX_PORTS], outputs[SACCADE_MAX_PORTS];
    void *stream;
    SaccadeStamp stamp;
} SaccadeWork;

/* Each function returns NULL, or a message that stops the pipeline. */
typedef struct SaccadeStageType {
    const char *name; /* the config's `type` */
    const char *inputs[SACCADE_MAX_PORTS], *outputs[SACCADE_MAX_PORTS];
    /* Checks the inputs and describes each output. `options` is the stage's key of that name, as
     * name, value, name, value, NULL. `*state` starts as `user`, and goes to the functions below.
     */
    const char *(*plan)(void **state, const char *const *options, const SaccadeLayout *inputs,
                        SaccadeLayout *outputs);
    /* Optional. Allocates; the pipeline's GPU is the current one. */
    const char *(*open)(void *state, void *stream);
    /* On the stage's own thread. Enqueues one frame's work on the stream, and does not wait. */
    const char *(*process)(void *state, const SaccadeWork *work);
    /* Optional. Called if plan() succeeded, once all of the stage's work is done. */
    void (*close)(void *state);
    void *user;
} SaccadeStageType;

/* ---- Setting up, in this order ---- */

/* NULL on failure. */
SaccadePipeline *saccade_pipeline_new(void);
/* The type is copied, but its texts must outlive the pipeline. */
int saccade_pipeline_add_type(SaccadePipeline *self, const SaccadeStageType *type);
int saccade_pipeline_load(SaccadePipeline *self, const char *config_path);
int saccade_pipeline_load_text(SaccadePipeline *self, const char *yaml);
/* "STAGE.KEY=VALUE", as for `saccade run --set`. */
int saccade_pipeline_set(SaccadePipeline *self, const char *assignment);

/* Gets each result of STAGE.OUTPUT in host memory, valid until it returns. It runs on that stage's
 * thread, which meanwhile takes no other frame, and must not wait for or free the pipeline. */
typedef void SaccadeListener(void *user, const SaccadeBuffer *result, const SaccadeStamp *stamp);
int saccade_pipeline_listen(SaccadePipeline *self, const char *output, SaccadeListener *listener,
                            void *user);

int saccade_pipeline_start(SaccadePipeline *self);

/* ---- Running ---- */

/* In host memory, in the size and format of the `push` stage. Further planes follow the first. */
typedef struct SaccadePush {
    const void *pixels;
    const void *right;  /* the other eye, for a stage with `pair: true` */
    size_t stride;      /* bytes from row to row; 0 if they are packed */
    int64_t capture_ns; /* CLOCK_MONOTONIC; 0 for now */
} SaccadePush;

/* Copies a frame in. It replaces one that still waits, unless the stage is `lossless`, in which
 * case this waits instead. A NULL frame ends the stage's input. One thread at a time for each
 * stage. -EPIPE for a frame once the stage has ended: by a stop or a failure, or since all the
 * stages that it feeds have. */
int saccade_pipeline_push(SaccadePipeline *self, const char *stage, const SaccadePush *frame);

/* Asks it to end after the frames in flight. Safe in a signal handler. */
void saccade_pipeline_stop(SaccadePipeline *self);
/* 0 once it has ended well, -EIO if it failed, -ETIMEDOUT if it still runs. -1 waits for ever. */
int saccade_pipeline_wait(SaccadePipeline *self, int timeout_ms);
/* Stops it first. Accepts NULL. The memory of a pipeline with a hung stage is never freed. */
void saccade_pipeline_free(SaccadePipeline *self);

/* The message of the calling thread's last failure. */
const char *saccade_pipeline_error(void);

#ifdef __cplusplus
}
#endif

#endif
