/* What saccade/reader.h promises, with a writer and readers that behave. */
#include "base/clock.h"
#include "fixture.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/time.h>

static void reads_the_newest_frame_and_counts_the_rest(void **state)
{
    Publisher *writer = WRITER(0);
    SaccadeReader *reader = reader_join(writer, "rig/left");
    expect_failure(reader, -ETIMEDOUT, "no frame");
    publish(writer, LEFT, 0);
    saccade_release(expect_frame(reader, 0));
    /* A read that timed out must not pin the frame that came next. */
    expect_failure(reader, -ETIMEDOUT, "no frame");
    for (int i = 1; i <= 100; i++) publish(writer, LEFT, i);
    const SaccadeFrame *frame = NULL;
    assert_int_equal(saccade_read(reader, &frame, 0), 0);
    assert_int_equal(frame->messages[0].stamp.frame, 100);
    assert_int_equal(frame->skipped, 99);
    assert_true(frame->messages[0].publish_ns >= frame->messages[0].stamp.capture_ns);
    saccade_release(frame);
    saccade_close(reader);
    publisher_close(writer, false);
}

static void a_new_reader_gets_no_old_frame(void **state)
{
    Publisher *writer = WRITER(0);
    assert_null(topic_claim(publisher_topic(writer, LEFT), NULL));
    SaccadeReader *first = reader_join(writer, "rig/left");
    publish(writer, LEFT, 0);
    SaccadeReader *second = reader_join(writer, "rig/left");
    expect_failure(second, -ETIMEDOUT, "");
    /* Nor one that was claimed and never committed. */
    assert_non_null(topic_claim(publisher_topic(writer, LEFT), NULL));
    expect_failure(second, -ETIMEDOUT, "");
    saccade_close(first);
    saccade_close(second);
    publisher_close(writer, false);
}

static void topics_come_together_though_one_lags(void **state)
{
    Publisher *writer = WRITER(.max_readers = 1);
    SaccadeReader *reader = reader_join(writer, "RIG/Depth, Camera.Left");
    const SaccadeFrame *held = NULL;
    for (int64_t slow = 0; slow < 200; slow += 20) {
        Keeping keeping = {.chosen_ns = {slow, -1, -1}};
        for (int i = 0; i < 20; i++) publish_keeping(writer, LEFT, slow + i, &keeping);
        publish_keeping(writer, DEPTH, slow, &keeping);
        const SaccadeFrame *frame = expect_frame(reader, slow);
        assert_int_equal(frame->skipped, 0);
        assert_string_equal(frame->messages[1].topic, "left");
        assert_non_null(saccade_depth(&frame->messages[0]));
        assert_null(saccade_depth(&frame->messages[1]));
        assert_null(saccade_features(&frame->messages[0]).keypoints);
        saccade_release(held);
        held = frame;
    }
    saccade_release(held);
    saccade_close(reader);
    publisher_close(writer, false);
}

/* The other seat is taken by a reader that holds all it may, and a chosen frame is soon forgotten.
 */
static void a_topic_may_lag_by_any_number_of_frames(void **state)
{
    enum { TURN = 10, LAG = 30 * TURN };
    Publisher *writer = WRITER(.max_readers = 2);
    SaccadeReader *hoarder = reader_join(writer, "rig/left");
    const SaccadeFrame *held[2], *frame = NULL;
    for (int i = 0; i < 2; i++) {
        publish(writer, LEFT, i);
        held[i] = expect_frame(hoarder, i);
    }
    SaccadeReader *reader = reader_join(writer, "rig/left,depth");
    int frames = 0;
    for (int64_t now = TURN; now < INT64_C(10) * LAG; now++) {
        Keeping keeping = {.chosen_ns = {now - now % TURN, -1, -1}};
        publish_keeping(writer, LEFT, now, &keeping);
        if (now > LAG && now % TURN == 0) publish(writer, DEPTH, now - LAG);
        if (saccade_read(reader, &frame, 0) != 0) continue;
        assert_true(is_intact(frame));
        saccade_release(frame);
        frames++;
    }
    assert_true(frames >= 9);
    for (int i = 0; i < 2; i++) saccade_release(held[i]);
    saccade_close(hoarder);
    saccade_close(reader);
    publisher_close(writer, false);
}

