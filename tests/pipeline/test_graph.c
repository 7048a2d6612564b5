/* Queues, drops, joins and failures, with the probe's stages. */
#include "base/clock.h"
#include "base/random.h"
#include "pipeline/graph/pace.h"
#include "probe.h"
#include "support/process.h"
#include "support/reading.h"
#include "support/running.h"

#include <stdio.h>
#include <string.h>

static void finish(Pipeline *pipeline)
{
    await_end(pipeline);
    assert_ok(pipeline_result(pipeline, &err));
}

static void assert_in_order_and_whole(const Recording *recording)
{
    for (int i = 0; i < recording->count; i++) {
        const Recorded *result = &recording->results[i];
        assert_int_equal(result->pixel, result->stamp.frame % 251);
        assert_true(i == 0 || result->stamp.frame > result[-1].stamp.frame);
    }
}

static void assert_accounted_for(const Pipeline *pipeline, const char *stage, uint64_t fed)
{
    const SaccadeStage status = probe_status(pipeline, stage);
    assert_int_equal(status.frames + total_drops(&status), fed);
}

static void a_replay_drops_nothing_through_a_diamond(void **state)
{
    Pipeline *pipeline = probe_start("name: t\nstages:\n"
                                     "  camera: {type: ticker, frames: 600, lossless: true}\n"
                                     "  a: {type: relay, input: camera}\n"
                                     "  b: {type: relay, input: a}\n"
                                     "  c: {type: relay, input: b}\n"
                                     "  join: {type: relay, input: camera, second: c}\n",
                                     "join.first", "join.other", NULL);
    finish(pipeline);
    for (int i = 0; i < 2; i++) {
        assert_int_equal(recordings[i].count, 600);
        assert_in_order_and_whole(&recordings[i]);
    }
    pipeline_free(pipeline);
}

/* The camera goes on only when the fast branch has its frame, and the slow one only when the camera
 * has gone on: if the slow one could hold the others up, this would wedge. */
static void a_slow_stage_holds_up_nobody_and_takes_fresh_frames(void **state)
{
    Pipeline *pipeline = probe_start("name: t\nstages:\n"
                                     "  camera: {type: ticker, frames: 1000, follows: true}\n"
                                     "  fast: {type: relay, input: camera}\n"
                                     "  slow: {type: relay, input: camera, ticks: 20}\n"
                                     "  join: {type: relay, input: fast, second: slow}\n",
                                     "fast", "slow", "join.other", NULL);
    finish(pipeline);
    assert_int_equal(recordings[0].count, 1000);
    assert_in_range(recordings[1].count, 5, 52);
    /* Until the slow stage has been timed, nothing keeps its frames for the join. */
    assert_true(recordings[2].count >= recordings[1].count / 2);
    for (int i = 0; i < 3; i++) assert_in_order_and_whole(&recordings[i]);
    assert_int_equal(recordings[1].results[recordings[1].count - 1].stamp.frame, 999);
    /* A queue that was worked off in order would make each frame a whole turn old. */
    assert_true(ticks_waited < 10 * recordings[1].count);
    assert_accounted_for(pipeline, "slow", 1000);
    assert_accounted_for(pipeline, "join", 1000);
    assert_true(probe_status(pipeline, "slow").drops[SACCADE_DROP_SLOW] > 900);
    pipeline_free(pipeline);
}

static void two_branches_that_both_drop_still_join(void **state)
{
    Pipeline *pipeline = probe_start("name: t\nstages:\n"
                                     "  camera: {type: ticker, frames: 2000}\n"
                                     "  medium: {type: relay, input: camera, ticks: 7}\n"
                                     "  slow: {type: relay, input: camera, ticks: 23}\n"
                                     "  join: {type: relay, input: slow, second: medium}\n",
                                     "slow", "medium", "join.other", NULL);
    finish(pipeline);
    /* By chance they would share one frame in seven. */
    assert_true(recordings[2].count > recordings[0].count / 2);
    assert_true(recordings[1].count > recordings[0].count * 3 / 2);
    assert_in_order_and_whole(&recordings[2]);
    pipeline_free(pipeline);
}

