#include "base/clock.h"
#include "drivers/synthetic.h"

#include <stdlib.h>

enum { REPLAY_PERIOD_NS = NS_PER_S / 30 };

typedef struct SyntheticDriver {
    Driver driver;
    SyntheticSettings settings;
    Synthetic *scene;
    int64_t start_ns;              /* when frame 0 was ready */
    uint64_t next;                 /* the first frame neither given nor missed */
    const SyntheticFrame *current; /* `next`, drawn and waiting for its time; or NULL */
    SyntheticFrame frames[];       /* the loop, or just one */
} SyntheticDriver;

static const SyntheticFrame *draw(SyntheticDriver *self, uint64_t frame)
{
    if (self->settings.loop == 0) synthetic_render(self->scene, frame, self->frames);
    if (self->settings.loop <= 1) return self->frames;
    const uint64_t last = (uint64_t)self->settings.loop - 1, phase = frame % (2 * last);
    return &self->frames[phase <= last ? phase : 2 * last - phase];
}

/* Like a real camera, it does not wait for a slow pipeline. Returns how many frames went by. */
static unsigned skip_to_now(SyntheticDriver *self)
{
    if (self->next == 0) return 0;
    const double seconds = (double)(clock_now_ns() - self->start_ns) / NS_PER_S;
    uint64_t now = (uint64_t)(seconds * self->settings.fps);
    if (self->settings.frames && now >= (uint64_t)self->settings.frames)
        now = (uint64_t)self->settings.frames - 1;
    const unsigned missed = now > self->next ? (unsigned)(now - self->next) : 0;
    self->next += missed;
    return missed;
}

/* False if the time has still not come. */
static bool wait_until_due(SyntheticDriver *self)
{
    const int64_t now = clock_now_ns(), patience = now + CAPTURE_PATIENCE_MS * NS_PER_MS;
    if (self->next == 0) self->start_ns = now;
    const int64_t due =
        self->start_ns + (int64_t)((double)self->next * NS_PER_S / self->settings.fps);
    clock_sleep_until(due < patience ? due : patience);
    return due <= patience;
}

static RawImage as_raw(const Image *grey)
{
    return (RawImage){.encoding = ENCODING_GREY,
                      .width = grey->width,
                      .height = grey->height,
                      .planes = {grey->data},
                      .strides = {grey->pitch},
                      .bits = 8};
}

static CaptureStatus next(Driver *driver, Capture *capture, Error *err)
{
    (void)err;
    SyntheticDriver *self = (SyntheticDriver *)driver;
    *capture = (Capture){.image_count = 2, .pinned = true};
    if (self->settings.frames && self->next >= (uint64_t)self->settings.frames) return CAPTURE_END;
    if (!self->current) {
        capture->times.missed = skip_to_now(self);
        self->current = draw(self, self->next);
    }
    if (self->settings.fps > 0 && !wait_until_due(self)) return CAPTURE_WAITING;
    capture->images[0] = as_raw(&self->current->left);
    capture->images[1] = as_raw(&self->current->right);
    capture->times.capture_ns = capture->times.source_ns = clock_now_ns();
    if (self->settings.fps == 0) /* a replay, whose times must not depend on the machine */
        capture->times.source_ns = (int64_t)self->next * REPLAY_PERIOD_NS;
    self->next++;
    return CAPTURE_FRAME;
}

const SyntheticFrame *synthetic_captured(const Driver *driver)
{
    return ((const SyntheticDriver *)driver)->current;
}

static void release(Driver *driver) { ((SyntheticDriver *)driver)->current = NULL; }

static void close_driver(Driver *driver)
{
    synthetic_free(((SyntheticDriver *)driver)->scene);
    free(driver);
}

static bool alloc_image(const SyntheticRig *rig, PinnedMemory memory, bool wanted,
                        SaccadeFormat format, Image *image, Error *err)
{
    *image = image_describe(rig->width, rig->height, format);
    if (wanted) image->data = memory.alloc(memory.owner, image_bytes(image), err);
    return !wanted || image->data;
}

static bool prepare_frames(SyntheticDriver *self, int count, PinnedMemory memory, Error *err)
{
    const SyntheticSettings *settings = &self->settings;
    const SyntheticRig *rig = &settings->rig;
    for (int i = 0; i < count; i++) {
        SyntheticFrame *frame = &self->frames[i];
        if (!alloc_image(rig, memory, true, SACCADE_GREY8, &frame->left, err) ||
            !alloc_image(rig, memory, settings->right, SACCADE_GREY8, &frame->right, err) ||
            !alloc_image(rig, memory, settings->color, SACCADE_RGB8, &frame->color, err) ||
            !alloc_image(rig, memory, settings->depth, SACCADE_DEPTH, &frame->depth, err))
            return false;
        if (settings->loop) synthetic_render(self->scene, (uint64_t)i, frame);
    }
    return true;
}

Driver *synthetic_driver(const SyntheticSettings *settings, PinnedMemory memory, Error *err)
{
    const int count = settings->loop ? settings->loop : 1;
    SyntheticDriver *self = calloc(1, sizeof *self + (size_t)count * sizeof self->frames[0]);
    if (!self) {
        error_runtime(err, "out of memory for the synthetic camera");
        return NULL;
    }
    self->driver = (Driver){next, release, close_driver};
    self->settings = *settings;
    self->scene = synthetic_create(&settings->rig, err);
    if (self->scene && prepare_frames(self, count, memory, err)) return &self->driver;
    close_driver(&self->driver);
    return NULL;
}
