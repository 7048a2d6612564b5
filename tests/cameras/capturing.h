/* Driving a Driver, or a whole config, from a test. */
#pragma once

#include "base/image.h"
#include "cuda/device.h"
#include "drivers/gstreamer.h"
#include "pipeline/pipeline.h"
#include "support/test.h"

#include <saccade/types.h>

/* Heap memory in place of pinned memory, which lasts until the program ends. */
extern const PinnedMemory test_memory;

/* What a driver has reported. Starts as {driver}. */
typedef struct Watch {
    Driver *driver;
    Capture capture;
    Error error;
    bool holding;
    unsigned missed, damaged;
} Watch;

/* Releases the frame in hand, and asks once. */
CaptureStatus watch_step(Watch *watch);
/* Asks until the status comes. Fails on a final status, or after a generous time. */
void watch_until(Watch *watch, CaptureStatus wanted);
void watch_close(Watch *watch);
/* Of a GStreamer pipeline, taken as a camera. */
Watch watch_live(const char *pipeline, double timeout);

enum { MAX_KEPT = 32 };

/* The first results of one port. They last until the program ends. */
typedef struct Kept {
    const char *port;
    int count;
    SaccadeLayout layout;
    SaccadeStamp stamps[MAX_KEPT];
    void *blocks[MAX_KEPT];
} Kept;

/* The lines under `stages:` as a pipeline, for pipeline_free. NULL on a mistake. */
Pipeline *parse_stages(const char *stages, Backend backend, Error *err);
/* Runs the lines under `stages:` until their sources end, or each port has `frames` results. */
bool run_stages(const char *stages, Backend backend, int frames, Kept *ports, int port_count,
                Error *err);
/* The same for one GStreamer source, named `a`. Each of its `keys` ends in a comma. */
bool run_pipeline(const char *pipeline, const char *keys, Backend backend, Kept *ports, int count,
                  Error *err);

void assert_kept_image(const Kept *kept, int index, const Image *expected);

void skip_without_elements(const char *const names[]);
#define needs_elements(...) skip_without_elements((const char *const[]){__VA_ARGS__, NULL})

/* Fails unless the RGB8 image shows white, yellow, cyan, green, magenta, red, blue and black at the
 * middles of `bars` bars. */
void assert_color_bars(const Kept *color, int bars, int tolerance, const char *label);
