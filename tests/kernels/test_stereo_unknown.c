/* What cannot be matched is unknown. */
#include "stereo_scenes.h"

#include <math.h>
#include <string.h>

enum { WIDTH = 320, HEIGHT = 160, FAR = 12 };

static const double grains[] = {1, 2, 3, 5};

static void assert_unknown(Pair pair)
{
    for (pair.settings.step = 1; pair.settings.step <= 2; pair.settings.step++)
        assert_between(share_answered(&pair), 0, 2);
    pair_free(&pair);
}

static void covered_lenses_and_blank_views_are_unknown(void **state)
{
    static const double greys[] = {0, 6, 128.5, 255};
    static const double noises[] = {0, 0.3, 2, 40};
    for (int i = 0; i < COUNT_OF(greys) * COUNT_OF(noises); i++) {
        const Surface blank = {.mean = greys[i / COUNT_OF(noises)], .grain = 1};
        assert_unknown(draw_pair(WIDTH, HEIGHT / 2, &blank, 1, noises[i % COUNT_OF(noises)]));
    }
}

/* An even ramp, or stripes along the rows, look the same at every disparity. */
static void views_that_do_not_change_along_a_row_are_unknown(void **state)
{
    for (int stripes = 0; stripes < 2; stripes++) {
        const Surface blank = {.grain = 1};
        Pair pair = draw_pair(256, HEIGHT / 2, &blank, 1, 0);
        for (int y = 0; y < HEIGHT / 2; y++)
            for (int x = 0; x < 256; x++) IMAGE_ROW(uint8_t, pair.eyes[0], y)
        [x] = IMAGE_ROW(uint8_t, pair.eyes[1], y)[x] = (uint8_t)(stripes ? y * y * 37 : x);
        assert_unknown(pair);
    }
}

/* As a lit, covered lens looks after a denoiser: both eyes have the same bands of grey. */
static void vignettes_are_unknown(void **state)
{
    static const double falls[] = {300, 2000, 16000}; /* squared pixels to a grey */
    for (int i = 0; i < 2 * COUNT_OF(falls); i++) {
        const Surface blank = {.grain = 1};
        Pair pair = draw_pair(WIDTH, HEIGHT, &blank, 1, 0);
        for (int eye = 0; eye < 2; eye++)
            for (int y = 0; y < HEIGHT; y++) {
                uint8_t *row = IMAGE_ROW(uint8_t, pair.eyes[eye], y);
                for (int x = 0; x < WIDTH; x++) {
                    const double radius = hypot(x - 160 + eye * (i % 2) * 9, y - 80);
                    row[x] = (uint8_t)(200 - radius * radius / falls[i / 2]);
                }
            }
        assert_unknown(pair);
    }
}

static void noise_that_both_sensors_share_is_unknown(void **state)
{
    const Surface fixed_pattern = {.mean = 20, .contrast = 2, .grain = 1};
    assert_unknown(draw_pair(WIDTH, HEIGHT, &fixed_pattern, 1, 2));
}

static void one_covered_lens_and_unrelated_views_are_unknown(void **state)
{
    for (int i = 0; i < 2 * COUNT_OF(grains); i++) {
        const Surface seen = backdrop(0, grains[i / 2], 1);
        const Surface other =
            i % 2 ? backdrop(0, grains[i / 2], 2) : (Surface){.mean = 6, .grain = 1};
        Pair pair = draw_pair(WIDTH, HEIGHT, &seen, 1, 2);
        Pair donor = draw_pair(WIDTH, HEIGHT, &other, 1, 2);
        const Image swapped = pair.eyes[1];
        pair.eyes[1] = donor.eyes[1];
        donor.eyes[1] = swapped;
        assert_unknown(pair);
        pair_free(&donor);
    }
}

static void surfaces_outside_the_range_are_unknown(void **state)
{
    /* min_disparity, disparities, the truth */
    static const int cases[][3] = {{0, 64, 65},   {0, 64, 67},  {0, 64, 72},
                                   {0, 64, 150},  {0, 50, 51},  {0, 50, 63},
                                   {0, 128, 129}, {30, 64, 28}, {30, 64, 5}};
    for (int i = 0; i < COUNT_OF(cases); i++)
        for (int grain = 0; grain < COUNT_OF(grains); grain++) {
            const Surface wall = backdrop(cases[i][2], grains[grain], i);
            Pair pair = draw_pair(WIDTH, HEIGHT / 2, &wall, 1, 2);
            pair.settings.min_disparity = cases[i][0];
            pair.settings.disparities = cases[i][1];
            assert_unknown(pair);
        }
}

/* It also matches a period short of its disparity, nearly as well. In the narrowest view, most of
 * those matches have their true one outside the right image. */
