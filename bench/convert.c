/* Camera frames to device images, and the convert stage's resizing. */
#include "cuda/convert/convert.h"
#include "base/random.h"
#include "bench/bench.h"
#include "cuda/resize/resize.h"

#include <stdlib.h>
#include <string.h>

typedef struct Recipe {
    Encoding encoding;
    int bits;
    SaccadeFormat format;
    bool unpinned, to_host;
} Recipe;

/* A camera's new frame is in no cache. So frames that the CPU reads are taken in turn from a large
 * ring of noise; or else small frames would seem cheaper for a pixel than large ones. */
enum { RING_BYTES = 256 << 20, FRAME_ALIGN = 4096 };

typedef struct Ring {
    uint32_t *noise;
    size_t used;
} Ring;

static const void *ring_next(Ring *ring, size_t bytes)
{
    if (ring->used + bytes > RING_BYTES) ring->used = 0;
    const char *frame = (const char *)ring->noise + ring->used;
    ring->used += (bytes / FRAME_ALIGN + 1) * FRAME_ALIGN;
    return frame;
}

typedef struct Job {
    Recipe recipe;
    Ring *ring;
} Job;

typedef struct Converting {
    Stream *stream;
    const Recipe *recipe;
    Convert *convert;
    RawImage frame;
    size_t frame_bytes;
    Ring *ring; /* NULL where the GPU reads the frame in place */
    ConvertOutput outputs[2];
    Image on_host;
} Converting;

static bool enqueue_convert(void *state, Error *err)
{
    Converting *it = state;
    if (it->ring) raw_lay_out(&it->frame, ring_next(it->ring, it->frame_bytes), 1);
    return it->stream->kernels->convert->run(it->convert, &it->frame, !it->recipe->unpinned,
                                             it->outputs, COUNT_OF(it->outputs), err) &&
           (!it->recipe->to_host ||
            stream_copy_image(it->stream, &it->on_host, &it->outputs[0].image, err));
}

static bool provide_frames(Converting *it, Ring *ring, Error *err)
{
    it->frame_bytes = raw_lay_out(&it->frame, NULL, 1);
    if (it->recipe->unpinned || it->stream->device->backend == BACKEND_CPU) {
        it->ring = ring;
        return true;
    }
    void *pinned = stream_alloc_pinned(it->stream, it->frame_bytes, err);
    if (pinned) raw_lay_out(&it->frame, memcpy(pinned, ring->noise, it->frame_bytes), 1);
    return pinned != NULL;
}

static bool time_convert(Bench *bench, const void *arguments, Error *err)
{
    const BenchSize *size = arguments;
    const Job *job = size->arguments;
    const Recipe *recipe = &job->recipe;
    Stream *stream = &bench->stream;
    Converting it = {stream, recipe,
                     .frame = {recipe->encoding, size->width, size->height, .bits = recipe->bits},
                     .on_host = image_describe(size->width, size->height, recipe->format)};
    if (!provide_frames(&it, job->ring, err)) return false;
    for (int eye = 0; eye <= (int)encoding_holds_pair(recipe->encoding); eye++) {
        it.outputs[eye].eye = eye;
        if (!stream_alloc_image(stream, &it.outputs[eye].image, size->width, size->height,
                                recipe->format, err))
            return false;
    }
    if (recipe->to_host && !bench_host_image(bench, &it.on_host, err)) return false;
    bench->input_bytes = stream->device_bytes;
    const ConvertSettings settings = {size->width, size->height,
                                      .always_pinned = !recipe->unpinned};
    it.convert = stream->kernels->convert->create(stream, &settings, err);
    return it.convert &&
           bench_time(bench, enqueue_convert, &it, err, "convert %dx%d, %d-bit %s to %s, %s to %s",
                      size->width, size->height, raw_bits(&it.frame),
                      encoding_name(recipe->encoding), format_name(recipe->format),
                      recipe->unpinned ? "unpinned" : "host", recipe->to_host ? "host" : "device");
}

