/* The frames that wait for one stage: a short queue for each stage that feeds it.
 *
 * Live frames never make a producer wait: a full queue drops one, and the stage takes the newest
 * set that goes together (but see pace.h). A lossless inbox holds its producers back instead.
 *
 * A join drops frames that have no partner even so. Whoever waited for their results would hold the
 * source back for ever, so a stage that skips frames tells those after it how far it has got. */
#pragma once

#include "pipeline/graph/meter.h"
#include "pipeline/graph/pace.h"
#include "pipeline/graph/pool.h"

#include <pthread.h>

/* One queue holds the slowest stage's frame and the newest. A join also needs the frames that its
 * faster inputs finish while the slower one is at work. */
enum { SINGLE_DEPTH = 2, JOIN_DEPTH = MAX_KEPT_FRAMES + 2 };

/* A lower bound on the stamps that are still to come. */
typedef struct Horizon {
    uint64_t frame;
    int64_t source_ns;
} Horizon;

typedef struct Queue {
    struct Inbox *inbox;
    struct Waiting {
        Frame *frame;
        bool chosen;       /* by the pace, which itself remembers only its latest choices */
    } waiting[JOIN_DEPTH]; /* oldest first */
    int count;
    Horizon unsent; /* of the frames that have yet to be pushed */
    int source;     /* queues with the same source pair by frame number, the others by time */
    bool counted;   /* the first queue from each source counts drops, so that each counts once */
    bool ended;
} Queue;

typedef struct Inbox {
    pthread_mutex_t lock;
    pthread_cond_t arrived, has_room;
    Queue queues[MAX_INPUTS];
    int queue_count;
    int64_t max_skew_ns;
    Horizon told; /* what the stage's consumers know of its results */
    bool lossless;
    atomic_bool closed;
    bool starved; /* the stage is waiting, so what is dropped lacked a partner */
    Pace *pace;
    Meter *meter;
} Inbox;

bool inbox_init(Inbox *inbox, Meter *meter, Error *err);
void inbox_destroy(Inbox *inbox);
Queue *inbox_add_queue(Inbox *inbox, int source);
int inbox_depth(const Inbox *inbox);

/* For the producer. The first returns at once unless the inbox is lossless and the queue full. */
void queue_wait_for_room(Queue *queue);
void queue_push(Queue *queue, Frame *frame);
void queue_skip_to(Queue *queue, Horizon horizon);
void queue_end(Queue *queue);

typedef enum InboxNews {
    INBOX_FRAMES,  /* one from each queue, which the caller then holds */
    INBOX_SKIPPED, /* only if lossless: `told` has moved on, and the caller passes that on */
    INBOX_ENDED,
} InboxNews;

InboxNews inbox_take(Inbox *inbox, Frame *frames[MAX_INPUTS]);
/* Whether inbox_take has frames to give at once. */
bool inbox_has_backlog(Inbox *inbox);
/* Drops what waits and all that comes later, and wakes everyone. */
void inbox_close(Inbox *inbox);
