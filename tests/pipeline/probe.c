#include "probe.h"

#include "base/clock.h"
#include "support/running.h"

#include <string.h>
#include <unistd.h>

enum { SIDE = 16, PIXEL_PERIOD = 251, NAP_US = 50 };

Recording recordings[MAX_RECORDINGS];
atomic_int ticks_waited;
static atomic_int ticks, running_tickers;

typedef struct Probe {
    int frames, period, offset, skip, takes_ticks, fail_at, hang_at;
    bool lossless, follows;
    int next;
    Stream *stream;
} Probe;

static const Key keys[] = {
    KEY(Probe, frames, KEY_INT, "100", "", .max = 1e9),
    KEY(Probe, period, KEY_INT, "10", "", .max = 1e3),
    KEY(Probe, offset, KEY_INT, "0", "", .max = 1e3),
    KEY(Probe, skip, KEY_INT, "0", "", .max = 1e3),
    KEY(Probe, lossless, KEY_BOOL, "false", ""),
    KEY(Probe, follows, KEY_BOOL, "false", ""),
    KEY_AT(Probe, ticks, takes_ticks, KEY_INT, "0", "", .max = 1e3),
    KEY(Probe, fail_at, KEY_INT, "-1", "", .min = -1, .max = 1e9),
    KEY(Probe, hang_at, KEY_INT, "-1", "", .min = -1, .max = 1e9),
    {0},
};

static bool plan(void *self, StageSetup *setup, Error *err)
{
    setup->lossless = ((Probe *)self)->lossless;
    for (int i = 0; i < (setup->inputs[1] ? 2 : 1); i++)
        setup->outputs[i].layout = (SaccadeLayout){SACCADE_GREY8, .camera = {SIDE, SIDE}};
    return true;
}

static bool open_probe(void *self, StageSetup *setup, Stream *stream, Error *err)
{
    ((Probe *)self)->stream = stream;
    running_tickers += setup->type->capture != NULL;
    return true;
}

static CaptureStatus capture(void *self, CaptureTimes *times, Error *err)
{
    Probe *ticker = self;
    if (ticker->follows && recordings[0].count < ticker->next) {
        usleep(NAP_US);
        return CAPTURE_WAITING;
    }
    if (ticker->skip && ticker->next % ticker->skip == ticker->skip - 1) times->missed = 1;
    ticker->next += (int)times->missed;
    if (ticker->next >= ticker->frames) {
        running_tickers--;
        return CAPTURE_END;
    }
    if (!ticker->lossless) usleep(10 * NAP_US);
    times->capture_ns = clock_now_ns();
    times->source_ns = ((int64_t)ticker->next * ticker->period + ticker->offset) * NS_PER_MS;
    ticks = ticker->next++;
    return CAPTURE_FRAME;
}

static bool tick(void *self, Work *work, Error *err)
{
    return stream_fill(((Probe *)self)->stream, work->outputs[0].data,
                       (int)(work->stamp.frame % PIXEL_PERIOD), SIDE * SIDE, err);
}

static bool relay(void *self, Work *work, Error *err)
{
    const Probe *probe = self;
    const int frame = (int)work->stamp.frame;
    const int start = ticks;
    if (probe->takes_ticks) ticks_waited += start - frame;
    while (probe->takes_ticks && ticks < start + probe->takes_ticks && running_tickers)
        usleep(NAP_US);
    while (frame == probe->hang_at) pause();
    for (int i = 0; i < 2; i++)
        if (work->outputs[i].data && !stream_copy(probe->stream, work->outputs[i].data,
                                                  work->inputs[i].data, SIDE * SIDE, err))
            return false;
    return frame != probe->fail_at || error_runtime(err, "it broke");
}

static const StageType ticker_stage = {
    .name = "ticker",
    .size = sizeof(Probe),
    .keys = keys,
    .outputs = {{"left", ""}},
    .plan = plan,
    .open = open_probe,
    .process = tick,
    .capture = capture,
};

static const StageType relay_stage = {
    .name = "relay",
    .size = sizeof(Probe),
    .keys = keys,
    .inputs = {{"input", "an image", .formats = GREY_FORMATS},
               {"second", "another", .formats = GREY_FORMATS, .optional = true}},
    .outputs = {{"first", ""}, {"other", ""}},
    .plan = plan,
    .open = open_probe,
    .process = relay,
};

const StageType *const probe_types[] = {&ticker_stage, &relay_stage, NULL};

static bool record(void *user, Buffer block, const SaccadeStamp *stamp, Error *err)
{
    Recording *recording = user;
    recording->results[recording->count % MAX_RECORDED] =
        (Recorded){*stamp, ((const uint8_t *)block.data)[SIDE * SIDE - 1]};
    recording->count++;
    return true;
}

Pipeline *probe_start(const char *config, ...)
{
    Pipeline *pipeline = NULL;
    Plan *plan = NULL;
    ticks = running_tickers = ticks_waited = 0;
    assert_ok((pipeline = pipeline_new(&err)) &&
              (plan = plan_text(pipeline, "probe.yaml", config, probe_types, &err)));
    va_list ports;
    va_start(ports, config);
    Recording *recording = recordings;
    for (const char *port; (port = va_arg(ports, const char *)); recording++) {
        recording->count = 0;
        assert_ok(plan_add_tap(plan, port, record, recording, &err));
    }
    va_end(ports);
    assert_ok(start_frames(pipeline, 0, &err));
    return pipeline;
}

void probe_hurry(void) { running_tickers = 0; }

SaccadeStage probe_status(const Pipeline *pipeline, const char *stage)
{
    for (int i = 0; i < pipeline_stage_count(pipeline); i++)
        if (strcmp(pipeline_stage(pipeline, i)->setup.name, stage) == 0)
            return pipeline_stage_status(pipeline, i, 0);
    test_fail("the stage '%s' does not run", stage);
}

uint64_t total_drops(const SaccadeStage *stage)
{
    uint64_t total = 0;
    for (int cause = 0; cause < SACCADE_DROP_CAUSES; cause++) total += stage->drops[cause];
    return total;
}
