/* Stereo's settings and outputs, on scenes whose answer is known. */
#include "stereo_scenes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 240, HEIGHT = 64 };

static const Box middle = {100, 0, 100, HEIGHT};

static Pair wall_at(double disparity)
{
    const Surface wall = backdrop(disparity, 3, 1);
    return draw_pair(WIDTH, HEIGHT, &wall, 1, 2);
}

static void every_part_of_the_range_is_found(void **state)
{
    /* min_disparity, disparities, the truth */
    static const int cases[][3] = {{0, 64, 0},    {0, 64, 63},    {0, 37, 36},     {0, 1, 0},
                                   {0, 128, 127}, {0, 512, 511},  {0, 300, 256},   {-20, 48, -20},
                                   {-20, 48, -7}, {100, 20, 100}, {1000, 30, 1017}};
    for (int i = 0; i < COUNT_OF(cases); i++)
        for (int step = 1; step <= 2; step++) {
            const int truth = cases[i][2];
            const Surface wall = backdrop(truth, 2, 1);
            Pair pair = draw_pair(abs(truth) + 141, 33, &wall, 1, 1);
            pair.settings.min_disparity = cases[i][0];
            pair.settings.disparities = cases[i][1];
            pair.settings.step = step;
            assert_between(share_of_pair(&pair, (Box){truth + 30, 0, 100, 33}, truth, 0.25), 98,
                           100);
            pair_free(&pair);
        }
}

static void fractions_are_measured_unless_turned_off(void **state)
{
    for (int eighths = 0; eighths < 8; eighths++) {
        const double truth = 20 + eighths / 8.0;
        Pair pair = wall_at(truth);
        assert_between(share_of_pair(&pair, middle, truth, 0.25), 90, 100);
        pair.settings.subpixel = false;
        assert_between(share_of_pair(&pair, middle, 20, 0) + share_of_pair(&pair, middle, 21, 0),
                       99, 100.001);
        pair_free(&pair);
    }
}

static void the_left_band_has_depth_only_where_a_match_exists(void **state)
{
    Pair pair = wall_at(40);
    Answer answer;
    match_pair(&answer, &pair);
    assert_between(share_known(&answer, (Box){0, 0, 40, HEIGHT}), 0, 0);
    assert_between(share_within(&answer, (Box){46, 0, 82, HEIGHT}, 40, 0.5), 99, 100);
    answer_free(&answer);
    pair_free(&pair);
}

/* Cameras that turn inwards lose a band on the right, and can see beyond the far end too. */
static void negative_disparities_invent_no_depth(void **state)
{
    for (int disparity = -34; disparity <= -20; disparity++) {
        const Surface wall = backdrop(disparity, 5, 1);
        Pair pair = draw_pair(WIDTH, HEIGHT, &wall, 1, 2);
        pair.settings.min_disparity = -32;
        pair.settings.disparities = 64;
        const int seen = disparity < -32 ? 0 : WIDTH + disparity;
        assert_between(share_of_pair(&pair, (Box){seen, 0, WIDTH - seen, HEIGHT}, 0, INFINITY), 0,
                       0.5);
        pair_free(&pair);
    }
}

static void black_pixels_are_pixels(void **state)
{
    Surface wall = backdrop(17, 2, 1);
    wall.mean = -10; /* most pixels are 0 */
    Pair pair = draw_pair(WIDTH, HEIGHT, &wall, 1, 0);
    assert_between(share_of_pair(&pair, middle, 17, 0.5), 99, 100);
    pair_free(&pair);
}

static void the_eyes_may_differ_in_exposure(void **state)
{
    Pair pair = wall_at(17);
    for (size_t i = 0; i < image_bytes(&pair.eyes[1]); i++) {
        uint8_t *sample = (uint8_t *)pair.eyes[1].data + i;
        *sample = (uint8_t)(*sample / 2 + 100);
    }
    assert_between(share_of_pair(&pair, middle, 17, 0.5), 99, 100);
    pair_free(&pair);
}

/* Blacks out the top rows, and a box, of one eye. */
static Image blank_out(Image *eye, Box box)
{
    Image mask = pattern_image(PATTERN_WHITE, WIDTH, HEIGHT, SACCADE_GREY8, 0, 0);
    for (int y = 0; y < HEIGHT; y++) {
        const int first = y < 10 ? 0 : box.x;
        const size_t count = y < 10 ? WIDTH : (size_t)box.width;
        memset(IMAGE_ROW(char, mask, y) + first, 0, count);
        memset(IMAGE_ROW(char, *eye, y) + first, 0, count);
    }
    return mask;
}

