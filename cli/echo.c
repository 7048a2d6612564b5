#include "base/clock.h"
#include "base/log.h"
#include "cli/command.h"
#include "cli/describe.h"

#include <limits.h>
#include <stdio.h>
#include <zlib.h>

typedef struct Flags {
    int count;
    double timeout;
    bool checksum;
} Flags;

static const Key flags[] = {
    KEY(Flags, count, KEY_INT, NULL, "Stop after this many frames", .min = 1, .max = INT_MAX),
    KEY(Flags, timeout, KEY_REAL, NULL, "Fail if no frame comes for this long", .min = 0.001,
        .max = 1e6, .unit = "s"),
    KEY(Flags, checksum, KEY_BOOL, "false", "Add a CRC-32 of each result, for comparing runs"),
    {0},
};

enum { TICK_MS = 100, PATIENCE_MS = 1000 };

/* Leaves out the unused end of a list, which holds whatever was there before. */
static unsigned long checksum(const SaccadeMessage *message)
{
    const SaccadeFeatureList features = saccade_features(message);
    const SaccadeMatchList matches = saccade_matches(message);
    if (features.keypoints)
        return crc32_z(crc32_z(0, (const Bytef *)features.keypoints,
                               features.count * sizeof *features.keypoints),
                       features.descriptors, features.count * features.descriptor_bytes);
    return crc32_z(0, message->data,
                   matches.header ? sizeof *matches.header + matches.count * sizeof *matches.matches
                                  : message->bytes);
}

static json_t *message_line(const SaccadeMessage *message, uint64_t skipped, int64_t read_ns,
                            bool with_checksum)
{
    const SaccadeStamp *stamp = &message->stamp;
    char crc[9];
    if (with_checksum) snprintf(crc, sizeof crc, "%08lx", checksum(message));
    json_t *line = json_pack("{ss sI sI sI sI sf sI ss*}", "topic", message->topic, "frame",
                             (json_int_t)stamp->frame, "capture_ns", (json_int_t)stamp->capture_ns,
                             "source_ns", (json_int_t)stamp->source_ns, "publish_ns",
                             (json_int_t)message->publish_ns, "age_ms",
                             (double)(read_ns - stamp->capture_ns) / NS_PER_MS, "skipped",
                             (json_int_t)skipped, "checksum", with_checksum ? crc : NULL);
    if (describe_message(line, message)) return line;
    json_decref(line);
    return NULL;
}

static bool print_frame(const SaccadeFrame *frame, const Flags *given, Error *err)
{
    const int64_t now = clock_now_ns();
    for (size_t i = 0; i < frame->count; i++)
        if (!print_json_line(
                message_line(&frame->messages[i], frame->skipped, now, given->checksum), err))
            return false;
    return true;
}

/* Succeeds with no frame at the end of the input, or when interrupted. */
static bool next_frame(SaccadeReader *reader, const Flags *given, const SaccadeFrame **frame,
                       Error *err)
{
    const int64_t start = clock_now_ns();
    for (bool told = false; !interrupted;) {
        const int result = saccade_read(reader, frame, TICK_MS);
        if (result == 0 || result == -ENODATA) break;
        const int64_t waited = clock_now_ns() - start;
        if (!saccade_may_retry(result) ||
            (given->timeout > 0 && (double)waited > given->timeout * NS_PER_S))
            return reader_error(result, err);
        if (result == -EINTR ||
            (result == -ETIMEDOUT && (told || waited < PATIENCE_MS * NS_PER_MS)))
            continue;
        log_note("%s; waiting", saccade_error());
        told = true;
    }
    return true;
}

static bool echo(const Arguments *arguments, Error *err)
{
    const Flags *given = arguments->flags;
    SaccadeReader *reader = NULL;
    bool going =
        open_address(&reader, arguments->operands.items[0], 0, err) && catch_interrupts(err);
    for (int64_t printed = 0; going && (!given->count || printed < given->count); printed++) {
        const SaccadeFrame *frame = NULL;
        going = next_frame(reader, given, &frame, err);
        if (!frame) break;
        going = print_frame(frame, given, err);
        saccade_release(frame);
    }
    saccade_close(reader);
    return going;
}

const Command echo_command = {
    .name = "echo",
    .operands = "NAME/TOPIC[,TOPIC...]",
    .min_operands = 1,
    .max_operands = 1,
    .help = "Print a line of JSON for each message of a running pipeline",
    .flags = flags,
    .flags_size = sizeof(Flags),
    .run = echo,
};
