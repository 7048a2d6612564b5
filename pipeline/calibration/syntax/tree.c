#include "pipeline/calibration/syntax/tree.h"

YamlNode *tree_new_node(Arena *arena, int line, Error *err)
{
    YamlNode *node = arena_alloc(arena, sizeof *node, err);
    if (node) *node = (YamlNode){.kind = YAML_TEXT, .line = line, .text = ""};
    return node;
}

YamlNode *tree_add_child(Arena *arena, Branch *parent, const char *key, int line, Error *err)
{
    YamlNode *child = tree_new_node(arena, line, err);
    YamlEntry *entry = child ? arena_alloc(arena, sizeof *entry, err) : NULL;
    if (!entry) return NULL;
    *entry = (YamlEntry){key, line, child, NULL};
    *(parent->last ? &parent->last->next : &parent->node->entries) = entry;
    parent->last = entry;
    parent->node->kind = YAML_MAP;
    parent->node->count++;
    return child;
}
