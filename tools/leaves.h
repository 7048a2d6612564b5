/* Pictures to learn from: Matheron's "dead leaves", shapes of every size fallen on one another,
 * whose statistics are close to those of real scenes. The same seed gives the same bytes anywhere.
 */
#pragma once

#include "base/image.h"

enum { SCENE_SIDE = 2048, VIEW_SIDE = 512 };

typedef struct Point {
    double x, y;
} Point;

/* A view's pixel (x, y), counted from its centre, shows x across + y down from the scene's. */
typedef struct View {
    Point across, down;
    double blur; /* in pixels */
    double gain, noise;
} View;

/* Both images are GREY8, of SCENE_SIDE and VIEW_SIDE. */
void leaves_paint(const Image *scene, uint64_t *random);
void leaves_photograph(const Image *picture, const Image *scene, const View *view,
                       uint64_t *random);

/* Any turn, some zoom, and a slant of up to `most_slant` (1 is none). */
View view_at_random(double most_slant, uint64_t *random);
Point view_to_scene(const View *view, double x, double y);
/* Scene pixels per view pixel, averaged over both axes. */
double view_zoom(const View *view);
