#include "pipeline/calibration/rig.h"

#include "base/limits.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

RigCamera *rig_add_camera(Rig *rig, const char *name, Field place, Error *err)
{
    if (rig->count == MAX_RIG_CAMERAS) {
        error_input(err, "%s: more than the limit of %d cameras", place.path, MAX_RIG_CAMERAS);
        return NULL;
    }
    RigCamera *added = &rig->cameras[rig->count++];
    added->name = place.key = arena_printf(rig->arena, err, "%s", name);
    added->place = place;
    added->camera.lens = SACCADE_LENS_PINHOLE;
    pose_place_camera(&added->camera, POSE_IDENTITY);
    return added->name ? added : NULL;
}

void camera_crop(SaccadeCamera *camera, double left, double top, Size size)
{
    camera->cx -= left;
    camera->cy -= top;
    camera->width = size.width;
    camera->height = size.height;
}

/* What stays in place is the image's corner, half a pixel from the first pixel's centre. */
void camera_resize(SaccadeCamera *camera, Size size)
{
    const double x = (double)size.width / camera->width, y = (double)size.height / camera->height;
    camera->fx *= x;
    camera->fy *= y;
    camera->cx = (camera->cx + 0.5) * x - 0.5;
    camera->cy = (camera->cy + 0.5) * y - 0.5;
    camera->width = size.width;
    camera->height = size.height;
}

static bool set_size(Field place, const double size[2], SaccadeCamera *camera, Error *err)
{
    for (int i = 0; i < 2; i++)
        if (size[i] < 1 || size[i] > 4 * MAX_IMAGE_SIDE || size[i] != floor(size[i]))
            return field_error(place, err, "gives %gx%g, which is no image's size", size[0],
                               size[1]);
    camera->width = (uint32_t)size[0];
    camera->height = (uint32_t)size[1];
    return true;
}

bool read_width_and_height(Field width, Field height, SaccadeCamera *camera, Error *err)
{
    double size[2];
    return field_numbers(width, &size[0], 1, err) && field_numbers(height, &size[1], 1, err) &&
           set_size(width, size, camera, err);
}

bool read_size(Field size, SaccadeCamera *camera, Error *err)
{
    if (yaml_get(size.node, "width"))
        return read_width_and_height(field_get(size, "width"), field_get(size, "height"), camera,
                                     err);
    double numbers[2];
    return field_numbers(size, numbers, 2, err) && set_size(size, numbers, camera, err);
}

bool read_named_intrinsics(const Field numbers[4], SaccadeCamera *camera, Error *err)
{
    double *const values[4] = {&camera->fx, &camera->fy, &camera->cx, &camera->cy};
    for (int i = 0; i < 4; i++)
        if (!field_numbers(numbers[i], values[i], 1, err)) return false;
    return true;
}

bool check_skew(Field place, double skew, const SaccadeCamera *camera, Error *err)
{
    /* OpenCV's maps ignore skew too. It moves the top and bottom rows by this much. */
    const double shear_px = fabs(skew * camera->cy / camera->fy);
    return !(shear_px > 0.5) ||
           field_error(place, err, "has a skew of %g: calibrate again with skew fixed at 0", skew);
}

/* From the first three columns of a matrix that has `columns`. */
static bool set_intrinsics(Field place, const double *matrix, int columns, SaccadeCamera *camera,
                           Error *err)
{
    const double *top = matrix, *middle = top + columns, *bottom = middle + columns;
    if (top[0] == 0 && middle[1] == 0)
        return field_error(place, err, "is zero: the camera has not been calibrated");
    const double last = bottom[2] == 0 ? 1 : bottom[2]; /* KITTI-360 leaves it out */
    if (fabs(middle[0]) + fabs(bottom[0]) + fabs(bottom[1]) + fabs(last - 1) > 1e-6)
        return field_error(place, err, "is not of the form [fx 0 cx, 0 fy cy, 0 0 1]%s",
                           top[2] == 0 ? ": transpose it" : "");
    camera->fx = top[0];
    camera->fy = middle[1];
    camera->cx = top[2];
    camera->cy = middle[2];
    return check_skew(place, top[1], camera, err);
}

bool read_camera_matrix(Field matrix, SaccadeCamera *camera, Error *err)
{
    double k[9];
    return field_numbers(matrix, k, 9, err) && set_intrinsics(matrix, k, 3, camera, err);
}

