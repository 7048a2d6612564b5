/* The frames that wait for one stage: a short queue for each stage that feeds it.
 *
 * Live frames never make a producer wait: a full queue drops one, and the stage takes the newest
 * set that goes together (but see pace.h). A lossless inbox holds its producers back instead. */
#pragma once

#include "pipeline/graph/meter.h"
#include "pipeline/graph/pace.h"
#include "pipeline/graph/pool.h"

#include <pthread.h>

/* One queue holds the slowest stage's frame and the newest. A join also needs the frames that its
 * faster inputs finish while the slower one is at work. */
enum { SINGLE_DEPTH = 2, JOIN_DEPTH = MAX_KEPT_FRAMES + 2 };

typedef struct Queue {
    struct Inbox *inbox;
    Frame *frames[JOIN_DEPTH]; /* oldest first */
    int count;
    int source;   /* queues with the same source pair by frame number, the others by time */
    bool counted; /* the first queue from each source counts drops, so that each counts once */
    bool ended;
} Queue;

typedef struct Inbox {
    pthread_mutex_t lock;
    pthread_cond_t arrived, has_room;
    Queue queues[MAX_INPUTS];
    int queue_count;
    int64_t max_skew_ns;
    bool lossless, closed;
    bool starved; /* the stage is waiting, so what is dropped lacked a partner */
    const Pace *pace;
    Meter *meter;
} Inbox;

bool inbox_init(Inbox *inbox, Meter *meter, Error *err);
void inbox_destroy(Inbox *inbox);
Queue *inbox_add_queue(Inbox *inbox, int source);
int inbox_depth(const Inbox *inbox);

/* For the producer. The first returns at once unless the inbox is lossless and the queue full. */
void queue_wait_for_room(Queue *queue);
void queue_push(Queue *queue, Frame *frame);
void queue_end(Queue *queue);

/* Waits for a frame from each queue, which the caller then holds. False when none will come. */
bool inbox_take(Inbox *inbox, Frame *frames[MAX_INPUTS]);
/* Drops what waits and all that comes later, and wakes everyone. */
void inbox_close(Inbox *inbox);
