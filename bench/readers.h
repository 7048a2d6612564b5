/* Processes that read a benchmark's pipeline, and note what they get. */
#pragma once

#include "bench/bench.h"

#include <stdatomic.h>

enum { MAX_BENCH_READERS = 8, MAX_AGES = 1 << 14 };

typedef struct ReaderLog {
    char address[96];
    _Atomic int64_t first_ns; /* when its first frame came */
    atomic_int frames;
    /* From capture until it had the frame, at [frame count % MAX_AGES]. */
    int64_t ages_ns[MAX_AGES];
} ReaderLog;

/* Starts a reader of `address`, which is killed when the case ends. */
ReaderLog *reader_start(Bench *bench, const char *address, Error *err);
