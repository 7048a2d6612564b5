/* The match stage in whole pipelines, against the synthetic camera's true depth and motion. */
#include "base/limits.h"
#include "drivers/image_file.h"
#include "pipeline/pipeline.h"
#include "support/pattern.h"
#include "support/picture.h"
#include "support/running.h"
#include "support/scene.h"
#include "support/test.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 480, HEIGHT = 270, CAPACITY = 600, MOST_FRAMES = 6 };

static const SyntheticRig rig = {WIDTH, HEIGHT, 0};

typedef struct Result {
    SaccadeMatches header;
    SaccadeMatch entries[CAPACITY];
    SaccadeStamp stamp;
} Result;

static Result results[MOST_FRAMES];

static bool keep_result(void *user, Buffer block, const SaccadeStamp *stamp, Error *err)
{
    Result *result = &results[stamp->frame];
    memcpy(result, block.data, matches_bytes((int)buffer_matches(block).header->count));
    result->stamp = *stamp;
    return true;
}

/* The stages `left` and `right` extract features of that type; `match` has the given keys. */
static bool run(const char *type, double tilt, const char *keys, int frames, Error *err)
{
    char config[2048];
    snprintf(config, sizeof config,
             "name: match\nstages:\n"
             "  camera: {type: synthetic, size: %dx%d, fps: 0, tilt: %g}\n"
             "  left: {type: %s, input: camera.left, max_features: %d}\n"
             "  right: {type: %s, input: camera.right, max_features: 500}\n"
             "  other: {type: sift, input: camera.right}\n"
             "  match: {type: match, %s}\n",
             WIDTH, HEIGHT, tilt, type, CAPACITY, type, keys);
    Pipeline *pipeline = pipeline_new(err);
    Plan *plan = plan_text(pipeline, "match.yaml", config, NULL, err);
    const bool ok = plan && plan_add_tap(plan, "match", keep_result, NULL, err) &&
                    run_to_end(pipeline, frames, err);
    pipeline_free(pipeline);
    return ok;
}

static SyntheticFrame draw(uint64_t frame)
{
    SyntheticFrame drawn = {0};
    Synthetic *scene = NULL;
    assert_ok((scene = synthetic_create(&rig, &err)) &&
              image_alloc(&drawn.left, WIDTH, HEIGHT, SACCADE_GREY8, &err) &&
              image_alloc(&drawn.depth, WIDTH, HEIGHT, SACCADE_DEPTH, &err));
    synthetic_render(scene, frame, &drawn);
    synthetic_free(scene);
    return drawn;
}

static void free_drawn(SyntheticFrame *drawn)
{
    image_free(&drawn->left);
    image_free(&drawn->depth);
}

static double true_depth(const SyntheticFrame *drawn, const SaccadeMatch *match)
{
    return IMAGE_ROW(float, drawn->depth, lroundf(match->y1))[lroundf(match->x1)];
}

/* How far `now` is from where the point that began at `start` in frame 0 should be. */
static double drift(const SaccadeMatch *start, double depth, const SaccadeMatch *now, int frame)
{
    const SaccadeCamera camera = synthetic_camera(&rig, SYNTHETIC_LEFT);
    const SyntheticPose from = synthetic_pose(0);
    const SyntheticPose to = synthetic_pose((uint64_t)frame);
    double seen[2];
    scene_follow(&camera, &from, &to, start->x1, start->y1, depth, seen);
    return hypot(seen[0] - now->x2, seen[1] - now->y2);
}

static void a_track_stays_on_its_point(void **state)
{
    enum { LAST = MOST_FRAMES - 1 };
    assert_ok(run("orb", 0, "input: left", MOST_FRAMES, &err));
    assert_int_equal(results[0].header.count, 0);
    assert_int_equal(results[LAST].stamp.other_frame, LAST - 1);
    SyntheticFrame drawn = draw(0);
    int lasted = 0;
    int right = 0;
    for (uint32_t i = 0; i < results[1].header.count; i++)
        for (uint32_t j = 0; j < results[LAST].header.count; j++) {
            const SaccadeMatch *start = &results[1].entries[i];
            const SaccadeMatch *now = &results[LAST].entries[j];
            if (start->track != now->track) continue;
            assert_int_equal(now->age, LAST);
            lasted++;
            right += drift(start, true_depth(&drawn, start), now, LAST) < 3;
        }
    free_drawn(&drawn);
    assert_in_range(lasted, CAPACITY / 6, CAPACITY);
    assert_in_range(right, lasted * 9 / 10, lasted);
}

