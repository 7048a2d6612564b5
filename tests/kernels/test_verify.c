/* RANSAC on scenes whose geometry is known. */
#include "base/random.h"
#include "cuda/verify/verify.h"
#include "feature_sets.h"
#include "two_views.h"

#include <math.h>
#include <stdlib.h>

typedef struct Case {
    SaccadeModel model;
    Shape shape;
    int true_count, false_count; /* the true matches come first */
    double noise;
    uint32_t seed;
    int repeats; /* of each false match, as when one corner is matched at several scales */
} Case;

static SaccadeMatch nudged(SaccadeMatch match, uint64_t *random)
{
    float *const places[] = {&match.x1, &match.y1, &match.x2, &match.y2};
    for (int i = 0; i < COUNT_OF(places); i++)
        *places[i] += (float)random_between(random, -0.5, 0.5);
    return match;
}

static Matches run_verify(Rig *rig, const Case *c, bool refit)
{
    const int count = c->true_count + c->false_count;
    const Matches out = matches_output(rig, count + 1);
    void *block = NULL;
    assert_ok(block = stream_alloc_host(&rig->stream, matches_bytes(count), &err));
    const Matches host = matches_view(block, count);
    uint64_t random = c->seed;
    host.header->count = (uint32_t)count;
    for (int i = 0; i < count; i++)
        if (i < c->true_count)
            host.entries[i] = view_point(c->shape, c->noise, &random);
        else if ((i - c->true_count) % (1 + c->repeats) == 0)
            host.entries[i] = false_match(&random);
        else
            host.entries[i] = nudged(host.entries[i - 1], &random);
    const VerifyKernels *ops = rig->stream.kernels->verify;
    Verify *verify = NULL;
    assert_ok(
        stream_copy(&rig->stream, out.header, block, matches_bytes(count), &err) &&
        (verify = ops->create(&rig->stream, &(VerifySettings){c->model, 3, 4096, c->seed}, &err)) &&
        ops->run(verify, &out, &err) && (!refit || ops->refit(verify, &out, &err)));
    return out;
}

static void assert_model_is_right(const Case *c, const Matches *found)
{
    int recalled = 0;
    int invented = 0;
    for (int i = 0; i < c->true_count + c->false_count; i++)
        *(i < c->true_count ? &recalled : &invented) += (int)found->entries[i].inlier;
    assert_int_equal(found->header->inliers, recalled + invented);
    assert_in_range(recalled, c->true_count * 99 / 100, c->true_count);
    assert_in_range(invented, 0, 2 + c->false_count / 30);

    /* Fresh points without noise meet the model far better than the noisy ones that made it. */
    enum { PROBES = 200 };
    uint64_t random = 99;
    double error = 0;
    for (int i = 0; i < PROBES; i++) {
        const SaccadeMatch probe =
            view_point(c->shape == SHAPE_MOSTLY_PLANE ? SHAPE_DEEP : c->shape, 0, &random);
        error += model_error(found->header, &probe) / PROBES;
    }
    /* Where few points are off the wall, a false match that happens to fit has much leverage. */
    if (!(error < (c->shape == SHAPE_MOSTLY_PLANE ? 3 : 0.01 + 0.8 * c->noise)))
        test_fail("shape %d, seed %u: the model is %.3f px out", c->shape, c->seed, error);
}

static void assert_finds(Case c, SaccadeModel expected)
{
    for (c.seed = 0; c.seed < 2; c.seed++) {
        Rig rig;
        rig_open(&rig, BACKEND_AUTO);
        const Matches out = run_verify(&rig, &c, false);
        const Matches found = read_matches(&rig, &out);
        if (found.header->model_kind != expected)
            test_fail("shape %d, %d true, %d false, seed %u: model %u instead of %d", c.shape,
                      c.true_count, c.false_count, c.seed, found.header->model_kind, expected);
        if (expected == SACCADE_MODEL_NONE)
            assert_int_equal(found.header->inliers, 0);
        else
            assert_model_is_right(&c, &found);
        rig_close(&rig);
    }
}

static void a_homography_is_found_among_outliers(void **state)
{
    const SaccadeModel model = SACCADE_MODEL_HOMOGRAPHY;
    assert_finds((Case){model, SHAPE_PLANE, 12, 0, 0, 0, 0}, model);
    assert_finds((Case){model, SHAPE_PLANE, 200, 600, 0.5, 0, 0}, model);
    assert_finds((Case){model, SHAPE_TURN, 4000, 1000, 0.5, 0, 0}, model);
}

static void a_fundamental_matrix_is_found_among_outliers(void **state)
{
    const SaccadeModel model = SACCADE_MODEL_FUNDAMENTAL;
    assert_finds((Case){model, SHAPE_DEEP, 30, 0, 0, 0, 0}, model);
    assert_finds((Case){model, SHAPE_DEEP, 400, 400, 0.5, 0, 0}, model);
    assert_finds((Case){model, SHAPE_MOSTLY_PLANE, 1000, 200, 0.5, 0, 0}, model);
}

