/* What a pipeline says on its bus. */
#pragma once

#include "base/error.h"

#include <gst/gst.h>

/* For an error or a warning. ERROR_INPUT says that starting the pipeline again will not help. */
void message_describe(GstMessage *message, Error *err);

/* For a progress report: whether it waits for a server's first sign of life. */
bool message_is_handshake(GstMessage *message);
