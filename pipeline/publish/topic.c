/* A topic's pool of slots, from the side of the thread that writes it. */
#include "base/clock.h"
#include "pipeline/publish/state.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SLOT_ALIGN = 256,    /* as cudaMalloc aligns */
    STATUS_READERS = 16, /* so that `top` gets in however few readers the config allows */
};

static int subscriber_limit(const PublisherSettings *limits, const TopicSettings *topic)
{
    return topic->source < 0 && limits->max_readers < STATUS_READERS ? STATUS_READERS
                                                                     : limits->max_readers;
}

/* Readers can hold every lease on a different frame and still leave a slot to fill and one to
 * offer. Kept frames use the slots that nobody holds, of which a lone reader leaves enough. */
static size_t slot_count(const PublisherSettings *limits, const TopicSettings *topic)
{
    const int crowded = subscriber_limit(limits, topic) * limits->leases + 2;
    const int lone = limits->leases + MAX_KEPT_FRAMES + 1;
    return (size_t)(crowded > lone ? crowded : lone);
}

static size_t slot_bytes(const TopicSettings *topic)
{
    return (topic->bytes + SLOT_ALIGN - 1) / SLOT_ALIGN * SLOT_ALIGN;
}

size_t topic_pool_bytes(const PublisherSettings *settings, const TopicSettings *topic)
{
    return slot_count(settings, topic) * slot_bytes(topic);
}

static bool copy_name(char to[SACCADE_NAME_BYTES], const char *name, Error *err)
{
    return snprintf(to, SACCADE_NAME_BYTES, "%s", name) < SACCADE_NAME_BYTES ||
           error_input(err, "the topic name %s is longer than %d", name, SACCADE_NAME_BYTES - 1);
}

bool topic_open(Topic *topic, const PublisherSettings *limits, const TopicSettings *settings,
                Error *err)
{
    topic->wire = (WireTopic){.about = {.layout = settings->layout, .source = settings->source},
                              .bytes = settings->bytes,
                              .slot_bytes = slot_bytes(settings),
                              .slot_count = slot_count(limits, settings)};
    topic->lossless = settings->lossless;
    topic->subscriber_limit = subscriber_limit(limits, settings);
    if (!copy_name(topic->wire.about.name, settings->name, err) ||
        !copy_name(topic->alias.text, settings->alias ? settings->alias : settings->name, err) ||
        !inheriting_mutex_init(&topic->waking, err))
        return false;
    topic->slots = calloc(topic->wire.slot_count, sizeof *topic->slots);
    if ((topic->slots || error_runtime(err, "out of memory for the topic %s", settings->name)) &&
        sealed_open(&topic->pool, settings->name, topic_pool_bytes(limits, settings), OTHERS_READ,
                    err))
        return true;
    topic_close(topic);
    return false;
}

void topic_close(Topic *topic)
{
    sealed_close(&topic->pool);
    free(topic->slots);
    pthread_mutex_destroy(&topic->waking);
}

void *topic_pool(Topic *topic, size_t *bytes)
{
    *bytes = topic->pool.bytes;
    return topic->pool.data;
}

int topic_readers(Topic *topic) { return topic->readers; }

/* A lossless topic keeps only what is awaited, as topic_wait_for_room assumed. */
static Slot *empty_a_slot(Topic *topic, Keeping *keeping)
{
    if (topic->lossless) keeping = NULL;
    if (keeping) slots_reserve(topic, keeping);
    Slot *slot = slots_find_spare(topic, keeping);
    if (keeping && slot_is_early(topic, slot)) keeping->lost_ns = slot->message.stamp.source_ns;
    *slot = (Slot){0};
    return slot;
}

void *topic_claim(Topic *topic, Keeping *keeping)
{
    topic->claimed = NULL;
    if (keeping) keeping->lost_ns = NO_FRAME_NS;
    if (topic->readers == 0) return NULL;
    pthread_mutex_lock(&topic->publisher->lock);
    if (!topic->publisher->hung_up) topic->claimed = empty_a_slot(topic, keeping);
    pthread_mutex_unlock(&topic->publisher->lock);
    if (!topic->claimed) return NULL;
    return (char *)topic->pool.data +
           (size_t)(topic->claimed - topic->slots) * topic->wire.slot_bytes;
}

/* One system call then stands for several. */
static bool delegate_waking(Topic *topic)
{
    int sleepers = 0;
    for (int i = 0; i < topic->subscriber_count; i++)
        sleepers += subscriber_is_owed_a_wake(topic->subscribers[i]);
    if (sleepers > 1) server_wake_subscribers(topic->publisher->server);
    return sleepers > 1;
}

/* Called with Publisher.lock held, which it releases. */
static void tell_subscribers(Topic *topic, void (*tell)(Subscriber *), Waker waker)
{
    for (int i = 0; i < topic->subscriber_count; i++) tell(topic->subscribers[i]);
    pthread_mutex_unlock(&topic->publisher->lock);
    pthread_mutex_lock(&topic->waking);
    if (waker == WAKER_WRITER || !delegate_waking(topic))
        for (int i = 0; i < topic->subscriber_count; i++) subscriber_wake(topic->subscribers[i]);
    pthread_mutex_unlock(&topic->waking);
}

void topic_commit(Topic *topic, const SaccadeStamp *stamp, Waker waker)
{
    if (!topic->claimed) return;
    pthread_mutex_lock(&topic->publisher->lock);
    topic->last = topic->claimed->message =
        (WireMessage){.slot = (uint64_t)(topic->claimed - topic->slots),
                      .sequence = topic->last.sequence + 1,
                      .stamp = *stamp,
                      .publish_ns = clock_now_ns()};
    topic->claimed = NULL;
    topic->next_frame = stamp->frame + 1;
    tell_subscribers(topic, subscriber_offer, waker);
    if (topic->lossless) pthread_cond_broadcast(&topic->publisher->progress);
}

void topic_skip_to(Topic *topic, uint64_t frame)
{
    pthread_mutex_lock(&topic->publisher->lock);
    topic->next_frame = frame;
    tell_subscribers(topic, subscriber_offer, WAKER_WRITER);
    pthread_cond_broadcast(&topic->publisher->progress);
}

void topic_set_lost(Topic *topic, bool lost)
{
    pthread_mutex_lock(&topic->publisher->lock);
    topic->lost = lost;
    tell_subscribers(topic, subscriber_note_outage, WAKER_WRITER);
}

static bool has_room(Topic *topic)
{
    return !slot_is_awaited(topic, slots_find_spare(topic, NULL));
}

/* A frame on offer counts as read, since the reader can take it after the writer is gone. */
static bool is_all_read(Topic *topic)
{
    for (size_t i = 0; i < topic->wire.slot_count; i++)
        if (slot_is_awaited(topic, &topic->slots[i])) return false;
    return true;
}

static bool wait_until(Topic *topic, bool (*condition)(Topic *), int timeout_ms)
{
    Publisher *publisher = topic->publisher;
    const struct timespec deadline = clock_timespec(clock_now_ns() + timeout_ms * NS_PER_MS);
    pthread_mutex_lock(&publisher->lock);
    bool met = condition(topic);
    for (int waited = 0; !met && waited == 0; met = condition(topic))
        waited = pthread_cond_timedwait(&publisher->progress, &publisher->lock, &deadline);
    pthread_mutex_unlock(&publisher->lock);
    return met;
}

bool topic_wait_for_room(Topic *topic, int timeout_ms)
{
    return wait_until(topic, has_room, timeout_ms);
}

bool topic_wait_until_read(Topic *topic, int timeout_ms)
{
    return wait_until(topic, is_all_read, timeout_ms);
}
