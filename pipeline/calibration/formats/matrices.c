/* ROS's camera_info and OpenCV's FileStorage: a camera matrix K and distortion D for each camera.
 *
 * OpenCV relates two cameras by R and T, which take points from the first to the second, in the
 * unit that the board's squares were given in. ROS has instead, for each camera, the rotation R
 * into the rectified frame and the projection P there, whose last column is -fx * metres.
 * SLAM programs' settings give a 4x4 pose or a rectified baseline, in metres. */
#include "pipeline/calibration/formats/matrix_index.h"
#include "pipeline/calibration/rig.h"
#include "pipeline/calibration/syntax/tree.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct Keys {
    Matrices cameras[MAX_CALIBRATION_FILES + LABEL_COUNT];
    int count, whole_files; /* how many cameras there are, and how many have a file each */
    Matrices shared;        /* what belongs to no one camera */
    double baseline;        /* of the rectified pair that SLAM settings describe besides, or 0 */
} Keys;

/* What the files say of all cameras: all but the matrices, and the numbers that spell them out. */
static void share_details(Matrices *to, const Matrices *from)
{
    for (int role = ROLE_MODEL; role < ROLE_COUNT; role++)
        if (!to->of[role].node && (role < ROLE_FX || role >= ROLE_BASELINE))
            to->of[role] = from->of[role];
}

static void fill_gaps(Matrices *to, const Matrices *from)
{
    for (int role = 0; role < ROLE_COUNT; role++)
        if (!to->of[role].node) to->of[role] = from->of[role];
}

/* body_T_cam counts from 0, whatever the cameras are called and whichever files hold them. */
static void deal_body_poses(Keys *keys, const Matrices labelled[LABEL_COUNT])
{
    for (int i = 0; i < keys->count; i++) keys->cameras[i].of[ROLE_BODY_POSE] = (Field){0};
    for (int label = 0, i = 0; label < LABEL_COUNT && i < keys->count; label++)
        if (labelled[label].of[ROLE_BODY_POSE].node)
            keys->cameras[i++].of[ROLE_BODY_POSE] = labelled[label].of[ROLE_BODY_POSE];
}

/* A file with an unlabelled camera is that camera; the others' labelled keys come together. */
static bool sort_keys(Keys *keys, const Field *files, int count, bool spelt_out, Error *err)
{
    Matrices labelled[LABEL_COUNT] = {0};
    memset(keys, 0, sizeof *keys);
    for (int i = 0; i < count; i++) {
        Matrices own = {0};
        if (!matrix_index_file(files[i], spelt_out, labelled, &own, err)) return false;
        const bool is_camera = matrices_place(&own).node;
        if (is_camera) keys->cameras[keys->count++] = own;
        const bool has_pose = own.of[ROLE_TRANSLATION].node || own.of[ROLE_SECOND_POSE].node;
        if (!is_camera || (has_pose && count == 1)) fill_gaps(&keys->shared, &own);
    }
    keys->whole_files = keys->count;
    for (int label = 0; label < LABEL_COUNT; label++) {
        labelled[label].of[ROLE_REGION] = (Field){0}; /* OpenCV's ROI1 is of the rectified image */
        if (matrices_place(&labelled[label]).node) keys->cameras[keys->count++] = labelled[label];
    }
    deal_body_poses(keys, labelled);
    /* OpenCV's C interface saved each matrix in a file of its own. */
    Field *distortion = &keys->cameras[0].of[ROLE_DISTORTION];
    if (keys->count == 1 && !distortion->node) *distortion = keys->shared.of[ROLE_DISTORTION];
    for (int i = 0; i < keys->count; i++) share_details(&keys->cameras[i], &keys->shared);
    return true;
}

/* Camera.fx, or else fx in the map Camera. */
static Field camera_setting(Field file, const char *key)
{
    const Field flat = field_get(file, key);
    return flat.node ? flat : field_get(field_get(file, "Camera"), strchr(key, '.') + 1);
}

