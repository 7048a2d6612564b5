/* A config as it was written: names and texts with their places. graph/plan.h gives it meaning. */
#pragma once

#include "base/limits.h"
#include "pipeline/config/key.h"

typedef struct StageConfig {
    const char *name, *place;
    Setting *settings;
} StageConfig;

/* A zeroed Config is empty. */
typedef struct Config {
    Arena arena;
    const char *place;
    Setting *settings; /* the top-level keys but `stages` */
    StageConfig stages[MAX_STAGES];
    int stage_count;
} Config;

bool config_load(Config *config, const char *path, Error *err);
/* The same from memory. `path` is for messages and for relative paths. */
bool config_parse(Config *config, const char *path, const char *text, Error *err);
void config_free(Config *config);

/* Applies "STAGE.KEY=VALUE", or "KEY=VALUE" at the top level. VALUE may be a [list] or a {map},
 * and null takes the key out. */
bool config_override(Config *config, const char *assignment, Error *err);

/* Sets a key of a stage, adding the stage if it is new; a NULL stage is the top level. */
bool config_put(Config *config, const char *stage, const Setting *setting, Error *err);
/* The same for one value that has no place of its own. The texts must outlive the config. */
bool config_put_text(Config *config, const char *stage, const char *key, const char *value,
                     Error *err);

/* A miss is an error that names the nearest. */
StageConfig *config_require_stage(Config *config, const char *name, Error *err);
const Setting *setting_find(const Setting *list, const char *name);
/* Puts the place before the error's text, if there is one. Always false. */
bool blame(const char *place, Error *err);
