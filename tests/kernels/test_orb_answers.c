/* ORB on scenes whose answers are known. It runs on the CPU; test_orb.c ties the GPU to that. */
#include "base/random.h"
#include "cuda/features/angle.h"
#include "cuda/orb/orb.h"
#include "support/picture.h"
#include "support/rig.h"

#include <math.h>
#include <stdlib.h>

enum { WIDTH = 400, HEIGHT = 320, CAP = 600 };

/* A test's rig, and a textured host image. */
static Rig rig;
static Image scene;

static int set_up(void **state)
{
    rig_open(&rig, BACKEND_CPU);
    scene = pattern_image(PATTERN_TEXTURE, WIDTH, HEIGHT, SACCADE_GREY8, 11, 0);
    return 0;
}

static int tear_down(void **state)
{
    image_free(&scene);
    rig_close(&rig);
    return 0;
}

static uint8_t *at(const Image *image, int x, int y) { return IMAGE_ROW(uint8_t, *image, y) + x; }
static OrbSettings defaults(void) { return orb_default_settings(WIDTH, HEIGHT, CAP); }
static int count(Features features) { return (int)features.header->count; }

static Features extract(const Image *host, OrbSettings settings)
{
    const size_t bytes = features_bytes(SACCADE_ORB, settings.max_features);
    Orb *orb = NULL;
    void *block = NULL;
    assert_ok((orb = rig.stream.kernels->orb->create(&rig.stream, &settings, &err)) &&
              (block = stream_alloc_host(&rig.stream, bytes, &err)));
    const Features features = features_view(block, SACCADE_ORB, settings.max_features);
    features.header->count = UINT32_MAX;
    assert_ok(rig.stream.kernels->orb->run(orb, host, &features, &err));
    return features;
}

static int bit(Features features, int feature, int test)
{
    return features.descriptors[feature * SACCADE_ORB_BYTES + test / 8] >> test % 8 & 1;
}

static void flat_images_tiny_ones_and_straight_edges_have_no_features(void **state)
{
    static const int sizes[][2] = {{1, 1}, {1, 200}, {200, 1}, {42, 200}, {131, 77}};
    for (int i = 0; i < COUNT_OF(sizes); i++)
        for (Pattern pattern = 0; pattern < PATTERN_COUNT; pattern++) {
            Image image = pattern_image(pattern, sizes[i][0], sizes[i][1], SACCADE_GREY8, 1, 0);
            const int found =
                count(extract(&image, orb_default_settings(image.width, image.height, CAP)));
            if (pattern <= PATTERN_FLAT || i < 4) assert_int_equal(found, 0);
            image_free(&image);
        }
    uint64_t random = 1;
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            *at(&scene, x, y) = (uint8_t)((x < 170 ? 30 : 220) + random_below(&random, 5));
    assert_int_equal(count(extract(&scene, defaults())), 0);
}

/* A round spot, on a ramp that climbs towards `uphill`. */
static void draw_spot(double centre_x, double centre_y, double sigma, double uphill)
{
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++) {
            const double spot = exp(-pow(hypot(x - centre_x, y - centre_y) / sigma, 2) / 2);
            const double ramp = ((x - centre_x) * cos(uphill) + (y - centre_y) * sin(uphill)) / 2;
            *at(&scene, x, y) = (uint8_t)lround(50 + 190 * spot + fmax(-45, fmin(ramp, 45)));
        }
}

static void a_spot_is_one_feature_at_its_sub_pixel_position(void **state)
{
    OrbSettings settings = defaults();
    settings.levels = 1;
    for (int trial = 0; trial < 12; trial++) {
        const double x = 200 + trial / 12.0;
        const double y = 150 - trial * 0.37;
        draw_spot(x, y, 1.2, trial);
        const Features found = extract(&scene, settings);
        assert_int_equal(count(found), 1);
        assert_true(hypot(found.keypoints->x - x, found.keypoints->y - y) < 0.15);
        assert_true(fabs(remainder(found.keypoints->angle - (double)trial, 2 * M_PI)) < 0.3);
    }
}

static void every_level_puts_a_spot_in_the_same_place(void **state)
{
    draw_spot(301.3, 222.8, 1.4, 0);
    const Features found = extract(&scene, defaults());
    assert_int_equal(count(found), 8);
    for (int i = 0; i < count(found); i++) {
        const SaccadeKeypoint point = found.keypoints[i];
        const double scale = pow(1.2, point.level);
        assert_true(fabs(point.size - 31 * scale) < 0.01);
        assert_true(hypot(point.x - 301.3, point.y - 222.8) < 0.25 * scale);
    }
}

