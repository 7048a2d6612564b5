/* Turns a depth image into an image of points, in metres in the depth camera's frame. */
#pragma once

#include "cuda/stream.h"

EXTERN_C_BEGIN

typedef struct CloudSettings {
    SaccadeLayout depth; /* DEPTH or DEPTH16 */
    /* One pixel from the middle of each whole block of this side becomes a point. None is blended,
     * so no point floats between two surfaces. */
    int decimation;
    bool black_is_unknown; /* in the colour, as an aligned picture has it */
} CloudSettings;

typedef struct Cloud Cloud;

typedef struct CloudKernels {
    Cloud *(*create)(Stream *stream, const CloudSettings *settings, Error *err);
    /* `color` has no data, or is a GREY8, GREY16 or RGB8 picture through the depth camera. `points`
     * has the size of cloud_camera. */
    bool (*run)(Cloud *cloud, const Image *depth, const Image *color, const Image *points,
                Error *err);
} CloudKernels;

/* The camera in which each point lies on its own pixel's ray. */
SaccadeCamera cloud_camera(const CloudSettings *settings);

EXTERN_C_END
