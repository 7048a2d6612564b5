/* Tracks, stereo points, the vertical offset and guided matching, on features with known partners.
 */
#include "base/random.h"
#include "cuda/match/matcher.h"
#include "feature_sets.h"
#include "two_views.h"

#include <math.h>

enum { COUNT = 300, CAPACITY = 333 };

static MatcherSettings usual_settings(SaccadeFormat format)
{
    return (MatcherSettings){.sets = {format, CAPACITY, CAPACITY},
                             .rules = {.ratio = DEFAULT_MATCH_RATIO, .cross_check = true},
                             .verify = {SACCADE_MODEL_NONE, 3, 1024, 0}};
}

static Matcher *create(Rig *rig, const MatcherSettings *settings)
{
    Matcher *matcher = NULL;
    assert_ok(matcher = matcher_create(&rig->stream, settings, &err));
    return matcher;
}

static Matches match(Rig *rig, Matcher *matcher, const Features *first, const Features *second)
{
    const Features sets[2] = {features_on_device(rig, first), features_on_device(rig, second)};
    const Matches out = matches_output(rig, CAPACITY);
    assert_ok(matcher_run(matcher, &sets[0], &sets[1], &out, &err));
    return read_matches(rig, &out);
}

/* Each check below runs on both back ends, which must also give the same bytes. */
static void check_both_formats(RigCase *check)
{
    for (SaccadeFormat format = SACCADE_ORB; format <= SACCADE_SIFT; format++)
        assert_twins_agree(check, &format, "%s", format_name(format));
}

/* Point p is feature (p + 7 frame) % COUNT. Point 0 is hidden in frame 3; point 1 jumps there. */
static Features frame_of(Rig *rig, const Features *points, SaccadeFormat format, int frame)
{
    uint64_t random = (uint64_t)frame + 100;
    const Features seen = random_features(rig, format, COUNT, CAPACITY, &random);
    for (int p = frame == 3; p < COUNT; p++)
        plant_partner(&seen, (p + 7 * frame) % COUNT, points, p,
                      points->keypoints[p].x + 5.0 * frame,
                      points->keypoints[p].y + (p == 1 && frame >= 3 ? 50.0 : 0), 10, &random);
    return seen;
}

static void check_tracks(Rig *rig, const void *format)
{
    MatcherSettings settings = usual_settings(*(const SaccadeFormat *)format);
    settings.tracks = true;
    settings.verify.model = SACCADE_MODEL_HOMOGRAPHY;
    Matcher *matcher = create(rig, &settings);
    uint64_t random = 1;
    const Features points = random_features(rig, settings.sets.format, COUNT, CAPACITY, &random);
    uint64_t tracks[COUNT] = {0};
    uint64_t newest = 0;
    for (int frame = 0; frame < 8; frame++) {
        const Features seen = frame_of(rig, &points, settings.sets.format, frame);
        const Matches found = match(rig, matcher, &seen, &seen);
        assert_int_equal(found.header->count, frame ? COUNT - (frame == 3 || frame == 4) : 0);
        for (uint32_t i = 0; i < found.header->count; i++) {
            const SaccadeMatch *entry = &found.entries[i];
            const int p = ((int)entry->index2 + COUNT - 7 * frame) % COUNT;
            const int start = p == 0 && frame > 3 ? 5 : p == 1 && frame > 3 ? 4 : 1;
            assert_int_equal(entry->age, frame - start + 1);
            if (frame == start) {
                assert_true(entry->track > newest);
                newest = tracks[p] = entry->track;
            }
            assert_int_equal(entry->track, tracks[p]);
        }
    }
}

static void tracks_last_until_a_point_is_lost_or_jumps(void **state)
{
    check_both_formats(check_tracks);
}

/* A few points jump alone: at the list's ends, and where a block of the kernel ends. Four others
 * move fast together, and the rest slowly. */
static bool jumps_alone(int point)
{
    return point == 0 || point == 255 || point == 256 || point == COUNT - 1;
}

static Matches match_moving_points(Rig *rig, SaccadeFormat format, int count)
{
    MatcherSettings settings = usual_settings(format);
    settings.rules.drop_strays = true;
    uint64_t random = 4;
    const Features first = random_features(rig, format, count, CAPACITY, &random);
    const Features second = random_features(rig, format, count, CAPACITY, &random);
    for (int i = 0; i < count; i++) {
        const SaccadeKeypoint at = first.keypoints[i];
        const bool fast = i % 10 == 0 && i >= 240 && i <= 270;
        plant_partner(&second, count - 1 - i, &first, i, at.x + (jumps_alone(i) ? 200 : i % 7),
                      at.y + (fast ? 150 : 0), 10, &random);
    }
    return match(rig, create(rig, &settings), &first, &second);
}

static void check_strays(Rig *rig, const void *arguments)
{
    const SaccadeFormat format = *(const SaccadeFormat *)arguments;
    const Matches found = match_moving_points(rig, format, COUNT);
    assert_int_equal(found.header->count, COUNT - 4);
    for (uint32_t i = 0; i < found.header->count; i++)
        assert_false(jumps_alone((int)found.entries[i].index1));
    /* So few matches are no evidence against one of them. */
    assert_int_equal(match_moving_points(rig, format, 8).header->count, 8);
    assert_int_equal(match_moving_points(rig, format, 9).header->count, 8);
}

static void a_lone_jump_is_dropped_but_a_moving_object_is_not(void **state)
{
    check_both_formats(check_strays);
}

