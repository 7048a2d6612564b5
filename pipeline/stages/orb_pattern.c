#include "pipeline/stages/orb_pattern.h"

#include "base/limits.h"
#include "base/text.h"

#include <string.h>

enum { PATTERN_NUMBERS = 4 * ORB_TESTS };

/* Patterns are mostly pasted from a C array, so its comments are allowed as well as # ones. */
static void blank_comments(char *text)
{
    for (; *text; text++) {
        const char *end = text;
        if (*text == '#' || text_starts_with(text, "//")) end = text + strcspn(text, "\n");
        if (text_starts_with(text, "/*")) {
            const char *close = strstr(text + 2, "*/");
            if (!close) return; /* the parser will point at it */
            end = close + 2;
        }
        for (char *at = text; at < end; at++)
            if (*at != '\n') *at = ' ';
    }
}

/* What stands before a = declares the array. */
static void blank_declaration(char *text)
{
    const char *equals = strchr(text, '=');
    for (; equals && text <= equals; text++)
        if (*text != '\n') *text = ' ';
}

static bool add_number(OrbPattern *pattern, int index, const char *word, Error *err)
{
    double value = 0;
    if (!text_to_real(word, &value) || value < -ORB_PATTERN_REACH || value > ORB_PATTERN_REACH ||
        value != (int)value)
        return error_input(err,
                           "\"%.40s\" is not a whole number from -%d to %d; rows are x1 y1 x2 y2",
                           word, ORB_PATTERN_REACH, ORB_PATTERN_REACH);
    if (index >= PATTERN_NUMBERS) return true;
    OrbPoint *point = &pattern->points[index / 2];
    *(index % 2 ? &point->y : &point->x) = (int8_t)value;
    if (point->x * point->x + point->y * point->y <= ORB_PATTERN_REACH * (ORB_PATTERN_REACH + 1))
        return true;
    return error_input(err,
                       "the point %d,%d is more than %d pixels from the centre; use a pattern made "
                       "for a patch of 31",
                       point->x, point->y, ORB_PATTERN_REACH);
}

bool orb_pattern_read(OrbPattern *pattern, const char *path, Arena *arena, Error *err)
{
    static const char separators[] = " \t,;{}[]\"";
    static const char *const columns[] = {"x1", "y1", "x2", "y2"};
    char *rest = text_read_file(arena, path, MAX_CONFIG_BYTES, err);
    if (!rest) return false;
    blank_comments(rest);
    blank_declaration(rest);
    int count = 0;
    int named = 0;
    char *line = NULL;
    for (int number = 1; (line = text_next_line(&rest)); number++) {
        char *after = NULL;
        for (const char *word = strtok_r(line, separators, &after); word;
             word = strtok_r(NULL, separators, &after))
            if (count == 0 && named < COUNT_OF(columns) && text_same_word(word, columns[named]))
                named++;
            else if (!add_number(pattern, count++, word, err))
                return error_prefix(err, "%s:%d", path, number);
    }
    return count == PATTERN_NUMBERS ||
           error_input(err, "%s: holds %d numbers, but a pattern has %d: %d rows of x1 y1 x2 y2",
                       path, count, PATTERN_NUMBERS, ORB_TESTS);
}
