#include "base/limits.h"
#include "base/text.h"
#include "pipeline/calibration/syntax/tree.h"

#include <expat.h>
#include <string.h>

/* Newer versions of expat prefer XML_GetCurrentLineNumber64, which JetPack's lacks. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

typedef struct Xml {
    XML_Parser parser;
    Arena *arena;
    Branch open[MAX_YAML_DEPTH]; /* the first holds the root element */
    int depth;
    char *text; /* since the last tag */
    size_t length;
    Error *err;
    bool failed;
} Xml;

static void stop(Xml *xml)
{
    xml->failed = true;
    XML_StopParser(xml->parser, XML_FALSE);
}

static bool open_element(Xml *xml, const char *name, Error *err)
{
    if (xml->depth + 1 == MAX_YAML_DEPTH)
        return error_input(err, "nested deeper than the limit of %d levels", MAX_YAML_DEPTH);
    const char *key = arena_printf(xml->arena, err, "%s", name);
    const int line = (int)XML_GetCurrentLineNumber(xml->parser);
    YamlNode *node =
        key ? tree_add_child(xml->arena, &xml->open[xml->depth], key, line, err) : NULL;
    if (node) xml->open[++xml->depth] = (Branch){.node = node};
    xml->length = 0;
    return node != NULL;
}

static void on_start(void *data, const char *name, const char **attributes)
{
    (void)attributes;
    Xml *xml = data;
    if (!open_element(xml, name, xml->err)) stop(xml);
}

static void on_text(void *data, const char *text, int length)
{
    Xml *xml = data;
    memcpy(xml->text + xml->length, text, length);
    xml->length += length;
}

static void on_end(void *data, const char *name)
{
    (void)name;
    Xml *xml = data;
    if (xml->failed) return; /* expat still ends an empty element whose start stopped it */
    YamlNode *node = xml->open[xml->depth--].node;
    xml->text[xml->length] = '\0';
    xml->length = 0;
    if (node->kind == YAML_TEXT) {
        node->text = arena_printf(xml->arena, xml->err, "%s", text_trim(xml->text));
        if (!node->text) stop(xml);
    } else if (strcmp(node->entries->key, "_") == 0) { /* how OpenCV marks a list's items */
        node->kind = YAML_LIST;
    }
}

/* Without one there are no entities, so the text cannot outgrow the file. */
static void on_doctype(void *data, const char *name, const char *system_id, const char *public_id,
                       int has_subset)
{
    (void)name, (void)system_id, (void)public_id, (void)has_subset;
    Xml *xml = data;
    error_input(xml->err, "a calibration has no DOCTYPE");
    stop(xml);
}

const YamlNode *tree_from_xml(Arena *arena, const char *path, const char *text, Error *err)
{
    const size_t length = strlen(text);
    Xml xml = {.arena = arena, .err = err, .text = arena_alloc(arena, length + 1, err)};
    xml.open[0].node = xml.text ? tree_new_node(arena, 1, err) : NULL;
    if (!xml.open[0].node) return NULL;
    xml.parser = XML_ParserCreate("UTF-8");
    if (!xml.parser) {
        error_runtime(err, "out of memory");
        return NULL;
    }
    XML_SetUserData(xml.parser, &xml);
    XML_SetElementHandler(xml.parser, on_start, on_end);
    XML_SetCharacterDataHandler(xml.parser, on_text);
    XML_SetStartDoctypeDeclHandler(xml.parser, on_doctype);
    const bool parsed = XML_Parse(xml.parser, text, (int)length, XML_TRUE) == XML_STATUS_OK;
    if (!parsed && !xml.failed)
        error_input(err, "broken XML: %s", XML_ErrorString(XML_GetErrorCode(xml.parser)));
    if (!parsed) error_prefix(err, "%s:%d", path, (int)XML_GetCurrentLineNumber(xml.parser));
    XML_ParserFree(xml.parser);
    return parsed ? xml.open[0].node->entries->value : NULL;
}
