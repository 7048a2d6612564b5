/* From the cameras that the files hold to those that took the images: which ones, at what size, and
 * how many metres apart. Whatever the files leave open has a key, and is never guessed. */
#include "pipeline/calibration/calibration.h"

#include "base/limits.h"
#include "base/spelling.h"
#include "base/text.h"
#include "pipeline/calibration/rectification.h"
#include "pipeline/calibration/rig.h"

#include <math.h>
#include <string.h>

static const char *const lens_names[] = {"auto", "radial-tangential", "equidistant", NULL};
static const char *const fit_names[] = {"exact", "scale", "crop", NULL};

/* `saccade calibration` takes the first as its operands. */
const Key calibration_keys[] = {
    KEY_AT(CalibrationSettings, calibration, files, KEY_PATHS, NULL,
           "ROS, Kalibr, EuRoC, OpenCV, KITTI, ZED or RealSense files, the left camera's first"),
    KEY(CalibrationSettings, cameras, KEY_TEXTS, NULL,
        "The files' cameras to use, if not the first: [cam2, cam3], or the flag once for each"),
    KEY(CalibrationSettings, swap_cameras, KEY_BOOL, "false",
        "The files' second camera is the left one"),
    KEY(CalibrationSettings, baseline_unit, KEY_TEXT, NULL,
        "The files' unit of length: m, cm, mm, in, or a board square's side in metres"),
    KEY(CalibrationSettings, baseline, KEY_REAL, NULL,
        "The distance between the lenses, in place of the files'", .min = 0.001, .max = 100,
        .unit = "m"),
    KEY(CalibrationSettings, lens, KEY_CHOICE, "auto", "The lens model, if the files name none",
        .choices = lens_names),
    KEY_AT(CalibrationSettings, calibration_size, size, KEY_SIZE, NULL,
           "The size that was calibrated, if the files give none or several", .min = 1,
           .max = 4 * MAX_IMAGE_SIDE),
    KEY_AT(CalibrationSettings, calibration_fit, fit, KEY_CHOICE, "exact",
           "How the images came from that size: resized, or cut out of its middle",
           .choices = fit_names),
    {0},
};

/* Outside this, a baseline is far more often in the wrong unit than true. */
static const double shortest_baseline_m = 0.002, longest_baseline_m = 2;
/* How far from the middle, as a part of the image, lenses are mounted. With more, a calibration at
 * 640x480 would pass for one at 800x600. */
static const double most_off_centre = 0.05;

const char *calibration_lens_name(SaccadeLens lens)
{
    switch (lens) {
    case SACCADE_LENS_PINHOLE: return "pinhole";
    case SACCADE_LENS_RADIAL_TANGENTIAL: return lens_names[LENS_RADIAL_TANGENTIAL];
    case SACCADE_LENS_EQUIDISTANT: return lens_names[LENS_EQUIDISTANT];
    default: return "unknown";
    }
}

static const RigCamera *find_camera(const Rig *rig, const char *name, Error *err)
{
    Spelling spelling = {.given = name};
    for (const RigCamera *entry = rig->cameras; entry < rig->cameras + rig->count; entry++) {
        const bool by_number =
            text_starts_with(entry->name, "cam") && !strcmp(entry->name + 3, name);
        if (by_number || text_same_word(entry->name, name)) return entry;
        spelling_offer(&spelling, entry->name);
    }
    error_input(err, "%s has no camera '%s', only: %s", rig->cameras[0].place.path, name,
                spelling.all);
    return NULL;
}

static bool choose_cameras(const Rig *rig, const RigCamera *chosen[2], int *count, Error *err)
{
    const CalibrationSettings *settings = rig->settings;
    const int named = settings->cameras.count, offered = named ? named : rig->count;
    if (!*count) *count = offered < 2 ? 1 : 2;
    if (named > 2 || (named && named < *count))
        return error_input(err, "`cameras` must name %s",
                           *count == 1 ? "one camera" : "two cameras");
    if (offered < 2 && (*count == 2 || settings->swap_cameras))
        return error_input(err,
                           "%s describes one camera, but two are needed: give the other's file too",
                           rig->cameras[0].place.path);
    const bool takes_second = *count == 1 && offered > 1 && settings->lone_eye_is_right;
    for (int i = 0; i < *count; i++) {
        const int which = (i | takes_second) ^ settings->swap_cameras;
        chosen[i] =
            named ? find_camera(rig, settings->cameras.items[which], err) : &rig->cameras[which];
        if (!chosen[i]) return false;
        if (chosen[i]->problem.kind) {
            *err = chosen[i]->problem;
            return false;
        }
    }
    return true;
}

