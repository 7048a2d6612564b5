/* KITTI's files. Most hold only the projections P0 to P3 of its rectified images, at times without
 * the labels. calib_cam_to_cam.txt has both those and the raw cameras, at different sizes. */
#include "pipeline/calibration/rig.h"

#include <stdio.h>

enum { KITTI_CAMERAS = 4, PROJECTION_NUMBERS = 12 };

/* The key of a camera's value, such as K_02. It is kept for the messages. */
static Field numbered(const Rig *rig, Field file, const char *stem, int camera)
{
    Error ignored; /* without memory, the value just seems to be missing */
    const char *key = arena_printf(rig->arena, &ignored, "%s%d", stem, camera);
    return field_get(file, key ? key : stem);
}

static RigCamera *add_camera(Rig *rig, Field place, int number, Error *err)
{
    char name[16];
    snprintf(name, sizeof name, "%d", number);
    return rig_add_camera(rig, name, place, err);
}

static bool read_raw(const Rig *rig, Field file, int n, SaccadeCamera *camera, Error *err)
{
    Pose from_first = POSE_IDENTITY;
    if (!read_size(numbered(rig, file, "S_0", n), camera, err) ||
        !read_camera_matrix(numbered(rig, file, "K_0", n), camera, err) ||
        !read_distortion(rig, (Field){0}, numbered(rig, file, "D_0", n), camera, err) ||
        !read_motion(numbered(rig, file, "R_0", n), numbered(rig, file, "T_0", n), &from_first,
                     err))
        return false;
    pose_place_camera(camera, pose_inverse(from_first));
    return true;
}

static bool has_wanted_size(const Rig *rig, Field size)
{
    SaccadeCamera camera = {0};
    Error ignored;
    return read_size(size, &camera, &ignored) && (int)camera.width == rig->size.width &&
           (int)camera.height == rig->size.height;
}

/* Only their size tells raw images from rectified ones. Other makers' files may give both one. */
static bool choose_raw(const Rig *rig, Field file, bool *raw, Error *err)
{
    for (int n = 0; n < KITTI_CAMERAS; n++) {
        const Field size = numbered(rig, file, "S_0", n);
        if (!size.node) continue;
        *raw = has_wanted_size(rig, size) || !numbered(rig, file, "P_rect_0", n).node;
        if (!*raw || !has_wanted_size(rig, numbered(rig, file, "S_rect_0", n))) return true;
        return field_error(size, err,
                           "is the rectified size too, so the images could be either: remove the "
                           "S_rect_ lines if they are raw, or the S_0 lines if they are rectified");
    }
    return true;
}

static bool read_labelled(Rig *rig, Field file, Error *err)
{
    bool raw = false;
    if (!choose_raw(rig, file, &raw, err)) return false;
    for (int n = 0; n < KITTI_CAMERAS; n++) {
        Field place = numbered(rig, file, raw ? "K_0" : "P_rect_0", n);
        if (!place.node) place = numbered(rig, file, "P", n);
        if (!place.node) continue;
        RigCamera *entry = add_camera(rig, place, n, err);
        if (!entry) return false;
        const Field size = numbered(rig, file, "S_rect_0", n);
        if (raw ? !read_raw(rig, file, n, &entry->camera, err)
                : !read_projection(place, &entry->camera, err) ||
                      (size.node && !read_size(size, &entry->camera, err)))
            return false;
    }
    return rig->count > 0 ||
           error_input(err,
                       "%s has neither P0 nor P_rect_00: of KITTI's files, the cameras are in "
                       "calib.txt or calib_cam_to_cam.txt",
                       file.path);
}

/* A fifth row would be the laser scanner's pose. */
static bool read_unlabelled(Rig *rig, Field rows, Error *err)
{
    double p[KITTI_CAMERAS + 1][PROJECTION_NUMBERS];
    int count = 0;
    rows.key = "the file";
    if (!field_some_numbers(rows, (double *)p, sizeof p / sizeof(double), &count, err))
        return false;
    if (count % PROJECTION_NUMBERS)
        return field_error(rows, err, "has %d numbers, but a camera's projection has 12", count);
    for (int n = 0; n < count / PROJECTION_NUMBERS && n < KITTI_CAMERAS; n++) {
        RigCamera *entry = add_camera(rig, rows, n, err);
        if (!entry || !set_projection(entry->place, p[n], &entry->camera, err)) return false;
    }
    return true;
}

bool rig_read_kitti(Rig *rig, Error *err)
{
    const Field file = rig->files[0];
    const Field unlabelled = field_get(file, "");
    return unlabelled.node ? read_unlabelled(rig, unlabelled, err) : read_labelled(rig, file, err);
}
