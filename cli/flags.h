/* A command's words and its --help, both from its key tables. */
#pragma once

#include "cli/command.h"

/* `arguments` starts zeroed but for its arena. */
bool flags_parse(const Command *command, int count, char **words, Arguments *arguments, Error *err);
bool flags_print_help(const Command *command, Arena *arena, Error *err);
