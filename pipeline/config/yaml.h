/* A YAML (or JSON) document as a tree that knows its line numbers.
 *
 * Duplicate keys, and nesting or aliases past the limits, are errors. `<<` merges are applied. An
 * alias shares its anchor's node, so walk only the parts you need. OpenCV's dialect is accepted. */
#pragma once

#include "base/arena.h"

typedef enum YamlKind { YAML_TEXT, YAML_LIST, YAML_MAP } YamlKind;

typedef struct YamlEntry {
    const char *key; /* NULL in a list */
    int line;
    const struct YamlNode *value;
    struct YamlEntry *next;
} YamlEntry;

typedef struct YamlNode {
    YamlKind kind;
    int line;
    const char *text; /* "" for a list, a map, a null or a missing value */
    YamlEntry *entries;
    int count;
} YamlNode;

/* `text` comes from text_read_file, and may be changed. Errors start with "path:line". */
const YamlNode *yaml_parse(Arena *arena, const char *path, char *text, Error *err);

/* The value of a key, in any letter case. NULL if there is none, or `map` is NULL or no map. */
const YamlNode *yaml_get(const YamlNode *map, const char *key);
