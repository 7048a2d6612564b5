/* The writer's side of shared memory: a socket, a thread that serves it, and a pool of slots for
 * each topic. One thread at a time writes a topic. No call waits for a reader unless it says so. */
#pragma once

#include "base/error.h"

#include <saccade/types.h>
#include <stddef.h>

typedef struct Publisher Publisher;
typedef struct Topic Topic;

enum { MAX_KEPT_FRAMES = 3 };
#define NO_FRAME_NS INT64_MIN

/* How a topic keeps step with slower ones. A frame is known by its source_ns. */
typedef struct Keeping {
    int64_t chosen_ns[MAX_KEPT_FRAMES]; /* which they will yet publish, so it should keep */
    int64_t lost_ns; /* set by a claim: a frame that made way although a reader could use it */
} Keeping;

typedef struct TopicSettings {
    const char *name;  /* as in the config: "features" */
    const char *alias; /* its other spelling, "features.features", or NULL */
    SaccadeLayout layout;
    size_t bytes; /* of one message at most; an image's rows are packed */
    int source;   /* topics with the same number count the same frames; -1 for "status" */
    /* Readers get every frame in order, and topic_wait_for_room holds the writer back for them. */
    bool lossless;
} TopicSettings;

typedef struct PublisherSettings {
    const char *name;
    int max_readers; /* of each topic */
    int leases;      /* frames that each reader may hold at once */
    const TopicSettings *topics;
    int topic_count;
} PublisherSettings;

/* The shared memory that a topic takes. */
size_t topic_pool_bytes(const PublisherSettings *settings, const TopicSettings *topic);

/* Refuses a name that a running pipeline has. */
Publisher *publisher_open(const PublisherSettings *settings, Error *err);
/* `finished` tells readers that the input came to its end. They can still take the last frames and
 * keep those they hold. Accepts NULL. */
void publisher_close(Publisher *publisher, bool finished);
/* Instead of that, while a hung stage may yet use its topic: frees the name but no memory. */
void publisher_hang_up(Publisher *publisher, bool finished);
Topic *publisher_topic(Publisher *publisher, int index);
/* False, with the reason, if the serving thread has failed. */
bool publisher_healthy(Publisher *publisher, Error *err);
/* Readers of any topic but "status". */
int publisher_readers(Publisher *publisher);

/* The topic's whole pool, for pinning. */
void *topic_pool(Topic *topic, size_t *bytes);
int topic_readers(Topic *topic);

/* A slot to fill, or NULL if the topic has no reader. `keeping` may be NULL. */
void *topic_claim(Topic *topic, Keeping *keeping);
/* Each reader that sleeps costs whoever wakes it some microseconds. A writer whose next frame is
 * waiting can leave a crowd to the serving thread, and their frame then comes one wake later. */
typedef enum Waker { WAKER_WRITER, WAKER_SERVER } Waker;
/* Offers the claimed slot to readers. Without this, the next claim takes it back. Messages of one
 * source belong together if their stamp's `frame`, which must increase, is the same. */
void topic_commit(Topic *topic, const SaccadeStamp *stamp, Waker waker);
/* No frame before this one will follow, so other topics need not keep theirs to go with it. After
 * NO_MORE_FRAMES, each reader is told of the end once it has had its last frame. */
#define NO_MORE_FRAMES UINT64_MAX
void topic_skip_to(Topic *topic, uint64_t frame);
/* Tells readers that the camera behind the topic is lost, or is back. */
void topic_set_lost(Topic *topic, bool lost);

/* For a lossless topic; both return false on timeout. The first waits until a claim would take
 * nothing that a reader has yet to see, the second until readers have seen everything. */
bool topic_wait_for_room(Topic *topic, int timeout_ms);
bool topic_wait_until_read(Topic *topic, int timeout_ms);
