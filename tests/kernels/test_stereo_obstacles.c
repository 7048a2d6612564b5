/* What a robot relies on: thin and small obstacles are seen, or at least not seen through. */
#include "base/random.h"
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

static Surface random_obstacle(Box box, uint64_t *random)
{
    const unsigned seed = (unsigned)random_below(random, 1000);
    const double grain = random_between(random, 1, 5);
    Surface surface = obstacle(box, FAR + 40 + random_between(random, 0, 1), grain, seed);
    surface.mean = random_between(random, 100, 156);
    surface.contrast = random_between(random, 30, 100);
    return surface;
}

/* The right eye is `brighter` by so many greys. */
static void assert_found_with(const Surface *scene, int count, int first_thin, double noise,
                              int brighter)
{
    Pair pair = draw_pair(WIDTH, HEIGHT, scene, count, noise);
    for (int y = 0; y < HEIGHT; y++) {
        uint8_t *row = IMAGE_ROW(uint8_t, pair.eyes[1], y);
        for (int x = 0; x < WIDTH; x++)
            row[x] = (uint8_t)fmin(fmax(row[x] + brighter, 0), UINT8_MAX);
    }
    Answer answer;
    match_pair(&answer, &pair);
    for (int i = first_thin; i < count; i++)
        assert_between(length_found(&answer, &scene[i]), 90, 100);
    answer_free(&answer);
    pair_free(&pair);
}

static void assert_all_are_found(const Surface *scene, int count, int first_thin, double noise)
{
    assert_found_with(scene, count, first_thin, noise, 0);
}

static void they_are_found_when_faint_noisy_and_between_disparities(void **state)
{
    uint64_t random = 1;
    for (int i = 0; i < 100; i++) {
        Surface scene[3] = {backdrop(FAR, grains[i % 4], 1000 + i)};
        scene[1] = random_obstacle((Box){120 + i / 4 % 2, 20, THICKNESS, 120}, &random);
        scene[2] = random_obstacle((Box){180, 80 + i / 4 % 2, 120, THICKNESS}, &random);
        assert_all_are_found(scene, 3, 1, random_between(&random, 0, 5));
    }
}

/* Such a pole fits its match so poorly that chance finds nearer levels that fit as well. */
static void poles_of_white_noise_are_found_halfway_between_disparities(void **state)
{
    for (int i = 0; i < 48; i++) {
        const Surface scene[] = {
            backdrop(FAR, grains[i / 2 % 4], i),
            obstacle((Box){200 + i % 2, 20, THICKNESS, 120}, FAR + 40.5, 1, 100 + i)};
        assert_all_are_found(scene, 2, 1, 2);
    }
}

/* With a background of the same kind, no cell explains the pixels of their rims well. */
static void they_keep_their_thickness_before_white_noise(void **state)
{
    for (int i = 0; i < 40; i++) {
        const Box pole = {200 + i % 2, 20, THICKNESS, 120};
        const Surface scene[] = {backdrop(FAR + 0.4, 1, i),
                                 obstacle(pole, FAR + 40.3 + 0.1 * (i % 5), 1, 100 + i)};
        assert_all_are_found(scene, 2, 1, 1);
    }
}

static void they_are_found_when_one_eye_is_brighter(void **state)
{
    uint64_t random = 7;
    for (int i = 0; i < 48; i++) {
        Surface scene[3] = {backdrop(FAR, grains[i % 4], 1000 + i)};
        scene[1] = random_obstacle((Box){120 + i / 4 % 2, 20, THICKNESS, 120}, &random);
        scene[2] = random_obstacle((Box){180, 80 + i / 4 % 2, 120, THICKNESS}, &random);
        assert_found_with(scene, 3, 1, 3, i / 8 % 2 ? 20 : -20);
    }
}

/* There, patches need more evidence than a pole has. */
static void they_are_found_beside_something_too_near(void **state)
{
    uint64_t random = 2;
    for (int i = 0; i < 12; i++) {
        Surface scene[3] = {backdrop(FAR, 3, 1000 + i),
                            obstacle((Box){0, 0, 140, HEIGHT}, 200, 3, 2000 + i)};
        scene[2] = random_obstacle((Box){150 + i % 2, 20, THICKNESS, 120}, &random);
        assert_all_are_found(scene, 3, 2, 2);
    }
}

