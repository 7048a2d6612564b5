/* The search: against a plain one written here, and the kernels against their twin. */
#include "base/limits.h"
#include "base/random.h"
#include "cuda/match/matcher.h"
#include "feature_sets.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef enum Content {
    CONTENT_PARTNERS,  /* some have a partner, and some of those a close rival beside it */
    CONTENT_TIES,      /* a few descriptors, each many times */
    CONTENT_IDENTICAL, /* all are the same */
    CONTENT_EXTREMES,  /* all zeros or all ones: the largest costs */
    CONTENT_COUNT,
} Content;

typedef struct Case {
    SaccadeFormat format;
    int counts[2], spare; /* room past the counts */
    Content content;
    MatchRules rules;
    const SaccadeMatches *guide;
} Case;

static const MatchRules usual = {.ratio = DEFAULT_MATCH_RATIO, .cross_check = true};

static void plant_partners(const Features *sets, uint64_t *random)
{
    const int columns = sets[1].capacity;
    for (int row = 0; row < sets[0].capacity; row += 1 + random_below(random, 2)) {
        const int column = random_below(random, columns);
        const double x = sets[0].keypoints[row].x - random_between(random, -3, 12);
        const double y = sets[0].keypoints[row].y + random_between(random, -3, 3);
        plant_partner(&sets[1], column, &sets[0], row, x, y, random_below(random, 90), random);
        if (random_below(random, 2))
            plant_partner(&sets[1], (column + 1 + random_below(random, 70)) % columns, &sets[0],
                          row, x, y + random_between(random, -3, 3), random_below(random, 90),
                          random);
    }
}

static void make_sets(Rig *rig, const Case *c, Features *sets)
{
    uint64_t random = (uint64_t)c->counts[0] * MAX_FEATURES + (uint64_t)c->counts[1];
    for (int side = 0; side < 2; side++)
        sets[side] =
            random_features(rig, c->format, c->counts[side], c->counts[side] + c->spare, &random);
    plant_partners(sets, &random);
    if (c->content == CONTENT_PARTNERS) return;
    const size_t bytes = (size_t)sets[0].descriptor_bytes;
    for (int side = 0; side < 2; side++)
        for (size_t i = 0; i < (size_t)sets[side].capacity; i++) {
            int byte = 77;
            if (c->content == CONTENT_TIES) byte = random_below(&random, 40) * 2 + side;
            if (c->content == CONTENT_EXTREMES) byte = (side + (i == 40)) % 2 * 255;
            memset(sets[side].descriptors + i * bytes, byte, bytes);
        }
}

/* Runs twice, the first time with the sets swapped, so that anything left over would show. */
static Matches run_sets(Rig *rig, const Case *c, const Features *sets)
{
    const Features first = features_on_device(rig, &sets[0]);
    const Features second = features_on_device(rig, &sets[1]);
    const int most = first.capacity > second.capacity ? first.capacity : second.capacity;
    const Matches swapped = matches_output(rig, second.capacity);
    const Matches out = matches_output(rig, first.capacity);
    MatchRules rules = c->rules;
    if (c->guide) rules.guide = rig_input(rig, c->guide, sizeof *c->guide);
    const MatchKernels *ops = rig->stream.kernels->match;
    Match *match = NULL;
    assert_ok((match = ops->create(&rig->stream, &(MatchSettings){c->format, most, most}, &err)) &&
              ops->run(match, &rules, &second, &first, &swapped, &err) &&
              ops->run(match, &rules, &first, &second, &out, &err) &&
              ops->measure_offset(match, &out, &swapped, &err));
    return out;
}

static void run_case(Rig *rig, const void *arguments)
{
    Features sets[2];
    make_sets(rig, arguments, sets);
    run_sets(rig, arguments, sets);
}

