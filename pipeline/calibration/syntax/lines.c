#include "base/text.h"
#include "pipeline/calibration/syntax/tree.h"

#include <string.h>

enum { MAX_KEYS = 256 }; /* in a section, and sections in a file */

typedef struct Lines {
    Arena *arena;
    Branch root, section;
    YamlNode *value; /* the latest */
    char *value_end; /* NULL while it is empty */
    int line;
} Lines;

static bool starts_number(const char *text) { return *text && strchr("+-.0123456789", *text); }

static YamlNode *add_child(Lines *lines, Branch *parent, const char *key, Error *err)
{
    if (parent->node->count < MAX_KEYS)
        return tree_add_child(lines->arena, parent, key, lines->line, err);
    error_input(err, "more than the limit of %d keys", MAX_KEYS);
    return NULL;
}

static bool open_section(Lines *lines, char *row, Error *err)
{
    char *end = strchr(row, ']');
    if (!end) return error_input(err, "the section's name has no closing ]");
    *end = '\0';
    lines->value = NULL;
    lines->section = (Branch){.node = add_child(lines, &lines->root, text_trim(row + 1), err)};
    return lines->section.node != NULL;
}

static bool open_key(Lines *lines, const char *key, Error *err)
{
    Branch *parent = lines->section.node ? &lines->section : &lines->root;
    if (yaml_get(parent->node, key)) return error_input(err, "'%s' is given twice", key);
    lines->value = add_child(lines, parent, key, err);
    lines->value_end = NULL;
    return lines->value != NULL;
}

/* The words lie further on in the same text, so they can be moved up in place. */
static void extend_value(Lines *lines, char *words)
{
    const size_t length = strlen(words);
    if (length == 0) return;
    if (lines->value_end) {
        *lines->value_end = ' ';
        words = memmove(lines->value_end + 1, words, length + 1);
    } else {
        lines->value->text = words;
    }
    lines->value_end = words + length;
}

static bool parse_row(Lines *lines, char *row, Error *err)
{
    row[strcspn(row, "#;")] = '\0';
    if (row[0] == '\0') return true;
    if (row[0] == '[') return open_section(lines, row, err);
    char *value = row;
    if (!starts_number(row)) {
        value += strcspn(row, ":=");
        if (!*value)
            for (value = row; *value && !(strchr(" \t", *value) && starts_number(value + 1));)
                value++;
        if (*value) *value++ = '\0';
        if (!open_key(lines, text_trim(row), err)) return false;
    } else if (!lines->value && !open_key(lines, "", err)) {
        return false;
    }
    extend_value(lines, text_trim(value));
    return true;
}

const YamlNode *tree_from_lines(Arena *arena, const char *path, char *text, Error *err)
{
    Lines lines = {.arena = arena, .root = {.node = tree_new_node(arena, 1, err)}, .line = 1};
    if (!lines.root.node) return NULL;
    for (char *row = NULL; (row = text_next_line(&text)); lines.line++)
        if (!parse_row(&lines, row, err)) {
            error_prefix(err, "%s:%d", path, lines.line);
            return NULL;
        }
    return lines.root.node;
}
