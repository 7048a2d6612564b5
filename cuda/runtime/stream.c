#include "cuda/runtime/runtime.h"

#include <stdlib.h>
#include <string.h>

typedef struct Cleanup {
    void (*release)(void *);
    void *object;
    struct Cleanup *next;
} Cleanup;

enum { CHAOS_MAX_DELAY_NS = 3000000 };

static const Runtime *runtime(const Stream *stream) { return stream->device->runtime; }

static Event *alloc_event(Stream *stream, WaitStyle wait, Error *err)
{
    Event *event = stream_alloc_host(stream, sizeof *event, err);
    return event && runtime(stream)->create_event(stream, event, wait, err) ? event : NULL;
}

/* Leaving a partition by accident would silently use, and time, the whole GPU. */
static bool keeps_to_partition(Stream *stream, Error *err)
{
    int count = 0;
    return stream_count_sms(stream, &count, err) &&
           (count <= stream->device->sms ||
            error_runtime(err, "work ran on %d SMs instead of %d", count, stream->device->sms));
}

bool stream_open(Stream *stream, const Device *device, int priority, WaitStyle wait, Error *err)
{
    *stream = (Stream){.device = device, .kernels = device->kernels};
    if (device->chaos_seed) stream->chaos_state = device->chaos_seed ^ (unsigned)(uintptr_t)stream;
    if (!runtime(stream)->create_stream(stream, priority, err)) return false;
    stream->idle = alloc_event(stream, wait, err);
    return stream->idle && (!device->partition || keeps_to_partition(stream, err));
}

void stream_close(Stream *stream)
{
    Error already_reported;
    if (stream->idle) stream_wait(stream, &already_reported);
    while (stream->cleanups) {
        Cleanup *last = stream->cleanups;
        stream->cleanups = last->next;
        last->release(last->object);
        free(last);
    }
    *stream = (Stream){0};
}

bool stream_own(Stream *stream, void (*release)(void *), void *object, Error *err)
{
    Cleanup *cleanup = malloc(sizeof *cleanup);
    if (!cleanup) {
        release(object);
        return error_runtime(err, "out of memory");
    }
    *cleanup = (Cleanup){release, object, stream->cleanups};
    stream->cleanups = cleanup;
    return true;
}

void *stream_alloc(Stream *stream, size_t bytes, Error *err)
{
    void *memory = runtime(stream)->alloc(stream, bytes ? bytes : 1, err);
    if (!memory) return NULL;
    stream->device_bytes += bytes;
    if (stream->device->chaos_seed &&
        !stream_fill(stream, memory, rand_r(&stream->chaos_state) & 0xff, bytes, err))
        return NULL;
    return memory;
}

bool stream_alloc_image(Stream *stream, Image *image, int width, int height, SaccadeFormat format,
                        Error *err)
{
    *image = image_describe(width, height, format);
    image->data = stream_alloc(stream, image_bytes(image), err);
    /* Kernels read the padding, and initcheck cannot know that they ignore it. */
    return image->data && stream_fill(stream, image->data, 0, image_bytes(image), err);
}

void *stream_alloc_copy(Stream *stream, const void *table, size_t bytes, Error *err)
{
    void *copy = stream_alloc(stream, bytes, err);
    return copy && stream_copy(stream, copy, table, bytes, err) && stream_wait(stream, err) ? copy
                                                                                            : NULL;
}

void *stream_alloc_pinned(Stream *stream, size_t bytes, Error *err)
{
    void *memory = runtime(stream)->alloc_pinned(stream, bytes ? bytes : 1, err);
    if (!memory) return NULL;
    stream->host_bytes += bytes;
    return memset(memory, 0, bytes);
}

void *stream_alloc_host(Stream *stream, size_t bytes, Error *err)
{
    void *memory = calloc(1, bytes ? bytes : 1);
    if (!memory) {
        error_runtime(err, "out of memory for %zu bytes", bytes);
        return NULL;
    }
    stream->host_bytes += bytes;
    return stream_own(stream, free, memory, err) ? memory : NULL;
}

bool stream_pin(Stream *stream, void *memory, size_t bytes)
{
    return runtime(stream)->pin(memory, bytes);
}

void stream_unpin(Stream *stream, void *memory) { runtime(stream)->unpin(memory); }

bool stream_copy(Stream *stream, void *to, const void *from, size_t bytes, Error *err)
{
    return stream_copy_rows(stream, to, bytes, from, bytes, bytes, 1, err);
}

bool stream_copy_rows(Stream *stream, void *to, size_t to_pitch, const void *from,
                      size_t from_pitch, size_t row_bytes, int rows, Error *err)
{
    if (row_bytes == 0 || rows == 0) return true;
    if (to_pitch == row_bytes && from_pitch == row_bytes) { /* one long row copies faster */
        to_pitch = from_pitch = row_bytes *= (size_t)rows;
        rows = 1;
    }
    return runtime(stream)->copy_rows(stream, to, to_pitch, from, from_pitch, row_bytes, rows, err);
}

bool stream_copy_image(Stream *stream, const Image *to, const Image *from, Error *err)
{
    return stream_copy_rows(stream, to->data, to->pitch, from->data, from->pitch,
                            image_row_bytes(from), from->height, err);
}

bool stream_fill(Stream *stream, void *to, int byte, size_t bytes, Error *err)
{
    return runtime(stream)->fill(stream, to, byte, bytes, err);
}

bool stream_wait(Stream *stream, Error *err)
{
    return runtime(stream)->record(stream, stream->idle, err) &&
           runtime(stream)->wait(stream->idle, err);
}

Event *stream_alloc_event(Stream *stream, Error *err)
{
    return alloc_event(stream, WAIT_SLEEP, err);
}

bool stream_record(Stream *stream, Event *event, Error *err)
{
    if (!runtime(stream)->record(stream, event, err)) return false;
    if (!stream->device->chaos_seed) return true;
    return runtime(stream)->delay(stream, rand_r(&stream->chaos_state) % CHAOS_MAX_DELAY_NS, err);
}

bool stream_follow(Stream *stream, Event *event, Error *err)
{
    return runtime(stream)->follow(stream, event, err);
}

bool stream_elapsed(Stream *stream, Event *from, Event *to, int64_t *ns, Error *err)
{
    return runtime(stream)->elapsed(from, to, ns, err);
}

void stream_trace_begin(const Stream *stream, const char *name)
{
    runtime(stream)->trace_begin(name);
}

void stream_trace_end(const Stream *stream) { runtime(stream)->trace_end(); }

bool stream_count_sms(Stream *stream, int *count, Error *err)
{
    return runtime(stream)->count_sms(stream, count, err);
}
