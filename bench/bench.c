/* Runs the suites, times their calls and prints the figures. */
#include "bench/bench.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/spelling.h"
#include "base/text.h"

#include <jansson.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SAMPLES = 2001, MIN_SAMPLES = 3, NAME_LENGTH = 128 };

typedef struct Suite {
    const char *name;
    bool (*run)(Bench *bench, Error *err);
} Suite;

#define SUITE(name) {#name, bench_##name},
static const Suite suites[] = {FOR_EACH_SUITE(SUITE){0}};

static const double MIB = 1 << 20;

/* What a figure comes to for one pixel, which should not grow with the picture. */
static void print_for_a_pixel(double pixels, double value, const char *unit, double memory_mib)
{
    if (strcmp(unit, "ms") == 0) printf(" %9.3f ns/px", value * NS_PER_MS / pixels);
    if (strcmp(unit, "Hz") == 0) printf(" %9.3f ns/px", NS_PER_S / value / pixels);
    if (memory_mib > 0) printf(" %6.1f B/px", memory_mib * MIB / pixels);
}

static bool add_row(Bench *bench, const char *name, double value, const char *unit,
                    double memory_mib, Error *err)
{
    if (!bench->options->json) {
        printf("%-60s %10.*f %-4s", name, value < 100 ? 3 : 1, value, unit);
        if (memory_mib > 0) printf(" %8.1f MiB", memory_mib);
        if (bench->pixels && bench->options->all_sizes) {
            if (memory_mib == 0) printf("%13s", "");
            print_for_a_pixel(bench->pixels, value, unit, memory_mib);
        }
        putchar('\n');
        return fflush(stdout) == 0 || error_errno(err, "cannot write the output");
    }
    json_t *row = json_pack("{s:s, s:f, s:s, s:o*, s:o*}", "name", name, "value", value, "unit",
                            unit, "memory_mib", memory_mib > 0 ? json_real(memory_mib) : NULL,
                            "pixels", bench->pixels ? json_integer(bench->pixels) : NULL);
    return json_array_append_new(bench->rows, row) == 0 ||
           error_runtime(err, "cannot record %s", name);
}

#define FORMAT_NAME(text, format)                                                                  \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        vsnprintf(text, sizeof(text), format, arguments);                                          \
        va_end(arguments);                                                                         \
    } while (0)

bool bench_report(Bench *bench, double value, const char *unit, Error *err, const char *name, ...)
{
    char text[NAME_LENGTH];
    FORMAT_NAME(text, name);
    return add_row(bench, text, value, unit, (double)bench->other_bytes / MIB, err);
}

static int compare_times(const void *a, const void *b)
{
    const int64_t difference = *(const int64_t *)a - *(const int64_t *)b;
    return (difference > 0) - (difference < 0);
}

double bench_percentile_ms(int64_t *times_ns, int count, int percent)
{
    qsort(times_ns, (size_t)count, sizeof *times_ns, compare_times);
    const int rank = (count * percent + 99) / 100;
    return (double)times_ns[rank - 1] / NS_PER_MS;
}

bool bench_time(Bench *bench, BenchCall *enqueue, void *state, Error *err, const char *name, ...)
{
    char text[NAME_LENGTH];
    FORMAT_NAME(text, name);
    int64_t times_ns[MAX_SAMPLES];
    int count = 0;
    if (!enqueue(state, err) || !stream_wait(&bench->stream, err))
        return error_prefix(err, "%s", text);
    const int64_t end_ns = clock_now_ns() + bench->options->milliseconds * NS_PER_MS;
    while (count < MIN_SAMPLES || (count < MAX_SAMPLES && clock_now_ns() < end_ns)) {
        const int64_t start_ns = clock_now_ns();
        if (!enqueue(state, err) || !stream_wait(&bench->stream, err))
            return error_prefix(err, "%s", text);
        times_ns[count++] = clock_now_ns() - start_ns;
    }
    const double memory_mib = (double)(bench->stream.device_bytes - bench->input_bytes) / MIB;
    return add_row(bench, text, bench_percentile_ms(times_ns, count, 50), "ms", memory_mib, err);
}

bool bench_case(Bench *bench, BenchCase *run, const void *arguments, Error *err)
{
    bench->input_bytes = bench->other_bytes = 0;
    const bool done = device_bind(&bench->device, err) &&
                      stream_open(&bench->stream, &bench->device, 0, WAIT_SPIN, err) &&
                      run(bench, arguments, err);
    /* A case that ran a pipeline has left the thread bound to that pipeline's device. */
    const bool bound = device_bind(&bench->device, done ? err : &(Error){0});
    stream_close(&bench->stream);
    return done && bound;
}

bool bench_each_size(Bench *bench, BenchCase *run, const void *arguments, Error *err)
{
    static const int sizes[][2] = {{320, 240}, {641, 479}, {1280, 720}, {1920, 1080}, {3840, 2160}};
    bool done = true;
    for (int i = 0; done && i < COUNT_OF(sizes); i++) {
        if (!bench->options->all_sizes && sizes[i][0] != 1280) continue;
        bench->pixels = sizes[i][0] * sizes[i][1];
        done = bench_case(bench, run, &(BenchSize){sizes[i][0], sizes[i][1], arguments}, err);
    }
    bench->pixels = 0;
    return done;
}

static bool choose_suites(const char *only, bool chosen[], Error *err)
{
    char list[256];
    snprintf(list, sizeof list, "%s", only ? only : "");
    for (int i = 0; suites[i].name; i++) chosen[i] = !only;
    for (char *rest = only ? list : NULL; rest;) {
        Spelling spelling = {.given = strsep(&rest, ",")};
        int i = 0;
        while (suites[i].name && !text_same_word(suites[i].name, spelling.given))
            spelling_offer(&spelling, suites[i++].name);
        if (!suites[i].name)
            return error_input(err, "--only: there is no suite '%s'", spelling.given) ||
                   spelling_advise(&spelling, err);
        chosen[i] = true;
    }
    return true;
}

static bool print_json(const Bench *bench, Error *err)
{
    json_t *report = json_pack("{s:s, s:i, s:O}", "device", bench->device.name, "sms",
                               bench->device.sms, "figures", bench->rows);
    const bool printed =
        report && json_dumpf(report, stdout, JSON_INDENT(1) | JSON_REAL_PRECISION(5)) == 0;
    json_decref(report);
    return (printed && putchar('\n') != EOF) || error_errno(err, "cannot write the output");
}

static bool run_suites(Bench *bench, Error *err)
{
    const BenchOptions *options = bench->options;
    const Device *device = &bench->device;
    bool chosen[COUNT_OF(suites)] = {0};
    if (!choose_suites(options->only, chosen, err) ||
        !device_open(&bench->device, &options->device, err))
        return false;
    if (device->why_cpu) log_note("timing the CPU, since %s", device->why_cpu);
    if (!options->json)
        printf(device->sms ? "%s, %d SMs\n" : "%s, one thread for each operation\n", device->name,
               device->sms);
    for (int i = 0; suites[i].name; i++)
        if (chosen[i] && !suites[i].run(bench, err)) return false;
    return !options->json || print_json(bench, err);
}

bool bench_run(const BenchOptions *options, Error *err)
{
    Bench bench = {.options = options, .rows = json_array()};
    if (!bench.rows) return error_runtime(err, "out of memory");
    const bool done = run_suites(&bench, err);
    device_close(&bench.device);
    json_decref(bench.rows);
    return done;
}
