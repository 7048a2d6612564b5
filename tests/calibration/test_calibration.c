#include "pipeline/calibration/rectification.h"
#include "samples.h"

#include <stdio.h>

static SaccadeCamera pair[2];

static bool read_at(CalibrationSettings settings, uint32_t width, uint32_t height, Error *err)
{
    pair[0] = pair[1] = (SaccadeCamera){.width = width, .height = height};
    return calibration_apply(&settings, &pair[0], &pair[1], err) && check_stereo_pair(pair, err);
}

#define READ_AT(width, height, ...) read_at((CalibrationSettings){__VA_ARGS__}, width, height, &err)
#define READ(...) READ_AT(1280, 720, __VA_ARGS__)

static void assert_sample_rig(void)
{
    for (int i = 0; i < 2; i++) assert_same_camera(&pair[i], &sample_rig[i]);
}

static const struct {
    const char *files[3], *unit;
} samples[] = {
    {{SAMPLE("kalibr.yaml")}, NULL},
    {{SAMPLE("kalibr-imu.yaml")}, NULL},
    {{SAMPLE("euroc-left.yaml"), SAMPLE("euroc-right.yaml")}, NULL},
    {{SAMPLE("ros-left.yaml"), SAMPLE("ros-right.yaml")}, NULL},
    {{SAMPLE("echo-left.yaml"), SAMPLE("echo-right.yaml")}, NULL},
    {{SAMPLE("ost.txt")}, NULL},
    {{SAMPLE("intrinsics.yml"), SAMPLE("extrinsics.yml")}, "mm"},
    {{SAMPLE("extrinsics.yml"), SAMPLE("intrinsics.yml")}, "0.001"},
    {{SAMPLE("opencv.xml")}, "MM"},
    {{SAMPLE("nested.json")}, "mm"},
    {{SAMPLE("orb-slam.yaml")}, NULL},
    {{SAMPLE("stella.yaml")}, NULL},
    {{SAMPLE("vins.yaml"), SAMPLE("vins-left.yaml"), SAMPLE("vins-right.yaml")}, NULL},
    {{SAMPLE("kitti-raw.txt")}, NULL},
    {{SAMPLE("zed.conf")}, NULL},
    {{SAMPLE("realsense.json")}, NULL},
};

static void every_format_gives_the_same_rig_however_it_was_saved(void **state)
{
    static const char *const line_ends[] = {"\n", "\r\n", "  \n\n", "\t\n\t\n"};
    for (int i = 0; i < COUNT_OF(samples); i++)
        for (int end = 0; end < COUNT_OF(line_ends); end++) {
            const char *files[COUNT_OF(samples[i].files)] = {0};
            int count = 0;
            for (; count < COUNT_OF(files) && samples[i].files[count]; count++)
                files[count] = edited(samples[i].files[count], "\n", line_ends[end]);
            assert_ok(READ(.files = {files, count}, .baseline_unit = samples[i].unit));
            assert_sample_rig();
        }
    assert_ok(
        READ(FILES(edited(SAMPLE("zed.conf"), "[LEFT_CAM_HD]", "\xef\xbb\xbf[left_cam_hd]"))));
    assert_sample_rig();
}

static void kitti_projections_are_a_rectified_pair(void **state)
{
    SaccadeCamera expected = {.width = 1200,
                              .height = 360,
                              .lens = SACCADE_LENS_PINHOLE,
                              .rectified = 1,
                              .fx = 600,
                              .fy = 600,
                              .cx = 600,
                              .cy = 180,
                              .baseline = 0.12,
                              .rotation = {1, 0, 0, 0, 1, 0, 0, 0, 1},
                              .translation = {0.12}};
    const char *const files[] = {SAMPLE("kitti.txt"), SAMPLE("kitti-bare.txt"),
                                 SAMPLE("kitti-raw.txt")};
    for (int i = 0; i < COUNT_OF(files); i++) {
        assert_ok(READ_AT(1200, 360, FILES(files[i])));
        assert_same_camera(&pair[1], &expected);
    }
    assert_ok(READ_AT(1200, 360, FILES(files[0]), .cameras = TEXTS("2", "3")));
    expected.baseline = 0.1;
    expected.translation[0] = 0.05; /* from camera 0 */
    assert_same_camera(&pair[1], &expected);
}

