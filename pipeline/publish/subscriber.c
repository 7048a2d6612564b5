/* What one reader holds, and what it is offered next.
 *
 * The truth is kept here, not in the mailbox, so a reader that scribbles on that harms only itself.
 * An offer is a lease like any other. One that has not been taken is replaced by a newer frame. */
#include "pipeline/publish/state.h"

#include <linux/futex.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

static Publisher *publisher_of(const Subscriber *subscriber)
{
    return subscriber->topics[0]->publisher;
}

static void end_leases(Subscriber *subscriber, uint32_t bits)
{
    bits &= subscriber->held;
    subscriber->held &= ~bits;
    for (; bits; bits &= bits - 1)
        for (int i = 0; i < subscriber->topic_count; i++)
            subscriber->leases[__builtin_ctz(bits)][i]->leases--;
}

void subscriber_collect_releases(Subscriber *subscriber)
{
    end_leases(subscriber, atomic_exchange(&subscriber->mailbox->released, 0));
}

/* The slot of the subscriber's topic `index` that has this frame, if it has yet to be offered. */
static Slot *unseen_slot(const Subscriber *subscriber, int index, uint64_t frame)
{
    const Topic *topic = subscriber->topics[index];
    for (Slot *slot = topic->slots; slot < topic->slots + topic->wire.slot_count; slot++)
        if (slot->message.sequence > subscriber->cursors[index] &&
            slot->message.stamp.frame == frame)
            return slot;
    return NULL;
}

bool subscriber_awaits(const Subscriber *subscriber, const Topic *topic, const Slot *slot)
{
    if (!subscriber->in_order || subscriber->left) return false;
    const uint64_t frame = slot->message.stamp.frame;
    for (int i = 0; i < subscriber->topic_count; i++) {
        const Topic *other = subscriber->topics[i];
        if (other == topic && slot->message.sequence <= subscriber->cursors[i]) return false;
        const bool passed = frame < other->next_frame;
        if (other != topic && passed && !unseen_slot(subscriber, i, frame)) return false;
    }
    return true;
}

bool subscriber_lags(const Subscriber *subscriber, uint64_t frame)
{
    for (int i = 0; !subscriber->left && i < subscriber->topic_count; i++)
        if (subscriber->topics[i]->next_frame <= frame) return true;
    return false;
}

/* Finds the newest unseen frame that all its topics have, or if it reads in order the oldest. */
static bool find_frame(const Subscriber *subscriber, Slot *found[WIRE_MAX_TOPICS])
{
    const Topic *first = subscriber->topics[0];
    const bool oldest = subscriber->in_order;
    for (uint64_t after = subscriber->cursors[0], before = UINT64_MAX;;) {
        Slot *best = NULL;
        for (Slot *slot = first->slots; slot < first->slots + first->wire.slot_count; slot++) {
            const uint64_t sequence = slot->message.sequence;
            if (sequence > after && sequence < before &&
                (!best || (sequence < best->message.sequence) == oldest))
                best = slot;
        }
        if (!best) return false;
        found[0] = best;
        int count = 1;
        for (; count < subscriber->topic_count; count++) {
            found[count] = unseen_slot(subscriber, count, best->message.stamp.frame);
            if (!found[count]) break;
        }
        if (count == subscriber->topic_count) return true;
        *(oldest ? &after : &before) = best->message.sequence;
    }
}

static bool every_topic_has_news(const Subscriber *subscriber)
{
    for (int i = 0; i < subscriber->topic_count; i++)
        if (subscriber->topics[i]->last.sequence == subscriber->cursors[i]) return false;
    return true;
}

static bool has_room(Subscriber *subscriber, int lease_limit)
{
    subscriber_collect_releases(subscriber);
    if (subscriber->mailbox->offer == 0) subscriber->offered = -1;
    if (subscriber->offered >= 0) return !subscriber->in_order;
    return __builtin_popcount(subscriber->held) < lease_limit;
}

