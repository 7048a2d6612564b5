/* What `features` and `match` share. */
#pragma once

#include "cli/one_shot.h"

extern const char *const extractor_types[];

#define EXTRACTOR_FLAG(settings)                                                                   \
    KEY(settings, type, KEY_CHOICE, "orb", "The kind of feature", .choices = extractor_types)

/* Adds the stages that read `path` and find its features, under the two names given. */
bool add_extractor(OneShot *shot, const char *path, int type, const char *image_stage,
                   const char *feature_stage, Error *err);
