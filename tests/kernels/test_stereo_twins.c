/* Stereo gives the same bytes on the CPU and the GPU. */
#include "base/limits.h"
#include "base/random.h"
#include "stereo_scenes.h"

#include <string.h>

typedef struct Scene {
    StereoSettings settings;
    Pattern pattern;
    unsigned seed;
    int shift;
    bool after_another_frame; /* which must leave nothing behind */
} Scene;

/* The right eye, with a nearer band across it so that there are depth edges and occlusions. */
static Image right_eye(Rig *rig, const Scene *scene)
{
    const StereoSettings *settings = &scene->settings;
    Image far = pattern_image(scene->pattern, settings->width, settings->height, settings->format,
                              scene->seed, 64 + scene->shift);
    Image near = pattern_image(scene->pattern, settings->width, settings->height, settings->format,
                               scene->seed, 64 + scene->shift + 9);
    const size_t half = (size_t)(far.width / 2) * (size_t)format_pixel_bytes(far.format);
    for (int y = far.height / 3; y < far.height * 2 / 3; y++)
        memcpy(IMAGE_ROW(char, far, y), IMAGE_ROW(char, near, y), half);
    const Image eye = rig_input_image(rig, &far);
    image_free(&far);
    image_free(&near);
    return eye;
}

static void match_scene(Rig *rig, const void *arguments)
{
    const Scene *scene = arguments;
    StereoSettings settings = scene->settings;
    settings.focal_baseline = 400;
    const int width = settings.width;
    const int height = settings.height;
    const Image left =
        rig_pattern(rig, scene->pattern, width, height, settings.format, scene->seed, 64);
    const Image right = right_eye(rig, scene);
    const StereoOutputs outputs = all_stereo_outputs(rig, width, height);
    const StereoKernels *kernels = rig->stream.kernels->stereo;
    Stereo *stereo = NULL;
    assert_ok(stereo = kernels->create(&rig->stream, &settings, &err));
    if (scene->after_another_frame)
        assert_ok(kernels->run(stereo, &right, &left, &(StereoOutputs){0}, &err));
    assert_ok(kernels->run(stereo, &left, &right, &outputs, &err));
}

static void match_trial(Rig *rig, const void *arguments)
{
    const Trial *trial = arguments;
    /* Only the most telling pattern runs at full height, which keeps racecheck quick. */
    const int height =
        trial->pattern == PATTERN_TEXTURE || trial->height < 40 ? trial->height : trial->height / 8;
    Scene scene = {stereo_defaults(trial->width, height, SACCADE_GREY8), trial->pattern,
                   trial->seed, 5, false};
    scene.settings.disparities = 32;
    match_scene(rig, &scene);
}

static void twins_agree_on_all_images(void **state)
{
    assert_twins_agree_on_all_images(match_trial, NULL);
}

/* Its rows take the most shared memory. */
static void twins_agree_on_the_widest_image(void **state)
{
    Scene scene = {stereo_defaults(MAX_IMAGE_SIDE, 8, SACCADE_GREY8), PATTERN_TEXTURE, 1, 5, false};
    scene.settings.disparities = 16;
    scene.settings.step = 1;
    assert_twins_agree(match_scene, &scene, "the widest image");
    skip_without_gpu();
}

static Scene random_scene(int disparities, uint64_t *random)
{
    Scene scene = {.pattern = random_below(random, 3) ? PATTERN_TEXTURE : PATTERN_NOISE};
    const int width = disparities + 20 + random_below(random, 100);
    const int height = 9 + random_below(random, 16);
    StereoSettings *settings = &scene.settings;
    *settings =
        stereo_defaults(width, height, random_below(random, 2) ? SACCADE_GREY8 : SACCADE_GREY16);
    settings->disparities = disparities;
    settings->min_disparity = random_below(random, 61) - 30;
    settings->step = 1 + random_below(random, 2);
    settings->p2 = random_below(random, 2) ? STEREO_MAX_PENALTY : random_below(random, 100);
    settings->p1 = random_below(random, settings->p2 + 1);
    settings->uniqueness = random_below(random, 10);
    settings->lr_tolerance = random_below(random, 4) - 1;
    settings->subpixel = random_below(random, 4) != 0;
    settings->min_confidence = random_below(random, 2) * 40;
    settings->speckle_filter = random_below(random, 2);
    settings->max_depth = (float)random_below(random, 30);
    scene.seed = random_next(random);
    /* Now and then the nearer band lies at the very end of the range, or beyond it. */
    const int level = random_below(random, 2) ? random_below(random, disparities)
                                              : disparities - 10 + 6 * random_below(random, 3);
    scene.shift = settings->min_disparity + level;
    return scene;
}

static Image mask_with_holes(int width, int height, uint64_t *random)
{
    Image mask = pattern_image(PATTERN_WHITE, width, height, SACCADE_GREY8, 0, 0);
    for (int y = 0; y < height; y++) memset(IMAGE_ROW(char, mask, y), 0, (size_t)y / 2);
    for (int hole = 0; hole < 8; hole++)
        IMAGE_ROW(char, mask, random_below(random, height))[random_below(random, width)] = 0;
    return mask;
}

static void twins_agree_on_all_settings(void **state)
{
    static const int ranges[] = {1, 16, 17, 48, 64, 65, 100, 128, 129, 200, 256, 300, 511, 512};
    uint64_t random = 1;
    for (int i = 0; i < 2 * COUNT_OF(ranges); i++) {
        Scene scene = random_scene(ranges[i / 2], &random);
        Image masks[2];
        for (int eye = 0; eye < 2; eye++)
            masks[eye] = mask_with_holes(scene.settings.width, scene.settings.height, &random);
        scene.after_another_frame = i % 5 == 0;
        scene.settings.left_valid = i % 3 ? NULL : &masks[0];
        scene.settings.right_valid = i % 3 ? NULL : &masks[1];
        assert_twins_agree(match_scene, &scene, "scene %d, %d disparities", i, ranges[i / 2]);
        for (int eye = 0; eye < 2; eye++) image_free(&masks[eye]);
    }
    skip_without_gpu();
}

static void match_drawn_pair(Rig *rig, const void *pair) { enqueue_pair(rig, pair); }

/* Noisy poles and bars that cross, run off the picture and have small objects before them, and
 * wallpaper that is too near. */
static void twins_agree_on_lines_and_repeats(void **state)
{
    enum { WIDTH = 201, HEIGHT = 75 };
    for (int i = 0; i < 6; i++) {
        const Surface scene[] = {backdrop(5, 2, i), obstacle((Box){120, 0, 6, HEIGHT}, 45.5, 1, 10),
                                 obstacle((Box){20, 30 + i, WIDTH, 5}, 50.4, 1, 11),
                                 obstacle((Box){120, 52, 5, 5}, 58, 3, 12 + i),
                                 obstacle((Box){160, 30 + i, 5, 5}, 100, 3, 20 + i)};
        Pair pair = i < 4 ? draw_pair(WIDTH, HEIGHT, scene, COUNT_OF(scene), 6 * i)
                          : draw_wallpaper(WIDTH, HEIGHT, 40, 90);
        pair.settings.disparities = i < 4 ? 112 : 64;
        pair.settings.step = 1 + i % 2;
        assert_twins_agree(match_drawn_pair, &pair, "drawn pair %d", i);
        pair_free(&pair);
    }
    skip_without_gpu();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(twins_agree_on_all_images),
        cmocka_unit_test(twins_agree_on_the_widest_image),
        cmocka_unit_test(twins_agree_on_all_settings),
        cmocka_unit_test(twins_agree_on_lines_and_repeats),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
