/* The cameras of a set of calibration files as they are written, before any are chosen, scaled or
 * checked against the images; and the steps that the readers of the formats share. */
#pragma once

#include "pipeline/calibration/calibration.h"
#include "pipeline/calibration/field.h"
#include "pipeline/calibration/pose.h"

enum { MAX_CALIBRATION_FILES = 16, MAX_RIG_CAMERAS = 16 };

typedef struct RigCamera {
    const char *name;
    Field place;          /* to blame for what is wrong with it */
    SaccadeCamera camera; /* its size is 0 where the files do not say */
    int frame;            /* cameras with the same number have their poses in one frame */
    Error problem;        /* if any; it counts only if this camera is chosen */
} RigCamera;

typedef struct Rig {
    const CalibrationSettings *settings;
    Size size; /* for the formats that hold several resolutions; 0 if any will do */
    Arena *arena;
    Field files[MAX_CALIBRATION_FILES]; /* each is the root of one */
    int file_count;

    const char *format;
    RigCamera cameras[MAX_RIG_CAMERAS];
    int count;
    double unit;           /* of the poses, in metres; 0 if the format has none */
    Error unplaced;        /* what is missing when two cameras share no frame */
    const char *pose_path; /* the file that relates the cameras */
    bool is_depth_and_colour;
    bool is_recording; /* ours, whose cameras are to come back to the last bit */
} Rig;

/* Parses the files that the settings name, and has their format's reader fill in the rig. */
bool rig_read(Rig *rig, Error *err);

bool has_kalibr_intrinsics(const YamlNode *map); /* EuRoC has them too */

/* The readers. */
bool rig_read_kalibr(Rig *rig, Error *err);
bool rig_read_euroc(Rig *rig, Error *err);
bool rig_read_matrices(Rig *rig, Error *err);
bool rig_read_ros_text(Rig *rig, Error *err);
bool rig_read_kitti(Rig *rig, Error *err);
bool rig_read_zed(Rig *rig, Error *err);
bool rig_read_realsense(Rig *rig, Error *err);

/* A pinhole camera at the origin of frame 0. The name is copied. */
RigCamera *rig_add_camera(Rig *rig, const char *name, Field place, Error *err);

/* The same camera, for a part of its image or for a resized one. */
void camera_crop(SaccadeCamera *camera, double left, double top, Size size);
void camera_resize(SaccadeCamera *camera, Size size);

/* From [width, height], or from a field for each. */
bool read_size(Field size, SaccadeCamera *camera, Error *err);
bool read_width_and_height(Field width, Field height, SaccadeCamera *camera, Error *err);
/* From fx, fy, cx and cy. */
bool read_named_intrinsics(const Field numbers[4], SaccadeCamera *camera, Error *err);
/* After the intrinsics have been read. */
bool check_skew(Field place, double skew, const SaccadeCamera *camera, Error *err);
bool read_camera_matrix(Field matrix, SaccadeCamera *camera, Error *err);
bool names_equidistant(const char *model);
/* The model may be absent. */
bool read_distortion(const Rig *rig, Field model, Field coefficients, SaccadeCamera *camera,
                     Error *err);
/* From k1, k2, p1, p2, k3, k4, k5 and k6, of which some are absent. */
bool read_named_distortion(const Rig *rig, Field model, const Field k[8], SaccadeCamera *camera,
                           Error *err);

/* A 3x3 matrix or a rotation vector. Sets only the pose's rotation. */
bool read_rotation(Field rotation, Pose *pose, Error *err);
bool read_motion(Field rotation, Field translation, Pose *pose, Error *err);
/* A 4x4 or 3x4 matrix. */
bool read_transform(Field transform, Pose *pose, Error *err);
/* A rectified camera's 3x4 projection: its intrinsics, and its place beside the first camera. */
bool read_projection(Field projection, SaccadeCamera *camera, Error *err);
bool set_projection(Field place, const double p[12], SaccadeCamera *camera, Error *err);
