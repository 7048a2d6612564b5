#include "drivers/gstreamer/mailbox.h"

#include "base/clock.h"

static GstFlowReturn on_sample(GstAppSink *sink, gpointer user)
{
    Mailbox *mailbox = user;
    GstSample *sample = gst_app_sink_pull_sample(sink);
    if (!sample) return GST_FLOW_FLUSHING;
    pthread_mutex_lock(&mailbox->lock);
    while (mailbox->lossless && mailbox->waiting.sample)
        pthread_cond_wait(&mailbox->changed, &mailbox->lock);
    const bool closed = mailbox->closed;
    GstSample *unwanted = closed ? sample : mailbox->waiting.sample;
    if (!closed)
        mailbox->waiting =
            (Delivery){sample, clock_now_ns(), mailbox->waiting.replaced + (unwanted != NULL)};
    pthread_cond_broadcast(&mailbox->changed);
    pthread_mutex_unlock(&mailbox->lock);
    if (unwanted) gst_sample_unref(unwanted);
    return closed ? GST_FLOW_FLUSHING : GST_FLOW_OK;
}

void mailbox_open(Mailbox *mailbox, GstAppSink *sink, bool lossless)
{
    *mailbox = (Mailbox){.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    /* GLib's own locks put this before the first sample too, but ThreadSanitizer sees only ours. */
    pthread_mutex_lock(&mailbox->lock);
    mailbox->lossless = lossless;
    pthread_mutex_unlock(&mailbox->lock);
    gst_app_sink_set_callbacks(sink, &(GstAppSinkCallbacks){.new_sample = on_sample}, mailbox,
                               NULL);
}

void mailbox_close(Mailbox *mailbox)
{
    pthread_mutex_lock(&mailbox->lock);
    mailbox->closed = true;
    pthread_mutex_unlock(&mailbox->lock);
    GstSample *left = mailbox_take(mailbox, 0).sample;
    if (left) gst_sample_unref(left);
}

Delivery mailbox_take(Mailbox *mailbox, int timeout_ms)
{
    const struct timespec until = clock_timespec(clock_now_ns() + timeout_ms * NS_PER_MS);
    pthread_mutex_lock(&mailbox->lock);
    while (!mailbox->waiting.sample &&
           pthread_cond_clockwait(&mailbox->changed, &mailbox->lock, CLOCK_MONOTONIC, &until) == 0)
        continue;
    const Delivery delivery = mailbox->waiting;
    mailbox->waiting = (Delivery){0};
    pthread_cond_broadcast(&mailbox->changed);
    pthread_mutex_unlock(&mailbox->lock);
    return delivery;
}
