/* The `orb` stage: an image in, ORB features out. */
#include "cuda/orb/orb.h"

#include "pipeline/stages/extractor.h"
#include "pipeline/stages/orb_pattern.h"

typedef struct OrbStage {
    Extractor extractor;
    OrbSettings settings;
    const char *pattern_path;
    OrbPattern pattern;
} OrbStage;

static const Key keys[] = {
    KEY_AT(OrbStage, levels, settings.levels, KEY_INT, TEXT_OF(ORB_DEFAULT_LEVELS),
           "Levels of the pyramid", .min = 1, .max = ORB_MAX_LEVELS),
    KEY_AT(OrbStage, scale_factor, settings.scale_factor, KEY_REAL,
           TEXT_OF(ORB_DEFAULT_SCALE_FACTOR), "How much smaller each level is than the one before",
           .min = 1.05, .max = 2),
    KEY_AT(OrbStage, threshold, settings.threshold, KEY_INT, TEXT_OF(ORB_DEFAULT_THRESHOLD),
           "The contrast that a corner needs; lower finds more in dim scenes, and more noise",
           .min = 1, .max = 254, .unit = "grey levels"),
    KEY_AT(OrbStage, pattern, pattern_path, KEY_PATH, NULL,
           "Another sampling pattern, to suit a vocabulary: 256 rows of x1 y1 x2 y2"),
    {0},
};

static bool plan(void *self, StageSetup *setup, Error *err)
{
    OrbStage *stage = self;
    if (!extractor_plan(&stage->extractor, setup, SACCADE_ORB, err)) return false;
    const SaccadeLayout *input = &setup->inputs[0]->layout;
    OrbSettings *settings = &stage->settings;
    settings->width = (int)input->camera.width;
    settings->height = (int)input->camera.height;
    settings->format = (SaccadeFormat)input->format;
    settings->max_features = stage->extractor.max_features;
    settings->spread = stage->extractor.spread;
    settings->mask = stage->extractor.mask;
    if (!stage->pattern_path) return true;
    settings->pattern = &stage->pattern;
    if (orb_pattern_read(&stage->pattern, stage->pattern_path, setup->arena, err)) return true;
    setup->key_at_fault = "pattern";
    return false;
}

static bool open_stage(void *self, StageSetup *setup, Stream *stream, Error *err)
{
    (void)setup;
    OrbStage *stage = self;
    stage->extractor.run = stream->kernels->orb->run;
    stage->extractor.state = stream->kernels->orb->create(stream, &stage->settings, err);
    return stage->extractor.state != NULL;
}

const StageType orb_stage = {
    .name = "orb",
    .help = "Finds corners at several scales, and describes each in 256 bits",
    .size = sizeof(OrbStage),
    .keys = keys,
    .plan = plan,
    .open = open_stage,
    EXTRACTOR_MEMBERS,
};
