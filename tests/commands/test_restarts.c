/* `saccade run` itself, killed hundreds of times under a reader. */
#include "base/clock.h"
#include "base/random.h"
#include "support/process.h"
#include "support/reading.h"

#include <stdio.h>

enum { KILLS = TESTS_RUN_SLOWLY ? 6 : 200, SIZES = 3, TOPICS = 2 };

static int width_of(int run) { return 40 + 9 * (run % SIZES); }

/* The camera shows one picture, so each size has one right answer. */
static void assert_whole(const SaccadeFrame *frame)
{
    static uint64_t known[SIZES][TOPICS];
    for (int topic = 0; topic < TOPICS; topic++) {
        const SaccadeMessage *message = &frame->messages[topic];
        uint64_t hash = 1;
        for (size_t i = 0; i < message->bytes; i++)
            hash = hash * 257 + ((const uint8_t *)message->data)[i];
        int size = 0;
        while (size < SIZES - 1 && width_of(size) != (int)message->layout->camera.width) size++;
        if (!known[size][topic]) known[size][topic] = hash;
        assert_int_equal(hash, known[size][topic]);
    }
}

/* Reads on until the pipeline's death is told, or until a frame of a later start comes. */
static void read_until(SaccadeReader *reader, const SaccadeFrame **held, int64_t start_ns)
{
    for (const int64_t end_ns = clock_now_ns() + PATIENCE_MS * NS_PER_MS;;) {
        const SaccadeFrame *frame = NULL;
        const int result = saccade_read(reader, &frame, 2); /* a short wait sees a death sooner */
        if (result < 0 && (!saccade_may_retry(result) || clock_now_ns() > end_ns))
            test_fail("%s", saccade_error());
        if (*held) assert_whole(*held);
        if (result == -ECONNRESET && start_ns == INT64_MAX) return;
        if (!frame) continue;
        assert_whole(frame);
        saccade_release(*held);
        *held = frame;
        if (frame->messages[0].stamp.capture_ns > start_ns) return;
    }
}

static void a_reader_follows_the_program_through_hundreds_of_kills(void **state)
{
    const char *config = test_scratch_file(
        "kill.yaml", "name: kill\nbackend: cpu\npublish: [camera, stereo]\nstages:\n"
                     "  camera: {type: synthetic, fps: 2000, loop: 1}\n"
                     "  stereo: {type: stereo, input: camera, disparities: 8}\n");
    SaccadeReader *reader = reader_open("kill/camera,stereo");
    const SaccadeFrame *held = NULL;
    uint64_t seed = 5;
    int64_t resumed_ns = 0;
    for (int run = 0; run < KILLS; run++) {
        char size[32];
        snprintf(size, sizeof size, "camera.size=%dx32", width_of(run));
        const int64_t start_ns = clock_now_ns();
        Process pipeline = process_start(SACCADE, "run", config, "--set", size);
        /* Every fourth dies somewhere in its start-up. */
        const bool matures = run % 4 != 3;
        if (matures) {
            read_until(reader, &held, start_ns);
            if (!held) test_fail("no frame came");
            assert_int_equal(held->messages[1].layout->camera.width, width_of(run));
            resumed_ns = clock_now_ns() - start_ns;
        }
        clock_sleep_until(
            clock_now_ns() +
            random_below(&seed, (int)(matures ? 2 * NS_PER_MS : resumed_ns % NS_PER_S)));
        process_kill(&pipeline);
        if (matures) read_until(reader, &held, INT64_MAX);
    }
    saccade_release(held);
    saccade_close(reader);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reader_follows_the_program_through_hundreds_of_kills),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