static void withdraw_offer(Subscriber *subscriber)
{
    if (subscriber->offered >= 0 && atomic_exchange(&subscriber->mailbox->offer, 0))
        end_leases(subscriber, 1U << subscriber->offered);
    subscriber->offered = -1;
}

static void post_offer(Subscriber *subscriber, Slot *const slots[WIRE_MAX_TOPICS])
{
    const int lease = __builtin_ctz(~subscriber->held);
    for (int i = 0; i < subscriber->topic_count; i++) {
        slots[i]->leases++;
        subscriber->leases[lease][i] = slots[i];
        subscriber->cursors[i] = slots[i]->message.sequence;
        subscriber->mailbox->leases[lease][i] = slots[i]->message;
    }
    subscriber->held |= 1U << lease;
    subscriber->offered = lease;
    subscriber->mailbox->offer = (uint32_t)lease + 1;
    subscriber->needs_waking = true;
}

static void offer_within(Subscriber *subscriber, int lease_limit)
{
    while (!subscriber->left && every_topic_has_news(subscriber)) {
        if (!has_room(subscriber, lease_limit)) {
            /* Look again after raising the flag: either the reader sees it, or we see its room. */
            subscriber->mailbox->behind = 1;
            if (!has_room(subscriber, lease_limit)) return;
        }
        Slot *slots[WIRE_MAX_TOPICS];
        if (!find_frame(subscriber, slots)) return;
        if (subscriber->offered >= 0)
            withdraw_offer(subscriber); /* the reader may win it, so count the room again */
        else
            post_offer(subscriber, slots);
    }
}

static void count_as_reader(const Subscriber *subscriber, int change)
{
    for (int i = 0; i < subscriber->topic_count; i++) subscriber->topics[i]->readers += change;
    if (subscriber->topics[0]->wire.about.source >= 0) publisher_of(subscriber)->readers += change;
}

static void stop_offering(Subscriber *subscriber)
{
    if (!subscriber->left) count_as_reader(subscriber, -1);
    subscriber->left = true;
}

static void tell_end(Subscriber *subscriber, uint32_t end)
{
    subscriber->mailbox->end = end;
    subscriber->needs_waking = true;
    stop_offering(subscriber);
}

/* Whether one of its topics has finished, and none of that topic's frames can still be offered. */
static bool is_exhausted(const Subscriber *subscriber)
{
    for (int i = 0; i < subscriber->topic_count; i++) {
        const Topic *topic = subscriber->topics[i];
        Slot *slots[WIRE_MAX_TOPICS];
        if (topic->next_frame != NO_MORE_FRAMES) continue;
        if (topic->last.sequence == subscriber->cursors[i] ||
            (!subscriber_lags(subscriber, topic->last.stamp.frame) &&
             !find_frame(subscriber, slots)))
            return true;
    }
    return false;
}

void subscriber_offer(Subscriber *subscriber)
{
    offer_within(subscriber, publisher_of(subscriber)->lease_limit);
    if (!subscriber->left && is_exhausted(subscriber)) tell_end(subscriber, WIRE_EXHAUSTED);
}

void subscriber_note_outage(Subscriber *subscriber)
{
    bool lost = false;
    for (int i = 0; i < subscriber->topic_count; i++) lost |= subscriber->topics[i]->lost;
    if (lost == subscriber->outages % 2) return;
    subscriber->mailbox->outages = ++subscriber->outages;
    subscriber->needs_waking = true;
}

/* Neither call can block. Nor can they fail, since what they use is ours. */
void subscriber_wake(Subscriber *subscriber)
{
    if (!atomic_exchange(&subscriber->needs_waking, false)) return;
    const uint32_t ways = atomic_exchange(&subscriber->mailbox->wake, 0);
    if (ways & WIRE_WAKE_FUTEX) syscall(SYS_futex, &subscriber->mailbox->wake, FUTEX_WAKE, 1);
    if (ways & WIRE_WAKE_BELL) eventfd_write(subscriber->clapper, 1);
}

