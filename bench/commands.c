/* The one-shot commands, from the start of their process to its end. */
#include "bench/scratch.h"
#include "drivers/image_file.h"

#include <errno.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

static bool run_command(void *state, Error *err)
{
    char **words = state;
    pid_t child = 0;
    int status = 0;
    errno = posix_spawn(&child, "/proc/self/exe", NULL, NULL, words, environ);
    if (errno || waitpid(child, &status, 0) < 0) return error_errno(err, "cannot run the command");
    return status == 0 || error_runtime(err, "the command failed");
}

static bool time_commands(Bench *bench, const void *arguments, Error *err)
{
    const BenchSize *size = arguments;
    const Scratch *scratch = scratch_open(bench, err);
    Image pair[2];
    if (!scratch || !bench_pair(bench, size->width, size->height, false, pair, err)) return false;
    const ScratchPath left = scratch_path(scratch, "left.png");
    const ScratchPath right = scratch_path(scratch, "right.png");
    const ScratchPath png = scratch_path(scratch, "out.png");
    const ScratchPath csv = scratch_path(scratch, "out.csv");
    if (!image_file_write_png(&pair[0], left.text, err) ||
        !image_file_write_png(&pair[1], right.text, err))
        return false;

    const char *backend = backend_names[bench->device.backend];
    const char *commands[][9] = {
        {"saccade", "stereo", "--backend", backend, "-o", png.text, left.text, right.text},
        {"saccade", "features", "--backend", backend, "-o", csv.text, left.text},
        {"saccade", "match", "--backend", backend, "-o", csv.text, left.text, right.text},
    };
    for (int i = 0; i < COUNT_OF(commands); i++)
        if (!bench_time(bench, run_command, commands[i], err, "command %s %dx%d, whole process",
                        commands[i][1], size->width, size->height))
            return false;
    return true;
}

/* Their processes cannot be kept to our SMs, and starting CUDA takes most of their time. */
bool bench_commands(Bench *bench, Error *err)
{
    const bool asked_for = bench->options->all_sizes || bench->options->only;
    return !asked_for || bench->device.partition ||
           bench_each_size(bench, time_commands, NULL, err);
}
