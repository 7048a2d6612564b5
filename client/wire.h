/* What a pipeline and a reader say to each other; docs/protocol.md explains it. Integers have the
 * machine's byte order. Any change here or in the message layouts needs a new WIRE_VERSION. */
#pragma once

#include <saccade/reader.h>
#include <stdatomic.h>

enum {
    WIRE_MAGIC = 0x43434153, /* "SACC" */
    WIRE_VERSION = 2,
    WIRE_MAX_TOPICS = 16, /* of one reader */
    WIRE_MAX_LEASES = 17, /* one more than a reader can be allowed, for the very last frame */
};

/* How the first packet in each direction starts, in every version. */
typedef struct WirePreamble {
    uint32_t magic, version;
} WirePreamble;

/* The reader's first packet. With no topics, it asks for the list of them. */
typedef struct WireHello {
    WirePreamble preamble;
    uint32_t flags; /* of saccade_open */
    uint32_t topic_count;
    SaccadeName topics[WIRE_MAX_TOPICS];
} WireHello;

typedef struct WireTopic {
    SaccadeTopic about;
    uint64_t bytes;      /* of a message */
    uint64_t slot_bytes; /* from one slot of the pool to the next */
    uint64_t slot_count;
} WireTopic;

/* The answer, cut off after `topic_count` topics. For a reader that is let in, it carries the
 * descriptors of the mailbox, the bell and each topic's pool. */
typedef struct WireWelcome {
    WirePreamble preamble;
    uint32_t refusal; /* 0, or an errno that `reason` explains */
    uint32_t leases;  /* frames that the reader may hold at once */
    uint32_t topic_count;
    char reason[1004];
    WireTopic topics[SACCADE_MAX_TOPICS];
} WireWelcome;

static inline size_t wire_welcome_bytes(uint32_t topic_count)
{
    return offsetof(WireWelcome, topics) + topic_count * sizeof(WireTopic);
}

/* Every later packet is from the reader, and is one of these bytes. */
enum {
    WIRE_LOOK = 'L',  /* look at the mailbox */
    WIRE_LEAVE = 'B', /* it takes no more frames, but still holds some */
};

typedef struct WireMessage {
    uint64_t slot;
    uint64_t sequence; /* counts the topic's messages */
    SaccadeStamp stamp;
    int64_t publish_ns;
} WireMessage;

enum { WIRE_WAKE_FUTEX = 1, WIRE_WAKE_BELL = 2 };
enum {
    WIRE_FINISHED = 1,  /* the pipeline closes, at the end of its input */
    WIRE_STOPPED = 2,   /* it closes before that */
    WIRE_EXHAUSTED = 3, /* this reader has had its last frame; one of the above will follow */
};

/* Memory that one reader and the writer share. Both can write to it, so neither trusts it. */
typedef struct WireMailbox {
    /* 1 + the lease on offer, or 0. Whoever swaps in a 0 has that lease. */
    _Atomic uint32_t offer;
    /* The reader sets the bit of a lease that it has done with, and the writer clears it. */
    _Atomic uint32_t released;
    /* The reader sets how it wants to be woken before it looks for news; the writer swaps in a 0
     * after it has left some. This is also the futex. */
    _Atomic uint32_t wake;
    /* The writer has a frame that it could not offer. The reader swaps in a 0 whenever it takes or
     * releases one, and sends WIRE_LOOK if this was set. */
    _Atomic uint32_t behind;
    _Atomic uint32_t outages; /* goes up when the source is lost and when it is back: odd is lost */
    _Atomic uint32_t end;     /* 0, or one of the three above */
    WireMessage leases[WIRE_MAX_LEASES][WIRE_MAX_TOPICS];
} WireMailbox;

/* The descriptors of a WireWelcome. The bell wakes poll sooner than the socket would. It is an
 * edge-triggered epoll set of an eventfd: a reader that had the eventfd itself could make the
 * writer block on it. */
enum { WIRE_MAILBOX, WIRE_BELL, WIRE_POOLS };
enum { WIRE_MAX_DESCRIPTORS = WIRE_POOLS + WIRE_MAX_TOPICS };
