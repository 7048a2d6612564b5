#include "base/clock.h"
#include "cli/command.h"
#include "cli/describe.h"
#include "cli/interrupt.h"
#include "cli/reading.h"

#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

typedef struct Flags {
    bool json;
    int count;
    double interval;
} Flags;

static const Key flags[] = {
    KEY(Flags, json, KEY_BOOL, "false", "Print each report as one line of JSON"),
    KEY(Flags, count, KEY_INT, NULL,
        "Reports to print; by default one, or on a terminal a table that keeps updating", .min = 1,
        .max = INT_MAX),
    KEY(Flags, interval, KEY_REAL, "1", "Time between reports", .min = 0.25, .max = 3600,
        .unit = "s"),
    {0},
};

enum { MAX_PIPELINES = 64, PATIENCE_MS = 2000 };

typedef struct Entry {
    const char *name;
    const SaccadeFrame *status; /* or NULL, for the reason in `problem` */
    Error problem;
} Entry;

typedef struct Report {
    SaccadeName running[MAX_PIPELINES];
    Entry entries[MAX_PIPELINES];
    int count;
} Report;

/* Asks them all before it waits for any. */
static void fetch_statuses(Report *report)
{
    SaccadeReader *readers[MAX_PIPELINES] = {0};
    for (int i = 0; i < report->count; i++) {
        char address[2 * SACCADE_NAME_BYTES];
        snprintf(address, sizeof address, "%s/status", report->entries[i].name);
        (void)open_address(&readers[i], address, SACCADE_NEWEST, &report->entries[i].problem);
    }
    const int64_t deadline = clock_now_ns() + PATIENCE_MS * NS_PER_MS;
    for (int i = 0; i < report->count; i++) {
        if (!readers[i]) continue;
        Entry *entry = &report->entries[i];
        const int64_t left_ms = (deadline - clock_now_ns()) / NS_PER_MS;
        const int result = saccade_read(readers[i], &entry->status, left_ms > 0 ? (int)left_ms : 0);
        if (result < 0) reader_error(result, &entry->problem);
        saccade_close(readers[i]);
    }
}

static bool gather(Report *report, TextList named, Error *err)
{
    const int count =
        named.count ? named.count : saccade_list_pipelines(report->running, MAX_PIPELINES);
    if (count < 0) return reader_error(count, err);
    report->count = count;
    for (int i = 0; i < count; i++)
        report->entries[i] =
            (Entry){.name = named.count ? named.items[i] : report->running[i].text};
    fetch_statuses(report);
    return true;
}

static void print_table(const Report *report)
{
    if (report->count == 0) puts("No pipeline is running.");
    for (const Entry *entry = report->entries; entry < report->entries + report->count; entry++) {
        if (entry > report->entries) putchar('\n');
        if (!entry->status) {
            printf("%s: %s\n", entry->name, entry->problem.text);
            continue;
        }
        const SaccadeStageList status = saccade_stages(entry->status->messages);
        const int64_t seconds = status.header->uptime_ns / NS_PER_S;
        printf("%s on %s, up %" PRId64 ":%02d:%02d, %u reader(s)\n", entry->name,
               status.header->device, seconds / 3600, (int)(seconds / 60 % 60), (int)(seconds % 60),
               status.header->readers);
        print_stages(status.stages, (int)status.count, true);
    }
}

static json_t *report_json(const Report *report)
{
    json_t *pipelines = json_array();
    for (const Entry *entry = report->entries; entry < report->entries + report->count; entry++) {
        json_t *object = json_pack("{ss ss*}", "name", entry->name, "error",
                                   entry->status ? NULL : entry->problem.text);
        if (json_array_append_new(pipelines, object) != 0 ||
            (entry->status && !describe_status(object, saccade_stages(entry->status->messages)))) {
            json_decref(pipelines);
            return NULL;
        }
    }
    return json_pack("{so}", "pipelines", pipelines);
}

static bool print_report(const Report *report, bool json, bool redraw, Error *err)
{
    if (interrupted) return true;
    if (json) return print_json_line(report_json(report), err);
    if (redraw) fputs("\033[H\033[J", stdout);
    print_table(report);
    return fflush(stdout) == 0 || error_errno(err, "cannot write the output");
}

static bool top(const Arguments *arguments, Error *err)
{
    const Flags *given = arguments->flags;
    const bool redraw = !given->json && !given->count && isatty(STDOUT_FILENO);
    for (int i = 0; i < arguments->operands.count; i++)
        if (!check_pipeline_name(arguments->operands.items[i], err)) return false;
    Report *report = arena_alloc(arguments->arena, sizeof *report, err);
    if (!report || !catch_interrupts(err)) return false;
    for (int left = given->count; !interrupted;) {
        const int64_t next_ns = clock_now_ns() + (int64_t)(given->interval * NS_PER_S);
        if (!gather(report, arguments->operands, err)) return false;
        const bool printed = print_report(report, given->json, redraw, err);
        for (int i = 0; i < report->count; i++) saccade_release(report->entries[i].status);
        if (!printed) return false;
        if (!redraw && --left <= 0) break;
        if (!redraw && !given->json) putchar('\n');
        const int64_t pause_ms = (next_ns - clock_now_ns()) / NS_PER_MS;
        if (pause_ms > 0 && !interrupted) poll(NULL, 0, (int)pause_ms);
    }
    /* A script can ask after a pipeline by name, and go by the exit status. */
    for (int i = 0; !interrupted && i < arguments->operands.count; i++)
        if (report->entries[i].problem.kind != ERROR_NONE) {
            *err = report->entries[i].problem;
            return false;
        }
    return true;
}

const Command top_command = {
    .name = "top",
    .operands = "[NAME...]",
    .max_operands = MAX_PIPELINES,
    .help = "Show each running pipeline's rates, latencies, drops and readers",
    .flags = flags,
    .flags_size = sizeof(Flags),
    .run = top,
};
