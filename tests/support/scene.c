#include "support/scene.h"

void scene_follow(const SaccadeCamera *camera, const SyntheticPose *from, const SyntheticPose *to,
                  double x, double y, double depth, double pixel[2])
{
    const double point[3] = {(x - camera->cx) / camera->fx * depth,
                             (y - camera->cy) / camera->fy * depth, depth};
    double seen[3] = {0};
    for (int i = 0; i < 3; i++) {
        double world = from->translation[i] - to->translation[i];
        for (int k = 0; k < 3; k++) world += from->rotation[3 * i + k] * point[k];
        for (int k = 0; k < 3; k++) seen[k] += to->rotation[3 * i + k] * world;
    }
    pixel[0] = camera->cx + camera->fx * seen[0] / seen[2];
    pixel[1] = camera->cy + camera->fy * seen[1] / seen[2];
}
