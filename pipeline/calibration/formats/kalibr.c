/* Kalibr's camera chains and EuRoC's sensor.yaml, which describe a camera in the same words.
 * T_a_b takes points from the frame b to the frame a, in metres. */
#include "base/text.h"
#include "pipeline/calibration/rig.h"

#include <stdio.h>
#include <strings.h>

enum { BODY_FRAME = 0 };

static Field either(Field map, const char *key, const char *other_key)
{
    return field_get(map, yaml_get(map.node, other_key) ? other_key : key);
}

static bool read_optics(const Rig *rig, Field map, SaccadeCamera *camera, Error *err)
{
    const Field model = field_get(map, "camera_model");
    if (model.node && !text_same_word(model.node->text, "pinhole"))
        return field_error(model, err,
                           "'%s' is not supported: calibrate with pinhole-radtan, or with "
                           "pinhole-equi for a fisheye",
                           model.node->text);
    double k[4];
    if (!field_numbers(field_get(map, "intrinsics"), k, 4, err)) return false;
    camera->fx = k[0], camera->fy = k[1], camera->cx = k[2], camera->cy = k[3];
    return read_size(field_get(map, "resolution"), camera, err) &&
           read_distortion(rig, field_get(map, "distortion_model"),
                           either(map, "distortion_coeffs", "distortion_coefficients"), camera,
                           err);
}

/* `previous` is NULL for the first camera of a file. */
static bool read_pose(Field map, const RigCamera *previous, RigCamera *entry, Error *err)
{
    const Field from_previous = field_get(map, "T_cn_cnm1"),
                from_body = field_get(map, "T_cam_imu");
    const Field to_body = either(map, "T_BS", "T_imu_cam");
    Pose pose = POSE_IDENTITY;
    if (previous && from_previous.node) {
        if (!read_transform(from_previous, &pose, err)) return false;
        pose = pose_compose(pose_of_camera(&previous->camera), pose_inverse(pose));
        entry->frame = previous->frame;
    } else if (to_body.node || from_body.node) {
        if (!read_transform(to_body.node ? to_body : from_body, &pose, err)) return false;
        if (!to_body.node) pose = pose_inverse(pose);
        entry->frame = BODY_FRAME;
    }
    pose_place_camera(&entry->camera, pose);
    return true;
}

static RigCamera *add_camera(Rig *rig, Field map, const RigCamera *previous, Error *err)
{
    char numbered[16];
    snprintf(numbered, sizeof numbered, "cam%d", rig->count);
    const bool is_named = rig->file_count == 1 && map.node != rig->files[0].node;
    RigCamera *entry = rig_add_camera(rig, is_named ? map.key : numbered, map, err);
    if (!entry) return NULL;
    entry->frame = rig->count; /* its own, until its pose says otherwise */
    if (read_pose(map, previous, entry, &entry->problem))
        read_optics(rig, map, &entry->camera, &entry->problem);
    return entry;
}

/* They are a short list, where OpenCV's users put a matrix. */
bool has_kalibr_intrinsics(const YamlNode *map)
{
    const YamlNode *list = yaml_get(map, "intrinsics");
    return list && list->kind == YAML_LIST && list->count >= 4 && list->count < 9;
}

/* The N of camN, or else -1. */
static int64_t number_of(Field camera)
{
    int64_t number = 0;
    const bool has_one = strncasecmp(camera.key, "cam", 3) == 0 &&
                         text_to_integer(camera.key + 3, &number) && number >= 0;
    return has_one ? number : -1;
}

/* In the order of their numbers; or if they have been renamed, as they stand. */
static bool read_chain(Rig *rig, Field file, Error *err)
{
    Field chain[MAX_RIG_CAMERAS + 1]; /* one too many is refused as it is added */
    int count = 0;
    for (const YamlEntry *entry = file.node->entries; entry && count < COUNT_OF(chain);
         entry = entry->next) {
        const Field map = field_of_entry(file, entry);
        if (!yaml_get(map.node, "intrinsics") && !yaml_get(map.node, "camera_model")) continue;
        int at = count++;
        for (; at > 0 && number_of(map) >= 0 && number_of(chain[at - 1]) > number_of(map); at--)
            chain[at] = chain[at - 1];
        chain[at] = map;
    }
    const RigCamera *previous = NULL;
    for (int i = 0; i < count; i++) {
        /* Its T_cn_cnm1 is from a camera that has been cut out of the file. */
        if (i && number_of(chain[i - 1]) >= 0 && number_of(chain[i]) - 1 > number_of(chain[i - 1]))
            previous = NULL;
        previous = add_camera(rig, chain[i], previous, err);
        if (!previous) return false;
    }
    return true;
}

bool rig_read_kalibr(Rig *rig, Error *err)
{
    error_input(&rig->unplaced, "T_cn_cnm1 is missing, or the camera before it is: calibrate the "
                                "cameras together, in one chain");
    for (int i = 0; i < rig->file_count; i++)
        if (!read_chain(rig, rig->files[i], err)) return false;
    return true;
}

bool rig_read_euroc(Rig *rig, Error *err)
{
    error_input(&rig->unplaced, "each file needs its T_BS");
    rig->is_recording = true;
    for (int i = 0; i < rig->file_count; i++) {
        RigCamera *entry = add_camera(rig, rig->files[i], NULL, err);
        const Field baseline =
            field_get(rig->files[i], "rectified_baseline"); /* `saccade record`'s */
        if (!entry || !field_optional_number(baseline, &entry->camera.baseline, err)) return false;
        entry->camera.rectified = entry->camera.baseline > 0;
        rig->is_recording &= baseline.node != NULL;
    }
    return true;
}
