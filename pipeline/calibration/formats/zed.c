/* A ZED's factory file, SN<serial>.conf, with a section for each eye at each resolution.
 *
 * As Stereolabs' calibration tool writes it, a point p of the left camera is R p + T in the right
 * one, where R is the rotation vector (RX, CV, RZ) and T is (-Baseline, TY, TZ) in millimetres. */
#include "pipeline/calibration/rig.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct Mode {
    Size size;
    const char *sections[2], *rotation[3], *ty, *tz;
} Mode;

#define MODE(name, width, height)                                                                  \
    {                                                                                              \
        {width, height}, {"LEFT_CAM_" name, "RIGHT_CAM_" name},                                    \
            {"RX_" name, "CV_" name, "RZ_" name}, "TY_" name, "TZ_" name                           \
    }

/* The first that the file has serves when no size is asked for. */
static const Mode modes[] = {MODE("HD", 1280, 720),       MODE("FHD1200", 1920, 1200),
                             MODE("FHD", 1920, 1080),     MODE("2K", 2208, 1242),
                             MODE("SVGA", 960, 600),      MODE("VGA", 672, 376),
                             MODE("QHDPLUS", 3200, 1800), MODE("4K", 3840, 2160)};

static const Mode *find_mode(const Rig *rig, Field file, Error *err)
{
    const Size wanted = rig->size;
    char offered[COUNT_OF(modes) * sizeof " 1920x1200,"] = "";
    for (const Mode *mode = modes; mode < modes + COUNT_OF(modes); mode++) {
        if (!yaml_get(file.node, mode->sections[0])) continue;
        if (!wanted.width ||
            (mode->size.width == wanted.width && mode->size.height == wanted.height))
            return mode;
        const size_t used = strlen(offered);
        snprintf(offered + used, sizeof offered - used, " %dx%d,", mode->size.width,
                 mode->size.height);
    }
    if (offered[0])
        error_input(err,
                    "%s is for eyes of%s but not of %dx%d. For resized images, set "
                    "`calibration_size` to the camera's resolution "
                    "and `calibration_fit: scale`",
                    file.path, offered, wanted.width, wanted.height);
    else
        error_input(err, "%s is no calibration: a ZED's file has sections such as [LEFT_CAM_HD]",
                    file.path);
    return NULL;
}

/* Newer files add a rational model, and some give a fisheye's k1 to k4 with no p1. */
static bool read_lens(const Rig *rig, Field section, Field rational, SaccadeCamera *camera,
                      Error *err)
{
    static const char *const keys[] = {"k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6"};
    Field k[COUNT_OF(keys)];
    field_get_each(rational.node ? rational : section, keys, COUNT_OF(keys), k);
    if (!k[0].node) return field_error(k[0], err, "is missing");
    return read_named_distortion(rig, (Field){0}, k, camera, err);
}

static bool read_eye(Rig *rig, Field file, const Mode *mode, int eye, Error *err)
{
    static const char *const keys[] = {"fx", "fy", "cx", "cy"};
    const Field section = field_get(file, mode->sections[eye]);
    if (!section.node) return field_error(section, err, "is missing");
    RigCamera *entry = rig_add_camera(rig, eye ? "right" : "left", section, err);
    if (!entry) return false;
    entry->camera.width = mode->size.width;
    entry->camera.height = mode->size.height;
    Field numbers[COUNT_OF(keys)];
    field_get_each(section, keys, COUNT_OF(keys), numbers);
    return read_named_intrinsics(numbers, &entry->camera, err) &&
           read_lens(rig, section, field_get(file, eye ? "RIGHT_DISTO" : "LEFT_DISTO"),
                     &entry->camera, err);
}

static bool read_stereo(Field stereo, const Mode *mode, SaccadeCamera *right, Error *err)
{
    double turn[3] = {0}, baseline = 0;
    if (!stereo.node) return field_error(stereo, err, "is missing");
    for (int i = 0; i < 3; i++)
        if (!field_numbers(field_get(stereo, mode->rotation[i]), &turn[i], 1, err)) return false;
    if (!(vector_length(turn) < M_PI))
        return field_error(stereo, err, "has angles past 180 degrees");
    Pose pose = pose_from_rotation_vector(turn);
    if (!field_numbers(field_get(stereo, "Baseline"), &baseline, 1, err) ||
        !field_optional_number(field_get(stereo, "TY"), &pose.translation[1], err) ||
        !field_optional_number(field_get(stereo, "TZ"), &pose.translation[2], err) ||
        !field_optional_number(field_get(stereo, mode->ty), &pose.translation[1], err) ||
        !field_optional_number(field_get(stereo, mode->tz), &pose.translation[2], err))
        return false;
    pose.translation[0] = -baseline;
    pose_place_camera(right, pose_inverse(pose));
    return true;
}

bool rig_read_zed(Rig *rig, Error *err)
{
    const Field file = rig->files[0];
    rig->unit = 0.001;
    const Mode *mode = find_mode(rig, file, err);
    return mode && read_eye(rig, file, mode, 0, err) && read_eye(rig, file, mode, 1, err) &&
           read_stereo(field_get(file, "STEREO"), mode, &rig->cameras[1].camera, err);
}
