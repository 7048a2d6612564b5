/* The reader against any writer. An input is two bytes of length, that many bytes of welcome, and
 * then steps of three bytes, each of which changes a byte of the mailbox before a read. */
#include "client/session.h"
#include "pipeline/publish/sealed.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { POOL_BYTES = 1 << 16, FILLING = 0xfe, STEP_BYTES = 3 };

static void require(bool holds)
{
    if (!holds) abort();
}

static void require_within(const SaccadeMessage *message, const void *part, size_t bytes)
{
    if (!part || bytes == 0) return;
    const size_t offset = (size_t)((const char *)part - (const char *)message->data);
    require(offset <= message->bytes && bytes <= message->bytes - offset);
    require(((const uint8_t *)part)[0] == FILLING && ((const uint8_t *)part)[bytes - 1] == FILLING);
}

static void check_views(const SaccadeMessage *message)
{
    const SaccadeImage image = saccade_image(message);
    const SaccadeFeatureList features = saccade_features(message);
    const SaccadeMatchList matches = saccade_matches(message);
    const SaccadeStageList status = saccade_stages(message);
    require(strlen(message->topic) < SACCADE_NAME_BYTES);
    require_within(message, image.pixels, image.width * image.height * image.pixel_bytes);
    require_within(message, features.keypoints, features.count * sizeof *features.keypoints);
    require_within(message, features.descriptors, features.count * features.descriptor_bytes);
    require_within(message, matches.matches, matches.count * sizeof *matches.matches);
    require_within(message, status.stages, status.count * sizeof *status.stages);
}

static void take_steps(Session *session, uint8_t *mailbox, const uint8_t *step, const uint8_t *end)
{
    const SaccadeFrame *held = NULL;
    for (; end - step >= STEP_BYTES; step += STEP_BYTES) {
        mailbox[(step[0] | (size_t)step[1] << 8) % sizeof(WireMailbox)] = step[2];
        const SaccadeFrame *frame = NULL;
        if (saccade_session_take(session, &frame) < 0) continue;
        for (size_t i = 0; i < frame->count; i++) check_views(&frame->messages[i]);
        saccade_release(held);
        held = frame;
    }
    saccade_session_leave(session);
    saccade_release(held);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const SaccadeName pipeline = {"fuzz"};
    static Sealed pool, mailbox;
    if (!pool.data) {
        Error err;
        require(sealed_open(&pool, "pool", POOL_BYTES, OTHERS_READ, &err) &&
                sealed_open(&mailbox, "mailbox", sizeof(WireMailbox), OTHERS_WRITE, &err));
        memset(pool.data, FILLING, pool.bytes);
    }
    if (size < 2) return 0;
    size_t welcome_bytes = data[0] | (size_t)data[1] << 8;
    if (welcome_bytes > size - 2) welcome_bytes = size - 2;
    int sockets[2];
    require(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, sockets) == 0 &&
            send(sockets[1], data + 2, welcome_bytes, 0) >= 0);

    static Welcome welcome;
    Session *session = NULL;
    if (saccade_await_welcome(sockets[0], &pipeline, &welcome, 0) == 0 &&
        welcome.wire.topic_count <= WIRE_MAX_TOPICS) {
        welcome.descriptors[welcome.descriptor_count++] = mailbox.fd;
        while (welcome.descriptor_count < WIRE_POOLS + welcome.wire.topic_count)
            welcome.descriptors[welcome.descriptor_count++] = pool.fd;
        memset(mailbox.data, 0, mailbox.bytes);
        if (saccade_session_open(&session, sockets[0], &welcome, &pipeline) == 0)
            take_steps(session, mailbox.data, data + 2 + welcome_bytes, data + size);
    }
    if (!session) close(sockets[0]);
    close(sockets[1]);
    return 0;
}
