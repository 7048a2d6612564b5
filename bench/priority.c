/* What a branch keeps of a 60 Hz camera while another asks for more than the device has. */
#include "bench/bench.h"
#include "pipeline/pipeline.h"

static const char config[] =
    "name: priority\nstages:\n"
    "  camera: {type: synthetic, size: 1920x1080, fps: 60, loop: 2, priority: 5}\n"
    "  urgent: {type: stereo, input: camera}\n"
    "  heavy: {type: stereo, input: camera, disparities: 256, step: 1}\n"
    "  heavy2: {type: stereo, input: camera, disparities: 256, step: 1}\n"
    "  heavy3: {type: stereo, input: camera, disparities: 256, step: 1}\n";
static const char *const branches[] = {"urgent", "heavy", "heavy2", "heavy3"};

static bool discard(void *user, Buffer block, const SaccadeStamp *stamp, Error *err)
{
    (void)user, (void)block, (void)stamp, (void)err;
    return true;
}

static bool start(const Bench *bench, Pipeline *pipeline, const char *priority, Error *err)
{
    Config *settings = pipeline_config(pipeline);
    Plan *plan = config_parse(settings, "bench", config, err) &&
                         config_put_text(settings, "urgent", "priority", priority, err)
                     ? pipeline_plan(pipeline, NULL, err)
                     : NULL;
    if (!plan) return false;
    plan->settings.device = bench->options->device;
    for (int i = 0; i < COUNT_OF(branches); i++)
        if (!plan_add_tap(plan, branches[i], discard, NULL, err)) return false;
    return pipeline_open(pipeline, &(PipelineOptions){0}, err) && pipeline_start(pipeline, err);
}

static bool measure(Bench *bench, Pipeline *pipeline, const char *priority, Error *err)
{
    if (!start(bench, pipeline, priority, err)) return false;
    if (pipeline_wait(pipeline, 10 * bench->options->milliseconds))
        return pipeline_result(pipeline, err) && error_runtime(err, "the pipeline ended");
    const SaccadeStage urgent = pipeline_stage_status(pipeline, 1, 0);
    return bench_report(bench, urgent.rate_hz, "Hz", err,
                        "stereo 1920x1080 at priority %s beside 3 heavy ones", priority) &&
           bench_report(bench, urgent.age_p99_ms, "ms", err, "the same, age p99");
}

static bool time_priority(Bench *bench, const void *priority, Error *err)
{
    Pipeline *pipeline = pipeline_new(err);
    const bool done = pipeline && measure(bench, pipeline, priority, err);
    pipeline_free(pipeline);
    return done;
}

/* The heavy branches take 4 GiB, so this runs only when asked for by name. */
bool bench_priority(Bench *bench, Error *err)
{
    return !bench->options->only || (bench_case(bench, time_priority, "0", err) &&
                                     bench_case(bench, time_priority, "5", err));
}
