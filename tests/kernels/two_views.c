#include "two_views.h"

#include "base/random.h"

#include <math.h>
#include <stdbool.h>

static float noisy(double value, double noise, uint64_t *random)
{
    const double radius = sqrt(-2 * log(1 - random_between(random, 0, 1)));
    return (float)(value + noise * radius * cos(random_between(random, 0, 2 * M_PI)));
}

SaccadeMatch view_point(Shape shape, double noise, uint64_t *random)
{
    const double focal = 700;
    const double x = shape == SHAPE_POINT ? 0.1 : random_between(random, -0.8, 0.8);
    const double y = shape >= SHAPE_LINE ? 0.3 * x + 0.1 : random_between(random, -0.5, 0.5);
    const bool deep = shape == SHAPE_DEEP || shape == SHAPE_TURN ||
                      (shape == SHAPE_MOSTLY_PLANE && random_below(random, 20) == 0);
    const double z = deep ? random_between(random, 2, 12) : 6 / (1 + 0.3 * x - 0.2 * y);
    const double turn = shape == SHAPE_STILL ? 0 : 0.1;
    const double step = shape == SHAPE_STILL || shape == SHAPE_TURN ? 0 : 0.5;
    const double moved[3] = {z * (x * cos(turn) + sin(turn)) - step, z * y + 0.2 * step,
                             z * (cos(turn) - x * sin(turn)) - 0.6 * step};
    SaccadeMatch match = {0};
    match.x1 = noisy(640 + focal * x, noise, random);
    match.y1 = noisy(360 + focal * y, noise, random);
    match.x2 = noisy(640 + focal * moved[0] / moved[2], noise, random);
    match.y2 = noisy(360 + focal * moved[1] / moved[2], noise, random);
    return match;
}

SaccadeMatch false_match(uint64_t *random)
{
    SaccadeMatch match = {0};
    match.x1 = (float)random_between(random, 0, 1279);
    match.y1 = (float)random_between(random, 0, 719);
    match.x2 = (float)random_between(random, 0, 1279);
    match.y2 = (float)random_between(random, 0, 719);
    return match;
}

double model_error(const SaccadeMatches *header, const SaccadeMatch *match)
{
    const double *m = header->model;
    const double a = m[0] * match->x1 + m[1] * match->y1 + m[2];
    const double b = m[3] * match->x1 + m[4] * match->y1 + m[5];
    const double c = m[6] * match->x1 + m[7] * match->y1 + m[8];
    if (header->model_kind == SACCADE_MODEL_HOMOGRAPHY)
        return hypot(a / c - match->x2, b / c - match->y2);
    return fabs(a * match->x2 + b * match->y2 + c) / hypot(a, b);
}
