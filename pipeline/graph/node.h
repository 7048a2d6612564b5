/* A stage at run time: its thread, stream, inbox and pool.
 *
 * The thread has one frame in flight. It makes its stream follow the inputs' events, enqueues the
 * stage's work, and hands the frame on at once; only then does it sleep until the work is done,
 * publish, and let go of the inputs. */
#pragma once

#include "pipeline/graph/inbox.h"
#include "pipeline/graph/outlet.h"

/* What the nodes of one pipeline share. */
typedef struct Run {
    Device device;
    Publisher *publisher;           /* NULL if nothing is published */
    uint64_t frame_limit;           /* for each source; 0 for none */
    atomic_int readers_to_wait_for; /* 0 once they have come, so that every source starts */
    int64_t replay_start_ns;        /* gives readers that were waiting for us time to connect */
    atomic_bool stopping, failed, has_error;
    Error error; /* the first: written by whoever set `failed`, who then sets `has_error` */
    int wake_fd; /* an eventfd: the supervisor looks at everything again */
} Run;

void run_wake(Run *run);
void run_fail(Run *run, const Error *err);

typedef struct Node {
    Run *run;
    PlannedStage *stage;
    Pace *pace;

    Inbox inbox;
    struct Node *feeders[MAX_INPUTS]; /* one for each of the inbox's queues */
    int queue_of_input[MAX_INPUTS];
    Queue *consumers[MAX_STAGES];
    int consumer_count;
    Outlet *outlets;

    Stream stream;
    Event *started;
    Pool pool;
    pthread_t thread;
    bool has_thread;
    uint64_t next_frame; /* of a source */

    Meter meter;
    _Atomic int64_t mean_ns;
    _Atomic SaccadeState state;
    /* Odd while the thread is in the stage's code or waits for the device, where it could hang. */
    atomic_uint activity;
    atomic_bool in_camera; /* then it is the camera that hangs, which is a loss and no failure */
    atomic_bool exited;
} Node;

/* After all nodes are connected. */
bool node_open(Node *node, Error *err);
bool node_start(Node *node, Error *err);
/* False, with advice, for a join of sources that has dropped so many frames and paired none. */
bool node_has_paired(const Node *node, uint64_t drops, Error *err);
/* After the thread has been joined and the stage closed. */
void node_close(Node *node);
