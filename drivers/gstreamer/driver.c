#include "base/clock.h"
#include "drivers/frame_clock.h"
#include "drivers/gstreamer/connection.h"
#include "drivers/gstreamer/gaps.h"
#include "drivers/gstreamer/pixels.h"

#include <stdlib.h>

enum {
    MAX_PERIOD_S = 3600,
    MAX_DELAY_MS = 5000, /* from a plausible stamp until its frame arrives */
};

typedef struct Gstreamer {
    Live live;
    GstreamerSettings settings;
    Connection connection;
    Pixels pixels;
    FrameClock clock;
    Gaps gaps;
} Gstreamer;

static bool start_pipeline(Live *live, Error *err)
{
    Gstreamer *self = (Gstreamer *)live;
    self->gaps = (Gaps){0};
    return connection_start(&self->connection, err);
}

static void stop_pipeline(Live *live)
{
    Gstreamer *self = (Gstreamer *)live;
    pixels_free(&self->pixels);
    connection_stop(&self->connection);
}

static void stamp_frame(Gstreamer *self, const Delivery *delivery, CaptureTimes *times)
{
    const GstBuffer *buffer = gst_sample_get_buffer(delivery->sample);
    const GstSegment *segment = gst_sample_get_segment(delivery->sample);
    const GstClockTime running =
        segment && segment->format == GST_FORMAT_TIME
            ? gst_segment_to_running_time(segment, GST_FORMAT_TIME, GST_BUFFER_PTS(buffer))
            : GST_CLOCK_TIME_NONE;
    const bool known = GST_CLOCK_TIME_IS_VALID(running);
    if (!self->settings.live) {
        times->capture_ns = clock_now_ns();
        times->source_ns = known ? (int64_t)running : times->capture_ns;
        return;
    }
    GstElement *pipeline = self->connection.attempt.player->launch.pipeline;
    const GstClockTime stamp = known ? running + gst_element_get_base_time(pipeline) : 0;
    times->capture_ns = times->source_ns =
        frame_clock_capture(&self->clock, (int64_t)stamp,
                            delivery->arrival_ns - MAX_DELAY_MS * NS_PER_MS, delivery->arrival_ns);
    times->missed =
        gaps_before(&self->gaps, buffer, (int64_t)stamp, self->live.period_ns, delivery->replaced);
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
    capture->times.missed = delivery->replaced;
    if (!pixels_prepare(&self->pixels, gst_sample_get_caps(delivery->sample), err) ||
        !check_size(self, err))
        return CAPTURE_LOST;
    const GstVideoInfo *info = &self->pixels.info;
    const bool has_rate = info->fps_n > 0 && info->fps_d / info->fps_n < MAX_PERIOD_S;
    self->live.period_ns = has_rate ? info->fps_d * NS_PER_S / info->fps_n : 0;
    GstBuffer *buffer = gst_sample_get_buffer(delivery->sample);
    if (buffer) stamp_frame(self, delivery, &capture->times);
    if (!buffer || GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_CORRUPTED) ||
        !pixels_map(&self->pixels, buffer, &capture->images[0])) {
        capture->times.damaged = 1;
        return CAPTURE_WAITING;
    }
    capture->image_count = 1;
    return CAPTURE_FRAME;
}

static CaptureStatus read_frame(Live *live, Capture *capture, Error *err)
{
    Gstreamer *self = (Gstreamer *)live;
    Delivery delivery;
    CaptureStatus status = connection_take(&self->connection, &delivery, err);
    if (status != CAPTURE_FRAME) return status;
    status = unpack(self, &delivery, capture, err);
    gst_sample_unref(delivery.sample); /* the mapping keeps the buffer */
    return status;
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
    if (status == CAPTURE_WAITING && !self->connection.attempt.flowing &&
        clock_now_ns() > live->deadline_ns) {
        error_input(err, "no frame comes; after a tee, each branch needs a queue");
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
    connection_close(&self->connection);
    free(self);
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
               .startup_ns = CONNECTION_STARTUP_MS * NS_PER_MS};
    self->settings = *settings;
    self->connection = (Connection){.live = &self->live, .settings = &self->settings};
    return &self->live.driver;
}