/* Settings that have a SLAM program rectify give the size and the baseline only for its result. */
static void note_rectified_pair(Keys *keys, Field file)
{
    Field product = camera_setting(file, "Camera.focal_x_baseline");
    if (!product.node) product = camera_setting(file, "Camera.bf");
    double fx = 0, fx_baseline = 0;
    Error ignored;
    if (field_numbers(camera_setting(file, "Camera.fx"), &fx, 1, &ignored) && fx > 0 &&
        field_numbers(product, &fx_baseline, 1, &ignored))
        keys->baseline = fx_baseline / fx;
    const Matrices size = {.of = {[ROLE_WIDTH] = camera_setting(file, "Camera.cols"),
                                  [ROLE_HEIGHT] = camera_setting(file, "Camera.rows")}};
    for (int i = 0; keys->baseline > 0 && i < keys->count; i++) fill_gaps(&keys->cameras[i], &size);
}

/* Beside whole matrices, an fx is a remark or belongs to the rectified images. */
static bool find_cameras(Keys *keys, const Field *files, int count, Error *err)
{
    if (!sort_keys(keys, files, count, false, err)) return false;
    if (keys->count == 2) note_rectified_pair(keys, files[0]);
    if (keys->cameras[0].of[ROLE_DISTORTION].node) return true;
    if (!sort_keys(keys, files, count, true, err)) return false;
    return keys->count > 0 ||
           error_input(
               err,
               "%s has no camera matrix [fx, 0, cx, 0, fy, cy, 0, 0, 1], under a name such "
               "as camera_matrix, K, K1 or M1, nor a key fx. Add it, or if it is in another "
               "file, such as intrinsics.yml, give both",
               files[0].path);
}

static bool place_by_transform(RigCamera *entry, Field transform, Error *err)
{
    Pose pose = POSE_IDENTITY;
    if (!read_transform(transform, &pose, err)) return false;
    pose_place_camera(&entry->camera, pose);
    entry->frame = 0;
    return true;
}

/* A rectified pair is written as one camera and a baseline, and so is a depth camera. */
static bool add_twin(Rig *rig, const Field *of, Error *err)
{
    const RigCamera *first = &rig->cameras[0];
    const bool is_plain = of[ROLE_BASELINE].node;
    const Field baseline = of[is_plain ? ROLE_BASELINE : ROLE_FOCAL_BASELINE];
    if (of[ROLE_DEPTH_FACTOR].node || first->camera.lens != SACCADE_LENS_PINHOLE) return true;
    double length = 0;
    if (!field_optional_number(baseline, &length, err)) return false;
    if (length == 0) return true;
    RigCamera *twin = rig_add_camera(rig, "cam1", first->place, err);
    if (!twin) return false;
    twin->camera = first->camera;
    twin->camera.translation[0] = is_plain ? length : length / first->camera.fx;
    rig->unit = 1;
    return true;
}

/* Without a projection, the camera is at `x` in the rectified frame. */
static bool place_by_projection(const Field *of, double x, SaccadeCamera *camera, Error *err)
{
    SaccadeCamera rectified = {.translation = {x}};
    Pose pose = POSE_IDENTITY;
    if (!of[ROLE_ROTATION].node)
        return field_error(of[ROLE_PROJECTION], err,
                           "has no rectifying rotation beside it, under "
                           "a name such as rectification_matrix, R or R1");
    if ((of[ROLE_PROJECTION].node && !read_projection(of[ROLE_PROJECTION], &rectified, err)) ||
        !read_rotation(of[ROLE_ROTATION], &pose, err))
        return false;
    memcpy(pose.translation, rectified.translation, sizeof pose.translation);
    pose_place_camera(camera, pose);
    return true;
}

