#include "handshake.h"

#include "failure.h"
#include "message.h"
#include "rendezvous.h"

#include <poll.h>
#include <stdalign.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static int hung_up(const SaccadeName *pipeline)
{
    return failure(ECONNREFUSED, "the pipeline %s hung up", pipeline->text);
}

int saccade_greet(const SaccadeName *pipeline, const WireHello *hello)
{
    const int socket = saccade_dial(pipeline);
    if (socket < 0 || send(socket, hello, sizeof *hello, MSG_NOSIGNAL) >= 0) return socket;
    close(socket);
    return hung_up(pipeline);
}

void saccade_close_descriptors(Welcome *welcome)
{
    while (welcome->descriptor_count > 0) close(welcome->descriptors[--welcome->descriptor_count]);
}

static bool topic_makes_sense(const WireTopic *topic)
{
    return memchr(topic->about.name, 0, sizeof topic->about.name) &&
           saccade_layout_fits(&topic->about.layout, topic->bytes) &&
           topic->bytes <= topic->slot_bytes && topic->slot_bytes % alignof(max_align_t) == 0 &&
           topic->slot_bytes > 0 && topic->slot_count <= PTRDIFF_MAX / topic->slot_bytes;
}

static int check_welcome(const WireWelcome *welcome, size_t bytes, const SaccadeName *pipeline)
{
    bool sound = bytes >= sizeof(WirePreamble) && welcome->preamble.magic == WIRE_MAGIC;
    if (sound && welcome->preamble.version != WIRE_VERSION)
        return failure(EPROTO,
                       "the pipeline %s speaks version %u of the protocol and this reader version "
                       "%d; use the library that came with the pipeline",
                       pipeline->text, welcome->preamble.version, WIRE_VERSION);
    sound = sound && bytes >= wire_welcome_bytes(0) && welcome->topic_count <= SACCADE_MAX_TOPICS &&
            bytes == wire_welcome_bytes(welcome->topic_count) && welcome->refusal <= EHWPOISON;
    for (uint32_t i = 0; sound && i < welcome->topic_count; i++)
        sound = topic_makes_sense(&welcome->topics[i]);
    if (!sound) return failure(EPROTO, "the pipeline %s sent a malformed answer", pipeline->text);
    if (!welcome->refusal) return 0;
    return failure((int)welcome->refusal, "%s: %.*s", pipeline->text, (int)sizeof welcome->reason,
                   welcome->reason);
}

int saccade_await_welcome(int socket, const SaccadeName *pipeline, Welcome *welcome, int timeout_ms)
{
    welcome->descriptor_count = 0;
    const int ready = poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, timeout_ms);
    if (ready < 0) return system_failure("waiting for the pipeline %s", pipeline->text);
    if (ready == 0) return failure(ETIMEDOUT, "the pipeline %s has not answered", pipeline->text);

    alignas(struct cmsghdr) char control[CMSG_LEN(sizeof welcome->descriptors)];
    struct msghdr packet = {.msg_iov = &(struct iovec){&welcome->wire, sizeof welcome->wire},
                            .msg_iovlen = 1,
                            .msg_control = control,
                            .msg_controllen = sizeof control};
    const ssize_t bytes = recvmsg(socket, &packet, MSG_CMSG_CLOEXEC | MSG_TRUNC);
    if (bytes < 0) return hung_up(pipeline);
    const struct cmsghdr *rights = CMSG_FIRSTHDR(&packet);
    if (rights && rights->cmsg_level == SOL_SOCKET && rights->cmsg_type == SCM_RIGHTS) {
        welcome->descriptor_count = (rights->cmsg_len - CMSG_LEN(0)) / sizeof(int);
        memcpy(welcome->descriptors, CMSG_DATA(rights), welcome->descriptor_count * sizeof(int));
    }
    int result =
        bytes == 0 ? hung_up(pipeline) : check_welcome(&welcome->wire, (size_t)bytes, pipeline);
    if (result == 0 && (packet.msg_flags & MSG_CTRUNC))
        result = failure(EMFILE, "this process has too many open files to read %s", pipeline->text);
    if (result < 0) saccade_close_descriptors(welcome);
    return result;
}
