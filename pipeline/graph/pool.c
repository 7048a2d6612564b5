#include "pipeline/graph/pool.h"

static bool open_frame(Frame *frame, const Port ports[MAX_OUTPUTS], Stream *stream, Error *err)
{
    for (int i = 0; i < MAX_OUTPUTS; i++) {
        if (!ports[i].used) continue;
        const size_t bytes = payload_bytes(&ports[i].layout);
        frame->blocks[i] = stream_alloc(stream, bytes, err);
        /* Padding and the end of a list are never written, but are copied with the rest. */
        if (!frame->blocks[i] || !stream_fill(stream, frame->blocks[i], 0, bytes, err))
            return false;
    }
    frame->ready = stream_alloc_event(stream, err);
    return frame->ready != NULL;
}

bool pool_open(Pool *pool, int count, const Port ports[MAX_OUTPUTS], Stream *stream, Error *err)
{
    pool->count = count;
    pool->frames = stream_alloc_host(stream, (size_t)count * sizeof *pool->frames, err);
    if (!pool->frames) return false;
    for (int i = 0; i < count; i++)
        if (!open_frame(&pool->frames[i], ports, stream, err)) return false;
    return true;
}

/* The first free frame is the one most likely to be in the cache still. */
Frame *pool_take(Pool *pool)
{
    for (Frame *frame = pool->frames; frame < pool->frames + pool->count; frame++)
        if (atomic_load(&frame->holders) == 0) {
            frame_hold(frame);
            return frame;
        }
    return NULL;
}
