/* The arithmetic of a point cloud. */
#pragma once

#include "cuda/cloud/cloud.h"
#include "cuda/depth_camera.h"
#include "cuda/picture.h"

EXTERN_C_BEGIN

struct Cloud {
    Stream *stream;
    DepthCamera camera;
    int decimation;
    bool black_is_unknown;
};

/* What the back ends' `create` have in common. */
Cloud *cloud_create(Stream *stream, const CloudSettings *settings, Error *err);

/* A SaccadePoint that is stored in one go. */
typedef struct __attribute__((aligned(16))) PackedPoint {
    float x, y, z;
    uint32_t rgba;
} PackedPoint;

ELEMENT_FN int middle_of_block(int block, int decimation)
{
    return block * decimation + (decimation - 1) / 2;
}

ELEMENT_FN uint32_t rgba_at(const Cloud *cloud, const Image *color, int x, int y)
{
    const uint8_t *row = IMAGE_ROW(const uint8_t, *color, y);
    if (color->format == SACCADE_RGB8) {
        const uint32_t rgb = pack_bytes(row[3 * x + 0], row[3 * x + 1], row[3 * x + 2], 0);
        return rgb || !cloud->black_is_unknown ? rgb | 0xff000000U : 0;
    }
    const bool wide = color->format == SACCADE_GREY16;
    const int sample = wide ? ((const uint16_t *)row)[x] : row[x];
    const int grey = wide ? sample_to_byte(sample) : sample;
    return sample || !cloud->black_is_unknown ? pack_bytes(grey, grey, grey, UINT8_MAX) : 0;
}

/* A depth beyond range has no position, and so gives an unknown point. */
ELEMENT_FN PackedPoint point_at(const Cloud *cloud, const Image *depth, const Image *color,
                                int column, int row)
{
    const int x = middle_of_block(column, cloud->decimation);
    const int y = middle_of_block(row, cloud->decimation);
    const float z = depth_at(&cloud->camera, depth, x, y);
    const Ray ray = ray_at(&cloud->camera, x, y);
    const PackedPoint point = {ray.a * z, ray.b * z, z,
                               color->data ? rgba_at(cloud, color, x, y) : 0};
    const PackedPoint unknown = {unknown_float(), unknown_float(), unknown_float(), 0};
    return z > 0 && fabsf(point.x) + fabsf(point.y) < INFINITY ? point : unknown;
}

EXTERN_C_END
