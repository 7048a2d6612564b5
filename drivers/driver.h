/* A source of frames. Each kind has a header with its settings and a function that makes one.
 *
 * Making a driver touches no camera, and allocates what it will need. next() opens the camera, and
 * opens it again whenever it is lost. One thread calls next() and release() in turn. */
#pragma once

#include "base/raw_image.h"

#include <stdint.h>

typedef enum CaptureStatus {
    CAPTURE_FRAME,
    CAPTURE_WAITING, /* nothing yet: ask again */
    CAPTURE_LOST,    /* the camera is missing or silent, and the Error says how: ask again */
    CAPTURE_END,
    CAPTURE_FAILED, /* asking again will not help */
} CaptureStatus;

typedef struct CaptureTimes {
    int64_t capture_ns, source_ns; /* as in SaccadeStamp */
    unsigned missed, damaged;      /* frames lost since the last call, whatever it returns */
} CaptureTimes;

typedef struct Capture {
    RawImage images[2]; /* in host memory; two when each eye comes on its own */
    int image_count;
    bool pinned; /* the GPU can read them where they are */
    CaptureTimes times;
} Capture;

/* How a driver gets buffers that the GPU can read without a CPU copy. They outlive the driver. */
typedef struct PinnedMemory {
    void *(*alloc)(void *owner, size_t bytes, Error *err);
    void *owner;
} PinnedMemory;

/* next() returns at least this often, so that a stop is noticed. */
enum { CAPTURE_PATIENCE_MS = 100 };

typedef struct Driver Driver;
struct Driver {
    /* A live source gives its newest frame; a replay gives each one. */
    CaptureStatus (*next)(Driver *driver, Capture *capture, Error *err);
    /* After each CAPTURE_FRAME, once the GPU has finished reading it. */
    void (*release)(Driver *driver);
    void (*close)(Driver *driver);
};
