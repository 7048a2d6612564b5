/* Reading a user's sampling pattern: rows of x1 y1 x2 y2, as plain text, CSV or a C array. */
#pragma once

#include "base/arena.h"
#include "cuda/orb/orb.h"

/* `pattern` starts zeroed. The file's text stays in the arena. */
bool orb_pattern_read(OrbPattern *pattern, const char *path, Arena *arena, Error *err);
