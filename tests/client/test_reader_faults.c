/* Readers that misbehave, each a process, while a sound one must get every frame. */
#include "base/random.h"
#include "client/handshake.h"
#include "fixture.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SEATS = 8, NOBODY = 65534 };

typedef struct Scene {
    atomic_int ready;   /* children that have done their harm */
    atomic_int started; /* set once the sound reader is in */
} Scene;

static Scene *scene;
static Publisher *writer;
static SaccadeReader *sound;
static uint64_t next_frame;
static int descriptors_before;

static void raise_curtain(void)
{
    descriptors_before = count_entries("/proc/self/fd");
    writer = WRITER(.max_readers = SEATS);
    sound = reader_join(writer, "rig/left,depth");
    scene->started = 1;
}

static void play_frames(int count)
{
    for (int i = 0; i < count; i++, next_frame++) {
        publish(writer, LEFT, next_frame);
        publish(writer, DEPTH, next_frame);
        const SaccadeFrame *frame = expect_frame(sound, next_frame);
        assert_int_equal(frame->skipped, 0);
        saccade_release(frame);
    }
}

static void play_until_ready(int children)
{
    for (int i = 0; scene->ready < children; i++) {
        assert_true(i < PATIENCE_MS * 10);
        play_frames(1);
        usleep(100);
    }
    play_frames(100);
}

static void drop_curtain(void)
{
    wait_for_readers(writer, 1);
    play_frames(100);
    assert_ok(publisher_healthy(writer, &err));
    saccade_close(sound);
    publisher_close(writer, false);
    assert_int_equal(count_entries("/proc/self/fd"), descriptors_before);
    scene->ready = scene->started = 0;
}

typedef struct Foe {
    int (*body)(void *);
} Foe;

/* The child must succeed by its own lights too. */
static void play_against(void **state)
{
    Process child = child_start(((const Foe *)*state)->body, NULL);
    raise_curtain();
    play_until_ready(1);
    assert_int_equal(process_wait(&child), 0);
    drop_curtain();
}

static int bow_out(void)
{
    scene->ready++;
    return 0;
}

static int hoard(void *unused)
{
    wait_until_at_least(&scene->started, 1);
    SaccadeReader *reader = reader_open("rig/left,depth");
    const SaccadeFrame *held[2];
    for (int i = 0; i < 2; i++) held[i] = reader_next(reader);
    expect_failure(reader, -ENOBUFS, "");
    scene->ready++;
    while (is_intact(held[0]) && is_intact(held[1])) usleep(1000);
    return 1;
}

/* Each is let in only after the last has its frames, so between them they hold all they can. */
static int hoard_in_turn(void *turn)
{
    wait_until_at_least(&scene->ready, *(const int *)turn);
    return hoard(NULL);
}

static void readers_that_never_release_and_are_killed(void **state)
{
    Process hoarders[2 * (SEATS - 1)];
    for (int i = 0; i < SEATS - 1; i++) hoarders[i] = child_start(hoard_in_turn, &i);
    for (int i = SEATS - 1; i < COUNT_OF(hoarders); i++)
        hoarders[i] = child_start(hoard_in_turn, &(int){i + 1});
    raise_curtain();
    /* The second wave fits only if the first one's seats and slots came back. */
    for (int wave = 0; wave < 2; wave++) {
        play_until_ready(wave * SEATS + SEATS - 1);
        usleep(10000); /* for them to check their frames */
        for (int i = 0; i < SEATS - 1; i++) process_kill(&hoarders[wave * (SEATS - 1) + i]);
        wait_for_readers(writer, 1);
        scene->ready++;
    }
    drop_curtain();
}

static int read_forever(void *unused)
{
    wait_until_at_least(&scene->started, 1);
    SaccadeReader *reader = reader_open("rig/depth,left");
    for (const SaccadeFrame *frame; saccade_read(reader, &frame, SACCADE_FOREVER) == 0;) {
        for (int i = 0; i < 100; i++) assert_true(is_intact(frame));
        saccade_release(frame);
        scene->ready++;
    }
    return 1;
}

static void a_reader_frozen_at_any_moment(void **state)
{
    Process child = child_start(read_forever, NULL);
    raise_curtain();
    for (int i = 0; i < 50; i++) {
        play_until_ready(scene->ready + 1);
        process_signal(&child, SIGSTOP);
        play_frames(200);
        process_signal(&child, SIGCONT);
    }
    process_kill(&child);
    drop_curtain();
}

static int raw_subscribe(Welcome *welcome)
{
    const int socket = raw_connect();
    const WireHello hello = hello_for("left");
    assert_int_equal(send(socket, &hello, sizeof hello, 0), sizeof hello);
    assert_int_equal(saccade_await_welcome(socket, &(SaccadeName){"rig"}, welcome, PATIENCE_MS), 0);
    return socket;
}

static void expect_hang_up(int socket)
{
    char byte;
    while (recv(socket, &byte, 1, 0) > 0) continue;
    close(socket);
}

static int send_garbage(void *unused)
{
    wait_until_at_least(&scene->started, 1);
    uint64_t seed = 1;
    Welcome welcome;
    for (int i = 0; i < 200; i++) {
        uint8_t noise[3000];
        for (size_t k = 0; k < sizeof noise; k++) noise[k] = (uint8_t)random_next(&seed);
        const size_t bytes =
            i % 4 < 2 ? sizeof(WireHello) : 2 + random_next(&seed) % (sizeof noise - 2);
        const int socket = i % 2 ? raw_subscribe(&welcome) : raw_connect();
        if (i % 2) saccade_close_descriptors(&welcome);
        assert_int_equal(send(socket, noise, bytes, 0), bytes);
        expect_hang_up(socket);
    }
    return bow_out();
}

