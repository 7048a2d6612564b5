#include "drivers/gstreamer/connection.h"

#include "base/clock.h"
#include "base/log.h"
#include "drivers/gstreamer/message.h"

#include <string.h>

enum {
    KEY_FRAME_MS = 120000, /* for a first frame, while data keeps coming */
    HANDSHAKE_MS = 500,    /* an RTSP server that is there answers sooner, so try afresh */
    REDIAL_MS = 1000,      /* between tries at any other server */
    ANSWER_MS = 3000,      /* after which a source that has given nothing counts as lost */
    STOP_MS = 1000,        /* after which the next try no longer waits for the last to stop */
    CLOSE_MS = 5000,       /* nor does the end of the run */
};

static void show_warning(Connection *self, GstMessage *message)
{
    Error warning;
    message_describe(message, &warning);
    if (strcmp(warning.text, self->warning.text) != 0) log_note("GStreamer: %s", warning.text);
    self->warning = warning;
}

/* TCP's own retries soon grow seconds apart, and would keep a returning camera waiting. */
static void note_progress(Connection *self, GstMessage *message)
{
    const Progress progress = message_progress(message);
    if (progress == PROGRESS_NONE || self->attempt.flowing) return;
    self->attempt.handshaking = progress == PROGRESS_HANDSHAKE;
    const int allowed_ms = self->attempt.handshaking ? HANDSHAKE_MS : CONNECTION_STARTUP_MS;
    self->live->deadline_ns = clock_now_ns() + allowed_ms * NS_PER_MS + self->live->timeout_ns;
}

/* Every message is taken, or they would pile up. */
static void read_bus(Connection *self)
{
    Attempt *attempt = &self->attempt;
    GstBus *bus = GST_ELEMENT_BUS(attempt->player->launch.pipeline);
    for (GstMessage *message; (message = gst_bus_pop(bus)); gst_message_unref(message)) {
        const GstMessageType type = GST_MESSAGE_TYPE(message);
        if (type == GST_MESSAGE_ERROR && !attempt->fault.kind)
            message_describe(message, &attempt->fault);
        if (type == GST_MESSAGE_WARNING) show_warning(self, message);
        if (type == GST_MESSAGE_PROGRESS) note_progress(self, message);
        if (type == GST_MESSAGE_EOS) attempt->ended = true;
    }
}

bool connection_start(Connection *self, Error *err)
{
    /* The last one may still hold a camera, which a second could upset. */
    const bool is_early = clock_now_ns() < self->stopped_ns + STOP_MS * NS_PER_MS;
    const int stuck = leftovers_wait(&self->leftovers, is_early ? CAPTURE_PATIENCE_MS : 0);
    if (stuck && is_early) return error_runtime(err, "the pipeline is slow to stop");
    if (stuck == MAX_LEFTOVERS)
        return error_runtime(err, "%d runs of the pipeline are stuck, and the next waits for one",
                             stuck);
    self->attempt = (Attempt){.player = player_start(self->settings, err),
                              .redial_ns = clock_now_ns() + REDIAL_MS * NS_PER_MS};
    return self->attempt.player != NULL;
}

static void stop_player(Connection *self, Player **player)
{
    if (*player) player_stop(*player, &self->leftovers);
    *player = NULL;
}

void connection_stop(Connection *self)
{
    const Attempt *attempt = &self->attempt;
    if (attempt->player) {
        self->stopped_ns = clock_now_ns();
        self->dials_alone = attempt->rival && (attempt->ended || attempt->fault.kind);
    }
    stop_player(self, &self->attempt.player);
    stop_player(self, &self->attempt.rival);
}

/* A server that is slow to answer needs a patient try, and a host that was off needs a fresh one,
 * as TCP's own retries soon grow seconds apart. So both run, and the first to hear from it wins. */
static void redial(Connection *self)
{
    Attempt *attempt = &self->attempt;
    Player *first = attempt->player;
    if (attempt->rival && attempt->rival->inflow.heard && !first->inflow.heard) {
        attempt->player = attempt->rival;
        attempt->rival = first;
        self->live->deadline_ns = clock_now_ns() + self->live->startup_ns + self->live->timeout_ns;
    }
    const bool heard = attempt->player->inflow.heard;
    if (!heard && clock_now_ns() < attempt->redial_ns) return;
    stop_player(self, &attempt->rival);
    attempt->redial_ns = clock_now_ns() + REDIAL_MS * NS_PER_MS;
    /* If it cannot be started, the first try still stands. */
    if (!heard && leftovers_wait(&self->leftovers, 0) + 2 <= MAX_LEFTOVERS)
        attempt->rival = player_start(self->settings, &(Error){0});
}

