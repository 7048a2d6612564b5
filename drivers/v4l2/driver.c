#include "base/clock.h"
#include "drivers/frame_clock.h"
#include "drivers/image_file.h"
#include "drivers/live.h"
#include "drivers/v4l2/identity.h"
#include "drivers/v4l2/queue.h"

#include <poll.h>
#include <stdlib.h>

enum {
    NO_BUFFER = -1,
    STARTUP_MS = 3000,
    EXPOSURE_MS = 1000,     /* a frame may be stamped this long before its buffer was queued */
    ROW_SLACK = 256,        /* room for a driver's padding */
    BUFFER_SLACK = 1 << 18, /* and for whole pages */
};

typedef struct V4l2 {
    Live live;
    V4l2Settings settings;
    /* For the camera to write into; or, for MJPEG, the decoder. */
    uint8_t *pinned;
    size_t pinned_bytes;

    Identity identity;
    Camera camera;
    Queue queue;
    RawImage shape; /* of each frame, but for its planes */
    int held;       /* the last frame's buffer, which goes back with the next read */
    FrameClock clock;
    Filled previous; /* its index is NO_BUFFER before a connection's first frame */
} V4l2;

static bool describe_samples(V4l2 *self, Error *err)
{
    const V4l2Settings *settings = &self->settings;
    const V4l2Format *format = self->camera.format;
    RawImage *shape = &self->shape;
    if (format->bits == 8 || encoding_holds_pair(format->encoding))
        return (settings->bits == 0 && settings->shift == V4L2_USUAL_SHIFT) ||
               error_input(err, "`bits` and `shift` are for 16-bit words, which %s does not have",
                           format->name);
    if (settings->bits) shape->bits = settings->bits;
    shape->shift = self->camera.tegra ? 16 - shape->bits : 0;
    if (settings->shift != V4L2_USUAL_SHIFT) shape->shift = settings->shift;
    return true;
}

static bool describe_frames(V4l2 *self, Error *err)
{
    const struct v4l2_pix_format_mplane *pixels = &self->camera.pixels;
    const int matrix =
        pixels->ycbcr_enc ? pixels->ycbcr_enc : V4L2_MAP_YCBCR_ENC_DEFAULT(pixels->colorspace);
    const int range = pixels->quantization
                          ? pixels->quantization
                          : V4L2_MAP_QUANTIZATION_DEFAULT(false, pixels->colorspace, matrix);
    RawImage *shape = &self->shape;
    *shape = (RawImage){
        .encoding = self->camera.format->encoding,
        .width = self->settings.width,
        .height = self->settings.height,
        .bits = self->camera.format->bits,
        .matrix = matrix == V4L2_YCBCR_ENC_601 || matrix == V4L2_YCBCR_ENC_XV601 ? MATRIX_BT601
                                                                                 : MATRIX_BT709,
        .full_range = range == V4L2_QUANTIZATION_FULL_RANGE,
    };
    for (int i = 0; i < raw_plane_count(shape); i++) {
        /* Planes that share a buffer scale their stride from the first one's. */
        const RawPlane plane = raw_plane(shape, i);
        shape->strides[i] = i < pixels->num_planes
                                ? pixels->plane_fmt[i].bytesperline
                                : shape->strides[0] * (size_t)plane.unit_bytes >> plane.x_shift;
        /* Some USB drivers leave it 0 for formats that they do not know. */
        if (shape->strides[i] == 0) shape->strides[i] = raw_row_bytes(shape, i);
    }
    return describe_samples(self, err);
}

static bool connect_camera(Live *live, Error *err)
{
    V4l2 *self = (V4l2 *)live;
    self->previous.index = NO_BUFFER;
    self->live.period_ns = self->settings.fps > 0 ? (int64_t)(NS_PER_S / self->settings.fps) : 0;
    if (!identity_open(&self->identity, &self->camera, self->settings.device, err) ||
        !camera_set_mode(&self->camera, &self->settings, err) || !describe_frames(self, err))
        return false;
    const bool in_place = self->settings.zero_copy && !camera_format_is_jpeg(self->camera.format);
    if (!queue_start(&self->queue, &self->camera, in_place ? self->pinned : NULL,
                     self->pinned_bytes, err))
        return false;
    identity_remember(&self->identity, &self->camera);
    return true;
}

