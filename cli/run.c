#include "base/clock.h"
#include "base/log.h"
#include "cli/describe.h"
#include "cli/interrupt.h"
#include "cli/load.h"
#include "pipeline/stages/push.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

typedef struct Flags {
    ConfigFlags config;
    int frames;
} Flags;

static const Key flags[] = {
    KEY(Flags, frames, KEY_INT, NULL, "Stop after this many frames from each source", .min = 1,
        .max = INT_MAX),
    CONFIG_FLAGS(Flags),
    {0},
};

static void print_summary(const Pipeline *pipeline)
{
    SaccadeStage stages[MAX_STAGES];
    const int count = pipeline_stage_count(pipeline);
    for (int i = 0; i < count; i++) stages[i] = pipeline_stage_status(pipeline, i, 0);
    print_stages(stages, count, false);
}

static void notify_systemd(const char *message)
{
    const int result = sd_notify(0, message); /* which does nothing outside a service */
    if (result < 0) log_note("cannot notify systemd: %s", strerror(-result));
}

/* For a replay: on a terminal one line that is rewritten, and in a log a line now and then. */
static void show_progress(const Pipeline *pipeline, const Flags *given, int seconds)
{
    enum { SECONDS_BETWEEN_LOG_LINES = 10 };
    const StageSetup *source = &pipeline_stage(pipeline, 0)->setup;
    const bool on_terminal = isatty(STDERR_FILENO);
    if (!source->lossless || (!on_terminal && seconds % SECONDS_BETWEEN_LOG_LINES)) return;
    const SaccadeStage stage = pipeline_stage_status(pipeline, 0, 0);
    uint64_t total = source->frame_count;
    if (given->frames && (!total || (uint64_t)given->frames < total))
        total = (uint64_t)given->frames;
    fprintf(stderr, "saccade: frame %" PRIu64, stage.frames);
    if (total) fprintf(stderr, " of %" PRIu64, total);
    fprintf(stderr, ", %.1f a second%s", stage.rate_hz, on_terminal ? "\033[K\r" : "\n");
}

static void wait_for_the_end(Pipeline *pipeline, const Flags *given)
{
    enum { POLL_MS = 100 }; /* a signal may be delivered to another thread than this one */
    const int64_t start_ns = clock_now_ns();
    int seconds = 0;
    notify_systemd("READY=1");
    while (!pipeline_wait(pipeline, POLL_MS)) {
        if (interrupted) pipeline_stop(pipeline);
        if ((clock_now_ns() - start_ns) / NS_PER_S == seconds) continue;
        seconds = (int)((clock_now_ns() - start_ns) / NS_PER_S);
        notify_systemd("WATCHDOG=1");
        show_progress(pipeline, given, seconds);
    }
    notify_systemd("STOPPING=1");
    if (isatty(STDERR_FILENO)) fputs("\r\033[K", stderr);
}

static bool can_feed_itself(const Pipeline *pipeline, Error *err)
{
    for (int i = 0; i < pipeline_stage_count(pipeline); i++) {
        const PlannedStage *stage = pipeline_stage(pipeline, i);
        if (stage->setup.type == &push_stage)
            return error_input(err, "only a program that embeds the pipeline can push frames: use "
                                    "a camera or files") ||
                   blame_stage(stage->config, "type", err);
    }
    return true;
}

static bool run_pipeline(Pipeline *pipeline, const char *path, const Flags *given, Error *err)
{
    if (!ignore_broken_pipes(err)) return false;
    const Plan *plan = load_pipeline(pipeline, path, &given->config, err);
    if (!plan || !catch_interrupts(err) ||
        !pipeline_open(pipeline, &(PipelineOptions){.frames = (uint64_t)given->frames}, err) ||
        !can_feed_itself(pipeline, err))
        return false;
    if (interrupted) return true; /* before any camera is opened */
    log_note("'%s' runs on %s", plan->settings.name, pipeline_device(pipeline)->name);
    if (!pipeline_start(pipeline, err)) return false;
    wait_for_the_end(pipeline, given);
    print_summary(pipeline);
    fflush(stdout); /* before any error; main checks the stream */
    return pipeline_result(pipeline, err);
}

static bool run(const Arguments *arguments, Error *err)
{
    Pipeline *pipeline = pipeline_new(err);
    const bool done =
        pipeline && run_pipeline(pipeline, arguments->operands.items[0], arguments->flags, err);
    pipeline_free(pipeline);
    return done;
}

const Command run_command = {
    .name = "run",
    .operands = "CONFIG",
    .min_operands = 1,
    .max_operands = 1,
    .help = "Run a pipeline and publish its results",
    .flags = flags,
    .flags_size = sizeof(Flags),
    .run = run,
};
