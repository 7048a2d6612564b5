/* The stereo stage: its keys, and its accuracy on the synthetic scene and on real pairs. */
#include "outcome.h"

#include <glob.h>
#include <math.h>
#include <stdio.h>

#define SCENE "  camera: {type: synthetic, size: 320x180, fps: 0}\n"

/* Per cent of the pixels between two true depths whose answer is within 5%. */
static double share_right(const Image *found, const Image *truth, float nearest, float farthest)
{
    int right = 0;
    int count = 0;
    for (int y = 0; y < truth->height; y++)
        for (int x = truth->width / 8; x < truth->width; x++) {
            const float depth = IMAGE_ROW(float, *truth, y)[x];
            if (depth < nearest || depth > farthest) continue;
            right += fabsf(IMAGE_ROW(float, *found, y)[x] - depth) < 0.05F * depth;
            count++;
        }
    assert_true(count > 100);
    return 100.0 * right / count;
}

static void depth_is_in_metres_between_min_depth_and_max_depth(void **state)
{
    Outcome out;
    assert_ok(outcome_run(&out, "camera.depth wide far", &err,
                          SCENE
                          "  wide: {type: stereo, input: camera, min_depth: 1}\n"
                          "  far: {type: stereo, input: camera, min_depth: 4.5, max_depth: 6}\n"));
    const Image *truth = &out.kept[0].image;
    const Image *far = &out.kept[2].image;
    assert_true(share_right(&out.kept[1].image, truth, 1, 4) > 90);
    assert_true(share_right(far, truth, 4.5F, 5.5F) > 70);
    assert_true(share_right(far, truth, 1, 3) == 0);
    int beyond = 0;
    for (int y = 0; y < far->height; y++)
        for (int x = 0; x < far->width; x++) {
            const float depth = IMAGE_ROW(float, *far, y)[x];
            beyond += depth == INFINITY;
            assert_false(isfinite(depth) && depth > 6);
        }
    assert_true(beyond > far->width * far->height / 4);
    outcome_free(&out);
}

static void keys_that_clash_are_explained(void **state)
{
    static const char *const cases[][2] = {
        {"min_depth: 1, disparities: 64", "keep one"},
        {"min_depth: 0.01", "raise min_depth to"},
        {"min_depth: 2, min_disparity: 100", "already nearer"},
        {"min_depth: 2, max_depth: 1", "max_depth must be above"},
        {"p1: 100, p2: 50", "must not be above p2"},
    };
    Outcome out;
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_refused(outcome_run(&out, "stereo", &err,
                                   SCENE "  stereo: {type: stereo, input: camera, %s}\n",
                                   cases[i][0]),
                       cases[i][1]);
}

static void run_files(Outcome *out, const char *left, const char *right, const char *keys)
{
    assert_ok(outcome_run(out, "stereo.disparity stereo.confidence", &err,
                          "  pair: {type: images, left: '%s', right: '%s'}\n"
                          "  stereo: {type: stereo, input: pair, %s}\n",
                          left, right, keys));
}

enum { BANDS = 5, BAND_WIDTH = 40, FIRST_BAND = 80 };

/* Pixels with a true match in the picture are right within 2 px, or wrong. The others are invented
 * if they are wrong. */
typedef struct Counts {
    double matchable, right, wrong, error, unmatchable, invented;
} Counts;

static void count_pixel(Counts *counts, double truth, int x, double found)
{
    const double error = fabs(found - truth);
    if (truth > x) {
        counts->unmatchable++;
        counts->invented += error > 2;
        return;
    }
    counts->matchable++;
    counts->right += error <= 2;
    counts->wrong += error > 2;
    counts->error += error <= 2 ? error : 0;
}

