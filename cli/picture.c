#include "cli/picture.h"

#include <math.h>

static const Color black = {0, 0, 0};
static const Color green = {60, 255, 90};
static const Color red = {255, 70, 60};
static const Color yellow = {255, 220, 40};

Color picture_ramp(float nearness)
{
    static const Color stops[] = {{45, 35, 120},  {50, 110, 225}, {35, 200, 200}, {110, 230, 90},
                                  {245, 220, 55}, {245, 130, 35}, {190, 30, 25}};
    const float position = fminf(fmaxf(nearness, 0), 0.9999F) * (COUNT_OF(stops) - 1);
    const Color from = stops[(int)position];
    const Color to = stops[(int)position + 1];
    const float part = position - floorf(position);
    return (Color){(uint8_t)((float)from.r + part * (float)(to.r - from.r)),
                   (uint8_t)((float)from.g + part * (float)(to.g - from.g)),
                   (uint8_t)((float)from.b + part * (float)(to.b - from.b))};
}

Image picture_part(const Image *canvas, int x, int width, int height)
{
    return (Image){IMAGE_ROW(Color, *canvas, 0) + x, canvas->pitch, width, height, SACCADE_RGB8};
}

static Color color_at(const Image *image, int x, int y)
{
    if (image->format == SACCADE_RGB8) return IMAGE_ROW(Color, *image, y)[x];
    const uint8_t grey = image->format == SACCADE_GREY16 ? IMAGE_ROW(uint16_t, *image, y)[x] >> 8
                                                         : IMAGE_ROW(uint8_t, *image, y)[x];
    return (Color){grey, grey, grey};
}

void picture_draw_image(const Image *canvas, const Image *image)
{
    for (int y = 0; y < image->height; y++)
        for (int x = 0; x < image->width; x++)
            IMAGE_ROW(Color, *canvas, y)[x] = color_at(image, x, y);
}

/* Disparity, or what is proportional to it. NaN where it is unknown. */
static float nearness_at(const Image *depth, int x, int y)
{
    if (depth->format == SACCADE_DISPARITY) return IMAGE_ROW(float, *depth, y)[x];
    const float distance = depth->format == SACCADE_DEPTH
                               ? IMAGE_ROW(float, *depth, y)[x]
                               : (float)IMAGE_ROW(uint16_t, *depth, y)[x];
    return distance > 0 ? 1 / distance : NAN;
}

typedef struct Range {
    float low, high;
} Range;

/* Leaves out the farthest and the nearest hundredth, so that a few stray pixels set no scale. */
static Range typical_range(const Image *depth)
{
    enum { BINS = 4096 };
    Range all = {INFINITY, -INFINITY};
    for (int y = 0; y < depth->height; y++)
        for (int x = 0; x < depth->width; x++) { /* fminf here crashes GCC 12 for aarch64 */
            const float nearness = nearness_at(depth, x, y);
            if (nearness < all.low) all.low = nearness;
            if (nearness > all.high) all.high = nearness;
        }
    if (!(all.high > all.low)) return all;

    const float bin_width = (all.high - all.low) / (BINS - 1);
    int counts[BINS] = {0};
    int total = 0;
    for (int y = 0; y < depth->height; y++)
        for (int x = 0; x < depth->width; x++) {
            const float bin = (nearness_at(depth, x, y) - all.low) / bin_width;
            if (bin >= 0 && bin < BINS) counts[(int)bin]++, total++;
        }
    int first = 0;
    int last = BINS - 1;
    for (int skipped = counts[first]; skipped < total / 100; skipped += counts[first]) first++;
    for (int skipped = counts[last]; skipped < total / 100; skipped += counts[last]) last--;
    return (Range){all.low + (float)first * bin_width, all.low + (float)(last + 1) * bin_width};
}

void picture_draw_depth(const Image *canvas, const Image *depth)
{
    const Range range = typical_range(depth);
    for (int y = 0; y < depth->height; y++)
        for (int x = 0; x < depth->width; x++) {
            const float nearness = nearness_at(depth, x, y);
            IMAGE_ROW(Color, *canvas, y)
            [x] = isnan(nearness) ? black
                                  : picture_ramp((nearness - range.low) / (range.high - range.low));
        }
}

static void draw_point(const Image *canvas, float x, float y, Color color)
{
    if (x >= 0 && y >= 0 && x + 0.5F < (float)canvas->width && y + 0.5F < (float)canvas->height)
        IMAGE_ROW(Color, *canvas, lroundf(y))[lroundf(x)] = color;
}

static void draw_line(const Image *canvas, float x1, float y1, float x2, float y2, Color color)
{
    const int steps = 1 + (int)fmaxf(fabsf(x2 - x1), fabsf(y2 - y1));
    for (int step = 0; step <= steps; step++) {
        const float part = (float)step / (float)steps;
        draw_point(canvas, x1 + part * (x2 - x1), y1 + part * (y2 - y1), color);
    }
}

static void draw_cross(const Image *canvas, float x, float y, Color color)
{
    draw_line(canvas, x - 2, y, x + 2, y, color);
    draw_line(canvas, x, y - 2, x, y + 2, color);
}

void picture_draw_features(const Image *canvas, const Features *features)
{
    for (uint32_t i = 0; i < features->header->count; i++) {
        const SaccadeKeypoint point = features->keypoints[i];
        const float length = point.size / 4;
        draw_line(canvas, point.x, point.y, point.x + length * cosf(point.angle),
                  point.y + length * sinf(point.angle), yellow);
        draw_cross(canvas, point.x, point.y, green);
    }
}

void picture_draw_matches(const Image *canvas, const Matches *matches, int offset)
{
    const bool verified = matches->header->model_kind != SACCADE_MODEL_NONE;
    for (uint32_t i = 0; i < matches->header->count; i++) {
        const SaccadeMatch match = matches->entries[i];
        const float x2 = match.x2 + (float)offset;
        const bool outlier = verified && !match.inlier;
        /* Within one picture a line reads as motion, which an outlier is not. */
        if (!outlier || offset)
            draw_line(canvas, match.x1, match.y1, x2, match.y2, outlier ? red : yellow);
        draw_cross(canvas, x2, match.y2, outlier ? red : green);
    }
}
