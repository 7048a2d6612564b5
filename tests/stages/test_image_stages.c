/* The stages convert and rectify, from a config to their images and cameras. */
#include "cuda/lens.h"
#include "drivers/image_file.h"
#include "outcome.h"
#include "pipeline/calibration/pose.h"
#include "support/picture.h"

#include <math.h>

#define SCENE "  camera: {type: synthetic, size: 160x96, fps: 0}\n"

static const SaccadeCamera *camera_of(const Kept *kept) { return &kept->port->layout.camera; }

static void a_rectified_pair_passes_through(void **state)
{
    Outcome out;
    assert_ok(outcome_run(&out, "camera.left camera.right rectify.left rectify.right", &err,
                          SCENE "  rectify: {type: rectify, input: camera}\n"));
    for (int eye = 0; eye < 2; eye++) {
        assert_same_image(&out.kept[eye].image, &out.kept[2 + eye].image);
        assert_memory_equal(camera_of(&out.kept[eye]), camera_of(&out.kept[2 + eye]),
                            sizeof(SaccadeCamera));
        assert_null(out.kept[2 + eye].port->valid);
    }
    outcome_free(&out);
}

static void an_upside_down_pair_is_still_a_pair(void **state)
{
    Outcome out;
    assert_ok(outcome_run(&out, "camera.right turned.left turned.right back.right", &err,
                          SCENE "  turned: {type: convert, input: camera, flip: both}\n"
                                "  back: {type: convert, input: turned, flip: both}\n"));
    assert_true(picture_sample(&out.kept[0].image, 10, 20, 0) ==
                picture_sample(&out.kept[1].image, 149, 75, 0));
    assert_same_image(&out.kept[0].image, &out.kept[3].image);
    const SaccadeCamera *left = camera_of(&out.kept[1]);
    const Pose right_in_left = pose_between(camera_of(&out.kept[2]), left);
    assert_true(left->rectified && left->baseline > 0);
    assert_true(fabs(right_in_left.translation[0] - left->baseline) < 1e-12);
    outcome_free(&out);
}

static void convert_explains_what_it_cannot_do(void **state)
{
    Outcome out;
    assert_refused(outcome_run(&out, "small", &err,
                               SCENE
                               "  small: {type: convert, input: camera.depth, format: grey8}\n"),
                   "test.yaml:4");
    assert_refused(outcome_run(&out, "small", &err,
                               SCENE "  small: {type: convert, input: camera, scale: 0.001}\n"),
                   "into 0x0");
    assert_refused(outcome_run(&out, "small", &err,
                               SCENE
                               "  small: {type: convert, input: camera, scale: 2, size: 9x9}\n"),
                   "not both");
}

/* Two cameras that toe in, with lenses that distort, before a patterned sky. */
static const char rig[] = "cam0:\n"
                          "  camera_model: pinhole\n"
                          "  intrinsics: [200, 201, 158, 122]\n"
                          "  distortion_model: radtan\n"
                          "  distortion_coeffs: [-0.25, 0.06, 0.001, -0.002]\n"
                          "  resolution: [320, 240]\n"
                          "cam1:\n"
                          "  camera_model: pinhole\n"
                          "  intrinsics: [190, 190, 163, 117]\n"
                          "  distortion_model: equidistant\n"
                          "  distortion_coeffs: [0.02, -0.01, 0, 0]\n"
                          "  resolution: [320, 240]\n"
                          "  T_cn_cnm1: [[0.998750260, 0, 0.049979169, -0.1], [0, 1, 0, 0.004],\n"
                          "              [-0.049979169, 0, 0.998750260, 0.002], [0, 0, 0, 1]]\n";

/* What a camera sees at infinity, where the two eyes' pictures coincide. */
static double sky_at(const SaccadeCamera *camera, const Lens *lens, int x, int y)
{
    double ray[3];
    assert_true(lens_unproject(lens, (double[]){x, y}, ray));
    const Pose pose = pose_of_camera(camera);
    pose_rotate(&pose, ray, ray);
    return 128 + 100 * sin(12 * atan2(ray[0], ray[2])) * cos(10 * ray[1] / vector_length(ray));
}

