#include "bench/readers.h"

#include "base/clock.h"
#include "bench/children.h"

#include <saccade/reader.h>
#include <stdio.h>

static void read_forever(void *argument)
{
    ReaderLog *log = argument;
    SaccadeReader *reader = NULL;
    int result = saccade_open(&reader, log->address, SACCADE_NEWEST);
    while (result == 0 || saccade_may_retry(result)) {
        const SaccadeFrame *frame = NULL;
        result = saccade_read(reader, &frame, SACCADE_FOREVER);
        if (result != 0) continue;
        const int64_t now = clock_now_ns();
        if (!log->frames) log->first_ns = now;
        log->ages_ns[log->frames % MAX_AGES] = now - frame->messages[0].stamp.capture_ns;
        log->frames++;
        saccade_release(frame);
    }
}

ReaderLog *reader_start(Bench *bench, const char *address, Error *err)
{
    ReaderLog *log = children_share(bench, sizeof *log, err);
    if (!log) return NULL;
    snprintf(log->address, sizeof log->address, "%s", address);
    return children_add(bench, read_forever, log, err) ? log : NULL;
}
