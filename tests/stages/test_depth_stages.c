/* The stages align and cloud, on the synthetic scene and on a RealSense's real frame. */
#include "outcome.h"
#include "support/picture.h"

#include <math.h>

#define SCENE "  camera: {type: synthetic, size: 320x180, fps: 0}\n"

/* The right eye's picture, aligned by the true depth, must be the left eye's. */
static void the_other_eye_aligns_onto_the_first(void **state)
{
    Outcome out;
    assert_ok(outcome_run(&out, "camera.left align.color camera.right", &err,
                          SCENE
                          "  align: {type: align, depth: camera.depth, color: camera.right}\n"));
    double aligned = 0;
    double unaligned = 0;
    int count = 0;
    for (int y = 0; y < 180; y++)
        for (int x = 0; x < 320; x++) {
            const double left = picture_sample(&out.kept[0].image, x, y, 0);
            if (picture_sample(&out.kept[1].image, x, y, 0) == 0) continue;
            aligned += fabs(picture_sample(&out.kept[1].image, x, y, 0) - left);
            unaligned += fabs(picture_sample(&out.kept[2].image, x, y, 0) - left);
            count++;
        }
    assert_in_range(count, 320 * 180 * 9 / 10, 320 * 180 * 99 / 100);
    assert_true(aligned < unaligned / 4);
    outcome_free(&out);
}

static void stereo_depth_takes_the_left_eyes_colour(void **state)
{
    Outcome out;
    assert_ok(outcome_run(&out, "cloud stereo.depth camera.color", &err,
                          SCENE "  stereo: {type: stereo, input: camera}\n"
                                "  cloud: {type: cloud, depth: stereo.depth, color: camera.color,\n"
                                "          decimation: 3}\n"));
    const Image *points = &out.kept[0].image;
    int known = 0;
    assert_true(points->width == 106 && points->height == 60);
    for (int y = 0; y < points->height; y++)
        for (int x = 0; x < points->width; x++) {
            const SaccadePoint point = IMAGE_ROW(SaccadePoint, *points, y)[x];
            const float z = IMAGE_ROW(float, out.kept[1].image, 3 * y + 1)[3 * x + 1];
            assert_true(isfinite(z) ? point.z == z && point.a == 255 : isnan(point.z));
            if (point.a)
                assert_true(point.g == picture_sample(&out.kept[2].image, 3 * x + 1, 3 * y + 1, 1));
            known += point.a > 0;
        }
    assert_true(known > 106 * 60 / 2);
    outcome_free(&out);
}

/* The numbers of the frame's camera_params.json, whose rotation is stored by columns. */
static void seen_from_color(const SaccadePoint *point, double pixel[2], double *z)
{
    static const double r[9] = {0.99994183,  -0.01022142, -0.00344884, 0.01021234, 0.99994439,
                                -0.00264125, 0.00347565,  0.00260587,  0.99999058};
    double moved[3] = {0.01474473, 0.00003412, 0.00040295};
    for (int i = 0; i < 3; i++)
        moved[i] += r[i] * point->x + r[3 + i] * point->y + r[6 + i] * point->z;
    pixel[0] = 608.288269 * moved[0] / moved[2] + 316.561707;
    pixel[1] = 608.608398 * moved[1] / moved[2] + 231.016632;
    *z = moved[2];
}

static void a_real_frame_agrees_with_double_precision(void **state)
{
    const char *folder = test_data_path("rgbd/realsense-chair");
    Outcome out;
    assert_ok(outcome_run(&out, "depth.depth color.left align.depth cloud recolored", &err,
                          "  depth: {type: images, left: '%s/depth.png', depth_unit: 0.001}\n"
                          "  color: {type: images, left: '%s/color.png'}\n"
                          "  align: {type: align, depth: depth.depth, color: color,\n"
                          "          calibration: '%s/camera_params.json'}\n"
                          "  cloud: {type: cloud, depth: depth.depth, color: color,\n"
                          "          calibration: '%s/camera_params.json'}\n"
                          "  recolored: {type: cloud, depth: depth.depth, color: align.color}\n",
                          folder, folder, folder, folder));
    assert_same_image(&out.kept[3].image, &out.kept[4].image);
    int in_view = 0;
    int hidden = 0;
    int same_surface = 0;
    for (int y = 0; y < 480; y++)
        for (int x = 0; x < 640; x++) {
            const SaccadePoint point = IMAGE_ROW(SaccadePoint, out.kept[3].image, y)[x];
            const double depth = picture_sample(&out.kept[0].image, x, y, 0) / 1000;
            assert_int_equal(depth == 0, isnan(point.z) != 0);
            if (depth == 0) continue;
            assert_true(fabs(point.x - depth * (x - 325.90033) / 383.260132) < 1e-6 * depth);
            assert_true(fabs(point.y - depth * (y - 237.868622) / 383.260132) < 1e-6 * depth);
            double at[2];
            double z = 0;
            seen_from_color(&point, at, &z);
            if (at[0] < 0 || at[0] > 639 || at[1] < 0 || at[1] > 479) continue;
            const double aligned =
                picture_sample(&out.kept[2].image, (int)lround(at[0]), (int)lround(at[1]), 0) /
                1000;
            assert_true(aligned > 0 && aligned < z + 0.00051); /* this point, or a nearer one */
            if (point.a)
                assert_true(fabs(point.r - picture_between(&out.kept[1].image, at[0], at[1], 0)) <
                            1.5);
            if (!point.a) assert_true(aligned < 0.9 * z);
            in_view++;
            hidden += !point.a;
            same_surface += aligned > 0.99 * z;
        }
    assert_true(in_view > 80000 && same_surface > in_view * 95 / 100);
    assert_in_range(hidden, 1, in_view / 50);
    outcome_free(&out);
}

static void mistakes_are_explained(void **state)
{
    Outcome out;
    assert_refused(outcome_run(&out, "cloud", &err,
                               "  camera: {type: synthetic, size: 32x32, fps: 0}\n"
                               "  cloud: {type: cloud, input: camera, decimation: 40}\n"),
                   "leaves nothing");
    assert_refused(
        outcome_run(&out, "align", &err, SCENE "  align: {type: align, depth: camera.depth}\n"),
        "'color' is missing");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_other_eye_aligns_onto_the_first),
        cmocka_unit_test(stereo_depth_takes_the_left_eyes_colour),
        cmocka_unit_test(a_real_frame_agrees_with_double_precision),
        cmocka_unit_test(mistakes_are_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
