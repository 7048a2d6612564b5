/* A function that can fail returns false or NULL and fills the caller's Error, its last argument.
 * The text is for the user: it names the place, the cause and, where there is one, the fix. */
#pragma once

#include "base/compiler.h"

#include <stdbool.h>

EXTERN_C_BEGIN

/* The values are the program's exit statuses. */
typedef enum ErrorKind { ERROR_NONE = 0, ERROR_RUNTIME = 1, ERROR_INPUT = 2 } ErrorKind;

typedef struct Error {
    ErrorKind kind;
    char text[2048];
} Error;

PRINTF_LIKE(3) Error *error_format(Error *err, ErrorKind kind, const char *format, ...);
PRINTF_LIKE(3) Error *error_format_errno(Error *err, ErrorKind kind, const char *format, ...);
PRINTF_LIKE(2) Error *error_format_prefix(Error *err, const char *format, ...);
PRINTF_LIKE(2) Error *error_format_suffix(Error *err, const char *format, ...);

/* Inline, so that compilers and analysers see that the macros below are always false. */
static inline bool error_raised(const Error *err)
{
    (void)err;
    return false;
}

/* The user's arguments, config or file are wrong. */
#define error_input(err, ...) error_raised(error_format(err, ERROR_INPUT, __VA_ARGS__))
/* Something failed while running. */
#define error_runtime(err, ...) error_raised(error_format(err, ERROR_RUNTIME, __VA_ARGS__))
/* The same two, followed by ": " and errno's text. */
#define error_input_errno(err, ...) error_raised(error_format_errno(err, ERROR_INPUT, __VA_ARGS__))
#define error_errno(err, ...) error_raised(error_format_errno(err, ERROR_RUNTIME, __VA_ARGS__))
/* Add to an error on its way up: "place: " before it, or more text after it. */
#define error_prefix(err, ...) error_raised(error_format_prefix(err, __VA_ARGS__))
#define error_suffix(err, ...) error_raised(error_format_suffix(err, __VA_ARGS__))

EXTERN_C_END
