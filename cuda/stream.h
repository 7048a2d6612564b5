/* An ordered queue of work on a Device, and the owner of everything that this work needs.
 *
 * Whatever is allocated from a stream lives until the stream closes, so an operation has no
 * destructor and a failed start-up unwinds by closing its streams. Allocate before the first frame.
 * One thread uses a stream at a time. On the CPU, work is done by the time its call returns. */
#pragma once

#include "base/image.h"
#include "cuda/device.h"

EXTERN_C_BEGIN

typedef struct Event Event;

/* Sleeping frees the core; spinning wakes some microseconds sooner, for timing one operation. */
typedef enum WaitStyle { WAIT_SLEEP, WAIT_SPIN } WaitStyle;

typedef struct Stream {
    const Device *device;
    const struct Kernels *kernels;
    void *native;                    /* the cudaStream_t */
    size_t device_bytes, host_bytes; /* allocated so far */
    Event *idle;
    struct Cleanup *cleanups;
    unsigned chaos_state;
} Stream;

/* Work on a stream of higher priority starts first; 0 is the lowest. */
bool stream_open(Stream *stream, const Device *device, int priority, WaitStyle wait, Error *err);
/* Waits for its work, then frees what it owns. Accepts a zeroed or half-opened Stream. */
void stream_close(Stream *stream);

/* Device memory, aligned to 256 bytes and not initialised. */
void *stream_alloc(Stream *stream, size_t bytes, Error *err);
bool stream_alloc_image(Stream *stream, Image *image, int width, int height, SaccadeFormat format,
                        Error *err);
/* Device memory that holds a copy of a table, complete on return. */
void *stream_alloc_copy(Stream *stream, const void *table, size_t bytes, Error *err);
/* Zeroed host memory that the GPU can copy without the CPU, or read and write in place. */
void *stream_alloc_pinned(Stream *stream, size_t bytes, Error *err);
/* Zeroed host memory, for an operation's own state. */
void *stream_alloc_host(Stream *stream, size_t bytes, Error *err);
/* Has `release(object)` called at close, or at once if this fails. */
bool stream_own(Stream *stream, void (*release)(void *), void *object, Error *err);

/* Makes someone else's host memory as good as pinned, until stream_unpin. False where the driver
 * refuses: copies still work then, through the CPU. */
bool stream_pin(Stream *stream, void *memory, size_t bytes);
void stream_unpin(Stream *stream, void *memory);

/* Enqueued. Either side may be host or device memory. */
bool stream_copy(Stream *stream, void *to, const void *from, size_t bytes, Error *err);
bool stream_copy_rows(Stream *stream, void *to, size_t to_pitch, const void *from,
                      size_t from_pitch, size_t row_bytes, int rows, Error *err);
bool stream_copy_image(Stream *stream, const Image *to, const Image *from, Error *err);
bool stream_fill(Stream *stream, void *to, int byte, size_t bytes, Error *err);

/* Returns when all work enqueued so far is done, with its error if it failed. */
bool stream_wait(Stream *stream, Error *err);

/* A point in a stream's work, which another stream can follow. */
Event *stream_alloc_event(Stream *stream, Error *err);
bool stream_record(Stream *stream, Event *event, Error *err);
bool stream_follow(Stream *stream, Event *event, Error *err);
/* The time between two events that are both done. */
bool stream_elapsed(Stream *stream, Event *from, Event *to, int64_t *ns, Error *err);

/* Marks a span of the calling thread's time with an NVTX range, for Nsight Systems. */
void stream_trace_begin(const Stream *stream, const char *name);
void stream_trace_end(const Stream *stream);

/* Runs a kernel to count the SMs that this stream's work really reaches. */
bool stream_count_sms(Stream *stream, int *count, Error *err);

EXTERN_C_END
