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

typedef struct Pixel {
    float u, v; /* u is NaN if the lens does not see the ray */
} Pixel;

/* A depth pixel's point, as the colour camera has it: z * (ray.a, ray.b, 1). */
typedef struct Sighting {
    Ray ray; /* a is NaN for a point behind the camera */
    float z;
    float closer; /* its depth in the depth camera, over z */
} Sighting;

ELEMENT_FN Pixel project(const Projector *lens, Ray ray)
{
    float a = ray.a;
    float b = ray.b;
    const float s = a * a + b * b;
    if (lens->model == SACCADE_LENS_EQUIDISTANT) {
        const float r = sqrtf(s);
        const float angle = angle_of(1, r);
        const float gain = r > 0 ? angle * LENS_FISHEYE_GAIN(lens->k, angle * angle) / r : 1;
        a = angle < lens->reach ? a * gain : unknown_float();
        b *= gain;
    } else if (lens->model == SACCADE_LENS_RADIAL_TANGENTIAL) {
        const float gain = LENS_RADIAL_GAIN(lens->k, s);
        a = s < lens->reach * lens->reach ? fmaf(a, gain, LENS_SHIFT_X(lens->k, a, b, s))
                                          : unknown_float();
        b = fmaf(b, gain, LENS_SHIFT_Y(lens->k, ray.a, b, s));
    }
    const Pixel pixel = {fmaf(a, lens->fx, lens->cx), fmaf(b, lens->fy, lens->cy)};
    return pixel;
}

/* Of an infinite depth only the direction is left, which no translation changes. */
ELEMENT_FN Sighting sight(const Align *align, Ray ray, float depth)
{
    const float length = depth < INFINITY ? depth : 0x1p40F;
    const float *r = align->rotation;
    const float *t = align->translation;
    const float x = fmaf(fmaf(r[0], ray.a, fmaf(r[1], ray.b, r[2])), length, t[0]);
    const float y = fmaf(fmaf(r[3], ray.a, fmaf(r[4], ray.b, r[5])), length, t[1]);
    const float z = fmaf(fmaf(r[6], ray.a, fmaf(r[7], ray.b, r[8])), length, t[2]);
    const float nearness = 1 / (z > 0 ? z : 1);
    const Sighting seen = {
        {z > 0 ? x * nearness : unknown_float(), y * nearness}, z, length * nearness};
    return seen;
}

/* Where a point at the same depth lands whose ray differs by a small `step`, to first order. */
ELEMENT_FN Pixel project_neighbour(const Align *align, Sighting seen, Ray step)
{
    const float *r = align->rotation;
    const float x = fmaf(r[0], step.a, r[1] * step.b);
    const float y = fmaf(r[3], step.a, r[4] * step.b);
    const float z = fmaf(r[6], step.a, r[7] * step.b);
    const Ray ray = {fmaf(fmaf(-seen.ray.a, z, x), seen.closer, seen.ray.a),
                     fmaf(fmaf(-seen.ray.b, z, y), seen.closer, seen.ray.b)};
    return project(&align->color, ray);
}

/* From a pixel's ray to that of its neighbour, `right` and `down` being 1 and 0 or 0 and 1. */
ELEMENT_FN Ray ray_step(const DepthCamera *camera, Ray ray, int x, int y, int right, int down)
{
    Ray step = {right ? camera->inverse_fx : 0, down ? camera->inverse_fy : 0};
    if (!camera->rays) return step;
    const Ray next = ray_at(camera, min_int(abs_int(x - right), camera->width - 1),
                            min_int(abs_int(y - down), camera->height - 1));
    step.a = next.a - ray.a;
    step.b = next.b - ray.b;
    return step;
}

/* Half a patch's extent along one axis, from where its two neighbours land. Never less than half a
 * pixel, so that a thin object stays in a coarser picture, even if a neighbour lands nowhere. */
ELEMENT_FN float half_extent(const Align *align, float centre, float beside, float below)
{
    const float half = fmaf(0.5F, fabsf(beside - centre) + fabsf(below - centre), PATCH_MARGIN);
    const float least = half > 0.5F ? half : 0.5F;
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

/* Draws depth pixel (x, y), whose depth is z, on the colour pixels whose centres it covers. */
ELEMENT_FN void draw_patch(const Align *align, int x, int y, float z)
{
    if (!(z > 0)) return;
    const Ray ray = ray_at(&align->depth, x, y);
    const Sighting seen = sight(align, ray, z);
    const Pixel centre = project(&align->color, seen.ray);
    const Image *buffer = &align->z_buffer;
    const float reach = align->widest_half;
    if (!(centre.u > -reach && centre.u < (float)buffer->width + reach && centre.v > -reach &&
          centre.v < (float)buffer->height + reach))
        return;

    const Pixel beside = project_neighbour(align, seen, ray_step(&align->depth, ray, x, y, 1, 0));
    const Pixel below = project_neighbour(align, seen, ray_step(&align->depth, ray, x, y, 0, 1));
    const float across = half_extent(align, centre.u, beside.u, below.u);
    const float down = half_extent(align, centre.v, beside.v, below.v);
    const int left = max_int((int)ceilf(centre.u - across), 0);
    const int right = min_int((int)floorf(centre.u + across), buffer->width - 1);
    const int top = max_int((int)ceilf(centre.v - down), 0);
    const int bottom = min_int((int)floorf(centre.v + down), buffer->height - 1);

    const float seen_z = z < INFINITY ? seen.z : z;
    uint32_t z_bits = 0;
    memcpy(&z_bits, &seen_z, sizeof z_bits);
    const int columns = right - left + 1;
    uint32_t *row = (uint32_t *)buffer->data + (top * ((int)buffer->pitch / 4) + left);
    NO_UNROLL
    for (int v = top; v <= bottom; v++, row += buffer->pitch / 4) {
        if (columns > 0) keep_nearest(row, z_bits);
        if (columns > 1) keep_nearest(row + 1, z_bits);
        NO_UNROLL
        for (int u = 2; u < columns; u++) keep_nearest(row + u, z_bits);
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
    const Sighting point = sight(align, ray_at(&align->depth, x, y), z);
    const Pixel at = project(&align->color, point.ray);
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

    const Rgb seen = picture_at(color, format, blend_at(spot, color->width, color->height));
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
