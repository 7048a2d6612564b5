/* The whole product: stereo pairs through convert, rectify, stereo, ORB, match and shared memory,
 * to readers in other processes. Rates and ages are those that the readers see. */
#include "pipeline/pipeline.h"
#include "base/clock.h"
#include "bench/readers.h"

#include <stdio.h>
#include <unistd.h>

enum { MAX_PAIRS = 4, WARM_FRAMES = 5, MIN_FRAMES = 3, PATIENCE_S = 600, LIVE_FPS = 60 };

typedef struct Setup {
    Size size;
    int fps; /* 0 for as fast as it goes */
    int pairs, readers_each;
} Setup;

typedef struct Trial {
    Setup setup;
    Pipeline *pipeline;
    ReaderLog *logs[MAX_BENCH_READERS];
    int log_count;
    int64_t opened_ns;
    int first_frames[MAX_BENCH_READERS], frames[MAX_BENCH_READERS];
    double seconds, cpu_seconds;
} Trial;

/* The camera sees 77.3 degrees. Asking for less makes rectify resample, as for any real lens. */
static void write_config(FILE *to, const Setup *setup)
{
    fprintf(to, "name: bench-%d\nstages:\n", getpid());
    for (int i = 0; i < setup->pairs; i++)
        fprintf(to,
                "  camera%1$d: {type: synthetic, size: %2$dx%3$d, fps: %4$d, loop: 4}\n"
                "  rectify%1$d: {type: rectify, input: camera%1$d, field_of_view: 76}\n"
                "  stereo%1$d: {type: stereo, input: rectify%1$d, disparities: 128}\n"
                "  features%1$d: {type: orb, input: rectify%1$d, max_features: 2000}\n"
                "  tracks%1$d: {type: match, input: features%1$d}\n",
                i, setup->size.width, setup->size.height, setup->fps);
    fputs("publish:\n", to);
    for (int i = 0; i < setup->pairs; i++)
        fprintf(to, "  - stereo%1$d\n  - features%1$d\n  - tracks%1$d\n", i);
}

static bool start_readers(Bench *bench, Trial *trial, Error *err)
{
    const Setup *setup = &trial->setup;
    for (int i = 0; i < setup->pairs * setup->readers_each; i++) {
        char address[96];
        snprintf(address, sizeof address, "bench-%1$d/stereo%2$d,features%2$d,tracks%2$d", getpid(),
                 i % setup->pairs);
        trial->logs[i] = reader_start(bench, address, err);
        if (!trial->logs[i]) return false;
        trial->log_count++;
    }
    return true;
}

static bool start_pipeline(Bench *bench, Trial *trial, Error *err)
{
    char config[4096] = "";
    FILE *text = fmemopen(config, sizeof config, "w");
    if (text) write_config(text, &trial->setup);
    if (!text || fclose(text) != 0) return error_errno(err, "cannot write the config");
    trial->opened_ns = clock_now_ns();
    Plan *plan = config_parse(pipeline_config(trial->pipeline), "bench", config, err)
                     ? pipeline_plan(trial->pipeline, NULL, err)
                     : NULL;
    if (!plan) return false;
    plan->settings.device = bench->options->device;
    plan->settings.device.backend = bench->device.backend;
    return pipeline_open(trial->pipeline, &(PipelineOptions){0}, err) &&
           pipeline_start(trial->pipeline, err);
}

/* Lets it run until `until_ns`, and until each reader has had `frames` more. */
static bool run_until(Trial *trial, int64_t until_ns, int frames, Error *err)
{
    enum { POLL_MS = 20 };
    for (int i = 0; i < trial->log_count; i++) trial->first_frames[i] = trial->logs[i]->frames;
    for (bool done = false; !done;) {
        if (pipeline_wait(trial->pipeline, POLL_MS))
            return pipeline_result(trial->pipeline, err) &&
                   error_runtime(err, "the pipeline ended");
        if (clock_now_ns() > until_ns + PATIENCE_S * NS_PER_S)
            return error_runtime(err, "a reader gets no frames");
        done = clock_now_ns() >= until_ns;
        for (int i = 0; i < trial->log_count; i++) {
            trial->frames[i] = trial->logs[i]->frames - trial->first_frames[i];
            done &= trial->frames[i] >= frames;
        }
    }
    return true;
}

