#include "cli/doctor/report.h"

#include "base/text.h"

#include <limits.h>
#include <stdarg.h>
#include <string.h>

enum { WIDTH = 100, MARGIN = 22, MAX_TEXT = 16384, MAX_SYSTEM_FILE = 1 << 18 };

/* Breaks at spaces, and keeps the line's own indent. */
static void print_wrapped(FILE *out, const char *line)
{
    const int indent = (int)strspn(line, " ");
    for (int column = MARGIN; *line;) {
        const int gap = (int)strspn(line, " "), word = (int)strcspn(line + gap, " ");
        const bool breaks = column > MARGIN && column + gap + word > WIDTH;
        if (breaks) column = fprintf(out, "\n%*s", MARGIN + 2 * indent, "") - 1;
        column += fprintf(out, "%*s%.*s", breaks ? 0 : gap, "", word, line + gap);
        line += gap + word;
    }
    fputc('\n', out);
}

void report_finding(Report *report, Verdict verdict, const char *subject, const char *format, ...)
{
    static const char *const words[VERDICTS] = {"ok", "note", "PROBLEM"};
    char text[MAX_TEXT], *rest = text;
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    report->counts[verdict]++;
    fprintf(report->out, "%-7s  %-12s ", words[verdict], subject);
    while (rest) {
        print_wrapped(report->out, strsep(&rest, "\n"));
        if (rest) fprintf(report->out, "%*s", MARGIN, "");
    }
    fflush(report->out); /* the next check may take seconds */
}

char *report_read(Report *report, const char *path_format, ...)
{
    char path[PATH_MAX];
    va_list values;
    va_start(values, path_format);
    vsnprintf(path, sizeof path, path_format, values);
    va_end(values);
    return text_read_file(&report->arena, path, MAX_SYSTEM_FILE, &(Error){0});
}
