/* A pipeline inside another program, through saccade/pipeline.h alone. */
#include "support/process.h"
#include "support/reading.h"
#include "support/rig.h"

#include <errno.h>
#include <saccade/pipeline.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 37, HEIGHT = 5, STRIDE = 50, FRAMES = 200 };

#define assert_done(call)                                                                          \
    do {                                                                                           \
        if ((call) != 0) test_fail("%s", saccade_pipeline_error());                                \
    } while (0)

typedef struct Adder {
    int amount, closed;
} Adder;

static const char *plan(void **state, const char *const *options, const SaccadeLayout *inputs,
                        SaccadeLayout *outputs)
{
    if (!options[0] || strcmp(options[0], "amount") != 0) return "it needs an amount";
    ((Adder *)*state)->amount = (int)strtol(options[1], NULL, 10);
    outputs[0] = inputs[0];
    return NULL;
}

static const char *add(void *state, const SaccadeWork *work)
{
    const SaccadeBuffer *in = work->inputs;
    for (size_t y = 0; y < HEIGHT; y++)
        for (size_t x = 0; x < WIDTH; x++) {
            const int sum = ((uint8_t *)in[0].data)[y * in[0].pitch + x] +
                            ((uint8_t *)in[1].data)[y * in[1].pitch + x] + ((Adder *)state)->amount;
            if (sum > 255) return "too bright";
            ((uint8_t *)work->outputs[0].data)[y * work->outputs[0].pitch + x] = (uint8_t)sum;
        }
    return NULL;
}

static void close_adder(void *state) { ((Adder *)state)->closed++; }

static void keep_last_pixel(void *pixels, const SaccadeBuffer *result, const SaccadeStamp *stamp)
{
    ((int *)pixels)[stamp->frame] =
        ((uint8_t *)result->data)[(HEIGHT - 1) * result->pitch + WIDTH - 1];
}

static SaccadePipeline *adding_pipeline(Adder *adder, const char *setting)
{
    const SaccadeStageType type = {"add", {"left", "right"}, {"sum"}, plan, NULL,
                                   add,   close_adder,       adder};
    SaccadePipeline *pipeline = saccade_pipeline_new();
    assert_done(saccade_pipeline_add_type(pipeline, &type));
    assert_done(saccade_pipeline_load_text(
        pipeline, "name: t\nbackend: cpu\nstages:\n"
                  "  camera: {type: push, size: 37x5, pair: true, lossless: true}\n"
                  "  adder: {type: add, input: camera}\n"));
    assert_done(saccade_pipeline_set(pipeline, setting));
    return pipeline;
}

static int push_flat(SaccadePipeline *pipeline, int left, int right)
{
    uint8_t eyes[2][HEIGHT][STRIDE];
    memset(eyes[0], left, sizeof eyes[0]);
    memset(eyes[1], right, sizeof eyes[1]);
    return saccade_pipeline_push(pipeline, "camera", &(SaccadePush){eyes[0], eyes[1], STRIDE, 0});
}

static void pushed_frames_pass_through_a_users_stage(void **state)
{
    Adder adder = {0};
    int pixels[FRAMES] = {0};
    SaccadePipeline *pipeline = adding_pipeline(&adder, "adder.options={amount: 7}");
    assert_done(saccade_pipeline_listen(pipeline, "adder.sum", keep_last_pixel, pixels));
    assert_done(saccade_pipeline_start(pipeline));
    assert_int_equal(saccade_pipeline_wait(pipeline, 0), -ETIMEDOUT);
    for (int i = 0; i < FRAMES; i++) assert_done(push_flat(pipeline, i, 20));
    assert_done(saccade_pipeline_push(pipeline, "camera", NULL));
    assert_done(saccade_pipeline_wait(pipeline, -1));
    for (int i = 0; i < FRAMES; i++) assert_int_equal(pixels[i], i + 27);
    saccade_pipeline_free(pipeline);
    assert_int_equal(adder.closed, 1);
}

static void a_failure_reaches_the_program_even_while_it_pushes(void **state)
{
    Adder adder = {0};
    int pixels[FRAMES] = {0};
    SaccadePipeline *pipeline = adding_pipeline(&adder, "adder.options={amount: 255}");
    assert_done(saccade_pipeline_listen(pipeline, "adder", keep_last_pixel, pixels));
    assert_done(saccade_pipeline_start(pipeline));
    int status = 0;
    while (!status) status = push_flat(pipeline, 1, 1);
    assert_int_equal(status, -EPIPE);
    assert_int_equal(saccade_pipeline_wait(pipeline, -1), -EIO);
    assert_contains(saccade_pipeline_error(), "stage 'adder': too bright");
    saccade_pipeline_free(pipeline);
}

static void misuse_is_explained(void **state)
{
    Adder adder = {0};
    int pixels[FRAMES];
    SaccadePipeline *pipeline = adding_pipeline(&adder, "adder.priority=1");
    assert_int_equal(push_flat(pipeline, 0, 0), -EINVAL);
    assert_contains(saccade_pipeline_error(), "out of order");
    assert_int_equal(saccade_pipeline_start(pipeline), -EINVAL);
    assert_contains(saccade_pipeline_error(), "config:5: stage 'adder': it needs an amount");
    saccade_pipeline_free(pipeline);
    assert_int_equal(adder.closed, 0);

    pipeline = adding_pipeline(&adder, "adder.options={amount: 0}");
    assert_done(saccade_pipeline_listen(pipeline, "adder", keep_last_pixel, pixels));
    assert_done(saccade_pipeline_start(pipeline));
    assert_int_equal(saccade_pipeline_push(pipeline, "adder", NULL), -EINVAL);
    assert_int_equal(saccade_pipeline_push(pipeline, "camera", &(SaccadePush){.pixels = pixels}),
                     -EINVAL);
    assert_int_equal(
        saccade_pipeline_push(pipeline, "camera", &(SaccadePush){pixels, pixels, 9, 0}), -EINVAL);
    assert_contains(saccade_pipeline_error(), "a row takes 37 bytes");
    saccade_pipeline_free(pipeline);
}

