#include "base/clock.h"
#include "base/log.h"
#include "drivers/frame_clock.h"
#include "drivers/gstreamer/message.h"
#include "drivers/gstreamer/pixels.h"
#include "drivers/gstreamer/player.h"
#include "drivers/live.h"

#include <stdlib.h>
#include <string.h>

enum {
    STARTUP_MS = 10000, /* a decoder may have to wait that long for a key frame */
    HANDSHAKE_MS = 500, /* a server that is there answers sooner, so try afresh */
    STOP_MS = 5000,     /* after which a pipeline is left behind */
    MAX_PERIOD_S = 3600,
    MAX_DELAY_MS = 5000, /* from a plausible stamp until its frame arrives */
};

typedef struct Gstreamer {
    Live live;
    GstreamerSettings settings;
    Player player;
    Pixels pixels;
    FrameClock clock;
    bool flowing; /* this run of the pipeline has given a sample */
    bool ended;
    Error fault;   /* the first on the bus */
    Error warning; /* the last that was shown */
} Gstreamer;

static void show_warning(Gstreamer *self, GstMessage *message)
{
    Error warning;
    message_describe(message, &warning);
    if (strcmp(warning.text, self->warning.text) != 0) log_note("GStreamer: %s", warning.text);
    self->warning = warning;
}

/* TCP's own retries soon grow seconds apart, and would keep a returning camera waiting. */
static void note_progress(Gstreamer *self, GstMessage *message)
{
    const int allowed_ms = message_is_handshake(message) ? HANDSHAKE_MS : STARTUP_MS;
    if (!self->flowing)
        self->live.deadline_ns = clock_now_ns() + allowed_ms * NS_PER_MS + self->live.timeout_ns;
}

/* Every message is taken, or they would pile up. */
static void read_bus(Gstreamer *self)
{
    GstBus *bus = GST_ELEMENT_BUS(self->player.launch.pipeline);
    for (GstMessage *message; (message = gst_bus_pop(bus)); gst_message_unref(message)) {
        const GstMessageType type = GST_MESSAGE_TYPE(message);
        if (type == GST_MESSAGE_ERROR && !self->fault.kind) message_describe(message, &self->fault);
        if (type == GST_MESSAGE_WARNING) show_warning(self, message);
        if (type == GST_MESSAGE_PROGRESS) note_progress(self, message);
        if (type == GST_MESSAGE_EOS) self->ended = true;
    }
}

/* Says that we honour strides, which spares decoders and cameras a copy. */
static GstPadProbeReturn on_query(GstPad *pad, GstPadProbeInfo *probe, gpointer user)
{
    (void)pad, (void)user;
    GstQuery *query = GST_PAD_PROBE_INFO_QUERY(probe);
    GstCaps *caps = NULL;
    if (GST_QUERY_TYPE(query) == GST_QUERY_ALLOCATION)
        gst_query_parse_allocation(query, &caps, NULL);
    if (!caps || !gst_structure_has_name(gst_caps_get_structure(caps, 0), "video/x-raw"))
        return GST_PAD_PROBE_OK;
    gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);
    return GST_PAD_PROBE_HANDLED;
}

static void prepare_sink(Gstreamer *self)
{
    const GstreamerSettings *settings = &self->settings;
    GstAppSink *sink = self->player.launch.sink;
    g_autoptr(GstCaps) caps = gst_app_sink_get_caps(sink);
    if (!caps) caps = pixels_wanted(settings->width, settings->height);
    const gboolean keeps_time = settings->live ? self->player.launch.can_wait : settings->paced;
    g_object_set(sink, "caps", caps, "sync", keeps_time, "enable-last-sample", FALSE, NULL);
    g_autoptr(GstPad) pad = gst_element_get_static_pad(GST_ELEMENT(sink), "sink");
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, on_query, NULL, NULL);
}

static bool start_pipeline(Live *live, Error *err)
{
    Gstreamer *self = (Gstreamer *)live;
    Launch *launch = &self->player.launch;
    if (!player_wait(&self->player, CAPTURE_PATIENCE_MS))
        return error_runtime(err,
                             "the pipeline is stuck, and is started again once it has stopped");
    self->flowing = self->ended = false;
    self->fault.kind = ERROR_NONE;
    if (!launch_parse(launch, &self->settings, err)) return false;
    if (launch->lacking[0])
        return error_input(err,
                           "there is no element \"%s\": it comes with JetPack, in the package "
                           "nvidia-l4t-gstreamer",
                           launch->lacking);
    prepare_sink(self);
    g_autoptr(GstClock) clock =
        g_object_new(GST_TYPE_SYSTEM_CLOCK, "clock-type", GST_CLOCK_TYPE_MONOTONIC, NULL);
    gst_pipeline_use_clock(GST_PIPELINE(launch->pipeline), gst_object_ref_sink(clock));
    return player_start(&self->player, err);
}

static void stop_pipeline(Live *live)
{
    Gstreamer *self = (Gstreamer *)live;
    pixels_free(&self->pixels);
    player_stop(&self->player);
}