static void raw_kitti_images_never_get_the_rectified_cameras(void **state)
{
    const char *raw = SAMPLE("kitti-raw.txt");
    const char *colour_only = edited(edited(raw, "_00", "_02"), "_01", "_03");
    assert_ok(READ(FILES(edited(colour_only, "S_rect", "unused"))));
    assert_sample_rig();
    assert_ok(READ(FILES(edited(raw, "358 0 0 1", "358 0 0 0")))); /* as KITTI-360 has it */
    assert_sample_rig();
    assert_refused(READ(FILES(edited(raw, "1200 360", "1280 720"))), "could be either");
    assert_refused(READ_AT(640, 360, FILES(edited(raw, "_rect", "_unused"))), "size of 1280x720");
}

static void opencv_files_are_read_as_opencv_reads_them(void **state)
{
    const char *tight = edited(SAMPLE("intrinsics.yml"), "data: [", "data:[");
    assert_ok(READ(FILES(tight, SAMPLE("extrinsics.yml")), .baseline_unit = "mm"));
    assert_sample_rig();
    assert_ok(READ(FILES(edited(SAMPLE("orb-slam.yaml"), "%YAML:1.0", "%YAML 1.0\n---"))));
    assert_sample_rig();
    assert_ok(READ(FILES(edited(SAMPLE("nested.json"), "_camera", "_camera_results")),
                   .baseline_unit = "mm"));
    assert_sample_rig();
}

static bool read_one(const char *text, Error *err)
{
    pair[0] = (SaccadeCamera){.width = 1280, .height = 720};
    return calibration_apply(&(CalibrationSettings){FILES(test_scratch_file("one.yaml", text))},
                             pair, NULL, err);
}

#define PINHOLE "fx: 700, fy: 701, cx: 642, cy: 358"
#define MATRIX "K: [700, 0, 642, 0, 701, 358, 0, 0, 1]"
#define BROWN "k1: -0.2, k2: 0.05, p1: 0.001, p2: -0.002"

static void a_camera_may_be_spelt_out(void **state)
{
    static const char *const radial[] = {
        "{" PINHOLE ", " BROWN "}",
        "{" MATRIX ", " BROWN "}",
        "{" PINHOLE ", dist: [-0.2, 0.05, 0.001, -0.002, 0]}",
        "{" MATRIX ", D: [-0.2, 0.05, 0.001, -0.002, 0], fx: 1, k1: 9, rows: 6, cols: 9}",
        "{model: ZED2, camera_type: usb, " MATRIX
        ", D: [-0.2, 0.05, 0.001, -0.002, 0], rows: 6, cols: 9}",
        "{model_type: PINHOLE, fisheye: 1, " PINHOLE ", " BROWN "}",
        "{" MATRIX ", cameraDistCoeffs: [-0.2, 0.05, 0.001, -0.002, 0]}",
        "{camera_type: 1, " PINHOLE ", " BROWN ", skew: 0.1, s1: 0, s2: 0}",
        "{Camera: {model: perspective, cols: 1280, rows: 720, " PINHOLE ", " BROWN "}}",
        "{\n  // OpenCV's comment\n  cameras: [{" PINHOLE ", " BROWN "}]}"};
    for (int i = 0; i < COUNT_OF(radial); i++) {
        assert_ok(read_one(radial[i], &err));
        assert_same_camera(pair, sample_rig);
    }
    static const char *const fisheyes[] = {
        "{" PINHOLE ", k1: 0.1, k2: 0.2, k3: 0.3, k4: 0.4}",
        "{model: fisheye, " MATRIX ", D: [0.1, 0.2, 0.3, 0.4, 0]}",
        "{Camera.type: KannalaBrandt8, " PINHOLE ", k1: 0.1, k2: 0.2, k3: 0.3, k4: 0.4}",
        ("{model_type: KANNALA_BRANDT, projection_parameters: {k2: 0.1, k3: 0.2, k4: 0.3, k5: 0.4, "
         "mu: 700, mv: 701, u0: 642, v0: 358}, fisheye: 0}")};
    for (int i = 0; i < COUNT_OF(fisheyes); i++) {
        assert_ok(read_one(fisheyes[i], &err));
        assert_int_equal(pair->lens, SACCADE_LENS_EQUIDISTANT);
        assert_true(pair->fy == 701 && pair->distortion[0] == 0.1 && pair->distortion[3] == 0.4);
    }
    static const char *const refused[][2] = {
        {"{" PINHOLE "}", "no distortion beside it"},
        {"{fx: 700, cx: 642, " BROWN "}", "needs fy"},
        {"{model: fisheye, " PINHOLE ", " BROWN "}", "k1 to k4"},
        {"{model: fisheye, " PINHOLE ", " BROWN ", k3: 0, k4: 0}", "p1 is not 0"},
        {"{" PINHOLE ", k1: 1, k2: 2, k3: 3, k4: 4, k5: 5, k6: 6}", "k1, k2, p1 and p2"},
        {"{" PINHOLE ", k0: 0.1, k1: 0.2, k2: 0.3, k3: 0.4}", "k0 is no term"},
        {"{" PINHOLE ", " BROWN ", s1: 0.1, tauX: 0.2, tauY: 0}", "tauX is no term"},
        {"{" PINHOLE ", " BROWN ", skew: 20}", "a skew of 20"},
        {"{camera_model: pinhole, " PINHOLE ", D: [1, 2, 3, 4]}", "lens: equidistant"},
        {"{model_type: MEI, gamma1: 9, gamma2: 9, u0: 1, v0: 1, " BROWN "}", "'MEI' is not"},
        {"{model_type: MEI, fisheye: 0, mirror: {xi: 2}, " PINHOLE ", " BROWN "}", "'MEI' is not"},
        {"{" PINHOLE ", " BROWN ", Camera.xi: 2}", "omnidirectional"},
        {"{" PINHOLE ", " BROWN ", imageSize_width: 1200, imageSize_height: 720}", "1200x720"},
        {"{K: {args: [], state: []}}", "NumPy"},
        {"Calibration results\n====", "camchain.yaml"}};
    for (int i = 0; i < COUNT_OF(refused); i++)
        assert_refused(read_one(refused[i][0], &err), refused[i][1]);
}

