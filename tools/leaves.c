#include "leaves.h"

#include "base/random.h"
#include "cuda/features/angle.h"

#include <math.h>

enum { LEAVES = 90000, SMALLEST_LEAF = 4, LARGEST_LEAF = 250, RAYS = 24 };

static Direction any_direction(uint64_t *random)
{
    return direction_of((float)random_between(random, 0, ANGLE_TURN));
}

/* An ellipse or a rectangle, shaded, and partly transparent so that contrasts vary. */
static void drop_leaf(const Image *scene, uint64_t *random)
{
    const double least = (double)SMALLEST_LEAF * SMALLEST_LEAF / (LARGEST_LEAF * LARGEST_LEAF);
    const double length = SMALLEST_LEAF / sqrt(random_between(random, least, 1)); /* scale-free */
    const double breadth = length * random_between(random, 0.2, 1);
    const Direction axis = any_direction(random);
    const bool square = random_below(random, 2);
    const double grey = random_between(random, 20, 235);
    const double shading = random_between(random, -20, 20);
    const double opacity = random_between(random, 0.2, 1);
    const int centre_x = random_below(random, SCENE_SIDE);
    const int centre_y = random_below(random, SCENE_SIDE);
    const int reach = (int)(length + breadth);
    for (int y = max_int(centre_y - reach, 0); y <= min_int(centre_y + reach, SCENE_SIDE - 1); y++)
        for (int x = max_int(centre_x - reach, 0); x <= min_int(centre_x + reach, SCENE_SIDE - 1);
             x++) {
            const double u =
                ((x - centre_x) * (double)axis.cos + (y - centre_y) * (double)axis.sin) / length;
            const double v =
                ((y - centre_y) * (double)axis.cos - (x - centre_x) * (double)axis.sin) / breadth;
            if ((square ? fmax(u * u, v * v) : u * u + v * v) > 1) continue;
            uint8_t *pixel = IMAGE_ROW(uint8_t, *scene, y) + x;
            *pixel = (uint8_t)(*pixel + opacity * (grey + shading * u - *pixel) + 0.5);
        }
}

void leaves_paint(const Image *scene, uint64_t *random)
{
    memset(scene->data, 128, image_bytes(scene));
    for (int leaf = 0; leaf < LEAVES; leaf++) drop_leaf(scene, random);
}

View view_at_random(double most_slant, uint64_t *random)
{
    const Direction turn = any_direction(random);
    const Direction slant_axis = any_direction(random);
    const double zoom = random_between(random, 1.4, 2.2);
    const double stretch = random_between(random, 1, most_slant) - 1;
    const Point axes[2] = {{turn.cos * zoom, turn.sin * zoom}, {-turn.sin * zoom, turn.cos * zoom}};
    Point slanted[2];
    for (int i = 0; i < 2; i++) {
        const double along = stretch * (axes[i].x * slant_axis.cos + axes[i].y * slant_axis.sin);
        slanted[i] =
            (Point){axes[i].x + along * slant_axis.cos, axes[i].y + along * slant_axis.sin};
    }
    View view = {.across = slanted[0], .down = slanted[1]};
    view.blur = random_between(random, 0.6, 2);
    view.gain = random_between(random, 0.5, 1);
    view.noise = random_between(random, 1, 6);
    return view;
}

Point view_to_scene(const View *view, double x, double y)
{
    x -= VIEW_SIDE / 2.0;
    y -= VIEW_SIDE / 2.0;
    return (Point){SCENE_SIDE / 2.0 + x * view->across.x + y * view->down.x,
                   SCENE_SIDE / 2.0 + x * view->across.y + y * view->down.y};
}

double view_zoom(const View *view)
{
    return sqrt(view->across.x * view->down.y - view->across.y * view->down.x);
}

void leaves_photograph(const Image *picture, const Image *scene, const View *view, uint64_t *random)
{
    Point rays[RAYS]; /* opposite pairs within the blur, so that it moves nothing */
    for (int i = 0; i < RAYS; i += 2) {
        const Direction direction = any_direction(random);
        const double radius = view->blur * sqrt((i + 1.0) / RAYS);
        rays[i] = (Point){radius * direction.cos, radius * direction.sin};
        rays[i + 1] = (Point){-rays[i].x, -rays[i].y};
    }
    for (int y = 0; y < VIEW_SIDE; y++)
        for (int x = 0; x < VIEW_SIDE; x++) {
            int sum = 0;
            for (int i = 0; i < RAYS; i++) {
                const Point at = view_to_scene(view, x + rays[i].x, y + rays[i].y);
                sum += IMAGE_ROW(const uint8_t, *scene,
                                 (int)at.y &(SCENE_SIDE - 1))[(int)at.x & (SCENE_SIDE - 1)];
            }
            const double grey =
                view->gain * sum / RAYS + random_between(random, -view->noise, view->noise);
            IMAGE_ROW(uint8_t, *picture, y)[x] = (uint8_t)clamp_int((int)grey, 0, UINT8_MAX);
        }
}
