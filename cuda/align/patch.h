/* The arithmetic of alignment: where one depth pixel lands in the colour picture. */
#pragma once

#include "cuda/align/align.h"
#include "cuda/bilinear.h"
#include "cuda/depth_camera.h"
#include "cuda/features/angle.h"
#include "cuda/lens.h"

EXTERN_C_BEGIN

/* The z-buffer holds the bits of positive floats, which are ordered as the floats are. */
enum { Z_EMPTY_BYTE = 0xff };
#define Z_EMPTY UINT32_MAX

/* A patch is drawn this much wider on each side, in colour pixels, so that a slanted or noisy
 * surface has no cracks for the background to show through. */
#define PATCH_MARGIN 0.25F

/* Most patches are a pixel or two wide. */
#ifdef __CUDA_ARCH__
#define NO_UNROLL _Pragma("unroll 1")
#else
#define NO_UNROLL
#endif

/* A Lens, in single precision. */
typedef struct Projector {
    SaccadeLens model;
    float fx, fy, cx, cy, k[8], reach;
} Projector;

struct Align {
    Stream *stream;
    DepthCamera depth;
    Projector color;
    float rotation[9], translation[3];
    float widest_half;     /* of a patch, which bounds the work for a point close to the lens */
    float hiding_nearness; /* by how much 1 / z must be greater for a surface to hide a point */
    float counts_per_metre;
    Image z_buffer, color_valid; /* of the colour's size; the second may have no data */
};

/* What the back ends' `create` have in common. */
Align *align_create(Stream *stream, const AlignSettings *settings, Error *err);

typedef struct Vector {
    float x, y, z;
} Vector;

typedef struct Pixel {
    float u, v; /* NaN if the lens does not see the point */
} Pixel;

ELEMENT_FN Pixel project(const Projector *lens, Vector point)
{
    bool seen = point.z > 0;
    const float nearness = 1 / point.z;
    float a = point.x * nearness;
    float b = point.y * nearness;
    if (lens->model == SACCADE_LENS_EQUIDISTANT) {
        const float r = sqrtf(a * a + b * b);
        const float angle = angle_of(1, r);
        const float gain = r > 0 ? angle * LENS_FISHEYE_GAIN(lens->k, angle * angle) / r : 1;
        seen = seen && angle < lens->reach;
        a *= gain;
        b *= gain;
    } else if (lens->model == SACCADE_LENS_RADIAL_TANGENTIAL) {
        const float s = a * a + b * b;
        const float gain = LENS_RADIAL_GAIN(lens->k, s);
        const float shift_y = LENS_SHIFT_Y(lens->k, a, b, s);
        seen = seen && s < lens->reach * lens->reach;
        a = fmaf(a, gain, LENS_SHIFT_X(lens->k, a, b, s));
        b = fmaf(b, gain, shift_y);
    }
    const Pixel pixel = {seen ? fmaf(a, lens->fx, lens->cx) : unknown_float(),
                         fmaf(b, lens->fy, lens->cy)};
    return pixel;
}

/* The point of depth pixel (x, y), in the colour camera's frame. At an infinite depth only its
 * direction is left, which no translation changes. */
ELEMENT_FN Vector moved_point(const Align *align, int x, int y, float z)
{
    const Ray ray = ray_at(&align->depth, x, y);
    const float length = z < INFINITY ? z : 0x1p40F;
    const float *r = align->rotation;
    const float *t = align->translation;
    const Vector point = {fmaf(fmaf(r[0], ray.a, fmaf(r[1], ray.b, r[2])), length, t[0]),
                          fmaf(fmaf(r[3], ray.a, fmaf(r[4], ray.b, r[5])), length, t[1]),
                          fmaf(fmaf(r[6], ray.a, fmaf(r[7], ray.b, r[8])), length, t[2])};
    return point;
}

/* Half a patch's extent along one axis, from where its two neighbours land. Never less than half a
 * pixel, so that a thin object stays in a coarser picture. */
ELEMENT_FN float half_extent(const Align *align, float centre, float beside, float below)
{
    const float half = fmaf(0.5F, fabsf(beside - centre) + fabsf(below - centre), PATCH_MARGIN);
    const float least = half > 0.5F ? half : 0.5F; /* also for a neighbour that lands nowhere */
    return least < align->widest_half ? least : align->widest_half;
}

ELEMENT_FN void keep_nearest(uint32_t *held, uint32_t z_bits)
{
#ifdef __CUDA_ARCH__
    atomicMin(held, z_bits);
#else
    if (z_bits < *held) *held = z_bits;
#endif
}