static void one_camera_and_a_baseline_are_a_rectified_pair(void **state)
{
    static const char *const texts[] = {
        "{Camera.type: Rectified, Camera1: {" PINHOLE "}, Stereo.b: 0.12}",
        ("{Camera.type: Rectified, Camera1: {" PINHOLE "}, Camera2: {" PINHOLE
         "}, Stereo.b: 0.12}"),
        ("{Camera.fx: 700, Camera.fy: 701, Camera.cx: 642, Camera.cy: 358, Camera.k1: 0, "
         "Camera.k2: 0, Camera.bf: 84}")};
    for (int i = 0; i < COUNT_OF(texts); i++) {
        assert_ok(READ(FILES(test_scratch_file("slam.yaml", texts[i]))));
        assert_true(pair[1].rectified && pair[1].fy == 701);
        assert_near(pair[1].baseline, 0.12, 1e-12);
    }
    static const char *const depth_cameras[] = {
        "{" PINHOLE ", " BROWN ", Camera.bf: 40}",
        "{Camera1: {" PINHOLE ", k1: 0, k2: 0}, Stereo.b: 0.07, RGBD.DepthMapFactor: 1000}",
        "{Camera: {" PINHOLE ", k1: 0, k2: 0, focal_x_baseline: 40}, depthmap_factor: 5000}"};
    for (int i = 0; i < COUNT_OF(depth_cameras); i++)
        assert_refused(READ(FILES(test_scratch_file("rgbd.yaml", depth_cameras[i]))),
                       "describes one camera");
}

static void poses_that_vins_only_starts_from_are_refused(void **state)
{
    const char *left = SAMPLE("vins-left.yaml"), *right = SAMPLE("vins-right.yaml");
    const char *guessed = edited(SAMPLE("vins.yaml"), "extrinsic: 0", "extrinsic: 1");
    assert_refused(READ(FILES(left, right, guessed)), "only first guesses");
    const char *mono = edited(SAMPLE("vins.yaml"), "body_T_cam1", "unused");
    assert_refused(READ(FILES(left, right, mono)), "its body_T_cam is missing");
}