static float plain_distance(const Features *sets, int side, int own, int other)
{
    const size_t bytes = (size_t)sets[0].descriptor_bytes;
    const uint8_t *a = sets[side].descriptors + (size_t)own * bytes;
    const uint8_t *b = sets[!side].descriptors + (size_t)other * bytes;
    int sum = 0;
    for (size_t i = 0; i < bytes; i++)
        sum += bytes == SACCADE_ORB_BYTES ? __builtin_popcount(a[i] ^ b[i])
                                          : (a[i] - b[i]) * (a[i] - b[i]);
    return bytes == SACCADE_ORB_BYTES ? (float)sum : sqrtf((float)sum);
}

static int plain_nearest(const Features *sets, int side, int own, int except, float *distance)
{
    int nearest = -1;
    *distance = INFINITY;
    for (int other = 0; other < (int)sets[!side].header->count; other++) {
        const float candidate = plain_distance(sets, side, own, other);
        if (other == except || candidate >= *distance) continue;
        *distance = candidate;
        nearest = other;
    }
    return nearest;
}

/* Returns how many there were. */
static int assert_same_as_plain(const Case *c)
{
    Rig rig;
    Features sets[2];
    rig_open(&rig, BACKEND_AUTO);
    make_sets(&rig, c, sets);
    const Matches out = run_sets(&rig, c, sets);
    const Matches found = read_matches(&rig, &out);
    int count = 0;
    for (int row = 0; row < c->counts[0]; row++) {
        float best;
        float other;
        const int column = plain_nearest(sets, 0, row, -1, &best);
        plain_nearest(sets, 0, row, column, &other);
        if (c->rules.ratio < 1 && best >= c->rules.ratio * other) continue;
        if (c->rules.max_distance > 0 && best > c->rules.max_distance) continue;
        if (c->rules.cross_check && plain_nearest(sets, 1, column, -1, &other) != row) continue;
        const SaccadeMatch *match = &found.entries[count++];
        assert_int_equal(match->index1, row);
        assert_int_equal(match->index2, column);
        assert_true(match->distance == best && match->x1 == sets[0].keypoints[row].x &&
                    match->y2 == sets[1].keypoints[column].y && isnan(match->point[2]));
    }
    assert_int_equal(found.header->count, count);
    rig_close(&rig);
    return count;
}

static void matches_are_those_of_a_plain_search(void **state)
{
    for (SaccadeFormat format = SACCADE_ORB; format <= SACCADE_SIFT; format++) {
        const float near = format == SACCADE_ORB ? 30 : 90;
        const MatchRules rules[] = {usual,
                                    {.ratio = 1, .cross_check = true},
                                    {.ratio = 1},
                                    {.ratio = 0.95F, .max_distance = near}};
        for (int i = 0; i < COUNT_OF(rules); i++)
            for (Content content = 0; content < CONTENT_COUNT; content++) {
                const int count =
                    assert_same_as_plain(&(Case){format, {270, 131}, 9, content, rules[i], NULL});
                if (content == CONTENT_PARTNERS) assert_true(count > 20);
                /* Equal descriptors fail the ratio test; without it, the first ones pair up. */
                if (content == CONTENT_IDENTICAL && i < 2) assert_int_equal(count, i);
            }
    }
}

static int count_matches(SaccadeFormat format, int first_count, int second_count, bool partners)
{
    Rig rig;
    uint64_t random = 1;
    rig_open(&rig, BACKEND_AUTO);
    const Features sets[2] = {random_features(&rig, format, first_count, 50, &random),
                              random_features(&rig, format, second_count, 50, &random)};
    if (partners) plant_partner(&sets[1], 0, &sets[0], 0, 1, 1, 5, &random);
    const Matches out = run_sets(&rig, &(Case){format, .rules = usual}, sets);
    const int count = (int)read_matches(&rig, &out).header->count;
    rig_close(&rig);
    return count;
}