static bool measure(const Bench *bench, Trial *trial, Error *err)
{
    /* A 99th percentile needs a few hundred frames. */
    const int64_t span_ns = bench->options->milliseconds * NS_PER_MS * (trial->setup.fps ? 20 : 4);
    if (!run_until(trial, clock_now_ns(), WARM_FRAMES, err)) return false;
    const int64_t start_ns = clock_now_ns();
    const clock_t start_cpu = clock();
    if (!run_until(trial, start_ns + span_ns, MIN_FRAMES, err)) return false;
    trial->seconds = (double)(clock_now_ns() - start_ns) / NS_PER_S;
    trial->cpu_seconds = (double)(clock() - start_cpu) / CLOCKS_PER_SEC;
    return true;
}

static size_t own_bytes(const Pipeline *pipeline)
{
    const MemoryUse use = pipeline_memory(pipeline);
    return use.device + use.host + use.shared;
}

static bool report_rate(Bench *bench, const Trial *trial, const char *name, Error *err)
{
    const Setup *setup = &trial->setup;
    int total = 0;
    int least = trial->frames[0];
    for (int i = 0; i < trial->log_count; i++) {
        total += trial->frames[i];
        if (trial->frames[i] < least) least = trial->frames[i];
    }
    const double rate = total / trial->seconds / setup->readers_each;
    if (bench->pixels) bench->other_bytes = own_bytes(trial->pipeline);
    if (!bench_report(bench, rate, "Hz", err, "%s, %d pair(s), %d reader(s) each", name,
                      setup->pairs, setup->readers_each))
        return false;
    return setup->pairs == 1 || bench_report(bench, 100.0 * least / total, "%", err,
                                             "%s, the slowest pair's share", name);
}

static bool report_live(Bench *bench, const Trial *trial, const char *name, Error *err)
{
    const ReaderLog *log = trial->logs[0];
    const int count = trial->frames[0] < MAX_AGES ? trial->frames[0] : MAX_AGES;
    int64_t *ages_ns = stream_alloc_host(&bench->stream, count * sizeof *ages_ns, err);
    if (!ages_ns) return false;
    for (int i = 0; i < count; i++)
        ages_ns[i] = log->ages_ns[(trial->first_frames[0] + i) % MAX_AGES];
    const struct {
        const char *name, *unit;
        double value;
    } figures[] = {
        {"delivered", "Hz", trial->frames[0] / trial->seconds},
        {"capture to reader, p50", "ms", bench_percentile_ms(ages_ns, count, 50)},
        {"capture to reader, p99", "ms", bench_percentile_ms(ages_ns, count, 99)},
        {"of one core", "%", 100 * trial->cpu_seconds / trial->seconds},
        {"own memory, shared included", "MiB", (double)own_bytes(trial->pipeline) / (1 << 20)},
        {"config to first result", "ms", (double)(log->first_ns - trial->opened_ns) / NS_PER_MS},
    };
    for (int i = 0; i < COUNT_OF(figures); i++)
        if (!bench_report(bench, figures[i].value, figures[i].unit, err, "%s at %d Hz, %s", name,
                          trial->setup.fps, figures[i].name))
            return false;
    return true;
}

static bool run_trial(Bench *bench, const void *arguments, Error *err)
{
    Trial trial = {.setup = *(const Setup *)arguments};
    char name[32];
    snprintf(name, sizeof name, "pipeline %dx%d", trial.setup.size.width, trial.setup.size.height);
    if (!start_readers(bench, &trial, err)) return false;
    trial.pipeline = pipeline_new(err);
    const bool done = trial.pipeline && start_pipeline(bench, &trial, err) &&
                      measure(bench, &trial, err) &&
                      (trial.setup.fps ? report_live : report_rate)(bench, &trial, name, err);
    pipeline_free(trial.pipeline);
    return done;
}

static bool time_size(Bench *bench, const void *arguments, Error *err)
{
    const BenchSize *size = arguments;
    return run_trial(bench, &(Setup){{size->width, size->height}, 0, 1, 1}, err);
}

bool bench_pipeline(Bench *bench, Error *err)
{
    static const Setup setups[] = {
        {{1280, 720}, 0, 1, MAX_BENCH_READERS},
        {{1280, 720}, 0, MAX_PAIRS, 1},
        {{1280, 720}, LIVE_FPS, 1, 1},
    };
    if (!bench_each_size(bench, time_size, NULL, err)) return false;
    for (int i = 0; i < COUNT_OF(setups); i++)
        if (!bench_case(bench, run_trial, &setups[i], err)) return false;
    return true;
}
