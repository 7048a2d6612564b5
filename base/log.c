#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>

void log_note(const char *format, ...)
{
    char line[2304];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    fprintf(stderr, "saccade: %s\n", line);
}