static void no_features_give_no_matches_and_one_needs_a_true_partner(void **state)
{
    for (SaccadeFormat format = SACCADE_ORB; format <= SACCADE_SIFT; format++) {
        assert_int_equal(count_matches(format, 0, 0, true), 0);
        assert_int_equal(count_matches(format, 0, 50, true), 0);
        assert_int_equal(count_matches(format, 50, 0, true), 0);
        assert_int_equal(count_matches(format, 1, 1, true), 1);
        assert_int_equal(count_matches(format, 50, 1, true), 1);
        assert_int_equal(count_matches(format, 1, 1, false), 0);
        assert_int_equal(count_matches(format, 50, 1, false), 0);
    }
}

static void twins_agree_on_awkward_counts(void **state)
{
    static const int counts[][3] = {{0, 5, 1},    {1, 1, 0},      {2, 9, 0},
                                    {256, 64, 0}, {257, 65, 300}, {700, 1001, 3}};
    for (SaccadeFormat format = SACCADE_ORB; format <= SACCADE_SIFT; format++)
        for (int i = 0; i < COUNT_OF(counts); i++)
            for (Content content = 0; content < CONTENT_COUNT; content++) {
                Case c = {format, {counts[i][0], counts[i][1]}, counts[i][2], content, usual, NULL};
                if (content != CONTENT_PARTNERS) c.rules.ratio = 1;
                assert_twins_agree(run_case, &c, "%s, %d by %d, content %d", format_name(format),
                                   c.counts[0], c.counts[1], content);
            }
    skip_without_gpu();
}

static void twins_agree_within_windows(void **state)
{
    static const SaccadeMatches guides[] = {
        {.model_kind = SACCADE_MODEL_NONE},
        {.model_kind = SACCADE_MODEL_HOMOGRAPHY,
         .model = {1, 0, -4, 0, 1, 0, 1e-6, 0, 1},
         .max_error = 3},
        {.model_kind = SACCADE_MODEL_FUNDAMENTAL,
         .model = {0, -1, 300, 1, 0, -600, -300, 600, 0},
         .max_error = 3},
        {.model_kind = SACCADE_MODEL_FUNDAMENTAL, .max_error = 3}, /* every point is an epipole */
    };
    for (SaccadeFormat format = SACCADE_ORB; format <= SACCADE_SIFT; format++) {
        Case c = {format, {600, 777}, 5, CONTENT_PARTNERS, usual, NULL};
        c.rules.scope = MATCH_ALONG_ROWS;
        c.rules.rig = (MatchRig){700, 701, 640, 360, 0.1F, 400, 2};
        assert_twins_agree(run_case, &c, "%s along rows", format_name(format));
        c.rules.scope = MATCH_UNDER_MODEL;
        for (c.guide = guides; c.guide < guides + COUNT_OF(guides); c.guide++)
            assert_twins_agree(run_case, &c, "%s, guide %td", format_name(format),
                               c.guide - guides);
    }
    skip_without_gpu();
}

/* Long enough that a block takes many tiles, and goes on from one band of rows, or span of
 * columns, to the next. */
static void twins_agree_on_long_lists(void **state)
{
    skip_without_gpu();
    static const int counts[][2] = {{MAX_FEATURES, 70}, {17000, 300}};
    for (SaccadeFormat format = SACCADE_ORB; format <= SACCADE_SIFT; format++)
        for (int i = 0; i < COUNT_OF(counts); i++)
            assert_twins_agree(
                run_case,
                &(Case){format, {counts[i][0], counts[i][1]}, 0, CONTENT_PARTNERS, usual, NULL},
                "%s, %d by %d", format_name(format), counts[i][0], counts[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_are_those_of_a_plain_search),
        cmocka_unit_test(no_features_give_no_matches_and_one_needs_a_true_partner),
        cmocka_unit_test(twins_agree_on_awkward_counts),
        cmocka_unit_test(twins_agree_within_windows),
        cmocka_unit_test(twins_agree_on_long_lists),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
