/* A stage's results, in buffers that are made at start-up and counted out and back in. */
#pragma once

#include "pipeline/stage.h"

#include <stdatomic.h>

/* All the outputs of one stage for one frame. */
typedef struct Frame {
    void *blocks[MAX_OUTPUTS];
    Event *ready; /* in the producer's stream */
    SaccadeStamp stamp;
    /* Whoever has work on the GPU that touches the frame holds it until that work is done. */
    atomic_int holders;
} Frame;

typedef struct Pool {
    Frame *frames;
    int count;
} Pool;

bool pool_open(Pool *pool, int count, const Port ports[MAX_OUTPUTS], Stream *stream, Error *err);
/* For the producer alone. It is sized so that a frame is always free; NULL would be a bug. */
Frame *pool_take(Pool *pool);

static inline void frame_hold(Frame *frame) { atomic_fetch_add(&frame->holders, 1); }
static inline void frame_release(Frame *frame) { atomic_fetch_sub(&frame->holders, 1); }