static void note_whether_blocked(void *blocked, const SaccadeBuffer *result,
                                 const SaccadeStamp *stamp)
{
    sigset_t mask;
    *(bool *)blocked = pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0 &&
                       sigismember(&mask, SIGUSR1) && sigismember(&mask, SIGINT) &&
                       sigismember(&mask, SIGTERM) && sigismember(&mask, SIGHUP);
}

/* Or a signal that the program means to take with sigwait() would kill it in one of our threads. */
static void stages_leave_blocked_signals_and_stops_to_the_program(void **state)
{
    Adder adder = {0};
    bool blocked = false;
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    assert_int_equal(pthread_sigmask(SIG_BLOCK, &signals, NULL), 0);
    SaccadePipeline *pipeline = adding_pipeline(&adder, "adder.options={amount: 0}");
    assert_done(saccade_pipeline_listen(pipeline, "adder", note_whether_blocked, &blocked));
    assert_done(saccade_pipeline_start(pipeline));
    assert_done(push_flat(pipeline, 0, 0));
    assert_done(saccade_pipeline_push(pipeline, "camera", NULL));
    assert_done(saccade_pipeline_wait(pipeline, -1));
    saccade_pipeline_free(pipeline);
    assert_true(blocked);
}

static void a_push_that_nothing_will_take_is_refused(void **state)
{
    static const uint8_t pixels[8 * 8];
    bool unused = false;
    SaccadePipeline *pipeline = saccade_pipeline_new();
    assert_done(saccade_pipeline_load_text(pipeline,
                                           "name: t\nbackend: cpu\nstages:\n"
                                           "  a: {type: push, size: 8x8, lossless: true}\n"
                                           "  b: {type: push, size: 8x8, lossless: true}\n"
                                           "  apart: {type: push, size: 8x8}\n"
                                           "  stereo: {type: stereo, left: a, right: b}\n"));
    assert_done(
        saccade_pipeline_listen(pipeline, "stereo.disparity", note_whether_blocked, &unused));
    assert_done(saccade_pipeline_listen(pipeline, "apart", note_whether_blocked, &unused));
    assert_done(saccade_pipeline_start(pipeline));
    assert_done(saccade_pipeline_push(pipeline, "a", NULL));
    int status = 0;
    while (!status) status = saccade_pipeline_push(pipeline, "b", &(SaccadePush){.pixels = pixels});
    assert_int_equal(status, -EPIPE);
    assert_done(saccade_pipeline_push(pipeline, "b", NULL));
    assert_int_equal(saccade_pipeline_wait(pipeline, 0), -ETIMEDOUT);
    saccade_pipeline_free(pipeline);
}

static void a_config_file_runs_until_the_program_stops_it(void **state)
{
    use_private_runtime_folder();
    SaccadePipeline *pipeline = saccade_pipeline_new();
    assert_done(saccade_pipeline_load(pipeline, "config/demo.yaml"));
    assert_done(saccade_pipeline_set(pipeline, "camera.size=64x48"));
    assert_done(saccade_pipeline_start(pipeline));
    SaccadeReader *reader = reader_open("demo/stereo.depth");
    saccade_release(reader_next(reader));
    saccade_close(reader);
    assert_int_equal(saccade_pipeline_wait(pipeline, 0), -ETIMEDOUT);
    saccade_pipeline_stop(pipeline);
    assert_done(saccade_pipeline_wait(pipeline, PATIENCE_MS));
    saccade_pipeline_free(pipeline);
}

static void assert_prints(const char *program, const char *argument, const char *text)
{
    skip_without_gpu();
    const Process run = process_run(program, argument);
    assert_status(&run, 0);
    assert_contains(run.output, text);
}

static void the_example_adds_a_cuda_stage(void **state)
{
    assert_prints(SACCADE_BUILD_FOLDER "/pipeline/own_stage", NULL, "frame 4 starts with 215");
}

static void frames_flow_beside_the_programs_own_long_kernel(void **state)
{
    assert_prints(SACCADE_BUILD_FOLDER "/tests/cuda_embedder", "busy", "frames kept flowing");
}

static void a_cuda_error_stops_the_pipeline_before_its_frame_is_seen(void **state)
{
    assert_prints(SACCADE_BUILD_FOLDER "/tests/cuda_embedder", "fault",
                  "5 frames came, then: stage '");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pushed_frames_pass_through_a_users_stage),
        cmocka_unit_test(a_failure_reaches_the_program_even_while_it_pushes),
        cmocka_unit_test(misuse_is_explained),
        cmocka_unit_test(stages_leave_blocked_signals_and_stops_to_the_program),
        cmocka_unit_test(a_push_that_nothing_will_take_is_refused),
        cmocka_unit_test(a_config_file_runs_until_the_program_stops_it),
        cmocka_unit_test(the_example_adds_a_cuda_stage),
        cmocka_unit_test(frames_flow_beside_the_programs_own_long_kernel),
        cmocka_unit_test(a_cuda_error_stops_the_pipeline_before_its_frame_is_seen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
