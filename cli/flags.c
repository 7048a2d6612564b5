#include "cli/flags.h"

#include "base/text.h"
#include "pipeline/graph/settings.h"

#include <stdio.h>
#include <string.h>

enum { MAX_TABLES = 9, MAX_FLAG_LENGTH = 64 };

/* The command's own table, then those of its stage types. */
typedef struct Tables {
    const Key *keys[MAX_TABLES];
    const char *titles[MAX_TABLES];
    int count;
} Tables;

static Tables tables_of(const Command *command)
{
    Tables tables = {{command->flags}, {""}, 1};
    for (int i = 0; i < COUNT_OF(command->stage_types) && command->stage_types[i]; i++) {
        const StageType *type = stage_type_find(stage_types, command->stage_types[i]);
        for (int shared = 0; type && shared < 2; shared++) {
            tables.titles[tables.count] = type->name;
            tables.keys[tables.count++] = shared ? type->shared_keys : type->keys;
        }
    }
    return tables;
}

static const char *flag_of(const Key *key, char flag[MAX_FLAG_LENGTH])
{
    snprintf(flag, MAX_FLAG_LENGTH, "--%s", key->name);
    for (char *c = flag; *c; c++)
        if (*c == '_') *c = '-';
    return flag;
}

static const Key *find_flag(const Tables *tables, const char *name)
{
    const Key *key = NULL;
    for (int i = 0; i < tables->count && !key; i++) key = key_find(tables->keys[i], name);
    return key;
}

static bool refuse_flag(const Tables *tables, const char *word, Error *err)
{
    Spelling spelling = {.given = word};
    char flag[MAX_FLAG_LENGTH];
    for (int i = 0; i < tables->count; i++)
        for (const Key *key = tables->keys[i]; key && key->name; key++)
            spelling_offer(&spelling, flag_of(key, flag));
    error_input(err, "unknown flag '%s'", word);
    return spelling_advise(&spelling, err);
}

typedef struct Parser {
    Tables tables;
    char **next, **end;
    Setting *given;
    Arena *arena;
} Parser;

/* A later value replaces an earlier one, unless the flag takes a list. */
static bool note_value(Parser *parser, const Key *key, const char *value, Error *err)
{
    Setting *setting = (Setting *)setting_find(parser->given, key->name);
    if (!setting) {
        char flag[MAX_FLAG_LENGTH];
        const size_t most_values = (size_t)(parser->end - parser->next) + 1;
        setting = arena_alloc(parser->arena, sizeof *setting, err);
        if (!setting) return false;
        *setting = (Setting){.name = key->name, .folder = "", .next = parser->given};
        setting->values.items = arena_alloc(parser->arena, most_values * sizeof(char *), err);
        setting->place = arena_printf(parser->arena, err, "%s", flag_of(key, flag));
        if (!setting->values.items || !setting->place) return false;
        parser->given = setting;
    }
    if (key->type == KEY_TEXTS || key->type == KEY_PATHS)
        setting->form = WRITTEN_LIST;
    else
        setting->values.count = 0;
    setting->values.items[setting->values.count++] = value;
    return true;
}

static bool parse_flag(Parser *parser, char *word, Error *err)
{
    char *rest = word;
    strsep(&rest, "=");
    const char *value = rest;
    const char *name = strcmp(word, "-o") == 0 ? "output" : word + strspn(word, "-");
    const Key *key = find_flag(&parser->tables, name);
    if (!key && !value && strncmp(name, "no-", strlen("no-")) == 0) {
        key = find_flag(&parser->tables, name + strlen("no-"));
        if (key && key->type == KEY_BOOL) return note_value(parser, key, "false", err);
        key = NULL;
    }
    if (!key) return refuse_flag(&parser->tables, word, err);
    if (!value && key->type == KEY_BOOL) value = "true";
    if (!value && parser->next == parser->end) return error_input(err, "%s needs a value", word);
    return note_value(parser, key, value ? value : *parser->next++, err);
}

/* Parses the command's own flags, and leaves the others for its stages. */
static bool apply_flags(const Command *command, Setting *given, Arguments *arguments, Error *err)
{
    char flag[MAX_FLAG_LENGTH];
    for (const Key *key = command->flags; key && key->name; key++)
        if (key->required && !setting_find(given, key->name))
            return error_input(err, "%s is missing (%s)", flag_of(key, flag), key->help);
    while (given) {
        Setting *setting = given;
        given = given->next;
        const Key *key = key_find(command->flags, setting->name);
        if (!key) {
            setting->next = arguments->stage_flags;
            arguments->stage_flags = setting;
        } else if (!key_set(key, setting, arguments->flags, arguments->arena, err)) {
            return blame(setting->place, err);
        }
    }
    return true;
}

bool flags_parse(const Command *command, int count, char **words, Arguments *arguments, Error *err)
{
    Parser parser = {tables_of(command), words, words + count, NULL, arguments->arena};
    TextList *operands = &arguments->operands;
    arguments->flags = arena_alloc(parser.arena, command->flags_size, err);
    operands->items = arena_alloc(parser.arena, (size_t)count * sizeof *operands->items, err);
    if (!arguments->flags || !operands->items ||
        !keys_set_defaults(command->flags, arguments->flags, parser.arena, err))
        return false;
    for (bool past_flags = false; parser.next < parser.end;) {
        char *word = *parser.next++;
        if (past_flags || word[0] != '-' || !word[1])
            operands->items[operands->count++] = word;
        else if (strcmp(word, "--") == 0)
            past_flags = true;
        else if (!parse_flag(&parser, word, err))
            return false;
    }
    if (operands->count < command->min_operands || operands->count > command->max_operands)
        return error_input(err, "usage: saccade %s %s [FLAGS]; --help lists the flags",
                           command->name, command->operands);
    return apply_flags(command, parser.given, arguments, err);
}

static void print_flag(const Key *key)
{
    char flag[MAX_FLAG_LENGTH];
    char takes[256];
    key_describe(key, takes, sizeof takes);
    printf("  %s%s\n      %s", strcmp(key->name, "output") == 0 ? "-o, " : "", flag_of(key, flag),
           key->help);
    if (key->type == KEY_BOOL) {
        if (key->fallback && text_same_word(key->fallback, "true"))
            printf(" (on, unless --no-%s)", flag + strlen("--"));
    } else if (key->fallback) {
        printf(" (%s; default %s)", takes, key->fallback);
    } else if (key->type <= KEY_SIZE) {
        printf(" (%s)", takes);
    }
    putchar('\n');
}

static bool is_for_command(const Command *command, const Key *key)
{
    for (int i = 0; i < COUNT_OF(command->other_keys) && command->other_keys[i]; i++)
        if (strcmp(command->other_keys[i], key->name) == 0) return false;
    return true;
}

void flags_print_help(const Command *command)
{
    const Tables tables = tables_of(command);
    printf("usage: saccade %s %s [FLAGS]\n\n%s.\n", command->name, command->operands,
           command->help);
    for (int i = 0; i < tables.count; i++) {
        if (i == 0)
            putchar('\n');
        else if (tables.titles[i] != tables.titles[i - 1])
            printf("\nFor the stage '%s':\n", tables.titles[i]);
        for (const Key *key = tables.keys[i]; key && key->name; key++)
            if (is_for_command(command, key)) print_flag(key);
    }
}
