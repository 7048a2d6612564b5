/* What `saccade check` does, and then what only the cameras and this machine can tell. */
#include "base/clock.h"
#include "cli/doctor/report.h"
#include "pipeline/stages/push.h"

#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { TRIAL_FRAMES = 10, TRIAL_MS = 2000, FIRST_FRAME_MS = 15000 };

static void examine_calibration(Report *report, const StageSetup *setup)
{
    const Setting *files = setting_find(setup->written, "calibration");
    if (!files) return;
    for (int i = 0; i < files->values.count; i++)
        if (strstr(basename(files->values.items[i]), "placeholder")) {
            report_finding(report, VERDICT_PROBLEM, "calibration",
                           "%s: %s is made up, so depth would be wrong: replace it with your "
                           "camera's own",
                           setup->name, files->values.items[i]);
            return;
        }
    const SaccadeCamera *camera = &setup->outputs[0].layout.camera;
    char baseline[64] = "";
    if (camera->rectified)
        snprintf(baseline, sizeof baseline, "; the lenses should be %.1f mm apart",
                 1000 * camera->baseline);
    report_finding(report, VERDICT_OK, "calibration", "%s: %ux%u, focal length %.1f px%s",
                   setup->name, camera->width, camera->height, camera->fx, baseline);
}

static void examine_realtime(Report *report, const PlannedStage *stage)
{
    struct rlimit limit;
    const int wanted = stage->thread.realtime;
    if (wanted && geteuid() != 0 && getrlimit(RLIMIT_RTPRIO, &limit) == 0 &&
        limit.rlim_cur < (rlim_t)wanted)
        report_finding(report, VERDICT_PROBLEM, "permissions",
                       "%s: `realtime: %d` is above this user's limit: raise rtprio in "
                       "/etc/security/limits.conf, or LimitRTPRIO in systemd",
                       stage->setup.name, wanted);
}

typedef struct Trial {
    unsigned frames, missed, damaged;
    int64_t first_ns, last_ns;
} Trial;

static bool take_frames(const StageSetup *source, Trial *trial, Error *err)
{
    int64_t deadline_ns = clock_now_ns() + FIRST_FRAME_MS * NS_PER_MS;
    while (trial->frames < TRIAL_FRAMES && clock_now_ns() < deadline_ns) {
        CaptureTimes times = {0};
        const CaptureStatus status = source->type->capture(source->self, &times, err);
        if (status == CAPTURE_LOST || status == CAPTURE_FAILED) return false;
        if (status == CAPTURE_END) break;
        trial->damaged += times.damaged;
        if (trial->frames) trial->missed += times.missed;
        if (status != CAPTURE_FRAME) continue;
        if (source->type->release) source->type->release(source->self);
        trial->last_ns = times.source_ns;
        if (trial->frames++) continue;
        trial->first_ns = times.source_ns;
        deadline_ns = clock_now_ns() + TRIAL_MS * NS_PER_MS;
    }
    return trial->frames || error_runtime(err, "no frame came");
}

/* It is left running, so that the next camera meets the load that it puts on the bus. */
static void examine_source(Report *report, const StageSetup *source)
{
    Trial trial = {0};
    Error err;
    if (!take_frames(source, &trial, &err)) {
        report_finding(report, VERDICT_PROBLEM, "source", "%s: %s", source->name, err.text);
        return;
    }
    char rate[64] = "";
    if (!source->lossless && trial.last_ns > trial.first_ns)
        snprintf(rate, sizeof rate, " at %.1f fps",
                 (double)(trial.frames - 1) * NS_PER_S / (double)(trial.last_ns - trial.first_ns));
    if (trial.missed + trial.damaged == 0)
        report_finding(report, VERDICT_OK, "source", "%s: gives frames%s", source->name, rate);
    else
        report_finding(report, VERDICT_NOTE, "source",
                       "%s: gave %u frames%s, but %u were missed and %u damaged. If that lasts, "
                       "check the cable and the load, or lower the size or the rate",
                       source->name, trial.frames, rate, trial.missed, trial.damaged);
}

/* The device's and the host's memory are taken already, but shared memory is not. */
static void examine_needs(Report *report, const Pipeline *pipeline)
{
    const MemoryUse use = pipeline_memory(pipeline);
    const size_t available = available_memory(report);
    const bool fits = available == 0 || use.shared < available;
    report_finding(report, fits ? VERDICT_OK : VERDICT_PROBLEM, "memory",
                   "the pipeline needs %zu MiB%s", ((use.device + use.host + use.shared) >> 20) + 1,
                   fits ? ""
                        : ", which is not there: publish less, or lower `max_readers` or `leases`");
}

void examine_config(Report *report, const char *path, const ConfigFlags *flags)
{
    Error err;
    Pipeline *pipeline = pipeline_new(&err);
    if (pipeline && load_pipeline(pipeline, path, flags, &err) &&
        pipeline_open(pipeline, &(PipelineOptions){.dry_run = true}, &err)) {
        report_finding(report, VERDICT_OK, "config", "%s is valid", path);
        examine_needs(report, pipeline);
        for (int i = 0; i < pipeline_stage_count(pipeline); i++) {
            const PlannedStage *stage = pipeline_stage(pipeline, i);
            examine_calibration(report, &stage->setup);
            examine_realtime(report, stage);
            /* Only the embedding program has frames to push. */
            if (stage->setup.type->capture && stage->setup.type != &push_stage)
                examine_source(report, &stage->setup);
        }
    } else {
        report_finding(report, VERDICT_PROBLEM, "config", "%s", err.text);
        report->bad_input = err.kind == ERROR_INPUT;
    }
    pipeline_free(pipeline);
}
