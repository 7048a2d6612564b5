/* ROS's camera_info and OpenCV's FileStorage: a camera matrix K and distortion D for each camera.
 *
 * OpenCV relates two cameras by R and T, which take points from the first to the second, in the
 * unit that the board's squares were given in. ROS has instead, for each camera, the rotation R
 * into the rectified frame and the projection P there, whose last column is -fx * metres. */
#include "pipeline/calibration/formats/matrix_index.h"
#include "pipeline/calibration/rig.h"
#include "pipeline/calibration/syntax/tree.h"

#include <stdio.h>
#include <string.h>

typedef struct Keys {
    Matrices cameras[MAX_CALIBRATION_FILES + LABEL_COUNT];
    int count, whole_files; /* how many cameras there are, and how many have a file each */
    Matrices shared;        /* what belongs to no one camera */
} Keys;

static void fill_gaps(Matrices *to, const Matrices *from, Role first_role)
{
    for (int role = first_role; role < ROLE_COUNT; role++)
        if (!to->of[role].node) to->of[role] = from->of[role];
}

/* A file with a bare camera matrix is one camera; the others' labelled keys come together. */
static bool sort_keys(Keys *keys, const Field *files, int count, Error *err)
{
    Matrices labelled[LABEL_COUNT] = {0};
    for (int i = 0; i < count; i++) {
        Matrices own = {0};
        if (!matrix_index_file(files[i], labelled, &own, err)) return false;
        if (own.of[ROLE_MATRIX].node) keys->cameras[keys->count++] = own;
        if (!own.of[ROLE_MATRIX].node || (own.of[ROLE_TRANSLATION].node && count == 1))
            fill_gaps(&keys->shared, &own, ROLE_MATRIX);
    }
    keys->whole_files = keys->count;
    for (int label = 0; label < LABEL_COUNT; label++) {
        labelled[label].of[ROLE_REGION] = (Field){0}; /* OpenCV's ROI1 is of the rectified image */
        if (labelled[label].of[ROLE_MATRIX].node) keys->cameras[keys->count++] = labelled[label];
    }
    for (int i = 0; i < keys->count; i++) fill_gaps(&keys->cameras[i], &keys->shared, ROLE_MODEL);
    return keys->count > 0 ||
           error_input(
               err,
               "%s has no camera matrix [fx, 0, cx, 0, fy, cy, 0, 0, 1], under a name such as "
               "camera_matrix, K, K1 or M1. Add it, or if it is in another file, such as "
               "intrinsics.yml, give both",
               files[0].path);
}

/* In camera_info the size and K are the whole sensor's, and the image may be a binned part. */
static bool apply_region(const Field *of, SaccadeCamera *camera, Error *err)
{
    double x = 0, y = 0, width = 0, height = 0, bin_x = 1, bin_y = 1;
    const Field region = of[ROLE_REGION];
    if (!field_optional_number(field_get(region, "x_offset"), &x, err) ||
        !field_optional_number(field_get(region, "y_offset"), &y, err) ||
        !field_optional_number(field_get(region, "width"), &width, err) ||
        !field_optional_number(field_get(region, "height"), &height, err) ||
        !field_optional_number(of[ROLE_BINNING_X], &bin_x, err) ||
        !field_optional_number(of[ROLE_BINNING_Y], &bin_y, err))
        return false;
    if (width != 0 && height != 0) {
        if (width < 1 || width > camera->width || height < 1 || height > camera->height)
            return field_error(region, err, "does not fit in the image");
        camera_crop(camera, x, y, (Size){(int)width, (int)height});
    }
    if (bin_x > camera->width || bin_y > camera->height || (bin_x <= 1 && bin_y <= 1)) return true;
    camera_resize(camera, (Size){(int)(camera->width / (bin_x > 1 ? bin_x : 1)),
                                 (int)(camera->height / (bin_y > 1 ? bin_y : 1))});
    return true;
}

static bool read_camera(const Rig *rig, const Field *of, SaccadeCamera *camera, Error *err)
{
    if (of[ROLE_MIRROR].node)
        return field_error(of[ROLE_MIRROR], err,
                           "belongs to the omnidirectional model, which is not supported: "
                           "calibrate with cv::fisheye");
    if (!read_camera_matrix(of[ROLE_MATRIX], camera, err)) return false;
    if (!of[ROLE_DISTORTION].node)
        return field_error(of[ROLE_MATRIX], err,
                           "has no distortion beside it, under a name such as "
                           "distortion_coefficients, D or D1. Write zeros if there is none");
    if (!read_distortion(rig, of[ROLE_MODEL], of[ROLE_DISTORTION], camera, err)) return false;
    if (of[ROLE_WIDTH].node && of[ROLE_HEIGHT].node)
        return read_width_and_height(of[ROLE_WIDTH], of[ROLE_HEIGHT], camera, err) &&
               apply_region(of, camera, err);
    return !of[ROLE_SIZE].node || read_size(of[ROLE_SIZE], camera, err);
}

