#include "failure.h"

#include <saccade/reader.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[1200];

const char *saccade_error(void) { return message; }

bool saccade_may_retry(int result)
{
    return result == -ETIMEDOUT || result == -EINTR || result == -ENOLINK || result == -ECONNRESET;
}

void saccade_set_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
}

int saccade_set_system_error(const char *format, ...)
{
    const int code = errno;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    char buffer[128];
    const size_t used = strlen(message);
    snprintf(message + used, sizeof message - used, ": %s",
             strerror_r(code, buffer, sizeof buffer));
    return code;
}