bool subscriber_is_owed_a_wake(const Subscriber *subscriber)
{
    return subscriber->needs_waking && subscriber->mailbox->wake;
}

static void set_listed(Subscriber *subscriber, bool listed)
{
    for (int i = 0; i < subscriber->topic_count; i++) {
        Topic *topic = subscriber->topics[i];
        pthread_mutex_lock(&topic->waking);
        pthread_mutex_lock(&topic->publisher->lock);
        if (listed) {
            topic->subscribers[topic->subscriber_count++] = subscriber;
        } else {
            Subscriber **entry = topic->subscribers;
            while (*entry != subscriber) entry++;
            *entry = topic->subscribers[--topic->subscriber_count];
        }
        pthread_mutex_unlock(&topic->publisher->lock);
        pthread_mutex_unlock(&topic->waking);
    }
}

/* Ends a change that the serving thread made under the lock. */
static void unlock_and_wake(Subscriber *subscriber)
{
    pthread_mutex_unlock(&publisher_of(subscriber)->lock);
    subscriber_wake(subscriber);
    pthread_cond_broadcast(&publisher_of(subscriber)->progress);
}

static bool open_bell(Subscriber *subscriber, Error *err)
{
    struct epoll_event each_ring = {.events = EPOLLIN | EPOLLET};
    subscriber->clapper = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    subscriber->bell = epoll_create1(EPOLL_CLOEXEC);
    return (subscriber->clapper >= 0 && subscriber->bell >= 0 &&
            epoll_ctl(subscriber->bell, EPOLL_CTL_ADD, subscriber->clapper, &each_ring) == 0) ||
           error_errno(err, "cannot take another reader");
}

static void close_bell_and_mailbox(Subscriber *subscriber)
{
    if (subscriber->clapper >= 0) close(subscriber->clapper);
    if (subscriber->bell >= 0) close(subscriber->bell);
    sealed_close(&subscriber->memory);
}

bool subscriber_join(Subscriber *subscriber, Error *err)
{
    if (!open_bell(subscriber, err) ||
        !sealed_open(&subscriber->memory, "mailbox", sizeof(WireMailbox), OTHERS_WRITE, err)) {
        close_bell_and_mailbox(subscriber);
        return false;
    }
    subscriber->mailbox = subscriber->memory.data;
    subscriber->offered = -1;
    subscriber->left = true; /* until it is on every list */
    set_listed(subscriber, true);
    pthread_mutex_lock(&publisher_of(subscriber)->lock);
    /* What is in the pools now may be from long ago, when they last had a reader. */
    for (int i = 0; i < subscriber->topic_count; i++)
        subscriber->cursors[i] = subscriber->topics[i]->last.sequence;
    subscriber->left = false;
    count_as_reader(subscriber, 1);
    subscriber_note_outage(subscriber);
    subscriber_offer(subscriber); /* its topics may have finished */
    unlock_and_wake(subscriber);
    return true;
}

void subscriber_look(Subscriber *subscriber)
{
    pthread_mutex_lock(&publisher_of(subscriber)->lock);
    subscriber_offer(subscriber);
    unlock_and_wake(subscriber);
}

void subscriber_leave(Subscriber *subscriber)
{
    pthread_mutex_lock(&publisher_of(subscriber)->lock);
    stop_offering(subscriber);
    unlock_and_wake(subscriber);
}

void subscriber_remove(Subscriber *subscriber, uint32_t end)
{
    pthread_mutex_lock(&publisher_of(subscriber)->lock);
    if (end) {
        /* No slot will be filled again, so even a reader at its limit can have the last frame. */
        offer_within(subscriber, WIRE_MAX_LEASES);
        tell_end(subscriber, end);
    }
    stop_offering(subscriber);
    end_leases(subscriber, subscriber->held);
    unlock_and_wake(subscriber);
    set_listed(subscriber, false);
    close_bell_and_mailbox(subscriber);
}
