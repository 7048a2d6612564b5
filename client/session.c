#include "session.h"

#include "failure.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

typedef struct Lease {
    SaccadeFrame frame; /* first, so that saccade_release finds the rest */
    Session *session;
    SaccadeMessage messages[WIRE_MAX_TOPICS];
} Lease;

typedef struct Pool {
    WireTopic topic;
    void *slots;
    uint64_t last_sequence; /* that was read; 0 before the first */
} Pool;

struct Session {
    atomic_int references; /* the reader's, and one for each frame */
    _Atomic uint32_t held; /* a bit for each lease */
    SaccadeName pipeline;
    int socket, bell;
    bool hung_up, end_told;
    WireMailbox *mailbox;
    uint32_t armed; /* what was last stored in the mailbox's `wake` */
    uint32_t lease_limit, losses_told, pool_count;
    Pool pools[WIRE_MAX_TOPICS];
    Lease leases[WIRE_MAX_LEASES];
};

static size_t pool_bytes(const Pool *pool)
{
    return pool->topic.slot_bytes * pool->topic.slot_count;
}

static void drop_reference(Session *session)
{
    if (atomic_fetch_sub(&session->references, 1) > 1) return;
    for (uint32_t i = 0; i < session->pool_count; i++)
        if (session->pools[i].slots)
            munmap(session->pools[i].slots, pool_bytes(&session->pools[i]));
    if (session->mailbox) munmap(session->mailbox, sizeof *session->mailbox);
    if (session->socket >= 0) close(session->socket);
    if (session->bell >= 0) close(session->bell);
    free(session);
}

static int malformed(const SaccadeName *pipeline)
{
    return failure(EPROTO, "the pipeline %s broke the protocol", pipeline->text);
}

/* Memory that is too short, or could be made so, would end the reader with SIGBUS. */
static int map_sealed(const Session *session, void **memory, int fd, size_t bytes, int protection)
{
    struct stat status;
    const int seals = fcntl(fd, F_GET_SEALS);
    if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(fd, &status) != 0 ||
        (uint64_t)status.st_size < bytes)
        return malformed(&session->pipeline);
    void *mapped = mmap(NULL, bytes, protection, MAP_SHARED, fd, 0);
    if (mapped == MAP_FAILED)
        return system_failure("cannot map the memory of the pipeline %s", session->pipeline.text);
    *memory = mapped;
    return 0;
}

int saccade_session_open(Session **opened, int socket, const Welcome *welcome,
                         const SaccadeName *pipeline)
{
    const WireWelcome *wire = &welcome->wire;
    if (welcome->descriptor_count != WIRE_POOLS + wire->topic_count ||
        wire->leases >= WIRE_MAX_LEASES)
        return malformed(pipeline);
    Session *session = calloc(1, sizeof *session);
    if (!session) return failure(ENOMEM, "out of memory");
    session->references = 1;
    session->pipeline = *pipeline;
    session->socket = session->bell = -1;
    session->lease_limit = wire->leases;
    session->pool_count = wire->topic_count;

    void *mailbox = NULL;
    int result = map_sealed(session, &mailbox, welcome->descriptors[WIRE_MAILBOX],
                            sizeof(WireMailbox), PROT_READ | PROT_WRITE);
    session->mailbox = mailbox;
    for (uint32_t i = 0; result == 0 && i < session->pool_count; i++) {
        Pool *pool = &session->pools[i];
        pool->topic = wire->topics[i];
        result = map_sealed(session, &pool->slots, welcome->descriptors[WIRE_POOLS + i],
                            pool_bytes(pool), PROT_READ);
    }
    if (result == 0) {
        session->bell = fcntl(welcome->descriptors[WIRE_BELL], F_DUPFD_CLOEXEC, 0);
        if (session->bell < 0) result = system_failure("cannot read %s", pipeline->text);
    }
    if (result < 0) {
        drop_reference(session);
        return result;
    }
    session->socket = socket;
    *opened = session;
    return 0;
}

/* If this fails, the writer is gone or has yet to read an earlier one. */
static void tell_writer(const Session *session, char word)
{
    (void)send(session->socket, &word, 1, MSG_NOSIGNAL);
}

static void prompt_writer(const Session *session)
{
    if (atomic_exchange(&session->mailbox->behind, 0)) tell_writer(session, WIRE_LOOK);
}

void saccade_session_leave(Session *session)
{
    tell_writer(session, WIRE_LEAVE);
    drop_reference(session);
}

void saccade_release(const SaccadeFrame *frame)
{
    if (!frame) return;
    const Lease *lease = (const Lease *)frame;
    Session *session = lease->session;
    const uint32_t bit = 1U << (lease - session->leases);
    session->held &= ~bit; /* first, since the writer may offer this lease again at once */
    session->mailbox->released |= bit;
    prompt_writer(session);
    drop_reference(session);
}

