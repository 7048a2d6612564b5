#include "base/clock.h"
#include "cli/command.h"
#include "cli/describe.h"
#include "cli/interrupt.h"
#include "cli/reading.h"

#include <limits.h>
#include <stdio.h>
#include <zlib.h>

typedef struct Flags {
    int frames;
    double timeout;
    bool checksum;
} Flags;

static const Key flags[] = {
    KEY(Flags, frames, KEY_INT, NULL, "Stop after this many frames", .min = 1, .max = INT_MAX),
    KEY(Flags, timeout, KEY_REAL, NULL, "Fail if no frame comes for this long", .min = 0.001,
        .max = 1e6, .unit = "s"),
    KEY(Flags, checksum, KEY_BOOL, "false", "Add a CRC-32 of each result, for comparing runs"),
    {0},
};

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

static bool echo(const Arguments *arguments, Error *err)
{
    const Flags *given = arguments->flags;
    SaccadeReader *reader = NULL;
    bool going =
        open_address(&reader, arguments->operands.items[0], 0, err) && catch_interrupts(err);
    for (int64_t printed = 0; going && (!given->frames || printed < given->frames); printed++) {
        const SaccadeFrame *frame = NULL;
        const int result = await_frame(reader, &frame, (Patience){.seconds = given->timeout});
        if (result == -ENODATA || result == -EINTR) break;
        going = result == 0 ? print_frame(frame, given, err) : reader_error(result, err);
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
