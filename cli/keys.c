/* Prints the config reference from the key tables. docs/config.md is this command's output. */
#include "cli/flags.h"
#include "pipeline/graph/settings.h"

#include <stdio.h>

static const char introduction[] =
    "# Config reference\n\n"
    "<!-- Written by `saccade keys`: change the key tables, not this file. -->\n\n"
    "A config is YAML: the keys of the pipeline, and under `stages` a name and keys for each "
    "stage.\n"
    "An input names another stage's output as `STAGE.OUTPUT`, or as `STAGE` for its first one.\n"
    "`input: STAGE` connects every input to the output of the same name. Paths start from the\n"
    "config's folder. Outputs that nobody uses are not computed. `saccade check CONFIG` shows "
    "what\n"
    "was understood, and `saccade keys TYPE` prints one section of this page.\n";

static void print_keys(const Key *table, const Key *more)
{
    if (!table && !more) return;
    puts("\n| Key | Takes | Default | Meaning |\n|---|---|---|---|");
    for (int pass = 0; pass < 2; pass++)
        for (const Key *key = pass ? more : table; key && key->name; key++) {
            char takes[256];
            key_describe(key, takes, sizeof takes);
            const char *fallback = key->required ? "required" : key->fallback;
            printf("| `%s` | %s | %s | %s |\n", key->name, takes, fallback ? fallback : "",
                   key->help);
        }
}

static void print_type(const StageType *type)
{
    printf("\n## %s\n\n%s.\n\n", type->name, type->help);
    for (const InputType *input = type->inputs; input < type->inputs + MAX_INPUTS && input->name;
         input++)
        printf("- Input `%s`%s: %s\n", input->name, input->optional ? " (optional)" : "",
               input->help);
    for (int i = 0; i < MAX_OUTPUTS && type->outputs[i].name; i++)
        printf("- Output `%s`: %s\n", type->outputs[i].name, type->outputs[i].help);
    print_keys(type->keys, type->shared_keys);
}

static void print_reference(void)
{
    fputs(introduction, stdout);
    puts("\n## The pipeline");
    print_keys(pipeline_keys, NULL);
    puts("\n## Every stage");
    print_keys(every_stage_keys, NULL);
    for (const StageType *const *type = stage_types; *type; type++) print_type(*type);
}

static bool keys(const Arguments *arguments, Error *err)
{
    if (arguments->operands.count == 0) {
        print_reference();
        return true;
    }
    const StageType *type = stage_type_require(NULL, arguments->operands.items[0], err);
    if (type) print_type(type);
    return type != NULL;
}

const Command keys_command = {
    .name = "keys",
    .operands = "[TYPE]",
    .max_operands = 1,
    .help = "List the config's keys, or those of one type of stage",
    .run = keys,
};
