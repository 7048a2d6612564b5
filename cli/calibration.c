#include "pipeline/calibration/calibration.h"

#include "cli/command.h"
#include "cuda/lens.h"
#include "pipeline/calibration/pose.h"
#include "pipeline/calibration/rectification.h"

#include <jansson.h>
#include <limits.h>
#include <math.h>

static json_t *numbers(const double *values, int count)
{
    json_t *array = json_array();
    for (int i = 0; i < count; i++)
        if (json_array_append_new(array, json_real(values[i] + 0.0)) != 0) { /* no -0 */
            json_decref(array);
            return NULL;
        }
    return array;
}

static int count_coefficients(const SaccadeCamera *camera)
{
    const double *k = camera->distortion;
    if (camera->lens == SACCADE_LENS_PINHOLE) return 0;
    if (camera->lens == SACCADE_LENS_EQUIDISTANT) return 4;
    return k[5] != 0 || k[6] != 0 || k[7] != 0 ? 8 : 5;
}

static json_t *side(uint32_t pixels) { return pixels ? json_integer(pixels) : json_null(); }

static json_t *describe_camera(const char *name, const SaccadeCamera *camera)
{
    return json_pack(
        "{ss so so ss sf sf sf sf so so so}", "name", name, "width", side(camera->width), "height",
        side(camera->height), "lens", calibration_lens_name(camera->lens), "fx", camera->fx, "fy",
        camera->fy, "cx", camera->cx, "cy", camera->cy, "distortion",
        numbers(camera->distortion, count_coefficients(camera)), "rotation",
        numbers(camera->rotation, 9), "translation_m", numbers(camera->translation, 3));
}

static json_t *describe_ideal(const SaccadeCamera *ideal)
{
    const double degrees = 360 / M_PI * lens_angle(ideal->width / 2.0, ideal->fx);
    return json_pack("{so so sf sf sf sf sf so}", "width", side(ideal->width), "height",
                     side(ideal->height), "fx", ideal->fx, "fy", ideal->fy, "cx", ideal->cx, "cy",
                     ideal->cy, "field_of_view_deg", degrees, "rotation",
                     numbers(ideal->rotation, 9));
}

static bool set(json_t *object, const char *key, json_t *value)
{
    return json_object_set_new(object, key, value) == 0;
}

static bool describe(json_t *root, const Calibration *calibration, const SaccadeCamera *ideal)
{
    const SaccadeCamera *cameras = calibration->cameras;
    json_t *described = json_array(), *names = json_array();
    bool whole = set(root, "format", json_string(calibration->format));
    if (calibration->count == 2) {
        const Pose apart = pose_between(&cameras[1], &cameras[0]);
        whole &= set(root, "baseline_m", json_real(vector_length(apart.translation)));
        whole &= set(root, "already_rectified", json_boolean(cameras[0].rectified));
    }
    for (int i = 0; i < COUNT_OF(calibration->names) && calibration->names[i]; i++)
        whole &=
            !json_array_append_new(described, describe_camera(calibration->names[i], &cameras[i]));
    for (int i = 0; i < calibration->all_names.count; i++)
        whole &= !json_array_append_new(names, json_string(calibration->all_names.items[i]));
    whole &= set(root, "cameras", described);
    whole &= set(root, "cameras_in_files", names);
    return whole && (!ideal->width || set(root, "after_rectify", describe_ideal(ideal)));
}

/* What the `rectify` stage would make of it. That needs a size, and `ideal` stays zero without. */
static bool try_rectifying(const Calibration *calibration, SaccadeCamera ideal[2], Error *err)
{
    const SaccadeCamera *raw = calibration->cameras;
    const bool has_size = raw[0].width && raw[calibration->count - 1].width;
    if (calibration->is_depth_and_colour) return true;
    if (calibration->count == 1) return !has_size || undistort_camera(raw, &(View){0}, ideal, err);
    return has_size ? rectify_cameras(raw, &(View){0}, ideal, err) : check_stereo_pair(raw, err);
}

static bool show_calibration(const Arguments *arguments, Error *err)
{
    CalibrationSettings *settings = arguments->flags;
    settings->files = arguments->operands;
    Calibration calibration;
    SaccadeCamera ideal[2] = {0};
    if (!calibration_read(settings, NULL, 0, &calibration, arguments->arena, err)) return false;
    if (!try_rectifying(&calibration, ideal, err))
        return error_prefix(err, "%s", settings->files.items[settings->files.count - 1]);
    json_t *root = json_object();
    const bool whole = describe(root, &calibration, ideal) || error_runtime(err, "out of memory");
    const bool printed =
        whole && ((json_dumpf(root, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(15)) == 0 &&
                   putchar('\n') != EOF) ||
                  error_errno(err, "cannot write the output"));
    json_decref(root);
    return printed;
}

const Command calibration_command = {
    .name = "calibration",
    .operands = "FILE...",
    .min_operands = 1,
    .max_operands = INT_MAX,
    .help = "Show as JSON what is understood of calibration files",
    .flags = &calibration_keys[1],
    .flags_size = sizeof(CalibrationSettings),
    .run = show_calibration,
};
