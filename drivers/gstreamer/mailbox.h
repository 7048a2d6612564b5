/* Carries one sample at a time from GStreamer's thread to ours. An appsink's own queue would do,
 * but for not saying how many it dropped, nor when they came. */
#pragma once

#include <gst/app/gstappsink.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Delivery {
    GstSample *sample; /* NULL if there is none */
    int64_t arrival_ns;
    unsigned replaced; /* samples that it took the place of */
} Delivery;

typedef struct Mailbox {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool lossless; /* the sender waits for room; otherwise the newest sample wins */
    bool closed;
    Delivery waiting;
} Mailbox;

void mailbox_open(Mailbox *mailbox, GstAppSink *sink, bool lossless);
/* Empties it and turns senders away, as it must before their pipeline can stop. */
void mailbox_close(Mailbox *mailbox);

/* The caller unreferences the sample. */
Delivery mailbox_take(Mailbox *mailbox, int timeout_ms);