static void a_reader_at_its_limit_is_told_and_then_catches_up(void **state)
{
    Publisher *writer = WRITER(0);
    SaccadeReader *reader = reader_join(writer, "rig/left");
    const SaccadeFrame *held[2];
    for (int i = 0; i < 2; i++) {
        publish(writer, LEFT, i);
        held[i] = expect_frame(reader, i);
    }
    for (int i = 2; i < 100; i++) publish(writer, LEFT, i);
    expect_failure(reader, -ENOBUFS, "release one");
    assert_true(is_intact(held[0]) && is_intact(held[1]));
    saccade_release(held[0]);
    held[0] = expect_frame(reader, 99);

    publish(writer, LEFT, 100);
    publisher_close(writer, true);
    saccade_release(held[0]);
    saccade_release(expect_frame(reader, 100));
    expect_failure(reader, -ENODATA, "ended");
    assert_true(is_intact(held[1]));
    saccade_release(held[1]);
    saccade_close(reader);
}

static void a_frame_outlives_its_reader(void **state)
{
    Publisher *writer = WRITER(0);
    SaccadeReader *other = reader_join(writer, "rig/left");
    SaccadeReader *reader = reader_join(writer, "rig/left");
    publish(writer, LEFT, 0);
    const SaccadeFrame *frame = expect_frame(reader, 0);
    saccade_close(reader);
    wait_for_readers(writer, 1);
    for (int i = 1; i < 100; i++) publish(writer, LEFT, i);
    assert_true(is_intact(frame));
    saccade_release(frame);
    saccade_close(other);
    publisher_close(writer, false);
}

static void each_loss_is_told_once_and_in_order(void **state)
{
    Publisher *writer = WRITER(0);
    Topic *left = publisher_topic(writer, LEFT);
    SaccadeReader *reader = reader_join(writer, "rig/left");
    SaccadeReader *bystander = reader_join(writer, "rig/other");
    publish(writer, LEFT, 0);
    topic_set_lost(left, true);
    saccade_release(expect_frame(reader, 0));
    expect_failure(reader, -ENOLINK, "lost its camera");
    expect_failure(reader, -ETIMEDOUT, "");
    expect_failure(bystander, -ETIMEDOUT, "");
    SaccadeReader *late = reader_join(writer, "rig/left");
    expect_failure(late, -ENOLINK, "");

    topic_set_lost(left, false);
    topic_set_lost(left, true);
    topic_set_lost(left, false);
    publish(writer, LEFT, 1);
    expect_failure(reader, -ENOLINK, "");
    saccade_release(expect_frame(reader, 1));
    publisher_close(writer, false);
    expect_failure(reader, -ECONNRESET, "stopped");
    saccade_close(reader);
    saccade_close(bystander);
    saccade_close(late);
}

static void the_end_of_a_topic_is_told_once_after_its_last_frame(void **state)
{
    Publisher *writer = WRITER(0);
    SaccadeReader *reader = reader_join(writer, "rig/left,depth");
    SaccadeReader *bystander = reader_join(writer, "rig/left");
    publish(writer, DEPTH, 0);
    topic_skip_to(publisher_topic(writer, DEPTH), NO_MORE_FRAMES);
    expect_failure(reader, -ETIMEDOUT, "");
    publish(writer, LEFT, 0);
    saccade_release(expect_frame(reader, 0));
    expect_failure(reader, -ENODATA, "ended");
    expect_failure(reader, -ETIMEDOUT, "");
    saccade_release(expect_frame(bystander, 0));
    expect_failure(bystander, -ETIMEDOUT, "");
    SaccadeReader *late = reader_open("rig/depth");
    expect_failure(late, -ENODATA, "");
    saccade_close(late);
    saccade_close(bystander);

    /* Whoever reads on hears no more of that run, and follows the next. */
    publisher_close(writer, true);
    expect_failure(reader, -ETIMEDOUT, "no pipeline named");
    writer = WRITER(0);
    while (publisher_readers(writer) == 0) expect_failure(reader, -ETIMEDOUT, "");
    for (int topic = LEFT; topic <= DEPTH; topic++) publish(writer, topic, 7);
    saccade_release(expect_frame(reader, 7));
    saccade_close(reader);
    publisher_close(writer, false);
}

