#include "cuda/stereo/stereo.h"
#include "base/limits.h"
#include "pipeline/stage.h"

#include <math.h>

enum { LEFT, RIGHT };
enum { DEPTH, DEPTH_MM, DISPARITY, CONFIDENCE, OUTPUT_COUNT };

typedef struct StereoStage {
    StereoSettings settings;
    double min_depth, max_depth;
    const StereoKernels *kernels;
    Stereo *stereo;
} StereoStage;

#define SETTING(key, ...) KEY_AT(StereoStage, key, settings.key, __VA_ARGS__)

static const Key keys[] = {
    SETTING(disparities, KEY_INT, TEXT_OF(STEREO_DEFAULT_DISPARITIES),
            "How many disparities to search; more see nearer, and take longer", .min = 1,
            .max = MAX_DISPARITIES, .unit = "px"),
    KEY(StereoStage, min_depth, KEY_REAL, NULL,
        "The nearest depth to measure, instead of `disparities`", .min = 0.001, .max = 1e4,
        .unit = "m"),
    KEY(StereoStage, max_depth, KEY_REAL, NULL, "Depths beyond this are given as +Inf",
        .min = 0.001, .max = 1e6, .unit = "m"),
    SETTING(min_disparity, KEY_INT, "0",
            "Where the search starts; negative for cameras that turn inwards",
            .min = -STEREO_MAX_OFFSET, .max = STEREO_MAX_OFFSET, .unit = "px"),
    SETTING(step, KEY_INT, TEXT_OF(STEREO_DEFAULT_STEP),
            "Spacing of the paths; 1 runs them through every pixel, at over three times the work",
            .min = 1, .max = 2, .unit = "px"),
    SETTING(p1, KEY_INT, TEXT_OF(STEREO_DEFAULT_P1),
            "Penalty for a change of one disparity; higher flattens slopes", .min = 0,
            .max = STEREO_MAX_PENALTY),
    SETTING(p2, KEY_INT, TEXT_OF(STEREO_DEFAULT_P2),
            "Penalty for a jump where the image has no edge; higher fills more, and loses detail",
            .min = 0, .max = STEREO_MAX_PENALTY),
    SETTING(uniqueness, KEY_INT, TEXT_OF(STEREO_DEFAULT_UNIQUENESS),
            "How far the best match must beat any other", .min = 0, .max = 100, .unit = "%"),
    SETTING(lr_tolerance, KEY_INT, TEXT_OF(STEREO_DEFAULT_LR_TOLERANCE),
            "How far the right eye's match may differ; -1 turns the check off", .min = -1,
            .max = MAX_DISPARITIES, .unit = "px"),
    SETTING(subpixel, KEY_BOOL, "true", "Give fractions of a pixel"),
    SETTING(min_confidence, KEY_INT, TEXT_OF(STEREO_DEFAULT_MIN_CONFIDENCE),
            "Less sure matches are unknown; higher gives fewer pixels, and fewer wrong ones",
            .min = 0, .max = UINT8_MAX),
    SETTING(speckle_filter, KEY_BOOL, "true",
            "Drop what chance or a repeating pattern could have matched, and mend thin obstacles"),
    {0},
};

static const char needs_calibration[] =
    "depth needs a calibrated, rectified pair: put a rectify stage before this one, or use the "
    "output `disparity`";

static bool check_pair(const SaccadeLayout *left, const SaccadeLayout *right, Error *err)
{
    if (left->camera.width == right->camera.width && left->camera.height == right->camera.height &&
        left->format == right->format)
        return true;
    return error_input(err,
                       "the eyes must be alike, but the left is %ux%u %s and the right %ux%u %s",
                       left->camera.width, left->camera.height, format_name(left->format),
                       right->camera.width, right->camera.height, format_name(right->format));
}

static bool range_from_min_depth(StereoStage *stage, StageSetup *setup, Error *err)
{
    StereoSettings *settings = &stage->settings;
    setup->key_at_fault = "min_depth";
    if (stage_has_key(setup, "disparities"))
        return error_input(err, "min_depth and disparities both set the range: keep one");
    if (settings->focal_baseline == 0)
        return error_input(err, "min_depth needs a calibrated, rectified pair: put a rectify stage "
                                "before this one, or set disparities instead");
    /* The nearest surface needs a disparity on either side, to be seen as a minimum. */
    enum { SPARE = 2 };
    const double needed =
        ceil(settings->focal_baseline / stage->min_depth) + SPARE - settings->min_disparity;
    if (needed <= SPARE)
        return error_input(err, "min_disparity %d is already nearer than %g m: lower one of them",
                           settings->min_disparity, stage->min_depth);
    const int most = MAX_DISPARITIES - SPARE + settings->min_disparity;
    if (needed > MAX_DISPARITIES && most <= 0)
        return error_input(err, "no depth is in range: raise min_disparity");
    if (needed > MAX_DISPARITIES)
        return error_input(err,
                           "%g m needs %.0f disparities, and the limit is %d: raise min_depth to "
                           "%.3f, or use smaller images",
                           stage->min_depth, needed, MAX_DISPARITIES,
                           ceil(1000.0 * settings->focal_baseline / most) / 1000);
    settings->disparities = (int)needed;
    setup->key_at_fault = NULL;
    return true;
}

