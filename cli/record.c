#include "base/clock.h"
#include "base/log.h"
#include "cli/command.h"
#include "cli/interrupt.h"
#include "cli/reading.h"
#include "cli/record/backlog.h"
#include "cli/record/choice.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct Flags {
    const char *output;
    int frames;
    double seconds;
    Compression compression;
    bool every_frame;
} Flags;

static const char *const compression_names[] = {"auto", "always", "never", NULL};

static const Key flags[] = {
    KEY(Flags, output, KEY_TEXT, NULL, "The folder to record in", .required = true),
    KEY(Flags, frames, KEY_INT, NULL, "Stop after this many frames", .min = 1, .max = INT_MAX),
    KEY(Flags, seconds, KEY_REAL, NULL, "Stop after this long", .min = 0.001, .max = 1e6,
        .unit = "s"),
    KEY(Flags, compression, KEY_CHOICE, "auto",
        "Saves a third of the space; auto skips it rather than drop frames",
        .choices = compression_names),
    KEY(Flags, every_frame, KEY_BOOL, "false", "Make a replay wait for the recording"),
    {0},
};

enum { PROGRESS_S = 10 };

typedef struct Session {
    const Flags *given;
    SaccadeReader *reader;
    Recording recording;
    Backlog *backlog;
    SaccadeStamp first;
    uint64_t last_frame, taken, dropped;
    double seconds; /* from the first frame to the last, by the camera's clock */
    int64_t progress_due_ns;
} Session;

/* Succeeds with no frame when it is time to stop. That includes the pipeline's end: after a restart
 * the cameras and their calibration could be others. */
static bool next_frame(const Session *session, const SaccadeFrame **frame, Error *err)
{
    enum { GRACE_S = 1 };
    const Flags *given = session->given;
    Patience patience = {.one_run_only = session->taken > 0};
    /* The time must run out even if the camera is lost, and so gives no later frame. */
    if (session->taken && given->seconds > 0 && !given->every_frame)
        patience.seconds = given->seconds - session->seconds + GRACE_S;
    const int result = await_frame(session->reader, frame, patience);
    if (result == -ECONNRESET || result == -ETIMEDOUT) log_note("%s; stopping", saccade_error());
    return result == 0 || result == -ENODATA || saccade_may_retry(result) ||
           reader_error(result, err);
}

static bool open_reader(Session *session, const char *address, Error *err)
{
    saccade_close(session->reader);
    return open_address(&session->reader, address, session->given->every_frame ? 0 : SACCADE_NEWEST,
                        err);
}

static bool no_frames(Error *err) { return error_runtime(err, "stopped before any frame came"); }

static const char *find_address(Session *session, const char *operand, Arena *arena, Error *err)
{
    if (strchr(operand, '/')) return operand;
    const char *status = arena_printf(arena, err, "%s/status", operand);
    const SaccadeFrame *frame = NULL;
    if (!status || !open_reader(session, status, err) || !next_frame(session, &frame, err))
        return NULL;
    if (!frame) {
        no_frames(err);
        return NULL;
    }
    const char *address =
        choose_recorded_topics(operand, saccade_stages(frame->messages), arena, err);
    saccade_release(frame);
    return address;
}

static bool begin(Session *session, const SaccadeFrame *frame, Error *err)
{
    SaccadeLayout layouts[2];
    if (frame->count > 2) return error_input(err, "a recording holds one topic, or a pair");
    for (size_t i = 0; i < frame->count; i++) {
        const char *topic = frame->messages[i].topic;
        layouts[i] = *frame->messages[i].layout;
        const SaccadeCamera *camera = &layouts[i].camera;
        if (!is_recordable(&layouts[i]))
            return error_input(err, "%s holds %s, but only a camera's images can be recorded",
                               topic, format_name(layouts[i].format));
        if (camera->width != layouts[0].camera.width || camera->height != layouts[0].camera.height)
            return error_input(err, "the two topics differ in size: record each on its own");
        log_note("recording %s as cam%zu%s", topic, i,
                 camera->lens == SACCADE_LENS_UNKNOWN ? ", without a calibration" : "");
    }
    if (frame->count == 1 && layouts[0].camera.rectified)
        log_note("that is one eye of a pair: to replay depth, publish and record both");
    session->first = frame->messages[0].stamp;
    session->progress_due_ns = clock_now_ns() + PROGRESS_S * NS_PER_S;
    if (!recording_begin(&session->recording, layouts, (int)frame->count, err)) return false;
    session->backlog = backlog_create(&session->recording, session->given->compression, err);
    return session->backlog != NULL;
}

/* False when it is time to stop. */
static bool take_frame(Session *session, const SaccadeFrame *frame)
{
    const Flags *given = session->given;
    const SaccadeStamp *stamp = &frame->messages[0].stamp;
    session->seconds = (double)(stamp->source_ns - session->first.source_ns) / NS_PER_S;
    if ((given->seconds > 0 && session->seconds >= given->seconds) ||
        !backlog_add(session->backlog, frame))
        return false;
    if (session->taken++) session->dropped += frame->skipped;
    session->last_frame = stamp->frame;
    if (clock_now_ns() >= session->progress_due_ns) {
        log_note("%" PRIu64 " frames, %" PRIu64 " dropped", session->taken, session->dropped);
        session->progress_due_ns += PROGRESS_S * NS_PER_S;
    }
    return session->taken != (uint64_t)given->frames;
}

static bool take_frames(Session *session, Error *err)
{
    bool sound = true;
    for (bool more = true; sound && more;) {
        const SaccadeFrame *frame = NULL;
        sound = next_frame(session, &frame, err);
        if (!frame) break;
        sound = session->backlog || begin(session, frame, err);
        more = sound && take_frame(session, frame);
        saccade_release(frame);
    }
    return sound && (session->taken || no_frames(err));
}

static void report(const Session *session)
{
    const Recording *recording = &session->recording;
    const uint64_t captured = session->last_frame - session->first.frame + 1;
    printf("%s holds %" PRIu64 " frames over %.1f s; %" PRIu64 " dropped by the recorder, %" PRIu64
           " by the camera or the pipeline\n",
           recording->folder, recording->frames,
           (double)(recording->last_ns - recording->first_ns) / NS_PER_S,
           session->dropped + session->taken - recording->frames,
           captured - session->taken - session->dropped);
}

static bool record(const Arguments *arguments, Error *err)
{
    Session session = {.given = arguments->flags};
    if (!catch_interrupts(err) || !ignore_broken_pipes(err) ||
        !recording_claim(&session.recording, session.given->output, err))
        return false;
    const char *address =
        find_address(&session, arguments->operands.items[0], arguments->arena, err);
    bool sound = address && open_reader(&session, address, err) && take_frames(&session, err);
    saccade_close(session.reader);
    if (session.backlog && !backlog_finish(session.backlog, err)) sound = false;
    Error later; /* the first failure is the one to tell */
    sound &= recording_close(&session.recording, sound ? err : &later);
    if (session.recording.frames) report(&session);
    return sound;
}

const Command record_command = {
    .name = "record",
    .operands = "NAME[/TOPIC[,TOPIC]] -o DIR",
    .min_operands = 1,
    .max_operands = 1,
    .help = "Save a running pipeline's camera frames, with their times and calibration",
    .flags = flags,
    .flags_size = sizeof(Flags),
    .run = record,
};
