/* Finds a camera again. The kernel deals out the numbers in /dev/videoN afresh whenever cameras are
 * plugged in, so one may come back under another, or two may come back exchanged. */
#pragma once

#include "drivers/v4l2/camera.h"

/* Starts zeroed. */
typedef struct Identity {
    struct v4l2_capability about;
    uint32_t first_format; /* tells apart the nodes of one camera; 0 until one is remembered */
    int64_t moved_ns;      /* since when the name has led to the same model at another port */
} Identity;

void identity_remember(Identity *identity, const Camera *camera);
/* As camera_open(), but for a numbered name it looks for the remembered camera. */
bool identity_open(Identity *identity, Camera *camera, const char *device, Error *err);