static void settings_that_rectify_give_the_raw_pair(void **state)
{
    const char *nested = SAMPLE("stella.yaml");
    const char *flat = edited(edited(nested, "Camera:", ""), "StereoRectifier:", "");
    flat = edited(flat, "\n  ", "\nCamera.");
    flat = edited(edited(flat, "Camera.K", "StereoRectifier.K"), "Camera.D", "StereoRectifier.D");
    assert_ok(READ(FILES(edited(flat, "Camera.R", "StereoRectifier.R"))));
    assert_sample_rig();
    assert_refused(READ_AT(1300, 720, FILES(nested)), "size of 1280x720");
    assert_ok(READ(FILES(edited(nested, "  K_left", "  model: fisheye\n  K_left"))));
    assert_int_equal(pair[1].lens, SACCADE_LENS_EQUIDISTANT);

    const char *projected =
        edited(edited(nested, "focal_x_baseline", "bf"), "  K_right",
               "  P_right: [668.351844946, 0, 683, -80.216144182, 0, 668, 361, 0, 0, 0, 1, 0]\n"
               "  K_right");
    assert_ok(READ(FILES(projected)));
    assert_sample_rig();
    assert_refused(READ(FILES(edited(projected, "bf: 80", "bf: 40"))), "has no unit");
}

static void keys_find_their_camera_across_files_and_labels(void **state)
{
    const char *matrix = test_scratch_file("k.yaml", MATRIX);
    const char *lens = test_scratch_file("d.yaml", "Distortion: [-0.2, 0.05, 0.001, -0.002, 0]");
    pair[0] = (SaccadeCamera){.width = 1280, .height = 720};
    assert_ok(calibration_apply(&(CalibrationSettings){FILES(matrix, lens)}, pair, NULL, &err));
    assert_same_camera(pair, sample_rig);
    assert_refused(READ(FILES(matrix, matrix, lens)), "no distortion beside it");

    const char *sides =
        edited(edited(SAMPLE("orb-slam.yaml"), "Camera1", "left"), "Camera2", "right");
    assert_ok(
        READ(FILES(edited(sides, "Stereo.T_c1_c2",
                          "body_T_cam0: [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0]\nbody_T_cam1"))));
    assert_sample_rig();
}

static void kalibr_cameras_may_have_other_names(void **state)
{
    const char *chain = SAMPLE("kalibr.yaml");
    const char *named = edited(edited(chain, "cam0", "port"), "cam1", "starboard");
    assert_ok(READ(FILES(named), .cameras = TEXTS("port", "starboard")));
    assert_sample_rig();
    assert_ok(READ(FILES(edited(edited(chain, "\n", "\n  "), "cam0:", "rig:\n  cam0:"))));
    assert_sample_rig();
    const char *later =
        edited(edited(edited(chain, "cam2", "cam11"), "cam1:", "cam10:"), "cam0", "cam9");
    assert_ok(READ(FILES(later)));
    assert_sample_rig();
    assert_refused(READ(FILES(edited(later, "cam9", "cam8"))), "or the camera before it");
}

/* What cv::stereoRectify gives is in the board's unit, whatever names it is saved under. */
static void only_ros_projections_are_in_metres(void **state)
{
    const char *own[2] = {SAMPLE("ros-left.yaml"), SAMPLE("ros-right.yaml")};
    for (int i = 0; i < 2; i++) own[i] = edited(own[i], "distortion_model", "remark");
    assert_refused(READ(FILES(own[0], own[1])), "has no unit");
    const char *both = test_scratch_file(
        "both.yaml", "distortion_model: plumb_bob\n"
                     "left: &left {K: [700, 0, 640, 0, 700, 360, 0, 0, 1], D: [0, 0, 0, 0],\n"
                     "  R: [0, 0, 0], P: [700, 0, 640, 0, 0, 700, 360, 0, 0, 0, 1, 0]}\n"
                     "right: {<<: *left, P: [700, 0, 640, -1050, 0, 700, 360, 0, 0, 0, 1, 0]}\n");
    assert_refused(READ(FILES(both)), "baseline of 1.5 has no unit");
}