/* Draws depth pixel (x, y) on the colour pixels whose centres its patch covers. */
ELEMENT_FN void draw_patch(const Align *align, const Image *depth, int x, int y)
{
    const float z = depth_at(&align->depth, depth, x, y);
    if (!(z > 0)) return;
    const Vector point = moved_point(align, x, y, z);
    const Pixel centre = project(&align->color, point);
    const Image *buffer = &align->z_buffer;
    const float reach = align->widest_half;
    if (!(centre.u > -reach && centre.u < (float)buffer->width + reach && centre.v > -reach &&
          centre.v < (float)buffer->height + reach))
        return;

    const int next_x = x > 0 ? x - 1 : min_int(1, depth->width - 1);
    const int next_y = y > 0 ? y - 1 : min_int(1, depth->height - 1);
    const Pixel beside = project(&align->color, moved_point(align, next_x, y, z));
    const Pixel below = project(&align->color, moved_point(align, x, next_y, z));
    const float across = half_extent(align, centre.u, beside.u, below.u);
    const float down = half_extent(align, centre.v, beside.v, below.v);
    const int left = max_int((int)ceilf(centre.u - across), 0);
    const int right = min_int((int)floorf(centre.u + across), buffer->width - 1);
    const int top = max_int((int)ceilf(centre.v - down), 0);
    const int bottom = min_int((int)floorf(centre.v + down), buffer->height - 1);

    const float seen_z = z < INFINITY ? point.z : z;
    uint32_t z_bits = 0;
    memcpy(&z_bits, &seen_z, sizeof z_bits);
    NO_UNROLL
    for (int v = top; v <= bottom; v++) {
        uint32_t *row = IMAGE_ROW(uint32_t, *buffer, v);
        NO_UNROLL
        for (int u = left; u <= right; u++) keep_nearest(row + u, z_bits);
    }
}

/* Writes four pixels of the aligned depth. What DEPTH16 cannot hold becomes unknown. */
ELEMENT_FN void resolve_quad(const Align *align, const Image *aligned, int x, int y)
{
    const uint32_t *held = (const uint32_t *)__builtin_assume_aligned(
        IMAGE_ROW(const uint32_t, align->z_buffer, y) + x, IMAGE_ALIGN);
    float z[QUAD];
    int counts[QUAD];
    for (int i = 0; i < QUAD; i++) {
        z[i] = held[i] == Z_EMPTY ? unknown_float() : float_from_bits(held[i]);
        const float count = fmaf(z[i], align->counts_per_metre, 0.5F);
        counts[i] = count < 65536 ? (int)count : 0;
    }
    if (aligned->format == SACCADE_DEPTH16) {
        store_grey_quad(aligned, x, y, counts);
        return;
    }
    float *to = (float *)__builtin_assume_aligned(IMAGE_ROW(float, *aligned, y) + x, IMAGE_ALIGN);
    for (int i = 0; i < QUAD; i++) to[i] = z[i];
}

ELEMENT_FN Rgb color_of_patch(const Align *align, const AlignImages *images, SaccadeFormat format,
                              int x, int y)
{
    const Rgb none = {0, 0, 0};
    const float z = depth_at(&align->depth, &images->depth, x, y);
    const Vector point = moved_point(align, x, y, z);
    const Pixel at = project(&align->color, point);
    const Image *color = &images->color;
    if (!(z > 0 && at.u >= -0.5F && at.u < (float)color->width - 0.5F && at.v >= -0.5F &&
          at.v < (float)color->height - 0.5F))
        return none;

    const Spot spot = {(int32_t)(at.u * SPOT_ONE), (int32_t)(at.v * SPOT_ONE)};
    const int u = (spot.x + SPOT_ONE / 2) >> SPOT_BITS;
    const int v = (spot.y + SPOT_ONE / 2) >> SPOT_BITS;
    if (align->color_valid.data && !IMAGE_ROW(const uint8_t, align->color_valid, v)[u]) return none;
    const float front = float_from_bits(IMAGE_ROW(const uint32_t, align->z_buffer, v)[u]);
    if (point.z - front > align->hiding_nearness * point.z * front) return none;

    const Rgb seen = picture_at(color, format, spot);
    const Rgb darkest = {1, 1, 1};
    return seen.r | seen.g | seen.b ? seen : darkest;
}

/* Writes four pixels of the aligned colour, once the z-buffer is complete. */
ELEMENT_FN void color_quad(const Align *align, const AlignImages *images, SaccadeFormat format,
                           int x, int y)
{
    Rgb quad[QUAD];
    for (int i = 0; i < QUAD; i++)
        quad[i] = color_of_patch(align, images, format, min_int(x + i, images->depth.width - 1), y);
    store_quad(&images->aligned_color, format, x, y, quad);
}

EXTERN_C_END
