#include "drivers/v4l2/identity.h"

#include "base/clock.h"

#include <fnmatch.h>
#include <glob.h>
#include <string.h>

static const char NUMBERED[] = "/dev/video[0-9]*";

/* Long enough for a twin's own stage to claim it, after which it is busy. */
enum { TWIN_MS = 600 };

static uint32_t first_format(const Camera *camera)
{
    uint32_t fourcc;
    return camera_nth_format(camera, 0, &fourcc) ? fourcc : 0;
}

void identity_remember(Identity *identity, const Camera *camera)
{
    *identity = (Identity){.about = camera->about, .first_format = first_format(camera)};
}

static bool is_same_model(const Identity *identity, const Camera *camera)
{
    return strcmp((const char *)camera->about.card, (const char *)identity->about.card) == 0 &&
           first_format(camera) == identity->first_format;
}

/* Leaves the camera closed if it is another. */
static bool open_if_same(const Identity *identity, Camera *camera, const char *device)
{
    if (camera_open(camera, device, &(Error){0}) && is_same_model(identity, camera) &&
        strcmp((const char *)camera->about.bus_info, (const char *)identity->about.bus_info) == 0)
        return true;
    camera_close(camera);
    return false;
}

static bool open_under_any_number(const Identity *identity, Camera *camera)
{
    glob_t nodes;
    if (glob(NUMBERED, 0, NULL, &nodes) != 0) return false;
    bool found = false;
    for (size_t i = 0; !found && i < nodes.gl_pathc; i++)
        found = open_if_same(identity, camera, nodes.gl_pathv[i]);
    globfree(&nodes);
    return found;
}

bool identity_open(Identity *identity, Camera *camera, const char *device, Error *err)
{
    if (!identity->first_format || fnmatch(NUMBERED, device, FNM_PATHNAME) != 0)
        return camera_open(camera, device, err);
    if (open_if_same(identity, camera, device) || open_under_any_number(identity, camera))
        return true;

    const int64_t moved_ns = identity->moved_ns ? identity->moved_ns : clock_now_ns();
    identity->moved_ns = 0;
    if (!camera_open(camera, device, err)) return false;
    if (!is_same_model(identity, camera))
        return error_runtime(err, "this is now \"%s\", and no longer the camera that was here",
                             camera->about.card);
    identity->moved_ns = moved_ns;
    return clock_now_ns() - moved_ns >= TWIN_MS * NS_PER_MS ||
           error_runtime(err, "this is now a camera at another port, %s", camera->about.bus_info);
}
