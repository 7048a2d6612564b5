/* What a robot relies on: small obstacles are seen, and what cannot be matched is unknown. */
#include "stereo_scenes.h"

#include <math.h>

enum { WIDTH = 320, HEIGHT = 160, THICKNESS = 6, FAR = 12 };

static const double grains[] = {1, 2, 3, 5};

/* Per cent of the slices across a pole or a bar in which at least half the pixels are right. */
static double length_found(const Answer *answer, const Surface *thin)
{
    const Box box = thin->box;
    const bool upright = box.height > box.width;
    const int length = upright ? box.height : box.width;
    int found = 0;
    for (int i = 0; i < length; i++) {
        const Box slice = upright ? (Box){box.x, box.y + i, box.width, 1}
                                  : (Box){box.x + i, box.y, 1, box.height};
        found += share_within(answer, slice, thin->disparity, 1) >= 50;
    }
    return 100.0 * found / length;
}

/* Each at every alignment to the cells, over coarse and fine textures, and at both steps. */
static void thin_poles_and_bars_are_found(void **state)
{
    double totals[COUNT_OF(grains)] = {0};
    for (int i = 0; i < 64; i++) {
        const int odd = i & 1;
        const double near = FAR + 40 + (i >> 1 & 1);
        const double grain = grains[i >> 4];
        const Surface scene[] = {
            backdrop(FAR, grains[i >> 2 & 3], i),
            obstacle((Box){120 + odd, 20, THICKNESS, 120}, near, grain, 100 + i),
            obstacle((Box){180, 80 + odd, 120, THICKNESS}, near, grain, 200 + i)};
        Pair pair = draw_pair(WIDTH, HEIGHT, scene, 3, 2);
        pair.settings.step = i % 5 ? 2 : 1;
        Answer answer;
        match_pair(&answer, &pair);
        for (int thin = 1; thin <= 2; thin++) {
            const double found = length_found(&answer, &scene[thin]);
            assert_between(found, 90, 100);
            totals[i >> 4] += found;
        }
        answer_free(&answer);
        pair_free(&pair);
    }
    for (int i = 0; i < COUNT_OF(grains); i++) assert_between(totals[i] / 32, 96, 100);
}

/* Wherever paths through every pixel would find them. */
static void small_objects_do_not_take_their_backgrounds_depth(void **state)
{
    for (int i = 0; i < 32; i++) {
        const int side = 8 + 2 * (i >> 3);
        const Box box = {200 + (i & 1), 70 + (i >> 1 & 1), side, side};
        const Surface scene[] = {backdrop(FAR, 2, i),
                                 obstacle(box, 30 + 3 * i, grains[i % 3], 100 + i)};
        Pair pair = draw_pair(WIDTH, HEIGHT, scene, 2, 2);
        Answer answer;
        match_pair(&answer, &pair);
        const Box core = {box.x + 1, box.y + 1, side - 2, side - 2};
        pair.settings.step = 1;
        const bool findable = share_of_pair(&pair, core, scene[1].disparity, 1) >= 50;
        assert_true(findable || side < 10);
        if (findable) assert_between(share_within(&answer, core, FAR, 2), 0, 10);
        if (side >= 10) assert_between(share_within(&answer, core, scene[1].disparity, 1), 75, 100);
        answer_free(&answer);
        pair_free(&pair);
    }
}

static void a_lone_object_is_seen_against_a_blank_wall(void **state)
{
    for (int noise = 0; noise <= 4; noise += 2) {
        Surface scene[] = {backdrop(FAR, 1, 1), obstacle((Box){150, 20, THICKNESS, 120}, 50, 2, 2)};
        scene[0].contrast = 0;
        Pair pair = draw_pair(WIDTH, HEIGHT, scene, 2, noise);
        Answer answer;
        match_pair(&answer, &pair);
        assert_between(length_found(&answer, &scene[1]), 90, 100);
        /* The pole must not lend its depth to the wall. */
        assert_between(share_known(&answer, (Box){0, 0, 130, HEIGHT}), 0, 3);
        assert_between(share_known(&answer, (Box){176, 0, WIDTH - 176, HEIGHT}), 0, 3);
        answer_free(&answer);
        pair_free(&pair);
    }
}

/* The stretch makes the noise of a dark view look like texture that finds no match. */
static void a_lone_pole_is_seen_in_noisy_darkness(void **state)
{
    for (int i = 0; i < 4; i++) {
        Surface scene[] = {{.mean = 12, .grain = 1},
                           obstacle((Box){150 + i % 2, 0, THICKNESS, HEIGHT}, 50, 2, i)};
        scene[1].mean = 32;
        scene[1].contrast = 28;
        Pair pair = draw_pair(WIDTH, HEIGHT, scene, 2, 3 + i);
        Answer answer;
        match_pair(&answer, &pair);
        assert_between(length_found(&answer, &scene[1]), 90, 100);
        assert_between(share_known(&answer, (Box){0, 0, 130, HEIGHT}), 0, 1);
        answer_free(&answer);
        pair_free(&pair);
    }
}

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

/* A band of wallpaper on it also matches a period short of its disparity, though less well. */
static void a_repeating_surface_that_is_too_near_is_unknown(void **state)
{
    enum { PERIOD = 50, NEAR = 80 };
    const Surface wall = backdrop(NEAR, 3, 1);
    const Surface paper = backdrop(0, 3, 2);
    Pair pair = draw_pair(WIDTH, HEIGHT, &wall, 1, 0);
    Pair motif = draw_pair(PERIOD, HEIGHT, &paper, 1, 0);
    for (int eye = 0; eye < 2; eye++)
        for (int y = 60; y < 100; y++) {
            uint8_t *row = IMAGE_ROW(uint8_t, pair.eyes[eye], y);
            const uint8_t *repeated = IMAGE_ROW(uint8_t, motif.eyes[0], y);
            for (int x = 0; x < WIDTH; x++)
                row[x] = (uint8_t)((row[x] + 4 * repeated[(x + eye * NEAR) % PERIOD]) / 5);
        }
    pair.settings.disparities = 64;
    pair.settings.speckle_filter = false;
    assert_between(share_answered(&pair), 15, 100); /* so the repeat does tempt */
    pair.settings.speckle_filter = true;
    assert_unknown(pair);
    pair_free(&motif);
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
        cmocka_unit_test(thin_poles_and_bars_are_found),
        cmocka_unit_test(small_objects_do_not_take_their_backgrounds_depth),
        cmocka_unit_test(a_lone_object_is_seen_against_a_blank_wall),
        cmocka_unit_test(a_lone_pole_is_seen_in_noisy_darkness),
        cmocka_unit_test(covered_lenses_and_blank_views_are_unknown),
        cmocka_unit_test(views_that_do_not_change_along_a_row_are_unknown),
        cmocka_unit_test(vignettes_are_unknown),
        cmocka_unit_test(noise_that_both_sensors_share_is_unknown),
        cmocka_unit_test(one_covered_lens_and_unrelated_views_are_unknown),
        cmocka_unit_test(surfaces_outside_the_range_are_unknown),
        cmocka_unit_test(a_repeating_surface_that_is_too_near_is_unknown),
        cmocka_unit_test(something_too_near_hides_only_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
