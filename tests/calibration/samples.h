/* The files in samples/ describe one made-up rig in every format. */
#pragma once

#include "pipeline/calibration/calibration.h"
#include "support/test.h"

#define SAMPLE(name) "tests/calibration/samples/" name
#define TEXTS(...)                                                                                 \
    ((TextList){(const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__}))})
#define FILES(...) .files = TEXTS(__VA_ARGS__)

extern const SaccadeCamera sample_rig[2];

/* A scratch copy of a file, with `before` replaced by `after` wherever it stands. */
const char *edited(const char *path, const char *before, const char *after);

void assert_near(double value, double expected, double tolerance);
void assert_same_camera(const SaccadeCamera *camera, const SaccadeCamera *expected);
