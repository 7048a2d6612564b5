#pragma once

#include "base/error.h"

/* Removes a folder with all that it holds. Links are removed, not followed. */
bool folder_remove(const char *path, Error *err);
