/* What the synthetic camera's true depth and motion say that a result should be. */
#pragma once

#include "drivers/synthetic.h"

/* The pixel at which a camera at `to` sees the point that one at `from` has at (x, y, depth). */
void scene_follow(const SaccadeCamera *camera, const SyntheticPose *from, const SyntheticPose *to,
                  double x, double y, double depth, double pixel[2]);