/* Left feature i is at depth 1 + i / 20 m, but the first is infinitely far. */
static Matches match_eyes(Rig *rig, SaccadeFormat format, double drop, double roll)
{
    MatcherSettings settings = usual_settings(format);
    settings.rules.scope = MATCH_ALONG_ROWS;
    settings.rules.rig = (MatchRig){700, 720, 640, 360, 0.1F, 100, 2};
    uint64_t random = 2;
    const Features left = random_features(rig, format, COUNT, CAPACITY, &random);
    const Features right = random_features(rig, format, COUNT + 3, CAPACITY, &random);
    for (int i = 0; i < COUNT; i++) {
        const SaccadeKeypoint at = left.keypoints[i];
        plant_partner(&right, i, &left, i, at.x - (i ? 70 / (1 + i / 20.0) : 0),
                      at.y + drop + roll * (at.x - 640), 10, &random);
    }
    /* Perfect copies that cannot be partners: on another row, behind the camera, too near. */
    const SaccadeKeypoint at = left.keypoints[5];
    plant_partner(&right, COUNT, &left, 5, at.x - 20, at.y - 5, 0, &random);
    plant_partner(&right, COUNT + 1, &left, 5, at.x + 5, at.y, 0, &random);
    plant_partner(&right, COUNT + 2, &left, 5, at.x - 105, at.y, 0, &random);
    return match(rig, create(rig, &settings), &left, &right);
}

static void check_points(Rig *rig, const void *format)
{
    const Matches found = match_eyes(rig, *(const SaccadeFormat *)format, 0, 0);
    assert_int_equal(found.header->count, COUNT);
    assert_true(found.header->vertical_offset == 0);
    assert_true(found.entries[0].point[2] == INFINITY);
    for (int i = 1; i < COUNT; i++) {
        const SaccadeMatch *entry = &found.entries[i];
        const double z = 1 + i / 20.0;
        assert_int_equal(entry->index2, i);
        assert_true(fabs(entry->point[2] - z) < 1e-3);
        assert_true(fabs(entry->point[0] - (entry->x1 - 640) * z / 700) < 1e-3);
        assert_true(fabs(entry->point[1] - (entry->y1 - 360) * z / 720) < 1e-3);
    }
}

static void left_and_right_give_points(void **state) { check_both_formats(check_points); }

static void check_offsets(Rig *rig, const void *arguments)
{
    const SaccadeFormat format = *(const SaccadeFormat *)arguments;
    static const double drops[] = {0.3, -1.5, 6, 80};
    for (int i = 0; i < COUNT_OF(drops); i++) {
        const SaccadeMatches *header = match_eyes(rig, format, drops[i], 0).header;
        assert_true(fabs(header->vertical_offset - fabs(drops[i])) < 0.01 * (1 + fabs(drops[i])));
        /* Past the band, the few candidates that remain are not taken for partners. */
        assert_in_range(header->count, fabs(drops[i]) < 2 ? COUNT : 0,
                        fabs(drops[i]) < 2 ? COUNT : 1);
    }
    /* A roll moves as many points up as down. Half of them are over 320 px from the middle. */
    assert_true(fabs(match_eyes(rig, format, 0, 0.01).header->vertical_offset - 3.2) < 0.4);
}

static void the_offset_follows_a_tilt_past_the_band(void **state)
{
    check_both_formats(check_offsets);
}

/* Two in three points look like another, as on a row of windows, and so fail the ratio test. */
static int count_true_inliers(Rig *rig, SaccadeFormat format, SaccadeModel model, bool guided)
{
    MatcherSettings settings = usual_settings(format);
    settings.verify.model = model;
    settings.guided = guided;
    uint64_t random = 3;
    const Features first = random_features(rig, format, COUNT, CAPACITY, &random);
    const Features second = random_features(rig, format, COUNT, CAPACITY, &random);
    for (int i = 0; i < COUNT; i++) {
        const SaccadeMatch seen =
            view_point(model == SACCADE_MODEL_HOMOGRAPHY ? SHAPE_PLANE : SHAPE_DEEP, 0.3, &random);
        const int original = i % 3 == 2 ? i - 1 : i;
        plant_partner(&second, i, &first, original, seen.x2, seen.y2, 0, &random);
        plant_partner(&first, i, &first, original, seen.x1, seen.y1, 0, &random);
    }
    const Matches found = match(rig, create(rig, &settings), &first, &second);
    assert_int_equal(found.header->model_kind, model);
    assert_int_equal(found.header->inliers, found.header->count);
    for (uint32_t i = 0; i < found.header->count; i++)
        assert_int_equal(found.entries[i].index1, found.entries[i].index2);
    return (int)found.header->inliers;
}

static void check_guided(Rig *rig, const void *arguments)
{
    const SaccadeFormat format = *(const SaccadeFormat *)arguments;
    for (SaccadeModel model = SACCADE_MODEL_HOMOGRAPHY; model <= SACCADE_MODEL_FUNDAMENTAL;
         model++) {
        assert_int_equal(count_true_inliers(rig, format, model, false), COUNT / 3);
        assert_in_range(count_true_inliers(rig, format, model, true), COUNT - 10, COUNT);
    }
}

static void guided_matching_tells_lookalikes_apart(void **state)
{
    check_both_formats(check_guided);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tracks_last_until_a_point_is_lost_or_jumps),
        cmocka_unit_test(a_lone_jump_is_dropped_but_a_moving_object_is_not),
        cmocka_unit_test(left_and_right_give_points),
        cmocka_unit_test(the_offset_follows_a_tilt_past_the_band),
        cmocka_unit_test(guided_matching_tells_lookalikes_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
