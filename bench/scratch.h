/* A temporary folder, for a suite that runs whole commands. */
#pragma once

#include "bench/bench.h"

#include <limits.h>

typedef struct Scratch {
    char folder[PATH_MAX / 2];
} Scratch;

typedef struct ScratchPath {
    char text[PATH_MAX];
} ScratchPath;

/* It is removed, with its files, when the case ends. */
Scratch *scratch_open(Bench *bench, Error *err);
ScratchPath scratch_path(const Scratch *scratch, const char *name);
