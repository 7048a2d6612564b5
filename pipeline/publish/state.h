/* What the files of this folder share.
 *
 * Publisher.lock guards slots, leases and cursors, and is never held across a system call. Readers
 * are woken under Topic.waking instead, so that one which takes over the waker's core delays no
 * other topic. A topic's list of subscribers changes under both, `waking` being taken first. */
#pragma once

#include "base/limits.h"
#include "base/mutex.h"
#include "client/wire.h"
#include "pipeline/publish/endpoint.h"
#include "pipeline/publish/publisher.h"
#include "pipeline/publish/sealed.h"

#include <pthread.h>

typedef struct Slot {
    WireMessage message; /* its sequence is 0 while the slot is empty or being filled */
    int leases;
    bool reserved;
} Slot;

/* Fewer than a reader that waits for a frame leaves free, however many others there are. */
enum { RESERVED_SLOTS = 2 };

typedef struct Subscriber {
    int socket;
    int clapper, bell; /* an eventfd, and the epoll set through which the reader hears it */
    Sealed memory;
    WireMailbox *mailbox;
    bool in_order; /* it gets every frame, not the newest */
    bool left;     /* it only holds frames */
    atomic_bool needs_waking;
    uint32_t outages;

    int topic_count;
    Topic *topics[WIRE_MAX_TOPICS];
    uint64_t cursors[WIRE_MAX_TOPICS]; /* in each topic, the last sequence that it was offered */

    uint32_t held; /* a bit for each lease that it has, or is offered */
    int offered;   /* the lease that was in the mailbox when we last looked, or -1 */
    Slot *leases[WIRE_MAX_LEASES][WIRE_MAX_TOPICS];
} Subscriber;

struct Topic {
    Publisher *publisher;
    WireTopic wire;
    SaccadeName alias;
    bool lossless, lost;
    Sealed pool;
    Slot *slots, *claimed;
    WireMessage last;    /* that was committed */
    uint64_t next_frame; /* no earlier one is still to come */

    pthread_mutex_t waking;
    Subscriber *subscribers[MAX_READERS];
    int subscriber_count, subscriber_limit;
    atomic_int readers; /* subscribers that have not left */
};

struct Publisher {
    pthread_mutex_t lock;
    pthread_cond_t progress; /* a subscriber was offered a frame, or went away */
    int lease_limit;
    bool hung_up; /* leases are no longer known, so no slot may be filled */
    atomic_int readers;
    Endpoint endpoint;
    struct Server *server;
    int topic_count;
    Topic topics[SACCADE_MAX_TOPICS];
};

/* topic.c */

/* Leaves nothing to close if it fails. */
bool topic_open(Topic *topic, const PublisherSettings *limits, const TopicSettings *settings,
                Error *err);
void topic_close(Topic *topic);

/* recycling.c, all with Publisher.lock held */

/* Whether a reader that takes every frame is still owed it. */
bool slot_is_awaited(const Topic *topic, const Slot *slot);
/* Whether a reader needs it with another topic, which has yet to reach its frame. */
bool slot_is_early(const Topic *topic, const Slot *slot);
void slots_reserve(Topic *topic, const Keeping *keeping);
/* The oldest of the least worth that nobody holds. There always is one. */
Slot *slots_find_spare(Topic *topic, const Keeping *keeping);

/* subscriber.c. The first four are for the serving thread, and take the locks they need. */

/* Its socket, topics and in_order must be set. Leaves nothing to remove if it fails. */
bool subscriber_join(Subscriber *subscriber, Error *err);
void subscriber_look(Subscriber *subscriber);
void subscriber_leave(Subscriber *subscriber);
/* Takes back all its leases. With an `end` other than 0, tells it that the pipeline is closing. */
void subscriber_remove(Subscriber *subscriber, uint32_t end);

/* With Publisher.lock held: */
void subscriber_collect_releases(Subscriber *subscriber);
void subscriber_offer(Subscriber *subscriber);
void subscriber_note_outage(Subscriber *subscriber);
/* Whether it is still owed this message of the topic. */
bool subscriber_awaits(const Subscriber *subscriber, const Topic *topic, const Slot *slot);
/* Whether one of its topics has yet to reach this frame. */
bool subscriber_lags(const Subscriber *subscriber, uint64_t frame);

/* Without it: wakes the reader if one of the calls above left news for it. */
void subscriber_wake(Subscriber *subscriber);
bool subscriber_is_owed_a_wake(const Subscriber *subscriber);

/* greeting.c */

/* Answers a connection's first packet. True if that made it a subscriber. */
bool greeting_answer(Publisher *publisher, Subscriber *subscriber, const WireHello *hello,
                     size_t bytes);

/* server.c */

bool server_start(Publisher *publisher, Error *err);
bool server_healthy(struct Server *server, Error *err);
/* Has the thread call subscriber_wake for each. Hold the `waking` of a topic that has subscribers,
 * which keeps the server from going. */
void server_wake_subscribers(struct Server *server);
void server_stop(struct Server *server, uint32_t end);