/* The textbook value of a pattern's point, in double precision and without any table. */
static double smoothed_at(SaccadeKeypoint point, OrbPoint offset)
{
    const double angle = point.angle;
    const int x = (int)lround(point.x + offset.x * cos(angle) - offset.y * sin(angle));
    const int y = (int)lround(point.y + offset.x * sin(angle) + offset.y * cos(angle));
    double sum = 0;
    for (int dy = -3; dy <= 3; dy++)
        for (int dx = -3; dx <= 3; dx++)
            sum += exp(-(dx * dx + dy * dy) / 8.0) * *at(&scene, x + dx, y + dy);
    return sum;
}

static void descriptors_are_the_comparisons_that_the_pattern_names(void **state)
{
    OrbPattern own;
    uint64_t random = 5;
    for (int i = 0; i < COUNT_OF(own.points); i++) {
        own.points[i].x = (int8_t)(random_below(&random, 25) - 12);
        own.points[i].y = (int8_t)(random_below(&random, 25) - 12);
    }
    OrbSettings settings = orb_default_settings(WIDTH, HEIGHT, 40);
    settings.levels = 1;
    for (int round = 0; round < 2; round++) {
        settings.pattern = round ? &own : NULL;
        const OrbPoint *points = round ? own.points : orb_default_pattern.points;
        const Features found = extract(&scene, settings);
        int wrong = 0;
        for (int i = 0; i < count(found); i++)
            for (int test = 0; test < ORB_TESTS; test++)
                wrong +=
                    bit(found, i, test) != (smoothed_at(found.keypoints[i], points[2 * test]) <
                                            smoothed_at(found.keypoints[i], points[2 * test + 1]));
        assert_int_equal(count(found), 40);
        assert_in_range(wrong, 0, 40 * ORB_TESTS / 100); /* near ties, which rounding decides */
    }
}

/* The feature of `others` that is nearest, if it passes the ratio test at 0.8; otherwise -1. */
static int match(Features features, int index, Features others)
{
    int best = -1;
    int distances[2] = {ORB_TESTS, ORB_TESTS};
    for (int other = 0; other < count(others); other++) {
        int distance = 0;
        for (int i = 0; i < SACCADE_ORB_BYTES; i++)
            distance += count_bits(features.descriptors[index * SACCADE_ORB_BYTES + i] ^
                                   others.descriptors[other * SACCADE_ORB_BYTES + i]);
        distances[1] = min_int(distances[1], max_int(distance, distances[0]));
        if (distance < distances[0]) best = other;
        distances[0] = min_int(distances[0], distance);
    }
    return distances[0] < 0.8 * distances[1] ? best : -1;
}

static void features_match_across_a_turn_a_zoom_and_a_change_of_light(void **state)
{
    const Features before = extract(&scene, defaults());
    Image turned = pattern_image(PATTERN_BLACK, WIDTH, HEIGHT, SACCADE_GREY8, 0, 0);
    for (int trial = 1; trial <= 4; trial++) {
        const double c = cos(1.3 * trial) / (1 + 0.1 * trial);
        const double s = sin(1.3 * trial) / (1 + 0.1 * trial);
        const double left = WIDTH / 2.0 * (1 - c) + HEIGHT / 2.0 * s;
        const double top = HEIGHT / 2.0 * (1 - c) - WIDTH / 2.0 * s;
        for (int y = 0; y < HEIGHT; y++)
            for (int x = 0; x < WIDTH; x++)
                *at(&turned, x, y) =
                    (uint8_t)(20 + 0.6 * picture_between(&scene, left + c * x - s * y,
                                                         top + s * x + c * y, 0));
        const Features after = extract(&turned, defaults());
        int matched = 0;
        int right = 0;
        for (int i = 0; i < count(after); i++) {
            const int other = match(after, i, before);
            if (other < 0) continue;
            const SaccadeKeypoint from = after.keypoints[i];
            const SaccadeKeypoint to = before.keypoints[other];
            matched++;
            right += hypot(left + c * from.x - s * from.y - to.x,
                           top + s * from.x + c * from.y - to.y) < 3;
        }
        assert_in_range(right, CAP / 4, CAP);
        assert_in_range(matched - right, 0, matched / 10);
    }
    image_free(&turned);
}

