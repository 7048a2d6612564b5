#include "pipeline/stages/align.h"

#include "base/log.h"
#include "pipeline/calibration/pose.h"

#include <string.h>

enum { OUTPUT_DEPTH, OUTPUT_COLOR };

typedef struct AlignStage {
    CalibrationSettings calibration;

    AlignSettings settings;
    const AlignKernels *kernels;
    Align *align;
} AlignStage;

static const StageSetup *source_of(const Port *port)
{
    while (port->stage->inputs[0]) port = port->stage->inputs[0];
    return port->stage;
}

AlignSettings align_settings(const Port *depth, const Port *color)
{
    AlignSettings settings = {
        .depth = depth->layout, .color = color->layout.camera, .color_valid = color->valid};
    const Pose motion = pose_between(&depth->layout.camera, &color->layout.camera);
    memcpy(settings.rotation, motion.rotation, sizeof settings.rotation);
    memcpy(settings.translation, motion.translation, sizeof settings.translation);
    if (vector_length(motion.translation) == 0 && source_of(depth) != source_of(color) &&
        !same_view(&depth->layout.camera, &color->layout.camera))
        log_note("'%s' and '%s' are taken to be at the same place; if they are not, align them "
                 "with a `calibration` that holds both",
                 source_of(depth)->name, source_of(color)->name);
    return settings;
}

static bool plan(void *self, StageSetup *setup, Error *err)
{
    AlignStage *stage = self;
    if (!calibrate_inputs(&stage->calibration, setup, err)) return false;
    const Port *depth = setup->inputs[INPUT_DEPTH];
    const Port *color = setup->inputs[INPUT_COLOR];
    stage->settings = align_settings(depth, color);
    setup->outputs[OUTPUT_DEPTH].layout = depth->layout;
    setup->outputs[OUTPUT_DEPTH].layout.camera = color->layout.camera;
    setup->outputs[OUTPUT_COLOR].layout = color->layout;
    setup->outputs[OUTPUT_COLOR].layout.camera = depth->layout.camera;
    return true;
}

static bool open_stage(void *self, StageSetup *setup, Stream *stream, Error *err)
{
    (void)setup;
    AlignStage *stage = self;
    stage->kernels = stream->kernels->align;
    stage->align = stage->kernels->create(stream, &stage->settings, err);
    return stage->align != NULL;
}

static bool process(void *self, Work *work, Error *err)
{
    const AlignStage *stage = self;
    const AlignImages images = {.depth = buffer_image(work->inputs[INPUT_DEPTH]),
                                .color = buffer_image(work->inputs[INPUT_COLOR]),
                                .aligned_depth = buffer_image(work->outputs[OUTPUT_DEPTH]),
                                .aligned_color = buffer_image(work->outputs[OUTPUT_COLOR])};
    return stage->kernels->run(stage->align, &images, err);
}

const StageType align_stage = {
    .name = "align",
    .help = "Shows depth as a colour camera sees it, and colour as the depth camera does",
    .size = sizeof(AlignStage),
    .shared_keys = calibration_keys,
    .inputs = {{"depth", "From a depth camera or from stereo", .formats = DEPTH_FORMATS},
               {"color", "The other camera's picture", .formats = PICTURE_FORMATS,
                .only_for = "color"}},
    .outputs = {{"depth", "The nearest surface at each pixel of the colour camera"},
                {"color", "Each depth pixel's colour; black only where that was not seen"}},
    .plan = plan,
    .open = open_stage,
    .process = process,
};
