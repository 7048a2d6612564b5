#include "pipeline/config/config.h"

#include "base/spelling.h"
#include "base/text.h"
#include "pipeline/config/yaml.h"

#include <string.h>

/* Where the YAML being read came from. */
typedef struct Origin {
    Config *config;
    const char *path, *folder;
} Origin;

bool blame(const char *place, Error *err) { return place && error_prefix(err, "%s", place); }

const Setting *setting_find(const Setting *list, const char *name)
{
    while (list && !text_same_word(list->name, name)) list = list->next;
    return list;
}

static StageConfig *find_stage(Config *config, const char *name)
{
    for (int i = 0; i < config->stage_count; i++)
        if (text_same_word(config->stages[i].name, name)) return &config->stages[i];
    return NULL;
}

static StageConfig *add_stage(Config *config, const char *name, const char *place, Error *err)
{
    if (config->stage_count == MAX_STAGES) {
        error_input(err, "more than the limit of %d stages: split the pipeline", MAX_STAGES);
        return NULL;
    }
    config->stages[config->stage_count] = (StageConfig){.name = name, .place = place};
    return &config->stages[config->stage_count++];
}

/* The link to the setting of that name, or else the list's end. */
static Setting **link_to(Setting **list, const char *name)
{
    while (*list && !text_same_word((*list)->name, name)) list = &(*list)->next;
    return list;
}

/* Replaces the setting of that name, or adds it at the end. */
static bool put(Config *config, Setting **list, const Setting *setting, Error *err)
{
    list = link_to(list, setting->name);
    Setting *copy = arena_alloc(&config->arena, sizeof *copy, err);
    if (!copy) return false;
    *copy = *setting;
    copy->next = *list ? (*list)->next : NULL;
    *list = copy;
    return true;
}

bool config_put(Config *config, const char *stage, const Setting *setting, Error *err)
{
    if (!stage) return put(config, &config->settings, setting, err);
    StageConfig *found = find_stage(config, stage);
    if (!found) found = add_stage(config, stage, NULL, err);
    return found && put(config, &found->settings, setting, err);
}

bool config_put_text(Config *config, const char *stage, const char *key, const char *value,
                     Error *err)
{
    const char **items = arena_alloc(&config->arena, sizeof *items, err);
    if (!items) return false;
    items[0] = value;
    return config_put(config, stage, &(Setting){.name = key, .values = {items, 1}, .folder = ""},
                      err);
}

static bool read_values(Arena *arena, const YamlNode *node, Setting *setting, Error *err)
{
    TextList *values = &setting->values;
    values->items = arena_alloc(arena, (size_t)(2 * node->count + 1) * sizeof *values->items, err);
    if (!values->items) return false;
    if (node->kind == YAML_TEXT) {
        values->items[values->count++] = node->text;
        return true;
    }
    setting->form = node->kind == YAML_LIST ? WRITTEN_LIST : WRITTEN_MAP;
    for (const YamlEntry *entry = node->entries; entry; entry = entry->next) {
        if (entry->value->kind != YAML_TEXT)
            return error_input(err,
                               "'%s' can hold only plain values: check its spelling and the "
                               "indentation below it",
                               setting->name);
        if (entry->key) values->items[values->count++] = entry->key;
        values->items[values->count++] = entry->value->text;
    }
    return true;
}

static const char *place_of(const Origin *origin, int line, Error *err)
{
    return arena_printf(&origin->config->arena, err, "%s:%d", origin->path, line);
}

static bool refuse_twin(const char *name, const char *first_place, Error *err)
{
    return error_input(err, "duplicate key '%s': it is at %s too; remove one", name, first_place);
}

static bool read_setting(const Origin *origin, const YamlEntry *entry, Setting **list, Error *err)
{
    enum { MAX_LIST_LENGTH = 4096 }; /* aliases could otherwise multiply a long list */
    Setting setting = {.name = entry->key, .folder = origin->folder};
    setting.place = place_of(origin, entry->line, err);
    if (!setting.place) return false;
    const Setting *twin = setting_find(*list, entry->key);
    if (twin) return refuse_twin(entry->key, twin->place, err) || blame(setting.place, err);
    if (entry->value->count > MAX_LIST_LENGTH)
        return error_input(err, "%s: '%s' is longer than the limit of %d values", setting.place,
                           entry->key, MAX_LIST_LENGTH);
    return (read_values(&origin->config->arena, entry->value, &setting, err) &&
            put(origin->config, list, &setting, err)) ||
           blame(setting.place, err);
}

static bool read_stage(const Origin *origin, const YamlEntry *entry, Error *err)
{
    const char *place = place_of(origin, entry->line, err);
    if (!place) return false;
    const StageConfig *twin = find_stage(origin->config, entry->key);
    if (twin) return refuse_twin(entry->key, twin->place, err) || blame(place, err);
    if (entry->value->kind != YAML_MAP)
        return error_input(err, "%s: the stage '%s' needs keys, as in {type: orb, input: camera}",
                           place, entry->key);
    StageConfig *stage = add_stage(origin->config, entry->key, place, err);
    if (!stage) return blame(place, err);
    for (const YamlEntry *key = entry->value->entries; key; key = key->next)
        if (!read_setting(origin, key, &stage->settings, err)) return false;
    return true;
}