/* In each, `join` would get a frame only by chance if it relied on the slowest stage's choice. */
static void joins_keep_running_wherever_the_slowest_stage_is(void **state)
{
#define LIVE "name: t\nstages:\n  camera: {type: ticker, frames: 1500}\n"
    static const char *const configs[] = {
        LIVE "  a: {type: relay, input: camera, ticks: 13}\n"
             "  slowest: {type: relay, input: a, ticks: 29}\n"
             "  b: {type: relay, input: camera, ticks: 17}\n"
             "  join: {type: relay, input: slowest, second: b}\n",
        LIVE "  a: {type: relay, input: camera, ticks: 17}\n"
             "  b: {type: relay, input: camera, ticks: 19}\n"
             "  join: {type: relay, input: a, second: b, ticks: 29}\n",
        LIVE "  slowest: {type: relay, input: camera, ticks: 29}\n"
             "  a: {type: relay, input: slowest, ticks: 23}\n"
             "  b: {type: relay, input: a, ticks: 23}\n"
             "  c: {type: relay, input: b, ticks: 23}\n"
             "  d: {type: relay, input: c, ticks: 23}\n"
             "  join: {type: relay, input: d, second: camera}\n",
    };
    for (int i = 0; i < COUNT_OF(configs); i++) {
        Pipeline *pipeline = probe_start(configs[i], "join.other", NULL);
        finish(pipeline);
        assert_true(recordings[0].count > 1500 / 29 / 4);
        assert_in_order_and_whole(&recordings[0]);
        pipeline_free(pipeline);
    }
}

static void assert_read_together(const char *config)
{
    SaccadeReader *reader = reader_open("t/fast,slow");
    Pipeline *pipeline = probe_start(config, NULL);
    for (int i = 0; i < 4; i++) {
        const SaccadeFrame *frame = reader_next(reader);
        for (int topic = 0; topic < 2; topic++)
            assert_int_equal(*(const uint8_t *)frame->messages[topic].data,
                             frame->messages[0].stamp.frame % 251);
        saccade_release(frame);
    }
    saccade_close(reader);
    probe_hurry();
    pipeline_free(pipeline);
}

/* In each, `slow` lags by more frames than the pool of `fast` has slots. */
static void a_reader_gets_slow_and_fast_topics_together(void **state)
{
#define ENDLESS                                                                                    \
    "name: t\npublish: [fast, slow]\nmax_readers: 1\nstages:\n"                                    \
    "  camera: {type: ticker, frames: 1000000000}\n"
    assert_read_together(ENDLESS "  fast: {type: relay, input: camera, ticks: 2}\n"
                                 "  slow: {type: relay, input: camera, ticks: 101}\n");
    /* The slowest stage takes its frames long after `fast` has published them. */
    assert_read_together(ENDLESS "  fast: {type: relay, input: camera}\n"
                                 "  a: {type: relay, input: camera, ticks: 23}\n"
                                 "  slow: {type: relay, input: a, ticks: 29}\n");
    /* Its frames come out after the pace has forgotten them. */
    assert_read_together(ENDLESS "  fast: {type: relay, input: camera}\n"
                                 "  slowest: {type: relay, input: camera, ticks: 29}\n"
                                 "  a: {type: relay, input: slowest, ticks: 23}\n"
                                 "  b: {type: relay, input: a, ticks: 23}\n"
                                 "  c: {type: relay, input: b, ticks: 23}\n"
                                 "  d: {type: relay, input: c, ticks: 23}\n"
                                 "  slow: {type: relay, input: d, ticks: 23}\n");
}

/* A pace remembers only so many drops, and so cannot vouch for a frame from before them. */
static void a_frame_older_than_the_remembered_drops_is_not_chosen(void **state)
{
    static Pace pace;
    _Atomic int64_t mean_ns = 0;
    pace_init(&pace);
    pace_report(&pace, &mean_ns, 1);
    for (int64_t frame = 0; frame < INT64_C(2) * REMEMBERED_DROPS; frame++)
        pace_note_drop(&pace, frame);
    for (int64_t frame = 0; frame <= INT64_C(2) * REMEMBERED_DROPS; frame++) {
        pace_announce(&pace, &mean_ns, frame);
        assert_int_equal(pace_chose(&pace, frame), frame == INT64_C(2) * REMEMBERED_DROPS);
    }
}

static void two_cameras_pair_by_time_and_count_the_rest(void **state)
{
    Pipeline *pipeline =
        probe_start("name: t\nstages:\n"
                    "  a: {type: ticker, frames: 300, skip: 5, lossless: true}\n"
                    "  b: {type: ticker, frames: 300, skip: 7, offset: 11, lossless: true}\n"
                    "  pair: {type: relay, input: a, second: b}\n",
                    "pair.other", NULL);
    finish(pipeline);
    int expected = 0;
    for (int frame = 1; frame < 300; frame++) {
        if (frame % 5 == 4 || (frame - 1) % 7 == 6) continue;
        const Recorded *result = &recordings[0].results[expected++];
        assert_int_equal(result->stamp.frame, frame);
        assert_int_equal(result->stamp.other_frame, frame - 1);
        assert_int_equal(result->pixel, (frame - 1) % 251);
        assert_int_equal(result->stamp.skew_ns, NS_PER_MS);
    }
    assert_int_equal(recordings[0].count, expected);
    assert_accounted_for(pipeline, "a", 300);
    const SaccadeStage pair = probe_status(pipeline, "pair");
    assert_int_equal(2 * pair.frames + total_drops(&pair),
                     probe_status(pipeline, "a").frames + probe_status(pipeline, "b").frames);
    pipeline_free(pipeline);
}