static void disconnect_camera(Live *live)
{
    V4l2 *self = (V4l2 *)live;
    queue_stop(&self->queue);
    camera_close(&self->camera);
    self->held = NO_BUFFER;
}

/* Frames that the camera took since the previous one, and that never reached a buffer. */
static unsigned count_skipped(V4l2 *self, const Filled *filled)
{
    const Filled previous = self->previous;
    self->previous = *filled;
    if (previous.index == NO_BUFFER) return 0;
    const int32_t step = (int32_t)(filled->sequence - previous.sequence);
    const unsigned by_number = step > 1 ? (unsigned)step - 1 : 0;
    /* Tegra numbers buffers rather than frames, so there only the stamps show a gap. */
    const int64_t gap_ns = filled->stamp_ns - previous.stamp_ns;
    if (!self->camera.tegra || gap_ns <= 0 || previous.stamp_ns == 0) return by_number;
    if (self->settings.fps == 0 && (self->live.period_ns == 0 || gap_ns < self->live.period_ns))
        self->live.period_ns = gap_ns;
    const int64_t by_time = (gap_ns + self->live.period_ns / 2) / self->live.period_ns - 1;
    return by_time > by_number ? (unsigned)by_time : by_number;
}

/* False if the frame was cut short. */
static bool find_planes(const V4l2 *self, const Filled *filled, RawImage *image)
{
    *image = self->shape;
    size_t offset = 0;
    for (int i = 0, part = 0; i < raw_plane_count(image); i++) {
        if (i < self->camera.pixels.num_planes) part = i, offset = 0;
        const size_t rows = (size_t)raw_rows(image, i);
        if (offset + (rows - 1) * image->strides[i] + raw_row_bytes(image, i) > filled->sizes[part])
            return false;
        image->planes[i] = filled->planes[part] + offset;
        offset += rows * image->strides[i];
    }
    return true;
}

static bool is_whole(const V4l2 *self, const Filled *filled)
{
    RawImage image;
    if (filled->flagged_bad) return false;
    return camera_format_is_jpeg(self->camera.format) ? filled->sizes[0] > 0
                                                      : find_planes(self, filled, &image);
}

/* Takes every frame that is ready, and keeps the newest whole one. Since the last time, the camera
 * has had `room` buffers to fill. */
static CaptureStatus take_newest(V4l2 *self, int room, Filled *newest, CaptureTimes *times,
                                 Error *err)
{
    newest->index = NO_BUFFER;
    int taken = 0;
    for (; taken < self->queue.count; taken++) {
        Filled filled;
        const CaptureStatus status = queue_take(&self->queue, &filled, err);
        if (status == CAPTURE_LOST) return status;
        if (status == CAPTURE_WAITING) break;
        times->missed += count_skipped(self, &filled);
        int spare = filled.index;
        if (is_whole(self, &filled)) {
            spare = newest->index;
            *newest = filled;
            times->missed += spare != NO_BUFFER;
        } else {
            times->damaged++;
        }
        if (spare != NO_BUFFER && !queue_give_back(&self->queue, spare, err)) return CAPTURE_LOST;
    }
    if (newest->index == NO_BUFFER) return CAPTURE_WAITING;
    if (taken < room) return CAPTURE_FRAME;
    /* The camera had run out of buffers, so even the newest may be long past. */
    times->missed++;
    return queue_give_back(&self->queue, newest->index, err) ? CAPTURE_WAITING : CAPTURE_LOST;
}

