/* From the user's text to a pipeline that ends in an appsink, and has not been started. */
#pragma once

#include "drivers/gstreamer.h"

#include <gst/app/gstappsink.h>

typedef struct Launch {
    GstElement *pipeline;
    /* These two are the pipeline's, and not referenced again. */
    GstAppSink *sink;
    GstElement *dialler; /* a source that connects to a server, but not by RTSP; or NULL */
    bool can_wait;       /* as in GstreamerOutline */
    bool counted;        /* a source has `num-buffers`, so its end is no fault */
    bool other_sinks;    /* which may want more than the video */
    char lacking[64];    /* as in GstreamerOutline */
} Launch;

/* It needs launch_free whatever the result. */
bool launch_parse(Launch *launch, const GstreamerSettings *settings, Error *err);
/* Stops it too. Accepts a zeroed Launch. */
void launch_free(Launch *launch);

/* For each element, and later, on GStreamer's threads, for each that a bin adds. */
typedef void Visitor(GstBin *pipeline, GstBin *parent, GstElement *element, gpointer user);
void launch_visit(const Launch *launch, Visitor *visit, gpointer user);

/* By the name that it has in a pipeline's text. */
bool element_is(GstElement *element, const char *name);
