/* What shared memory costs: how long a reader in another process takes to wake, beside a bare futex
 * measured in turn with it, and how long the writer spends on a frame as readers are added. */
#include "base/clock.h"
#include "bench/children.h"
#include "pipeline/publish/publisher.h"

#include <linux/futex.h>
#include <poll.h>
#include <saccade/reader.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    ROUNDS = 500,
    READERS = 8,
    SETTLE_NS = 300000, /* for the readers to fall asleep */
    PATIENCE_S = 10,
};

/* The ways to wait. The first two are also topics. */
typedef enum Way { BY_READ, BY_POLL, BY_FUTEX, WAYS } Way;
static const char *const topic_names[] = {"read", "poll"};

typedef struct Shared {
    _Atomic uint32_t futex, answers;
    _Atomic int64_t woke_ns;
} Shared;

typedef struct Transport {
    char name[32];
    Shared *shared;
    Publisher *publisher;
    int ways; /* that each child waits in, in turn */
    int child_count;
    uint64_t frame;
} Transport;

static bool await_message(SaccadeReader *reader, Way way, Shared *shared)
{
    const SaccadeFrame *frame = NULL;
    while (!frame) {
        if (way == BY_POLL) {
            struct pollfd watched = {.fd = saccade_descriptor(reader), .events = POLLIN};
            if (watched.fd < 0 || (poll(&watched, 1, -1) < 0 && errno != EINTR)) return false;
        }
        const int result = saccade_read(reader, &frame, way == BY_POLL ? 0 : SACCADE_FOREVER);
        if (result < 0 && !saccade_may_retry(result)) return false;
    }
    shared->woke_ns = clock_now_ns();
    saccade_release(frame);
    return true;
}

static void await_futex(Shared *shared)
{
    while (!atomic_exchange(&shared->futex, 0))
        syscall(SYS_futex, &shared->futex, FUTEX_WAIT, 0, NULL);
    shared->woke_ns = clock_now_ns();
}

static void answer_forever(void *argument)
{
    const Transport *transport = argument;
    SaccadeReader *readers[BY_FUTEX] = {0};
    for (int way = 0; way < transport->ways && way < BY_FUTEX; way++) {
        char address[64];
        snprintf(address, sizeof address, "%s/%s", transport->name, topic_names[way]);
        if (saccade_open(&readers[way], address, 0) < 0) return;
    }
    for (int way = 0;; way = (way + 1) % transport->ways) {
        if (way >= BY_FUTEX)
            await_futex(transport->shared);
        else if (!await_message(readers[way], way, transport->shared))
            return;
        transport->shared->answers++;
    }
}

static bool nap_before(int64_t deadline, Error *err)
{
    clock_sleep_until(clock_now_ns() + SETTLE_NS);
    return clock_now_ns() < deadline || error_runtime(err, "a reader process does not answer");
}

static bool add_child(Bench *bench, Transport *transport, Error *err)
{
    if (!children_add(bench, answer_forever, transport, err)) return false;
    transport->child_count++;
    Topic *last = publisher_topic(transport->publisher, transport->ways == 1 ? BY_READ : BY_POLL);
    const int64_t deadline = clock_now_ns() + PATIENCE_S * NS_PER_S;
    while (topic_readers(last) < transport->child_count)
        if (!nap_before(deadline, err)) return false;
    return true;
}

static void close_publisher(void *publisher) { publisher_close(publisher, true); }

/* All that it opens is closed when the case ends. */
static bool open_transport(Bench *bench, Transport *transport, Error *err)
{
    const SaccadeLayout layout = {.format = SACCADE_GREY8,
                                  .camera = {.width = 1280, .height = 720}};
    const size_t bytes = payload_bytes(&layout);
    const TopicSettings topics[] = {
        {.name = topic_names[BY_READ], .layout = layout, .bytes = bytes},
        {.name = topic_names[BY_POLL], .layout = layout, .bytes = bytes}};
    snprintf(transport->name, sizeof transport->name, "bench-%d", (int)getpid());
    transport->shared = children_share(bench, sizeof(Shared), err);
    if (!transport->shared) return false;
    transport->publisher = publisher_open(
        &(PublisherSettings){transport->name, READERS, 2, topics, COUNT_OF(topics)}, err);
    return transport->publisher &&
           stream_own(&bench->stream, close_publisher, transport->publisher, err);
}

