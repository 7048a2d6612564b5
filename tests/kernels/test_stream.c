/* Devices and streams themselves. */
#include "base/copy.h"
#include "support/rig.h"

#include <string.h>

static void copy_an_image(Rig *rig, const void *arguments)
{
    const Trial *trial = arguments;
    const Image from =
        rig_pattern(rig, trial->pattern, trial->width, trial->height, SACCADE_RGB8, trial->seed, 0);
    const Image to = rig_output_image(rig, "copy", trial->width, trial->height, SACCADE_RGB8);
    assert_ok(stream_copy_image(&rig->stream, &to, &from, &err));
}

static void copies_agree(void **state) { assert_twins_agree_on_all_images(copy_an_image, NULL); }

/* The source ends with its last byte, for AddressSanitizer. */
static void rows_of_any_length_reach_pinned_memory(void **state)
{
    enum { ROWS = 3, PITCH = 6 * IMAGE_ALIGN };
    Rig rig;
    rig_open(&rig, BACKEND_AUTO);
    for (size_t bytes = 1; bytes <= PITCH - IMAGE_ALIGN; bytes++) {
        const size_t stride = bytes + bytes % 3, total = (ROWS - 1) * stride + bytes;
        uint8_t *from = NULL, *to = NULL;
        assert_ok((from = stream_alloc_host(&rig.stream, total, &err)) &&
                  (to = stream_alloc_pinned(&rig.stream, (size_t)ROWS * PITCH, &err)));
        for (size_t i = 0; i < total; i++) from[i] = (uint8_t)(1 + i);
        copy_rows_past_cache(to, PITCH, from, stride, bytes, ROWS);
        for (size_t y = 0; y < ROWS; y++) {
            assert_memory_equal(to + y * PITCH, from + y * stride, bytes);
            assert_int_equal(to[(y + 1) * PITCH - IMAGE_ALIGN], 0);
        }
    }
    rig_close(&rig);
}

/* The CPU copies these in another way, unless they end within a line. */
static void copies_larger_than_a_cache_are_exact(void **state)
{
    enum { BYTES = 17 << 20 };
    for (size_t bytes = BYTES - 1; bytes <= BYTES; bytes++) {
        Rig rig;
        rig_open(&rig, BACKEND_AUTO);
        uint8_t *from = NULL;
        assert_ok(from = stream_alloc_pinned(&rig.stream, bytes, &err));
        for (size_t i = 0; i < bytes; i++) from[i] = (uint8_t)(i % 251);
        void *to = rig_output(&rig, "copy", bytes);
        assert_ok(stream_copy(&rig.stream, to, from, bytes, &err));
        assert_memory_equal(rig_read(&rig, to), from, bytes);
        rig_close(&rig);
    }
}

static void a_stream_follows_another(void **state)
{
    enum { BYTES = 1 << 20 };
    Rig producer;
    Rig consumer;
    rig_open(&producer, BACKEND_AUTO);
    rig_open(&consumer, BACKEND_AUTO);
    void *shared = rig_output(&producer, "shared", BYTES);
    void *copy = rig_output(&consumer, "copy", BYTES);
    Event *done = NULL;
    assert_ok(done = stream_alloc_event(&producer.stream, &err));
    for (int round = 1; round <= 20; round++) {
        assert_ok(stream_fill(&producer.stream, shared, round, BYTES, &err) &&
                  stream_record(&producer.stream, done, &err) &&
                  stream_follow(&consumer.stream, done, &err) &&
                  stream_copy(&consumer.stream, copy, shared, BYTES, &err));
        assert_int_equal(((const char *)rig_read(&consumer, copy))[BYTES - 1], round);
    }
    rig_close(&consumer);
    rig_close(&producer);
}

static void work_stays_on_the_sms_asked_for(void **state)
{
    if (test_device(BACKEND_CUDA)->sms < 16) skip();
    Device part;
    Stream stream;
    int count = 0;
    assert_ok(device_open(&part, &(DeviceOptions){.backend = BACKEND_CUDA, .sms = 8}, &err) &&
              stream_open(&stream, &part, 0, WAIT_SPIN, &err) &&
              stream_count_sms(&stream, &count, &err));
    stream_close(&stream);
    device_close(&part);
    assert_ok(device_bind(test_device(BACKEND_CUDA), &err));
    assert_int_equal(count, 8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copies_agree),
        cmocka_unit_test(rows_of_any_length_reach_pinned_memory),
        cmocka_unit_test(copies_larger_than_a_cache_are_exact),
        cmocka_unit_test(a_stream_follows_another),
        cmocka_unit_test(work_stays_on_the_sms_asked_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