static void a_repeating_surface_is_unknown_only_if_it_is_too_near(void **state)
{
    static const int cases[][3] = {
        {WIDTH, 50, 80}, {WIDTH, 40, 190}, {WIDTH, 24, 71}, {200, 50, 135}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const int width = cases[i][0];
        const int period = cases[i][1];
        Pair pair = draw_wallpaper(width, HEIGHT, period, cases[i][2]);
        pair.settings.disparities = 64;
        pair.settings.speckle_filter = false;
        assert_between(share_answered(&pair), 15, 100); /* so the repeat does tempt */
        pair.settings.speckle_filter = true;
        assert_unknown(pair);

        pair = draw_wallpaper(width, HEIGHT, period, 55);
        pair.settings.disparities = 64;
        assert_between(share_of_pair(&pair, (Box){64, 0, width - 64, HEIGHT}, 55, 1), 95, 100);
        pair_free(&pair);
    }
}

/* There its flaws are nearly lost in the misfit. Only one of its repeats is in range. */
static void a_repeat_is_noticed_halfway_between_disparities(void **state)
{
    for (int period = 44; period < 60; period++) {
        Pair pair = draw_wallpaper(256, HEIGHT / 2, period, 2 * period + 30.5);
        pair.settings.disparities = 64;
        assert_unknown(pair);
    }
}

/* In a narrow view, most disparities outside the range can be tried for a few cells only. */
static void chance_finds_no_repeat_in_a_surface_that_fits_poorly(void **state)
{
    for (int i = 0; i < 48; i++) {
        const Surface wall = backdrop(FAR + 0.5, 1, i);
        Pair pair = draw_pair(256, HEIGHT / 2, &wall, 1, 2);
        assert_between(share_answered(&pair), 80, 100);
        pair_free(&pair);
    }
}

/* Each stripe looks like a thin bar before a blank wall. */
static void stripes_of_a_repeating_surface_that_is_too_near_are_unknown(void **state)
{
    enum { STRIPE = 6, PITCH = 24 };
    Pair pair = draw_wallpaper(WIDTH, HEIGHT, 40, 90);
    pair.settings.disparities = 64;
    for (int eye = 0; eye < 2; eye++)
        for (int y = 0; y < HEIGHT; y++)
            if (y % PITCH >= STRIPE) memset(IMAGE_ROW(uint8_t, pair.eyes[eye], y), 128, WIDTH);
    assert_unknown(pair);
}

/* Where its true match has left the right image, it still has one a period short. */
static void a_repeating_surface_gets_no_depth_in_the_left_band(void **state)
{
    for (int i = 0; i < 8; i++) {
        const int disparity = 30 + 4 * i;
        Pair pair = draw_wallpaper(WIDTH, HEIGHT, disparity - 8 - i, disparity);
        pair.settings.disparities = 64;
        assert_between(share_of_pair(&pair, (Box){0, 0, disparity, HEIGHT}, 0, INFINITY), 0, 1);
        pair_free(&pair);
    }
}

static void something_too_near_hides_only_itself(void **state)
{
    for (int visible = 20; visible <= 60; visible += 40) {
        const Surface scene[] = {backdrop(FAR, 3, 1),
                                 obstacle((Box){0, visible, 2 * WIDTH, HEIGHT}, 200, 3, 2)};
        Pair pair = draw_pair(WIDTH, HEIGHT, scene, 2, 4);
        const Box hidden = {0, visible + 4, WIDTH, HEIGHT - visible - 4};
        assert_between(share_of_pair(&pair, hidden, 0, INFINITY), 0, 2);
        assert_between(share_of_pair(&pair, (Box){20, 0, WIDTH - 20, visible - 4}, FAR, 0.5), 99,
                       100);
        pair_free(&pair);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(covered_lenses_and_blank_views_are_unknown),
        cmocka_unit_test(views_that_do_not_change_along_a_row_are_unknown),
        cmocka_unit_test(vignettes_are_unknown),
        cmocka_unit_test(noise_that_both_sensors_share_is_unknown),
        cmocka_unit_test(one_covered_lens_and_unrelated_views_are_unknown),
        cmocka_unit_test(surfaces_outside_the_range_are_unknown),
        cmocka_unit_test(a_repeating_surface_is_unknown_only_if_it_is_too_near),
        cmocka_unit_test(a_repeat_is_noticed_halfway_between_disparities),
        cmocka_unit_test(chance_finds_no_repeat_in_a_surface_that_fits_poorly),
        cmocka_unit_test(stripes_of_a_repeating_surface_that_is_too_near_are_unknown),
        cmocka_unit_test(a_repeating_surface_gets_no_depth_in_the_left_band),
        cmocka_unit_test(something_too_near_hides_only_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