static bool place_by_projection(const Field *of, SaccadeCamera *camera, Error *err)
{
    SaccadeCamera rectified = {0};
    Pose pose = POSE_IDENTITY;
    if (!of[ROLE_ROTATION].node)
        return field_error(of[ROLE_PROJECTION], err,
                           "has no rectifying rotation beside it, under "
                           "a name such as rectification_matrix, R or R1");
    if (!read_projection(of[ROLE_PROJECTION], &rectified, err) ||
        !read_rotation(of[ROLE_ROTATION], &pose, err))
        return false;
    memcpy(pose.translation, rectified.translation, sizeof pose.translation);
    pose_place_camera(camera, pose);
    return true;
}

/* A mistake here matters only to a pair, so it is kept as the reason why there is none. */
static void place_cameras(Rig *rig, const Keys *keys, Error *why_not)
{
    const Field *shared = keys->shared.of;
    if (shared[ROLE_ROTATION].node && shared[ROLE_TRANSLATION].node) {
        Pose pose = POSE_IDENTITY;
        rig->unit = 0;
        rig->pose_path = shared[ROLE_TRANSLATION].path;
        if (!read_motion(shared[ROLE_ROTATION], shared[ROLE_TRANSLATION], &pose, why_not)) return;
        pose_place_camera(&rig->cameras[1].camera, pose_inverse(pose));
        rig->cameras[1].frame = rig->cameras[0].frame;
        return;
    }
    bool apart = false;
    for (int i = 0; i < rig->count; i++) {
        SaccadeCamera *camera = &rig->cameras[i].camera;
        if (!keys->cameras[i].of[ROLE_PROJECTION].node) {
            error_input(why_not, "R and T are missing. If they are in another file, such as "
                                 "extrinsics.yml, give that too");
            return;
        }
        if (!place_by_projection(keys->cameras[i].of, camera, why_not)) return;
        apart |= vector_length(camera->translation) > 0;
    }
    for (int i = 0; apart && i < rig->count; i++) rig->cameras[i].frame = 0;
    if (!apart)
        error_input(why_not, "the baseline is zero, as the fourth number of each projection matrix "
                             "is 0. Calibrate the cameras together, as a stereo pair");
}

/* Only ROS promises metres. It has a file for each camera, and names the camera or its model. */
static bool is_from_ros(const Keys *keys, Field first_file)
{
    const Field *of = keys->cameras[0].of;
    if (keys->whole_files < keys->count || !of[ROLE_PROJECTION].node) return false;
    return yaml_get(first_file.node, "camera matrix") || yaml_get(first_file.node, "camera_name") ||
           (of[ROLE_MODEL].node && !strcasestr(of[ROLE_MODEL].key, "fisheye"));
}

static bool read_files(Rig *rig, const Field *files, int count, Error *err)
{
    if (count < 1) return error_input(err, "the calibration holds no camera");
    Keys *keys = arena_alloc(rig->arena, sizeof *keys, err);
    if (!keys || !sort_keys(keys, files, count, err)) return false;
    const bool is_ros = is_from_ros(keys, files[0]);
    rig->format = is_ros ? "ROS" : "OpenCV";
    rig->unit = is_ros;
    for (int i = 0; i < keys->count; i++) {
        char name[16];
        snprintf(name, sizeof name, "cam%d", i);
        RigCamera *entry = rig_add_camera(rig, name, keys->cameras[i].of[ROLE_MATRIX], err);
        if (!entry || !read_camera(rig, keys->cameras[i].of, &entry->camera, err)) return false;
        entry->frame = i;
    }
    if (rig->count > 1) place_cameras(rig, keys, &rig->unplaced);
    return true;
}

bool rig_read_matrices(Rig *rig, Error *err)
{
    return read_files(rig, rig->files, rig->file_count, err);
}

/* In ROS's ost.txt each camera is an [image] section and the next. Together they read as a file. */
bool rig_read_ros_text(Rig *rig, Error *err)
{
    const Field *files = rig->files;
    Field cameras[MAX_CALIBRATION_FILES];
    int camera_count = 0;
    Branch camera = {0};
    for (int i = 0; i < rig->file_count; i++)
        for (const YamlEntry *section = files[i].node->entries; section; section = section->next) {
            if (!camera.node || strcasecmp(section->key, "image") == 0) {
                if (camera_count == MAX_CALIBRATION_FILES)
                    return error_input(err, "%s has too many cameras", files[i].path);
                camera = (Branch){.node = tree_new_node(rig->arena, section->line, err)};
                if (!camera.node) return false;
                cameras[camera_count++] =
                    (Field){files[i].path, "image", section->line, camera.node};
            }
            for (const YamlEntry *entry = section->value->entries; entry; entry = entry->next) {
                YamlNode *copy = tree_add_child(rig->arena, &camera, entry->key, entry->line, err);
                if (!copy) return false;
                *copy = *entry->value;
            }
        }
    return read_files(rig, cameras, camera_count, err);
}
