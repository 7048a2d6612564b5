/* SIFT on the GPU gives the bytes that it gives on the CPU; test_sift_answers.c checks what they
 * mean. */
#include "base/random.h"
#include "cuda/sift/sift.h"
#include "feature_sets.h"

static Sift *create(Rig *rig, const SiftSettings *settings)
{
    Sift *sift = NULL;
    assert_ok(sift = rig->stream.kernels->sift->create(&rig->stream, settings, &err));
    return sift;
}

/* The whole block is compared, so a write past the count shows too. */
static void *extract(Rig *rig, Sift *sift, const Image *image, int capacity)
{
    const Features features = features_output(rig, SACCADE_SIFT, capacity);
    assert_ok(rig->stream.kernels->sift->run(sift, image, &features, &err));
    return features.header;
}

static void run_trial(Rig *rig, const void *arguments)
{
    const Trial *trial = arguments;
    const SiftSettings settings = sift_default_settings(trial->width, trial->height, 150);
    const Image image = rig_pattern(rig, trial->pattern, trial->width, trial->height, SACCADE_GREY8,
                                    trial->seed, 0);
    extract(rig, create(rig, &settings), &image, settings.max_features);
}

static void twins_agree_on_all_images(void **state)
{
    assert_twins_agree_on_all_images(run_trial, NULL);
}

static void run_with_random_settings(Rig *rig, const void *arguments)
{
    const unsigned seed = *(const unsigned *)arguments;
    uint64_t random = seed;
    const int width = 20 + random_below(&random, 180);
    const int height = 20 + random_below(&random, 130);
    const int cap = 1 + random_below(&random, seed % 2 ? 60 : 3000);
    SiftSettings settings = sift_default_settings(width, height, cap);
    Image mask = pattern_image(PATTERN_SALT, width, height, SACCADE_GREY8, seed, 0);
    settings.mask = seed % 3 == 0 ? &mask : NULL;
    settings.spread = random_between(&random, 0, 1);
    settings.octaves = random_below(&random, 4);
    settings.levels = 1 + (int)seed % SIFT_MAX_LEVELS;
    settings.sigma = random_between(&random, 1, settings.levels == 1 ? 1.33 : 2.6);
    settings.contrast_threshold = random_between(&random, 0, 0.02);
    settings.edge_threshold = random_between(&random, 2, 30);
    settings.upscale = random_below(&random, 2);
    settings.orientations = (int)seed % (SIFT_MAX_ORIENTATIONS + 1);
    settings.root = random_below(&random, 2);
    const SaccadeFormat format = random_below(&random, 2) ? SACCADE_GREY8 : SACCADE_GREY16;
    const Image image = rig_pattern(rig, PATTERN_TEXTURE, width, height, format, seed, 0);
    extract(rig, create(rig, &settings), &image, settings.max_features);
    image_free(&mask);
}

static void twins_agree_under_any_settings(void **state)
{
    for (unsigned seed = 0; seed < 12; seed++)
        assert_twins_agree(run_with_random_settings, &seed, "seed %u", seed);
    skip_without_gpu();
}

static void run_frames(Rig *rig, const void *arguments)
{
    SiftSettings settings = sift_default_settings(240, 180, *(const int *)arguments);
    settings.upscale = settings.max_features > 1;
    settings.levels = 6;
    Sift *sift = create(rig, &settings);
    const Pattern frames[] = {PATTERN_TEXTURE, PATTERN_FLAT, PATTERN_TEXTURE};
    void *blocks[COUNT_OF(frames)];
    for (int i = 0; i < COUNT_OF(frames); i++) {
        const Image image = rig_pattern(rig, frames[i], 240, 180, SACCADE_GREY8, 1, 0);
        blocks[i] = extract(rig, sift, &image, settings.max_features);
    }
    const SaccadeFeatures *first = rig_read(rig, blocks[0]);
    const SaccadeFeatures *flat = rig_read(rig, blocks[1]);
    assert_int_equal(first->count, settings.max_features);
    assert_int_equal(flat->count, 0);
    assert_memory_equal(first, rig_read(rig, blocks[2]),
                        features_bytes(SACCADE_SIFT, settings.max_features));
}

static void at_the_cap_a_frame_gives_the_same_bytes_whatever_came_before(void **state)
{
    const int caps[] = {1, 1100};
    for (int i = 0; i < COUNT_OF(caps); i++)
        assert_twins_agree(run_frames, &caps[i], "at most %d", caps[i]);
    skip_without_gpu();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(twins_agree_on_all_images),
        cmocka_unit_test(twins_agree_under_any_settings),
        cmocka_unit_test(at_the_cap_a_frame_gives_the_same_bytes_whatever_came_before),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
