/* librealsense's rs2_intrinsics of the depth and the colour stream, and the rs2_extrinsics from
 * depth to colour, saved as JSON under their members' names. */
#include "pipeline/calibration/rig.h"

#include <string.h>

static bool read_stream(Rig *rig, const char *name, Field map, Error *err)
{
    static const char *const keys[] = {"fx", "fy", "ppx", "ppy"};
    if (!map.node) return field_error(map, err, "is missing");
    Field numbers[COUNT_OF(keys)];
    field_get_each(map, keys, COUNT_OF(keys), numbers);
    RigCamera *entry = rig_add_camera(rig, name, map, err);
    return entry &&
           read_width_and_height(field_get(map, "width"), field_get(map, "height"), &entry->camera,
                                 err) &&
           read_named_intrinsics(numbers, &entry->camera, err) &&
           read_distortion(rig, field_get(map, "model"), field_get(map, "coeffs"), &entry->camera,
                           err);
}

bool rig_read_realsense(Rig *rig, Error *err)
{
    const Field file = rig->files[0];
    rig->is_depth_and_colour = true;
    const Field extrinsics = field_get(file, "extrinsics");
    Pose to_colour = POSE_IDENTITY;
    if (!read_stream(rig, "depth", field_get(file, "depth_intrinsics"), err) ||
        !read_stream(rig, "color", field_get(file, "color_intrinsics"), err))
        return false;
    if (!extrinsics.node) return field_error(extrinsics, err, "is missing");
    if (!read_motion(field_get(extrinsics, "rotation"), field_get(extrinsics, "translation"),
                     &to_colour, err))
        return false;
    const Pose transposed = pose_inverse(to_colour); /* the matrix comes column by column */
    memcpy(to_colour.rotation, transposed.rotation, sizeof to_colour.rotation);
    pose_place_camera(&rig->cameras[1].camera, pose_inverse(to_colour));
    return true;
}
