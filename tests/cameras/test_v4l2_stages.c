/* The mock camera through whole pipelines, on the GPU if there is one. */
#include "base/clock.h"
#include "base/payload.h"
#include "capturing.h"
#include "mock_camera.h"
#include "support/process.h"
#include "support/rig.h"
#include "support/running.h"

#include <math.h>
#include <stdio.h>

enum { WIDTH = 200, HEIGHT = 96, ROW_BYTES = 3 * WIDTH + 40, DISPARITY = 5 };

/* Noise of 12 bits, which differs in each frame. The right eye sees it further left. */
static unsigned sample(int frame, int eye, int x, int y)
{
    const uint32_t mixed = (uint32_t)(x + eye * DISPARITY + 256 * y + 65536 * frame) * 2654435761U;
    return (mixed ^ mixed >> 15) * 2246822519U >> 20;
}

/* As the kernel's documentation lays the formats out. */
static void paint(uint8_t *pixels, int frame)
{
    const int bytes = mock.format == V4L2_PIX_FMT_Y12I ? 3 : 2;
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++) {
            const unsigned left = sample(frame, 0, x, y), right = sample(frame, 1, x, y);
            unsigned word = left << 4;
            if (mock.format == V4L2_PIX_FMT_Y8I) word = left >> 4 | right >> 4 << 8;
            if (mock.format == V4L2_PIX_FMT_Y12I) word = left | right << 12;
            for (int i = 0; i < bytes; i++)
                pixels[y * ROW_BYTES + x * bytes + i] = (uint8_t)(word >> 8 * i);
        }
}

/* Returns the lines under `stages:`, of which the camera is `a`. */
static const char *plug_in(uint32_t format, bool user_pointers, const char *keys, const char *more)
{
    static char stages[512];
    mock = (Mock){
        "uvcvideo",          .takes_user_pointers = user_pointers, .width = WIDTH, .height = HEIGHT,
        .formats = {format}, .controls[STRIDE] = ROW_BYTES,        .paint = paint};
    snprintf(stages, sizeof stages, "a: {type: v4l2, device: %s, size: %dx%d, %s}\n%s",
             mock_plug_in(), WIDTH, HEIGHT, keys, more);
    return stages;
}

/* Compares the top `bits` of each 16-bit pixel. */
static void assert_eye(const Kept *kept, int eye, int bits)
{
    assert_int_equal(kept->count, MAX_KEPT);
    for (int i = 0; i < kept->count; i++) {
        const Image image = payload_image(kept->blocks[i], &kept->layout);
        for (int y = 0; y < HEIGHT; y++)
            for (int x = 0; x < WIDTH; x++)
                assert_int_equal(IMAGE_ROW(uint16_t, image, y)[x] >> (16 - bits),
                                 sample((int)kept->stamps[i].frame, eye, x, y) >> (12 - bits));
    }
}

static void capture_realsense_formats(Backend backend, bool user_pointers)
{
    for (int bits = 8; bits <= 12; bits += 4) {
        Kept ports[] = {{.port = "a.left"}, {.port = "a.right"}, {.port = "b.disparity"}};
        const char *stages =
            plug_in(bits == 8 ? V4L2_PIX_FMT_Y8I : V4L2_PIX_FMT_Y12I, user_pointers,
                    bits == 8 ? "format: Y8I, grey_bits: 16" : "format: Y12I, grey_bits: 16",
                    "  b: {type: stereo, input: a, disparities: 32}");
        assert_ok(run_stages(stages, backend, MAX_KEPT, ports, COUNT_OF(ports), &err));
        for (int eye = 0; eye < 2; eye++) assert_eye(&ports[eye], eye, bits);
        for (int i = 0; i < MAX_KEPT; i++) {
            const Image found = payload_image(ports[2].blocks[i], &ports[2].layout);
            assert_true(fabsf(IMAGE_ROW(float, found, HEIGHT / 2)[WIDTH / 2] - DISPARITY) < 0.5F);
        }
    }
    Kept depth = {.port = "a.depth"};
    const char *stages = plug_in(V4L2_PIX_FMT_Z16, user_pointers, "depth_unit: 0.001", "");
    assert_ok(run_stages(stages, backend, MAX_KEPT, &depth, 1, &err));
    assert_true(depth.layout.format == SACCADE_DEPTH16 && depth.layout.depth_unit == 0.001);
    assert_eye(&depth, 0, 12);
    assert_int_equal(mock.has_user_pointers, user_pointers);
    assert_true(mock.fewest_queued >= 2);
}

