/* Step 5: from cells to pixels.
 *
 * A "gap" is the step x step pixels that lie between the centres of four cells: gap (column, row)
 * has that cell at its bottom right. Where the four disagree, each pixel joins the one that
 * explains it best, so the edges of objects are as sharp as the image's. Its disparity is the
 * bilinear mean of the cells that agree with that one. */
#pragma once

#include "cuda/stereo/filters.h"

enum {
    FULL_WEIGHT = 16, /* of a gap's four cells */
    /* The weights of the terms of misfit(). */
    MATCH_MISFIT = 4,
    DISTANCE_MISFIT = 4,
    UNKNOWN_MISFIT = 26,
    MAX_MILLIMETRES = UINT16_MAX,
};

/* Its cells are in reading order. */
typedef struct Gap {
    Estimate cells[4];
    /* If they disagree: each cell's disparity in whole pixels, and its grey in the right image. */
    int shifts[4], right_greys[4];
} Gap;

/* Of the gap's cell 0 .. 3; the grid repeats its edge cells. */
ELEMENT_FN int gap_column(const Workspace *work, int column, int cell)
{
    return cell % 2 ? min_int(column, work->columns - 1) : max_int(column - 1, 0);
}

ELEMENT_FN int gap_row(const Workspace *work, int row, int cell)
{
    return cell / 2 ? min_int(row, work->rows - 1) : max_int(row - 1, 0);
}

/* For a column of 0 .. columns, and a row of 0 .. rows. Returns whether its cells all agree. */
ELEMENT_FN bool load_gap(const Workspace *work, int column, int row, Gap *gap)
{
    int lowest = INT16_MAX;
    int highest = INT16_MIN;
    for (int i = 0; i < 4; i++) {
        gap->cells[i] =
            work->estimates[cell_index(work, gap_column(work, column, i), gap_row(work, row, i))];
        lowest = min_int(lowest, gap->cells[i].disparity);
        highest = max_int(highest, gap->cells[i].disparity);
    }
    return agree(lowest, highest, SAME_SURFACE);
}

ELEMENT_FN void load_right_greys(const Workspace *work, int step, int column, int row, Gap *gap)
{
    for (int i = 0; i < 4; i++) {
        gap->shifts[i] = (gap->cells[i].disparity + SUBPIXELS / 2) >> SUBPIXEL_BITS;
        const int x = max_int(gap_column(work, column, i) * step - gap->shifts[i], 0);
        gap->right_greys[i] = cell_grey(work, 1, x, gap_row(work, row, i) * step);
    }
}

/* How badly a cell explains the pixel (x, y): by its brightness, and by whether the pixel stands
 * out from the cell in the right image as it does in the left, which ignores exposure. A line may
 * be all that was found of an obstacle's thickness, so its cells explain anything. */
ELEMENT_FN int misfit(const Workspace *work, const Gap *gap, int cell, int x, int y)
{
    if (gap->cells[cell].confidence == LINE_CONFIDENCE) return 0;
    const int contrast = work->eyes[0].grey[y * work->plane_pitch + x] - gap->cells[cell].grey;
    const int right_contrast =
        work->eyes[1].grey[plane_index(work, max_int(x - gap->shifts[cell], 0), y)] -
        gap->right_greys[cell];
    return abs_int(contrast) + (gap->cells[cell].disparity == NO_DISPARITY
                                    ? UNKNOWN_MISFIT
                                    : MATCH_MISFIT * abs_int(contrast - right_contrast));
}

/* The disparity of the cell that a pixel joins. `own` is the cell nearest to it. A thin obstacle is
 * nearly all edge, so it gives up no pixel to an unknown cell. */
