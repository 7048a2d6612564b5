/* The syntaxes other than YAML, parsed into YAML's tree so that one set of readers serves all. */
#pragma once

#include "pipeline/config/yaml.h"

/* OpenCV's XML: an element is a map of its children, or else its text. */
const YamlNode *tree_from_xml(Arena *arena, const char *path, const char *text, Error *err);

/* Lines of "[section]", "key = value", "key: value" or "key 1 2 3". Lines of numbers belong to the
 * key before them, or at the start to the key "". Changes `text`, and points into it. */
const YamlNode *tree_from_lines(Arena *arena, const char *path, char *text, Error *err);

/* For those two. A node starts as empty text, and becomes a map with its first child. */
typedef struct Branch {
    YamlNode *node;
    YamlEntry *last;
} Branch;

YamlNode *tree_new_node(Arena *arena, int line, Error *err);
YamlNode *tree_add_child(Arena *arena, Branch *parent, const char *key, int line, Error *err);
