/* Runs a config for one frame in this process, and keeps the images that it asks for. */
#pragma once

#include "pipeline/pipeline.h"
#include "support/test.h"

enum { MAX_KEPT = 8 };

typedef struct Kept {
    const Port *port;
    Image image;
} Kept;

typedef struct Outcome {
    Pipeline *pipeline;
    Kept kept[MAX_KEPT]; /* in the order of `ports` */
} Outcome;

/* `ports` has spaces between its names, and `stages` is the body of the config's key of that name.
 * On failure nothing is left to free. */
PRINTF_LIKE(4)
bool outcome_run(Outcome *outcome, const char *ports, Error *err, const char *stages, ...);
void outcome_free(Outcome *outcome);
