#include "cli/flags.h"

#include "base/spelling.h"
#include "base/text.h"
#include "pipeline/graph/settings.h"

#include <stdio.h>
#include <string.h>

/* One of the command's own keys, or of its stage types'. */
typedef struct Flag {
    const Key *key;
    const char *stage_type; /* NULL for the command's own */
    char name[64];          /* "--max-features" */
    struct Flag *next;
} Flag;

static bool is_left_out(const Command *command, const Key *key)
{
    for (int i = 0; i < COUNT_OF(command->left_out) && command->left_out[i]; i++)
        if (strcmp(command->left_out[i], key->name) == 0) return true;
    return false;
}

static bool add_flags(Flag **list, const Command *command, const Key *table, const char *stage_type,
                      Arena *arena, Error *err)
{
    while (*list) list = &(*list)->next;
    for (const Key *key = table; key && key->name; key++) {
        if (is_left_out(command, key)) continue;
        Flag *flag = arena_alloc(arena, sizeof *flag, err);
        if (!flag) return false;
        *flag = (Flag){.key = key, .stage_type = stage_type};
        snprintf(flag->name, sizeof flag->name, "--%s", key->name);
        for (char *c = flag->name; (c = strchr(c, '_'));) *c = '-';
        *list = flag;
        list = &flag->next;
    }
    return true;
}

static bool list_flags(Flag **list, const Command *command, Arena *arena, Error *err)
{
    *list = NULL;
    if (!add_flags(list, command, command->flags, NULL, arena, err)) return false;
    for (int i = 0; i < COUNT_OF(command->stage_types) && command->stage_types[i]; i++) {
        const StageType *type = stage_type_require(NULL, command->stage_types[i], err);
        if (!type || !add_flags(list, command, type->keys, type->name, arena, err) ||
            !add_flags(list, command, type->shared_keys, type->name, arena, err))
            return false;
    }
    return true;
}

static const Flag *find_flag(const Flag *list, const char *key)
{
    while (list && !text_same_word(list->key->name, key)) list = list->next;
    return list;
}

static bool refuse_flag(const Flag *list, const char *word, Error *err)
{
    Spelling spelling = {.given = word};
    for (const Flag *flag = list; flag; flag = flag->next) /* two stage types may share a key */
        if (find_flag(list, flag->key->name) == flag) spelling_offer(&spelling, flag->name);
    error_input(err, "unknown flag '%s'", word);
    return spelling_advise(&spelling, err);
}

typedef struct Parser {
    Flag *flags;
    char **next, **end;
    Setting *given;
    Arena *arena;
} Parser;

/* A later value replaces an earlier one, unless the flag takes a list. */
static bool note_value(Parser *parser, const Flag *flag, const char *value, Error *err)
{
    const Key *key = flag->key;
    Setting *setting = (Setting *)setting_find(parser->given, key->name);
    if (!setting) {
        const size_t most_values = (size_t)(parser->end - parser->next) + 1;
        setting = arena_alloc(parser->arena, sizeof *setting, err);
        if (!setting) return false;
        *setting =
            (Setting){.name = key->name, .place = flag->name, .folder = "", .next = parser->given};
        setting->values.items = arena_alloc(parser->arena, most_values * sizeof(char *), err);
        if (!setting->values.items) return false;
        parser->given = setting;
    }
    if (key_takes_list(key))
        setting->form = WRITTEN_LIST;
    else
        setting->values.count = 0;
    setting->values.items[setting->values.count++] = value;
    return true;
}

static bool parse_flag(Parser *parser, char *word, Error *err)
{
    char *value = word;
    strsep(&value, "=");
    const char *name = strcmp(word, "-o") == 0 ? "output" : word + strspn(word, "-");
    const Flag *flag = find_flag(parser->flags, name);
    if (!flag && !value && text_starts_with(name, "no-")) {
        const Flag *denied = find_flag(parser->flags, name + strlen("no-"));
        if (denied && denied->key->type == KEY_BOOL)
            return note_value(parser, denied, "false", err);
    }
    if (!flag) return refuse_flag(parser->flags, word, err);
    if (value || flag->key->type == KEY_BOOL)
        return note_value(parser, flag, value ? value : "true", err);
    /* As after `-o $OUT`, if OUT is not set. */
    if (parser->next == parser->end || text_starts_with(*parser->next, "--"))
        return error_input(err, "%s needs a value", word);
    return note_value(parser, flag, *parser->next++, err);
}

