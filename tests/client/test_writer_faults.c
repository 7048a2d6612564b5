/* Writers that die, freeze, clash, run out of descriptors or go on for very long. */
#include "base/clock.h"
#include "base/random.h"
#include "client/rendezvous.h"
#include "fixture.h"
#include "pipeline/publish/endpoint.h"

#include <malloc.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { KILLS = 300, SERVICE_USER = 61001, PERSON = 61002, GROUP = 61000 };

static int width_of(int run) { return 8 + run * 37 % 200; }

static int write_forever(void *run)
{
    Publisher *writer = WRITER(.width = width_of(*(const int *)run));
    for (uint64_t frame = 0;; frame++) {
        publish(writer, LEFT, frame);
        publish(writer, DEPTH, frame);
        if (frame % 8 == 0) usleep(50);
    }
    return 0;
}

typedef struct Witness {
    bool polls;
    atomic_int width;  /* of its last frame */
    atomic_int deaths; /* that it was told of */
} Witness;

static int witness_deaths(void *argument)
{
    Witness *witness = argument;
    SaccadeReader *reader = reader_open("rig/left,depth");
    for (const SaccadeFrame *held = NULL, *frame = NULL;;) {
        if (witness->polls)
            poll(&(struct pollfd){.fd = saccade_descriptor(reader), .events = POLLIN}, 1, -1);
        /* The short timeout only makes the test quick. */
        const int result = saccade_read(reader, &frame, witness->polls ? 0 : 2);
        assert_true(result == 0 || result == -ETIMEDOUT || result == -ECONNRESET);
        assert_true(!held || is_intact(held));
        if (result == -ECONNRESET) witness->deaths++;
        if (result != 0) continue;
        assert_true(is_intact(frame));
        witness->width = (int)frame->messages[0].layout->camera.width;
        saccade_release(held);
        held = frame;
    }
    return 0;
}

static void wait_for_width(Witness *witness, int width)
{
    for (int i = 0; witness->width != width; i++) {
        assert_true(i < PATIENCE_MS * 5);
        usleep(200);
    }
}

static void readers_outlive_hundreds_of_kills(void **state)
{
    Witness *witnesses = shared_alloc(2 * sizeof *witnesses);
    witnesses[1].polls = true;
    Process readers[] = {child_start(witness_deaths, &witnesses[0]),
                         child_start(witness_deaths, &witnesses[1])};
    uint64_t seed = 3;
    for (int run = 0; run < KILLS; run++) {
        /* Every third writer dies as it starts, perhaps before the readers are in. */
        const bool matures = run % 3 != 0;
        Process writer = child_start(write_forever, &run);
        int deaths[2];
        for (int i = 0; matures && i < 2; i++) {
            wait_for_width(&witnesses[i], width_of(run));
            deaths[i] = witnesses[i].deaths;
        }
        usleep((useconds_t)random_below(&seed, 2000));
        process_kill(&writer);
        for (int i = 0; matures && i < 2; i++)
            wait_until_at_least(&witnesses[i].deaths, deaths[i] + 1);
    }
    for (int i = 0; i < 2; i++) process_kill(&readers[i]);
}

static int write_nothing(void *unused)
{
    WRITER(0);
    return pause();
}

static int kill_soon(void *victim)
{
    usleep(50000);
    return kill(((const Process *)victim)->pid, SIGKILL);
}

static void a_reader_asleep_for_good_learns_of_a_death(void **state)
{
    Process writer = child_start(write_nothing, NULL);
    close(raw_connect());
    SaccadeReader *reader = reader_open("rig/left");
    SaccadeTopic topic = {0};
    while (topic.readers == 0)
        assert_int_equal(saccade_list_topics("rig", &topic, 1, PATIENCE_MS), 1);
    Process killer = child_start(kill_soon, &writer);
    const SaccadeFrame *frame = NULL;
    assert_int_equal(saccade_read(reader, &frame, SACCADE_FOREVER), -ECONNRESET);
    assert_contains(saccade_error(), "died");
    assert_int_equal(process_wait(&killer) + process_wait(&writer), 128 + SIGKILL);
    expect_failure(reader, -ETIMEDOUT, "no pipeline named rig");
    saccade_close(reader);
}

static void a_second_pipeline_of_the_name_is_refused(void **state)
{
    Process first = child_start(write_forever, &(int){0});
    close(raw_connect());
    assert_refused(writer_try((WriterOptions){0}, &err), "already running");
    process_signal(&first, SIGSTOP);
    assert_refused(writer_try((WriterOptions){0}, &err), "already running");

    SaccadeReader *reader = reader_open("rig/left");
    expect_failure(reader, -ETIMEDOUT, "");
    process_signal(&first, SIGCONT);
    saccade_release(reader_next(reader));
    saccade_close(reader);

    /* The lock alone is enough, as it must be for two that start at the same moment. */
    assert_int_equal(unlink(test_scratch_path("run/rig.sock")), 0);
    assert_refused(writer_try((WriterOptions){0}, &err), "already running");
    process_kill(&first);
    publisher_close(WRITER(0), false);
    assert_int_equal(count_entries(test_scratch_path("run")), 0);
}

