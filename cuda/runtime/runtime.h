/* What a back end supplies to Device and Stream. See those headers for what each call means. */
#pragma once

#include "cuda/stream.h"

EXTERN_C_BEGIN

struct Event {
    void *native;
    int64_t time_ns;
};

typedef struct Runtime {
    /* Sets device->why_cpu, besides the error, when there is simply no GPU. */
    bool (*open)(Device *device, const DeviceOptions *options, Error *err);
    void (*close)(Device *device);
    bool (*bind)(const Device *device, Error *err);

    bool (*create_stream)(Stream *stream, int priority, Error *err);
    bool (*create_event)(Stream *stream, Event *event, WaitStyle wait, Error *err);
    void *(*alloc)(Stream *stream, size_t bytes, Error *err);
    void *(*alloc_pinned)(Stream *stream, size_t bytes, Error *err);
    bool (*pin)(void *memory, size_t bytes);
    void (*unpin)(void *memory);

    bool (*copy_rows)(Stream *stream, void *to, size_t to_pitch, const void *from,
                      size_t from_pitch, size_t row_bytes, int rows, Error *err);
    bool (*fill)(Stream *stream, void *to, int byte, size_t bytes, Error *err);
    bool (*delay)(Stream *stream, int64_t ns, Error *err);

    bool (*record)(Stream *stream, Event *event, Error *err);
    bool (*follow)(Stream *stream, Event *event, Error *err);
    bool (*wait)(Event *event, Error *err);
    bool (*elapsed)(Event *from, Event *to, int64_t *ns, Error *err);
    bool (*count_sms)(Stream *stream, int *count, Error *err);
    void (*trace_begin)(const char *name);
    void (*trace_end)(void);
} Runtime;

extern const Runtime runtime_cpu, runtime_cuda;

EXTERN_C_END