static void realsense_formats_arrive_whole(void **state)
{
    capture_realsense_formats(BACKEND_CPU, true);
}

static void the_gpu_reads_a_buffer_before_it_goes_back(void **state)
{
    skip_without_gpu();
    capture_realsense_formats(BACKEND_CUDA, true);
    capture_realsense_formats(BACKEND_CUDA, false);
}

/* Until the stage is in that state, and has done that many more frames. */
static void await_stage(Pipeline *pipeline, int index, SaccadeState state, uint64_t frames)
{
    frames += pipeline_stage_status(pipeline, index, 0).frames;
    for (int step = 0; step < 6000 && !pipeline_wait(pipeline, 10); step++) {
        const SaccadeStage stage = pipeline_stage_status(pipeline, index, 0);
        if (stage.state == state && stage.frames >= frames) return;
    }
    assert_ok(pipeline_result(pipeline, &err));
    test_fail("stage %d did not come to state %d", index, state);
}

static void a_camera_whose_driver_hangs_is_lost_and_the_others_go_on(void **state)
{
    enum { CAMERA, OTHER };
    use_private_runtime_folder();
    const char *stages = plug_in(V4L2_PIX_FMT_Y8I, true, "format: Y8I",
                                 "  b: {type: synthetic, size: 32x24}\n"
                                 "publish: [a, b]\nstall_timeout: 2");
    Pipeline *pipeline = NULL;
    assert_ok((pipeline = parse_stages(stages, BACKEND_CPU, &err)) &&
              pipeline_plan(pipeline, NULL, &err) && start_frames(pipeline, 0, &err));
    await_stage(pipeline, CAMERA, SACCADE_RUNNING, 1);
    mock.hangs = true;
    await_stage(pipeline, CAMERA, SACCADE_LOST, 0);
    await_stage(pipeline, OTHER, SACCADE_RUNNING, 3);
    mock.hangs = false;
    await_stage(pipeline, CAMERA, SACCADE_RUNNING, 3);
    assert_ok(pipeline_result(pipeline, &err));
    pipeline_free(pipeline);
}

static atomic_bool paint_may_return;

static void paint_slowly(uint8_t *pixels, int frame)
{
    while (!paint_may_return) clock_sleep_until(clock_now_ns() + 10 * NS_PER_MS);
    paint(pixels, frame);
}

static bool count_result(void *count, Buffer block, const SaccadeStamp *stamp, Error *err)
{
    ++*(atomic_int *)count;
    return true;
}

/* By then the program may have freed whatever its listener uses. */
static void a_frame_that_comes_after_the_pipeline_is_freed_goes_nowhere(void **state)
{
    static Pipeline *never_freed;
    static atomic_int results;
    const char *stages = plug_in(V4L2_PIX_FMT_Y8I, true, "format: Y8I", "");
    mock.paint = paint_slowly;
    Plan *plan = NULL;
    assert_ok((never_freed = parse_stages(stages, BACKEND_CPU, &err)) &&
              (plan = pipeline_plan(never_freed, NULL, &err)) &&
              plan_add_tap(plan, "a", count_result, &results, &err) &&
              start_frames(never_freed, 0, &err));
    await_stage(never_freed, 0, SACCADE_LOST, 0);
    pipeline_free(never_freed);
    paint_may_return = true;
    while (pipeline_stage_status(never_freed, 0, 0).state != SACCADE_FINISHED)
        clock_sleep_until(clock_now_ns() + NS_PER_MS);
    assert_int_equal(results, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(realsense_formats_arrive_whole),
        cmocka_unit_test(the_gpu_reads_a_buffer_before_it_goes_back),
        cmocka_unit_test(a_camera_whose_driver_hangs_is_lost_and_the_others_go_on),
        cmocka_unit_test(a_frame_that_comes_after_the_pipeline_is_freed_goes_nowhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
