/* One camera from the keys that the index found for it. */
#include "base/text.h"
#include "pipeline/calibration/formats/matrix_index.h"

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

static bool read_intrinsics(const Field *of, SaccadeCamera *camera, Error *err)
{
    if (of[ROLE_MATRIX].node) return read_camera_matrix(of[ROLE_MATRIX], camera, err);
    if (!of[ROLE_FY].node || !of[ROLE_CX].node || !of[ROLE_CY].node)
        return field_error(of[ROLE_FX], err, "needs fy, cx and cy beside it");
    double skew = 0;
    return read_named_intrinsics(&of[ROLE_FX], camera, err) &&
           field_optional_number(of[ROLE_SKEW], &skew, err) &&
           check_skew(of[ROLE_SKEW], skew, camera, err);
}

/* Some call a fisheye a pinhole camera too, as Kalibr does. A number is some program's own code. */
static bool type_names_lens(const Field *of)
{
    const YamlNode *type = of[ROLE_CAMERA_TYPE].node;
    if (!type || text_to_real(type->text, &(double){0})) return false;
    return of[ROLE_P1].node || !text_same_word(type->text, "pinhole");
}

static bool read_lens(const Rig *rig, const Matrices *keys, SaccadeCamera *camera, Error *err)
{
    const Field *of = keys->of;
    /* A type outranks a flag, as VINS's `fisheye` only turns on a mask. */
    const Field model =
        of[!matrices_name_model(keys) && type_names_lens(of) ? ROLE_CAMERA_TYPE : ROLE_MODEL];
    if (of[ROLE_DISTORTION].node)
        return read_distortion(rig, model, of[ROLE_DISTORTION], camera, err);
    if (of[ROLE_OTHER_TERM].node)
        return field_error(of[ROLE_OTHER_TERM], err,
                           "is no term of a supported lens: name the coefficients as OpenCV does, "
                           "and calibrate without thin-prism or tilt terms");
    if (of[ROLE_K1].node || of[ROLE_K2].node)
        return read_named_distortion(rig, model, &of[ROLE_K1], camera, err);
    return (model.node && text_same_word(model.node->text, "rectified")) ||
           field_error(matrices_place(keys), err,
                       "has no distortion beside it, under a name such as "
                       "distortion_coefficients, D, D1 or k1. Write zeros if there is none");
}

bool matrices_read_camera(const Rig *rig, const Matrices *keys, SaccadeCamera *camera, Error *err)
{
    const Field *of = keys->of;
    if (of[ROLE_MIRROR].node)
        return field_error(of[ROLE_MIRROR], err,
                           "belongs to the omnidirectional model, which is not supported: "
                           "calibrate with cv::fisheye");
    if (!read_intrinsics(of, camera, err) || !read_lens(rig, keys, camera, err)) return false;
    if (of[ROLE_WIDTH].node && of[ROLE_HEIGHT].node)
        return read_width_and_height(of[ROLE_WIDTH], of[ROLE_HEIGHT], camera, err) &&
               apply_region(of, camera, err);
    if (of[ROLE_CAMERA_TYPE].node && of[ROLE_COLUMNS].node && of[ROLE_ROWS].node)
        return read_width_and_height(of[ROLE_COLUMNS], of[ROLE_ROWS], camera, err);
    return !of[ROLE_SIZE].node || read_size(of[ROLE_SIZE], camera, err);
}
