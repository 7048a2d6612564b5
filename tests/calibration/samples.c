#include "samples.h"

#include "base/limits.h"
#include "base/text.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* The right camera's pose is OpenCV's inverse of the rotation vector (0.01, -0.02, 0.005) and the
 * translation (-0.12, 0.001, 0.002). */
const SaccadeCamera sample_rig[2] = {
    {.width = 1280,
     .height = 720,
     .lens = SACCADE_LENS_RADIAL_TANGENTIAL,
     .fx = 700,
     .fy = 701,
     .cx = 642,
     .cy = 358,
     .distortion = {-0.2, 0.05, 0.001, -0.002},
     .rotation = {1, 0, 0, 0, 1, 0, 0, 0, 1}},
    {.width = 1280,
     .height = 720,
     .lens = SACCADE_LENS_RADIAL_TANGENTIAL,
     .fx = 702,
     .fy = 703,
     .cx = 637,
     .cy = 363,
     .distortion = {-0.21, 0.06, -0.001, 0.003},
     .rotation = {0.999787509, 0.004899567, 0.020023249, -0.005099558, 0.999937503, 0.009949127,
                  -0.019973251, -0.010049123, 0.999750011},
     .translation = {0.119929555, -0.001631783, -0.004386241}},
};

const char *edited(const char *path, const char *before, const char *after)
{
    static int copies;
    Arena arena = {0};
    const char *text = NULL, *copy = test_scratch_path("%d-%s", copies++, strrchr(path, '/') + 1);
    assert_ok(text = text_read_file(&arena, path, MAX_CONFIG_BYTES, &err));
    assert_contains(text, before);
    FILE *file = fopen(copy, "we");
    if (!file) test_fail("cannot write %s", copy);
    for (const char *at = NULL; (at = strstr(text, before)); text = at + strlen(before))
        fprintf(file, "%.*s%s", (int)(at - text), text, after);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
    arena_free(&arena);
    return copy;
}

void assert_near(double value, double expected, double tolerance)
{
    if (!(fabs(value - expected) <= tolerance)) test_fail("%.12g is not %.12g", value, expected);
}

void assert_same_camera(const SaccadeCamera *camera, const SaccadeCamera *expected)
{
    assert_int_equal(camera->width, expected->width);
    assert_int_equal(camera->height, expected->height);
    assert_int_equal(camera->lens, expected->lens);
    assert_int_equal(camera->rectified, expected->rectified);
    assert_near(camera->fx, expected->fx, 1e-9);
    assert_near(camera->fy, expected->fy, 1e-9);
    assert_near(camera->cx, expected->cx, 1e-9);
    assert_near(camera->cy, expected->cy, 1e-9);
    assert_near(camera->baseline, expected->baseline, 1e-9);
    for (int i = 0; i < 8; i++) assert_near(camera->distortion[i], expected->distortion[i], 0);
    for (int i = 0; i < 9; i++) assert_near(camera->rotation[i], expected->rotation[i], 1e-8);
    for (int i = 0; i < 3; i++) assert_near(camera->translation[i], expected->translation[i], 1e-8);
}
