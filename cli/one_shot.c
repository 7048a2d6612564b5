#include "cli/one_shot.h"

#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>

bool has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    return a && stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static bool files_are_usable(const Arguments *arguments, const OneShotFlags *flags, Error *err)
{
    for (int i = 0; i < arguments->operands.count; i++) {
        const char *input = arguments->operands.items[i];
        struct stat status;
        if (stat(input, &status) != 0) return error_input_errno(err, "cannot read %s", input);
        if (S_ISDIR(status.st_mode))
            return error_input(
                err, "%s is a folder: name one image, or replay it with 'saccade run'", input);
        if (is_same_file(flags->output, input) || is_same_file(flags->picture, input))
            return error_input(err, "%s would be overwritten: choose another output", input);
    }
    if (flags->picture && strcmp(flags->picture, flags->output) == 0)
        return error_input(err, "--picture and --output name the same file");
    return !flags->picture || has_extension(flags->picture, ".png") ||
           error_input(err, "--picture writes PNG: end %s in .png", flags->picture);
}

bool one_shot(const Arguments *arguments, bool (*job)(OneShot *, Error *), Error *err)
{
    OneShot shot = {.arguments = arguments, .flags = arguments->flags};
    if (!files_are_usable(arguments, shot.flags, err)) return false;
    shot.pipeline = pipeline_new(err);
    const bool done = shot.pipeline && job(&shot, err);
    pipeline_free(shot.pipeline);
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

bool one_shot_has_flags(const OneShot *shot, const char *type)
{
    for (const Setting *flag = shot->arguments->stage_flags; flag; flag = flag->next)
        if (type_has_key(type, flag->name)) return true;
    return false;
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
        !config_put_text(config, NULL, "backend", shot->flags->backend, err) ||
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
    return true;
}

bool one_shot_canvas(OneShot *shot, Image *canvas, int width, int height, Error *err)
{
    return arena_alloc_image(shot->arguments->arena, canvas, width, height, SACCADE_RGB8, err);
}
