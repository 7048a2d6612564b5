#include "pipeline/embed/user_stage.h"

#include "base/limits.h"

typedef struct UserType {
    StageType stage_type; /* first, so that a stage can find the rest */
    SaccadeStageType user;
} UserType;

typedef struct UserStage {
    TextList options;
    const SaccadeStageType *type; /* set once plan() has succeeded */
    void *state, *stream;
} UserStage;

static const Key keys[] = {
    KEY(UserStage, options, KEY_MAP, NULL, "Passed to the stage as they are"),
    {0},
};

SaccadeBuffer user_buffer(Buffer buffer)
{
    return (SaccadeBuffer){buffer.data, buffer_image(buffer).pitch, buffer.layout};
}

static bool is_valid_layout(const SaccadeLayout *layout, const char *name, Error *err)
{
    if (layout->format == SACCADE_NONE || layout->format >= SACCADE_STATUS)
        return error_input(err, "plan() gave the output '%s' no valid format", name);
    const SaccadeCamera *camera = &layout->camera;
    if (camera->width < 1 || camera->width > MAX_IMAGE_SIDE || camera->height < 1 ||
        camera->height > MAX_IMAGE_SIDE)
        return error_input(err, "the output '%s' needs camera.width and height of 1 to %d", name,
                           MAX_IMAGE_SIDE);
    return format_pixel_bytes(layout->format) ||
           (layout->capacity >= 1 && layout->capacity <= MAX_FEATURES) ||
           error_input(err, "the output '%s' needs a capacity of 1 to %d", name, MAX_FEATURES);
}

static bool plan(void *self, StageSetup *setup, Error *err)
{
    UserStage *stage = self;
    const SaccadeStageType *type = &((const UserType *)setup->type)->user;
    const char **options =
        arena_alloc(setup->arena, (stage->options.count + 1) * sizeof *options, err);
    if (!options) return false;
    for (int i = 0; i < stage->options.count; i++) options[i] = stage->options.items[i];
    SaccadeLayout inputs[SACCADE_MAX_PORTS] = {0};
    SaccadeLayout outputs[SACCADE_MAX_PORTS] = {0};
    for (int i = 0; i < SACCADE_MAX_PORTS && type->inputs[i]; i++)
        inputs[i] = setup->inputs[i]->layout;

    stage->state = type->user;
    const char *refusal = type->plan(&stage->state, options, inputs, outputs);
    if (refusal) return error_input(err, "%s", refusal);
    stage->type = type;
    for (int i = 0; i < SACCADE_MAX_PORTS && type->outputs[i]; i++) {
        if (!is_valid_layout(&outputs[i], type->outputs[i], err)) return false;
        setup->outputs[i].layout = outputs[i];
        const bool same_size = outputs[i].camera.width == inputs->camera.width &&
                               outputs[i].camera.height == inputs->camera.height;
        if (same_size) setup->outputs[i].valid = setup->inputs[0]->valid;
    }
    return true;
}

static bool open_stage(void *self, StageSetup *setup, Stream *stream, Error *err)
{
    (void)setup;
    UserStage *stage = self;
    stage->stream = stream->native;
    const char *failure = stage->type->open ? stage->type->open(stage->state, stage->stream) : NULL;
    return !failure || error_runtime(err, "%s", failure);
}

static bool process(void *self, Work *work, Error *err)
{
    const UserStage *stage = self;
    SaccadeWork user_work = {.stream = stage->stream, .stamp = work->stamp};
    for (int i = 0; i < SACCADE_MAX_PORTS; i++) {
        user_work.inputs[i] = user_buffer(work->inputs[i]);
        user_work.outputs[i] = user_buffer(work->outputs[i]);
    }
    const char *failure = stage->type->process(stage->state, &user_work);
    return !failure || error_runtime(err, "%s", failure);
}

static void close_stage(void *self)
{
    const UserStage *stage = self;
    if (stage->type && stage->type->close) stage->type->close(stage->state);
}

const StageType *user_stage_type(const SaccadeStageType *type, Arena *arena, Error *err)
{
    if (!type->name || !type->inputs[0] || !type->plan || !type->process) {
        error_input(err, "a stage type needs a name, an input, plan() and process()");
        return NULL;
    }
    UserType *made = arena_alloc(arena, sizeof *made, err);
    if (!made) return NULL;
    made->user = *type;
    made->stage_type = (StageType){.name = type->name,
                                   .size = sizeof(UserStage),
                                   .keys = keys,
                                   .plan = plan,
                                   .open = open_stage,
                                   .process = process,
                                   .close = close_stage};
    for (int i = 0; i < SACCADE_MAX_PORTS; i++) {
        made->stage_type.inputs[i] = (InputType){type->inputs[i], "any result", .formats = ~0U};
        made->stage_type.outputs[i].name = type->outputs[i];
    }
    return &made->stage_type;
}