static void a_scale_is_never_guessed(void **state)
{
    const char *xml = SAMPLE("opencv.xml");
    assert_refused(READ(FILES(xml)), "has no unit");
    assert_refused(READ(FILES(xml), .baseline_unit = "furlong"), "not m, cm, mm");
    assert_refused(READ(FILES(xml), .baseline_unit = "-1"), "not m, cm, mm");
    assert_refused(READ(FILES(xml), .baseline_unit = "mm", .baseline = 0.1), "not both");
    assert_ok(READ(FILES(xml), .baseline = 0.1200208315));
    assert_sample_rig();

    const char *in_mm = edited(SAMPLE("kitti-bare.txt"), "-72", "-72000");
    assert_refused(READ_AT(1200, 360, FILES(in_mm)), "120 m is probably in the wrong unit");
    assert_ok(READ_AT(1200, 360, FILES(in_mm), .baseline_unit = "mm"));
    assert_near(pair[0].baseline, 0.12, 1e-12);
}

static void swapped_or_coincident_cameras_are_refused(void **state)
{
    const char *left = SAMPLE("ros-left.yaml"), *right = SAMPLE("ros-right.yaml");
    assert_refused(READ(FILES(right, left)), "swap_cameras");
    assert_ok(READ(FILES(right, left), .swap_cameras = true));
    assert_near(pair[0].fx, 700, 0);
    assert_refused(READ(FILES(left, left)), "baseline is zero");
    assert_refused(READ(FILES(SAMPLE("euroc-left.yaml"), SAMPLE("euroc-left.yaml"))),
                   "baseline is zero");
    assert_refused(READ(FILES(edited(SAMPLE("zed.conf"), "TZ=2", "TZ=500"))), "not side by side");
}

static void another_size_needs_a_key(void **state)
{
    const char *chain = SAMPLE("kalibr.yaml");
    assert_refused(READ_AT(640, 360, FILES(chain)), "1280x720, but the images are 640x360");
    assert_refused(READ_AT(2560, 720, FILES(chain)), "side-by-side");
    assert_refused(READ(FILES(edited(chain, "1280, 720", "720, 1280"))),
                   "calibration_size: 1280x720");
    assert_ok(READ_AT(640, 360, FILES(chain), .fit = FIT_SCALE));
    assert_near(pair[0].fx, 350, 1e-9);
    assert_near(pair[0].cx, 320.75, 1e-9); /* 642 is 642.5 from the edge */
    assert_ok(READ_AT(640, 360, FILES(chain), .fit = FIT_CROP));
    assert_near(pair[0].fx, 700, 0);
    assert_near(pair[0].cy, 178, 0);

    const char *sizeless = SAMPLE("kitti.txt");
    assert_refused(READ_AT(600, 180, FILES(sizeless)), "calibration_size");
    assert_refused(READ_AT(1920, 1080, FILES(sizeless)), "calibration_size");
    assert_refused(READ_AT(1440, 432, FILES(sizeless)), "calibration_size");
    assert_refused(READ_AT(600, 180, FILES(sizeless), .fit = FIT_SCALE), "calibration_size");
    assert_ok(READ_AT(600, 180, FILES(sizeless), .fit = FIT_SCALE, .size = {1200, 360}));
    assert_near(pair[0].fx, 300, 0);
    assert_true(pair[0].rectified);
}

static void a_zed_file_is_read_at_the_images_size(void **state)
{
    const char *zed = SAMPLE("zed.conf");
    assert_ok(READ_AT(672, 376, FILES(zed)));
    assert_near(pair[1].fx, 351, 0);
    assert_ok(READ_AT(3840, 2160, FILES(edited(zed, "_VGA", "_4k"))));
    assert_near(pair[1].fx, 351, 0);
    assert_refused(READ_AT(640, 360, FILES(zed)), "1280x720, 672x376, but not of 640x360");
    assert_ok(READ_AT(640, 360, FILES(zed), .size = {1280, 720}, .fit = FIT_SCALE));

    assert_ok(READ(FILES(edited(zed, "[STEREO]",
                                "[LEFT_DISTO]\nk1=1\nk2=2\np1=0\nk4=4\n"
                                "[RIGHT_DISTO]\nk1=0.1\nk2=0\nk3=0\nk4=0.4\n[STEREO]"))));
    assert_near(pair[0].distortion[5], 4, 0);
    assert_int_equal(pair[1].lens, SACCADE_LENS_EQUIDISTANT);
    assert_near(pair[1].distortion[3], 0.4, 0);
}

