#include "drivers/replay/time_list.h"

#include "base/clock.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

/* The year 2112: differences and sums of two times cannot overflow. */
static const int64_t latest_s = 4500000000;

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static char *next_cell(char **rest, const char *separators)
{
    char *cell = text_trim(*rest ? strsep(rest, separators) : "");
    const size_t length = strlen(cell);
    if (length < 2 || cell[0] != '"' || cell[length - 1] != '"') return cell;
    cell[length - 1] = '\0';
    return text_trim(cell + 1);
}

static bool parse_nanoseconds(const char *text, int64_t *ns)
{
    return text_to_integer(text, ns) && *ns >= 0 && *ns / NS_PER_S < latest_s;
}

static bool parse_seconds(const char *text, int64_t *ns)
{
    double seconds = 0;
    if (!text_to_real(text, &seconds) || seconds < 0 || seconds >= (double)latest_s) return false;
    *ns = llround(seconds * 1e9);
    return true;
}

/* The file names no time zone, so it is read as UTC. */
static bool parse_date(const char *text, int64_t *ns)
{
    struct tm date = {0};
    const char *fraction = strptime(text, "%Y-%m-%d %H:%M:%S", &date);
    *ns = 0;
    if (!fraction || (*fraction && (*fraction != '.' || !parse_seconds(fraction, ns))))
        return false;
    const int64_t seconds = timegm(&date);
    if (seconds < 0 || seconds >= latest_s) return false;
    *ns += seconds * NS_PER_S;
    return true;
}

static const struct {
    bool (*parse)(const char *text, int64_t *ns);
    const char *separators, *expected;
} kinds[] = {
    [TIME_LIST_EUROC] = {parse_nanoseconds, ",;\t", "whole nanoseconds, with every digit"},
    [TIME_LIST_SECONDS] = {parse_seconds, "", "seconds, such as 1.033914e-01"},
    [TIME_LIST_DATES] = {parse_date, "", "a date, such as 2011-09-26 13:02:25.964389445"},
};

static bool parse_row(Reel *reel, TimeListKind kind, char *row, Error *err)
{
    const char *time = next_cell(&row, kinds[kind].separators);
    const char *name = next_cell(&row, kinds[kind].separators);
    const bool is_heading =
        reel->count == 0 && !is_digit(time[strspn(time, "+-.")]) && !is_digit(name[0]);
    if (is_heading || time[0] == '#' || (!time[0] && !name[0])) return true;
    Shot *shot = &reel->shots[reel->count];
    if (!kinds[kind].parse(time, &shot->time_ns))
        return error_input(err, "'%.40s' is no time: expected %s", time, kinds[kind].expected);
    if (reel->count > 0 && shot->time_ns <= shot[-1].time_ns)
        return error_input(err,
                           "%s is no later than the time before it: sort the rows, and "
                           "remove those that repeat",
                           time);
    shot->path = name[0] ? name : NULL;
    reel->count++;
    return true;
}

/* A recorder that is killed can leave half a row. Whole ones end alike, in ".png". */
static void drop_unfinished_row(char *text)
{
    static const char ending[] = ".png";
    const ptrdiff_t length = sizeof ending - 1;
    char *last_break = strrchr(text, '\n');
    if (last_break && last_break - text >= length &&
        strncmp(last_break - length, ending, length) == 0 && !strstr(last_break, ending))
        *last_break = '\0';
}

bool time_list_parse(Reel *reel, TimeListKind kind, const char *path, char *text, Arena *arena,
                     Error *err)
{
    drop_unfinished_row(text);
    size_t rows = 1;
    for (const char *at = text; *at; at++) rows += at[0] != '\n' && at[1] == '\n';
    *reel = (Reel){.shots = arena_alloc(arena, rows * sizeof(Shot), err)};
    if (!reel->shots) return false;
    char *row = NULL;
    for (int line = 1; (row = text_next_line(&text)); line++)
        if (!parse_row(reel, kind, row, err)) return error_prefix(err, "%s:%d", path, line);
    return reel->count > 0 || error_input(err, "%s lists no frames", path);
}
