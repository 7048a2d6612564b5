#include "base/random.h"
#include "cuda/lens.h"
#include "pipeline/calibration/pose.h"
#include "pipeline/calibration/rectification.h"
#include "samples.h"

#include <math.h>

static const double points[][3] = {
    {0, 0, 2}, {-0.9, -0.5, 1.5}, {3, 1.6, 5}, {0.1, 0.15, 0.5}, {-20, 9, 40}};

/* Where OpenCV's projectPoints and fisheye::projectPoints put them in the sample rig's two eyes. */
static const double pixels[2][COUNT_OF(points)][2][2] = {
    {{{642.000000, 358.000000}, {581.016487, 356.299640}},
     {{255.524919, 143.682087}, {196.469117, 143.502281}},
     {{1026.261929, 563.902361}, {993.981229, 564.178799}},
     {{778.268300, 563.058973}, {595.246570, 562.817347}},
     {{310.183806, 507.551672}, {291.156280, 503.504871}}},
    {{{642.000000, 358.000000}, {581.097181, 356.315474}},
     {{298.143932, 166.695950}, {250.708994, 171.484491}},
     {{986.887189, 542.202605}, {958.769195, 545.005979}},
     {{773.245085, 555.148867}, {596.147906, 557.702995}},
     {{336.940219, 495.473011}, {317.511695, 492.751825}}},
};

static bool move_pixel(const SaccadeCamera *from, const SaccadeCamera *to, const double pixel[2],
                       double moved[2])
{
    const Lens from_lens = lens_of(from), to_lens = lens_of(to);
    const Pose turn = pose_between(from, to);
    double ray[3];
    if (!lens_unproject(&from_lens, pixel, ray)) return false;
    pose_rotate(&turn, ray, ray);
    return lens_project(&to_lens, ray, moved);
}

/* Gives the point in the rig's frame. */
static void triangulate(const SaccadeCamera *ideal, const double left[2], const double right[2],
                        double point[3])
{
    assert_near(left[1], right[1], 1e-4);
    point[2] = ideal->fx * ideal->baseline / (left[0] - right[0]);
    point[0] = (left[0] - ideal->cx) * point[2] / ideal->fx;
    point[1] = (left[1] - ideal->cy) * point[2] / ideal->fy;
    const Pose to_rig = pose_of_camera(ideal);
    pose_rotate(&to_rig, point, point);
    for (int axis = 0; axis < 3; axis++) point[axis] += to_rig.translation[axis];
}

static void rows_correspond_and_disparity_gives_the_true_point(void **state)
{
    for (int fisheye = 0; fisheye < 2; fisheye++) {
        SaccadeCamera raw[2] = {sample_rig[0], sample_rig[1]}, ideal[2];
        if (fisheye) raw[0].lens = raw[1].lens = SACCADE_LENS_EQUIDISTANT;
        assert_ok(rectify_cameras(raw, &(View){0}, ideal, &err));
        for (int i = 0; i < COUNT_OF(points); i++) {
            double left[2] = {0}, right[2] = {0}, point[3];
            assert_true(move_pixel(&raw[0], &ideal[0], pixels[fisheye][i][0], left));
            assert_true(move_pixel(&raw[1], &ideal[1], pixels[fisheye][i][1], right));
            triangulate(ideal, left, right, point);
            for (int axis = 0; axis < 3; axis++)
                assert_near(point[axis], points[i][axis], 1e-5 * points[i][2]);
        }
    }
}

/* The same points and pixels, with x and y exchanged in both: a rig that is stood on its end. */
static void one_camera_may_be_above_the_other(void **state)
{
    static const int other[3] = {1, 0, 2};
    SaccadeCamera raw[2], ideal[2];
    for (int eye = 0; eye < 2; eye++) {
        const SaccadeCamera *was = &sample_rig[eye];
        const double *k = was->distortion;
        raw[eye] = (SaccadeCamera){.width = was->height,
                                   .height = was->width,
                                   .lens = was->lens,
                                   .fx = was->fy,
                                   .fy = was->fx,
                                   .cx = was->cy,
                                   .cy = was->cx,
                                   .distortion = {k[0], k[1], k[3], k[2]}};
        for (int i = 0; i < 9; i++)
            raw[eye].rotation[i] = was->rotation[3 * other[i / 3] + other[i % 3]];
        for (int i = 0; i < 3; i++) raw[eye].translation[i] = was->translation[other[i]];
    }
    for (int first = 0; first < 2; first++) {
        const SaccadeCamera pair[2] = {raw[first], raw[!first]};
        assert_ok(rectify_cameras(pair, &(View){0}, ideal, &err));
        assert_true(ideal->width == 1280 && ideal->height == 720);
        for (int i = 0; i < COUNT_OF(points); i++) {
            double seen[2][2] = {0}, point[3];
            for (int eye = 0; eye < 2; eye++) {
                const double *pixel = pixels[0][i][eye ^ first];
                assert_true(
                    move_pixel(&pair[eye], &ideal[eye], (double[]){pixel[1], pixel[0]}, seen[eye]));
            }
            triangulate(ideal, seen[0], seen[1], point);
            for (int axis = 0; axis < 3; axis++)
                assert_near(point[other[axis]], points[i][axis], 1e-5 * points[i][2]);
        }
    }
}