static bool time_every_encoding(Bench *bench, Ring *ring, Error *err)
{
    static const Recipe others[] = {
        {ENCODING_YUYV, 8, SACCADE_GREY8, false, false},
        {ENCODING_YUYV, 8, SACCADE_GREY8, true, false},
        {ENCODING_NV12, 8, SACCADE_GREY8, false, false},
        {ENCODING_NV12, 8, SACCADE_GREY8, true, false},
        {ENCODING_GREY, 8, SACCADE_GREY8, true, false},
        {ENCODING_GREY, 10, SACCADE_GREY8, false, false},
        {ENCODING_GREY, 12, SACCADE_GREY16, false, false},
        {ENCODING_GREY, 16, SACCADE_GREY16, false, false},
        {ENCODING_RGB, 16, SACCADE_RGB8, false, false},
        {ENCODING_BAYER_RGGB, 10, SACCADE_GREY8, false, false},
        {ENCODING_BAYER_RGGB, 12, SACCADE_RGB8, false, false},
    };
    for (Encoding encoding = 0; encoding < ENCODING_COUNT; encoding++) {
        Recipe recipe = {encoding, .format = SACCADE_RGB8};
        if (encoding == ENCODING_GREY || encoding_holds_pair(encoding))
            recipe.format = SACCADE_GREY8;
        if (encoding == ENCODING_Z16) recipe.format = SACCADE_DEPTH16;
        if (!bench_each_size(bench, time_convert, &(Job){recipe, ring}, err)) return false;
    }
    for (int i = 0; i < COUNT_OF(others); i++)
        if (!bench_each_size(bench, time_convert, &(Job){others[i], ring}, err)) return false;
    return true;
}

static bool time_conversions(Bench *bench, Error *err)
{
    static const Recipe headline = {ENCODING_YUYV, 8, SACCADE_RGB8, .to_host = true};
    Ring ring = {.noise = malloc(RING_BYTES)};
    if (!ring.noise) return error_runtime(err, "out of memory for the frames to convert");
    uint64_t random = 1;
    for (size_t i = 0; i < RING_BYTES / sizeof *ring.noise; i++)
        ring.noise[i] = random_next(&random);
    const bool done = bench_each_size(bench, time_convert, &(Job){headline, &ring}, err) &&
                      (!bench->options->all_sizes || time_every_encoding(bench, &ring, err));
    free(ring.noise);
    return done;
}

typedef struct Change {
    const char *name;
    SaccadeFormat from, to;
    double scale;
    Flip flip;
} Change;

typedef struct Resizing {
    const ResizeKernels *kernels;
    Resize *resize;
    ResizeSettings settings;
} Resizing;

static bool enqueue_resize(void *state, Error *err)
{
    const Resizing *it = state;
    return it->kernels->run(it->resize, &it->settings.from, &it->settings.to, err);
}

static bool time_resize(Bench *bench, const void *arguments, Error *err)
{
    const BenchSize *size = arguments;
    const Change *change = size->arguments;
    Stream *stream = &bench->stream;
    Resizing it = {stream->kernels->resize, .settings.flip = change->flip};
    if (!stream_alloc_image(stream, &it.settings.from, size->width, size->height, change->from,
                            err) ||
        !stream_alloc_image(stream, &it.settings.to, (int)(size->width * change->scale),
                            (int)(size->height * change->scale), change->to, err))
        return false;
    bench->input_bytes = stream->device_bytes;
    it.resize = it.kernels->create(stream, &it.settings, err);
    return it.resize &&
           bench_time(bench, enqueue_resize, &it, err, "resize %dx%d %s %s", size->width,
                      size->height, format_name(change->from), change->name);
}

bool bench_convert(Bench *bench, Error *err)
{
    static const Change changes[] = {
        {"to half", SACCADE_GREY8, SACCADE_GREY8, 0.5, FLIP_NONE},
        {"to a tenth", SACCADE_GREY8, SACCADE_GREY8, 0.1, FLIP_NONE},
        {"to 1.5 times", SACCADE_GREY8, SACCADE_GREY8, 1.5, FLIP_NONE},
        {"upside down", SACCADE_GREY8, SACCADE_GREY8, 1, FLIP_BOTH},
        {"to grey8", SACCADE_GREY16, SACCADE_GREY8, 1, FLIP_NONE},
        {"to grey8", SACCADE_RGB8, SACCADE_GREY8, 1, FLIP_NONE},
        {"to half", SACCADE_RGB8, SACCADE_RGB8, 0.5, FLIP_NONE},
        {"to half", SACCADE_DEPTH, SACCADE_DEPTH, 0.5, FLIP_NONE},
    };
    if (!time_conversions(bench, err)) return false;
    for (int i = 0; i < (bench->options->all_sizes ? COUNT_OF(changes) : 1); i++)
        if (!bench_each_size(bench, time_resize, &changes[i], err)) return false;
    return true;
}
