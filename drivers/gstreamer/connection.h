/* Gets samples out of a pipeline, and judges what it means when none comes: which waits are worth
 * it, and when to try afresh. */
#pragma once

#include "drivers/gstreamer/player.h"
#include "drivers/live.h"

enum { CONNECTION_STARTUP_MS = 10000 }; /* for a first frame */

/* One try at getting frames. */
typedef struct Attempt {
    Player *player;   /* NULL between tries */
    Player *rival;    /* a later one, while neither has heard from the server */
    bool flowing;     /* it has given a sample */
    bool handshaking; /* with an RTSP server */
    bool ended;
    Error fault;                       /* the first on the bus */
    int64_t redial_ns, key_request_ns; /* when each is next due */
} Attempt;

/* Starts as {live, settings}. */
typedef struct Connection {
    Live *live; /* whose deadline it moves */
    const GstreamerSettings *settings;
    Attempt attempt;
    Leftovers leftovers;
    int64_t stopped_ns; /* when the last attempt was told to */
    bool dials_alone;   /* the server hung up on the last attempt, perhaps because of its rival */
    Error warning;      /* the last that was shown */
} Connection;

bool connection_start(Connection *self, Error *err);
/* As a Live's read(). After CAPTURE_FRAME the caller unreferences the sample. */
CaptureStatus connection_take(Connection *self, Delivery *delivery, Error *err);
/* In any state. It returns at once. */
void connection_stop(Connection *self);
/* After connection_stop. Waits a few seconds for what is still stopping. */
void connection_close(Connection *self);