/* Sources that start late, end early and miss frames, joined at random. A stage must give exactly
 * the times that all the sources behind it have. */
static void any_replay_gives_each_frame_that_has_partners(void **state)
{
    enum { GRAPHS = 60, SOURCES = 3, STAGES = 10 };
    uint64_t seed = 1;
    for (int graph = 0; graph < GRAPHS; graph++) {
        char config[2048] = "name: t\nbackend: cpu\nstages:\n";
        uint64_t times[STAGES] = {0}; /* a bit for each */
        for (int i = 0; i < STAGES; i++) {
            const size_t used = strlen(config);
            if (i < SOURCES) {
                const int start = random_below(&seed, 16);
                const int frames = 24 + random_below(&seed, 24);
                const int skip = 3 + random_below(&seed, 40);
                for (int frame = 0; frame < frames; frame++)
                    times[i] |= (uint64_t)(frame % skip != skip - 1) << (start + frame);
                snprintf(
                    config + used, sizeof config - used,
                    "  s%d: {type: ticker, lossless: true, offset: %d, frames: %d, skip: %d}\n", i,
                    10 * start, frames, skip);
            } else {
                const int first = random_below(&seed, i);
                const int second = random_below(&seed, i);
                times[i] = times[first] & times[second];
                snprintf(config + used, sizeof config - used,
                         "  s%d: {type: relay, input: s%d, second: s%d}\n", i, first, second);
            }
        }
        Pipeline *pipeline = probe_start(config, "s9", "s8", "s7", "s6", NULL);
        finish(pipeline);
        for (int i = 0; i < MAX_RECORDINGS; i++) {
            assert_int_equal(recordings[i].count, __builtin_popcountll(times[STAGES - 1 - i]));
            assert_in_order_and_whole(&recordings[i]);
        }
        pipeline_free(pipeline);
    }
}

/* Each from `first` up to `end`, by the number that the reader's second topic gives it. */
static void expect_frames(SaccadeReader *reader, int first, int end)
{
    for (int number = first; number < end; number++) {
        const SaccadeFrame *frame = reader_next(reader);
        assert_int_equal(frame->messages[1].stamp.frame, number);
        saccade_release(frame);
    }
}

static void a_reader_that_misses_nothing_waits_for_no_unpaired_frame(void **state)
{
    SaccadeReader *reader = reader_open("t/a,pair");
    Pipeline *pipeline =
        probe_start("name: t\nwait_for_readers: 1\npublish: [a, pair, pair.other]\nstages:\n"
                    "  a: {type: ticker, frames: 200, lossless: true}\n"
                    "  b: {type: ticker, frames: 100, offset: 500, lossless: true}\n"
                    "  pair: {type: relay, input: a, second: b}\n",
                    NULL);
    expect_frames(reader, 50, 150);
    finish(pipeline);
    saccade_close(reader);
    pipeline_free(pipeline);
}

static void a_source_ends_once_nothing_takes_its_frames(void **state)
{
    Pipeline *pipeline = probe_start("name: t\nstages:\n"
                                     "  a: {type: ticker, frames: 20, lossless: true}\n"
                                     "  b: {type: ticker, frames: 1000000000, lossless: true}\n"
                                     "  between: {type: relay, input: b}\n"
                                     "  pair: {type: relay, input: a, second: between}\n",
                                     "pair.other", NULL);
    finish(pipeline);
    assert_int_equal(recordings[0].count, 20);
    assert_accounted_for(pipeline, "between", probe_status(pipeline, "b").frames);
    pipeline_free(pipeline);
}

static void sources_that_never_pair_are_a_failure(void **state)
{
    Pipeline *pipeline =
        probe_start("name: t\nstages:\n"
                    "  a: {type: ticker}\n"
                    "  b: {type: ticker, offset: 5}\n"
                    "  pair: {type: relay, input: a, second: b, max_skew: 0.004}\n",
                    "pair", NULL);
    await_end(pipeline);
    assert_refused(pipeline_result(pipeline, &err), "stage 'pair': no frames of its sources");
    assert_int_equal(recordings[0].count, 0);
    assert_accounted_for(pipeline, "pair",
                         probe_status(pipeline, "a").frames + probe_status(pipeline, "b").frames);
    pipeline_free(pipeline);
}

