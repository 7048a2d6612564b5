#include "base/log.h"
#include "base/spelling.h"
#include "base/text.h"
#include "cli/flags.h"
#include "cuda/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* One line each; X(name) stands for `const Command name_command`. */
/* clang-format off */
#define FOR_EACH_COMMAND(X) \
    X(run) \
    X(check) \
    X(echo) \
    X(snapshot) \
    X(top) \
    X(view) \
    X(keys) \
    X(stereo) \
    X(features) \
    X(match) \
    X(calibration) \
    X(record) \
    X(bench) \
    X(doctor) \
    /* end */
/* clang-format on */

#define DECLARE(name) extern const Command name##_command;
FOR_EACH_COMMAND(DECLARE)
#define ENTRY(name) &name##_command,
static const Command *const commands[] = {FOR_EACH_COMMAND(ENTRY)};

static void print_usage(FILE *to)
{
    fputs("usage: saccade COMMAND [ARGUMENTS]\n\n", to);
    for (int i = 0; i < COUNT_OF(commands); i++)
        fprintf(to, "  %-12s %s\n", commands[i]->name, commands[i]->help);
    fputs("\n'saccade COMMAND --help' tells more, and 'saccade --version' what was built.\n", to);
}

static bool asks_for_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static bool run_command_line(const Command *command, int count, char **words, Error *err)
{
    bool helps = false;
    for (int i = 0; i < count && strcmp(words[i], "--") != 0; i++) helps |= asks_for_help(words[i]);
    Arena arena = {0};
    Arguments arguments = {.arena = &arena};
    const bool done = helps ? flags_print_help(command, &arena, err)
                            : flags_parse(command, count, words, &arguments, err) &&
                                  command->run(&arguments, err);
    arena_free(&arena);
    return done;
}

static bool dispatch(int count, char **words, Error *err)
{
    if (count > 1 && strcmp(words[0], "help") == 0) {
        words[0] = words[1];
        words[1] = "--help";
    }
    if (asks_for_help(words[0]) || strcmp(words[0], "help") == 0) {
        print_usage(stdout);
        return true;
    }
    if (strcmp(words[0], "--version") == 0) {
        const char *built = device_built_architectures();
        printf("saccade %s (%s%s)\n", SACCADE_VERSION, *built ? "CUDA for " : "no CUDA", built);
        return true;
    }
    Spelling spelling = {.given = words[0]};
    for (int i = 0; i < COUNT_OF(commands); i++) {
        if (text_same_word(words[0], commands[i]->name))
            return run_command_line(commands[i], count - 1, words + 1, err);
        spelling_offer(&spelling, commands[i]->name);
    }
    spelling_offer(&spelling, "--version");
    error_input(err, "unknown command '%s'", words[0]);
    return spelling_advise(&spelling, err);
}

static bool prepare_process(Error *err)
{
    /* With CUDA's default of 8 hardware queues, unrelated stages would wait for each other. */
    return setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 0) == 0 || error_errno(err, "setenv");
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return ERROR_INPUT;
    }
    Error err = {0};
    if (prepare_process(&err) && dispatch(argc - 1, argv + 1, &err) &&
        ((fflush(stdout) == 0 && !ferror(stdout)) || error_errno(&err, "cannot write the output")))
        return 0;
    log_note("%s", err.text);
    return err.kind == ERROR_INPUT ? ERROR_INPUT : ERROR_RUNTIME;
}
