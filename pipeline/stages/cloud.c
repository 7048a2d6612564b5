#include "cuda/cloud/cloud.h"
#include "pipeline/stages/align.h"

typedef struct CloudStage {
    CalibrationSettings calibration;
    CloudSettings settings;

    bool aligns; /* the colour, before it is used */
    AlignSettings alignment;
    const Kernels *kernels;
    Align *align;
    Image aligned_color;
    Cloud *cloud;
} CloudStage;

static const Key keys[] = {
    KEY_AT(CloudStage, decimation, settings.decimation, KEY_INT, "1",
           "Keep one pixel in this many, across and down", .min = 1, .max = 64),
    {0},
};

static bool plan(void *self, StageSetup *setup, Error *err)
{
    CloudStage *stage = self;
    if (!calibrate_inputs(&stage->calibration, setup, err)) return false;
    const SaccadeLayout *depth = &setup->inputs[INPUT_DEPTH]->layout;
    const Port *color = setup->inputs[INPUT_COLOR];
    stage->aligns = color && (color->valid || !same_view(&depth->camera, &color->layout.camera));
    if (stage->aligns) stage->alignment = align_settings(setup->inputs[INPUT_DEPTH], color);
    stage->settings.depth = *depth;
    stage->settings.black_is_unknown =
        stage->aligns || (color && color->stage->type == &align_stage);

    const SaccadeCamera camera = cloud_camera(&stage->settings);
    setup->outputs[0].layout = (SaccadeLayout){.format = SACCADE_POINTS, .camera = camera};
    if (camera.width > 0 && camera.height > 0) return true;
    setup->key_at_fault = "decimation";
    return error_input(err, "a decimation of %d leaves nothing of a %ux%u image",
                       stage->settings.decimation, depth->camera.width, depth->camera.height);
}

static bool open_stage(void *self, StageSetup *setup, Stream *stream, Error *err)
{
    CloudStage *stage = self;
    stage->kernels = stream->kernels;
    stage->cloud = stream->kernels->cloud->create(stream, &stage->settings, err);
    if (!stage->cloud || !stage->aligns) return stage->cloud != NULL;
    const SaccadeCamera *size = &stage->settings.depth.camera;
    stage->align = stream->kernels->align->create(stream, &stage->alignment, err);
    return stage->align &&
           stream_alloc_image(stream, &stage->aligned_color, (int)size->width, (int)size->height,
                              setup->inputs[INPUT_COLOR]->layout.format, err);
}

static bool process(void *self, Work *work, Error *err)
{
    const CloudStage *stage = self;
    const AlignImages images = {.depth = buffer_image(work->inputs[INPUT_DEPTH]),
                                .color = buffer_image(work->inputs[INPUT_COLOR]),
                                .aligned_color = stage->aligned_color};
    if (stage->aligns && !stage->kernels->align->run(stage->align, &images, err)) return false;
    const Image points = buffer_image(work->outputs[0]);
    return stage->kernels->cloud->run(stage->cloud, &images.depth,
                                      stage->aligns ? &images.aligned_color : &images.color,
                                      &points, err);
}

const StageType cloud_stage = {
    .name = "cloud",
    .help = "Turns depth into points in space, with or without colour",
    .size = sizeof(CloudStage),
    .keys = keys,
    .shared_keys = calibration_keys,
    .inputs = {{"depth", "From a depth camera or from stereo", .formats = DEPTH_FORMATS},
               {"color", "A picture from any camera of the rig; it is aligned if need be",
                .formats = PICTURE_FORMATS, .optional = true}},
    .outputs = {{"points", "A point for each pixel, in metres in the depth camera's frame"}},
    .plan = plan,
    .open = open_stage,
    .process = process,
};
