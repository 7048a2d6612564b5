#include "fixture.h"

#include "base/child.h"
#include "base/clock.h"
#include "client/rendezvous.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static size_t message_bytes[OTHER + 1];

Publisher *writer_try(WriterOptions options, Error *err)
{
    const uint32_t side = options.width ? (uint32_t)options.width : 16;
    const SaccadeLayout grey = {.format = SACCADE_GREY8, .camera = {.width = side, .height = side}};
    const SaccadeLayout depth = {.format = SACCADE_DEPTH, .camera = grey.camera};
    message_bytes[LEFT] = message_bytes[OTHER] = (size_t)side * side;
    message_bytes[DEPTH] = sizeof(float) * side * side;
    const TopicSettings topics[] = {
        [LEFT] = {"left", "camera.left", grey, message_bytes[LEFT], 0, options.lossless},
        [DEPTH] = {"depth", NULL, depth, message_bytes[DEPTH], 0, options.lossless},
        [OTHER] = {"other", NULL, grey, message_bytes[OTHER], 1, options.lossless},
    };
    return publisher_open(&(PublisherSettings){"rig", options.max_readers ? options.max_readers : 8,
                                               options.leases ? options.leases : 2, topics,
                                               COUNT_OF(topics)},
                          err);
}

Publisher *writer_open(WriterOptions options)
{
    use_private_runtime_folder();
    Error err;
    Publisher *writer = writer_try(options, &err);
    if (!writer) test_fail("%s", err.text);
    return writer;
}

static uint8_t byte_of(uint64_t frame, size_t bytes)
{
    return (uint8_t)(1 + (frame + bytes) % 251);
}

void publish_keeping(Publisher *writer, int topic, uint64_t frame, Keeping *keeping)
{
    void *slot = topic_claim(publisher_topic(writer, topic), keeping);
    if (!slot) return;
    memset(slot, byte_of(frame, message_bytes[topic]), message_bytes[topic]);
    topic_commit(publisher_topic(writer, topic),
                 &(SaccadeStamp){frame, clock_now_ns(), .source_ns = (int64_t)frame},
                 frame % 2 ? WAKER_SERVER : WAKER_WRITER);
}

void publish(Publisher *writer, int topic, uint64_t frame)
{
    publish_keeping(writer, topic, frame, NULL);
}

static void nap(int64_t start_ns)
{
    assert_true(clock_now_ns() - start_ns < PATIENCE_MS * NS_PER_MS);
    clock_sleep_until(clock_now_ns() + NS_PER_MS / 10);
}

void wait_for_readers(Publisher *writer, int count)
{
    for (const int64_t start_ns = clock_now_ns(); publisher_readers(writer) != count;)
        nap(start_ns);
}

void wait_until_at_least(atomic_int *counter, int value)
{
    for (const int64_t start_ns = clock_now_ns(); *counter < value;) nap(start_ns);
}

SaccadeReader *reader_join(Publisher *writer, const char *address)
{
    const int before = publisher_readers(writer);
    SaccadeReader *reader = reader_open(address);
    wait_for_readers(writer, before + 1);
    return reader;
}

bool is_intact(const SaccadeFrame *frame)
{
    for (size_t i = 0; i < frame->count; i++) {
        const SaccadeMessage *message = &frame->messages[i];
        const SaccadeImage image = saccade_image(message);
        const uint8_t *bytes = image.pixels;
        if (message->stamp.frame != frame->messages[0].stamp.frame ||
            message->bytes != image.width * image.height * image.pixel_bytes ||
            bytes[0] != byte_of(message->stamp.frame, message->bytes) ||
            memcmp(bytes, bytes + 1, message->bytes - 1) != 0)
            return false;
    }
    return true;
}

const SaccadeFrame *expect_frame(SaccadeReader *reader, uint64_t number)
{
    const SaccadeFrame *frame = reader_next(reader);
    assert_int_equal(frame->messages[0].stamp.frame, number);
    assert_true(is_intact(frame));
    return frame;
}

void expect_failure(SaccadeReader *reader, int result, const char *words)
{
    const SaccadeFrame *frame = NULL;
    assert_int_equal(saccade_read(reader, &frame, result == -ETIMEDOUT ? 5 : PATIENCE_MS), result);
    assert_null(frame);
    assert_contains(saccade_error(), words);
}

int raw_connect(void)
{
    int socket = -1;
    for (const int64_t start_ns = clock_now_ns();
         (socket = saccade_dial(&(SaccadeName){"rig"})) < 0;)
        nap(start_ns);
    assert_int_equal(fcntl(socket, F_SETFL, 0), 0);
    return socket;
}

WireHello hello_for(const char *topic)
{
    WireHello hello = {.preamble = {WIRE_MAGIC, WIRE_VERSION}, .topic_count = 1};
    snprintf(hello.topics[0].text, sizeof hello.topics[0].text, "%s", topic);
    return hello;
}

Process child_start(int (*body)(void *), void *argument)
{
    use_private_runtime_folder();
    static const char *empty;
    if (!empty) empty = test_scratch_file("empty", "");
    assert_int_equal(fflush(NULL), 0);
    pid_t pid = 0;
    assert_ok((pid = child_fork(&err)) >= 0);
    if (pid > 0) return (Process){.pid = pid, .output_path = empty, .errors_path = empty};
    /* A failed assertion or a crash must end the child, not carry on with the next test. */
    _exit(setenv("CMOCKA_TEST_ABORT", "1", 1) == 0 ? body(argument) : EXIT_FAILURE);
}

void *shared_alloc(size_t bytes)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_true(memory != MAP_FAILED);
    return memory;
}
