#include "drivers/v4l2.h"
#include "base/limits.h"
#include "base/text.h"
#include "pipeline/stages/source.h"

typedef struct V4l2Stage {
    Source source;
    Size size;
    const char *format;
    TextList controls;
    V4l2Settings settings;
} V4l2Stage;

static const Key keys[] = {
    KEY_AT(V4l2Stage, device, settings.device, KEY_TEXT, "/dev/video0",
           "The camera; a name in /dev/v4l/by-id stays the same when it is plugged in again"),
    KEY(V4l2Stage, size, KEY_SIZE, NULL, "Size of a frame, with both eyes if it holds two",
        .min = 1, .max = 2 * MAX_IMAGE_SIDE, .required = true),
    KEY(V4l2Stage, format, KEY_TEXT, "auto",
        "Pixel format as `saccade doctor` shows it, such as YUYV, MJPG, GREY, RG10, Y8I or Z16"),
    KEY_AT(V4l2Stage, fps, settings.fps, KEY_REAL, NULL, "Frame rate, if not the camera's own",
           .min = 0.01, .max = 10000, .unit = "Hz"),
    KEY(V4l2Stage, controls, KEY_MAP, NULL,
        "The camera's controls by name, set in this order: {exposure: 100, gain: 16}"),
    KEY_AT(V4l2Stage, bits, settings.bits, KEY_INT, NULL,
           "Bits that a 16-bit sample really holds, if not what its format says", .min = 9,
           .max = 16),
    KEY_AT(V4l2Stage, shift, settings.shift, KEY_INT, NULL,
           "How far up its 16 bits a sample stands; by default 0, but at the top for Jetson CSI",
           .min = 0, .max = 7, .unit = "bits"),
    KEY_AT(V4l2Stage, zero_copy, settings.zero_copy, KEY_BOOL, "true",
           "Have the camera write where the GPU reads, if its driver can"),
    KEY_AT(V4l2Stage, timeout, settings.timeout, KEY_REAL, "1",
           "Silence after which the camera counts as lost and is opened again", .min = 0.1,
           .max = 86400, .unit = "s"),
    {0},
};

static bool plan_format(V4l2Stage *stage, StageSetup *setup, Error *err)
{
    const bool automatic = text_same_word(stage->format, "auto");
    if (automatic && stage->source.depth_unit == 0) return true;
    stage->settings.format = v4l2_format_named(automatic ? "Z16" : stage->format, err);
    if (!stage->settings.format) setup->key_at_fault = "format";
    return stage->settings.format != NULL;
}

static bool plan(void *self, StageSetup *setup, Error *err)
{
    V4l2Stage *stage = self;
    V4l2Settings *settings = &stage->settings;
    if (settings->device[0] != '/') {
        setup->key_at_fault = "device";
        return error_input(err, "`device` is a whole path such as /dev/video0, not \"%s\"",
                           settings->device);
    }
    if (!plan_format(stage, setup, err)) return false;
    setup->has_camera = true;
    settings->width = stage->size.width;
    settings->height = stage->size.height;
    settings->controls = stage->controls.items;
    settings->control_words = stage->controls.count;
    if (!stage_has_key(setup, "shift")) settings->shift = V4L2_USUAL_SHIFT;

    const V4l2Format *format = settings->format;
    const SourceFrames frames = {.size = stage->size,
                                 .eye_pairs = format && encoding_holds_pair(format->encoding),
                                 .depth = format && format->encoding == ENCODING_Z16,
                                 .pixel_bytes = v4l2_pixel_bytes(format)};
    return source_plan(&stage->source, setup, &frames, err);
}

static bool open_stage(void *self, StageSetup *setup, Stream *stream, Error *err)
{
    V4l2Stage *stage = self;
    stage->settings.color = setup->outputs[SOURCE_COLOR].used;
    if (!source_open(&stage->source, setup, stream, err)) return false;
    stage->source.driver = v4l2_driver(&stage->settings, source_pinned_memory(stream), err);
    return stage->source.driver != NULL;
}

const StageType v4l2_stage = {
    .name = "v4l2",
    .help = "A USB or CSI camera",
    .size = sizeof(V4l2Stage),
    .keys = keys,
    .plan = plan,
    .open = open_stage,
    SOURCE_STAGE,
};
