/* Takes a reader from no socket, to a socket that awaits its welcome, to a session, and back. */
#include "failure.h"
#include "rendezvous.h"
#include "session.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

enum {
    NS_PER_MS = 1000000,
    REDIAL_NS = 10 * NS_PER_MS,
    /* A futex does not wake when the writer dies, so a sleeping reader checks this often. */
    PULSE_NS = 100 * NS_PER_MS,
};

struct SaccadeReader {
    SaccadeName pipeline;
    WireHello hello;
    int socket; /* or -1 */
    Session *session;
    /* Made by saccade_descriptor: an epoll set of the socket, the bell and a timer; or -1. */
    int epoll, timer;
    bool timer_is_set;
    Welcome welcome;
};

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 * NS_PER_MS + now.tv_nsec;
}

static int parse_address(SaccadeReader *reader, const char *address)
{
    const char *rest = strchr(address, '/');
    if (!rest || rest == address)
        return failure(EINVAL, "\"%s\" is not PIPELINE/TOPIC, as in demo/features", address);
    WireHello *hello = &reader->hello;
    const int result = saccade_pipeline_name(&reader->pipeline, address, (size_t)(rest - address));
    while (result == 0 && *rest) {
        rest += 1 + strspn(rest + 1, " ");
        const size_t span = strcspn(rest, ",");
        size_t length = span;
        while (length > 0 && rest[length - 1] == ' ') length--;
        if (length == 0 || length >= SACCADE_NAME_BYTES)
            return failure(EINVAL, "a topic's name is empty or too long in \"%s\"", address);
        if (hello->topic_count == WIRE_MAX_TOPICS)
            return failure(EINVAL, "one reader takes at most %d topics", WIRE_MAX_TOPICS);
        memcpy(hello->topics[hello->topic_count++].text, rest, length);
        rest += span;
    }
    return result;
}

static int watch(const SaccadeReader *reader, int fd)
{
    if (reader->epoll < 0 || fd < 0) return 0;
    if (epoll_ctl(reader->epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN}) == 0)
        return 0;
    return system_failure("cannot watch the pipeline %s", reader->pipeline.text);
}

static int bell(const SaccadeReader *reader)
{
    return reader->session ? saccade_session_bell(reader->session) : -1;
}

/* Closing is not enough: a held frame keeps its session's descriptors open. */
static void unwatch(const SaccadeReader *reader, int fd)
{
    if (reader->epoll >= 0 && fd >= 0) epoll_ctl(reader->epoll, EPOLL_CTL_DEL, fd, NULL);
}

static void disconnect(SaccadeReader *reader)
{
    if (reader->socket < 0) return;
    unwatch(reader, reader->socket);
    unwatch(reader, bell(reader));
    if (reader->session)
        saccade_session_leave(reader->session);
    else
        close(reader->socket);
    reader->session = NULL;
    reader->socket = -1;
}

static int dial(SaccadeReader *reader)
{
    const int socket = saccade_greet(&reader->pipeline, &reader->hello);
    if (socket < 0) return socket;
    reader->socket = socket;
    const int result = watch(reader, socket);
    if (result < 0) disconnect(reader);
    return result;
}

int saccade_open(SaccadeReader **opened, const char *address, unsigned flags)
{
    *opened = NULL;
    if (flags & ~(unsigned)SACCADE_NEWEST) return failure(EINVAL, "unknown flags %#x", flags);
    SaccadeReader *reader = calloc(1, sizeof *reader);
    if (!reader) return failure(ENOMEM, "out of memory");
    reader->hello = (WireHello){.preamble = {WIRE_MAGIC, WIRE_VERSION}, .flags = flags};
    reader->socket = reader->epoll = reader->timer = -1;
    const int result = parse_address(reader, address);
    if (result < 0) {
        free(reader);
        return result;
    }
    (void)dial(reader); /* so that frames count from now; the first read meets any failure again */
    *opened = reader;
    return 0;
}

static void close_descriptor(SaccadeReader *reader)
{
    if (reader->epoll >= 0) close(reader->epoll);
    if (reader->timer >= 0) close(reader->timer);
    reader->epoll = reader->timer = -1;
}

void saccade_close(SaccadeReader *reader)
{
    if (!reader) return;
    disconnect(reader);
    close_descriptor(reader);
    free(reader);
}

