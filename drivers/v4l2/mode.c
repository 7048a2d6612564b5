/* A driver changes what it cannot do and still reports success, so everything is read back. */
#include "drivers/v4l2/camera.h"

#include <errno.h>
#include <math.h>

static const double RATE_TOLERANCE = 0.01; /* 29.97 is 30 */
static const double USUAL_RATE = 30;

/* Adds the camera's modes to an error. Always false. */
static bool list_modes(const Camera *camera, Error *err)
{
    char modes[sizeof err->text] = "";
    FILE *out = fmemopen(modes, sizeof modes, "w");
    if (!out) return false;
    camera_print_modes(camera, out);
    fclose(out);
    return error_suffix(err, ". It offers:%s", modes);
}

static void keep_format(Camera *camera, const struct v4l2_format *format)
{
    const struct v4l2_pix_format *single = &format->fmt.pix;
    if (camera_is_multiplanar(camera))
        camera->pixels = format->fmt.pix_mp;
    else
        camera->pixels = (struct v4l2_pix_format_mplane){
            .width = single->width,
            .height = single->height,
            .pixelformat = single->pixelformat,
            .field = single->field,
            .colorspace = single->colorspace,
            .plane_fmt = {{.sizeimage = single->sizeimage, .bytesperline = single->bytesperline}},
            .num_planes = 1,
            .ycbcr_enc = (uint8_t)single->ycbcr_enc,
            .quantization = (uint8_t)single->quantization};
}

/* Where the driver refuses outright, what it gave is left empty. */
static bool request_format(Camera *camera, const V4l2Settings *settings, Error *err)
{
    struct v4l2_format format = {.type = camera->type};
    /* The two APIs' structs begin alike. */
    format.fmt.pix.width = (uint32_t)settings->width;
    format.fmt.pix.height = (uint32_t)settings->height;
    format.fmt.pix.pixelformat = camera->format->fourcc;
    format.fmt.pix.field = V4L2_FIELD_NONE;
    camera->pixels = (struct v4l2_pix_format_mplane){0};
    if (!camera_ask(camera, VIDIOC_S_FMT, &format))
        return errno == EINVAL || camera_refused("set the format", err);
    keep_format(camera, &format);
    return true;
}

static bool is_as_requested(const Camera *camera, const V4l2Settings *settings)
{
    const struct v4l2_pix_format_mplane *got = &camera->pixels;
    return got->width == (uint32_t)settings->width && got->height == (uint32_t)settings->height &&
           got->pixelformat == camera->format->fourcc && got->field != V4L2_FIELD_ALTERNATE &&
           !V4L2_FIELD_IS_SEQUENTIAL(got->field);
}

static bool check_format(const Camera *camera, const V4l2Settings *settings, Error *err)
{
    if (is_as_requested(camera, settings)) return true;
    error_input(err, "the camera has no %s at %dx%d", camera->format->name, settings->width,
                settings->height);
    return list_modes(camera, err);
}

/* The first format that has the size and is fast enough, or else the fastest that has the size. So
 * MJPEG, which costs CPU time, is taken only where USB is too slow for plain pixels. */
static bool choose_format(Camera *camera, const V4l2Settings *settings, Error *err)
{
    const double enough = (settings->fps > 0 ? settings->fps : USUAL_RATE) * (1 - RATE_TOLERANCE);
    const V4l2Format *best = NULL;
    double best_rate = -1;
    for (const V4l2Format *format = camera_formats; format->name && best_rate < enough; format++) {
        if (encoding_holds_pair(format->encoding) || format->encoding == ENCODING_Z16 ||
            !camera_offers_format(camera, format->fourcc))
            continue;
        camera->format = format;
        if (!request_format(camera, settings, err)) return false;
        const double rate =
            camera_highest_rate(camera, format->fourcc, settings->width, settings->height);
        if (!is_as_requested(camera, settings) || rate <= best_rate) continue;
        best = format;
        best_rate = rate;
    }
    camera->format = best;
    if (best) return true;
    error_input(err,
                "the camera has no picture of %dx%d (Y8I, Y12I and Z16 must be named in `format`)",
                settings->width, settings->height);
    return list_modes(camera, err);
}

static bool set_rate(const Camera *camera, double fps, Error *err)
{
    if (camera->tegra && camera_has_control(camera, "frame_rate"))
        return tegra_set_rate(camera, fps, err);
    struct v4l2_streamparm stream = {.type = camera->type};
    struct v4l2_fract *interval = &stream.parm.capture.timeperframe;
    if (!camera_ask(camera, VIDIOC_G_PARM, &stream) && errno != ENOTTY && errno != EINVAL)
        return camera_refused("read the frame rate", err);
    if (stream.parm.capture.capability & V4L2_CAP_TIMEPERFRAME) {
        *interval = (struct v4l2_fract){1000, (uint32_t)lround(fps * 1000)};
        if (!camera_ask(camera, VIDIOC_S_PARM, &stream))
            return camera_refused("set the frame rate", err);
    }
    if (interval->numerator == 0)
        return error_input(err, "this camera's frame rate cannot be set: remove `fps`");
    const double got = (double)interval->denominator / interval->numerator;
    if (fabs(got - fps) <= RATE_TOLERANCE * fps) return true;
    error_input(err, "the camera gives %s at %ux%u at %.4g fps, not %.4g", camera->format->name,
                camera->pixels.width, camera->pixels.height, got, fps);
    return list_modes(camera, err);
}

static bool set_controls(const Camera *camera, const V4l2Settings *settings, Error *err)
{
    for (int i = 0; i < settings->control_words; i += 2)
        if (!camera_set_control(camera, settings->controls[i], settings->controls[i + 1], err))
            return false;
    return true;
}

static bool read_format_back(Camera *camera, const V4l2Settings *settings, Error *err)
{
    struct v4l2_format format = {.type = camera->type};
    if (!camera_ask(camera, VIDIOC_G_FMT, &format)) return camera_refused("read the format", err);
    keep_format(camera, &format);
    return check_format(camera, settings, err) && (!camera->tegra || tegra_check_rows(camera, err));
}

bool camera_set_mode(Camera *camera, const V4l2Settings *settings, Error *err)
{
    /* Asked first, because a camera that someone else is using must keep its controls. */
    struct v4l2_requestbuffers none = {.type = camera->type, .memory = V4L2_MEMORY_MMAP};
    if (!camera_ask(camera, VIDIOC_REQBUFS, &none) && errno == EBUSY)
        return camera_refused("capture", err);
    if (camera->tegra && !tegra_before_format(camera, settings, err)) return false;
    /* Some controls decide which formats there are, and the format decides the range of others. So
     * they are set before it as far as they can be, and again after it. */
    for (int i = 0; i < settings->control_words; i += 2)
        camera_set_control(camera, settings->controls[i], settings->controls[i + 1], &(Error){0});

    camera->format = settings->format;
    return (camera->format || choose_format(camera, settings, err)) &&
           request_format(camera, settings, err) && check_format(camera, settings, err) &&
           (!camera->tegra || tegra_align_rows(camera, err)) &&
           (settings->fps == 0 || set_rate(camera, settings->fps, err)) &&
           set_controls(camera, settings, err) && read_format_back(camera, settings, err);
}
