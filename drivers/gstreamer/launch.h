/* From the user's text to a pipeline that ends in an appsink, and has not been started. */
#pragma once

#include "drivers/gstreamer.h"

#include <gst/app/gstappsink.h>

#define NVMM_ADVICE                                                                                \
    "NVMM frames cannot be read where they lie: add `! nvvidconv ! video/x-raw`, which costs a "   \
    "copy"

typedef struct Launch {
    GstElement *pipeline;
    GstAppSink *sink; /* the pipeline's, and not referenced again */
    bool can_wait;    /* as in GstreamerOutline */
    bool counted;     /* a source has `num-buffers`, so its end is no fault */
    char lacking[64]; /* as in GstreamerOutline */
} Launch;

/* It needs launch_free whatever the result. */
bool launch_parse(Launch *launch, const GstreamerSettings *settings, Error *err);
/* Stops it too. Accepts a zeroed Launch. */
void launch_free(Launch *launch);