static int start_session(SaccadeReader *reader, int timeout_ms)
{
    Welcome *welcome = &reader->welcome;
    int result = saccade_await_welcome(reader->socket, &reader->pipeline, welcome, timeout_ms);
    if (result == 0 && welcome->wire.topic_count != reader->hello.topic_count)
        result = failure(EPROTO, "the pipeline %s sent other topics", reader->pipeline.text);
    if (result == 0)
        result = saccade_session_open(&reader->session, reader->socket, welcome, &reader->pipeline);
    saccade_close_descriptors(welcome);
    if (result == 0) result = watch(reader, bell(reader));
    if (result < 0 && result != -ETIMEDOUT && result != -EINTR) disconnect(reader);
    return result;
}

static int64_t time_left(int64_t deadline, int64_t most)
{
    const int64_t left = deadline - now_ns();
    return left < 0 ? 0 : left < most ? left : most;
}

static int whole_ms(int64_t ns) { return (int)((ns + NS_PER_MS - 1) / NS_PER_MS); }

static int connect_by(SaccadeReader *reader, int64_t deadline)
{
    for (;;) {
        int result = reader->socket < 0 ? dial(reader) : 0;
        if (result == 0) result = start_session(reader, whole_ms(time_left(deadline, PULSE_NS)));
        if (result != -ECONNREFUSED && result != -ETIMEDOUT) return result;
        const int64_t pause = time_left(deadline, REDIAL_NS);
        if (pause == 0) return -ETIMEDOUT; /* with the message that says why */
        if (reader->socket < 0 && poll(NULL, 0, whole_ms(pause)) < 0)
            return system_failure("waiting for the pipeline %s", reader->pipeline.text);
    }
}

static int take_by(SaccadeReader *reader, const SaccadeFrame **frame, int64_t deadline)
{
    Session *session = reader->session;
    const uint32_t polled = reader->epoll >= 0 ? WIRE_WAKE_BELL : 0;
    if (polled) saccade_session_drain(session);
    for (;;) {
        saccade_session_arm(session, polled);
        const int result = saccade_session_take(session, frame);
        if (result != -EAGAIN) return result;
        const int64_t pause = time_left(deadline, PULSE_NS);
        if (pause == 0 && !polled) saccade_session_drain(session);
        if (pause > 0) saccade_session_arm(session, polled | WIRE_WAKE_FUTEX);
        if (saccade_session_has_news(session) && pause > 0) continue;
        if (pause == 0) return saccade_session_take(session, frame);
        const int slept = saccade_session_sleep(session, pause);
        if (slept < 0) return slept;
    }
}

/* Makes the descriptor readable when the writer will not. Setting a timer also clears it. */
static void set_timer(SaccadeReader *reader, bool at_once)
{
    const long delay_ns = at_once ? 1 : reader->socket < 0 ? REDIAL_NS : 0;
    if (!delay_ns && !reader->timer_is_set) return;
    reader->timer_is_set = delay_ns != 0;
    const struct itimerspec when = {.it_value.tv_nsec = delay_ns};
    timerfd_settime(reader->timer, 0, &when, NULL); /* cannot fail with a valid time */
}

static int read_by(SaccadeReader *reader, const SaccadeFrame **frame, int64_t deadline)
{
    for (;;) {
        const int connected = reader->session ? 0 : connect_by(reader, deadline);
        if (connected < 0) return connected;
        const int result = take_by(reader, frame, deadline);
        if (result == -ESTALE || result == -ECONNRESET || result == -EPROTO) disconnect(reader);
        if (result == -EAGAIN)
            return failure(ETIMEDOUT, "no frame came from the pipeline %s", reader->pipeline.text);
        if (result != -ESTALE) return result;
    }
}

int saccade_read(SaccadeReader *reader, const SaccadeFrame **frame, int timeout_ms)
{
    *frame = NULL;
    const int64_t deadline =
        timeout_ms < 0 ? INT64_MAX : now_ns() + (int64_t)timeout_ms * NS_PER_MS;
    const int result = read_by(reader, frame, deadline);
    if (reader->epoll >= 0)
        set_timer(reader, reader->session && saccade_session_has_news(reader->session));
    return result;
}

int saccade_descriptor(SaccadeReader *reader)
{
    if (reader->epoll >= 0) return reader->epoll;
    reader->epoll = epoll_create1(EPOLL_CLOEXEC);
    if (reader->epoll >= 0) reader->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    int result = reader->timer < 0 ? system_failure("cannot make a descriptor to poll")
                                   : watch(reader, reader->timer);
    if (result == 0) result = watch(reader, reader->socket);
    if (result == 0) result = watch(reader, bell(reader));
    if (result < 0) {
        close_descriptor(reader);
        return result;
    }
    set_timer(reader, true); /* the first read asks the writer to ring the bell */
    return reader->epoll;
}
