/* Cameras behind Video4Linux: USB, and CSI without the image processor. */
#pragma once

#include "drivers/driver.h"

#include <stdio.h>

typedef struct V4l2Format {
    const char *name; /* as v4l2-ctl shows it */
    uint32_t fourcc;
    Encoding encoding; /* for MJPEG, what it is decoded to */
    int bits;
} V4l2Format;

/* NULL, with the nearest valid name in the error, if there is none such. */
const V4l2Format *v4l2_format_named(const char *name, Error *err);
/* The most that a pixel takes, rounded up, in this format or, for NULL, in any. */
int v4l2_pixel_bytes(const V4l2Format *format);

enum { V4L2_USUAL_SHIFT = -1 };

typedef struct V4l2Settings {
    const char *device;
    int width, height;
    const V4l2Format *format; /* NULL chooses among those that hold one picture */
    double fps;               /* 0 leaves the camera's */
    const char **controls;    /* name, value, name, value */
    int control_words;
    int bits;  /* that a 16-bit word really holds; 0 for what the format says */
    int shift; /* of those bits, or V4L2_USUAL_SHIFT */
    bool zero_copy;
    bool color;     /* whether anyone needs it, since MJPEG decodes quicker without */
    double timeout; /* seconds */
} V4l2Settings;

/* The settings' texts must outlive it. */
Driver *v4l2_driver(const V4l2Settings *settings, PinnedMemory memory, Error *err);

/* Prints a line with the camera's name, then indented lines of its modes and controls. It changes
 * nothing, so the camera may be in use. A node that is no camera is an ERROR_INPUT. */
bool v4l2_describe(const char *device, FILE *out, Error *err);