ELEMENT_FN int choose_disparity(const Workspace *work, const Gap *gap, int step, int own, int x,
                                int y)
{
    int chosen = gap->cells[own].disparity;
    int least = INT32_MAX;
    for (int away = 0; away < 4; away++) {
        const int distance = (away % 2 + away / 2) * (step - 1);
        const int score = misfit(work, gap, own ^ away, x, y) + distance * DISTANCE_MISFIT;
        if ((gap->cells[own].confidence & THIN) && gap->cells[own ^ away].disparity == NO_DISPARITY)
            continue;
        chosen = score < least ? gap->cells[own ^ away].disparity : chosen;
        least = min_int(score, least);
    }
    return chosen;
}

typedef struct Pixel {
    float disparity; /* NaN if unknown */
    uint8_t confidence;
} Pixel;

ELEMENT_FN Pixel blend_cells(const Workspace *work, const Gap *gap, int step, bool unanimous,
                             int own, int chosen)
{
    const int axis_weights[2] = {step + 1, 3 - step};
    int weights = 0;
    int disparities = 0;
    int confidence = 0;
    for (int away = 0; away < 4; away++) {
        const Estimate cell = gap->cells[own ^ away];
        const bool counts = unanimous || agree(chosen, cell.disparity, SAME_SURFACE);
        const int weight = counts ? axis_weights[away % 2] * axis_weights[away / 2] : 0;
        weights += weight;
        disparities += weight * cell.disparity;
        confidence += weight * cell.confidence;
    }
    Pixel pixel = {(float)disparities / (float)(weights * SUBPIXELS),
                   (uint8_t)divide_up(confidence, FULL_WEIGHT)};
    if (!work->settings.subpixel) pixel.disparity = (float)chosen / SUBPIXELS;
    if (chosen == NO_DISPARITY) pixel.disparity = unknown_float();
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

ELEMENT_FN void write_pixel(const Workspace *work, const StereoOutputs *outputs, Pixel pixel, int x,
                            int y)
{
    if (outputs->disparity.data) IMAGE_ROW(float, outputs->disparity, y)[x] = pixel.disparity;
    if (outputs->confidence.data) IMAGE_ROW(uint8_t, outputs->confidence, y)[x] = pixel.confidence;
    if (!outputs->depth.data && !outputs->depth_mm.data) return;
    const float depth = depth_of(&work->settings, pixel.disparity);
    if (outputs->depth.data) IMAGE_ROW(float, outputs->depth, y)[x] = depth;
    if (outputs->depth_mm.data)
        IMAGE_ROW(uint16_t, outputs->depth_mm, y)[x] = millimetres_of(depth);
}

/* Whether the gap has the pixel nearest to its cell `own`, and where that is. */
ELEMENT_FN bool has_pixel(int step, int own) { return step == 2 || own == 3; }
ELEMENT_FN int pixel_x(int step, int column, int own) { return column * step + own % 2 - 1; }
ELEMENT_FN int pixel_y(int step, int row, int own) { return row * step + own / 2 - 1; }

ELEMENT_FN bool is_in_image(const Workspace *work, int x, int y)
{
    return x >= 0 && y >= 0 && x < work->settings.width && y < work->settings.height;
}

/* These two fill pixels[own]. Pass a constant step. */
ELEMENT_FN void spread_gap(const Workspace *work, const Gap *gap, int step, Pixel pixels[4])
{
    UNROLLED
    for (int own = 0; own < 4; own++)
        if (has_pixel(step, own))
            pixels[own] = blend_cells(work, gap, step, true, own, gap->cells[own].disparity);
}

ELEMENT_FN void split_gap(const Workspace *work, Gap *gap, int step, int column, int row,
                          Pixel pixels[4])
{
    load_right_greys(work, step, column, row, gap);
    UNROLLED
    for (int own = 0; own < 4; own++) {
        if (!has_pixel(step, own)) continue;
        const int x = clamp_int(pixel_x(step, column, own), 0, work->settings.width - 1);
        const int y = clamp_int(pixel_y(step, row, own), 0, work->settings.height - 1);
        const int chosen = choose_disparity(work, gap, step, own, x, y);
        pixels[own] = blend_cells(work, gap, step, false, own, chosen);
    }
}
