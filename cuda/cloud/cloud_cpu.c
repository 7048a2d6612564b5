#include "cuda/cloud/point.h"

_Static_assert(sizeof(PackedPoint) == sizeof(SaccadePoint), "they are the same bytes");

SaccadeCamera cloud_camera(const CloudSettings *settings)
{
    SaccadeCamera camera = settings->depth.camera;
    const int step = settings->decimation;
    camera.width /= (uint32_t)step;
    camera.height /= (uint32_t)step;
    camera.fx /= step;
    camera.fy /= step;
    camera.cx = (camera.cx - middle_of_block(0, step)) / step;
    camera.cy = (camera.cy - middle_of_block(0, step)) / step;
    return camera;
}

Cloud *cloud_create(Stream *stream, const CloudSettings *settings, Error *err)
{
    Cloud *cloud = stream_alloc_host(stream, sizeof *cloud, err);
    if (!cloud) return NULL;
    *cloud = (Cloud){.stream = stream,
                     .decimation = settings->decimation,
                     .black_is_unknown = settings->black_is_unknown};
    return depth_camera_open(&cloud->camera, stream, &settings->depth, err) ? cloud : NULL;
}

static bool run(Cloud *cloud, const Image *depth, const Image *color, const Image *points,
                Error *err)
{
    (void)err;
    for (int y = 0; y < points->height; y++)
        for (int x = 0; x < points->width; x++)
            IMAGE_ROW(PackedPoint, *points, y)[x] = point_at(cloud, depth, color, x, y);
    return true;
}

const CloudKernels cloud_cpu = {cloud_create, run};
