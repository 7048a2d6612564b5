/* What a stage type supplies. The graph owns the threads, queues, pools and events; a stage only
 * enqueues its work on its stream. To add one, write a file in stages/ and list it in registry.c.
 *
 * Each method gets `self`: zeroed memory of `size` bytes, into which the keys have been parsed. */
#pragma once

#include "base/payload.h"
#include "cuda/kernels.h"
#include "cuda/stream.h"
#include "drivers/driver.h"
#include "pipeline/config/key.h"

enum { MAX_INPUTS = 6, MAX_OUTPUTS = 6 };

#define FORMAT_BIT(format) (1U << (format))
#define GREY_FORMATS (FORMAT_BIT(SACCADE_GREY8) | FORMAT_BIT(SACCADE_GREY16))
#define PICTURE_FORMATS (GREY_FORMATS | FORMAT_BIT(SACCADE_RGB8))
#define DEPTH_FORMATS (FORMAT_BIT(SACCADE_DEPTH) | FORMAT_BIT(SACCADE_DEPTH16))
#define FEATURE_FORMATS (FORMAT_BIT(SACCADE_ORB) | FORMAT_BIT(SACCADE_SIFT))

/* An input's name is a key, whose value is STAGE.OUTPUT, or STAGE for its first output. Where no
 * input is named "input", `input: STAGE` connects each one to that stage's output of the same name,
 * and failing that connects just the first. */
typedef struct InputType {
    const char *name, *help;
    unsigned formats; /* that it accepts */
    bool optional;
    const char *only_for; /* an output; if that goes unused, this input is disconnected */
} InputType;

typedef struct OutputType {
    const char *name, *help;
} OutputType;

/* An output as it was planned. */
typedef struct Port {
    SaccadeLayout layout;   /* its format stays SACCADE_NONE if these settings do not produce it */
    const char *why_absent; /* then: what the user should do to get it */
    /* Which pixels hold a picture at all, as a GREY8 image on the host; NULL if all do. */
    const Image *valid;
    bool used; /* by a stage or a reader; known from open() on */
    const struct StageSetup *stage;
} Port;

typedef struct StageSetup {
    const char *name;
    const struct StageType *type;
    void *self;
    Port *inputs[MAX_INPUTS]; /* in the order of the type's table; NULL if not connected */
    Port outputs[MAX_OUTPUTS];
    Arena *arena; /* lives as long as the stage */
    /* An input error is reported at this key's line, or else at the stage's. */
    const char *key_at_fault;
    /* A source sets this if it can wait for the pipeline, so that no frame is dropped. */
    bool lossless;
    /* A source sets this if capture() and release() call on a device, whose driver may hang. */
    bool has_camera;
    uint64_t frame_count; /* of a replay, for showing progress; 0 if not known */
    const Setting *written;
} StageSetup;

/* Whether the user wrote the key, rather than leaving its default. */
bool stage_has_key(const StageSetup *setup, const char *key);

/* One frame's block of device memory for a port; `data` is NULL if the port is not in use. */
typedef struct Buffer {
    void *data;
    const SaccadeLayout *layout;
} Buffer;

/* Each has NULL data where the buffer has. */
Image buffer_image(Buffer buffer);
Features buffer_features(Buffer buffer);
Matches buffer_matches(Buffer buffer);

typedef struct Work {
    Buffer inputs[MAX_INPUTS], outputs[MAX_OUTPUTS];
    SaccadeStamp stamp; /* the stage may set other_frame */
} Work;

typedef struct StageType {
    const char *name, *help;
    size_t size;
    const Key *keys, *shared_keys; /* the second table is one that several types have, or NULL */
    InputType inputs[MAX_INPUTS];
    OutputType outputs[MAX_OUTPUTS];

    /* Checks the settings against the inputs, reads the files they name, and describes the outputs.
     * There is no device yet. */
    bool (*plan)(void *self, StageSetup *setup, Error *err);
    /* Allocates all that the used outputs need, from the stream. Opens no camera. */
    bool (*open)(void *self, StageSetup *setup, Stream *stream, Error *err);
    /* On the stage's thread: enqueues one frame's work, and neither waits nor allocates. */
    bool (*process)(void *self, Work *work, Error *err);
    /* Optional. Once its work is done and before its stream closes, however far start-up got. */
    void (*close)(void *self);

    /* Only for a source, on its thread. capture() is as a Driver's next(); after CAPTURE_FRAME come
     * process() and, when that work is done, release(). */
    CaptureStatus (*capture)(void *self, CaptureTimes *times, Error *err);
    void (*release)(void *self);
} StageType;

/* The built-in types, ending in NULL. */
extern const StageType *const stage_types[];
