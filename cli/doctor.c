#include "cli/doctor/report.h"

typedef struct Flags {
    ConfigFlags config;
} Flags;

static const Key flags[] = {CONFIG_FLAGS(Flags), {0}};

static bool doctor(const Arguments *arguments, Error *err)
{
    const Flags *given = arguments->flags;
    if (!arguments->operands.count && (given->config.set.count || given->config.backend))
        return error_input(err, "--set and --backend change a config: name one");
    Report report = {.out = stdout};
    examine_machine(&report);
    if (arguments->operands.count)
        examine_config(&report, arguments->operands.items[0], &given->config);
    arena_free(&report.arena);
    const int problems = report.counts[VERDICT_PROBLEM];
    return problems == 0 ||
           error_raised(error_format(err, report.bad_input ? ERROR_INPUT : ERROR_RUNTIME,
                                     "found %d problem%s", problems, problems > 1 ? "s" : ""));
}

const Command doctor_command = {
    .name = "doctor",
    .operands = "[CONFIG]",
    .max_operands = 1,
    .help = "Check the GPU, cameras and permissions; with a config, try its cameras too",
    .flags = flags,
    .flags_size = sizeof(Flags),
    .run = doctor,
};
