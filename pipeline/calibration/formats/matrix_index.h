/* OpenCV fixes no names for what it saves, and ROS has had several. This finds out what each key of
 * such files stands for, and which camera it belongs to: M1, cameraMatrixL and left: {K: ...} are
 * all the left camera's matrix. */
#pragma once

#include "pipeline/calibration/field.h"

typedef enum Role {
    ROLE_MATRIX,
    ROLE_DISTORTION,
    ROLE_ROTATION, /* a camera's rectifying one, or that between the two */
    ROLE_PROJECTION,
    ROLE_TRANSLATION,
    /* These count only beside one of the above, as a board or a region has a size too. */
    ROLE_MODEL,
    ROLE_MIRROR, /* of an omnidirectional model */
    ROLE_WIDTH,
    ROLE_HEIGHT,
    ROLE_SIZE,
    ROLE_REGION,
    ROLE_BINNING_X,
    ROLE_BINNING_Y,
    ROLE_COUNT,
} Role;

/* Keys belong to a camera by their label: a digit, with left as 1 and right as 2. */
enum { LABEL_COUNT = 4, NO_LABEL = -1 };

typedef struct Matrices {
    Field of[ROLE_COUNT];
} Matrices;

/* Adds a file's keys that have a label to `labelled`, and the rest to `unlabelled`. */
bool matrix_index_file(Field file, Matrices labelled[LABEL_COUNT], Matrices *unlabelled,
                       Error *err);
