/* SIFT on scenes whose answers are known. It runs on the CPU; test_sift.c ties the GPU to that. */
#include "cuda/features/angle.h"
#include "cuda/sift/sift.h"
#include "support/rig.h"

#include <math.h>
#include <stdlib.h>

enum { SIDE = 193 }; /* halves without a remainder, so that a quarter turn keeps every sample */

/* A test's rig, its host image, and the settings that it changes. */
typedef struct Scene {
    Rig rig;
    Image image;
    SiftSettings settings;
} Scene;

static int open_scene(void **state)
{
    Scene *scene = *state = calloc(1, sizeof *scene);
    assert_non_null(scene);
    rig_open(&scene->rig, BACKEND_CPU);
    scene->image = pattern_image(PATTERN_TEXTURE, SIDE, SIDE, SACCADE_GREY8, 7, 0);
    scene->settings = sift_default_settings(SIDE, SIDE, 2000);
    return 0;
}

static int close_scene(void **state)
{
    Scene *scene = *state;
    image_free(&scene->image);
    rig_close(&scene->rig);
    free(scene);
    return 0;
}

static Features extract_from(Scene *scene, const Image *host)
{
    Stream *stream = &scene->rig.stream;
    SiftSettings settings = scene->settings;
    settings.width = host->width;
    settings.height = host->height;
    const Image image = rig_input_image(&scene->rig, host);
    void *block = NULL;
    Sift *sift = NULL;
    assert_ok(block =
                  stream_alloc(stream, features_bytes(SACCADE_SIFT, settings.max_features), &err));
    assert_ok(sift = stream->kernels->sift->create(stream, &settings, &err));
    const Features features = features_view(block, SACCADE_SIFT, settings.max_features);
    assert_ok(stream->kernels->sift->run(sift, &image, &features, &err));
    return features;
}

static Features extract(Scene *scene) { return extract_from(scene, &scene->image); }
static int count(Features features) { return (int)features.header->count; }

static uint8_t *pixel(const Image *image, int x, int y)
{
    return IMAGE_ROW(uint8_t, *image, y) + x;
}

static const uint8_t *descriptor(Features features, int index)
{
    return features.descriptors + (size_t)index * SACCADE_SIFT_BYTES;
}

/* A Gaussian blob on grey, with a ramp of `slope` a pixel towards `uphill`. */
typedef struct Blob {
    double x, y, sigma, height, stretch, slope, uphill;
} Blob;

static void draw(Scene *scene, Blob blob)
{
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++) {
            const double u = (x - blob.x) / (blob.sigma * (1 + blob.stretch));
            const double v = (y - blob.y) / blob.sigma;
            const double ramp = (x - blob.x) * cos(blob.uphill) + (y - blob.y) * sin(blob.uphill);
            const double grey = 128 + blob.height * exp(-(u * u + v * v) / 2) + blob.slope * ramp;
            *pixel(&scene->image, x, y) = (uint8_t)clamp_int((int)lround(grey), 0, 255);
        }
}

/* The keypoints within `radius` of a point: their number, and the first of them. */
static int find_near(Features features, double x, double y, double radius, int *first)
{
    int found = 0;
    for (int i = count(features) - 1; i >= 0; i--)
        if (hypot(features.keypoints[i].x - x, features.keypoints[i].y - y) <= radius) {
            *first = i;
            found++;
        }
    return found;
}

static double angle_between(double a, double b) { return fabs(remainder(a - b, 2 * M_PI)); }

static void images_without_structure_have_no_features(void **state)
{
    Scene *scene = *state;
    const int sizes[][2] = {{1, 1}, {1, 90}, {90, 1}, {10, 10}, {131, 77}};
    scene->settings.contrast_threshold = 0;
    for (int i = 0; i < COUNT_OF(sizes); i++)
        for (Pattern pattern = PATTERN_BLACK; pattern <= PATTERN_FLAT; pattern++) {
            Image image = pattern_image(pattern, sizes[i][0], sizes[i][1], SACCADE_GREY8, 1, 0);
            scene->settings.upscale = pattern == PATTERN_FLAT;
            assert_int_equal(count(extract_from(scene, &image)), 0);
            image_free(&image);
        }
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++) *pixel(&scene->image, x, y) = x < 70 ? 0 : 255;
    assert_int_equal(count(extract(scene)), 0);
}

/* With k between levels, the difference is greatest at sigma / sqrt(k), where it is
 * height * (k - 1) / (k + 1). The camera is taken to have given 0.5 px of the blob's width. */