/* How close the ideal image's edge comes to the raw one's, in pixels; negative if it leaves it. */
static double margin(const SaccadeCamera *raw, const SaccadeCamera *ideal)
{
    const double right = ideal->width - 1.0, bottom = ideal->height - 1.0;
    double least = INFINITY;
    for (int i = 0; i < 4 * 20; i++) {
        const double along = (i >> 2) / 19.0, across = i & 1;
        const double pixel[2] = {right * (i & 2 ? along : across),
                                 bottom * (i & 2 ? across : along)};
        double at[2];
        if (!move_pixel(ideal, raw, pixel, at)) return -INFINITY;
        least = fmin(
            least, fmin(fmin(at[0], raw->width - 1 - at[0]), fmin(at[1], raw->height - 1 - at[1])));
    }
    return least;
}

static void the_view_is_the_widest_without_blank_pixels(void **state)
{
    uint64_t seed = 1;
    for (int round = 0; round < 30; round++) {
        SaccadeCamera raw[2] = {sample_rig[0], sample_rig[1]}, ideal[2];
        double turn[3];
        for (int i = 0; i < 3; i++) turn[i] = random_between(&seed, -0.1, 0.1);
        if (round % 5 == 0) turn[2] += M_PI; /* mounted upside down */
        Pose pose = pose_from_rotation_vector(turn);
        for (int i = 0; i < 3; i++)
            pose.translation[i] = random_between(&seed, -0.01, 0.01) + 0.1 * !i;
        pose_place_camera(&raw[1], pose);
        raw[0].distortion[0] = random_between(&seed, -0.2, 0.2);
        assert_ok(rectify_cameras(raw, &(View){0}, ideal, &err));
        assert_near(fmin(margin(&raw[0], &ideal[0]), margin(&raw[1], &ideal[1])), 1, 1);
    }
}

static double degrees_across(const SaccadeCamera *ideal)
{
    return atan(ideal->width / 2.0 / ideal->fx) * 360 / M_PI;
}

static void a_fisheye_gets_a_useful_view_or_the_one_asked_for(void **state)
{
    SaccadeCamera raw = {.width = 848,
                         .height = 800,
                         .lens = SACCADE_LENS_EQUIDISTANT,
                         .fx = 240,
                         .fy = 240,
                         .cx = 420,
                         .cy = 400},
                  ideal;
    pose_place_camera(&raw, POSE_IDENTITY);
    assert_ok(undistort_camera(&raw, &(View){0}, &ideal, &err));
    assert_near(degrees_across(&ideal), 110, 1e-4);
    assert_ok(undistort_camera(&raw, &(View){{400, 100}, 150}, &ideal, &err));
    assert_int_equal(ideal.height, 100);
    assert_near(degrees_across(&ideal), 150, 1e-9);
}

static void what_is_ideal_already_stays_as_it_is(void **state)
{
    SaccadeCamera once[2], twice[2];
    assert_ok(rectify_cameras(sample_rig, &(View){0}, once, &err));
    assert_ok(rectify_cameras(once, &(View){0}, twice, &err));
    assert_memory_equal(once, twice, sizeof once);
    assert_ok(undistort_camera(once, &(View){0}, twice, &err));
    assert_memory_equal(once, twice, sizeof once[0]);

    once[0].rectified = once[1].rectified = 0;
    once[1].cx += 30; /* rows correspond, but disparity would not be 0 at infinity */
    assert_ok(rectify_cameras(once, &(View){0}, twice, &err));
    assert_near(twice[0].cx, twice[1].cx, 0);
}

static void cameras_that_look_apart_are_refused(void **state)
{
    for (int step = 1; step <= 2; step++) {
        SaccadeCamera raw[2] = {sample_rig[0], sample_rig[1]}, ideal[2];
        Pose pose = pose_from_rotation_vector((double[]){0, step * M_PI / 2, 0});
        pose.translation[0] = 0.1;
        pose_place_camera(&raw[1], pose);
        assert_refused(rectify_cameras(raw, &(View){0}, ideal, &err), "hardly share a view");
    }
}

static void sines_and_cosines_agree_with_libm(void **state)
{
    for (int i = -63; i <= 63; i++) {
        double sine = 0, cosine = 0;
        sine_cosine(i / 10.0, &sine, &cosine);
        assert_near(sine, sin(i / 10.0), 1e-13);
        assert_near(cosine, cos(i / 10.0), 1e-13);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_correspond_and_disparity_gives_the_true_point),
        cmocka_unit_test(one_camera_may_be_above_the_other),
        cmocka_unit_test(the_view_is_the_widest_without_blank_pixels),
        cmocka_unit_test(a_fisheye_gets_a_useful_view_or_the_one_asked_for),
        cmocka_unit_test(what_is_ideal_already_stays_as_it_is),
        cmocka_unit_test(cameras_that_look_apart_are_refused),
        cmocka_unit_test(sines_and_cosines_agree_with_libm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