/* Two poles in a row leave a way between them. */
static void they_end_where_they_end(void **state)
{
    enum { SLACK = 6 };
    uint64_t random = 3;
    for (int i = 0; i < 16; i++) {
        Surface scene[3] = {backdrop(FAR, grains[i % 4], 1000 + i)};
        scene[1] = scene[2] = random_obstacle((Box){200, 24, THICKNESS, 40}, &random);
        scene[2].box.y = 96;
        Pair pair = draw_pair(WIDTH, HEIGHT, scene, 3, 2);
        Answer answer;
        match_pair(&answer, &pair);
        const Box clear[] = {{200, 0, THICKNESS, 24 - SLACK},
                             {200, 64 + SLACK, THICKNESS, 32 - 2 * SLACK},
                             {200, 136 + SLACK, THICKNESS, 24 - SLACK}};
        for (int box = 0; box < COUNT_OF(clear); box++)
            assert_between(share_within(&answer, clear[box], scene[1].disparity, 2), 0, 0);
        answer_free(&answer);
        pair_free(&pair);
    }
}

/* The smallest are mostly unknown. The shares are of the pixels inside an object's rim. */
static void small_objects_do_not_take_their_backgrounds_depth(void **state)
{
    enum { TRIALS = 16 };
    /* The side; the most of one object and of all that is background; the least of all found. */
    static const int sizes[][4] = {{4, 0, 0, 0}, {6, 15, 1, 20}, {8, 5, 1, 95}, {12, 0, 0, 95}};
    for (int size = 0; size < COUNT_OF(sizes); size++) {
        const int side = sizes[size][0];
        double behind = 0;
        double found = 0;
        for (int i = 0; i < TRIALS; i++) {
            const Box box = {200 + (i & 1), 70 + (i >> 1 & 1), side, side};
            const Surface scene[] = {backdrop(FAR, 2, i),
                                     obstacle(box, 30 + 6 * i, grains[i % 3], 100 + i)};
            Pair pair = draw_pair(WIDTH, HEIGHT, scene, 2, 2);
            Answer answer;
            match_pair(&answer, &pair);
            const Box core = {box.x + 1, box.y + 1, side - 2, side - 2};
            assert_between(share_within(&answer, core, FAR, 2), 0, sizes[size][1]);
            behind += share_within(&answer, core, FAR, 2) / TRIALS;
            found += share_within(&answer, core, scene[1].disparity, 1) / TRIALS;
            answer_free(&answer);
            pair_free(&pair);
        }
        assert_between(behind, 0, sizes[size][2]);
        assert_between(found, sizes[size][3], 100);
    }
}

/* A lamp or a pebble, whose census and slopes may well pass for its background's. */
static void a_speck_of_another_brightness_is_not_seen_through(void **state)
{
    uint64_t random = 4;
    for (int i = 0; i < 64; i++) {
        const Box box = {200 + (i & 1), 70 + (i >> 1 & 1), 4, 4};
        Surface scene[] = {backdrop(FAR, grains[i / 4 % 4], i), random_obstacle(box, &random)};
        scene[0].mean = i < 32 ? 60 : 196;
        scene[0].contrast = 30;
        scene[1].mean = 256 - scene[0].mean;
        scene[1].contrast = 20;
        Pair pair = draw_pair(WIDTH, HEIGHT, scene, 2, 2);
        assert_between(share_of_pair(&pair, (Box){box.x + 1, box.y + 1, 2, 2}, FAR, 2), 0, 0);
        pair_free(&pair);
    }
}

/* Per cent of the inner pixels of 6x6 objects that get the depth of the pole or bar behind them. */
static double share_painted_over(double contrast)
{
    enum { TRIALS = 64, SIDE = 6 };
    uint64_t random = 5;
    double behind = 0;
    for (int i = 0; i < TRIALS; i++) {
        const Box box = {200 + (i & 1), 70 + (i >> 1 & 1), SIDE, SIDE};
        const Box thin =
            i & 4 ? (Box){box.x, 20, THICKNESS, 120} : (Box){150, box.y, 120, THICKNESS};
        Surface scene[] = {backdrop(FAR, grains[i / 8 % 4], i), random_obstacle(thin, &random),
                           obstacle(box, 90, grains[i % 3], 100 + i)};
        scene[2].contrast = contrast;
        Pair pair = draw_pair(WIDTH, HEIGHT, scene, 3, 2);
        const Box core = {box.x + 1, box.y + 1, SIDE - 2, SIDE - 2};
        behind += share_of_pair(&pair, core, scene[1].disparity, 2) / TRIALS;
        pair_free(&pair);
    }
    return behind;
}