static void empty_borders_give_no_depth(void **state)
{
    Pair pair = wall_at(20);
    Image left = blank_out(&pair.eyes[0], (Box){.x = 210, .width = 30});
    Image right = blank_out(&pair.eyes[1], (Box){.x = 0, .width = 50});
    pair.settings.left_valid = &left;
    pair.settings.right_valid = &right;
    Answer answer;
    match_pair(&answer, &pair);
    assert_between(share_known(&answer, (Box){0, 0, WIDTH, 10}), 0, 0);
    assert_between(share_known(&answer, (Box){210, 0, 30, HEIGHT}), 0, 0);
    assert_between(share_known(&answer, (Box){0, 0, 70, HEIGHT}), 0, 0);
    assert_between(share_within(&answer, (Box){78, 14, 128, HEIGHT - 14}, 20, 0.5), 99, 100);
    answer_free(&answer);
    image_free(&left);
    image_free(&right);
    pair_free(&pair);
}

static Pair widened(const Pair *narrow, int gain, int offset)
{
    Pair wide = {.settings = narrow->settings};
    wide.settings.format = SACCADE_GREY16;
    for (int eye = 0; eye < 2; eye++) {
        assert_ok(image_alloc(&wide.eyes[eye], WIDTH, HEIGHT, SACCADE_GREY16, &err));
        for (int y = 0; y < HEIGHT; y++)
            for (int x = 0; x < WIDTH; x++) IMAGE_ROW(uint16_t, wide.eyes[eye], y)
        [x] = (uint16_t)(IMAGE_ROW(uint8_t, narrow->eyes[eye], y)[x] * gain + offset);
    }
    return wide;
}

static void sixteen_bits_work_wherever_the_signal_lies(void **state)
{
    static const int scales[][2] = {{257, 0}, {16, 0}, {4, 0}, {1, 0}, {1, 30000}, {2, 65000}};
    Pair narrow = wall_at(17.5);
    Answer expected;
    match_pair(&expected, &narrow);
    for (int i = 0; i < COUNT_OF(scales); i++) {
        Pair wide = widened(&narrow, scales[i][0], scales[i][1]);
        Answer answer;
        match_pair(&answer, &wide);
        assert_between(share_within(&answer, middle, 17.5, 0.5), 99, 100);
        for (int y = 0; y < HEIGHT && scales[i][0] == 257; y++)
            assert_memory_equal(IMAGE_ROW(float, answer.images.disparity, y),
                                IMAGE_ROW(float, expected.images.disparity, y),
                                WIDTH * sizeof(float));
        answer_free(&answer);
        pair_free(&wide);
    }
    answer_free(&expected);
    pair_free(&narrow);
}

static void a_lamp_does_not_hide_faint_texture(void **state)
{
    Pair narrow = wall_at(17);
    Pair wide = widened(&narrow, 1, 0);
    for (int eye = 0; eye < 2; eye++)
        for (int y = 0; y < HEIGHT / 2; y++)
            memset(IMAGE_ROW(uint16_t, wide.eyes[eye], y) + 50 - 17 * eye, UINT8_MAX,
                   30 * sizeof(uint16_t));
    assert_between(share_of_pair(&wide, middle, 17, 0.5), 99, 100);
    pair_free(&wide);
    pair_free(&narrow);
}

static void assert_depth_is(double disparity, float max_depth, float metres, int millimetres)
{
    Pair pair = wall_at(disparity);
    pair.settings.subpixel = false;
    pair.settings.min_disparity = -8;
    pair.settings.max_depth = max_depth;
    Answer answer;
    match_pair(&answer, &pair);
    const StereoOutputs *out = &answer.images;
    const float depth = IMAGE_ROW(float, out->depth, 30)[150];
    assert_true(isnan(metres) ? isnan(depth) : depth == metres);
    assert_int_equal(IMAGE_ROW(uint16_t, out->depth_mm, 30)[150], millimetres);
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++) {
            const bool unknown = isnan(IMAGE_ROW(float, out->disparity, y)[x]);
            assert_int_equal(unknown, IMAGE_ROW(uint8_t, out->confidence, y)[x] == 0);
            if (unknown)
                assert_true(isnan(IMAGE_ROW(float, out->depth, y)[x]) &&
                            !IMAGE_ROW(uint16_t, out->depth_mm, y)[x]);
        }
    answer_free(&answer);
    pair_free(&pair);
}

static void depth_follows_ros(void **state)
{
    assert_depth_is(40, 0, 2.5F, 2500);
    assert_depth_is(6, 0, 100.0F / 6, 16667);
    assert_depth_is(1, 0, 100, 0); /* too far for 16 bits */
    assert_depth_is(0, 0, INFINITY, 0);
    assert_depth_is(10, 9.9F, INFINITY, 0);
    assert_depth_is(-5, 0, NAN, 0); /* behind the camera */
}

/* The other filters are off, so that each shows by itself. */
static void loosen(StereoSettings *settings)
{
    settings->disparities = 64;
    settings->uniqueness = 0;
    settings->lr_tolerance = -1;
    settings->min_confidence = 0;
    settings->speckle_filter = false;
}

