/* Calibration files, in the formats that other tools write, as SaccadeCameras. */
#pragma once

#include "pipeline/config/key.h"

#include <saccade/types.h>

typedef enum CalibrationFit { FIT_EXACT, FIT_SCALE, FIT_CROP } CalibrationFit;

/* The values of calibration_keys. A stage that has them as its shared keys starts with this. */
typedef struct CalibrationSettings {
    TextList files, cameras;
    bool swap_cameras;
    const char *baseline_unit;
    double baseline;
    enum { LENS_AS_WRITTEN, LENS_RADIAL_TANGENTIAL, LENS_EQUIDISTANT } lens;
    Size size;
    CalibrationFit fit;
    bool lone_eye_is_right; /* no key: of two cameras in the files, it then takes the second */
} CalibrationSettings;

extern const Key calibration_keys[];

/* Calibrates one camera (`second` is NULL) or two: left and right, or depth and colour. They come
 * in as their ports describe them, and their sizes stay. Where the settings name no file, they must
 * be calibrated already. */
bool calibration_apply(const CalibrationSettings *settings, SaccadeCamera *first,
                       SaccadeCamera *second, Error *err);

/* What the files were understood to say. */
typedef struct Calibration {
    const char *format;
    SaccadeCamera cameras[2]; /* a size stays 0 if neither the files nor the caller know it */
    const char *names[2];
    int count;
    bool is_depth_and_colour; /* rather than left and right */
    TextList all_names;       /* of the files' cameras */
} Calibration;

/* Reads `count` cameras for images of these sizes, or with a count of 0 the first one or two as the
 * files have them. The names are in the arena. */
bool calibration_read(const CalibrationSettings *settings, const Size *sizes, int count,
                      Calibration *calibration, Arena *arena, Error *err);

/* In the words of the `lens` key. */
const char *calibration_lens_name(SaccadeLens lens);