static bool read_stages(const Origin *origin, const YamlEntry *stages, Error *err)
{
    if (origin->config->stage_count)
        return error_input(err, "%s:%d: duplicate key '%s': put all stages under one", origin->path,
                           stages->line, stages->key);
    if (stages->value->kind != YAML_MAP)
        return error_input(err,
                           "%s:%d: 'stages' takes an indented line for each stage, with no "
                           "dash, as in  camera: {type: v4l2}",
                           origin->path, stages->line);
    for (const YamlEntry *entry = stages->value->entries; entry; entry = entry->next)
        if (!read_stage(origin, entry, err)) return false;
    return true;
}

/* A misspelt `stages` is the one top-level key that cannot wait for the plan to refuse it. */
static bool refuse_nested(const Origin *origin, const YamlEntry *entry, Error *err)
{
    return error_input(err,
                       "%s:%d: unknown key '%s'; did you mean 'stages', or to indent it under "
                       "'stages'?",
                       origin->path, entry->line, entry->key);
}

/* Text copied from a web page or a chat has them, and they look like any other space. */
static void replace_no_break_spaces(char *text)
{
    char *to = text;
    for (const char *from = text; *from; from++) {
        const bool no_break = from[0] == '\xc2' && from[1] == '\xa0';
        *to++ = no_break ? ' ' : *from;
        from += no_break;
    }
    *to = '\0';
}

static bool read_config(Config *config, const char *path, char *text, Error *err)
{
    replace_no_break_spaces(text);
    const char *slash = strrchr(path, '/');
    const int folder_length = slash ? (int)(slash + 1 - path) : 0;
    const Origin origin = {config, path,
                           arena_printf(&config->arena, err, "%.*s", folder_length, path)};
    const YamlNode *root = origin.folder ? yaml_parse(&config->arena, path, text, err) : NULL;
    if (!root) return false;
    config->place = place_of(&origin, root->line, err);
    if (!config->place) return false;
    if (root->kind != YAML_MAP)
        return error_input(err, "%s: a config is a map of name, stages and publish", config->place);
    for (const YamlEntry *entry = root->entries; entry; entry = entry->next) {
        if (text_same_word(entry->key, "stages")) {
            if (!read_stages(&origin, entry, err)) return false;
        } else if (entry->value->kind == YAML_MAP && !text_same_word(entry->key, "publish")) {
            return refuse_nested(&origin, entry, err);
        } else if (!read_setting(&origin, entry, &config->settings, err)) {
            return false;
        }
    }
    return true;
}

bool config_load(Config *config, const char *path, Error *err)
{
    char *text = text_read_file(&config->arena, path, MAX_CONFIG_BYTES, err);
    return text && read_config(config, path, text, err);
}

bool config_parse(Config *config, const char *path, const char *text, Error *err)
{
    if (strlen(text) > MAX_CONFIG_BYTES)
        return error_input(err, "%s is larger than the limit of %d bytes", path, MAX_CONFIG_BYTES);
    char *copy = arena_printf(&config->arena, err, "%s", text);
    return copy && read_config(config, path, copy, err);
}

void config_free(Config *config) { arena_free(&config->arena); }

StageConfig *config_require_stage(Config *config, const char *name, Error *err)
{
    StageConfig *stage = find_stage(config, name);
    if (stage) return stage;
    Spelling spelling = {.given = name};
    for (int i = 0; i < config->stage_count; i++) spelling_offer(&spelling, config->stages[i].name);
    error_input(err, "there is no stage '%s'", name);
    spelling_advise(&spelling, err);
    return NULL;
}

static bool take_out(Setting **list, const char *name, Error *err)
{
    list = link_to(list, name);
    if (!*list) return error_input(err, "there is no key '%s' to take out", name);
    *list = (*list)->next;
    return true;
}

bool config_override(Config *config, const char *assignment, Error *err)
{
    char *value = arena_printf(&config->arena, err, "%s", assignment);
    if (!value) return false;
    char *key = text_trim(strsep(&value, "="));
    /* Without the value, which may hold a password. */
    const char *place = arena_printf(&config->arena, err, "--set %s", key);
    if (!place) return false;
    if (!value || !*key) return error_input(err, "%s: write it as STAGE.KEY=VALUE", place);
    Setting **list = &config->settings;
    if (strchr(key, '.')) {
        StageConfig *stage = config_require_stage(config, strsep(&key, "."), err);
        if (!stage) return blame(place, err);
        list = &stage->settings;
    }
    value = text_trim(value);
    if (text_same_word(value, "null")) return take_out(list, key, err) || blame(place, err);

    const YamlNode plain = {.kind = YAML_TEXT, .text = value};
    const bool is_nested = value[0] == '[' || value[0] == '{';
    const YamlNode *node = is_nested ? yaml_parse(&config->arena, place, value, err) : &plain;
    Setting setting = {.name = key, .place = place, .folder = ""};
    return node && ((read_values(&config->arena, node, &setting, err) &&
                     put(config, list, &setting, err)) ||
                    blame(place, err));
}
