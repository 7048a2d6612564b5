/* The CPU as a device: memory is the heap, and every call finishes its work before it returns. */
#include "base/clock.h"
#include "base/copy.h"
#include "cuda/runtime/runtime.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Signatures are the table's, and most of its entries have nothing to do here. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

enum { DEVICE_ALIGN = 256, LARGE_BYTES = 16 << 20, HUGE_PAGE = 2 << 20 };

static bool cpu_open(Device *device, const DeviceOptions *options, Error *err)
{
    if (options->sms) return error_input(err, "a number of SMs needs a GPU, and the CPU is in use");
    device->backend = BACKEND_CPU;
    memcpy(device->name, "CPU", sizeof "CPU");
    return true;
}

static void cpu_close(Device *device) {}
static bool cpu_bind(const Device *device, Error *err) { return true; }
static bool cpu_create_stream(Stream *stream, int priority, Error *err) { return true; }
static bool cpu_create_event(Stream *stream, Event *event, WaitStyle wait, Error *err)
{
    return true;
}
static bool cpu_pin(void *memory, size_t bytes) { return true; }
static void cpu_unpin(void *memory) {}
static bool cpu_follow(Stream *stream, Event *event, Error *err) { return true; }
static bool cpu_wait(Event *event, Error *err) { return true; }
static void cpu_trace_begin(const char *name) {}
static void cpu_trace_end(void) {}

static void *cpu_alloc(Stream *stream, size_t bytes, Error *err)
{
    void *memory = NULL;
    const bool large = bytes >= LARGE_BYTES;
    if (posix_memalign(&memory, large ? HUGE_PAGE : DEVICE_ALIGN, bytes) != 0) {
        error_runtime(err, "out of memory for %zu bytes", bytes);
        return NULL;
    }
    /* Small pages cost a first frame of stereo more than its work. A kernel may refuse this. */
    if (large) (void)madvise(memory, bytes, MADV_HUGEPAGE);
    return stream_own(stream, free, memory, err) ? memory : NULL;
}

static bool cpu_copy_rows(Stream *stream, void *to, size_t to_pitch, const void *from,
                          size_t from_pitch, size_t row_bytes, int rows, Error *err)
{
    const bool aligned = ((uintptr_t)to | to_pitch | row_bytes) % IMAGE_ALIGN == 0;
    if (aligned && row_bytes * (size_t)rows >= LARGE_BYTES) {
        copy_rows_past_cache(to, to_pitch, from, from_pitch, row_bytes, rows);
        return true;
    }
    for (size_t y = 0; y < (size_t)rows; y++)
        memcpy((char *)to + y * to_pitch, (const char *)from + y * from_pitch, row_bytes);
    return true;
}

static bool cpu_fill(Stream *stream, void *to, int byte, size_t bytes, Error *err)
{
    memset(to, byte, bytes);
    return true;
}

static bool cpu_delay(Stream *stream, int64_t ns, Error *err)
{
    clock_sleep_until(clock_now_ns() + ns);
    return true;
}

static bool cpu_record(Stream *stream, Event *event, Error *err)
{
    event->time_ns = clock_now_ns();
    return true;
}

static bool cpu_elapsed(Event *from, Event *to, int64_t *ns, Error *err)
{
    *ns = to->time_ns - from->time_ns;
    return true;
}

static bool cpu_count_sms(Stream *stream, int *count, Error *err)
{
    *count = 0;
    return true;
}

const Runtime runtime_cpu = {
    .open = cpu_open,
    .close = cpu_close,
    .bind = cpu_bind,
    .create_stream = cpu_create_stream,
    .create_event = cpu_create_event,
    .alloc = cpu_alloc,
    .alloc_pinned = cpu_alloc,
    .pin = cpu_pin,
    .unpin = cpu_unpin,
    .copy_rows = cpu_copy_rows,
    .fill = cpu_fill,
    .delay = cpu_delay,
    .record = cpu_record,
    .follow = cpu_follow,
    .wait = cpu_wait,
    .elapsed = cpu_elapsed,
    .count_sms = cpu_count_sms,
    .trace_begin = cpu_trace_begin,
    .trace_end = cpu_trace_end,
};
