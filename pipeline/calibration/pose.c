#include "pipeline/calibration/pose.h"

#include "cuda/lens.h"

#include <math.h>
#include <string.h>

Pose pose_of_camera(const SaccadeCamera *camera)
{
    Pose pose;
    memcpy(pose.rotation, camera->rotation, sizeof pose.rotation);
    memcpy(pose.translation, camera->translation, sizeof pose.translation);
    return pose;
}

void pose_place_camera(SaccadeCamera *camera, Pose pose)
{
    memcpy(camera->rotation, pose.rotation, sizeof pose.rotation);
    memcpy(camera->translation, pose.translation, sizeof pose.translation);
}

Pose pose_between(const SaccadeCamera *from, const SaccadeCamera *to)
{
    return pose_compose(pose_inverse(pose_of_camera(to)), pose_of_camera(from));
}

void pose_rotate(const Pose *pose, const double vector[3], double rotated[3])
{
    const double x = vector[0], y = vector[1], z = vector[2], *row = pose->rotation;
    for (int i = 0; i < 3; i++, row += 3) rotated[i] = row[0] * x + row[1] * y + row[2] * z;
}

Pose pose_inverse(Pose pose)
{
    Pose inverse;
    for (int i = 0; i < 9; i++) inverse.rotation[i] = pose.rotation[i % 3 * 3 + i / 3];
    pose_rotate(&inverse, pose.translation, inverse.translation);
    for (int i = 0; i < 3; i++) inverse.translation[i] = 0 - inverse.translation[i]; /* never -0 */
    return inverse;
}

Pose pose_compose(Pose outer, Pose inner)
{
    Pose both = {0};
    for (int i = 0; i < 9; i++)
        for (int k = 0; k < 3; k++)
            both.rotation[i] += outer.rotation[i / 3 * 3 + k] * inner.rotation[k * 3 + i % 3];
    pose_rotate(&outer, inner.translation, both.translation);
    for (int i = 0; i < 3; i++) both.translation[i] += outer.translation[i];
    return both;
}

double vector_length(const double vector[3])
{
    return sqrt(vector[0] * vector[0] + vector[1] * vector[1] + vector[2] * vector[2]);
}

/* Rodrigues: cos I + (1 - cos) a a' + sin [a]x, for the unit axis a. */
Pose pose_from_rotation_vector(const double vector[3])
{
    const double angle = vector_length(vector);
    if (angle == 0) return POSE_IDENTITY;
    const double axis[3] = {vector[0] / angle, vector[1] / angle, vector[2] / angle};
    const double cross[9] = {0, -axis[2], axis[1], axis[2], 0, -axis[0], -axis[1], axis[0], 0};
    double sine = 0, cosine = 0;
    sine_cosine(angle, &sine, &cosine);
    Pose pose = POSE_IDENTITY;
    for (int i = 0; i < 9; i++)
        pose.rotation[i] =
            cosine * pose.rotation[i] + (1 - cosine) * axis[i / 3] * axis[i % 3] + sine * cross[i];
    return pose;
}

static double determinant(const double m[9])
{
    return m[0] * (m[4] * m[8] - m[5] * m[7]) - m[1] * (m[3] * m[8] - m[5] * m[6]) +
           m[2] * (m[3] * m[7] - m[4] * m[6]);
}

/* Newton's iteration R (3 I - R'R) / 2 goes to the nearest rotation. It leaves alone one that is
 * right to rounding, so that a pose that was written out reads back with the same bits. */
bool pose_orthonormalise(Pose *pose)
{
    const Pose identity = POSE_IDENTITY;
    for (int round = 0; round < 8; round++) {
        Pose step = pose_compose(pose_inverse(*pose), *pose);
        double off = 0;
        for (int i = 0; i < 9; i++) {
            off += fabs(step.rotation[i] - identity.rotation[i]);
            step.rotation[i] = (3 * identity.rotation[i] - step.rotation[i]) / 2;
        }
        if (off < 1e-12) return determinant(pose->rotation) > 0;
        if (!(off < 0.02)) return false;
        step = pose_compose(*pose, step);
        memcpy(pose->rotation, step.rotation, sizeof step.rotation);
    }
    return false;
}