/* While no source has given anything. */
static CaptureStatus await_data(Connection *self, Error *err)
{
    Live *live = self->live;
    const Player *player = self->attempt.player;
    const int64_t now_ns = clock_now_ns();
    const bool is_late = now_ns > player->started_ns + ANSWER_MS * NS_PER_MS;
    if (player->launch.can_wait) {
        /* It is a pipe without a writer, whose data a second reader would steal. */
        live->deadline_ns = now_ns + live->startup_ns;
        error_runtime(err, "the file gives no data");
    } else if (player->launch.dialler || self->attempt.handshaking) {
        error_runtime(err, "the server does not answer");
        if (now_ns > live->deadline_ns) return CAPTURE_LOST;
    } else {
        return CAPTURE_WAITING;
    }
    if (is_late) live_report(live, err);
    return CAPTURE_WAITING;
}

/* Starting again would not bring it any sooner, and might miss it. */
static void await_key_frame(Connection *self)
{
    Live *live = self->live;
    const Inflow *inflow = &self->attempt.player->inflow;
    const int64_t first_ns = inflow->first_coded_ns, last_ns = inflow->last_coded_ns;
    const int64_t waited_ns = first_ns ? last_ns - first_ns : 0;
    if (waited_ns < live->timeout_ns || waited_ns > KEY_FRAME_MS * NS_PER_MS || inflow->segmented)
        return;
    live->deadline_ns = last_ns + live->timeout_ns;
    if (live->loss.kind == ERROR_NONE && waited_ns < live->startup_ns) return;
    Error cause;
    error_runtime(&cause,
                  "data comes, but no key frame yet: have the camera send one every second");
    live_report(live, &cause);
}

/* From the start, and whenever frames have stayed away for half the timeout. */
static void ask_for_key_frame(Connection *self)
{
    Attempt *attempt = &self->attempt;
    if (clock_now_ns() < attempt->key_request_ns) return;
    attempt->player->inflow.wants_key_frame = true;
    attempt->key_request_ns = clock_now_ns() + self->live->timeout_ns / 2;
}

static CaptureStatus explain_end(const Connection *self, Error *err)
{
    const Attempt *attempt = &self->attempt;
    if (attempt->fault.kind) {
        *err = attempt->fault;
        return CAPTURE_LOST;
    }
    /* A server that goes away looks like the end of a stream. */
    const bool has_an_end = !self->settings->live || attempt->player->launch.counted ||
                            (self->settings->ends_with_clip && attempt->player->is_download);
    if (attempt->flowing && has_an_end) return CAPTURE_END;
    error_runtime(err, "the stream ended%s", attempt->flowing ? "" : " without a frame");
    return CAPTURE_LOST;
}

CaptureStatus connection_take(Connection *self, Delivery *delivery, Error *err)
{
    Attempt *attempt = &self->attempt;
    if (self->settings->live && attempt->player->launch.dialler && !self->dials_alone) redial(self);
    if (self->settings->live) ask_for_key_frame(self);
    read_bus(self); /* first, so that a sample sent before the end is not overlooked */
    const bool over = attempt->ended || attempt->fault.kind;
    *delivery = mailbox_take(&attempt->player->mailbox, over ? 0 : CAPTURE_PATIENCE_MS);
    if (delivery->sample) {
        attempt->flowing = true;
        attempt->key_request_ns = clock_now_ns() + self->live->timeout_ns / 2;
        return CAPTURE_FRAME;
    }
    if (over) return explain_end(self, err);
    if (attempt->flowing || !self->settings->live) return CAPTURE_WAITING;
    if (!attempt->player->inflow.heard) return await_data(self, err);
    await_key_frame(self);
    return CAPTURE_WAITING;
}

void connection_close(Connection *self)
{
    if (leftovers_wait(&self->leftovers, CLOSE_MS))
        log_note("GStreamer: the pipeline does not stop, and is left behind");
    leftovers_abandon(&self->leftovers);
}
