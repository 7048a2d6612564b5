/* The buffers that go round between a streaming camera and us. */
#pragma once

#include "drivers/v4l2/camera.h"

/* With one being read and one being looked at, the camera still has two. */
enum { QUEUE_BUFFERS = 4, QUEUE_MAX_PLANES = 3 };

typedef struct Slot {
    uint8_t *planes[QUEUE_MAX_PLANES];
    size_t lengths[QUEUE_MAX_PLANES];
    int64_t queued_ns;
} Slot;

typedef struct Queue {
    const Camera *camera;
    bool pinned; /* the camera writes into our memory; otherwise its own is mapped */
    int count;
    Slot slots[VIDEO_MAX_FRAME];
} Queue;

/* A buffer that is ours until queue_give_back(). */
typedef struct Filled {
    int index;
    const uint8_t *planes[QUEUE_MAX_PLANES];
    size_t sizes[QUEUE_MAX_PLANES];
    uint32_t sequence;
    bool flagged_bad;
    int64_t stamp_ns, queued_ns;
} Filled;

/* Starts the camera, writing into `pinned` if that is big enough and the driver agrees. */
bool queue_start(Queue *queue, const Camera *camera, uint8_t *pinned, size_t pinned_bytes,
                 Error *err);
/* Accepts a zeroed or half-started Queue. */
void queue_stop(Queue *queue);

/* Does not wait: CAPTURE_FRAME, CAPTURE_WAITING or CAPTURE_LOST. */
CaptureStatus queue_take(Queue *queue, Filled *filled, Error *err);
bool queue_give_back(Queue *queue, int index, Error *err);
