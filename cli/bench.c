#include "bench/bench.h"
#include "cli/flags.h"

static const Key flags[] = {
    KEY_AT(BenchOptions, backend, device.backend, KEY_CHOICE, "auto", "Where to compute",
           .choices = backend_names),
    KEY_AT(BenchOptions, device, device.index, KEY_INT, "0", "Which GPU", .max = 63),
    KEY_AT(BenchOptions, sms, device.sms, KEY_INT, NULL,
           "Keep to this many of the GPU's multiprocessors; an Orin Nano or NX has 8", .min = 1,
           .max = 1024),
    KEY(BenchOptions, only, KEY_TEXT, NULL, "Run only these suites, as in stereo,orb"),
    KEY(BenchOptions, all_sizes, KEY_BOOL, NULL, "Also tiny, odd and 4K sizes, and every variant"),
    KEY(BenchOptions, left, KEY_PATH, NULL,
        "Use this picture, resized, instead of the synthetic scene"),
    KEY(BenchOptions, right, KEY_PATH, NULL, "The right eye of that picture"),
    KEY(BenchOptions, milliseconds, KEY_INT, "200", "The time to spend on each figure", .min = 1,
        .max = 60000, .unit = "ms"),
    KEY(BenchOptions, json, KEY_BOOL, NULL, "Print one JSON object instead of a table"),
    {0},
};

static bool bench(const Arguments *arguments, Error *err)
{
    const BenchOptions *given = arguments->flags;
    if (given->right && !given->left) return error_input(err, "--right needs --left");
    return bench_run(given, err);
}

const Command bench_command = {
    .name = "bench",
    .operands = "",
    .help = "Time every operation and the whole pipeline on this machine",
    .flags = flags,
    .flags_size = sizeof(BenchOptions),
    .run = bench,
};
