#include "capturing.h"

#include "base/clock.h"
#include "base/payload.h"
#include "support/picture.h"
#include "support/running.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PATIENCE_S = 60 };

static Arena forever;

static void *alloc_forever(void *arena, size_t bytes, Error *err)
{
    return arena_alloc(arena, bytes, err);
}

const PinnedMemory test_memory = {alloc_forever, &forever};

CaptureStatus watch_step(Watch *watch)
{
    if (watch->holding) watch->driver->release(watch->driver);
    const CaptureStatus status = watch->driver->next(watch->driver, &watch->capture, &watch->error);
    watch->holding = status == CAPTURE_FRAME;
    watch->missed += watch->capture.times.missed;
    watch->damaged += watch->capture.times.damaged;
    return status;
}

void watch_until(Watch *watch, CaptureStatus wanted)
{
    const int64_t start_ns = clock_now_ns();
    for (CaptureStatus status; (status = watch_step(watch)) != wanted;)
        if (status == CAPTURE_END || status == CAPTURE_FAILED ||
            clock_now_ns() - start_ns > PATIENCE_S * NS_PER_S) {
            watch_close(watch);
            test_fail("the status is %d, not %d: %s", status, wanted, watch->error.text);
        }
}

void watch_close(Watch *watch) { watch->driver->close(watch->driver); }

Watch watch_live(const char *pipeline, double timeout)
{
    const GstreamerSettings settings = {.pipeline = pipeline,
                                        .folder = "",
                                        .live = true,
                                        .ends_with_clip = true,
                                        .timeout = timeout};
    Watch watch = {0};
    assert_ok(watch.driver = gstreamer_driver(&settings, &err));
    return watch;
}

typedef struct Tap {
    Kept *kept;
    atomic_int count;
} Tap;

static bool keep(void *user, Buffer block, const SaccadeStamp *stamp, Error *err)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    Tap *tap = user;
    Kept *kept = tap->kept;
    if (kept->count == MAX_KEPT) return true;
    pthread_mutex_lock(&lock);
    void *copy = arena_alloc(&forever, payload_bytes(block.layout), err);
    pthread_mutex_unlock(&lock);
    if (!copy) return false;
    kept->layout = *block.layout;
    kept->stamps[kept->count] = *stamp;
    kept->blocks[kept->count] = memcpy(copy, block.data, payload_bytes(block.layout));
    tap->count = ++kept->count;
    return true;
}

static bool run_until_full(Pipeline *pipeline, const Tap *taps, int count, int frames, Error *err)
{
    if (!start_frames(pipeline, 0, err)) return false;
    for (const int64_t start_ns = clock_now_ns(); !pipeline_wait(pipeline, 10);) {
        bool full = true;
        for (int i = 0; i < count; i++) full &= taps[i].count >= frames;
        if (full) pipeline_stop(pipeline);
        if (clock_now_ns() - start_ns > PATIENCE_S * NS_PER_S)
            return error_runtime(err, "the results did not come");
    }
    return pipeline_result(pipeline, err);
}

Pipeline *parse_stages(const char *stages, Backend backend, Error *err)
{
    const char *text = arena_printf(&forever, err, "name: test\nbackend: %s\nstages:\n  %s\n",
                                    backend_names[backend], stages);
    Pipeline *pipeline = text ? pipeline_new(err) : NULL;
    if (pipeline &&
        config_parse(pipeline_config(pipeline), test_scratch_path("test.yaml"), text, err))
        return pipeline;
    pipeline_free(pipeline);
    return NULL;
}

bool run_stages(const char *stages, Backend backend, int frames, Kept *ports, int port_count,
                Error *err)
{
    Tap taps[MAX_OUTPUTS] = {0};
    Pipeline *pipeline = parse_stages(stages, backend, err);
    Plan *plan = pipeline ? pipeline_plan(pipeline, NULL, err) : NULL;
    bool ok = plan != NULL;
    for (int i = 0; ok && i < port_count; i++) {
        taps[i].kept = &ports[i];
        ok = plan_add_tap(plan, ports[i].port, keep, &taps[i], err);
    }
    ok = ok && run_until_full(pipeline, taps, port_count, frames, err);
    pipeline_free(pipeline);
    return ok;
}

bool run_pipeline(const char *pipeline, const char *keys, Backend backend, Kept *ports, int count,
                  Error *err)
{
    char stages[1024];
    snprintf(stages, sizeof stages, "a: {type: gstreamer, %s pipeline: \"%s\"}", keys, pipeline);
    return run_stages(stages, backend, MAX_KEPT, ports, count, err);
}

void assert_kept_image(const Kept *kept, int index, const Image *expected)
{
    const Image got = payload_image(kept->blocks[index], &kept->layout);
    assert_same_image(&got, expected);
}

void skip_without_elements(const char *const names[])
{
    for (; *names; names++)
        if (!gstreamer_has_element(*names)) {
            print_message("skipped: there is no GStreamer, or it lacks %s\n", *names);
            skip();
        }
}

void assert_color_bars(const Kept *color, int bars, int tolerance, const char *label)
{
    static const uint8_t lit[][3] = {{1, 1, 1}, {1, 1, 0}, {0, 1, 1}, {0, 1, 0},
                                     {1, 0, 1}, {1, 0, 0}, {0, 0, 1}, {0, 0, 0}};
    assert_true(color->count > 0);
    const Image image = payload_image(color->blocks[color->count - 1], &color->layout);
    const uint8_t *row = IMAGE_ROW(uint8_t, image, image.height / 2);
    for (int bar = 0; bar < bars; bar++) {
        const uint8_t *rgb = &row[3 * ((2 * bar + 1) * image.width / (2 * bars))];
        for (int c = 0; c < 3; c++)
            if (abs(rgb[c] - 255 * lit[bar][c]) > tolerance)
                test_fail("%s: bar %d is %d,%d,%d", label, bar, rgb[0], rgb[1], rgb[2]);
    }
}

/* GLib abandons the table of names that it made while being loaded, once that is outgrown. Telling
 * that from a leak of ours takes whole stacks. */
const char *__asan_default_options(void);
const char *__asan_default_options(void) { return "fast_unwind_on_malloc=0"; }
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void) { return "leak:ld-linux"; }

/* GLib and GStreamer are not instrumented, so ThreadSanitizer cannot see their locks. */
const char *__tsan_default_options(void);
const char *__tsan_default_options(void) { return "ignore_noninstrumented_modules=1"; }