static CaptureStatus decode(V4l2 *self, const Filled *filled, Capture *capture, Error *err)
{
    ImageFile file = {.luma_only = !self->settings.color,
                      .pixels = self->pinned,
                      .capacity = self->pinned_bytes,
                      .borrowed = true};
    Error damage;
    const bool whole =
        image_file_decode_jpeg(&file, filled->planes[0], filled->sizes[0], &damage) &&
        file.image.width == self->shape.width && file.image.height == self->shape.height;
    capture->images[0] = file.image;
    capture->pinned = true;
    capture->times.damaged += !whole;
    if (!queue_give_back(&self->queue, filled->index, err)) return CAPTURE_LOST;
    return whole ? CAPTURE_FRAME : CAPTURE_WAITING;
}

static int64_t capture_time(V4l2 *self, const Filled *filled)
{
    const int64_t offset_ns = self->camera.tegra ? tegra_clock_offset_ns() : 0;
    return frame_clock_capture(&self->clock, filled->stamp_ns + offset_ns,
                               filled->queued_ns - EXPOSURE_MS * NS_PER_MS, clock_now_ns());
}

static CaptureStatus read_frame(Live *live, Capture *capture, Error *err)
{
    V4l2 *self = (V4l2 *)live;
    const int held = self->held, room = self->queue.count - (held != NO_BUFFER);
    self->held = NO_BUFFER;
    if (held != NO_BUFFER && !queue_give_back(&self->queue, held, err)) return CAPTURE_LOST;
    struct pollfd camera = {.fd = self->camera.fd, .events = POLLIN};
    const int ready = poll(&camera, 1, CAPTURE_PATIENCE_MS);
    if (ready == 0 || (ready < 0 && errno == EINTR)) return CAPTURE_WAITING;
    if (ready < 0) {
        camera_refused("wait for a frame", err);
        return CAPTURE_LOST;
    }
    Filled newest;
    const CaptureStatus status = take_newest(self, room, &newest, &capture->times, err);
    if (status == CAPTURE_WAITING && camera.revents & (POLLERR | POLLHUP)) {
        error_runtime(err, "the driver stopped the stream");
        return CAPTURE_LOST;
    }
    if (status != CAPTURE_FRAME) return status;

    capture->image_count = 1;
    capture->times.capture_ns = capture->times.source_ns = capture_time(self, &newest);
    if (camera_format_is_jpeg(self->camera.format)) return decode(self, &newest, capture, err);
    find_planes(self, &newest, &capture->images[0]);
    capture->pinned = self->queue.pinned;
    self->held = newest.index;
    return CAPTURE_FRAME;
}

/* The buffer goes back in next(), which can report it if that fails. */
static void release(Driver *driver) { (void)driver; }

static void close_driver(Driver *driver)
{
    disconnect_camera((Live *)driver);
    free(driver);
}

static size_t pinned_bytes_for(const V4l2Settings *settings)
{
    const bool jpeg = settings->format && camera_format_is_jpeg(settings->format);
    const size_t row = (size_t)settings->width * (size_t)v4l2_pixel_bytes(settings->format);
    const size_t frame = (row + ROW_SLACK) * (size_t)settings->height + BUFFER_SLACK;
    if (settings->zero_copy && !jpeg) return QUEUE_BUFFERS * frame;
    return jpeg || !settings->format ? frame : 0;
}

Driver *v4l2_driver(const V4l2Settings *settings, PinnedMemory memory, Error *err)
{
    static const LiveMethods methods = {connect_camera, read_frame, disconnect_camera};
    const size_t pinned_bytes = pinned_bytes_for(settings);
    uint8_t *pinned = pinned_bytes ? memory.alloc(memory.owner, pinned_bytes, err) : NULL;
    if (pinned_bytes && !pinned) return NULL;
    V4l2 *self = malloc(sizeof *self);
    if (!self) {
        error_runtime(err, "out of memory for a camera");
        return NULL;
    }
    *self = (V4l2){.live = {.driver = {live_next, release, close_driver},
                            .methods = &methods,
                            .name = settings->device,
                            .timeout_ns = (int64_t)(settings->timeout * NS_PER_S),
                            .startup_ns = STARTUP_MS * NS_PER_MS},
                   .settings = *settings,
                   .pinned = pinned,
                   .pinned_bytes = pinned_bytes,
                   .camera.fd = -1,
                   .held = NO_BUFFER};
    return &self->live.driver;
}
