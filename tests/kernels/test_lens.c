/* Lens models: against OpenCV's answers, against libm, and there and back. */
#include "base/random.h"
#include "cuda/lens.h"
#include "support/test.h"

#include <math.h>
#include <string.h>

static const struct {
    SaccadeLens model;
    double k[8];
    double pixels[2][2]; /* of the two rays below, from OpenCV's projectPoints and its fisheye's */
} known[] = {
    {SACCADE_LENS_RADIAL_TANGENTIAL,
     {-0.28340811, 0.07395907, 0.00019359, 1.76187114e-05},
     {{499.905569, 160.188745}, {117.818847, 426.045326}}},
    {SACCADE_LENS_RADIAL_TANGENTIAL,
     {0.5, -2.6, 0.0007, -0.0003, 1.5, 0.38, -2.4, 1.43},
     {{506.412446, 155.881187}, {68.526, 461.228432}}},
    {SACCADE_LENS_EQUIDISTANT,
     {-0.0137, 0.0207, -0.0128, 0.0025},
     {{499.09425, 160.715816}, {120.259968, 424.24917}}},
};
static const double rays[2][3] = {{0.3, -0.2, 1}, {-0.7, 0.5, 1.1}};

static Lens lens_with(SaccadeLens model, const double k[8])
{
    SaccadeCamera camera = {
        .lens = model, .fx = 458.654, .fy = 457.296, .cx = 367.215, .cy = 248.375};
    memcpy(camera.distortion, k, sizeof camera.distortion);
    return lens_of(&camera);
}

static void assert_near(double value, double wanted, double tolerance)
{
    if (!(fabs(value - wanted) <= tolerance)) test_fail("%.12g is not %.12g", value, wanted);
}

static void projection_agrees_with_opencv(void **state)
{
    for (int i = 0; i < COUNT_OF(known); i++)
        for (int ray = 0; ray < 2; ray++) {
            const Lens lens = lens_with(known[i].model, known[i].k);
            double pixel[2];
            assert_true(lens_project(&lens, rays[ray], pixel));
            assert_near(pixel[0], known[i].pixels[ray][0], 1e-5);
            assert_near(pixel[1], known[i].pixels[ray][1], 1e-5);
        }
}

static void every_pixel_comes_back(void **state)
{
    uint64_t random = 1;
    for (int i = 0; i < COUNT_OF(known); i++) {
        const Lens lens = lens_with(known[i].model, known[i].k);
        for (int trial = 0; trial < 2000; trial++) {
            const double pixel[2] = {trial ? random_between(&random, 0, 752) : lens.cx,
                                     trial ? random_between(&random, 0, 480) : lens.cy};
            double ray[3];
            double back[2] = {0};
            assert_true(lens_unproject(&lens, pixel, ray) && lens_project(&lens, ray, back));
            assert_near(hypot(back[0] - pixel[0], back[1] - pixel[1]), 0, 1e-5);
        }
    }
}

static void angles_agree_with_libm(void **state)
{
    for (int degrees = 0; degrees <= 180; degrees++) {
        const double angle = degrees * M_PI / 180;
        assert_near(lens_angle(3 * sin(angle), 3 * cos(angle)), angle, 1e-13);
    }
}

/* r (1 - r^2 / 3) peaks at r = 1, with 2/3, and is back at the centre by r = 1.73. */
static void rays_past_the_turn_are_refused(void **state)
{
    const Lens lens = lens_with(SACCADE_LENS_RADIAL_TANGENTIAL, (double[8]){-1.0 / 3});
    double pixel[2];
    double ray[3];
    assert_near(lens.reach, 1, 1e-3);
    assert_true(lens_project(&lens, (double[]){0.99, 0, 1}, pixel));
    assert_false(lens_project(&lens, (double[]){1.7, 0, 1}, pixel));
    assert_false(lens_project(&lens, (double[]){0.1, 0, -1}, pixel));
    assert_true(lens_unproject(&lens, (double[]){lens.cx + 0.66 * lens.fx, lens.cy}, ray));
    assert_true(ray[0] < 1);
    assert_false(lens_unproject(&lens, (double[]){lens.cx + 0.67 * lens.fx, lens.cy}, ray));
}

static void a_fisheye_sees_behind_itself(void **state)
{
    const Lens lens = lens_with(SACCADE_LENS_EQUIDISTANT, (double[8]){0});
    double pixel[2];
    double ray[3];
    assert_true(lens_project(&lens, (double[]){sin(1.8), 0, cos(1.8)}, pixel));
    assert_near(pixel[0], lens.cx + 1.8 * lens.fx, 1e-9);
    assert_true(lens_unproject(&lens, pixel, ray));
    assert_near(ray[2], cos(1.8), 1e-9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(projection_agrees_with_opencv),
        cmocka_unit_test(every_pixel_comes_back),
        cmocka_unit_test(angles_agree_with_libm),
        cmocka_unit_test(rays_past_the_turn_are_refused),
        cmocka_unit_test(a_fisheye_sees_behind_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