static void photograph_the_sky(void)
{
    const double c = cos(0.05);
    const double s = sin(0.05);
    const SaccadeCamera cameras[2] = {{320,
                                       240,
                                       SACCADE_LENS_RADIAL_TANGENTIAL,
                                       0,
                                       200,
                                       201,
                                       158,
                                       122,
                                       {-0.25, 0.06, 0.001, -0.002},
                                       .rotation = {1, 0, 0, 0, 1, 0, 0, 0, 1}},
                                      {320,
                                       240,
                                       SACCADE_LENS_EQUIDISTANT,
                                       0,
                                       190,
                                       190,
                                       163,
                                       117,
                                       {0.02, -0.01},
                                       .rotation = {c, 0, -s, 0, 1, 0, s, 0, c}}};
    test_scratch_file("rig.yaml", rig);
    for (int eye = 0; eye < 2; eye++) {
        const Lens lens = lens_of(&cameras[eye]);
        Image image;
        assert_ok(image_alloc(&image, 320, 240, SACCADE_GREY8, &err));
        for (int y = 0; y < 240; y++)
            for (int x = 0; x < 320; x++) IMAGE_ROW(uint8_t, image, y)
        [x] = (uint8_t)lround(sky_at(&cameras[eye], &lens, x, y));
        assert_ok(image_file_write_png(&image, test_scratch_path("%d.png", eye), &err));
        image_free(&image);
    }
}

#define SKY                                                                                        \
    "  camera: {type: images, left: 0.png, right: 1.png}\n"                                        \
    "  rectify: {type: rectify, input: camera, calibration: rig.yaml%s}\n"

/* Returns how many pixels are blank. */
static int assert_shows_the_sky(const Kept *kept, double tolerance)
{
    const Lens lens = lens_of(camera_of(kept));
    int blank = 0;
    assert_int_equal(lens.model, SACCADE_LENS_PINHOLE);
    for (int y = 0; y < kept->image.height; y++)
        for (int x = 0; x < kept->image.width; x++) {
            const double seen = picture_sample(&kept->image, x, y, 0);
            const bool valid = !kept->port->valid || picture_sample(kept->port->valid, x, y, 0) > 0;
            blank += !valid;
            if (valid && fabs(seen - sky_at(camera_of(kept), &lens, x, y)) > tolerance)
                test_fail("%d, %d is %.0f, not %.1f", x, y, seen,
                          sky_at(camera_of(kept), &lens, x, y));
        }
    return blank;
}

static void rectified_eyes_see_what_their_cameras_say(void **state)
{
    Outcome out;
    photograph_the_sky();
    assert_ok(
        outcome_run(&out, "rectify.left rectify.right camera.right camera.color", &err, SKY, ""));
    assert_int_equal(assert_shows_the_sky(&out.kept[0], 2), 0);
    assert_int_equal(assert_shows_the_sky(&out.kept[1], 2), 0);
    assert_int_equal(camera_of(&out.kept[2])->lens, SACCADE_LENS_EQUIDISTANT);
    assert_true(camera_of(&out.kept[3])->fy == 201);
    outcome_free(&out);

    assert_ok(outcome_run(&out, "rectify.left rectify.right", &err, SKY, ", size: 96x72"));
    assert_int_equal(assert_shows_the_sky(&out.kept[0], 12), 0);
    outcome_free(&out);
}

static void blank_pixels_stay_marked_through_later_stages(void **state)
{
    Outcome out;
    photograph_the_sky();
    assert_ok(outcome_run(
        &out, "rectify.right small", &err,
        SKY "  small: {type: convert, input: rectify.right, scale: 0.75, flip: vertical}\n",
        ", field_of_view: 125"));
    assert_true(assert_shows_the_sky(&out.kept[0], 10) > 5000); /* the error is at the rim */
    assert_true(assert_shows_the_sky(&out.kept[1], 10) > 3000);
    outcome_free(&out);
}

static void calibration_is_needed_and_only_for_raw_frames(void **state)
{
    Outcome out;
    photograph_the_sky();
    assert_refused(outcome_run(&out, "rectify", &err,
                               "  camera: {type: images, left: 0.png}\n"
                               "  rectify: {type: rectify, input: camera}\n"),
                   "`calibration`");
    assert_refused(
        outcome_run(&out, "again", &err,
                    SKY "  again: {type: rectify, input: rectify, calibration: rig.yaml}\n", ""),
        "calibrated already");
}

static void colour_follows_a_calibration_that_replaces_the_sources(void **state)
{
    Outcome out;
    test_scratch_file("rig.yaml", rig);
    assert_ok(outcome_run(&out, "camera.color", &err,
                          SCENE "  rectify: {type: rectify, input: camera, calibration: rig.yaml,\n"
                                "            calibration_fit: scale}\n"));
    assert_true(camera_of(&out.kept[0])->distortion[0] == -0.25);
    outcome_free(&out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rectified_pair_passes_through),
        cmocka_unit_test(an_upside_down_pair_is_still_a_pair),
        cmocka_unit_test(convert_explains_what_it_cannot_do),
        cmocka_unit_test(rectified_eyes_see_what_their_cameras_say),
        cmocka_unit_test(blank_pixels_stay_marked_through_later_stages),
        cmocka_unit_test(calibration_is_needed_and_only_for_raw_frames),
        cmocka_unit_test(colour_follows_a_calibration_that_replaces_the_sources),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
