#include "drivers/gstreamer.h"
#include "base/log.h"
#include "pipeline/config/config.h"
#include "pipeline/stages/source.h"

typedef struct GstreamerStage {
    Source source;
    Size size;
    SourcePace pace;
    GstreamerSettings settings;
} GstreamerStage;

static const Key keys[] = {
    KEY_AT(GstreamerStage, pipeline, settings.pipeline, KEY_TEXT, NULL,
           "As for gst-launch-1.0, up to the decoded video and without a sink", .required = true),
    KEY(GstreamerStage, size, KEY_SIZE, NULL,
        "Size of a frame, if the pipeline's last caps or its file do not give it", .min = 1,
        .max = 2 * MAX_IMAGE_SIDE),
    KEY_AT(GstreamerStage, live, settings.live, KEY_BOOL, NULL,
           "Take the newest frame, and start again after an end or an error; by default, unless "
           "it reads files"),
    SOURCE_PACE_KEY(GstreamerStage),
    KEY_AT(GstreamerStage, timeout, settings.timeout, KEY_REAL, "1",
           "Silence after which a live pipeline counts as lost and is started again", .min = 0.1,
           .max = 86400, .unit = "s"),
    {0},
};

/* A file is no camera, so it may be opened this early. */
static bool measure_first_frame(const GstreamerSettings *settings, Size *size, Error *err)
{
    GstreamerSettings once = *settings;
    once.live = once.paced = false;
    Driver *driver = gstreamer_driver(&once, err);
    if (!driver) return false;
    Capture capture;
    CaptureStatus status;
    while ((status = driver->next(driver, &capture, err)) == CAPTURE_WAITING) continue;
    *size = (Size){capture.images[0].width, capture.images[0].height};
    driver->close(driver);
    if (status == CAPTURE_END) return error_input(err, "every frame of the file is damaged");
    return status == CAPTURE_FRAME;
}

static bool find_size(GstreamerStage *stage, const GstreamerOutline *outline, Error *err)
{
    if (stage->size.width) return true;
    stage->size = (Size){outline->width, outline->height};
    if (stage->size.width) return true;
    if (outline->can_wait && !outline->lacking[0])
        return measure_first_frame(&stage->settings, &stage->size, err);
    return error_input(err, "the frames' size must be known before the camera opens: add `size`, "
                            "or caps such as video/x-raw,width=1280,height=720");
}

static bool plan(void *self, StageSetup *setup, Error *err)
{
    GstreamerStage *stage = self;
    GstreamerSettings *settings = &stage->settings;
    settings->folder = setting_find(setup->written, "pipeline")->folder;
    GstreamerOutline outline;
    if (!gstreamer_outline(settings, &outline, err) || !find_size(stage, &outline, err)) {
        setup->key_at_fault = "pipeline";
        return false;
    }
    if (outline.lacking[0])
        log_note("%s: this machine lacks %s, so the pipeline can run only on a Jetson", setup->name,
                 outline.lacking);
    settings->ends_with_clip = !stage_has_key(setup, "live");
    if (settings->ends_with_clip) settings->live = !outline.can_wait;
    settings->paced = stage->pace == PACE_RECORDED;
    settings->width = stage->size.width;
    settings->height = stage->size.height;
    setup->has_camera = settings->live;
    setup->lossless = !settings->live && !settings->paced;
    const SourceFrames frames = {.size = stage->size, .pixel_bytes = 4};
    return source_plan(&stage->source, setup, &frames, err);
}

static bool open_stage(void *self, StageSetup *setup, Stream *stream, Error *err)
{
    GstreamerStage *stage = self;
    if (!source_open(&stage->source, setup, stream, err)) return false;
    stage->source.driver = gstreamer_driver(&stage->settings, err);
    return stage->source.driver != NULL;
}

const StageType gstreamer_stage = {
    .name = "gstreamer",
    .help = "A GStreamer pipeline: a network camera, a Jetson's CSI camera, or a video file",
    .size = sizeof(GstreamerStage),
    .keys = keys,
    .plan = plan,
    .open = open_stage,
    SOURCE_STAGE,
};
