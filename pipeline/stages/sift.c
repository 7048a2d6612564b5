/* The `sift` stage: an image in, SIFT features out. */
#include "cuda/sift/sift.h"

#include "pipeline/stages/extractor.h"

enum { DESCRIPTOR_ROOT, DESCRIPTOR_CLASSIC };
static const char *const descriptors[] = {"root", "classic", NULL};

typedef struct SiftStage {
    Extractor extractor;
    SiftSettings settings;
    bool upright;
    int descriptor;
} SiftStage;

#define SETTING(key, ...) KEY_AT(SiftStage, key, settings.key, __VA_ARGS__)

static const Key keys[] = {
    SETTING(octaves, KEY_INT, "0",
            "The most octaves, each at twice the scale of the last; 0 for all that fit", .min = 0,
            .max = SIFT_MAX_OCTAVES),
    SETTING(levels, KEY_INT, TEXT_OF(SIFT_DEFAULT_LEVELS),
            "Scales searched in each octave; more find more, more slowly", .min = 1,
            .max = SIFT_MAX_LEVELS),
    SETTING(sigma, KEY_REAL, TEXT_OF(SIFT_DEFAULT_SIGMA),
            "The blur of an octave's first level; less finds finer detail", .min = 1,
            .max = SIFT_MAX_SIGMA, .unit = "px"),
    SETTING(contrast_threshold, KEY_REAL, TEXT_OF(SIFT_DEFAULT_CONTRAST_THRESHOLD),
            "The least contrast times levels, for an image from 0 to 1, as in OpenCV", .min = 0,
            .max = 1),
    SETTING(edge_threshold, KEY_REAL, TEXT_OF(SIFT_DEFAULT_EDGE_THRESHOLD),
            "The largest ratio of a peak's two curvatures; more keeps longer blobs", .min = 1.1,
            .max = 1000),
    SETTING(upscale, KEY_BOOL, "false",
            "Begin at twice the size, to find smaller features in about three times as long"),
    SETTING(orientations, KEY_INT, TEXT_OF(SIFT_DEFAULT_ORIENTATIONS),
            "The most angles for one keypoint; further ones only fill what max_features has left",
            .min = 1, .max = SIFT_MAX_ORIENTATIONS),
    KEY(SiftStage, upright, KEY_BOOL, "false",
        "Describe every keypoint at angle 0, for a camera that does not roll"),
    KEY(SiftStage, descriptor, KEY_CHOICE, "root",
        "RootSIFT matches better and is COLMAP's; classic is Lowe's and OpenCV's",
        .choices = descriptors),
    {0},
};

static bool plan(void *self, StageSetup *setup, Error *err)
{
    SiftStage *stage = self;
    SiftSettings *settings = &stage->settings;
    if (stage->upright && settings->orientations > 1 && stage_has_key(setup, "orientations")) {
        setup->key_at_fault = "orientations";
        return error_input(err,
                           "an upright keypoint has one angle; remove orientations or upright");
    }
    if (!sift_check(settings, err)) {
        setup->key_at_fault = "sigma";
        return false;
    }
    if (!extractor_plan(&stage->extractor, setup, SACCADE_SIFT, err)) return false;
    const SaccadeCamera *camera = &setup->inputs[0]->layout.camera;
    settings->width = (int)camera->width;
    settings->height = (int)camera->height;
    settings->max_features = stage->extractor.max_features;
    settings->spread = stage->extractor.spread;
    settings->mask = stage->extractor.mask;
    settings->root = stage->descriptor == DESCRIPTOR_ROOT;
    if (stage->upright) settings->orientations = 0;
    return true;
}

static bool open_stage(void *self, StageSetup *setup, Stream *stream, Error *err)
{
    (void)setup;
    SiftStage *stage = self;
    stage->extractor.run = stream->kernels->sift->run;
    stage->extractor.state = stream->kernels->sift->create(stream, &stage->settings, err);
    return stage->extractor.state != NULL;
}

const StageType sift_stage = {
    .name = "sift",
    .help = "Finds blobs at every scale, and describes each in 128 bytes",
    .size = sizeof(SiftStage),
    .keys = keys,
    .plan = plan,
    .open = open_stage,
    EXTRACTOR_MEMBERS,
};
