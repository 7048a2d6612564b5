#include "pipeline/config/key.h"

#include "base/spelling.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const Key *key_find(const Key *table, const char *name)
{
    for (const Key *key = table; key && key->name; key++)
        if (text_same_word(key->name, name)) return key;
    return NULL;
}

bool key_takes_list(const Key *key) { return key->type == KEY_TEXTS || key->type == KEY_PATHS; }

static void describe_choices(const Key *key, char *text, size_t size)
{
    Spelling list = {.given = ""};
    for (const char *const *choice = key->choices; *choice; choice++)
        spelling_offer(&list, *choice);
    snprintf(text, size, "%s", list.all);
}

void key_describe(const Key *key, char *text, size_t size)
{
    static const char *const words[] = {
        [KEY_BOOL] = "true or false",
        [KEY_TEXT] = "text",
        [KEY_PATH] = "a path",
        [KEY_TEXTS] = "a value or a list",
        [KEY_PATHS] = "a path or a list",
        [KEY_MAP] = "{name: value, ...}",
    };
    switch (key->type) {
    case KEY_INT:
    case KEY_REAL:
        snprintf(text, size, "%.10g to %.10g%s%s", key->min, key->max, key->unit ? " " : "",
                 key->unit ? key->unit : "");
        break;
    case KEY_SIZE: snprintf(text, size, "WIDTHxHEIGHT, each %g to %g", key->min, key->max); break;
    case KEY_CHOICE: describe_choices(key, text, size); break;
    default: snprintf(text, size, "%s", words[key->type]);
    }
}

static bool refuse(const Key *key, const char *text, const char *cause, Error *err)
{
    char wanted[256];
    key_describe(key, wanted, sizeof wanted);
    return error_input(err, "%s is '%s', which is %s: it takes %s", key->name, text, cause, wanted);
}

static bool in_range(const Key *key, const char *text, double value, Error *err)
{
    return (value >= key->min && value <= key->max) || refuse(key, text, "out of range", err);
}

static bool parse_real(const Key *key, const char *text, double *value, Error *err)
{
    if (text_to_real(text, value)) return in_range(key, text, *value, err);
    refuse(key, text, "no plain number", err);
    return strchr(text, ',') && error_suffix(err, ", with a point for decimals and no commas");
}

static bool parse_int(const Key *key, const char *text, int *value, Error *err)
{
    double number = 0;
    if (!parse_real(key, text, &number, err)) return false;
    *value = (int)number;
    return *value == number || refuse(key, text, "no whole number", err);
}

static bool parse_bool(const Key *key, const char *text, bool *value, Error *err)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (int i = 0; i < COUNT_OF(words); i++)
        if (text_same_word(text, words[i])) {
            *value = i % 2;
            return true;
        }
    return refuse(key, text, "neither", err);
}

static bool parse_choice(const Key *key, const char *text, int *value, Error *err)
{
    Spelling spelling = {.given = text};
    for (*value = 0; key->choices[*value]; ++*value) {
        if (text_same_word(text, key->choices[*value])) return true;
        spelling_offer(&spelling, key->choices[*value]);
    }
    /* All are named, since the nearest may be the opposite of what was meant: cpu for gpu. */
    return error_input(err, "%s cannot be '%s': it takes %s; the nearest is '%s'", key->name, text,
                       spelling.all, spelling.nearest);
}

static bool parse_size(const Key *key, const char *text, Size *size, Error *err)
{
    char copy[64];
    snprintf(copy, sizeof copy, "%s", text);
    char *rest = copy;
    char *first = strsep(&rest, "xX");
    int64_t width = 0;
    int64_t height = 0;
    if (!rest || !text_to_integer(text_trim(first), &width) || !text_to_integer(rest, &height))
        return refuse(key, text, "no size", err);
    if (!in_range(key, text, (double)width, err) || !in_range(key, text, (double)height, err))
        return false;
    *size = (Size){(int)width, (int)height};
    return true;
}

static bool parse_path(const Key *key, const char *text, const char *folder, const char **path,
                       Arena *arena, Error *err)
{
    const char *home = getenv("HOME");
    if (home && text_starts_with(text, "~/"))
        *path = arena_printf(arena, err, "%s%s", home, text + 1);
    else
        *path = arena_printf(arena, err, "%s%s", text[0] == '/' ? "" : folder, text);
    if (!*path) return false;
    if (access(*path, R_OK) == 0) return true;
    error_input_errno(err, "%s: cannot read %s", key->name, *path);
    return text[0] != '/' && folder[0] &&
           error_suffix(err, " (paths start from the config's folder)");
}

static bool parse_paths(const Key *key, const Setting *setting, TextList *paths, Arena *arena,
                        Error *err)
{
    paths->count = setting->values.count;
    paths->items = arena_alloc(arena, (size_t)paths->count * sizeof *paths->items, err);
    if (!paths->items) return false;
    for (int i = 0; i < paths->count; i++)
        if (!parse_path(key, setting->values.items[i], setting->folder, &paths->items[i], arena,
                        err))
            return false;
    return true;
}

static bool has_right_form(const Key *key, const Setting *setting, Error *err)
{
    if (setting->form == WRITTEN_MAP)
        return key->type == KEY_MAP || refuse(key, "{...}", "a map", err);
    if (setting->form == WRITTEN_LIST && !key_takes_list(key))
        return refuse(key, "[...]", "a list", err);
    if (setting->form == WRITTEN_SINGLE && key->type == KEY_TEXTS &&
        strchr(setting->values.items[0], ','))
        return error_input(err, "%s: a list needs brackets, as in [%s]", key->name,
                           setting->values.items[0]);
    for (int i = 0; i < setting->values.count; i++)
        if (!setting->values.items[i][0]) return refuse(key, "", "empty", err);
    return key->type != KEY_MAP || refuse(key, setting->values.items[0], "no map", err);
}

bool key_set(const Key *key, const Setting *setting, void *settings, Arena *arena, Error *err)
{
    if (!has_right_form(key, setting, err)) return false;
    void *value = (char *)settings + key->offset;
    const char *text = setting->form == WRITTEN_SINGLE ? setting->values.items[0] : "";
    switch (key->type) {
    case KEY_INT: return parse_int(key, text, value, err);
    case KEY_REAL: return parse_real(key, text, value, err);
    case KEY_BOOL: return parse_bool(key, text, value, err);
    case KEY_CHOICE: return parse_choice(key, text, value, err);
    case KEY_SIZE: return parse_size(key, text, value, err);
    case KEY_PATH: return parse_path(key, text, setting->folder, value, arena, err);
    case KEY_PATHS: return parse_paths(key, setting, value, arena, err);
    case KEY_TEXT: *(const char **)value = text; return true;
    default: *(TextList *)value = setting->values; return true;
    }
}

bool keys_set_defaults(const Key *table, void *settings, Arena *arena, Error *err)
{
    for (const Key *key = table; key && key->name; key++) {
        const Setting fallback = {.values = {(const char **)&key->fallback, 1}, .folder = ""};
        if (key->fallback && !key_set(key, &fallback, settings, arena, err)) return false;
    }
    return true;
}
