/* Reading a DEPTH or DEPTH16 image as points: pixel (x, y) at depth z is z * (a, b, 1). */
#pragma once

#include "cuda/element.h"
#include "cuda/stream.h"

#include <math.h>

EXTERN_C_BEGIN

typedef struct __attribute__((aligned(8))) Ray {
    float a, b; /* NaN for a pixel that looks at nothing in front of the camera */
} Ray;

typedef struct DepthCamera {
    int width, height;
    float unit; /* metres per count of DEPTH16; 0 for DEPTH */
    float cx, cy, inverse_fx, inverse_fy;
    const Ray *rays; /* [height][width] on the device, only if the lens distorts */
} DepthCamera;

bool depth_camera_open(DepthCamera *camera, Stream *stream, const SaccadeLayout *layout,
                       Error *err);

/* In metres. Only a result above 0 is a depth; it may be +Inf. */
ELEMENT_FN float depth_at(const DepthCamera *camera, const Image *depth, int x, int y)
{
    if (camera->unit > 0) return (float)IMAGE_ROW(const uint16_t, *depth, y)[x] * camera->unit;
    return IMAGE_ROW(const float, *depth, y)[x];
}

ELEMENT_FN Ray ray_at(const DepthCamera *camera, int x, int y)
{
    if (camera->rays) return camera->rays[y * camera->width + x];
    const Ray ray = {((float)x - camera->cx) * camera->inverse_fx,
                     ((float)y - camera->cy) * camera->inverse_fy};
    return ray;
}

EXTERN_C_END