/* The last column's other entries are left out, as in ROS's and KITTI's own baselines: KITTI has
 * a millimetre or two there, and Isaac ROS writes them in another unit. */
bool set_projection(Field place, const double p[12], SaccadeCamera *camera, Error *err)
{
    if (!set_intrinsics(place, p, 4, camera, err)) return false;
    if (p[3] == 0 && p[7] != 0)
        camera->translation[1] = -p[7] / camera->fy; /* one above the other */
    camera->translation[0] = 0 - p[3] / camera->fx;
    return true;
}

bool read_projection(Field projection, SaccadeCamera *camera, Error *err)
{
    double p[12];
    return field_numbers(projection, p, 12, err) && set_projection(projection, p, camera, err);
}

static bool all_zero(const double *numbers, int count)
{
    for (int i = 0; i < count; i++)
        if (numbers[i] != 0) return false;
    return true;
}

/* Without any coefficient, a radial-tangential lens is a pinhole. */
static void set_lens(SaccadeCamera *camera, SaccadeLens lens)
{
    const bool is_pinhole = lens == SACCADE_LENS_RADIAL_TANGENTIAL &&
                            all_zero(camera->distortion, COUNT_OF(camera->distortion));
    camera->lens = is_pinhole ? SACCADE_LENS_PINHOLE : lens;
}

bool names_equidistant(const char *model)
{
    return word_is_one_of(word_of(model).text,
                          "equidistant equi fisheye kannalabrandt kannalabrandt4 "
                          "kannalabrandt8 kb4 opencvfisheye");
}

/* Leaves the lens unknown if neither the file nor the settings name it. */
static bool find_lens(const Rig *rig, Field model, SaccadeLens *lens, Error *err)
{
    static const SaccadeLens of_setting[] = {[LENS_AS_WRITTEN] = SACCADE_LENS_UNKNOWN,
                                             [LENS_RADIAL_TANGENTIAL] =
                                                 SACCADE_LENS_RADIAL_TANGENTIAL,
                                             [LENS_EQUIDISTANT] = SACCADE_LENS_EQUIDISTANT};
    const SaccadeLens chosen = *lens = of_setting[rig->settings->lens];
    if (!model.node || !model.node->text[0]) return true;
    const char *dot = strrchr(model.node->text, '.'); /* pyrealsense2: distortion.brown_conrady */
    const Word name = word_of(dot ? dot : model.node->text);
    /* librealsense projects through its three Brown-Conrady models alike, to a small fraction of a
     * pixel. OpenCV's sample has fisheye_model: 0 or 1. */
    if (word_is_one_of(name.text,
                       "radtan radtan8 radialtangential plumbbob rationalpolynomial "
                       "rational brownconrady modifiedbrownconrady inversebrownconrady "
                       "pinhole pinholefull perspective rectified opencv fullopencv none 0 false"))
        *lens = SACCADE_LENS_RADIAL_TANGENTIAL;
    else if (names_equidistant(name.text) || word_is_one_of(name.text, "1 true"))
        *lens = SACCADE_LENS_EQUIDISTANT;
    else
        return field_error(model, err,
                           "'%s' is not supported: calibrate with a radial-tangential (plumb_bob), "
                           "rational or equidistant model",
                           model.node->text);
    return !chosen || chosen == *lens ||
           field_error(model, err, "is '%s', but `lens` says otherwise", model.node->text);
}

bool read_distortion(const Rig *rig, Field model, Field coefficients, SaccadeCamera *camera,
                     Error *err)
{
    double k[14] = {0};
    int count = 0;
    SaccadeLens lens = SACCADE_LENS_UNKNOWN;
    if (!find_lens(rig, model, &lens, err)) return false;
    if (model.node && text_same_word(model.node->text, "none")) return true;
    if (!field_some_numbers(coefficients, k, COUNT_OF(k), &count, err)) return false;
    if (!lens && count == 4 && !all_zero(k, count))
        return field_error(coefficients, err,
                           "has four coefficients and no model's name. Set `lens: equidistant` if "
                           "they are from cv::fisheye, or else `lens: radial-tangential`");
    if (count > 0 && count < 4 && !all_zero(k, count))
        return field_error(coefficients, err, "has %d numbers, but a lens has at least 4", count);
    if (lens == SACCADE_LENS_EQUIDISTANT && !all_zero(k + 4, COUNT_OF(k) - 4))
        return field_error(coefficients, err, "has %d numbers, but an equidistant lens has 4",
                           count);
    if (!all_zero(k + 8, COUNT_OF(k) - 8))
        return field_error(coefficients, err,
                           "has thin-prism or tilt terms, which are not supported: calibrate again "
                           "without them");
    memcpy(camera->distortion, k, sizeof camera->distortion);
    set_lens(camera, lens ? lens : SACCADE_LENS_RADIAL_TANGENTIAL);
    return true;
}