static void the_left_right_check_drops_what_one_eye_cannot_see(void **state)
{
    const Surface scene[] = {backdrop(10, 2, 1), obstacle((Box){140, 0, 60, HEIGHT}, 40, 2, 2)};
    const Box hidden = {113, 0, 24, HEIGHT};
    Pair pair = draw_pair(WIDTH, HEIGHT, scene, 2, 2);
    loosen(&pair.settings);
    assert_between(share_of_pair(&pair, hidden, 0, INFINITY), 70, 100);
    pair.settings.lr_tolerance = 128;
    assert_between(share_of_pair(&pair, hidden, 0, INFINITY), 70, 100);
    pair.settings.lr_tolerance = 1;
    assert_between(share_of_pair(&pair, hidden, 0, INFINITY), 0, 10);
    pair_free(&pair);
}

static void each_filter_drops_chance_matches_and_keeps_real_ones(void **state)
{
    Pair pairs[2] = {wall_at(500), wall_at(20)};
    for (int filter = 0; filter < 4; filter++) {
        for (int i = 0; i < 2; i++) {
            loosen(&pairs[i].settings);
            pairs[i].settings.uniqueness = filter == 1 ? 50 : 0;
            pairs[i].settings.min_confidence = filter == 2 ? 160 : 0;
            pairs[i].settings.speckle_filter = filter == 3;
        }
        assert_between(share_of_pair(&pairs[0], middle, 0, INFINITY), filter ? 0 : 70,
                       filter ? 5 : 100);
        assert_between(share_of_pair(&pairs[1], middle, 20, 0.5), 99, 100);
    }
    for (int i = 0; i < 2; i++) pair_free(&pairs[i]);
}

static void the_penalties_carry_a_surface_through_noise(void **state)
{
    Surface wall = backdrop(20, 3, 1);
    wall.contrast = 25;
    Pair pair = draw_pair(WIDTH, HEIGHT, &wall, 1, 9);
    loosen(&pair.settings);
    const double with_both = share_of_pair(&pair, middle, 20, 1);
    pair.settings.p1 = 0;
    const double with_p2 = share_of_pair(&pair, middle, 20, 1);
    pair.settings.p2 = 0;
    assert_between(with_both, 90, 100);
    assert_between(with_p2, share_of_pair(&pair, middle, 20, 1) + 5, with_both - 1);
    pair_free(&pair);
}

static void mistakes_are_refused(void **state)
{
    Rig rig;
    rig_open(&rig, BACKEND_AUTO);
    const StereoKernels *kernels = rig.stream.kernels->stereo;
    const StereoSettings good = stereo_defaults(32, 8, SACCADE_GREY8);
    StereoSettings bad = good;
    bad.disparities = 513;
    assert_refused(kernels->create(&rig.stream, &bad, &err),
                   "disparities is 513, and must be 1 to 512");
    bad = good;
    bad.p1 = good.p2 + 1;
    assert_refused(kernels->create(&rig.stream, &bad, &err), "p1 is");
    bad = good;
    bad.format = SACCADE_RGB8;
    assert_refused(kernels->create(&rig.stream, &bad, &err), "needs grey images");

    Stereo *stereo = NULL;
    assert_ok(stereo = kernels->create(&rig.stream, &good, &err));
    const Image eye = rig_pattern(&rig, PATTERN_NOISE, 32, 8, SACCADE_GREY8, 1, 0);
    const Image wider = rig_pattern(&rig, PATTERN_NOISE, 33, 8, SACCADE_GREY8, 1, 0);
    const StereoOutputs outputs = all_stereo_outputs(&rig, 32, 8);
    assert_refused(kernels->run(stereo, &eye, &wider, &(StereoOutputs){0}, &err),
                   "right image is 33x8");
    assert_refused(kernels->run(stereo, &eye, &eye, &outputs, &err), "baseline");
    rig_close(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_part_of_the_range_is_found),
        cmocka_unit_test(fractions_are_measured_unless_turned_off),
        cmocka_unit_test(the_left_band_has_depth_only_where_a_match_exists),
        cmocka_unit_test(negative_disparities_invent_no_depth),
        cmocka_unit_test(black_pixels_are_pixels),
        cmocka_unit_test(the_eyes_may_differ_in_exposure),
        cmocka_unit_test(empty_borders_give_no_depth),
        cmocka_unit_test(sixteen_bits_work_wherever_the_signal_lies),
        cmocka_unit_test(a_lamp_does_not_hide_faint_texture),
        cmocka_unit_test(depth_follows_ros),
        cmocka_unit_test(the_left_right_check_drops_what_one_eye_cannot_see),
        cmocka_unit_test(each_filter_drops_chance_matches_and_keeps_real_ones),
        cmocka_unit_test(the_penalties_carry_a_surface_through_noise),
        cmocka_unit_test(mistakes_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