static void readers_of_an_ended_join_are_told_while_the_rest_runs(void **state)
{
    SaccadeReader *reader = reader_open("t/a,pair.other");
    Pipeline *pipeline =
        probe_start("name: t\nwait_for_readers: 1\npublish: [a, pair.other]\nstages:\n"
                    "  a: {type: ticker, frames: 1000000000, lossless: true}\n"
                    "  b: {type: ticker, frames: 30, lossless: true}\n"
                    "  pair: {type: relay, input: a, second: b}\n",
                    NULL);
    expect_frames(reader, 0, 30);
    const SaccadeFrame *frame = NULL;
    assert_int_equal(saccade_read(reader, &frame, PATIENCE_MS), -ENODATA);
    assert_false(pipeline_wait(pipeline, 0));
    pipeline_free(pipeline);
    assert_int_equal(saccade_read(reader, &frame, PATIENCE_MS), -ECONNRESET);
    saccade_close(reader);
}

static void a_stop_ends_a_replay_that_is_backed_up(void **state)
{
    SaccadeReader *reader = reader_open("t/a");
    Pipeline *pipeline = probe_start("name: t\nwait_for_readers: 1\npublish: a\nstages:\n"
                                     "  camera: {type: ticker, frames: 1000000, lossless: true}\n"
                                     "  a: {type: relay, input: camera}\n",
                                     NULL);
    const SaccadeFrame *frame = reader_next(reader);
    assert_int_equal(frame->messages[0].stamp.frame, 0);
    pipeline_stop(pipeline);
    finish(pipeline);
    assert_accounted_for(pipeline, "a", probe_status(pipeline, "camera").frames);
    saccade_release(frame);
    saccade_close(reader);
    pipeline_free(pipeline);
}

static void a_failure_names_its_stage_and_its_frame_goes_nowhere(void **state)
{
    Pipeline *pipeline = probe_start("name: t\nstages:\n"
                                     "  camera: {type: ticker, frames: 1000000, lossless: true}\n"
                                     "  brittle: {type: relay, input: camera, fail_at: 40}\n"
                                     "  after: {type: relay, input: brittle}\n",
                                     "brittle", "after", NULL);
    await_end(pipeline);
    assert_refused(pipeline_result(pipeline, &err), "stage 'brittle': it broke");
    assert_int_equal(recordings[0].count, 40);
    assert_true(recordings[1].count <= 40);
    assert_int_equal(probe_status(pipeline, "brittle").state, SACCADE_FAILED);
    pipeline_free(pipeline);
}

static void a_hung_stage_is_named_and_readers_are_told(void **state)
{
    static const char config[] = "name: hung\npublish: stuck\nstall_timeout: 2\nstages:\n"
                                 "  camera: {type: ticker, frames: 1000000, lossless: true}\n"
                                 "  stuck: {type: relay, input: camera, hang_at: 3}\n";
    use_private_runtime_folder();
    static Pipeline *never_freed;
    never_freed = probe_start(config, NULL);
    await_end(never_freed);
    assert_refused(pipeline_result(never_freed, &err), "stage 'stuck' hangs");
    pipeline_free(never_freed);
    SaccadeTopic topic;
    assert_int_equal(saccade_list_topics("hung", &topic, 1, 1000), -ECONNREFUSED);
}

static void unused_stages_do_not_run(void **state)
{
    Pipeline *pipeline = probe_start("name: t\nstages:\n"
                                     "  idle: {type: relay, input: camera, fail_at: 0}\n"
                                     "  camera: {type: ticker, lossless: true, priority: 2}\n",
                                     "camera", NULL);
    finish(pipeline);
    assert_int_equal(pipeline_stage_count(pipeline), 1);
    pipeline_free(pipeline);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_replay_drops_nothing_through_a_diamond),
        cmocka_unit_test(a_slow_stage_holds_up_nobody_and_takes_fresh_frames),
        cmocka_unit_test(two_branches_that_both_drop_still_join),
        cmocka_unit_test(joins_keep_running_wherever_the_slowest_stage_is),
        cmocka_unit_test(a_reader_gets_slow_and_fast_topics_together),
        cmocka_unit_test(a_frame_older_than_the_remembered_drops_is_not_chosen),
        cmocka_unit_test(two_cameras_pair_by_time_and_count_the_rest),
        cmocka_unit_test(any_replay_gives_each_frame_that_has_partners),
        cmocka_unit_test(a_reader_that_misses_nothing_waits_for_no_unpaired_frame),
        cmocka_unit_test(a_source_ends_once_nothing_takes_its_frames),
        cmocka_unit_test(sources_that_never_pair_are_a_failure),
        cmocka_unit_test(readers_of_an_ended_join_are_told_while_the_rest_runs),
        cmocka_unit_test(a_stop_ends_a_replay_that_is_backed_up),
        cmocka_unit_test(a_failure_names_its_stage_and_its_frame_goes_nowhere),
        cmocka_unit_test(unused_stages_do_not_run),
        cmocka_unit_test(a_hung_stage_is_named_and_readers_are_told),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
