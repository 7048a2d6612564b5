/* Trigonometry from + - * / alone, which gives the same bits on every processor where libm does
 * not. Angles are radians from +x towards +y. */
#pragma once

#include "cuda/element.h"

#define ANGLE_PI 3.14159265358979F
#define ANGLE_TURN (2 * ANGLE_PI)

/* The direction of (x, y) in [0, 2 pi), within 2e-5; 0 for (0, 0). It has no branches, so loops
 * over it vectorise. The polynomial is Hastings's, for the arctangent on [0, 1]. */
ELEMENT_FN float angle_of(float x, float y)
{
    const float run = x < 0 ? -x : x;
    const float rise = y < 0 ? -y : y;
    const float longer = run > rise ? run : rise;
    const float shorter = run > rise ? rise : run;
    const float t = shorter / (longer > 0 ? longer : 1);
    const float s = t * t;
    float angle = t * (0.9998660F +
                       s * (-0.3302995F + s * (0.1801410F + s * (-0.0851330F + s * 0.0208351F))));
    angle = rise > run ? ANGLE_PI / 2 - angle : angle;
    angle = x < 0 ? ANGLE_PI - angle : angle;
    angle = y < 0 ? ANGLE_TURN - angle : angle;
    return angle < ANGLE_TURN ? angle : 0;
}

typedef struct Direction {
    float cos, sin;
} Direction;

/* For an angle in [0, 2 pi], within 1e-6: Taylor series about the nearest quarter turn. */
ELEMENT_FN Direction direction_of(float angle)
{
    const int quarter = (int)(angle * (2 / ANGLE_PI) + 0.5F);
    const float t = angle - (float)quarter * (ANGLE_PI / 2);
    const float s = t * t;
    const float sine = t * (1 + s * (-1 / 6.0F + s * (1 / 120.0F + s * (-1 / 5040.0F))));
    const float cosine = 1 + s * (-0.5F + s * (1 / 24.0F + s * (-1 / 720.0F + s * (1 / 40320.0F))));
    const float sign = quarter & 2 ? -1.0F : 1.0F;
    const Direction direction = {sign * (quarter & 1 ? -sine : cosine),
                                 sign * (quarter & 1 ? cosine : sine)};
    return direction;
}