static void a_blob_is_one_feature_with_its_position_scale_and_contrast(void **state)
{
    Scene *scene = *state;
    scene->settings.orientations = 1;
    scene->settings.contrast_threshold = 0.04;
    for (int trial = 0; trial < 24; trial++) {
        const Blob blob = {90.3 + 0.37 * trial,
                           99.8 - 0.59 * trial,
                           2.5 + 0.3 * trial,
                           trial % 2 ? 100 : -100,
                           0,
                           0,
                           0};
        scene->settings.levels = 3 + trial % 4;
        scene->settings.sigma = trial % 3 ? 1.3 : 1.6;
        scene->settings.upscale = trial % 5 == 0;
        draw(scene, blob);
        const Features features = extract(scene);
        const SaccadeKeypoint *found = features.keypoints;
        const double k = pow(2, 1.0 / scene->settings.levels);
        const double size = 2 * sqrt((blob.sigma * blob.sigma - 0.25) / k);
        assert_int_equal(count(features), 1);
        assert_true(hypot(found->x - blob.x, found->y - blob.y) < 0.04 * blob.sigma);
        assert_true(fabs(found->size / size - 1) < 0.04);
        assert_true(fabs(found->response / (100 / 255.0 * (k - 1) / (k + 1)) - 1) < 0.05);
    }
}

static void a_blob_between_four_pixels_is_found_once(void **state)
{
    Scene *scene = *state;
    int index = 0;
    scene->settings.orientations = 0;
    draw(scene, (Blob){.x = 60.5, .y = 120.5, .sigma = 2.2, .height = 100});
    assert_int_equal(find_near(extract(scene), 60.5, 120.5, 0.2, &index), 1);
}

static int features_of_blob(Scene *scene, Blob blob)
{
    int index = 0;
    blob.x = blob.y = 96;
    draw(scene, blob);
    return find_near(extract(scene), blob.x, blob.y, 1, &index);
}

static void each_limit_rejects_what_it_should(void **state)
{
    Scene *scene = *state;
    SiftSettings *settings = &scene->settings;
    settings->orientations = 0;

    const Blob faint = {.sigma = 3, .height = 20}; /* contrast * levels is 0.027 */
    settings->contrast_threshold = 0.03;
    assert_int_equal(features_of_blob(scene, faint), 0);
    settings->contrast_threshold = 0.025;
    assert_int_equal(features_of_blob(scene, faint), 1);

    const Blob ridge = {.sigma = 2, .height = 100, .stretch = 5};
    assert_int_equal(features_of_blob(scene, ridge), 0);
    settings->edge_threshold = 100;
    assert_int_equal(features_of_blob(scene, ridge), 1);

    const Blob small = {.sigma = 1.1, .height = 100};
    assert_int_equal(features_of_blob(scene, small), 0);
    settings->upscale = true;
    assert_int_equal(features_of_blob(scene, small), 1);

    const Blob large = {.sigma = 9, .height = 100};
    assert_int_equal(features_of_blob(scene, large), 1);
    settings->octaves = 2;
    assert_int_equal(features_of_blob(scene, large), 0);
}

static void the_angle_points_uphill(void **state)
{
    Scene *scene = *state;
    scene->settings.levels = 3;
    for (int step = 0; step < 21; step++) {
        const double uphill = 0.3 * step;
        int index = 0;
        draw(scene, (Blob){96, 96, 3, 30, 0, 4, uphill});
        const Features features = extract(scene);
        assert_int_equal(find_near(features, 96, 96, 1, &index), 1);
        const float angle = features.keypoints[index].angle;
        assert_true(angle >= 0 && angle < ANGLE_TURN && angle_between(angle, uphill) < 0.06);
    }
}

static void an_oval_has_two_angles_where_there_is_room(void **state)
{
    Scene *scene = *state;
    scene->settings.contrast_threshold = 0.08;
    draw(scene, (Blob){.x = 96, .y = 96, .sigma = 3, .height = 100, .stretch = 0.6});
    const Features both = extract(scene);
    assert_int_equal(count(both), 2);
    assert_true(angle_between(2 * both.keypoints[0].angle, M_PI) < 0.02);
    assert_true(angle_between(both.keypoints[0].angle + M_PI, both.keypoints[1].angle) < 0.02);

    scene->settings.orientations = 0;
    const Features upright = extract(scene);
    assert_true(count(upright) == 1 && upright.keypoints[0].angle == 0);
    scene->settings.orientations = SIFT_MAX_ORIENTATIONS;
    scene->settings.max_features = 1;
    assert_int_equal(count(extract(scene)), 1);
}

static double distance(const uint8_t *a, const uint8_t *b)
{
    double sum = 0;
    for (int i = 0; i < SACCADE_SIFT_BYTES; i++) sum += (a[i] - b[i]) * (a[i] - b[i]);
    return sqrt(sum);
}

static void a_quarter_turn_moves_the_keypoints_and_keeps_the_descriptors(void **state)
{
    Scene *scene = *state;
    scene->settings.orientations = 1;
    scene->settings.contrast_threshold = 0.04; /* rounding, which does not turn, moves faint ones */
    Image turned = pattern_image(PATTERN_BLACK, SIDE, SIDE, SACCADE_GREY8, 0, 0);
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            *pixel(&turned, SIDE - 1 - y, x) = *pixel(&scene->image, x, y);
    const Features before = extract(scene);
    const Features after = extract_from(scene, &turned);
    int same = 0;
    for (int i = 0; i < count(before); i++) {
        const SaccadeKeypoint *point = &before.keypoints[i];
        int j = 0;
        same += find_near(after, SIDE - 1.0 - point->y, point->x, 0.03 * point->size, &j) &&
                angle_between(after.keypoints[j].angle, point->angle + M_PI / 2) < 0.05 &&
                distance(descriptor(before, i), descriptor(after, j)) < 40;
    }
    assert_in_range(count(before), 100, 2000);
    assert_in_range(same, count(before) * 9 / 10, count(before));
    image_free(&turned);
}

