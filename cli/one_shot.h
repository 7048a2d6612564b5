/* Runs the pipeline's own stages over one frame of image files, and keeps the results. */
#pragma once

#include "cli/flags.h"
#include "cli/output.h"
#include "pipeline/pipeline.h"

typedef struct OneShotFlags {
    const char *output, *picture;
    const char *depth, *confidence, *rectified; /* the further outputs of `stereo` */
    Backend backend;
} OneShotFlags;

#define ONE_SHOT_FLAGS(settings, output_help)                                                      \
    KEY_AT(settings, output, shot.output, KEY_TEXT, NULL, output_help, .required = true),          \
        KEY_AT(settings, picture, shot.picture, KEY_TEXT, NULL,                                    \
               "Also draw the result into this PNG file"),                                         \
        KEY_AT(settings, backend, shot.backend, KEY_CHOICE, "auto", "Where to compute",            \
               .choices = backend_names)

enum { MAX_WANTED = 6 };

typedef struct OneShot {
    const Arguments *arguments;
    const OneShotFlags *flags;
    Pipeline *pipeline;
    const char *wanted[MAX_WANTED];
    Buffer *results[MAX_WANTED];
    int wanted_count;
} OneShot;

/* Makes a OneShot for `job`, and frees it afterwards. The command's flags start with OneShotFlags.
 */
bool one_shot(const Arguments *arguments, bool (*job)(OneShot *, Error *), Error *err);

/* Adds a stage from its type and pairs of key and value, which end in NULL. */
__attribute__((sentinel)) bool one_shot_add(OneShot *shot, Error *err, const char *stage,
                                            const char *type, ...);
/* Gives a stage those of the command's stage flags that its type has. */
bool one_shot_pass_flags(OneShot *shot, const char *stage, const char *type, Error *err);
/* One of those that the type has, or NULL if none was given. */
const Setting *one_shot_find_flag(const OneShot *shot, const char *type);

/* Has one_shot_run fill `result` with the output of a port. It lives as long as the OneShot. */
void one_shot_want(OneShot *shot, const char *port, Buffer *result);
bool one_shot_run(OneShot *shot, Error *err);

/* A black canvas, which lives as long as the OneShot. */
bool one_shot_canvas(OneShot *shot, Image *canvas, int width, int height, Error *err);
