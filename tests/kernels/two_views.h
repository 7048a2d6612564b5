/* Points seen by a 1280x720 camera before and after it moves. */
#pragma once

#include <saccade/types.h>

typedef enum Shape {
    SHAPE_DEEP,         /* points at all depths */
    SHAPE_MOSTLY_PLANE, /* 19 in 20 on a wall */
    SHAPE_PLANE,
    SHAPE_TURN,  /* all depths, but the camera only turns */
    SHAPE_STILL, /* it does not move at all */
    SHAPE_LINE,
    SHAPE_POINT,
    SHAPE_COUNT,
} Shape;

/* One point's places, each coordinate moved by Gaussian noise of that many pixels. */
SaccadeMatch view_point(Shape shape, double noise, uint64_t *random);
/* Two places that have nothing to do with each other. */
SaccadeMatch false_match(uint64_t *random);

/* How far the second place is from where the model says, or from its epipolar line. */
double model_error(const SaccadeMatches *header, const SaccadeMatch *match);