static void root_descriptors_are_the_square_roots_of_classic_ones(void **state)
{
    Scene *scene = *state;
    const Features root = extract(scene);
    scene->settings.root = false;
    const Features classic = extract(scene);
    const uint8_t zeros[SACCADE_SIFT_BYTES] = {0};
    assert_true(count(root) > 100 && count(root) == count(classic));
    for (int i = 0; i < count(root); i++) {
        double sum = 0;
        for (int k = 0; k < SACCADE_SIFT_BYTES; k++) sum += descriptor(classic, i)[k];
        assert_true(fabs(distance(descriptor(classic, i), zeros) - 512) < 3);
        for (int k = 0; k < SACCADE_SIFT_BYTES; k++)
            assert_true(
                fabs(pow(descriptor(root, i)[k] / 512.0, 2) * sum - descriptor(classic, i)[k]) < 4);
    }
}

static void sixteen_bits_give_the_same_as_eight(void **state)
{
    Scene *scene = *state;
    Image deep = pattern_image(PATTERN_BLACK, SIDE, SIDE, SACCADE_GREY16, 0, 0);
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            IMAGE_ROW(uint16_t, deep, y)[x] = 257 * *pixel(&scene->image, x, y);
    const Features eight = extract(scene);
    const Features sixteen = extract_from(scene, &deep);
    assert_true(count(eight) > 100 && count(eight) == count(sixteen));
    assert_memory_equal(eight.descriptors, sixteen.descriptors,
                        (size_t)count(eight) * SACCADE_SIFT_BYTES);
    image_free(&deep);
}

static int count_on_the_left(Features features)
{
    int left = 0;
    for (int i = 0; i < count(features); i++) left += features.keypoints[i].x < 96.5F;
    return left;
}

static void masked_places_go_to_the_rest_of_the_image(void **state)
{
    Scene *scene = *state;
    Image mask = pattern_image(PATTERN_WHITE, SIDE, SIDE, SACCADE_GREY8, 0, 0);
    for (int y = 0; y < SIDE; y++) memset(pixel(&mask, 0, y), 0, 97);
    scene->settings.mask = &mask;
    scene->settings.max_features = 50;
    for (int upscale = 0; upscale < 2; upscale++) {
        scene->settings.upscale = upscale;
        const Features features = extract(scene);
        assert_int_equal(count(features), 50);
        assert_int_equal(count_on_the_left(features), 0);
    }
    image_free(&mask);
}

static void a_dim_half_gets_its_share(void **state)
{
    Scene *scene = *state;
    Image image = pattern_image(PATTERN_TEXTURE, 640, 480, SACCADE_GREY8, 3, 0);
    for (int y = 0; y < image.height; y++)
        for (int x = 0; x < image.width / 2; x++)
            *pixel(&image, x, y) = 107 + *pixel(&image, x, y) / 6;
    scene->settings.max_features = 512;
    const double spreads[] = {scene->settings.spread, 1};
    for (int i = 0; i < COUNT_OF(spreads); i++) {
        scene->settings.spread = spreads[i];
        const Features features = extract_from(scene, &image);
        int dim = 0;
        for (int j = 0; j < count(features); j++) dim += features.keypoints[j].x < 320;
        assert_int_equal(count(features), 512);
        assert_in_range(dim, (int)(0.9 * spreads[i] * 256), 270);
    }
    image_free(&image);
}

static void too_wide_a_blur_is_refused(void **state)
{
    SiftSettings settings = sift_default_settings(SIDE, SIDE, 2000);
    settings.levels = 1;
    settings.sigma = 1.6;
    assert_refused(sift_check(&settings, &err), "sigma must be from 1 to 1.33");
}

#define SCENE_TEST(test) cmocka_unit_test_setup_teardown(test, open_scene, close_scene)

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(images_without_structure_have_no_features),
        SCENE_TEST(a_blob_is_one_feature_with_its_position_scale_and_contrast),
        SCENE_TEST(a_blob_between_four_pixels_is_found_once),
        SCENE_TEST(each_limit_rejects_what_it_should),
        SCENE_TEST(the_angle_points_uphill),
        SCENE_TEST(an_oval_has_two_angles_where_there_is_room),
        SCENE_TEST(a_quarter_turn_moves_the_keypoints_and_keeps_the_descriptors),
        SCENE_TEST(root_descriptors_are_the_square_roots_of_classic_ones),
        SCENE_TEST(sixteen_bits_give_the_same_as_eight),
        SCENE_TEST(masked_places_go_to_the_rest_of_the_image),
        SCENE_TEST(a_dim_half_gets_its_share),
        cmocka_unit_test(too_wide_a_blur_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
