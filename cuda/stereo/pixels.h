/* Step 4: from cells to pixels.
 *
 * A pixel lies between the centres of four cells. Where they disagree, it joins the one that
 * explains it best, so the edges of objects are as sharp as the image's. Its disparity is the
 * bilinear mean of the cells that agree with that one. */
#pragma once

#include "cuda/stereo/filters.h"

enum {
    WEIGHT_TOTAL = 4, /* of two neighbouring cells, along one axis */
    /* The terms of misfit(), in halves of a grey level. */
    GREY_MISFIT = 1,
    MATCH_MISFIT = 4,
    DISTANCE_MISFIT = 6,
    UNKNOWN_MISFIT = 12,
    MAX_MILLIMETRES = UINT16_MAX,
};

/* The two cells that a pixel lies between along one axis, the nearer first. */
typedef struct Between {
    int cells[2], weights[2];
} Between;

ELEMENT_FN Between cells_around(int pixel, int step, int cell_count)
{
    const int own = pixel >> (step - 1);
    const int other = step == 2 && pixel % 2 ? own + 1 : own - 1;
    const Between between = {{own, clamp_int(other, 0, cell_count - 1)}, {step + 1, 3 - step}};
    return between;
}

/* How badly a cell explains the pixel (x, y): by its brightness, and by whether the pixel stands
 * out from the cell in the right image as it does in the left, which ignores exposure. */
ELEMENT_FN int misfit(const Workspace *work, int x, int y, Estimate estimate, int column, int row)
{
    const int contrast = work->eyes[0].grey[y * work->plane_pitch + x] - estimate.grey;
    if (estimate.disparity == NO_DISPARITY) return GREY_MISFIT * abs_int(contrast) + UNKNOWN_MISFIT;
    const int shift = (estimate.disparity + SUBPIXELS / 2) >> 4;
    const int step = work->settings.step;
    const int right_contrast = work->eyes[1].grey[plane_index(work, max_int(x - shift, 0), y)] -
                               cell_grey(work, 1, max_int(column * step - shift, 0), row * step);
    return GREY_MISFIT * abs_int(contrast) + MATCH_MISFIT * abs_int(contrast - right_contrast);
}

typedef struct Pixel {
    float disparity; /* NaN if unknown */
    uint8_t confidence;
} Pixel;

ELEMENT_FN Pixel resolve_pixel(const Workspace *work, int x, int y)
{
    const Between across = cells_around(x, work->settings.step, work->columns);
    const Between down = cells_around(y, work->settings.step, work->rows);
    Estimate around[4];
    bool unanimous = true;
    for (int i = 0; i < 4; i++) {
        around[i] = work->estimates[cell_index(work, across.cells[i % 2], down.cells[i / 2])];
        unanimous &= agree(around[0].disparity, around[i].disparity, SAME_SURFACE);
    }
    int chosen = around[0].disparity;
    for (int i = 0, least = INT32_MAX; i < 4 && !unanimous; i++) {
        const int score = misfit(work, x, y, around[i], across.cells[i % 2], down.cells[i / 2]) +
                          (i % 2 + i / 2) * (work->settings.step - 1) * DISTANCE_MISFIT;
        if (score < least) chosen = around[i].disparity;
        least = min_int(score, least);
    }
    Pixel pixel = {unknown_float(), 0};
    if (chosen == NO_DISPARITY) return pixel;

    int weights = 0;
    int disparities = 0;
    int confidence = 0;
    for (int i = 0; i < 4; i++) {
        const int weight = agree(chosen, around[i].disparity, SAME_SURFACE)
                               ? across.weights[i % 2] * down.weights[i / 2]
                               : 0;
        weights += weight;
        disparities += weight * around[i].disparity;
        confidence += weight * around[i].confidence;
    }
    pixel.disparity = work->settings.subpixel ? (float)disparities / (float)(weights * SUBPIXELS)
                                              : (float)chosen / SUBPIXELS;
    pixel.confidence = (uint8_t)divide_up(confidence, WEIGHT_TOTAL * WEIGHT_TOTAL);
    return pixel;
}

/* Noise may put a far point a little below a disparity of 0; further below, it is no point at all.
 */
ELEMENT_FN float depth_of(const StereoSettings *settings, float disparity)
{
    const float beyond_range = float_from_bits(0x7f800000U);
    if (!(disparity >= -1)) return unknown_float();
    if (disparity <= 0) return beyond_range;
    const float depth = settings->focal_baseline / disparity;
    return settings->max_depth > 0 && depth > settings->max_depth ? beyond_range : depth;
}

ELEMENT_FN uint16_t millimetres_of(float depth)
{
    const float rounded = depth * 1000 + 0.5F;
    return rounded < MAX_MILLIMETRES + 1 ? (uint16_t)rounded : 0;
}

ELEMENT_FN void write_pixel(const Workspace *work, const StereoOutputs *outputs, int x, int y)
{
    const Pixel pixel = resolve_pixel(work, x, y);
    if (outputs->disparity.data) IMAGE_ROW(float, outputs->disparity, y)[x] = pixel.disparity;
    if (outputs->confidence.data) IMAGE_ROW(uint8_t, outputs->confidence, y)[x] = pixel.confidence;
    if (!outputs->depth.data && !outputs->depth_mm.data) return;
    const float depth = depth_of(&work->settings, pixel.disparity);
    if (outputs->depth.data) IMAGE_ROW(float, outputs->depth, y)[x] = depth;
    if (outputs->depth_mm.data)
        IMAGE_ROW(uint16_t, outputs->depth_mm, y)[x] = millimetres_of(depth);
}
