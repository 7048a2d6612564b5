#include "pipeline/stages/push.h"

#include "base/clock.h"
#include "base/copy.h"
#include "base/limits.h"
#include "pipeline/stages/source.h"

#include <pthread.h>

static const char *const format_names[] = {"grey8", "grey16", "rgb8", "bgr8", "rgbx8", "bgrx8",
                                           "yuyv",  "uyvy",   "nv12", "z16",  NULL};
static const Encoding encodings[] = {ENCODING_GREY, ENCODING_GREY, ENCODING_RGB,  ENCODING_BGR,
                                     ENCODING_RGBX, ENCODING_BGRX, ENCODING_YUYV, ENCODING_UYVY,
                                     ENCODING_NV12, ENCODING_Z16};
enum { FORMAT_GREY16 = 1 };

/* Three captures go round: the program fills one, one waits, and the GPU reads the third. */
typedef struct Push {
    Source source;
    Size size;
    int format;
    bool pair, lossless;
    RawImage shape;

    Capture captures[3];
    Capture *filling, *waiting, *reading;
    pthread_mutex_t lock; /* of `waiting` and what follows */
    pthread_cond_t changed;
    bool has_frame, ended;
    unsigned replaced;
} Push;

static const Key keys[] = {
    KEY(Push, size, KEY_SIZE, NULL, "Size of each pushed image", .min = 1,
        .max = 2 * MAX_IMAGE_SIDE, .required = true),
    KEY(Push, format, KEY_CHOICE, "grey8", "Their pixels; YUV is BT.601 in limited range",
        .choices = format_names),
    KEY(Push, pair, KEY_BOOL, "false", "Each eye is pushed as an image of its own"),
    KEY(Push, lossless, KEY_BOOL, "false", "Make the program wait rather than drop a frame"),
    {0},
};

static bool plan(void *self, StageSetup *setup, Error *err)
{
    Push *push = self;
    push->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    push->changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    push->shape = (RawImage){.encoding = encodings[push->format],
                             .width = push->size.width,
                             .height = push->size.height,
                             .bits = push->format == FORMAT_GREY16 ? 16 : 8};
    setup->lossless = push->lossless;
    const SourceFrames frames = {.size = push->size,
                                 .two_images = push->pair,
                                 .depth = push->shape.encoding == ENCODING_Z16,
                                 .always_pinned = true};
    return source_plan(&push->source, setup, &frames, err);
}

static bool open_stage(void *self, StageSetup *setup, Stream *stream, Error *err)
{
    Push *push = self;
    const size_t bytes = raw_lay_out(&push->shape, NULL, IMAGE_ALIGN);
    for (Capture *each = push->captures; each < push->captures + COUNT_OF(push->captures); each++) {
        *each = (Capture){{push->shape, push->shape}, push->pair ? 2 : 1, .pinned = true};
        for (int eye = 0; eye < each->image_count; eye++) {
            const void *memory = stream_alloc_pinned(stream, bytes, err);
            if (!memory) return false;
            raw_lay_out(&each->images[eye], memory, IMAGE_ALIGN);
        }
    }
    push->filling = &push->captures[0];
    push->waiting = &push->captures[1];
    push->reading = &push->captures[2];
    return source_open(&push->source, setup, stream, err);
}

static void wait_for_change(Push *push)
{
    const struct timespec until = clock_timespec(clock_now_ns() + CAPTURE_PATIENCE_MS * NS_PER_MS);
    pthread_cond_clockwait(&push->changed, &push->lock, CLOCK_MONOTONIC, &until);
}

static void swap(Capture **a, Capture **b)
{
    Capture *first = *a;
    *a = *b;
    *b = first;
}

static CaptureStatus capture(void *self, CaptureTimes *times, Error *err)
{
    (void)err;
    Push *push = self;
    pthread_mutex_lock(&push->lock);
    if (!push->has_frame && !push->ended) wait_for_change(push);
    CaptureStatus status = push->ended ? CAPTURE_END : CAPTURE_WAITING;
    if (push->has_frame) {
        swap(&push->waiting, &push->reading);
        push->source.capture = *push->reading;
        *times = push->reading->times;
        times->missed = push->replaced;
        push->replaced = 0;
        push->has_frame = false;
        status = CAPTURE_FRAME;
    }
    pthread_mutex_unlock(&push->lock);
    pthread_cond_broadcast(&push->changed);
    return status;
}

static void copy_image(const RawImage *to, const char *from, size_t stride)
{
    for (int plane = 0; plane < raw_plane_count(to); plane++) {
        const size_t row_bytes = raw_row_bytes(to, plane);
        const size_t from_stride = stride ? stride : row_bytes;
        copy_rows_past_cache((void *)to->planes[plane], to->strides[plane], from, from_stride,
                             row_bytes, raw_rows(to, plane));
        from += from_stride * (size_t)raw_rows(to, plane);
    }
}

static bool fits(const Push *push, const SaccadePush *frame, Error *err)
{
    const size_t row_bytes = raw_row_bytes(&push->shape, raw_plane_count(&push->shape) - 1);
    if (push->ended) return error_input(err, "its input was ended before");
    if (!frame->pixels) return error_input(err, "the frame has no pixels");
    if (push->pair != (frame->right != NULL))
        return error_input(err, "'right' must be given exactly if the stage has 'pair: true'");
    return !frame->stride || frame->stride >= row_bytes ||
           error_input(err, "the stride is %zu, but a row takes %zu bytes", frame->stride,
                       row_bytes);
}

static bool has_room(Push *push)
{
    pthread_mutex_lock(&push->lock);
    if (push->has_frame) wait_for_change(push);
    const bool room = !push->has_frame;
    pthread_mutex_unlock(&push->lock);
    return room;
}

PushResult push_frame(void *stage, const SaccadePush *frame, Error *err)
{
    Push *push = stage;
    if (frame) {
        if (!fits(push, frame, err)) return PUSH_REFUSED;
        if (push->lossless && !has_room(push)) return PUSH_FULL;
        const int64_t capture_ns = frame->capture_ns ? frame->capture_ns : clock_now_ns();
        push->filling->times = (CaptureTimes){.capture_ns = capture_ns, .source_ns = capture_ns};
        copy_image(&push->filling->images[0], frame->pixels, frame->stride);
        if (frame->right) copy_image(&push->filling->images[1], frame->right, frame->stride);
    }
    pthread_mutex_lock(&push->lock);
    if (frame) {
        swap(&push->filling, &push->waiting);
        push->replaced += push->has_frame;
        push->has_frame = true;
    } else {
        push->ended = true;
    }
    pthread_mutex_unlock(&push->lock);
    pthread_cond_broadcast(&push->changed);
    return PUSH_DONE;
}

const StageType push_stage = {
    .name = "push",
    .help = "Frames from a program that embeds the pipeline, through saccade_pipeline_push()",
    .size = sizeof(Push),
    .keys = keys,
    .shared_keys = source_keys,
    .outputs = SOURCE_OUTPUTS,
    .plan = plan,
    .open = open_stage,
    .capture = capture,
    .process = source_process,
};
