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
    int lens; /* as the file says, radial-tangential or equidistant */
    Size size;
    CalibrationFit fit;
} CalibrationSettings;

extern const Key calibration_keys[];

/* Calibrates one camera (`second` is NULL) or two: left and right, or depth and colour. They come
 * in as their ports describe them, and their sizes stay. Where the settings name no file, they must
 * be calibrated already. */
bool calibration_apply(const CalibrationSettings *settings, SaccadeCamera *first,
                       SaccadeCamera *second, Error *err);