static void place_by_projections(Rig *rig, const Keys *keys, Error *why_not)
{
    bool apart = false;
    for (int i = 0; i < rig->count; i++) {
        SaccadeCamera *camera = &rig->cameras[i].camera;
        const Field *of = keys->cameras[i].of;
        if (!of[ROLE_PROJECTION].node && !(of[ROLE_ROTATION].node && keys->baseline > 0)) {
            error_input(why_not, "R and T are missing. If they are in another file, such as "
                                 "extrinsics.yml, give that too. If they have other names, put "
                                 "the motion from the first camera to the second under these");
            return;
        }
        if (!place_by_projection(of, i * keys->baseline, camera, why_not)) return;
        apart |= vector_length(camera->translation) > 0;
    }
    for (int i = 0; apart && i < rig->count; i++) rig->cameras[i].frame = 0;
    /* The settings' baseline is in metres, and so are projections that agree with it. */
    const double length = vector_length(rig->cameras[1].camera.translation);
    if (fabs(length - keys->baseline) < 0.01 * keys->baseline) rig->unit = 1;
    if (!apart)
        error_input(why_not, "the baseline is zero, as the fourth number of each projection matrix "
                             "is 0. Calibrate the cameras together, as a stereo pair");
}

/* Poses that VINS is told to refine may be a centimetre or more from the truth. */
static void place_on_body(Rig *rig, const Keys *keys, Error *why_not)
{
    const Field are_guesses = keys->shared.of[ROLE_POSES_ARE_GUESSES];
    rig->unit = 1;
    if (!field_is_zero(are_guesses)) {
        field_error(are_guesses, why_not,
                    "is not 0, so body_T_cam0 and body_T_cam1 are only first guesses. Put in "
                    "calibrated poses, and set it to 0");
        return;
    }
    error_input(why_not, "its body_T_cam is missing");
    for (int i = 0; i < rig->count && keys->cameras[i].of[ROLE_BODY_POSE].node; i++)
        if (!place_by_transform(&rig->cameras[i], keys->cameras[i].of[ROLE_BODY_POSE], why_not))
            return;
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
    if (shared[ROLE_SECOND_POSE].node) {
        rig->unit = 1;
        place_by_transform(&rig->cameras[1], shared[ROLE_SECOND_POSE], why_not);
        return;
    }
    (keys->cameras[0].of[ROLE_BODY_POSE].node ? place_on_body : place_by_projections)(rig, keys,
                                                                                      why_not);
}

/* Only ROS promises metres. It has a file for each camera, and names the camera or its model. */
static bool is_from_ros(const Keys *keys, Field first_file)
{
    const Field *of = keys->cameras[0].of;
    if (keys->whole_files < keys->count || !of[ROLE_PROJECTION].node) return false;
    return yaml_get(first_file.node, "camera matrix") || yaml_get(first_file.node, "camera_name") ||
           matrices_name_model(&keys->cameras[0]);
}

/* Some rectified pairs spell out their second camera too, with the first one's numbers. */
static bool only_repeats_the_first(const Rig *rig, const Keys *keys)
{
    const SaccadeCamera *a = &rig->cameras[0].camera;
    const SaccadeCamera *b = &rig->cameras[1].camera;
    return rig->count == 2 && keys->shared.of[ROLE_BASELINE].node &&
           !keys->shared.of[ROLE_SECOND_POSE].node && a->lens == SACCADE_LENS_PINHOLE &&
           b->lens == a->lens && a->fx == b->fx && a->fy == b->fy && a->cx == b->cx &&
           a->cy == b->cy;
}

static bool read_files(Rig *rig, const Field *files, int count, Error *err)
{
    if (count < 1) return error_input(err, "the calibration holds no camera");
    Keys *keys = arena_alloc(rig->arena, sizeof *keys, err);
    if (!keys || !find_cameras(keys, files, count, err)) return false;
    const bool is_ros = is_from_ros(keys, files[0]);
    rig->format = is_ros ? "ROS" : "OpenCV";
    rig->unit = is_ros;
    for (int i = 0; i < keys->count; i++) {
        char name[16];
        snprintf(name, sizeof name, "cam%d", i);
        RigCamera *entry = rig_add_camera(rig, name, matrices_place(&keys->cameras[i]), err);
        if (!entry || !matrices_read_camera(rig, &keys->cameras[i], &entry->camera, err))
            return false;
        entry->frame = i;
    }
    if (only_repeats_the_first(rig, keys)) rig->cameras[--rig->count] = (RigCamera){0};
    if (rig->count == 1) return add_twin(rig, keys->cameras[0].of, err);
    place_cameras(rig, keys, &rig->unplaced);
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
