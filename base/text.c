#include "base/text.h"

#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void end_lines_in_newline(char *text)
{
    char *to = text;
    for (const char *from = text; *from; from++)
        if (from[0] != '\r')
            *to++ = *from;
        else if (from[1] != '\n')
            *to++ = '\n';
    *to = '\0';
}

static bool read_whole(const char *path, char *text, size_t max_bytes, Error *err)
{
    FILE *file = fopen(path, "rbe");
    if (!file) return error_input_errno(err, "cannot open %s", path);
    const size_t length = fread(text, 1, max_bytes + 1, file);
    const bool read = !ferror(file) || error_input_errno(err, "cannot read %s", path);
    fclose(file);
    if (!read) return false;
    if (length > max_bytes)
        return error_input(err, "%s is larger than the limit of %zu bytes", path, max_bytes);
    return !memchr(text, '\0', length) ||
           error_input(err, "%s is binary or UTF-16: save it as UTF-8 text", path);
}

char *text_read_file(Arena *arena, const char *path, size_t max_bytes, Error *err)
{
    static const char mark[] = "\xef\xbb\xbf";
    /* Reading up to the limit serves pipes too, and pages that are not touched cost nothing. */
    char *text = arena_alloc(arena, max_bytes + 1, err);
    if (!text || !read_whole(path, text, max_bytes, err)) return NULL;
    end_lines_in_newline(text);
    return text_starts_with(text, mark) ? text + strlen(mark) : text;
}

char *text_next_line(char **rest) { return *rest && **rest ? text_trim(strsep(rest, "\n")) : NULL; }

char *text_trim(char *text)
{
    static const char blanks[] = " \t\r\n";
    text += strspn(text, blanks);
    for (char *end = text + strlen(text); end > text && strchr(blanks, end[-1]);) *--end = '\0';
    return text;
}

static locale_t c_locale;

/* For "C" the library returns a built-in object, so this cannot fail. */
static void find_c_locale(void) { c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0); }

bool text_to_real(const char *text, double *value)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_c_locale);
    char *end = NULL;
    *value = strtod_l(text, &end, c_locale);
    return end != text && *end == '\0' && isfinite(*value);
}

bool text_to_integer(const char *text, int64_t *value)
{
    char *end = NULL;
    *value = strtoll(text, &end, 10);
    return end != text && *end == '\0' && *value != INT64_MAX && *value != INT64_MIN;
}

bool text_starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

int text_fold(char c)
{
    if (c == '-') return '_';
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

bool text_same_word(const char *a, const char *b)
{
    while (*a && text_fold(*a) == text_fold(*b)) a++, b++;
    return *a == *b;
}
