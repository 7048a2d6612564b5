#include "pipeline/config/yaml.h"

#include "base/limits.h"
#include "base/text.h"

#include <string.h>
#include <yaml.h>

enum { MAX_MAP_KEYS = 256 };

typedef struct Anchor {
    const char *name;
    const YamlNode *node;
    struct Anchor *next;
} Anchor;

typedef struct Parser {
    yaml_parser_t yaml;
    yaml_event_t event;
    Arena *arena;
    Anchor *anchors;
    int alias_count;
    int line; /* of the current event, or of the error */
} Parser;

static bool next_event(Parser *parser, Error *err)
{
    yaml_event_delete(&parser->event);
    const yaml_parser_t *yaml = &parser->yaml;
    if (yaml_parser_parse(&parser->yaml, &parser->event)) {
        parser->line = (int)parser->event.start_mark.line + 1;
        return true;
    }
    if (yaml->error == YAML_MEMORY_ERROR) return error_runtime(err, "out of memory");
    if (yaml->error == YAML_READER_ERROR) { /* it knows only the offset */
        parser->line = 1;
        for (size_t i = 0; i < yaml->problem_offset; i++)
            parser->line += yaml->input.string.start[i] == '\n';
        return error_input(err, "%s: save the file as UTF-8", yaml->problem);
    }
    parser->line = (int)yaml->problem_mark.line + 1;
    error_input(err, "%s", yaml->problem);
    if (yaml->context)
        error_suffix(err, " %s from line %zu", yaml->context, yaml->context_mark.line + 1);
    if (yaml->buffer.pointer && *yaml->buffer.pointer == '\t')
        return error_suffix(err, ": indent with spaces, not tabs");
    return error_suffix(err, ": check the indentation, brackets and quotes");
}

static const YamlEntry *find_entry(const YamlNode *map, const char *key)
{
    for (const YamlEntry *entry = map->entries; entry; entry = entry->next)
        if (text_same_word(entry->key, key)) return entry;
    return NULL;
}

const YamlNode *yaml_get(const YamlNode *map, const char *key)
{
    if (!map || map->kind != YAML_MAP) return NULL;
    const YamlNode *loose = NULL;
    for (const YamlEntry *entry = map->entries; entry; entry = entry->next) {
        if (strcmp(entry->key, key) == 0) return entry->value;
        if (!loose && text_same_word(entry->key, key)) loose = entry->value;
    }
    return loose;
}

/* A node under construction, with the place for its next entry. */
typedef struct Builder {
    YamlNode *node;
    YamlEntry **end;
} Builder;

static bool append(Parser *parser, Builder *to, YamlEntry entry, Error *err)
{
    if (to->node->kind == YAML_MAP && to->node->count == MAX_MAP_KEYS)
        return error_input(err, "a map may have at most %d keys", MAX_MAP_KEYS);
    YamlEntry *added = arena_alloc(parser->arena, sizeof *added, err);
    if (!added) return false;
    *added = (YamlEntry){entry.key, entry.line, entry.value, NULL};
    *to->end = added;
    to->end = &added->next;
    to->node->count++;
    return true;
}

static bool merge(Parser *parser, Builder *to, const YamlNode *from, Error *err)
{
    if (from->kind != YAML_MAP) return error_input(err, "'<<' takes the alias of one map");
    for (const YamlEntry *entry = from->entries; entry; entry = entry->next)
        if (!find_entry(to->node, entry->key) && !append(parser, to, *entry, err)) return false;
    return true;
}

static const YamlNode *parse_node(Parser *parser, int depth, Error *err);

static bool parse_list(Parser *parser, Builder *list, int depth, Error *err)
{
    while (next_event(parser, err)) {
        if (parser->event.type == YAML_SEQUENCE_END_EVENT) return true;
        const int line = parser->line;
        const YamlNode *item = parse_node(parser, depth + 1, err);
        if (!item || !append(parser, list, (YamlEntry){.line = line, .value = item}, err)) break;
    }
    return false;
}

static bool is_new_key(const YamlNode *map, const YamlNode *key, Error *err)
{
    if (key->kind != YAML_TEXT) return error_input(err, "a key must be plain text");
    for (const YamlEntry *entry = map->entries; entry; entry = entry->next)
        if (strcmp(entry->key, key->text) == 0)
            return error_input(err, "duplicate key '%s': it is on line %d too; remove one",
                               key->text, entry->line);
    return true;
}

static bool parse_map(Parser *parser, Builder *map, int depth, Error *err)
{
    const YamlNode *merged = NULL;
    while (next_event(parser, err)) {
        if (parser->event.type == YAML_MAPPING_END_EVENT)
            return !merged || merge(parser, map, merged, err);
        const int line = parser->line;
        const YamlNode *key = parse_node(parser, depth + 1, err);
        if (!key || !is_new_key(map->node, key, err) || !next_event(parser, err)) break;
        const YamlNode *value = parse_node(parser, depth + 1, err);
        if (!value) break;
        if (strcmp(key->text, "<<") == 0) {
            if (merged) return error_input(err, "duplicate key '<<': a map can merge one other");
            merged = value;
        } else if (!append(parser, map, (YamlEntry){key->text, line, value, NULL}, err)) {
            break;
        }
    }
    return false;
}

static bool count_alias(Parser *parser, Error *err)
{
    return ++parser->alias_count <= MAX_YAML_ALIASES ||
           error_input(err, "more than the limit of %d anchors and aliases", MAX_YAML_ALIASES);
}

