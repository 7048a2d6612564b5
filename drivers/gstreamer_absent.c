/* Stands in for gstreamer/ in a build without it. */
#include "drivers/gstreamer.h"

static bool absent(Error *err)
{
    return error_input(err, "this build has no GStreamer: install libgstreamer-plugins-base1.0-dev "
                            "and build again, with -DSACCADE_GSTREAMER=ON");
}

bool gstreamer_outline(const GstreamerSettings *settings, GstreamerOutline *outline, Error *err)
{
    (void)settings, (void)outline;
    return absent(err);
}

Driver *gstreamer_driver(const GstreamerSettings *settings, Error *err)
{
    (void)settings;
    absent(err);
    return NULL;
}

bool gstreamer_version(char *text, size_t size, Error *err)
{
    (void)text, (void)size;
    return absent(err);
}

bool gstreamer_has_element(const char *name)
{
    (void)name;
    return false;
}
