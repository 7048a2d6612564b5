/* Frames from a GStreamer pipeline. In a build without GStreamer, each function says so. */
#pragma once

#include "drivers/driver.h"

typedef struct GstreamerSettings {
    const char *pipeline; /* as for gst-launch-1.0; an appsink is added unless it has one */
    const char *folder;   /* that relative file names start from, ending in a slash, or "" */
    int width, height;    /* 0 takes any size */
    bool live;            /* the newest frame wins, and a pipeline that breaks is started again */
    bool ends_with_clip;  /* although live, if a server turns out to hold a clip and no camera */
    bool paced;           /* files play at their recorded pace, and the newest frame wins */
    double timeout;       /* seconds */
} GstreamerSettings;

/* What can be told from a pipeline's text, without starting it. */
typedef struct GstreamerOutline {
    int width, height; /* in the last caps that give both; else 0 */
    bool can_wait;     /* it reads only files and test patterns */
    char lacking[64];  /* an element of NVIDIA's that this machine does not have, or "" */
} GstreamerOutline;

/* Any other missing element is an error. Of the settings, it reads `pipeline` and `folder`. */
bool gstreamer_outline(const GstreamerSettings *settings, GstreamerOutline *outline, Error *err);

/* The settings' texts must outlive it. */
Driver *gstreamer_driver(const GstreamerSettings *settings, Error *err);

/* Such as "GStreamer 1.22.0". */
bool gstreamer_version(char *text, size_t size, Error *err);
bool gstreamer_has_element(const char *name);