typedef struct Round {
    int64_t wake_ns, writer_ns;
} Round;

static bool play_round(Transport *transport, Way way, Round *round, Error *err)
{
    Shared *shared = transport->shared;
    shared->answers = 0;
    const int64_t claim_ns = clock_now_ns();
    Topic *topic = way == BY_FUTEX ? NULL : publisher_topic(transport->publisher, way);
    if (topic && !topic_claim(topic, NULL)) return error_runtime(err, "the reader process ended");
    const int64_t start_ns = clock_now_ns();
    if (topic) {
        topic_commit(topic, &(SaccadeStamp){.frame = transport->frame++}, WAKER_WRITER);
    } else {
        shared->futex = 1;
        syscall(SYS_futex, &shared->futex, FUTEX_WAKE, 1);
    }
    round->writer_ns = clock_now_ns() - claim_ns;
    for (bool answered = false; !answered;) {
        answered = (int)shared->answers >= transport->child_count;
        if (!nap_before(start_ns + PATIENCE_S * NS_PER_S, err)) return false;
    }
    round->wake_ns = shared->woke_ns - start_ns;
    return true;
}

static double median_us(int64_t times_ns[ROUNDS])
{
    return 1000 * bench_percentile_ms(times_ns, ROUNDS, 50);
}

static bool time_waking(Bench *bench, const void *arguments, Error *err)
{
    (void)arguments;
    Transport transport = {.ways = WAYS};
    int64_t times_ns[WAYS][ROUNDS];
    if (!open_transport(bench, &transport, err) || !add_child(bench, &transport, err)) return false;
    for (int i = 0; i < WAYS * ROUNDS; i++) {
        Round round;
        if (!play_round(&transport, i % WAYS, &round, err)) return false;
        times_ns[i % WAYS][i / WAYS] = round.wake_ns;
    }
    const double futex = median_us(times_ns[BY_FUTEX]), read = median_us(times_ns[BY_READ]),
                 polled = median_us(times_ns[BY_POLL]);
    return bench_report(bench, futex, "us", err, "wake: a bare futex") &&
           bench_report(bench, read, "us", err, "wake: saccade_read") &&
           bench_report(bench, read / futex, "x", err, "wake: saccade_read against the futex") &&
           bench_report(bench, polled, "us", err, "wake: poll, then saccade_read") &&
           bench_report(bench, polled / futex, "x", err, "wake: poll against the futex");
}

static bool time_writer(Bench *bench, Transport *transport, int readers, Error *err)
{
    int64_t times_ns[ROUNDS];
    while (transport->child_count < readers)
        if (!add_child(bench, transport, err)) return false;
    for (int i = 0; i < ROUNDS; i++) {
        Round round;
        if (!play_round(transport, BY_READ, &round, err)) return false;
        times_ns[i] = round.writer_ns;
    }
    return bench_report(bench, median_us(times_ns), "us", err,
                        "publish: the writer's time with %d waiting reader(s)", readers);
}

static bool time_writing(Bench *bench, const void *arguments, Error *err)
{
    (void)arguments;
    Transport transport = {.ways = 1};
    return open_transport(bench, &transport, err) && time_writer(bench, &transport, 1, err) &&
           time_writer(bench, &transport, READERS, err);
}

bool bench_transport(Bench *bench, Error *err)
{
    return bench_case(bench, time_waking, NULL, err) && bench_case(bench, time_writing, NULL, err);
}
