/* A publisher with no pipeline behind it, whose every byte can be checked against its stamp. */
#pragma once

#include "client/wire.h"
#include "pipeline/publish/publisher.h"
#include "support/process.h"
#include "support/reading.h"

/* The pipeline is named "rig". Its topics are "left" and "depth" of one camera, and "other". */
enum { LEFT, DEPTH, OTHER };

typedef struct WriterOptions {
    int width;               /* of its square images; 16 by default */
    int max_readers, leases; /* 8 and 2 by default */
    bool lossless;
} WriterOptions;

Publisher *writer_try(WriterOptions options, Error *err);
Publisher *writer_open(WriterOptions options);
#define WRITER(...) writer_open((WriterOptions){__VA_ARGS__})

/* The frame's source_ns is its number. */
void publish_keeping(Publisher *writer, int topic, uint64_t frame, Keeping *keeping);
void publish(Publisher *writer, int topic, uint64_t frame);
void wait_for_readers(Publisher *writer, int count);

/* As reader_open, but waits until the writer has let it in. */
SaccadeReader *reader_join(Publisher *writer, const char *address);
bool is_intact(const SaccadeFrame *frame);
/* The next read must give this frame, intact. */
const SaccadeFrame *expect_frame(SaccadeReader *reader, uint64_t number);
/* The next read must fail like this. For -ETIMEDOUT it waits only briefly. */
void expect_failure(SaccadeReader *reader, int result, const char *words);

/* A connection to "rig" that has said nothing yet, and blocks. */
int raw_connect(void);
WireHello hello_for(const char *topic);

/* Runs `body` in a child that dies with the test, and exits with what it returns. Start children
 * before any thread, which the sanitizers need. */
Process child_start(int (*body)(void *), void *argument);
/* Zeroed memory that later children share. */
void *shared_alloc(size_t bytes);

void wait_until_at_least(atomic_int *counter, int value);
