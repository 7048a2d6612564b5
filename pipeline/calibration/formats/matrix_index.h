/* OpenCV fixes no names for what it saves, and ROS has had several. This finds out what each key of
 * such files stands for, and which camera it belongs to: M1, cameraMatrixL and left: {K: ...} are
 * all the left camera's matrix. The settings of SLAM programs, such as ORB-SLAM and VINS, are in
 * OpenCV's syntax too, but spell a camera out: Camera1.fx. */
#pragma once

#include "pipeline/calibration/rig.h"

typedef enum Role {
    ROLE_MATRIX,
    ROLE_DISTORTION,
    ROLE_ROTATION, /* a camera's rectifying one, or that between the two */
    ROLE_PROJECTION,
    ROLE_TRANSLATION,
    /* These count only where the cameras are spelt out. */
    ROLE_SECOND_POSE, /* 4x4, from the second camera to the first, in metres */
    ROLE_BODY_POSE,   /* the same, from a camera to the robot */
    /* These count only beside one of the above, as a board or a region has a size too. */
    ROLE_MODEL,
    ROLE_MIRROR, /* of an omnidirectional model */
    ROLE_WIDTH,
    ROLE_HEIGHT,
    ROLE_SIZE,
    ROLE_REGION,
    ROLE_BINNING_X,
    ROLE_BINNING_Y,
    ROLE_CAMERA_TYPE, /* beside whole matrices only if a fisheye, as it may be a product's name */
    /* Single numbers, which count only where the cameras are spelt out. */
    ROLE_COLUMNS, /* of the image beside a camera's type, but else perhaps of a board */
    ROLE_ROWS,
    ROLE_FX,
    ROLE_FY,
    ROLE_CX,
    ROLE_CY,
    ROLE_K1, /* to K6, in the order of SaccadeCamera.distortion */
    ROLE_K2,
    ROLE_P1,
    ROLE_P2,
    ROLE_K3,
    ROLE_K4,
    ROLE_K5,
    ROLE_K6,
    ROLE_SKEW,
    ROLE_OTHER_TERM,     /* the last coefficient that is not 0, and that none of our lenses has */
    ROLE_BASELINE,       /* of a rectified pair, in metres */
    ROLE_FOCAL_BASELINE, /* the same, times fx */
    ROLE_DEPTH_FACTOR,   /* of a depth camera, whose baseline is made up */
    ROLE_POSES_ARE_GUESSES,
    ROLE_COUNT,
} Role;

/* Keys belong to a camera by their label: a digit, with left as 1 and right as 2. */
enum { LABEL_COUNT = 4, NO_LABEL = -1 };

typedef struct Matrices {
    Field of[ROLE_COUNT];
} Matrices;

/* Adds a file's keys that have a label to `labelled`, and the rest to `unlabelled`. */
bool matrix_index_file(Field file, bool spelt_out, Matrices labelled[LABEL_COUNT],
                       Matrices *unlabelled, Error *err);

/* The key that stands for a camera: its matrix, or else fx. Without a node if there is no camera.
 */
Field matrices_place(const Matrices *keys);

/* Whether the lens model is given by its name, rather than by a flag such as `fisheye: 0`. */
bool matrices_name_model(const Matrices *keys);

/* matrix_camera.c: all of a camera but its pose. */
bool matrices_read_camera(const Rig *rig, const Matrices *keys, SaccadeCamera *camera, Error *err);
