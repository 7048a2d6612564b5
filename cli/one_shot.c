#include "cli/one_shot.h"

#include "cli/interrupt.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool inputs_are_files(const TextList *inputs, Error *err)
{
    for (int i = 0; i < inputs->count; i++) {
        const char *input = inputs->items[i];
        struct stat status;
        if (stat(input, &status) != 0) return error_input_errno(err, "cannot read %s", input);
        if (S_ISDIR(status.st_mode))
            return error_input(
                err, "%s is a folder: name one image, or replay it with 'saccade run'", input);
    }
    return true;
}

static bool spares(const char *output, const TextList *inputs, Error *err)
{
    char input[PATH_MAX];
    for (int i = 0; i < inputs->count; i++)
        if (realpath(inputs->items[i], input) && strcmp(input, output) == 0)
            return error_input(err, "%s would be overwritten: choose another output",
                               inputs->items[i]);
    return true;
}

/* Before the work, so that a mistake costs no time and leaves no part of the results. */
static bool outputs_are_usable(const Arguments *arguments, const OneShotFlags *flags, Error *err)
{
    const char *const paths[] = {flags->output, flags->picture, flags->depth, flags->confidence,
                                 flags->rectified};
    char full[COUNT_OF(paths)][PATH_MAX] = {0};
    for (int i = 0; i < COUNT_OF(paths); i++) {
        if (!paths[i]) continue;
        if (!output_resolve(paths[i], full[i], err) || !spares(full[i], &arguments->operands, err))
            return false;
        for (const Setting *flag = arguments->stage_flags; flag; flag = flag->next)
            if (!spares(full[i], &flag->values, err)) return false;
        for (int earlier = 0; earlier < i; earlier++)
            if (strcmp(full[earlier], full[i]) == 0)
                return error_input(err, "two outputs would go to %s: give each its own file",
                                   paths[i]);
    }
    return output_names_image(flags->picture, false, err);
}

bool one_shot(const Arguments *arguments, bool (*job)(OneShot *, Error *), Error *err)
{
    OneShot shot = {.arguments = arguments, .flags = arguments->flags};
    if (!inputs_are_files(&arguments->operands, err) ||
        !outputs_are_usable(arguments, shot.flags, err))
        return false;
    shot.pipeline = pipeline_new(err);
    const bool done = shot.pipeline && job(&shot, err);
    pipeline_free(shot.pipeline);
    obey_interrupt();
    return done;
}

bool one_shot_add(OneShot *shot, Error *err, const char *stage, const char *type, ...)
{
    Config *config = pipeline_config(shot->pipeline);
    bool added = config_put_text(config, stage, "type", type, err);
    va_list pairs;
    va_start(pairs, type);
    for (const char *key; added && (key = va_arg(pairs, const char *));)
        added = config_put_text(config, stage, key, va_arg(pairs, const char *), err);
    va_end(pairs);
    return added;
}

static bool type_has_key(const char *type_name, const char *key)
{
    const StageType *type = stage_type_find(stage_types, type_name);
    return type && (key_find(type->keys, key) || key_find(type->shared_keys, key));
}

bool one_shot_pass_flags(OneShot *shot, const char *stage, const char *type, Error *err)
{
    for (const Setting *flag = shot->arguments->stage_flags; flag; flag = flag->next)
        if (type_has_key(type, flag->name) &&
            !config_put(pipeline_config(shot->pipeline), stage, flag, err))
            return false;
    return true;
}

const Setting *one_shot_find_flag(const OneShot *shot, const char *type)
{
    for (const Setting *flag = shot->arguments->stage_flags; flag; flag = flag->next)
        if (type_has_key(type, flag->name)) return flag;
    return NULL;
}

void one_shot_want(OneShot *shot, const char *port, Buffer *result)
{
    *result = (Buffer){0};
    shot->wanted[shot->wanted_count] = port;
    shot->results[shot->wanted_count++] = result;
}

/* With only one frame, the tap's block is never written again. */
static bool keep_result(void *result, Buffer block, const SaccadeStamp *stamp, Error *err)
{
    (void)stamp, (void)err;
    *(Buffer *)result = block;
    return true;
}

static bool all_flags_were_passed(const OneShot *shot, Error *err)
{
    const Config *config = pipeline_config(shot->pipeline);
    for (const Setting *flag = shot->arguments->stage_flags; flag; flag = flag->next) {
        bool passed = false;
        for (int i = 0; i < config->stage_count; i++)
            passed |= setting_find(config->stages[i].settings, flag->name) != NULL;
        if (!passed) return error_input(err, "%s is for another --type", flag->place);
    }
    return true;
}

bool one_shot_run(OneShot *shot, Error *err)
{
    Pipeline *pipeline = shot->pipeline;
    Config *config = pipeline_config(pipeline);
    if (!all_flags_were_passed(shot, err) || !config_put_text(config, NULL, "name", "once", err) ||
        !config_put_text(config, NULL, "backend", backend_names[shot->flags->backend], err) ||
        !config_put_text(config, NULL, "stall_timeout", "86400", err))
        return false;
    Plan *plan = pipeline_plan(pipeline, NULL, err);
    if (!plan) return false;
    for (int i = 0; i < shot->wanted_count; i++)
        if (!plan_add_tap(plan, shot->wanted[i], keep_result, shot->results[i], err)) return false;
    if (!pipeline_open(pipeline, &(PipelineOptions){.frames = 1}, err) ||
        !pipeline_start(pipeline, err))
        return false;
    while (!pipeline_wait(pipeline, -1)) continue;
    if (!pipeline_result(pipeline, err)) return false;
    for (int i = 0; i < shot->wanted_count; i++)
        if (!shot->results[i]->data)
            return error_runtime(err, "%s gave no result", shot->wanted[i]);
    return catch_interrupts(err); /* so that no draft of a file is left behind */
}

bool one_shot_canvas(OneShot *shot, Image *canvas, int width, int height, Error *err)
{
    return arena_alloc_image(shot->arguments->arena, canvas, width, height, SACCADE_RGB8, err);
}