static void expect_refusal(const char *address, int result, const char *words)
{
    SaccadeReader *reader = NULL;
    const int opened = saccade_open(&reader, address, 0);
    if (opened == 0) expect_failure(reader, result, words);
    assert_true(opened == 0 || opened == result);
    assert_contains(saccade_error(), words);
    assert_false(saccade_may_retry(result));
    saccade_close(reader);
}

static void mistakes_are_explained(void **state)
{
    Publisher *writer = WRITER(.max_readers = 1);
    expect_refusal("rig", -EINVAL, "PIPELINE/TOPIC");
    expect_refusal("rig/", -EINVAL, "empty");
    expect_refusal("rig/left,", -EINVAL, "empty");
    expect_refusal("../rig/left", -EINVAL, "no pipeline's name");
    expect_refusal("rig/a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q", -EINVAL, "at most 16");
    expect_refusal("rig/lift", -ENOENT, "left, depth, other");
    expect_refusal("rig/left,camera.left", -EINVAL, "twice");
    expect_refusal("rig/left,other", -EINVAL, "a reader for each");
    SaccadeReader *first = reader_join(writer, "rig/left");
    expect_refusal("rig/depth,left", -EUSERS, "max_readers");
    saccade_close(first);
    publisher_close(writer, false);
}

static void pipelines_and_topics_are_listed(void **state)
{
    Publisher *writer = WRITER(.width = 20);
    SaccadeReader *reader = reader_join(writer, "rig/depth");
    test_scratch_file("run/dead.sock", "");
    SaccadeName names[4];
    SaccadeTopic topics[SACCADE_MAX_TOPICS];
    assert_int_equal(saccade_list_pipelines(names, 4), 1);
    assert_string_equal(names[0].text, "rig");
    assert_int_equal(saccade_list_topics("Rig", topics, 2, PATIENCE_MS), 2);
    assert_int_equal(saccade_list_topics("rig", topics, SACCADE_MAX_TOPICS, PATIENCE_MS), 3);
    assert_string_equal(topics[DEPTH].name, "depth");
    assert_int_equal(topics[DEPTH].layout.camera.width, 20);
    assert_int_equal(topics[DEPTH].readers, 1);
    saccade_close(reader);
    publisher_close(writer, false);
    assert_int_equal(saccade_list_pipelines(names, 4), 0);
    assert_int_equal(saccade_list_topics("rig", topics, 2, PATIENCE_MS), -ECONNREFUSED);
}

static bool is_readable(SaccadeReader *reader, int timeout_ms)
{
    struct pollfd watched = {.fd = saccade_descriptor(reader), .events = POLLIN};
    return poll(&watched, 1, timeout_ms) == 1;
}

/* As an event loop reads: once for each time that the descriptor is readable. */
static int read_by_polling(SaccadeReader *reader, const SaccadeFrame **frame)
{
    int result = -ETIMEDOUT;
    while (result == -ETIMEDOUT) {
        assert_true(is_readable(reader, PATIENCE_MS));
        result = saccade_read(reader, frame, 0);
    }
    return result;
}

static void one_descriptor_lasts_through_restarts(void **state)
{
    SaccadeReader *reader = reader_open("rig/left");
    const int descriptor = saccade_descriptor(reader);
    const SaccadeFrame *frame = NULL, *held = NULL;
    for (int run = 0; run < 3; run++) {
        Publisher *writer = WRITER(0);
        while (publisher_readers(writer) == 0 || is_readable(reader, 50))
            if (is_readable(reader, 1))
                assert_int_equal(saccade_read(reader, &frame, 0), -ETIMEDOUT);
        publish(writer, LEFT, 0);
        assert_int_equal(read_by_polling(reader, &frame), 0);
        saccade_release(frame);
        /* Three pieces of news at once must each make it readable. */
        publish(writer, LEFT, 1);
        topic_set_lost(publisher_topic(writer, LEFT), true);
        publisher_close(writer, false);
        assert_int_equal(read_by_polling(reader, &frame), 0);
        saccade_release(held);
        held = frame;
        assert_int_equal(read_by_polling(reader, &frame), -ENOLINK);
        assert_int_equal(read_by_polling(reader, &frame), -ECONNRESET);
    }
    assert_int_equal(saccade_descriptor(reader), descriptor);
    saccade_release(held);
    saccade_close(reader);
}

static void do_nothing(int number) {}

