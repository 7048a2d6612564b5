/* What a pipeline says on its bus. */
#pragma once

#include "base/error.h"

#include <gst/gst.h>

/* For an error or a warning. ERROR_INPUT says that starting the pipeline again will not help. */
void message_describe(GstMessage *message, Error *err);

typedef enum Progress {
    PROGRESS_NONE,
    PROGRESS_HANDSHAKE, /* it waits for a server's first sign of life */
    PROGRESS_ANSWERED,
} Progress;

/* For a progress report. */
Progress message_progress(GstMessage *message);
