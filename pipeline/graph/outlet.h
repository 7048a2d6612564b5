/* Takes a port's results off the device: into a topic's slot, or to a tap in this process. */
#pragma once

#include "pipeline/graph/pace.h"
#include "pipeline/graph/plan.h"
#include "pipeline/graph/pool.h"

typedef struct Outlet {
    const PlannedOutlet *planned;
    Topic *topic;  /* NULL for a tap, and where nothing is published */
    bool lossless; /* the stage waits for the topic's readers */
    void *slot;    /* being filled; a tap has one for good */
    void *pinned_pool;
    struct Outlet *next; /* of the same stage */
} Outlet;

/* In shared memory an image's rows are packed. */
size_t message_bytes(const SaccadeLayout *layout);

bool outlet_open(Outlet *outlet, Stream *stream, Error *err);
void outlet_close(Outlet *outlet, Stream *stream);

/* Enqueues the copy, unless nobody would read it. */
bool outlet_fill(Outlet *outlet, const Frame *frame, Pace *pace, Stream *stream, Error *err);
/* Once that copy has succeeded. */
bool outlet_deliver(Outlet *outlet, const SaccadeStamp *stamp, Waker waker, Error *err);