void saccade_session_arm(Session *session, uint32_t ways)
{
    session->mailbox->wake = session->armed = ways;
}

int saccade_session_sleep(Session *session, int64_t nanoseconds)
{
    const struct timespec timeout = {nanoseconds / 1000000000, nanoseconds % 1000000000};
    if (syscall(SYS_futex, &session->mailbox->wake, FUTEX_WAIT, session->armed, &timeout) == 0 ||
        errno == EAGAIN)
        return 0;
    if (errno != ETIMEDOUT) return system_failure("waiting for %s", session->pipeline.text);
    saccade_session_drain(session);
    return 0;
}

int saccade_session_bell(const Session *session) { return session->bell; }

void saccade_session_drain(Session *session)
{
    (void)epoll_wait(session->bell, &(struct epoll_event){0}, 1, 0);
    if (session->mailbox->offer) return; /* a hang-up stays readable, so it can wait its turn */
    const ssize_t bytes = recv(session->socket, &(char){0}, 1, 0);
    if (bytes == 0 || (bytes < 0 && errno != EAGAIN)) session->hung_up = true;
}

static int accept_offer(Session *session, uint32_t index, const SaccadeFrame **frame)
{
    if (index >= WIRE_MAX_LEASES || (session->held & 1U << index))
        return malformed(&session->pipeline);
    Lease *lease = &session->leases[index];
    /* A faster topic also has frames that the others never publish; those were not skipped. */
    uint64_t skipped = UINT64_MAX;
    for (uint32_t i = 0; i < session->pool_count; i++) {
        Pool *pool = &session->pools[i];
        const WireMessage wire = session->mailbox->leases[index][i];
        if (wire.slot >= pool->topic.slot_count) return malformed(&session->pipeline);
        lease->messages[i] = (SaccadeMessage){
            .topic = pool->topic.about.name,
            .layout = &pool->topic.about.layout,
            .data = (const char *)pool->slots + wire.slot * pool->topic.slot_bytes,
            .bytes = pool->topic.bytes,
            .stamp = wire.stamp,
            .publish_ns = wire.publish_ns,
        };
        const uint64_t gap = pool->last_sequence ? wire.sequence - pool->last_sequence - 1 : 0;
        if (gap < skipped) skipped = gap;
        pool->last_sequence = wire.sequence;
    }
    lease->frame = (SaccadeFrame){lease->messages, session->pool_count, skipped};
    lease->session = session;
    session->held |= 1U << index;
    session->references++;
    prompt_writer(session);
    *frame = &lease->frame;
    return 0;
}

static uint32_t losses_among(uint32_t outages) { return (outages + 1) / 2; }

static uint32_t untold_end(const Session *session)
{
    const uint32_t end = session->mailbox->end;
    return end == WIRE_EXHAUSTED && session->end_told ? 0 : end;
}

static int tell_end(Session *session, uint32_t end)
{
    const char *name = session->pipeline.text;
    if (end != WIRE_FINISHED && end != WIRE_EXHAUSTED)
        return failure(ECONNRESET, "the pipeline %s stopped", name);
    if (session->end_told) return -ESTALE;
    session->end_told = true;
    return failure(ENODATA, "the input of the pipeline %s ended", name);
}

bool saccade_session_has_news(const Session *session)
{
    const WireMailbox *mailbox = session->mailbox;
    return mailbox->offer || untold_end(session) || session->hung_up ||
           losses_among(mailbox->outages) != session->losses_told;
}

int saccade_session_take(Session *session, const SaccadeFrame **frame)
{
    const char *name = session->pipeline.text;
    if ((uint32_t)__builtin_popcount(session->held) >= session->lease_limit)
        return failure(ENOBUFS,
                       "this reader already holds %u of the frames of %s, which is its limit; "
                       "release one first, or raise `leases` in the pipeline's config",
                       session->lease_limit, name);

    /* Read before the offer, so that the last frame is never missed. */
    const uint32_t end = untold_end(session), outages = session->mailbox->outages;
    const bool untold_loss = losses_among(outages) != session->losses_told;
    /* An offer is older than a loss that goes on, and newer than one that is over. */
    if (!untold_loss || outages % 2 == 1) {
        const uint32_t offer = atomic_exchange(&session->mailbox->offer, 0);
        if (offer) return accept_offer(session, offer - 1, frame);
    }
    if (untold_loss) {
        session->losses_told = losses_among(outages);
        return failure(ENOLINK, "the pipeline %s lost its camera", name);
    }
    if (end) return tell_end(session, end);
    if (session->hung_up) return failure(ECONNRESET, "the pipeline %s died", name);
    return -EAGAIN;
}