static void four_unnamed_coefficients_need_a_key(void **state)
{
    const char *file = edited(SAMPLE("nested.json"), ", 0.0]]}", "]]}");
    assert_refused(READ(FILES(file), .baseline_unit = "mm"), "lens: equidistant");
    assert_ok(READ(FILES(file), .baseline_unit = "mm", .lens = LENS_EQUIDISTANT));
    assert_int_equal(pair[1].lens, SACCADE_LENS_EQUIDISTANT);
    assert_ok(READ(FILES(file), .baseline_unit = "mm", .lens = LENS_RADIAL_TANGENTIAL));
    assert_sample_rig();
    assert_refused(READ(FILES(SAMPLE("kalibr.yaml")), .lens = LENS_EQUIDISTANT), "says otherwise");
}

static void one_camera_needs_no_baseline(void **state)
{
    SaccadeCamera camera = {.width = 1280, .height = 720};
    assert_ok(calibration_apply(&(CalibrationSettings){FILES(SAMPLE("opencv.xml"))}, &camera, NULL,
                                &err));
    assert_same_camera(&camera, &sample_rig[0]);
    const CalibrationSettings second = {FILES(SAMPLE("kalibr.yaml")), .cameras = TEXTS("cam1")};
    assert_ok(calibration_apply(&second, &camera, NULL, &err));
    assert_same_camera(&camera, &sample_rig[1]);
    const CalibrationSettings right = {FILES(SAMPLE("zed.conf")), .lone_eye_is_right = true};
    assert_ok(calibration_apply(&right, &camera, NULL, &err));
    assert_same_camera(&camera, &sample_rig[1]);
}

static void ros_regions_and_binning_are_applied(void **state)
{
    const char *region = edited(SAMPLE("echo-left.yaml"), "0\n  height: 0\n  width: 0",
                                "40\n  height: 640\n  width: 1200");
    const char *binned = edited(region, "binning_x: 0\nbinning_y: 0", "binning_x: 2\nbinning_y: 2");
    SaccadeCamera camera = {.width = 600, .height = 320};
    assert_ok(calibration_apply(&(CalibrationSettings){FILES(binned)}, &camera, NULL, &err));
    assert_near(camera.fy, 350.5, 0);
    assert_near(camera.cy, 158.75, 0);
}

static void each_mistake_is_named(void **state)
{
    static const struct {
        const char *file, *before, *after, *words;
    } mistakes[] = {
        {SAMPLE("kalibr.yaml"), "radtan", "fov", "kalibr.yaml:4: distortion_model 'fov' is not"},
        {SAMPLE("kalibr.yaml"), "T_cn_cnm1", "T", "T_cn_cnm1 is missing"},
        {SAMPLE("kalibr.yaml"), "0.999787509", "0.9", "holds no rotation"},
        {SAMPLE("kalibr.yaml"), "702, 703", "702, .nan", ":9: intrinsics holds '.nan'"},
        {SAMPLE("kalibr.yaml"), "702, 703", "0.55, 0.98", "cannot be in pixels"},
        {SAMPLE("kalibr.yaml"), "637", "-34", "principal point"},
        {SAMPLE("kalibr.yaml"), "[1280, 720]", "[1280]", "resolution has 1 numbers, not 2"},
        {SAMPLE("nested.json"), "700.0, 0.0", "700.0, 9.0", "skew"},
        {SAMPLE("nested.json"), "642.0], [0.0, 701.0, 358.0], [0.0, 0.0",
         "0], [0, 701, 0], [642, 358", "transpose"},
        {SAMPLE("nested.json"), "-0.002, 0.0", "-0.002, 0, 0, 0, 0, 0.1", "thin-prism"},
        {SAMPLE("nested.json"), "\"dist\"", "\"xi\": 1.2, \"dist\"", "omnidirectional"},
        {SAMPLE("nested.json"), "\"dist\"", "\"lens\"", "no distortion beside it"},
        {SAMPLE("nested.json"), "\"board\"", "\"K1\": [1, 2], \"board\"", "disagrees with mtx"},
        {SAMPLE("opencv.xml"), "</T>", "", "broken XML"},
        {SAMPLE("opencv.xml"), "<opencv_storage>", "<!DOCTYPE a><opencv_storage>", "DOCTYPE"},
        {SAMPLE("zed.conf"), "k1=-0.2\n", "k1=-0,2\n", "zed.conf:6: k1 holds '-0,2'"},
        {SAMPLE("zed.conf"), "Baseline=120", "", "Baseline is missing"},
        {SAMPLE("zed.conf"), "TY=1", "TY=1\nTY=2", "given twice"},
        {SAMPLE("kitti-bare.txt"), " -72", "", "has 23 numbers"},
        {SAMPLE("ros-left.yaml"), "700, 0, 642, 0, 701", "0, 0, 0, 0, 0", "not been calibrated"},
    };
    for (int i = 0; i < COUNT_OF(mistakes); i++)
        assert_refused(READ(FILES(edited(mistakes[i].file, mistakes[i].before, mistakes[i].after)),
                            .baseline = 0.12),
                       mistakes[i].words);
}

