/* Notes for whoever watches the program: one line each on stderr, whole even between threads. */
#pragma once

#include "base/compiler.h"

EXTERN_C_BEGIN

PRINTF_LIKE(1) void log_note(const char *format, ...);

EXTERN_C_END
