#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

__attribute__((format(printf, 3, 0))) static void write_at(Error *err, size_t offset,
                                                           const char *format, va_list arguments)
{
    vsnprintf(err->text + offset, sizeof err->text - offset, format, arguments);
}

#define WRITE_ARGUMENTS_AT(err, offset, format)                                                    \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        write_at(err, offset, format, arguments);                                                  \
        va_end(arguments);                                                                         \
    } while (0)

Error *error_format(Error *err, ErrorKind kind, const char *format, ...)
{
    err->kind = kind;
    WRITE_ARGUMENTS_AT(err, 0, format);
    return err;
}

Error *error_format_errno(Error *err, ErrorKind kind, const char *format, ...)
{
    char buffer[128];
    const char *cause = strerror_r(errno, buffer, sizeof buffer);
    err->kind = kind;
    WRITE_ARGUMENTS_AT(err, 0, format);
    return error_format_suffix(err, ": %s", cause);
}

Error *error_format_prefix(Error *err, const char *format, ...)
{
    const Error cause = *err;
    WRITE_ARGUMENTS_AT(err, 0, format);
    return error_format_suffix(err, ": %s", cause.text);
}

Error *error_format_suffix(Error *err, const char *format, ...)
{
    WRITE_ARGUMENTS_AT(err, strlen(err->text), format);
    return err;
}
