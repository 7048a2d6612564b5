#include "base/limits.h"
#include "cuda/resize/resize.h"
#include "pipeline/stage.h"

enum { EYES = 2 };

static const char *const format_choices[] = {"same", "grey8", "grey16", "rgb8", NULL};
static const SaccadeFormat chosen_formats[] = {SACCADE_NONE, SACCADE_GREY8, SACCADE_GREY16,
                                               SACCADE_RGB8};

typedef struct ConvertStage {
    int format; /* of format_choices */
    Size size;
    double scale;
    Flip flip;

    bool swaps_eyes;
    ResizeSettings settings[EYES]; /* of each output */
    Resize *resizes[EYES];
    const ResizeKernels *kernels;
} ConvertStage;

static const Key keys[] = {
    KEY(ConvertStage, format, KEY_CHOICE, "same", "What a picture becomes; depth stays as it is",
        .choices = format_choices),
    KEY(ConvertStage, size, KEY_SIZE, NULL, "The new size; by default the input's", .min = 1,
        .max = MAX_IMAGE_SIDE),
    KEY(ConvertStage, scale, KEY_REAL, NULL, "The new size as a multiple of the input's",
        .min = 0.001, .max = 64),
    KEY(ConvertStage, flip, KEY_CHOICE, "none",
        "`both` turns the picture upside down; it and `horizontal` exchange a pair's eyes",
        .choices = flip_names),
    {0},
};

static int input_of(const ConvertStage *stage, int output)
{
    return stage->swaps_eyes ? 1 - output : output;
}

static bool choose_size(const ConvertStage *stage, StageSetup *setup, const Image *from, Size *size,
                        Error *err)
{
    *size = stage->size.width ? stage->size : (Size){from->width, from->height};
    if (stage->scale == 0) return true;
    *size =
        (Size){(int)(from->width * stage->scale + 0.5), (int)(from->height * stage->scale + 0.5)};
    if (!stage->size.width && size->width >= 1 && size->height >= 1 &&
        size->width <= MAX_IMAGE_SIDE && size->height <= MAX_IMAGE_SIDE)
        return true;
    setup->key_at_fault = "scale";
    if (stage->size.width) return error_input(err, "give `size` or `scale`, not both");
    return error_input(err, "a scale of %g makes %dx%d into %dx%d, but each side must be 1 to %d",
                       stage->scale, from->width, from->height, size->width, size->height,
                       MAX_IMAGE_SIDE);
}

static bool plan_output(ConvertStage *stage, StageSetup *setup, int eye, Error *err)
{
    const Port *input = setup->inputs[input_of(stage, eye)];
    const Image from = payload_image(NULL, &input->layout);
    const SaccadeFormat format = stage->format ? chosen_formats[stage->format] : from.format;
    if (stage->format && !(FORMAT_BIT(from.format) & PICTURE_FORMATS)) {
        setup->key_at_fault = "format";
        return error_input(err, "%s is not a picture, and cannot become %s: remove `format`",
                           format_name(from.format), format_name(format));
    }
    Size size;
    if (!choose_size(stage, setup, &from, &size, err)) return false;
    ResizeSettings *settings = &stage->settings[eye];
    *settings =
        (ResizeSettings){from, image_describe(size.width, size.height, format), stage->flip};

    Port *output = &setup->outputs[eye];
    output->layout = input->layout;
    output->layout.format = format;
    output->layout.camera = resize_camera(&input->layout.camera, settings);
    if (stage->swaps_eyes) { /* which makes them a pair again */
        output->layout.camera.rectified = input->layout.camera.rectified;
        output->layout.camera.baseline = input->layout.camera.baseline;
    }
    return resize_validity(settings, input->valid, &output->valid, setup->arena, err);
}

static bool plan(void *self, StageSetup *setup, Error *err)
{
    ConvertStage *stage = self;
    stage->swaps_eyes = setup->inputs[1] && (stage->flip & FLIP_HORIZONTAL);
    setup->outputs[1].why_absent = "connect the input `right`";
    return plan_output(stage, setup, 0, err) &&
           (!setup->inputs[1] || plan_output(stage, setup, 1, err));
}

static bool open_stage(void *self, StageSetup *setup, Stream *stream, Error *err)
{
    ConvertStage *stage = self;
    stage->kernels = stream->kernels->resize;
    for (int eye = 0; eye < EYES; eye++) {
        if (!setup->outputs[eye].used) continue;
        stage->resizes[eye] = stage->kernels->create(stream, &stage->settings[eye], err);
        if (!stage->resizes[eye]) return false;
    }
    return true;
}

static bool process(void *self, Work *work, Error *err)
{
    const ConvertStage *stage = self;
    for (int eye = 0; eye < EYES; eye++) {
        if (!stage->resizes[eye]) continue;
        const Image from = buffer_image(work->inputs[input_of(stage, eye)]);
        const Image to = buffer_image(work->outputs[eye]);
        if (!stage->kernels->run(stage->resizes[eye], &from, &to, err)) return false;
    }
    return true;
}

#define RESIZABLE (PICTURE_FORMATS | DEPTH_FORMATS | FORMAT_BIT(SACCADE_CONFIDENCE))

const StageType convert_stage = {
    .name = "convert",
    .help = "Resizes or flips an image or a pair, or turns it grey, 8-bit or RGB",
    .size = sizeof(ConvertStage),
    .keys = keys,
    .inputs = {{"left", "A picture, a depth image, or a pair's left eye", .formats = RESIZABLE},
               {"right", "The right eye", .formats = RESIZABLE, .optional = true}},
    .outputs = {{"left", "The converted image, or the left eye"}, {"right", "The right eye"}},
    .plan = plan,
    .open = open_stage,
    .process = process,
};
