/* ORB's twins give the same bytes, and keep within their buffers. */
#include "cuda/orb/orb.h"
#include "feature_sets.h"

typedef struct Variant {
    int width, height;
    SaccadeFormat format;
    int max_features, levels;
    double scale_factor;
    int threshold;
    bool masked, widest_pattern;
} Variant;

/* Every point as far out as a pattern may have it. */
static OrbPattern widest_pattern(void)
{
    static const OrbPoint far[] = {{18, 4},   {-13, 13}, {0, -18}, {-18, 0},
                                   {13, -13}, {-4, 18},  {16, 9}};
    OrbPattern pattern;
    for (int i = 0; i < COUNT_OF(pattern.points); i++)
        pattern.points[i] = far[i * (i + 3) / 2 % COUNT_OF(far)];
    return pattern;
}

/* A second frame would show anything that the first left behind. */
static void extract(Rig *rig, const OrbSettings *settings, Pattern pattern, unsigned seed,
                    int frames)
{
    const OrbKernels *ops = rig->stream.kernels->orb;
    Orb *orb = NULL;
    assert_ok(orb = ops->create(&rig->stream, settings, &err));
    for (int frame = 0; frame < frames; frame++) {
        const Image image = rig_pattern(rig, pattern, settings->width, settings->height,
                                        settings->format, seed, frame);
        const Features features = features_output(rig, SACCADE_ORB, settings->max_features);
        assert_ok(ops->run(orb, &image, &features, &err));
    }
}

static void extract_by_default(Rig *rig, const void *arguments)
{
    const Trial *trial = arguments;
    const OrbSettings settings = orb_default_settings(trial->width, trial->height, 150);
    extract(rig, &settings, trial->pattern, trial->seed, 1);
}

static void twins_agree_on_all_images(void **state)
{
    assert_twins_agree_on_all_images(extract_by_default, NULL);
}

static void extract_variant(Rig *rig, const void *arguments)
{
    const Variant *variant = arguments;
    const OrbPattern pattern = widest_pattern();
    Image mask = pattern_image(PATTERN_SALT, variant->width, variant->height, SACCADE_GREY8, 1, 0);
    const OrbSettings settings = {variant->width,
                                  variant->height,
                                  variant->format,
                                  variant->max_features,
                                  variant->levels,
                                  variant->scale_factor,
                                  variant->threshold,
                                  1,
                                  variant->masked ? &mask : NULL,
                                  variant->widest_pattern ? &pattern : NULL};
    extract(rig, &settings, PATTERN_NOISE, 3, variant->masked ? 2 : 1);
    image_free(&mask);
}

static void twins_agree_at_the_limits_of_each_setting(void **state)
{
    static const Variant variants[] = {
        {43, 43, SACCADE_GREY8, 1, 8, 1.2, 1, false, false},
        {5, 5, SACCADE_GREY16, 10, 8, 1.2, 7, true, false},
        {224, 100, SACCADE_GREY8, 4000, 16, 1.05, 1, false, true},
        {403, 355, SACCADE_GREY16, 300, 4, 2, 7, true, false},
        {261, 190, SACCADE_GREY8, 1, 5, 1.414, 60, true, true},
        {8192, 52, SACCADE_GREY8, 500, 2, 1.2, 7, false, false},
        {47, 8192, SACCADE_GREY8, 500, 1, 1.2, 7, false, false},
        {621, 188, SACCADE_GREY8, 1000, 8, 1.2, 7, false, false},
    };
    for (int i = 0; i < COUNT_OF(variants); i++)
        assert_twins_agree(extract_variant, &variants[i], "variant %d", i);
    skip_without_gpu();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(twins_agree_on_all_images),
        cmocka_unit_test(twins_agree_at_the_limits_of_each_setting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
