/* A file that appears under its name only once it is whole. */
#pragma once

#include "base/error.h"

#include <limits.h>
#include <stdio.h>

typedef struct WholeFile {
    FILE *stream;
    char path[PATH_MAX];
    char draft[PATH_MAX + 32]; /* "" for a pipe or a device, which is written directly */
} WholeFile;

/* "-" and /dev/stdout, which are written as they are even if the shell has sent them to a file. */
bool names_standard_output(const char *path);

bool whole_file_open(WholeFile *file, const char *path, Error *err);
/* Closes the file and, if `written` and the stream had no error, gives it its name. Otherwise the
 * draft is removed; if the caller failed, its error is kept and the path put before it. */
bool whole_file_close(WholeFile *file, bool written, Error *err);
