/* The part of a live driver that outlasts its camera: it connects, notices silence, and connects
 * again, for as long as it takes. A driver's struct starts with a Live, and has live_next as its
 * next(). */
#pragma once

#include "drivers/driver.h"

typedef struct Live Live;

typedef struct LiveMethods {
    bool (*connect)(Live *live, Error *err);
    /* As a Driver's next(), but CAPTURE_LOST ends the connection. */
    CaptureStatus (*read)(Live *live, Capture *capture, Error *err);
    /* Also after a connect() that failed, and when there is no connection. */
    void (*disconnect)(Live *live);
} LiveMethods;

struct Live {
    Driver driver;
    const LiveMethods *methods;
    const char *name;   /* begins each message */
    int64_t timeout_ns; /* of silence, after which the camera counts as lost */
    int64_t period_ns;  /* between frames, if known: a slow camera is given three */
    int64_t startup_ns; /* how much longer a connection's first frame may take */

    bool connected, has_worked;
    int64_t deadline_ns; /* for the next frame; 0 until someone asks for it */
    int64_t retry_ns;
    unsigned damaged; /* since the last good frame */
    Error loss;       /* why there is no camera; ERROR_NONE while frames come */
};

/* From read(): the camera counts as lost for this reason, but the connection is kept. */
void live_report(Live *live, Error *err);

/* An ERROR_INPUT is final only until the first frame. After that the settings are known to be
 * right, and it is the camera that has changed, perhaps not for good. */
CaptureStatus live_next(Driver *driver, Capture *capture, Error *err);
