/* The message behind saccade_error. */
#pragma once

#include <errno.h>

__attribute__((format(printf, 1, 2))) void saccade_set_error(const char *format, ...);
/* The same, followed by ": " and errno's text. Returns errno as it was. */
__attribute__((format(printf, 1, 2))) int saccade_set_system_error(const char *format, ...);

/* Lets analysers see that a failure is never 0. */
static inline int as_failure(int code) { return code > 0 ? -code : -EIO; }

/* Both are a negative errno. */
#define failure(code, ...) (saccade_set_error(__VA_ARGS__), as_failure(code))
#define system_failure(...) as_failure(saccade_set_system_error(__VA_ARGS__))