static Counts score_pair(const char *folder, Counts *by_confidence)
{
    char paths[3][1024];
    static const char *const names[] = {"left", "right", "disparity"};
    for (int i = 0; i < 3; i++) snprintf(paths[i], sizeof paths[i], "%s/%s.png", folder, names[i]);
    Outcome out;
    run_files(&out, paths[0], paths[1], "disparities: 128");
    Outcome truth;
    assert_ok(outcome_run(&truth, "file", &err, "  file: {type: images, left: '%s', bits: 16}\n",
                          paths[2]));
    const Image *known = &truth.kept[0].image;
    Counts counts = {0};
    for (int y = 0; y < known->height; y++)
        for (int x = 0; x < known->width; x++) {
            const double disparity = IMAGE_ROW(uint16_t, *known, y)[x] / 256.0;
            const double found = IMAGE_ROW(float, out.kept[0].image, y)[x];
            const int confidence = IMAGE_ROW(uint8_t, out.kept[1].image, y)[x];
            if (disparity == 0) continue;
            count_pixel(&counts, disparity, x, found);
            if (confidence)
                count_pixel(
                    &by_confidence[confidence < FIRST_BAND
                                       ? 0
                                       : (int)fmin(1 + (confidence - FIRST_BAND) / BAND_WIDTH,
                                                   BANDS - 1)],
                    disparity, x, found);
        }
    outcome_free(&truth);
    outcome_free(&out);
    return counts;
}

static void real_pairs_are_accurate_and_more_so_with_confidence(void **state)
{
    char pattern[1024];
    snprintf(pattern, sizeof pattern, "%s/*", test_data_path("stereo"));
    glob_t folders;
    assert_int_equal(glob(pattern, 0, NULL, &folders), 0);
    Counts mean = {0};
    Counts bands[BANDS] = {0};
    const double share = 1.0 / (double)folders.gl_pathc;
    for (size_t i = 0; i < folders.gl_pathc; i++) {
        const Counts pair = score_pair(folders.gl_pathv[i], bands);
        mean.right += share * 100 * pair.right / pair.matchable;
        mean.wrong += share * 100 * pair.wrong / pair.matchable;
        mean.error += share * pair.error / pair.right;
        mean.invented += share * 100 * pair.invented / fmax(pair.unmatchable, 1);
    }
    globfree(&folders);
    print_message("right %.2f%%, wrong %.2f%%, error %.3f px, invented %.2f%%\n", mean.right,
                  mean.wrong, mean.error, mean.invented);
    assert_true(mean.right >= 84 && mean.wrong <= 3.2 && mean.error <= 0.35 && mean.invented <= 5);
    for (int i = 0; i < BANDS; i++) {
        const double wrong = bands[i].wrong / bands[i].matchable;
        const double error = bands[i].error / bands[i].right;
        print_message("confidence from %3d: %7.0f pixels, %5.2f%% wrong, error %.3f px\n",
                      i ? FIRST_BAND + (i - 1) * BAND_WIDTH : 1, bands[i].matchable, 100 * wrong,
                      error);
        if (i == 0) continue;
        assert_true(wrong < bands[i - 1].wrong / bands[i - 1].matchable);
        assert_true(error < bands[i - 1].error / bands[i - 1].right);
    }
}

static void assert_hardly_answered(const char *left, const char *right, const char *keys)
{
    Outcome out;
    run_files(&out, test_data_path("stereo/%s.png", left), test_data_path("stereo/%s.png", right),
              keys);
    const Image *confidence = &out.kept[1].image;
    int known = 0;
    for (int y = 0; y < confidence->height; y++)
        for (int x = 0; x < confidence->width; x++)
            known += IMAGE_ROW(uint8_t, *confidence, y)[x] > 0;
    assert_in_range(known, 0, confidence->width * confidence->height / 50);
    outcome_free(&out);
}

static void real_pairs_that_cannot_match_are_unknown(void **state)
{
    assert_hardly_answered("kitti2015noc-000002/left", "kitti2015noc-000011/right",
                           "disparities: 128");
    /* All nearer than the range, before a wallpaper whose pattern repeats within it. */
    assert_hardly_answered("middlebury2006-aloe/left", "middlebury2006-aloe/right",
                           "min_disparity: -60, disparities: 64");
    assert_hardly_answered("middlebury2005-art/left", "middlebury2005-art/right",
                           "disparities: 16");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(depth_is_in_metres_between_min_depth_and_max_depth),
        cmocka_unit_test(keys_that_clash_are_explained),
        cmocka_unit_test(real_pairs_are_accurate_and_more_so_with_confidence),
        cmocka_unit_test(real_pairs_that_cannot_match_are_unknown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
