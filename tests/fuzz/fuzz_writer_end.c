/* The writer against any reader. An input is two bytes of length, that many bytes of hello, and
 * then steps of three bytes, in which the reader scribbles on its mailbox and the writer goes on.
 */
#include "pipeline/publish/state.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { TOPICS = 4, STEP_BYTES = 3 };

static void require(bool holds)
{
    if (!holds) abort();
}

/* With no socket and no thread, so that an input always takes the same path. */
static void open_topics(Publisher *publisher)
{
    static const char *const names[TOPICS] = {"a", "b", "c", "d"};
    Error err;
    *publisher = (Publisher){.lock = PTHREAD_MUTEX_INITIALIZER,
                             .progress = PTHREAD_COND_INITIALIZER,
                             .lease_limit = 2,
                             .topic_count = TOPICS};
    for (int i = 0; i < TOPICS; i++) {
        const TopicSettings topic = {names[i], .bytes = 1, .source = i / 3, .lossless = i > 0};
        publisher->topics[i].publisher = publisher;
        require(topic_open(&publisher->topics[i],
                           &(PublisherSettings){.max_readers = 1, .leases = 2}, &topic, &err));
    }
}

static void take_step(Publisher *publisher, Subscriber *subscriber, const uint8_t *step)
{
    Topic *topic = &publisher->topics[step[1] % TOPICS];
    switch (step[0] % 8) {
    case 0:
        ((uint8_t *)subscriber->mailbox)[step[1] % offsetof(WireMailbox, leases)] = step[2];
        break;
    case 1: subscriber_look(subscriber); break;
    case 2: subscriber_leave(subscriber); break;
    case 3: topic_set_lost(topic, step[2] % 2); break;
    case 4: topic_skip_to(topic, step[2] % 2 ? NO_MORE_FRAMES : step[2]); break;
    default:
        if (topic_claim(topic, &(Keeping){.chosen_ns = {step[0] / 8}}))
            require(topic->claimed->leases == 0);
        topic_commit(topic, &(SaccadeStamp){.frame = step[2], .source_ns = step[2]}, WAKER_WRITER);
    }
    require(__builtin_popcount(subscriber->held) <= publisher->lease_limit);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2) return 0;
    const uint8_t *end = data + size;
    size_t hello_bytes = data[0] | (size_t)data[1] << 8;
    if (hello_bytes > size - 2) hello_bytes = size - 2;
    WireHello hello = {0};
    memcpy(&hello, data + 2, hello_bytes < sizeof hello ? hello_bytes : sizeof hello);

    static Publisher publisher;
    open_topics(&publisher);
    int sockets[2];
    require(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, sockets) == 0);
    Subscriber subscriber = {.socket = sockets[0]};
    if (greeting_answer(&publisher, &subscriber, &hello, hello_bytes)) {
        for (data += 2 + hello_bytes; end - data >= STEP_BYTES; data += STEP_BYTES)
            take_step(&publisher, &subscriber, data);
        subscriber_remove(&subscriber, size % 3);
    }
    for (Topic *topic = publisher.topics; topic < publisher.topics + TOPICS; topic++) {
        for (size_t i = 0; i < topic->wire.slot_count; i++) require(topic->slots[i].leases == 0);
        require(topic->readers == 0);
        topic_close(topic);
    }
    close(sockets[0]);
    close(sockets[1]);
    return 0;
}
