#include "drivers/v4l2/camera.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

bool camera_ask(const Camera *camera, unsigned long request, void *argument)
{
    while (ioctl(camera->fd, request, argument) < 0)
        if (errno != EINTR) return false;
    return true;
}

static const char *likely_fix(int code)
{
    switch (code) {
    case ENOENT: return "; `saccade doctor` lists the cameras that are plugged in";
    case ENODEV: return "; it was unplugged";
    case EACCES: return "; run `sudo usermod -aG video $USER` and log in again";
    case EBUSY: return "; another program or stage is using it";
    case ENOSPC: return "; the USB bus is full: use MJPG, a smaller mode or another port";
    default: return "";
    }
}

bool camera_refused(const char *action, Error *err)
{
    const char *fix = likely_fix(errno);
    error_errno(err, "cannot %s", action);
    return error_suffix(err, "%s", fix);
}

bool camera_open(Camera *camera, const char *device, Error *err)
{
    *camera = (Camera){.fd = open(device, O_RDWR | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)};
    if (camera->fd < 0)
        return errno == EISDIR ? error_input(err, "this is a folder: name a camera inside it")
                               : camera_refused("open it", err);
    if (!camera_ask(camera, VIDIOC_QUERYCAP, &camera->about))
        return errno == ENOTTY || errno == EINVAL ? error_input(err, "this is not a V4L2 device")
                                                  : camera_refused("ask what it is", err);
    const uint32_t can = camera->about.device_caps;
    if (!(can & (V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_VIDEO_CAPTURE_MPLANE)) ||
        !(can & V4L2_CAP_STREAMING))
        return error_input(err, "this node gives %s; `saccade doctor` lists those that do",
                           can & V4L2_CAP_META_CAPTURE ? "a camera's metadata, and no pictures"
                                                       : "no pictures");
    camera->type = can & V4L2_CAP_VIDEO_CAPTURE ? V4L2_BUF_TYPE_VIDEO_CAPTURE
                                                : V4L2_BUF_TYPE_VIDEO_CAPTURE_MPLANE;
    camera->tegra = strcmp((const char *)camera->about.driver, "tegra-video") == 0;
    return true;
}

void camera_close(Camera *camera)
{
    if (camera->fd >= 0) close(camera->fd);
    camera->fd = -1;
}

bool v4l2_describe(const char *device, FILE *out, Error *err)
{
    Camera camera;
    const bool opened = camera_open(&camera, device, err);
    if (opened) {
        fprintf(out, "%s (%s, %s)", camera.about.card, camera.about.driver, camera.about.bus_info);
        camera_print_modes(&camera, out);
        camera_print_controls(&camera, out);
    }
    camera_close(&camera);
    return opened;
}