/* A faint one wins no ballot, so only a search of the nearer levels shows it. */
static void mending_leaves_a_small_object_in_front_alone(void **state)
{
    assert_between(share_painted_over(100), 0, 0.2);
    assert_between(share_painted_over(40), 0, 1);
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

/* The wall's noise fits the bar's disparity here and there, by chance. */
static void a_lone_bar_is_seen_against_a_noisy_blank_wall(void **state)
{
    uint64_t random = 6;
    for (int i = 0; i < 48; i++) {
        Surface scene[] = {{.mean = 100 + i, .grain = 1},
                           random_obstacle((Box){150, 80 + i % 2, 120, THICKNESS}, &random)};
        scene[1].contrast = 40;
        assert_all_are_found(scene, 2, 1, 3);
    }
}

/* After a denoiser, a wall may flicker between two greys in one eye and be even in the other. */
static Pair draw_flickering(const Surface scene[2], int eye, double noise)
{
    Pair pair = draw_pair(WIDTH, HEIGHT, scene, 2, 0);
    Pair noisy = draw_pair(WIDTH, HEIGHT, scene, 2, noise);
    const Image even = pair.eyes[eye];
    pair.eyes[eye] = noisy.eyes[eye];
    noisy.eyes[eye] = even;
    pair_free(&noisy);
    return pair;
}

static void a_wall_that_is_flat_in_one_eye_gets_no_depth_from_a_pole(void **state)
{
    for (int flickering = 0; flickering < 2; flickering++) {
        const Surface scene[] = {{.mean = 100.3, .grain = 1},
                                 obstacle((Box){250, 0, THICKNESS, HEIGHT}, 50, 2, 2)};
        Pair pair = draw_flickering(scene, flickering, 0.4);
        assert_between(share_of_pair(&pair, scene[1].box, 50, 1), 90, 100);
        assert_between(share_of_pair(&pair, (Box){0, 0, 240, HEIGHT}, 0, INFINITY), 0, 1);
        pair_free(&pair);
    }
}

/* Contrast is measured in every sixteenth row, and here those hold only the flicker. */
static void a_bar_is_seen_before_such_a_wall(void **state)
{
    uint64_t random = 8;
    for (int i = 0; i < 16; i++) {
        const Surface scene[] = {{.mean = 50.3 + i, .grain = 1},
                                 random_obstacle((Box){150, 84 + i % 2, 120, THICKNESS}, &random)};
        Pair pair = draw_flickering(scene, 0, 0.22);
        Answer answer;
        match_pair(&answer, &pair);
        assert_between(length_found(&answer, &scene[1]), 90, 100);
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(thin_poles_and_bars_are_found),
        cmocka_unit_test(they_are_found_when_faint_noisy_and_between_disparities),
        cmocka_unit_test(poles_of_white_noise_are_found_halfway_between_disparities),
        cmocka_unit_test(they_keep_their_thickness_before_white_noise),
        cmocka_unit_test(they_are_found_when_one_eye_is_brighter),
        cmocka_unit_test(they_are_found_beside_something_too_near),
        cmocka_unit_test(they_end_where_they_end),
        cmocka_unit_test(small_objects_do_not_take_their_backgrounds_depth),
        cmocka_unit_test(a_speck_of_another_brightness_is_not_seen_through),
        cmocka_unit_test(mending_leaves_a_small_object_in_front_alone),
        cmocka_unit_test(a_lone_object_is_seen_against_a_blank_wall),
        cmocka_unit_test(a_lone_bar_is_seen_against_a_noisy_blank_wall),
        cmocka_unit_test(a_wall_that_is_flat_in_one_eye_gets_no_depth_from_a_pole),
        cmocka_unit_test(a_bar_is_seen_before_such_a_wall),
        cmocka_unit_test(a_lone_pole_is_seen_in_noisy_darkness),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