static int count_left_of(Features features, double x)
{
    int found = 0;
    for (int i = 0; i < count(features); i++) found += features.keypoints[i].x < x;
    return found;
}

static void a_dim_half_gets_its_share(void **state)
{
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH / 2; x++)
            *at(&scene, x, y) = (uint8_t)(112 + *at(&scene, x, y) / 8);
    OrbSettings settings = defaults();
    assert_in_range(count_left_of(extract(&scene, settings), WIDTH / 2.0), CAP / 4, CAP / 2);
    settings.spread = 0;
    assert_in_range(count_left_of(extract(&scene, settings), WIDTH / 2.0), 0, CAP / 10);
}

static void every_level_gets_its_share(void **state)
{
    const Features found = extract(&scene, orb_default_settings(WIDTH, HEIGHT, 320));
    int per_level[8] = {0};
    for (int i = 0; i < count(found); i++) per_level[found.keypoints[i].level]++;
    for (int level = 0; level < 8; level++) assert_in_range(per_level[level], 20, 60);
}

static void the_cap_is_filled_from_what_the_mask_allows(void **state)
{
    Image mask = pattern_image(PATTERN_SALT, WIDTH, HEIGHT, SACCADE_GREY8, 2, 0);
    OrbSettings settings = defaults();
    settings.mask = &mask;
    const Features found = extract(&scene, settings);
    assert_int_equal(count(found), CAP);
    for (int i = 0; i < CAP; i++)
        assert_true(
            *at(&mask, (int)lroundf(found.keypoints[i].x), (int)lroundf(found.keypoints[i].y)));
    memset(mask.data, 0, image_bytes(&mask));
    assert_int_equal(count(extract(&scene, settings)), 0);
    image_free(&mask);
}

static void thousands_of_equal_corners_are_thinned_evenly(void **state)
{
    Image board = pattern_image(PATTERN_CHECKS, WIDTH, HEIGHT, SACCADE_GREY8, 0, 0);
    const Features found = extract(&board, orb_default_settings(WIDTH, HEIGHT, 200));
    assert_int_equal(count(found), 200);
    assert_in_range(count_left_of(found, WIDTH / 2.0), 70, 130);
    assert_in_range(lroundf(found.keypoints[100].y), HEIGHT / 3, 2 * HEIGHT / 3);
    image_free(&board);
}

static void sixteen_bits_give_what_their_top_eight_give(void **state)
{
    Image wide = pattern_image(PATTERN_TEXTURE, WIDTH, HEIGHT, SACCADE_GREY16, 11, 0);
    OrbSettings settings = defaults();
    settings.format = SACCADE_GREY16;
    assert_memory_equal(extract(&wide, settings).header, extract(&scene, defaults()).header,
                        features_bytes(SACCADE_ORB, CAP));
    image_free(&wide);
}

static void angles_agree_with_libm(void **state)
{
    for (int step = 0; step <= 10000; step++) {
        const double angle = (float)(step * (2 * M_PI / 10000));
        const Direction direction = direction_of((float)angle);
        assert_true(hypot(direction.cos - cos(angle), direction.sin - sin(angle)) < 1e-6);
        const float back = angle_of((float)(7 * cos(angle)), (float)(7 * sin(angle)));
        assert_true(back >= 0 && back < ANGLE_TURN &&
                    fabs(remainder(back - angle, 2 * M_PI)) < 2e-5);
    }
    assert_true(angle_of(0, 0) == 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(flat_images_tiny_ones_and_straight_edges_have_no_features),
        TEST(a_spot_is_one_feature_at_its_sub_pixel_position),
        TEST(every_level_puts_a_spot_in_the_same_place),
        TEST(descriptors_are_the_comparisons_that_the_pattern_names),
        TEST(features_match_across_a_turn_a_zoom_and_a_change_of_light),
        TEST(a_dim_half_gets_its_share),
        TEST(every_level_gets_its_share),
        TEST(the_cap_is_filled_from_what_the_mask_allows),
        TEST(thousands_of_equal_corners_are_thinned_evenly),
        TEST(sixteen_bits_give_what_their_top_eight_give),
        cmocka_unit_test(angles_agree_with_libm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
