/* A pipeline as the user wrote it, before GStreamer sees it. */
#pragma once

#include "drivers/gstreamer.h"

#include <glib.h>

/* What a shell would hand to gst-launch-1.0, without that command and its options, and ending in an
 * appsink. For g_strfreev. */
GStrv words_split(const char *pipeline, Error *err);

/* Sets the outline's size. Refuses a pipeline that ends in NVMM memory. */
bool words_read_caps(GStrv words, GstreamerOutline *outline, Error *err);

/* For any error that may quote a URL. Always false. */
bool hide_passwords(Error *err);