static int send_part_of_a_hello(void *unused)
{
    wait_until_at_least(&scene->started, 1);
    const WireHello hello = hello_for("left");
    Welcome welcome;
    for (size_t bytes = 1; bytes < sizeof hello; bytes += 1 + bytes / 8) {
        const int socket = raw_connect();
        assert_int_equal(send(socket, &hello, bytes, 0), bytes);
        assert_int_equal(
            saccade_await_welcome(socket, &(SaccadeName){"rig"}, &welcome, PATIENCE_MS), -EPROTO);
        expect_hang_up(socket);
    }
    return bow_out();
}

static int scribble_on_the_mailbox(void *unused)
{
    wait_until_at_least(&scene->started, 1);
    Welcome welcome;
    const int socket = raw_subscribe(&welcome);
    _Atomic uint32_t *words = mmap(NULL, sizeof(WireMailbox), PROT_READ | PROT_WRITE, MAP_SHARED,
                                   welcome.descriptors[WIRE_MAILBOX], 0);
    if (words == MAP_FAILED) test_fail("cannot map the mailbox");
    assert_int_not_equal(ftruncate(welcome.descriptors[WIRE_MAILBOX], 0), 0);
    uint64_t seed = 2;
    for (int i = 0; i < 50000; i++) {
        words[random_below(&seed, 32)] = random_next(&seed) >> random_below(&seed, 32) >> 1;
        assert_int_equal(send(socket, &(char){WIRE_LOOK}, 1, 0), 1);
    }
    return bow_out();
}

static int connect_a_thousand_times(void *unused)
{
    wait_until_at_least(&scene->started, 1);
    struct rlimit limit;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &limit), 0);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max}), 0);
    for (int i = 0; i < 1000; i++) raw_connect();
    /* While those stay open and silent, a real reader still gets in. */
    reader_next(reader_open("rig/left"));
    char folder[64];
    snprintf(folder, sizeof folder, "/proc/%d/fd", getppid());
    assert_true(count_entries(folder) < 100);
    /* And a thousand that ask for a topic and go away without reading the answer. */
    const WireHello hello = hello_for("depth");
    for (int i = 0; i < 1000; i++) {
        const int socket = raw_connect();
        send(socket, &hello, sizeof hello, MSG_NOSIGNAL);
        close(socket);
    }
    return bow_out();
}

static void expect_read_only(int fd, size_t bytes)
{
    assert_int_equal(pwrite(fd, "x", 1, 0), -1);
    assert_int_equal(ftruncate(fd, 0), -1);
    assert_int_equal(ftruncate(fd, (off_t)bytes * 2), -1);
    assert_int_equal(fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, 4096), -1);
    assert_int_equal(fallocate(fd, 0, 0, (off_t)bytes * 2), -1);
    assert_int_equal(fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE), -1);
    assert_true(mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0) == MAP_FAILED);
    void *view = mmap(NULL, bytes, PROT_READ, MAP_SHARED, fd, 0);
    assert_true(view != MAP_FAILED);
    assert_int_equal(mprotect(view, bytes, PROT_READ | PROT_WRITE), -1);
}

static int try_to_change_a_pool(void *unused)
{
    wait_until_at_least(&scene->started, 1);
    Welcome welcome;
    raw_subscribe(&welcome);
    const size_t bytes = welcome.wire.topics[0].slot_bytes * welcome.wire.topics[0].slot_count;
    expect_read_only(welcome.descriptors[WIRE_POOLS], bytes);
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", welcome.descriptors[WIRE_POOLS]);
    expect_read_only(open(path, O_RDWR | O_CLOEXEC), bytes);
    return bow_out();
}

static int lack_permission(void *unused)
{
    wait_until_at_least(&scene->started, 1);
    if (geteuid() == 0) {
        /* With the folders open, it is the socket's own mode that keeps a stranger out. */
        assert_int_equal(
            chmod(test_scratch_path("."), 0755) | chmod(test_scratch_path("run"), 0755), 0);
        assert_int_equal(setgroups(0, NULL) | setgid(NOBODY) | setuid(NOBODY), 0);
    } else {
        assert_int_equal(chmod(test_scratch_path("run/rig.sock"), 0), 0);
    }
    expect_failure(reader_open("rig/left"), -EACCES, "join the group");
    return bow_out();
}

static int speak_another_version(void *unused)
{
    wait_until_at_least(&scene->started, 1);
    const int socket = raw_connect();
    WireHello hello = hello_for("left");
    hello.preamble.version++;
    assert_int_equal(send(socket, &hello, sizeof hello, 0), sizeof hello);
    WireWelcome welcome;
    assert_true(recv(socket, &welcome, sizeof welcome, 0) > 0);
    assert_int_equal(welcome.preamble.version, WIRE_VERSION);
    assert_int_equal(welcome.refusal, EPROTO);
    expect_hang_up(socket);
    return bow_out();
}

#define AGAINST(body)                                                                              \
    {                                                                                              \
        .name = #body, .test_func = play_against, .initial_state = &(Foe) { body }                 \
    }

int main(void)
{
    scene = shared_alloc(sizeof *scene);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(readers_that_never_release_and_are_killed),
        cmocka_unit_test(a_reader_frozen_at_any_moment),
        AGAINST(send_garbage),
        AGAINST(send_part_of_a_hello),
        AGAINST(scribble_on_the_mailbox),
        AGAINST(connect_a_thousand_times),
        AGAINST(try_to_change_a_pool),
        AGAINST(lack_permission),
        AGAINST(speak_another_version),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
