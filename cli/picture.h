/* Pictures of results, for people. All images are on the host; a canvas is SACCADE_RGB8. */
#pragma once

#include "base/payload.h"

typedef struct Color {
    uint8_t r, g, b;
} Color;

/* From dark blue at 0 (far) through green and yellow to red at 1 (near). Black is left for unknown.
 */
Color picture_ramp(float nearness);

/* The part of a canvas from column `x` on. */
Image picture_part(const Image *canvas, int x, int width, int height);

/* Each fills a canvas of the image's size. The first takes GREY8, GREY16, CONFIDENCE or RGB8; the
 * second DISPARITY, DEPTH or DEPTH16, and spreads the ramp over the nearness that it holds. */
void picture_draw_image(const Image *canvas, const Image *image);
void picture_draw_depth(const Image *canvas, const Image *depth);

void picture_draw_features(const Image *canvas, const Features *features);
/* A line from each match's first point to its second, which is drawn `offset` pixels to the right.
 */
void picture_draw_matches(const Image *canvas, const Matches *matches, int offset);