static void a_signal_ends_the_wait(void **state)
{
    const struct sigaction action = {.sa_handler = do_nothing, .sa_flags = SA_RESTART};
    assert_int_equal(sigaction(SIGALRM, &action, NULL), 0);
    assert_int_equal(setitimer(ITIMER_REAL, &(struct itimerval){{0, 20000}, {0, 20000}}, NULL), 0);
    SaccadeReader *absent = reader_open("absent/left");
    expect_failure(absent, -EINTR, "");
    Publisher *writer = WRITER(0);
    SaccadeReader *reader = reader_join(writer, "rig/left");
    expect_failure(reader, -EINTR, "");
    assert_int_equal(setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL), 0);
    saccade_close(absent);
    saccade_close(reader);
    publisher_close(writer, false);
}

enum { REPLAY_FRAMES = 3000, DEPTH_STRIDE = 10 };

typedef struct Stage {
    Publisher *writer;
    int topic, stride;
} Stage;

static void *replay(void *argument)
{
    const Stage *stage = argument;
    Topic *topic = publisher_topic(stage->writer, stage->topic);
    for (int i = 0; i < REPLAY_FRAMES; i += stage->stride) {
        assert_true(topic_wait_for_room(topic, PATIENCE_MS));
        publish(stage->writer, stage->topic, i);
    }
    return NULL;
}

static void a_replay_waits_for_its_readers(void **state)
{
    Publisher *writer = WRITER(.lossless = true, .max_readers = 2);
    SaccadeReader *reader = reader_join(writer, "rig/left,depth"), *viewer = NULL;
    assert_int_equal(saccade_open(&viewer, "rig/left", SACCADE_NEWEST), 0);
    wait_for_readers(writer, 2);
    /* Between two depth frames come more left ones than the pool has slots. */
    Stage stages[] = {{writer, LEFT, 1}, {writer, DEPTH, DEPTH_STRIDE}};
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, replay, &stages[i]), 0);
    for (int i = 0; i < REPLAY_FRAMES; i += DEPTH_STRIDE) saccade_release(expect_frame(reader, i));
    assert_true(topic_wait_until_read(publisher_topic(writer, DEPTH), 0));
    saccade_close(reader);
    for (int i = 0; i < 2; i++) assert_int_equal(pthread_join(threads[i], NULL), 0);
    saccade_release(expect_frame(viewer, REPLAY_FRAMES - 1));
    saccade_close(viewer);
    publisher_close(writer, true);
}

static void a_replay_has_room_only_for_a_pool_of_frames(void **state)
{
    Publisher *writer = WRITER(.lossless = true);
    Topic *left = publisher_topic(writer, LEFT);
    SaccadeReader *reader = reader_join(writer, "rig/left");
    int written = 0;
    while (topic_wait_for_room(left, 0)) publish(writer, LEFT, written++);
    assert_int_equal(written, 8 * 2 + 2);
    assert_false(topic_wait_until_read(left, 1));
    for (int i = 0; i < written - 1; i++) saccade_release(expect_frame(reader, i));
    assert_true(topic_wait_until_read(left, PATIENCE_MS));
    publisher_close(writer, true);
    saccade_release(expect_frame(reader, written - 1));
    expect_failure(reader, -ENODATA, "");
    saccade_close(reader);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_the_newest_frame_and_counts_the_rest),
        cmocka_unit_test(a_new_reader_gets_no_old_frame),
        cmocka_unit_test(topics_come_together_though_one_lags),
        cmocka_unit_test(a_topic_may_lag_by_any_number_of_frames),
        cmocka_unit_test(a_reader_at_its_limit_is_told_and_then_catches_up),
        cmocka_unit_test(a_frame_outlives_its_reader),
        cmocka_unit_test(each_loss_is_told_once_and_in_order),
        cmocka_unit_test(the_end_of_a_topic_is_told_once_after_its_last_frame),
        cmocka_unit_test(mistakes_are_explained),
        cmocka_unit_test(pipelines_and_topics_are_listed),
        cmocka_unit_test(one_descriptor_lasts_through_restarts),
        cmocka_unit_test(a_signal_ends_the_wait),
        cmocka_unit_test(a_replay_waits_for_its_readers),
        cmocka_unit_test(a_replay_has_room_only_for_a_pool_of_frames),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