static void the_wrong_files_are_named(void **state)
{
    const char *chain = SAMPLE("kalibr.yaml");
    assert_refused(READ(FILES(SAMPLE("intrinsics.yml"))), "R and T are missing");
    assert_refused(READ(FILES(SAMPLE("extrinsics.yml"))), "no camera matrix");
    assert_refused(READ(FILES(SAMPLE("ros-left.yaml"))), "describes one camera");
    assert_refused(READ(FILES(chain, SAMPLE("zed.conf"))), "files of one calibration");
    assert_refused(READ(FILES(chain), .cameras = TEXTS("cam1", "cam2")), "'omni' is not supported");
    assert_refused(READ(FILES(chain), .cameras = TEXTS("0", "cam7")), "only: cam0, cam1, cam2");
    assert_refused(READ(FILES(test_scratch_file("SN1.conf", "Redirecting..."))), "download failed");
    assert_refused(READ(FILES(test_scratch_file("SN2.conf", "<html><br>404"))), "download failed");
    assert_refused(READ(FILES(test_scratch_file("empty.yaml", "# soon\n"))), "is empty");
    assert_refused(READ(.baseline = 0), "has no calibration");
}

static void aliases_cannot_make_a_small_file_endless(void **state)
{
    static char text[1 << 16];
    char *end = text;
    for (int level = 0; level < 4; level++) {
        end += sprintf(end, "map%d: &m%d\n", level, level);
        for (int key = 0; key < 250; key++)
            end += level ? sprintf(end, "  key%d: *m%d\n", key, level - 1)
                         : sprintf(end, "  key%d: 0\n", key);
    }
    assert_refused(READ(FILES(test_scratch_file("aliases.yaml", text))), "past the limit");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_gives_the_same_rig_however_it_was_saved),
        cmocka_unit_test(kitti_projections_are_a_rectified_pair),
        cmocka_unit_test(raw_kitti_images_never_get_the_rectified_cameras),
        cmocka_unit_test(opencv_files_are_read_as_opencv_reads_them),
        cmocka_unit_test(a_camera_may_be_spelt_out),
        cmocka_unit_test(one_camera_and_a_baseline_are_a_rectified_pair),
        cmocka_unit_test(poses_that_vins_only_starts_from_are_refused),
        cmocka_unit_test(settings_that_rectify_give_the_raw_pair),
        cmocka_unit_test(keys_find_their_camera_across_files_and_labels),
        cmocka_unit_test(kalibr_cameras_may_have_other_names),
        cmocka_unit_test(only_ros_projections_are_in_metres),
        cmocka_unit_test(a_scale_is_never_guessed),
        cmocka_unit_test(swapped_or_coincident_cameras_are_refused),
        cmocka_unit_test(another_size_needs_a_key),
        cmocka_unit_test(a_zed_file_is_read_at_the_images_size),
        cmocka_unit_test(four_unnamed_coefficients_need_a_key),
        cmocka_unit_test(one_camera_needs_no_baseline),
        cmocka_unit_test(ros_regions_and_binning_are_applied),
        cmocka_unit_test(each_mistake_is_named),
        cmocka_unit_test(the_wrong_files_are_named),
        cmocka_unit_test(aliases_cannot_make_a_small_file_endless),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
