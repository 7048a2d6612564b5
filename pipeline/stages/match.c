/* The `match` stage: one or two lists of features in, their matches out. */
#include "cuda/match/matcher.h"
#include "pipeline/stages/match_reference.h"

enum { IN_INPUT, IN_FIRST, IN_SECOND, IN_LEFT, IN_RIGHT, IN_COUNT };

typedef struct MatchStage {
    double ratio, max_distance;
    bool cross_check, drop_strays;
    const char *reference;
    double row_tolerance, min_depth;
    SaccadeModel verify;
    double max_error;
    int max_samples, seed;
    bool guided;

    int first_input, second_input; /* the same one for tracks and for a reference */
    Reference picture;
    MatcherSettings settings;
    Matcher *matcher;
    bool started;
    uint64_t previous_frame;
} MatchStage;

static const char *const model_names[] = {"none", "homography", "fundamental", NULL};

static const Key keys[] = {
    KEY(MatchStage, ratio, KEY_REAL, TEXT_OF(DEFAULT_MATCH_RATIO),
        "A match must be this much nearer than the next best; 1 turns the test off", .min = 0.1,
        .max = 1),
    KEY(MatchStage, cross_check, KEY_BOOL, "true", "Each feature must be the other's nearest"),
    KEY(MatchStage, max_distance, KEY_REAL, "0",
        "Between descriptors: bits for ORB, Euclidean for SIFT; 0 is automatic", .min = 0,
        .max = 3000),
    KEY(MatchStage, drop_strays, KEY_BOOL, "true",
        "From frame to frame, drop a match that moves like none of those around it"),
    KEY(MatchStage, reference, KEY_PATH, NULL,
        "An image file to match `input` against, instead of the previous frame"),
    KEY(MatchStage, row_tolerance, KEY_REAL, "2", "How far apart the rows of left and right may be",
        .min = 0.1, .max = 100, .unit = "px"),
    KEY(MatchStage, min_depth, KEY_REAL, "0", "How near a left-right match may be; 0 sets no limit",
        .min = 0, .max = 1000, .unit = "m"),
    KEY(MatchStage, verify, KEY_CHOICE, "none", "The model to fit, whose inliers are marked",
        .choices = model_names),
    KEY(MatchStage, max_error, KEY_REAL, "3", "How far from the model an inlier may be", .min = 0.1,
        .max = 100, .unit = "px"),
    KEY(MatchStage, max_samples, KEY_INT, TEXT_OF(DEFAULT_MAX_SAMPLES),
        "The most samples that RANSAC draws", .min = 32, .max = 65536),
    KEY(MatchStage, seed, KEY_INT, "0", "Of RANSAC's samples", .min = 0, .max = INT32_MAX),
    KEY(MatchStage, guided, KEY_BOOL, "false", "Match again, only where the model allows"),
    {0},
};

static bool choose_inputs(MatchStage *self, const StageSetup *setup, Error *err)
{
    static const int forms[][2] = {
        {IN_INPUT, IN_INPUT}, {IN_FIRST, IN_SECOND}, {IN_LEFT, IN_RIGHT}};
    unsigned connected = 0;
    for (int i = 0; i < IN_COUNT; i++) connected |= setup->inputs[i] ? 1U << i : 0;
    for (int i = 0; i < COUNT_OF(forms); i++) {
        self->first_input = forms[i][0];
        self->second_input = forms[i][1];
        if (connected == (1U << forms[i][0] | 1U << forms[i][1])) return true;
    }
    return error_input(err, "a match stage takes either `input`, or `first` and `second`, or "
                            "`left` and `right`");
}

static bool follows_tracks(const MatchStage *self)
{
    return self->first_input == IN_INPUT && !self->reference;
}

/* A key that would do nothing is a mistake. */
static bool check_keys(const MatchStage *self, StageSetup *setup, Error *err)
{
    const bool stereo = self->first_input == IN_LEFT;
    const bool verifies = self->verify != SACCADE_MODEL_NONE;
    const char *const needs_model = "a model: set `verify` to homography or fundamental";
    const struct {
        const char *key;
        bool misplaced;
        const char *needs;
    } rules[] = {
        {"reference", self->first_input != IN_INPUT, "`input`"},
        {"drop_strays", !follows_tracks(self), "`input`, and no `reference`"},
        {"row_tolerance", !stereo, "`left` and `right`"},
        {"min_depth", !stereo, "`left` and `right`"},
        {"verify", stereo && verifies, "`input`, or `first` and `second`"},
        {"max_error", !verifies, needs_model},
        {"max_samples", !verifies, needs_model},
        {"seed", !verifies, needs_model},
        {"guided", self->guided && !verifies, needs_model},
    };
    for (int i = 0; i < COUNT_OF(rules); i++)
        if (rules[i].misplaced && stage_has_key(setup, rules[i].key)) {
            setup->key_at_fault = rules[i].key;
            return error_input(err, "`%s` only goes with %s", rules[i].key, rules[i].needs);
        }
    return true;
}