static const YamlNode *follow_alias(Parser *parser, Error *err)
{
    const char *name = (const char *)parser->event.data.alias.anchor;
    if (!count_alias(parser, err)) return NULL;
    for (const Anchor *anchor = parser->anchors; anchor; anchor = anchor->next)
        if (strcmp(anchor->name, name) == 0) return anchor->node;
    error_input(err, "*%s has no complete &%s before it", name, name);
    return NULL;
}

static bool is_null(const yaml_event_t *scalar)
{
    const char *text = (const char *)scalar->data.scalar.value;
    return scalar->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
           (strcmp(text, "~") == 0 || text_same_word(text, "null"));
}

static bool parse_contents(Parser *parser, YamlNode *node, int depth, Error *err)
{
    Builder builder = {node, &node->entries};
    if (parser->event.type == YAML_SCALAR_EVENT) {
        if (is_null(&parser->event)) return true;
        node->text = arena_printf(parser->arena, err, "%s", parser->event.data.scalar.value);
        return node->text != NULL;
    }
    if (depth >= MAX_YAML_DEPTH)
        return error_input(err, "nested deeper than the limit of %d levels", MAX_YAML_DEPTH);
    node->kind = parser->event.type == YAML_SEQUENCE_START_EVENT ? YAML_LIST : YAML_MAP;
    return (node->kind == YAML_LIST ? parse_list : parse_map)(parser, &builder, depth, err);
}

static const yaml_char_t *anchor_of(const yaml_event_t *event)
{
    switch (event->type) {
    case YAML_SCALAR_EVENT: return event->data.scalar.anchor;
    case YAML_SEQUENCE_START_EVENT: return event->data.sequence_start.anchor;
    default: return event->data.mapping_start.anchor;
    }
}

/* Parses the node that starts at the current event. */
static const YamlNode *parse_node(Parser *parser, int depth, Error *err)
{
    if (parser->event.type == YAML_ALIAS_EVENT) return follow_alias(parser, err);
    YamlNode *node = arena_alloc(parser->arena, sizeof *node, err);
    if (!node) return NULL;
    *node = (YamlNode){.kind = YAML_TEXT, .line = parser->line, .text = ""};
    const yaml_char_t *name = anchor_of(&parser->event);
    if (!name) return parse_contents(parser, node, depth, err) ? node : NULL;

    Anchor *anchor = arena_alloc(parser->arena, sizeof *anchor, err);
    if (!anchor || !count_alias(parser, err)) return NULL;
    anchor->name = arena_printf(parser->arena, err, "%s", name);
    if (!anchor->name || !parse_contents(parser, node, depth, err)) return NULL;
    anchor->node = node; /* listed only now, so that no node can hold itself */
    anchor->next = parser->anchors;
    parser->anchors = anchor;
    return node;
}

/* Skips empty documents, as a final "---" makes. Ends on the first event of a node, or at the end.
 */
static bool find_document(Parser *parser, Error *err)
{
    while (next_event(parser, err)) {
        const yaml_event_t *event = &parser->event;
        const bool is_framing = event->type == YAML_STREAM_START_EVENT ||
                                event->type == YAML_DOCUMENT_START_EVENT ||
                                event->type == YAML_DOCUMENT_END_EVENT;
        const bool is_empty = event->type == YAML_SCALAR_EVENT && event->data.scalar.length == 0;
        if (!is_framing && !is_empty) return true;
    }
    return false;
}

static bool parse_document(Parser *parser, const YamlNode **root, Error *err)
{
    if (!find_document(parser, err)) return false;
    if (parser->event.type == YAML_STREAM_END_EVENT) return error_input(err, "the file is empty");
    *root = parse_node(parser, 0, err);
    if (!*root || !find_document(parser, err)) return false;
    return parser->event.type == YAML_STREAM_END_EVENT ||
           error_input(err, "a second document starts here: keep one in each file");
}

/* Nobody can see them, but libyaml refuses a tab on an empty line. */
static void drop_trailing_blanks(char *text)
{
    char *to = text;
    for (const char *from = text;; from++) {
        const bool ends_line = *from == '\0' || *from == '\n' || *from == '\r';
        while (ends_line && to > text && (to[-1] == ' ' || to[-1] == '\t')) to--;
        *to++ = *from;
        if (*from == '\0') return;
    }
}

const YamlNode *yaml_parse(Arena *arena, const char *path, char *text, Error *err)
{
    drop_trailing_blanks(text);
    /* OpenCV starts its files with "%YAML:1.0" or "%YAML 1.0", and libyaml takes neither. */
    char *start = text;
    while (*(start += strspn(start, " \t\n")) == '#') start += strcspn(start, "\n");
    if (text_starts_with(start, "%YAML")) *start = '#';

    Parser parser = {.arena = arena, .line = 1};
    if (!yaml_parser_initialize(&parser.yaml)) {
        error_runtime(err, "out of memory");
        return NULL;
    }
    yaml_parser_set_input_string(&parser.yaml, (const unsigned char *)text, strlen(text));
    const YamlNode *root = NULL;
    const bool parsed =
        parse_document(&parser, &root, err) || error_prefix(err, "%s:%d", path, parser.line);
    yaml_event_delete(&parser.event);
    yaml_parser_delete(&parser.yaml);
    return parsed ? root : NULL;
}