static void without_parallax_the_model_is_a_homography(void **state)
{
    for (Shape shape = SHAPE_PLANE; shape <= SHAPE_STILL; shape++) {
        assert_finds((Case){SACCADE_MODEL_FUNDAMENTAL, shape, 500, 200, 0.5, 0, 0},
                     SACCADE_MODEL_HOMOGRAPHY);
        assert_finds((Case){SACCADE_MODEL_FUNDAMENTAL, shape, 100, 0, 0, 0, 0},
                     SACCADE_MODEL_HOMOGRAPHY);
    }
}

static void degenerate_matches_give_no_model(void **state)
{
    for (SaccadeModel model = SACCADE_MODEL_HOMOGRAPHY; model <= SACCADE_MODEL_FUNDAMENTAL;
         model++) {
        for (Shape shape = SHAPE_LINE; shape <= SHAPE_POINT; shape++) {
            assert_finds((Case){model, shape, 100, 0, 0, 0, 0}, SACCADE_MODEL_NONE);
            assert_finds((Case){model, shape, 200, 50, 0.5, 0, 0}, SACCADE_MODEL_NONE);
        }
        for (int count = 0; count < 2000; count = 3 * count + 1)
            assert_finds((Case){model, SHAPE_DEEP, 0, count, 0, 0, 0}, SACCADE_MODEL_NONE);
    }
}

static void a_false_match_is_no_truer_for_being_repeated(void **state)
{
    for (SaccadeModel model = SACCADE_MODEL_HOMOGRAPHY; model <= SACCADE_MODEL_FUNDAMENTAL; model++)
        for (int count = 30; count < 500; count *= 4)
            assert_finds((Case){model, .false_count = count, .repeats = 2}, SACCADE_MODEL_NONE);
}

/* Thousands of matches in a thumbnail share few cells, and chance alone would fit many of them. */
static void crowded_matches_still_give_a_model(void **state)
{
    enum { COUNT = 2000, SHRINK = 6 };
    Rig rig;
    rig_open(&rig, BACKEND_CPU);
    void *block = NULL;
    assert_ok(block = stream_alloc_host(&rig.stream, matches_bytes(COUNT), &err));
    const Matches matches = matches_view(block, COUNT);
    matches.header->count = COUNT;
    uint64_t random = 1;
    for (int i = 0; i < COUNT; i++) {
        const SaccadeMatch seen = view_point(SHAPE_DEEP, 0.5, &random);
        matches.entries[i] = (SaccadeMatch){.x1 = seen.x1 / SHRINK,
                                            .y1 = seen.y1 / SHRINK,
                                            .x2 = seen.x2 / SHRINK,
                                            .y2 = seen.y2 / SHRINK};
    }
    const VerifyKernels *ops = rig.stream.kernels->verify;
    const VerifySettings settings = {SACCADE_MODEL_FUNDAMENTAL, 3, 4096, 0};
    Verify *verify = NULL;
    assert_ok((verify = ops->create(&rig.stream, &settings, &err)) &&
              ops->run(verify, &matches, &err));
    assert_in_range(matches.header->inliers, COUNT * 9 / 10, COUNT);
    rig_close(&rig);
}

static void run_and_refit(Rig *rig, const void *arguments)
{
    run_verify(rig, arguments, false);
    run_verify(rig, arguments, true);
}

static void twins_agree(void **state)
{
    static const int counts[][2] = {{0, 0}, {3, 0}, {100, 29}, {1500, 900}};
    uint32_t seed = 0;
    for (SaccadeModel model = SACCADE_MODEL_HOMOGRAPHY; model <= SACCADE_MODEL_FUNDAMENTAL; model++)
        for (Shape shape = 0; shape < SHAPE_COUNT; shape++)
            for (int i = shape ? 2 : 0; i < COUNT_OF(counts); i++, seed++) {
                const Case c = {model,          shape, counts[i][0],     counts[i][1],
                                seed % 3 * 0.5, seed,  (int)seed % 5 / 4};
                assert_twins_agree(run_and_refit, &c, "model %d, shape %d, seed %u", model, shape,
                                   seed);
            }
    skip_without_gpu();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_homography_is_found_among_outliers),
        cmocka_unit_test(a_fundamental_matrix_is_found_among_outliers),
        cmocka_unit_test(without_parallax_the_model_is_a_homography),
        cmocka_unit_test(degenerate_matches_give_no_model),
        cmocka_unit_test(a_false_match_is_no_truer_for_being_repeated),
        cmocka_unit_test(crowded_matches_still_give_a_model),
        cmocka_unit_test(twins_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
