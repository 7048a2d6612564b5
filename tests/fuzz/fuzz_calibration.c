/* Any bytes as a calibration file, given once or twice, up to the rectified cameras. */
#include "pipeline/calibration/calibration.h"
#include "pipeline/calibration/rectification.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void try_reading(const CalibrationSettings *settings, bool is_pair)
{
    SaccadeCamera raw[2] = {{.width = 1280, .height = 720}, {.width = 1280, .height = 720}};
    SaccadeCamera ideal[2];
    Error err = {0};
    const bool usable =
        calibration_apply(settings, &raw[0], is_pair ? &raw[1] : NULL, &err) &&
        (is_pair ? rectify_cameras : undistort_camera)(raw, &(View){0}, ideal, &err);
    if (usable ? !(ideal->fx > 0) || !isfinite(ideal->fx + ideal->cx + ideal->cy + ideal->baseline)
               : !err.text[0])
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const int file = memfd_create("calibration", MFD_CLOEXEC);
    if (file < 0 || write(file, data, size) != (ssize_t)size) abort();
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    /* The length picks the keys, so that the seeds can be plain files. */
    const CalibrationSettings settings = {.files = {(const char *[]){path, path}, size % 7 ? 1 : 2},
                                          .baseline_unit = size % 2 ? "mm" : NULL,
                                          .swap_cameras = size % 11 == 0,
                                          .fit = size % 3};
    try_reading(&settings, size % 5);
    close(file);
    return 0;
}