/* The scene repeats itself, so some features have a lookalike far away. */
static int count_jumps(const char *keys)
{
    assert_ok(run("orb", 0, keys, MOST_FRAMES, &err));
    int jumps = 0;
    for (const Result *result = results; result < results + MOST_FRAMES; result++)
        for (uint32_t i = 0; i < result->header.count; i++) {
            const SaccadeMatch *match = &result->entries[i];
            jumps += hypotf(match->x2 - match->x1, match->y2 - match->y1) > 40;
        }
    return jumps;
}

static void tracks_do_not_jump_to_lookalikes(void **state)
{
    assert_in_range(count_jumps("input: left, drop_strays: false"), 5, CAPACITY);
    assert_int_equal(count_jumps("input: left"), 0);
}

static void stereo_points_have_the_true_depth(void **state)
{
    static const char *const types[] = {"orb", "sift"};
    const SaccadeCamera camera = synthetic_camera(&rig, SYNTHETIC_LEFT);
    SyntheticFrame drawn = draw(0);
    for (int type = 0; type < COUNT_OF(types); type++) {
        assert_ok(run(types[type], 0, "left: left, right: right, min_depth: 0.8", 1, &err));
        const uint32_t count = results[0].header.count;
        uint32_t right = 0;
        for (const SaccadeMatch *match = results[0].entries; match < results[0].entries + count;
             match++)
            right += fabs(1 / match->point[2] - 1 / true_depth(&drawn, match)) * camera.fx *
                         camera.baseline <
                     1.5;
        assert_in_range(count, 150, CAPACITY);
        assert_in_range(right, count * 9 / 10, count);
    }
    free_drawn(&drawn);
}

/* The band is 2 px, which the last two tilts are far beyond. */
static void the_vertical_offset_rises_when_a_camera_tilts(void **state)
{
    static const double tilts[] = {0, 0.2, -1, 5};
    const SaccadeCamera camera = synthetic_camera(&rig, SYNTHETIC_LEFT);
    for (int i = 0; i < COUNT_OF(tilts); i++) {
        assert_ok(run("orb", tilts[i], "left: left, right: right", 1, &err));
        const double expected = camera.fy * tan(fabs(tilts[i]) * M_PI / 180);
        const double offset = results[0].header.vertical_offset;
        if (!(fabs(offset - expected) < 0.3 + 0.1 * expected))
            test_fail("at %g degrees the offset is %g px, not %g", tilts[i], offset, expected);
    }
}

static void a_reference_picture_is_found_in_the_frame(void **state)
{
    enum { LEFT = 96, TOP = 60 };
    SyntheticFrame drawn = draw(0);
    Image part = drawn.left;
    part.data = IMAGE_ROW(uint8_t, part, TOP) + LEFT;
    part.width = 300;
    part.height = 200;
    const char *path = test_scratch_path("poster.png");
    assert_ok(image_file_write_png(&part, path, &err));
    free_drawn(&drawn);

    char keys[512];
    snprintf(keys, sizeof keys, "input: left, reference: '%s', verify: homography", path);
    for (int sift = 0; sift < 2; sift++) {
        assert_ok(run(sift ? "sift" : "orb", 0, keys, 2, &err));
        const double *m = results[0].header.model;
        const double w = m[6] * 150 + m[7] * 100 + m[8];
        assert_int_equal(results[0].header.model_kind, SACCADE_MODEL_HOMOGRAPHY);
        assert_true(hypot((m[0] * 150 + m[1] * 100 + m[2]) / w - (LEFT + 150),
                          (m[3] * 150 + m[4] * 100 + m[5]) / w - (TOP + 100)) < 0.3);
        assert_true(results[1].header.inliers > 50);
    }
}

static void a_reference_without_features_is_refused(void **state)
{
    char keys[512];
    snprintf(keys, sizeof keys, "input: left, reference: '%s'",
             test_scratch_file("blank.pgm", "P5 2 2 255 aaaa"));
    assert_refused(run("orb", 0, keys, 1, &err), "blank.pgm: this reference has no features");
}

static const char *save_texture(const char *name, int width, int height)
{
    return picture_save(name, pattern_image(PATTERN_TEXTURE, width, height, SACCADE_GREY8, 1, 0));
}