static void stamp_frame(Gstreamer *self, const Delivery *delivery, CaptureTimes *times)
{
    const GstClockTime presented = GST_BUFFER_PTS(gst_sample_get_buffer(delivery->sample));
    const GstSegment *segment = gst_sample_get_segment(delivery->sample);
    const GstClockTime running =
        segment && segment->format == GST_FORMAT_TIME
            ? gst_segment_to_running_time(segment, GST_FORMAT_TIME, presented)
            : GST_CLOCK_TIME_NONE;
    const bool known = GST_CLOCK_TIME_IS_VALID(running);
    if (!self->settings.live) {
        times->capture_ns = clock_now_ns();
        times->source_ns = known ? (int64_t)running : times->capture_ns;
        return;
    }
    const GstClockTime stamp =
        known ? running + gst_element_get_base_time(self->player.launch.pipeline) : 0;
    times->capture_ns = times->source_ns =
        frame_clock_capture(&self->clock, (int64_t)stamp,
                            delivery->arrival_ns - MAX_DELAY_MS * NS_PER_MS, delivery->arrival_ns);
}

static bool check_size(const Gstreamer *self, Error *err)
{
    const GstreamerSettings *settings = &self->settings;
    const RawImage *got = &self->pixels.shape;
    if (settings->width == 0 || (got->width == settings->width && got->height == settings->height))
        return true;
    return error_input(
        err, "the frames are %dx%d, not %dx%d: write `size: %dx%d`, or add `! videoscale`",
        got->width, got->height, settings->width, settings->height, got->width, got->height);
}

static CaptureStatus unpack(Gstreamer *self, const Delivery *delivery, Capture *capture, Error *err)
{
    self->flowing = true;
    capture->times.missed = delivery->replaced;
    if (!pixels_prepare(&self->pixels, gst_sample_get_caps(delivery->sample), err) ||
        !check_size(self, err))
        return CAPTURE_LOST;
    const GstVideoInfo *info = &self->pixels.info;
    const bool has_rate = info->fps_n > 0 && info->fps_d / info->fps_n < MAX_PERIOD_S;
    self->live.period_ns = has_rate ? info->fps_d * NS_PER_S / info->fps_n : 0;
    GstBuffer *buffer = gst_sample_get_buffer(delivery->sample);
    if (!buffer || GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_CORRUPTED) ||
        !pixels_map(&self->pixels, buffer, &capture->images[0])) {
        capture->times.damaged = 1;
        return CAPTURE_WAITING;
    }
    capture->image_count = 1;
    stamp_frame(self, delivery, &capture->times);
    return CAPTURE_FRAME;
}

static CaptureStatus read_frame(Live *live, Capture *capture, Error *err)
{
    Gstreamer *self = (Gstreamer *)live;
    read_bus(self); /* first, so that a sample sent before the end is not overlooked */
    const bool over = self->ended || self->fault.kind;
    const Delivery delivery = mailbox_take(&self->player.mailbox, over ? 0 : CAPTURE_PATIENCE_MS);
    if (delivery.sample) {
        const CaptureStatus status = unpack(self, &delivery, capture, err);
        gst_sample_unref(delivery.sample); /* the mapping keeps the buffer */
        return status;
    }
    if (!over) return CAPTURE_WAITING;
    if (self->fault.kind) {
        *err = self->fault;
        return CAPTURE_LOST;
    }
    /* A server that goes away looks like the end of a stream. */
    if (self->flowing && (!self->settings.live || self->player.launch.counted)) return CAPTURE_END;
    error_format(err, ERROR_RUNTIME, "the stream ended%s", self->flowing ? "" : " without a frame");
    return CAPTURE_LOST;
}

/* Files are played once: starting again would repeat their frames. */
static CaptureStatus next_of_clip(Driver *driver, Capture *capture, Error *err)
{
    Gstreamer *self = (Gstreamer *)driver;
    Live *live = &self->live;
    *capture = (Capture){0};
    if (!live->connected) {
        live->deadline_ns = clock_now_ns() + live->startup_ns + live->timeout_ns;
        live->connected = start_pipeline(live, err);
    }
    CaptureStatus status = live->connected ? read_frame(live, capture, err) : CAPTURE_LOST;
    if (status == CAPTURE_WAITING && !self->flowing && clock_now_ns() > live->deadline_ns) {
        error_format(err, ERROR_INPUT, "no frame comes; after a tee, each branch needs a queue");
        status = CAPTURE_LOST;
    }
    if (status != CAPTURE_LOST) return status;
    error_format_prefix(err, "%s", live->name)->kind = ERROR_INPUT;
    return CAPTURE_FAILED;
}

static void release(Driver *driver) { pixels_unmap(&((Gstreamer *)driver)->pixels); }

static void close_driver(Driver *driver)
{
    Gstreamer *self = (Gstreamer *)driver;
    stop_pipeline(&self->live);
    if (player_wait(&self->player, STOP_MS))
        free(self);
    else
        log_note("GStreamer: the pipeline does not stop, and is left behind");
}

Driver *gstreamer_driver(const GstreamerSettings *settings, Error *err)
{
    static const LiveMethods methods = {start_pipeline, read_frame, stop_pipeline};
    Gstreamer *self = calloc(1, sizeof *self);
    if (!self) {
        error_runtime(err, "out of memory for a GStreamer source");
        return NULL;
    }
    self->live =
        (Live){.driver = {settings->live ? live_next : next_of_clip, release, close_driver},
               .methods = &methods,
               .name = "GStreamer", /* its text may hold a password */
               .timeout_ns = (int64_t)(settings->timeout * NS_PER_S),
               .startup_ns = STARTUP_MS * NS_PER_MS};
    self->settings = *settings;
    mailbox_init(&self->player.mailbox, !settings->live && !settings->paced);
    return &self->live.driver;
}
