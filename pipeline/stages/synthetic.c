#include "drivers/synthetic.h"
#include "base/limits.h"
#include "pipeline/stages/source.h"

#include <limits.h>

enum { MAX_LOOP_PIXELS = 1 << 28 }; /* they lie in pinned memory */

typedef struct SyntheticStage {
    Source source;
    Size size;
    SyntheticSettings settings;
} SyntheticStage;

static const Key keys[] = {
    KEY(SyntheticStage, size, KEY_SIZE, "640x360", "Size of each eye", .min = 1,
        .max = MAX_IMAGE_SIDE),
    KEY_AT(SyntheticStage, fps, settings.fps, KEY_REAL, "30",
           "Frame rate; 0 gives every frame, as fast as the pipeline takes them", .min = 0,
           .max = 100000, .unit = "Hz"),
    KEY_AT(SyntheticStage, frames, settings.frames, KEY_INT, "0",
           "End after this many frames; 0 never ends", .min = 0, .max = INT_MAX),
    KEY_AT(SyntheticStage, loop, settings.loop, KEY_INT, "0",
           "Draw this many frames at start-up, then play them back and forth at no cost", .min = 0,
           .max = SYNTHETIC_LAP),
    KEY_AT(SyntheticStage, tilt, settings.rig.tilt, KEY_REAL, "0",
           "Tip the right camera down, as after a knock that the calibration does not know of",
           .min = -10, .max = 10, .unit = "degrees"),
    {0},
};

static bool plan(void *self, StageSetup *setup, Error *err)
{
    SyntheticStage *stage = self;
    SyntheticRig *rig = &stage->settings.rig;
    rig->width = stage->size.width;
    rig->height = stage->size.height;
    if (stage->settings.fps > 0 && stage->settings.fps < 0.01) {
        setup->key_at_fault = "fps";
        return error_input(err, "`fps` is either 0 or at least 0.01");
    }
    const int longest_loop = MAX_LOOP_PIXELS / (rig->width * rig->height);
    if (stage->settings.loop > longest_loop) {
        setup->key_at_fault = "loop";
        return error_input(err, "at this size a loop has at most %d frames", longest_loop);
    }
    const SourceFrames frames = {.size = stage->size, .two_images = true, .always_pinned = true};
    if (!source_plan(&stage->source, setup, &frames, err)) return false;
    setup->outputs[SOURCE_DEPTH].layout.format = SACCADE_DEPTH;
    for (int i = 0; i < SOURCE_PORTS; i++)
        setup->outputs[i].layout.camera =
            synthetic_camera(rig, i == SOURCE_RIGHT ? SYNTHETIC_RIGHT : SYNTHETIC_LEFT);
    setup->frame_count = (uint64_t)stage->settings.frames;
    setup->lossless = stage->settings.fps == 0;
    return true;
}

static bool open_stage(void *self, StageSetup *setup, Stream *stream, Error *err)
{
    SyntheticStage *stage = self;
    stage->settings.right = setup->outputs[SOURCE_RIGHT].used;
    stage->settings.color = setup->outputs[SOURCE_COLOR].used;
    stage->settings.depth = setup->outputs[SOURCE_DEPTH].used;
    if (!source_open(&stage->source, setup, stream, err)) return false;
    stage->source.driver = synthetic_driver(&stage->settings, source_pinned_memory(stream), err);
    return stage->source.driver != NULL;
}

/* Fills a port with an image that needs no conversion, and takes the port off the work. */
static bool copy_as_drawn(Stream *stream, Buffer *port, const Image *drawn, Error *err)
{
    const Image to = buffer_image(*port);
    port->data = NULL;
    return !to.data || stream_copy_image(stream, &to, drawn, err);
}

static bool process(void *self, Work *work, Error *err)
{
    const Source *source = self;
    const SyntheticFrame *frame = synthetic_captured(source->driver);
    Work eyes = *work;
    return copy_as_drawn(source->stream, &eyes.outputs[SOURCE_COLOR], &frame->color, err) &&
           copy_as_drawn(source->stream, &eyes.outputs[SOURCE_DEPTH], &frame->depth, err) &&
           source_process(self, &eyes, err);
}

const StageType synthetic_stage = {
    .name = "synthetic",
    .help = "A calibrated stereo camera that circles a made-up courtyard",
    .size = sizeof(SyntheticStage),
    .keys = keys,
    .outputs = {{"left", "The left eye, in grey"},
                {"right", "The right eye, in grey"},
                {"color", "The left eye, in RGB"},
                {"depth", "The true depth of the left eye"}},
    .plan = plan,
    .open = open_stage,
    .capture = source_capture,
    .process = process,
    .release = source_release,
    .close = source_close,
};