static bool check_intrinsics(Field place, const SaccadeCamera *camera, Error *err)
{
    if (!(fmin(camera->fx, camera->fy) > 2 && fmax(camera->fx, camera->fy) < 1e6))
        return field_error(place, err, "has focal lengths of %g and %g, which cannot be in pixels",
                           camera->fx, camera->fy);
    const bool beyond =
        camera->width && (camera->cx > camera->width || camera->cy > camera->height);
    if (camera->cx >= 0 && camera->cy >= 0 && !beyond) return true;
    return field_error(
        place, err,
        "has its principal point at (%.1f, %.1f), outside the image: the calibration "
        "did not converge, or its size is wrong. Set `calibration_size`, or calibrate again "
        "with the board tilted and in every corner",
        camera->cx, camera->cy);
}

/* Where the files give no size, the principal point still tells whether they can be for this one.
 */
static bool assume_size(Field place, Size size, SaccadeCamera *camera, Error *err)
{
    camera->width = size.width;
    camera->height = size.height;
    if (fabs(camera->cx / size.width - 0.5) <= most_off_centre &&
        fabs(camera->cy / size.height - 0.5) <= most_off_centre)
        return true;
    return field_error(place, err,
                       "gives no image size, and its principal point (%.0f, %.0f) is far from the "
                       "middle of these %dx%d images. Set `calibration_size` to the size that was "
                       "calibrated",
                       camera->cx, camera->cy, size.width, size.height);
}

static bool fit_size(Field place, CalibrationFit fit, Size size, SaccadeCamera *camera, Error *err)
{
    const int width = (int)camera->width, height = (int)camera->height;
    if (width == size.width && height == size.height) return true;
    if (fit == FIT_SCALE) {
        camera_resize(camera, size);
        return true;
    }
    if (fit == FIT_CROP && size.width <= width && size.height <= height) {
        camera_crop(camera, (width - size.width) >> 1, (height - size.height) >> 1, size);
        return true;
    }
    field_error(place, err, "is calibrated for a size of %dx%d, but the images are %dx%d. ", width,
                height, size.width, size.height);
    if (size.width == 2 * width && size.height == height)
        return error_suffix(err, "If they hold both eyes, give the source `layout: side-by-side`");
    if (size.width == height && size.height == width)
        return error_suffix(err, "If the file has the height first, set `calibration_size: %dx%d`",
                            size.width, size.height);
    return error_suffix(
        err, "Set `calibration_fit` to `scale` if they show the same view resized, "
             "or to `crop` if they are cut from its middle; else calibrate at this size");
}

static bool size_camera(const CalibrationSettings *settings, Field place, Size size,
                        SaccadeCamera *camera, Error *err)
{
    if (settings->size.width) camera_crop(camera, 0, 0, settings->size);
    if (!check_intrinsics(place, camera, err)) return false;
    if (!size.width) return true;
    if (camera->width) return fit_size(place, settings->fit, size, camera, err);
    if (settings->fit == FIT_EXACT) return assume_size(place, size, camera, err);
    return field_error(place, err, "gives no image size to %s from: set `calibration_size`",
                       fit_names[settings->fit]);
}

static bool parse_unit(const char *text, double *metres, Error *err)
{
    static const struct {
        const char *names;
        double metres;
    } units[] = {{"m metres meters", 1},
                 {"cm centimetres centimeters", 0.01},
                 {"mm millimetres millimeters", 0.001},
                 {"in inch inches", 0.0254}};
    if (text_to_real(text, metres) && *metres > 0) return true;
    for (int i = 0; i < COUNT_OF(units); i++)
        if (text_same_word(text, word_of(text).text) &&
            word_is_one_of(word_of(text).text, units[i].names)) {
            *metres = units[i].metres;
            return true;
        }
    return error_input(err, "`baseline_unit` is '%s', not m, cm, mm, in or a number of metres",
                       text);
}

/* How many metres one unit of the files is, given the baseline's length in those units. */
static bool find_unit(const Rig *rig, const char *path, double length, double *unit, Error *err)
{
    const CalibrationSettings *settings = rig->settings;
    if (settings->baseline_unit && settings->baseline > 0)
        return error_input(err, "give either `baseline` or `baseline_unit`, not both");
    if (settings->baseline_unit) return parse_unit(settings->baseline_unit, unit, err);
    *unit = settings->baseline > 0 && length > 0 ? settings->baseline / length : rig->unit;
    const double metres = length * *unit;
    if (length < 1e-9 || settings->baseline > 0 ||
        (metres >= shortest_baseline_m && metres <= longest_baseline_m))
        return true;
    if (rig->unit > 0)
        error_input(err, "%s: a baseline of %g m is probably in the wrong unit", path, metres);
    else
        error_input(err,
                    "%s: the baseline of %g has no unit, as OpenCV keeps that of the board's "
                    "squares",
                    path, length);
    return error_suffix(err, ". Set `baseline_unit` to m, cm, mm or a square's side in metres, or "
                             "`baseline` to the distance between the lenses in metres");
}

