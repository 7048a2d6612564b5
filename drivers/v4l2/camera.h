/* An open V4L2 node, and the steps that set it up. An ERROR_INPUT says that the settings do not
 * suit this camera; any other error may pass. */
#pragma once

#include "drivers/v4l2.h"

#include <time.h> /* videodev2.h needs it */

#include <linux/videodev2.h>

typedef struct Camera {
    int fd; /* -1 while closed */
    struct v4l2_capability about;
    enum v4l2_buf_type type;
    bool tegra;

    /* What camera_set_mode() agreed on, in the multi-planar API's terms whichever is in use. */
    const V4l2Format *format;
    struct v4l2_pix_format_mplane pixels;
} Camera;

bool camera_open(Camera *camera, const char *device, Error *err);
void camera_close(Camera *camera);
/* False, with errno, if it failed. */
bool camera_ask(const Camera *camera, unsigned long request, void *argument);
/* The error for a camera_ask() that failed, with the likely fix. Always false. */
bool camera_refused(const char *action, Error *err);

static inline bool camera_is_multiplanar(const Camera *camera)
{
    return camera->type == V4L2_BUF_TYPE_VIDEO_CAPTURE_MPLANE;
}

/* formats.c */
extern const V4l2Format camera_formats[]; /* the best first; ends in {0} */
const V4l2Format *camera_format_of(uint32_t fourcc);
bool camera_format_is_jpeg(const V4l2Format *format);

/* mode.c: sets the format, the rate and the controls, and checks what the driver made of them. */
bool camera_set_mode(Camera *camera, const V4l2Settings *settings, Error *err);

/* offers.c */
bool camera_nth_format(const Camera *camera, uint32_t n, uint32_t *fourcc);
bool camera_offers_format(const Camera *camera, uint32_t fourcc);
/* 0 if the driver does not say. */
double camera_highest_rate(const Camera *camera, uint32_t fourcc, int width, int height);
/* Each line starts with a line break. */
void camera_print_modes(const Camera *camera, FILE *out);

/* controls.c. A name is as v4l2-ctl shows it; a value is a number, true, false or a menu's item. */
bool camera_set_control(const Camera *camera, const char *name, const char *value, Error *err);
bool camera_set_number(const Camera *camera, const char *name, int64_t value, Error *err);
bool camera_has_control(const Camera *camera, const char *name);
void camera_print_controls(const Camera *camera, FILE *out);

/* tegra.c: where a Jetson's CSI driver departs from V4L2. */
bool tegra_before_format(const Camera *camera, const V4l2Settings *settings, Error *err);
bool tegra_align_rows(const Camera *camera, Error *err);
bool tegra_check_rows(const Camera *camera, Error *err);
bool tegra_set_rate(const Camera *camera, double fps, Error *err);
/* What to add to one of its stamps to get CLOCK_MONOTONIC. */
int64_t tegra_clock_offset_ns(void);
