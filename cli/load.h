/* What the commands that take a CONFIG share. */
#pragma once

#include "cli/flags.h"
#include "pipeline/pipeline.h"

typedef struct ConfigFlags {
    TextList set;
    const char *backend;
} ConfigFlags;

#define CONFIG_FLAGS(settings)                                                                     \
    KEY_AT(settings, set, config.set, KEY_TEXTS, NULL,                                             \
           "STAGE.KEY=VALUE, or KEY=VALUE for the top level, instead of what the file says; "      \
           "the value null takes the key out"),                                                    \
        KEY_AT(settings, backend, config.backend, KEY_TEXT, NULL,                                  \
               "Where to compute: auto, cuda or cpu, instead of what the file says")

/* Loads the config, applies the flags and plans it. */
Plan *load_pipeline(Pipeline *pipeline, const char *path, const ConfigFlags *flags, Error *err);