/* Parses the command's own flags, and leaves the others for its stages. */
static bool apply_flags(const Parser *parser, Arguments *arguments, Error *err)
{
    for (const Flag *flag = parser->flags; flag && !flag->stage_type; flag = flag->next)
        if (flag->key->required && !setting_find(parser->given, flag->key->name))
            return error_input(err, "%s is missing (%s)", flag->name, flag->key->help);
    for (Setting *setting = parser->given, *next; setting; setting = next) {
        next = setting->next;
        const Flag *flag = find_flag(parser->flags, setting->name);
        if (flag->stage_type) {
            setting->next = arguments->stage_flags;
            arguments->stage_flags = setting;
        } else if (!key_set(flag->key, setting, arguments->flags, arguments->arena, err)) {
            return blame(setting->place, err);
        }
    }
    return true;
}

static const char *usage_of(const Command *command, Arena *arena, Error *err)
{
    return arena_printf(arena, err, "usage: saccade %s%s%s%s", command->name,
                        *command->operands ? " " : "", command->operands,
                        command->flags ? " [FLAGS]" : "");
}

static bool check_operands(const Command *command, const Arguments *arguments, Error *err)
{
    const TextList operands = arguments->operands;
    if (operands.count >= command->min_operands && operands.count <= command->max_operands)
        return true;
    const char *usage = usage_of(command, arguments->arena, err);
    if (!usage) return false;
    error_input(err, "%s; --help tells more", usage);
    return operands.count > command->max_operands &&
           error_prefix(err, "'%s' is one argument too many",
                        operands.items[command->max_operands]);
}

bool flags_parse(const Command *command, int count, char **words, Arguments *arguments, Error *err)
{
    Parser parser = {.next = words, .end = words + count, .arena = arguments->arena};
    TextList *operands = &arguments->operands;
    arguments->flags = arena_alloc(parser.arena, command->flags_size, err);
    operands->items = arena_alloc(parser.arena, (size_t)count * sizeof *operands->items, err);
    if (!arguments->flags || !operands->items ||
        !list_flags(&parser.flags, command, parser.arena, err) ||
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
    return check_operands(command, arguments, err) && apply_flags(&parser, arguments, err);
}

static void print_flag(const Flag *flag)
{
    const Key *key = flag->key;
    char takes[256];
    key_describe(key, takes, sizeof takes);
    printf("  %s%s%s\n      %s", strcmp(key->name, "output") == 0 ? "-o, " : "", flag->name,
           key->type == KEY_BOOL ? "" : " VALUE", key->help);
    if (key->type == KEY_BOOL) {
        if (key->fallback && text_same_word(key->fallback, "true"))
            printf(" (on, unless --no-%s)", flag->name + strlen("--"));
    } else if (key_takes_list(key)) {
        fputs(" (may be repeated)", stdout);
    } else if (key->fallback) {
        printf(" (%s; default %s)", takes, key->fallback);
    } else if (key->type != KEY_TEXT && key->type != KEY_PATH) {
        printf(" (%s)", takes);
    }
    putchar('\n');
}

bool flags_print_help(const Command *command, Arena *arena, Error *err)
{
    Flag *flags = NULL;
    const char *usage = usage_of(command, arena, err);
    if (!usage || !list_flags(&flags, command, arena, err)) return false;
    printf("%s\n\n%s.\n%s", usage, command->help, flags ? "\n" : "");
    const char *stage_type = NULL;
    for (const Flag *flag = flags; flag; flag = flag->next) {
        if (flag->stage_type != stage_type) printf("\nFor the stage '%s':\n", flag->stage_type);
        stage_type = flag->stage_type;
        print_flag(flag);
    }
    return true;
}