static void a_writer_of_another_version_is_named(void **state)
{
    use_private_runtime_folder();
    Endpoint endpoint;
    assert_ok(endpoint_open(&endpoint, "rig", &err));
    SaccadeReader *reader = reader_open("rig/left");
    const int socket = accept(endpoint.listener, NULL, NULL);
    if (socket < 0) test_fail("the reader did not connect");
    const WirePreamble preamble = {WIRE_MAGIC, 77};
    assert_int_equal(send(socket, &preamble, sizeof preamble, 0), sizeof preamble);
    expect_failure(reader, -EPROTO, "speaks version 77");
    close(socket);
    saccade_close(reader);
    endpoint_close(&endpoint);
}

static void running_out_of_descriptors_unwinds(void **state)
{
    use_private_runtime_folder();
    const int before = count_entries("/proc/self/fd");
    struct rlimit limit;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &limit), 0);
    int result = -1;
    for (rlim_t allowed = 0; result != 0; allowed++) {
        assert_true(allowed < 100);
        assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){allowed, limit.rlim_max}), 0);
        Error err = {0};
        Publisher *writer = writer_try((WriterOptions){0}, &err);
        SaccadeReader *reader = reader_open("rig/left");
        const SaccadeFrame *frame = NULL;
        for (int i = 0; writer && i < 10 && result != 0; i++) {
            publish(writer, LEFT, i);
            result = saccade_read(reader, &frame, 10);
        }
        assert_int_equal(setrlimit(RLIMIT_NOFILE, &limit), 0);
        if (!writer) assert_contains(err.text, "Too many open files");
        saccade_release(frame);
        saccade_close(reader);
        publisher_close(writer, false);
        assert_int_equal(count_entries("/proc/self/fd"), before);
    }
}

typedef struct Footprint {
    int descriptors, threads;
    size_t heap;
} Footprint;

static Footprint footprint(void)
{
    return (Footprint){count_entries("/proc/self/fd"), count_entries("/proc/self/task"),
                       mallinfo2().uordblks};
}

static void a_million_frames_leave_no_trace(void **state)
{
    enum { READERS = 500, FRAMES_EACH = 2000, MALLOC_CACHES = 1 << 16 };
    Publisher *writer = WRITER(.width = 2);
    Footprint early = {0};
    for (int visit = 0; visit < READERS; visit++) {
        SaccadeReader *reader = reader_join(writer, "rig/left");
        for (int i = 0; i < FRAMES_EACH; i++) {
            publish(writer, LEFT, visit * FRAMES_EACH + i);
            saccade_release(expect_frame(reader, visit * FRAMES_EACH + i));
        }
        const Footprint now = footprint();
        if (visit == 10) early = now;
        if (visit > 10) {
            assert_true(now.descriptors <= early.descriptors && now.threads <= early.threads);
            assert_true(now.heap <= early.heap + MALLOC_CACHES);
        }
        saccade_close(reader);
        wait_for_readers(writer, 0);
    }
    publisher_close(writer, false);
}

static void become(uid_t user) { assert_int_equal(seteuid(0) | setegid(GROUP) | seteuid(user), 0); }

static void expect_pipelines(int count)
{
    SaccadeName names[2];
    assert_int_equal(saccade_list_pipelines(names, 2), count);
}

enum { CANNOT_MOUNT = 77 };

/* In a /tmp and a /run of its own. */
static int meet_in_the_default_folders(void *unused)
{
    if (unshare(CLONE_NEWNS) != 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0 ||
        mount("tmpfs", "/tmp", "tmpfs", 0, NULL) != 0 ||
        mount("tmpfs", "/run", "tmpfs", 0, NULL) != 0)
        return CANNOT_MOUNT;
    assert_int_equal(unsetenv("SACCADE_RUNTIME_DIR"), 0);
    assert_int_equal(mkdir("/run/saccade", 0755) | chown("/run/saccade", SERVICE_USER, GROUP), 0);
    Endpoint service, personal;
    become(SERVICE_USER);
    assert_ok(endpoint_open(&service, "front", &err));
    assert_string_equal(service.address.sun_path, "/run/saccade/front.sock");

    become(PERSON);
    expect_pipelines(1);
    assert_refused(endpoint_open(&personal, "Front", &err), "already running");
    assert_ok(endpoint_open(&personal, "mine", &err));
    assert_string_equal(personal.address.sun_path, "/tmp/saccade-61002/mine.sock");
    expect_pipelines(2);
    become(SERVICE_USER);
    expect_pipelines(1);

    /* Another user got to the name of this one's folder first. */
    assert_int_equal(mkdir("/tmp/saccade-61003", 0755), 0);
    become(61003);
    assert_refused(endpoint_open(&personal, "mine", &err), "only this user");
    expect_failure(reader_open("mine/left"), -EACCES, "only this user");
    return 0;
}

static void the_default_folders_serve_people_and_services(void **state)
{
    Process child = child_start(meet_in_the_default_folders, NULL);
    if (process_wait(&child) == CANNOT_MOUNT) skip();
    assert_int_equal(child.status, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(readers_outlive_hundreds_of_kills),
        cmocka_unit_test(a_reader_asleep_for_good_learns_of_a_death),
        cmocka_unit_test(a_second_pipeline_of_the_name_is_refused),
        cmocka_unit_test(the_default_folders_serve_people_and_services),
        cmocka_unit_test(a_writer_of_another_version_is_named),
        cmocka_unit_test(running_out_of_descriptors_unwinds),
        cmocka_unit_test(a_million_frames_leave_no_trace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