/* Eyes with no calibration are taken to be rectified already, and give no 3-D points. */
static bool plan_rig(MatchStage *self, StageSetup *setup, Error *err)
{
    const SaccadeCamera *left = &setup->inputs[IN_LEFT]->layout.camera;
    const SaccadeCamera *right = &setup->inputs[IN_RIGHT]->layout.camera;
    setup->key_at_fault = "left";
    if ((left->lens != SACCADE_LENS_UNKNOWN && !left->rectified) ||
        (right->lens != SACCADE_LENS_UNKNOWN && !right->rectified))
        return error_input(err, "`left` and `right` must be features of a rectified pair: take "
                                "their images from a rectify stage, or use `first` and `second`");
    if (left->width != right->width || left->height != right->height)
        return error_input(err, "the left image is %ux%u, but the right is %ux%u", left->width,
                           left->height, right->width, right->height);
    double rightwards = 0; /* how far the right eye is along the left's x axis */
    for (size_t i = 0; i < 3; i++)
        rightwards += left->rotation[3 * i] * (right->translation[i] - left->translation[i]);
    if (left->rectified && right->rectified && rightwards <= 0)
        return error_input(err, "`left` and `right` are swapped, or both come from one eye");
    setup->key_at_fault = "min_depth";
    if (self->min_depth > 0 && left->baseline <= 0)
        return error_input(err, "`min_depth` needs a calibrated pair");
    setup->key_at_fault = NULL;

    double max_disparity = left->width;
    if (self->min_depth * max_disparity > left->fx * left->baseline)
        max_disparity = left->fx * left->baseline / self->min_depth;
    MatchRules *rules = &self->settings.rules;
    rules->scope = MATCH_ALONG_ROWS;
    rules->rig = (MatchRig){(float)left->fx,           (float)left->fy,       (float)left->cx,
                            (float)left->cy,           (float)left->baseline, (float)max_disparity,
                            (float)self->row_tolerance};
    return true;
}

static bool plan(void *state, StageSetup *setup, Error *err)
{
    MatchStage *self = state;
    if (!choose_inputs(self, setup, err) || !check_keys(self, setup, err)) return false;
    const SaccadeLayout *first = &setup->inputs[self->first_input]->layout;
    const SaccadeLayout *second = &setup->inputs[self->second_input]->layout;
    if (first->format != second->format)
        return error_input(err, "ORB and SIFT features cannot be matched with each other: use one "
                                "type for both inputs");
    if (self->reference) {
        setup->key_at_fault = "reference";
        if (!reference_plan(&self->picture, self->reference, setup->inputs[IN_INPUT]->stage,
                            setup->arena, err))
            return false;
        setup->key_at_fault = NULL;
        first = &self->picture.extractor.outputs[0].layout;
    }
    self->settings = (MatcherSettings){
        .sets = {first->format, (int)first->capacity, (int)second->capacity},
        .rules = {.ratio = (float)self->ratio,
                  .max_distance = (float)self->max_distance,
                  .cross_check = self->cross_check,
                  .drop_strays = self->drop_strays && follows_tracks(self)},
        .verify = {self->verify, (float)self->max_error, self->max_samples, (uint32_t)self->seed},
        .guided = self->guided,
        .tracks = follows_tracks(self),
    };
    setup->outputs[0].layout =
        (SaccadeLayout){.format = SACCADE_MATCHES,
                        .capacity = first->capacity,
                        .camera = setup->inputs[self->first_input]->layout.camera};
    return self->first_input != IN_LEFT || plan_rig(self, setup, err);
}

static bool open_stage(void *state, StageSetup *setup, Stream *stream, Error *err)
{
    (void)setup;
    MatchStage *self = state;
    if (self->reference && !reference_extract(&self->picture, stream, err)) return false;
    self->matcher = matcher_create(stream, &self->settings, err);
    return self->matcher != NULL;
}

static bool process(void *state, Work *work, Error *err)
{
    MatchStage *self = state;
    const Features first =
        self->reference ? self->picture.features : buffer_features(work->inputs[self->first_input]);
    const Features second = buffer_features(work->inputs[self->second_input]);
    const Matches out = buffer_matches(work->outputs[0]);
    if (self->settings.tracks) {
        work->stamp.other_frame = self->started ? self->previous_frame : work->stamp.frame;
        self->previous_frame = work->stamp.frame;
        self->started = true;
    }
    return matcher_run(self->matcher, &first, &second, &out, err);
}

const StageType match_stage = {
    .name = "match",
    .help = "Matches features: over time, between two eyes or inputs, or against a picture",
    .size = sizeof(MatchStage),
    .keys = keys,
    .inputs =
        {
            {"input", "Features to match against the previous frame's, or the reference's",
             FEATURE_FORMATS, .optional = true},
            {"first", "Features to match against `second`", FEATURE_FORMATS, .optional = true},
            {"second", "Features of any other image", FEATURE_FORMATS, .optional = true},
            {"left", "Features to match along the rows against `right`", FEATURE_FORMATS,
             .optional = true},
            {"right", "Features of the other eye of a rectified pair", FEATURE_FORMATS,
             .optional = true},
        },
    .outputs = {{"matches", "Pairs of features, with their tracks, 3-D points or model"}},
    .plan = plan,
    .open = open_stage,
    .process = process,
};
