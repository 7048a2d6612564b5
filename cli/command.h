/* A command of the program: a file here, and a line in main.c. */
#pragma once

#include "pipeline/config/config.h"

typedef struct Arguments {
    void *flags;       /* zeroed memory of flags_size bytes, into which the flags were parsed */
    TextList operands; /* the words that are no flags */
    /* Flags for the keys of the command's stage types, not yet checked. */
    Setting *stage_flags;
    Arena *arena;
} Arguments;

typedef struct Command {
    const char *name;
    const char *operands; /* for the usage line: "LEFT RIGHT" */
    int min_operands, max_operands;
    const char *help;
    /* The key max_features is the flag --max-features. A KEY_BOOL needs no value, a list may be
     * given more than once, and --output is also -o. */
    const Key *flags;
    size_t flags_size;
    const char *stage_types[4]; /* whose keys are flags too */
    const char *left_out[4];    /* of those keys, the ones that make no sense here */
    bool (*run)(const Arguments *arguments, Error *err);
} Command;
