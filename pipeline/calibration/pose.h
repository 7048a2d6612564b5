/* Rigid motions, without libm's transcendentals, whose last bits differ between processors. */
#pragma once

#include <saccade/types.h>
#include <stdbool.h>

/* Takes a point p to rotation * p + translation. Row-major. */
typedef struct Pose {
    double rotation[9], translation[3];
} Pose;

#define POSE_IDENTITY ((Pose){.rotation = {1, 0, 0, 0, 1, 0, 0, 0, 1}})

Pose pose_of_camera(const SaccadeCamera *camera);
void pose_place_camera(SaccadeCamera *camera, Pose pose);
/* Takes points from one camera's frame to another's. */
Pose pose_between(const SaccadeCamera *from, const SaccadeCamera *to);

Pose pose_inverse(Pose pose);
/* `inner` first, then `outer`. */
Pose pose_compose(Pose outer, Pose inner);
void pose_rotate(const Pose *pose, const double vector[3], double rotated[3]);

/* A turn about the vector by its length in radians. */
Pose pose_from_rotation_vector(const double vector[3]);
/* Removes what rounding to a few digits did to the rotation. False if it is none at all. */
bool pose_orthonormalise(Pose *pose);

double vector_length(const double vector[3]);