static bool is_as_recorded(const Rig *rig)
{
    const CalibrationSettings *settings = rig->settings;
    return rig->is_recording && !settings->cameras.count && !settings->swap_cameras &&
           !settings->baseline_unit && settings->baseline == 0;
}

/* Puts the poses in metres, and in the frame of the files' first camera where they relate to it. */
static bool place_cameras(const Rig *rig, const RigCamera *const chosen[2], int count,
                          SaccadeCamera *cameras, Error *err)
{
    const CalibrationSettings *settings = rig->settings;
    const char *path = rig->pose_path;
    const RigCamera *origin = chosen[0]->frame == rig->cameras[0].frame ? rig->cameras : chosen[0];
    double unit = rig->unit;
    if (count == 2) {
        if (chosen[0]->frame != chosen[1]->frame)
            return error_input(err, "%s does not say how far %s is from %s: %s", path,
                               chosen[1]->name, chosen[0]->name, rig->unplaced.text);
        const Pose apart = pose_between(&chosen[1]->camera, &chosen[0]->camera);
        if (!find_unit(rig, path, vector_length(apart.translation), &unit, err)) return false;
    } else if (settings->baseline_unit && !parse_unit(settings->baseline_unit, &unit, err)) {
        return false;
    }
    for (int i = 0; i < count; i++) {
        Pose pose = POSE_IDENTITY;
        if (chosen[i] != origin) pose = pose_between(&chosen[i]->camera, &origin->camera);
        for (int axis = 0; axis < 3; axis++) pose.translation[axis] *= unit;
        if (!isfinite(vector_length(pose.translation)))
            return error_input(err, "%s puts %s too far away to be true", path, chosen[i]->name);
        pose_place_camera(&cameras[i], pose);
        cameras[i].rectified = 0;
        cameras[i].baseline = 0;
    }
    return true;
}

bool calibration_read(const CalibrationSettings *settings, const Size *sizes, int count,
                      Calibration *calibration, Arena *arena, Error *err)
{
    Rig *rig = arena_alloc(arena, sizeof *rig, err);
    const char **names =
        rig ? (const char **)arena_alloc(arena, MAX_RIG_CAMERAS * sizeof *names, err) : NULL;
    if (!names) return false;
    rig->settings = settings;
    rig->arena = arena;
    rig->size = settings->size.width || !count ? settings->size : sizes[0];
    const bool has_sizes = count > 0;
    const RigCamera *chosen[2] = {0};
    if (!rig_read(rig, err) || !choose_cameras(rig, chosen, &count, err)) return false;
    for (int i = 0; i < rig->count; i++) names[i] = rig->cameras[i].name;
    *calibration = (Calibration){.format = rig->format,
                                 .count = count,
                                 .is_depth_and_colour = rig->is_depth_and_colour,
                                 .all_names = {names, rig->count}};
    SaccadeCamera *cameras = calibration->cameras;
    for (int i = 0; i < count; i++) {
        calibration->names[i] = chosen[i]->name;
        cameras[i] = chosen[i]->camera;
    }
    const bool as_recorded = is_as_recorded(rig);
    if (!as_recorded && !place_cameras(rig, chosen, count, cameras, err)) return false;
    for (int i = 0; i < count; i++)
        if (!size_camera(settings, chosen[i]->place, has_sizes ? sizes[i] : (Size){0}, &cameras[i],
                         err))
            return false;
    if (count == 2 && !as_recorded) recognise_rectified_pair(cameras);
    return true;
}

static bool check_calibrated(const CalibrationSettings *settings, const SaccadeCamera *first,
                             const SaccadeCamera *second, Error *err)
{
    if (first->lens == SACCADE_LENS_UNKNOWN || (second && second->lens == SACCADE_LENS_UNKNOWN))
        return error_input(err, "the source has no calibration: name its files with `calibration`");
    const bool adjusts = settings->cameras.count || settings->swap_cameras ||
                         settings->baseline_unit || settings->baseline > 0 || settings->lens ||
                         settings->size.width || settings->fit;
    return !adjusts || error_input(err, "the keys that adjust a calibration need its files too: "
                                        "name them with `calibration`");
}

bool calibration_apply(const CalibrationSettings *settings, SaccadeCamera *first,
                       SaccadeCamera *second, Error *err)
{
    if (!settings->files.count) return check_calibrated(settings, first, second, err);
    SaccadeCamera *const cameras[2] = {first, second};
    const int count = second ? 2 : 1;
    Size sizes[2] = {0};
    for (int i = 0; i < count; i++)
        sizes[i] = (Size){(int)cameras[i]->width, (int)cameras[i]->height};
    Arena arena = {0};
    Calibration calibration;
    const bool read = calibration_read(settings, sizes, count, &calibration, &arena, err);
    for (int i = 0; read && i < count; i++) *cameras[i] = calibration.cameras[i];
    arena_free(&arena);
    return read;
}