bool read_named_distortion(const Rig *rig, Field model, const Field k[8], SaccadeCamera *camera,
                           Error *err)
{
    enum { K1, K2, P1, P2, K3, K4, K5, K6, COEFFICIENTS };
    SaccadeLens lens = SACCADE_LENS_UNKNOWN;
    if (!find_lens(rig, model, &lens, err)) return false;
    if (!lens)
        lens = k[K4].node && !k[P1].node && !k[K6].node ? SACCADE_LENS_EQUIDISTANT
                                                        : SACCADE_LENS_RADIAL_TANGENTIAL;
    const Field *any = k[K1].node ? &k[K1] : &k[K2];
    if (lens == SACCADE_LENS_RADIAL_TANGENTIAL) {
        if (!k[K1].node || !k[K2].node || (k[K4].node && !k[P1].node))
            return field_error(*any, err,
                               "belongs to no radial-tangential lens: that has k1, k2, p1 and p2");
        for (int i = 0; i < COEFFICIENTS; i++)
            if (!field_optional_number(k[i], &camera->distortion[i], err)) return false;
    } else {
        const Field series[] = {k[K1], k[K2], k[K3], k[K4], k[K5], k[K6], k[P1], k[P2]};
        const Field *first = &series[!k[K1].node]; /* VINS counts from k2 */
        for (int i = 0; i < 4; i++) {
            if (!first[i].node)
                return field_error(*any, err, "belongs to no equidistant lens: that has k1 to k4");
            if (!field_numbers(first[i], &camera->distortion[i], 1, err)) return false;
        }
        for (const Field *extra = first + 4; extra < series + COUNT_OF(series); extra++)
            if (!field_is_zero(*extra))
                return field_error(*extra, err,
                                   "is not 0, but an equidistant lens has only k1 to k4");
    }
    set_lens(camera, lens);
    return true;
}

static bool check_rotation(Field place, Pose *pose, Error *err)
{
    return pose_orthonormalise(pose) ||
           field_error(place, err,
                       "holds no rotation: its rows must be at right angles, of length "
                       "1, and right-handed");
}

bool read_rotation(Field rotation, Pose *pose, Error *err)
{
    int count = 0;
    if (!field_some_numbers(rotation, pose->rotation, 9, &count, err)) return false;
    if (count == 9) return check_rotation(rotation, pose, err);
    if (count != 3 || !(vector_length(pose->rotation) <= 2 * M_PI))
        return field_error(rotation, err,
                           "is neither a 3x3 matrix nor a rotation vector in radians");
    const Pose turn = pose_from_rotation_vector(pose->rotation);
    memcpy(pose->rotation, turn.rotation, sizeof turn.rotation);
    return true;
}

bool read_motion(Field rotation, Field translation, Pose *pose, Error *err)
{
    return read_rotation(rotation, pose, err) &&
           field_numbers(translation, pose->translation, 3, err);
}

bool read_transform(Field transform, Pose *pose, Error *err)
{
    double m[16] = {[15] = 1};
    int count = 0;
    if (!field_some_numbers(transform, m, 16, &count, err)) return false;
    if ((count != 12 && count != 16) ||
        fabs(m[12]) + fabs(m[13]) + fabs(m[14]) + fabs(m[15] - 1) > 1e-6)
        return field_error(transform, err, "is no 4x4 matrix whose last row is 0 0 0 1");
    for (size_t row = 0; row < 3; row++) {
        memcpy(&pose->rotation[3 * row], &m[4 * row], 3 * sizeof(double));
        pose->translation[row] = m[4 * row + 3];
    }
    return check_rotation(transform, pose, err);
}