static bool run_with_reference(const char *extractor, int width, int height, Error *err)
{
    char keys[512];
    snprintf(keys, sizeof keys, "input: left, reference: '%s'",
             save_texture("poster.png", width, height));
    return run(extractor, 0, keys, 1, err);
}

static void a_reference_may_reach_the_size_limit_but_not_pass_it(void **state)
{
    assert_ok(run_with_reference("orb", MAX_IMAGE_SIDE, 50, &err));
    assert_refused(run_with_reference("orb", MAX_IMAGE_SIDE + 1, 50, &err),
                   "poster.png: the reference is 8193x50");
    assert_refused(run_with_reference("sift", 50, 2 * MAX_IMAGE_SIDE, &err), "at most 8192");
}

static void the_cameras_mask_is_not_the_references_however_it_is_spelt(void **state)
{
    static const char *const spellings[] = {"mask", "Mask"};
    const char *mask = save_texture("mask.png", WIDTH, HEIGHT);
    for (int i = 0; i < COUNT_OF(spellings); i++) {
        char extractor[400];
        snprintf(extractor, sizeof extractor, "orb, %s: '%s'", spellings[i], mask);
        assert_ok(run_with_reference(extractor, 100, 80, &err));
    }
}

static bool plan_own(void *self, StageSetup *setup, Error *err)
{
    setup->outputs[0].layout = (SaccadeLayout){
        .format = SACCADE_ORB, .capacity = 1, .camera = setup->inputs[0]->layout.camera};
    return true;
}

/* An embedding program's stage has state and inputs that a copy of it would lack. */
static void a_reference_is_not_given_to_another_type_of_stage(void **state)
{
    static const StageType own = {.name = "own",
                                  .size = 1,
                                  .inputs = {{.name = "input", .formats = ~0U}},
                                  .outputs = {{.name = "features"}},
                                  .plan = plan_own};
    Pipeline *pipeline = NULL;
    assert_ok((pipeline = pipeline_new(&err)) &&
              config_parse(pipeline_config(pipeline), "match.yaml",
                           "name: match\nstages:\n"
                           "  camera: {type: synthetic, size: 64x48}\n"
                           "  own: {type: own, input: camera.left}\n"
                           "  match: {type: match, input: own, reference: README.md}\n",
                           &err));
    assert_refused(pipeline_plan(pipeline, (const StageType *const[]){&own, NULL}, &err),
                   "straight from an orb or sift stage");
    pipeline_free(pipeline);
}

static void mistakes_are_named(void **state)
{
    static const char *const cases[][2] = {
        {"first: left", "either `input`, or `first` and `second`"},
        {"input: left, right: right", "either `input`"},
        {"first: left, second: other", "ORB and SIFT"},
        {"left: right, right: left", "swapped"},
        {"left: left, right: left", "one eye"},
        {"input: left, guided: true", "`guided` only goes with a model: set `verify`"},
        {"input: left, max_error: 1", "`max_error` only goes with a model: set `verify`"},
        {"input: left, max_samples: 99", "`max_samples` only goes with a model: set `verify`"},
        {"left: left, right: right, seed: 1", "`seed` only goes with a model: set `verify`"},
        {"first: left, second: right, drop_strays: true", "`drop_strays` only goes with `input`"},
        {"input: left, min_depth: 1", "`min_depth` only goes with `left` and `right`"},
        {"left: left, right: right, verify: homography", "`verify` only goes with"},
        {"input: left, reference: README.md", "README.md"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_refused(run("orb", 0, cases[i][0], 1, &err), cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_track_stays_on_its_point),
        cmocka_unit_test(tracks_do_not_jump_to_lookalikes),
        cmocka_unit_test(stereo_points_have_the_true_depth),
        cmocka_unit_test(the_vertical_offset_rises_when_a_camera_tilts),
        cmocka_unit_test(a_reference_picture_is_found_in_the_frame),
        cmocka_unit_test(a_reference_without_features_is_refused),
        cmocka_unit_test(a_reference_may_reach_the_size_limit_but_not_pass_it),
        cmocka_unit_test(the_cameras_mask_is_not_the_references_however_it_is_spelt),
        cmocka_unit_test(a_reference_is_not_given_to_another_type_of_stage),
        cmocka_unit_test(mistakes_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
