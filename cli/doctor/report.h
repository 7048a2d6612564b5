/* The doctor's findings, printed as they are made, and the checks that make them. */
#pragma once

#include "cli/load.h"

#include <stdio.h>

typedef enum Verdict { VERDICT_OK, VERDICT_NOTE, VERDICT_PROBLEM, VERDICTS } Verdict;

typedef struct Report {
    FILE *out;
    int counts[VERDICTS];
    bool bad_input; /* the config itself is at fault */
    Arena arena;
} Report;

/* Unless all is well, the text says what to do. It may have several lines. */
PRINTF_LIKE(4)
void report_finding(Report *report, Verdict verdict, const char *subject, const char *format, ...);
/* A small file of the system's, or NULL if it cannot be read. */
PRINTF_LIKE(2) char *report_read(Report *report, const char *path_format, ...);

/* `root` goes before the system's paths: "" but in tests. */
void examine_jetson(Report *report, const char *root);
void examine_machine(Report *report);
/* What the system could still give, or 0 if it does not say. */
size_t available_memory(Report *report);
void examine_config(Report *report, const char *path, const ConfigFlags *flags);