static bool check_keys(const StereoStage *stage, StageSetup *setup, Error *err)
{
    if (stage->settings.p1 > stage->settings.p2) {
        setup->key_at_fault = stage_has_key(setup, "p1") ? "p1" : "p2";
        return error_input(err, "p1 (%d) must not be above p2 (%d)", stage->settings.p1,
                           stage->settings.p2);
    }
    if (stage->max_depth > 0 && stage->max_depth <= stage->min_depth) {
        setup->key_at_fault = "max_depth";
        return error_input(err, "max_depth must be above min_depth (%g m)", stage->min_depth);
    }
    return true;
}

static void describe_outputs(StageSetup *setup, bool calibrated)
{
    static const SaccadeFormat formats[OUTPUT_COUNT] = {SACCADE_DEPTH, SACCADE_DEPTH16,
                                                        SACCADE_DISPARITY, SACCADE_CONFIDENCE};
    for (int i = 0; i < OUTPUT_COUNT; i++) {
        Port *port = &setup->outputs[i];
        port->layout.camera = setup->inputs[LEFT]->layout.camera;
        if (calibrated || i >= DISPARITY)
            port->layout.format = formats[i];
        else
            port->why_absent = needs_calibration;
    }
    setup->outputs[DEPTH_MM].layout.depth_unit = 0.001;
}

static bool plan(void *self, StageSetup *setup, Error *err)
{
    StereoStage *stage = self;
    StereoSettings *settings = &stage->settings;
    const Port *left = setup->inputs[LEFT];
    const Port *right = setup->inputs[RIGHT];
    if (!check_pair(&left->layout, &right->layout, err) || !check_keys(stage, setup, err))
        return false;
    const SaccadeCamera *camera = &left->layout.camera;
    const bool calibrated =
        camera->rectified && right->layout.camera.rectified && camera->fx * camera->baseline > 0;
    settings->width = (int)camera->width;
    settings->height = (int)camera->height;
    settings->format = left->layout.format;
    settings->focal_baseline = calibrated ? (float)(camera->fx * camera->baseline) : 0;
    settings->max_depth = (float)stage->max_depth;
    settings->left_valid = left->valid;
    settings->right_valid = right->valid;
    describe_outputs(setup, calibrated);
    return stage->min_depth == 0 || range_from_min_depth(stage, setup, err);
}

static bool open_stage(void *self, StageSetup *setup, Stream *stream, Error *err)
{
    (void)setup;
    StereoStage *stage = self;
    stage->kernels = stream->kernels->stereo;
    stage->stereo = stage->kernels->create(stream, &stage->settings, err);
    return stage->stereo != NULL;
}

static bool process(void *self, Work *work, Error *err)
{
    const StereoStage *stage = self;
    const Image left = buffer_image(work->inputs[LEFT]);
    const Image right = buffer_image(work->inputs[RIGHT]);
    const StereoOutputs outputs = {.depth = buffer_image(work->outputs[DEPTH]),
                                   .depth_mm = buffer_image(work->outputs[DEPTH_MM]),
                                   .disparity = buffer_image(work->outputs[DISPARITY]),
                                   .confidence = buffer_image(work->outputs[CONFIDENCE])};
    return stage->kernels->run(stage->stereo, &left, &right, &outputs, err);
}

const StageType stereo_stage = {
    .name = "stereo",
    .help = "Dense depth from a rectified pair, by semi-global matching",
    .size = sizeof(StereoStage),
    .keys = keys,
    .inputs = {{"left", "The left eye", .formats = GREY_FORMATS},
               {"right", "The right eye", .formats = GREY_FORMATS}},
    .outputs = {{"depth", "Metres, for each left pixel; NaN is unknown, +Inf beyond range"},
                {"depth_mm", "The same in 16-bit millimetres; 0 is unknown or beyond range"},
                {"disparity", "Pixels; NaN is unknown. It needs no calibration"},
                {"confidence", "1 to 255, the surest; 0 is unknown"}},
    .plan = plan,
    .open = open_stage,
    .process = process,
};
