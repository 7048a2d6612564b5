/* Checks on the names of files that a command is going to write. */
#pragma once

#include "base/error.h"

#include <limits.h>

bool has_extension(const char *path, const char *extension);
/* Accepts NULL. Standard output, a pipe or a device gets a PNG. */
bool output_names_image(const char *path, bool may_be_pfm, Error *err);
/* Refuses a picture's name. */
bool output_names_table(const char *path, Error *err);
/* Refuses a path that cannot be written. Two that name one file give the same `full`. */
bool output_resolve(const char *path, char full[PATH_MAX], Error *err);
