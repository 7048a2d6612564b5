/* Checks a reader's hello, and answers it with the pools, the list of topics, or a refusal. */
#include "base/text.h"
#include "pipeline/publish/state.h"

#include <errno.h>
#include <stdalign.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

static bool is_well_formed(const WireHello *hello, size_t bytes)
{
    if (bytes != sizeof *hello || hello->topic_count > WIRE_MAX_TOPICS) return false;
    for (uint32_t i = 0; i < hello->topic_count; i++)
        if (!memchr(hello->topics[i].text, 0, SACCADE_NAME_BYTES)) return false;
    return true;
}

static Topic *find_topic(Publisher *publisher, const char *name, Error *err)
{
    for (Topic *topic = publisher->topics; topic < publisher->topics + publisher->topic_count;
         topic++)
        if (text_same_word(name, topic->wire.about.name) || text_same_word(name, topic->alias.text))
            return topic;
    error_input(err, "no topic \"%s\" is published; the topics are", name);
    for (int i = 0; i < publisher->topic_count; i++)
        error_suffix(err, "%s %s", i ? "," : "", publisher->topics[i].wire.about.name);
    return NULL;
}

/* Returns 0, or the errno of the refusal. */
static int add_topic(Publisher *publisher, Subscriber *subscriber, const char *name, Error *err)
{
    Topic *topic = find_topic(publisher, name, err);
    if (!topic) return ENOENT;
    for (int i = 0; i < subscriber->topic_count; i++) {
        const SaccadeTopic *other = &subscriber->topics[i]->wire.about;
        if (subscriber->topics[i] == topic) {
            error_input(err, "the topic %s is named twice", other->name);
            return EINVAL;
        }
        if (other->source != topic->wire.about.source) {
            error_input(err, "%s and %s do not come from the same frames; open a reader for each",
                        other->name, name);
            return EINVAL;
        }
    }
    if (topic->subscriber_count == topic->subscriber_limit) {
        error_runtime(err,
                      "%s already has %d readers, which is its limit; close one, or raise "
                      "`max_readers` in the pipeline's config",
                      name, topic->subscriber_limit);
        return EUSERS;
    }
    subscriber->topics[subscriber->topic_count++] = topic;
    subscriber->in_order &= topic->lossless;
    return 0;
}

static int admit(Publisher *publisher, Subscriber *subscriber, const WireHello *hello, size_t bytes,
                 Error *err)
{
    /* A reader of another version learns of it from the answer's preamble. */
    if (!is_well_formed(hello, bytes) || hello->preamble.magic != WIRE_MAGIC ||
        hello->preamble.version != WIRE_VERSION) {
        error_input(err, "that is no hello of protocol version %d", WIRE_VERSION);
        return EPROTO;
    }
    subscriber->in_order = !(hello->flags & SACCADE_NEWEST);
    for (uint32_t i = 0; i < hello->topic_count; i++) {
        const int refusal = add_topic(publisher, subscriber, hello->topics[i].text, err);
        if (refusal) return refusal;
    }
    /* Joining first means that a reader which has its welcome misses no frame. */
    return hello->topic_count == 0 || subscriber_join(subscriber, err) ? 0 : ENOMEM;
}

static void describe(WireWelcome *welcome, const Topic *topic)
{
    WireTopic *wire = &welcome->topics[welcome->topic_count++];
    *wire = topic->wire;
    wire->about.readers = (uint32_t)topic->readers;
}

static bool send_pools(const Subscriber *subscriber, WireWelcome *welcome)
{
    int descriptors[WIRE_MAX_DESCRIPTORS] = {
        [WIRE_MAILBOX] = subscriber->memory.fd, [WIRE_BELL] = subscriber->bell};
    for (int i = 0; i < subscriber->topic_count; i++) {
        describe(welcome, subscriber->topics[i]);
        descriptors[WIRE_POOLS + i] = subscriber->topics[i]->pool.fd;
    }
    const size_t bytes = (size_t)(WIRE_POOLS + subscriber->topic_count) * sizeof(int);
    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof descriptors)] = {0};
    struct cmsghdr *rights = (struct cmsghdr *)control;
    *rights = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(bytes), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), descriptors, bytes);
    const struct msghdr packet = {
        .msg_iov = &(struct iovec){welcome, wire_welcome_bytes(welcome->topic_count)},
        .msg_iovlen = 1,
        .msg_control = control,
        .msg_controllen = CMSG_SPACE(bytes)};
    return sendmsg(subscriber->socket, &packet, MSG_NOSIGNAL) >= 0;
}

bool greeting_answer(Publisher *publisher, Subscriber *subscriber, const WireHello *hello,
                     size_t bytes)
{
    Error err = {0};
    WireWelcome welcome = {.preamble = {WIRE_MAGIC, WIRE_VERSION},
                           .leases = (uint32_t)publisher->lease_limit};
    welcome.refusal = (uint32_t)admit(publisher, subscriber, hello, bytes, &err);
    if (!welcome.refusal && subscriber->topic_count > 0) {
        if (send_pools(subscriber, &welcome)) return true;
        subscriber_remove(subscriber, 0);
        return false;
    }
    snprintf(welcome.reason, sizeof welcome.reason, "%.*s", (int)sizeof welcome.reason - 1,
             err.text);
    for (int i = 0; !welcome.refusal && i < publisher->topic_count; i++)
        describe(&welcome, &publisher->topics[i]);
    /* The connection is closed next, whether or not this arrives. */
    send(subscriber->socket, &welcome, wire_welcome_bytes(welcome.topic_count), MSG_NOSIGNAL);
    return false;
}
