/* What the kernel's vivid driver cannot show: MJPEG, a Jetson's CSI driver, and buffers with an
 * offset. */
#include "base/clock.h"
#include "capturing.h"
#include "drivers/v4l2.h"
#include "mock_camera.h"

#include <jpeglib.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 40, HEIGHT = 16 };

static Watch start(double fps)
{
    mock.width = WIDTH;
    mock.height = HEIGHT;
    const V4l2Settings settings = {.device = mock_plug_in(),
                                   .width = WIDTH,
                                   .height = HEIGHT,
                                   .fps = fps,
                                   .shift = V4L2_USUAL_SHIFT,
                                   .zero_copy = true,
                                   .color = true,
                                   .timeout = 60};
    Watch watch = {0};
    assert_ok(watch.driver = v4l2_driver(&settings, test_memory, &err));
    watch_until(&watch, CAPTURE_WAITING);
    return watch;
}

static const uint8_t pixels[128 * HEIGHT] = {7};

static void a_jetson_is_set_up_and_read_in_its_own_way(void **state)
{
    mock = (Mock){"tegra-video", .formats = {V4L2_PIX_FMT_SRGGB10},
                  .controls = {[BYPASS] = 1, [STRIDE] = 4096}};
    Watch watch = start(50);
    const int64_t expected[CONTROLS] = {
        [BYPASS] = 0, [OVERRIDE] = 1, [STRIDE] = 128, [RATE] = 50000000};
    assert_memory_equal(mock.controls, expected, sizeof expected);

    const int64_t before_ns = clock_now_ns(), stamp_ns = before_ns + 100000 * NS_PER_S;
    mock_fill(pixels, sizeof pixels, 0, stamp_ns);
    watch_until(&watch, CAPTURE_FRAME);
    const RawImage *image = &watch.capture.images[0];
    assert_true(image->bits == 10 && image->shift == 6 && image->strides[0] == 128);
    assert_in_range(watch.capture.times.capture_ns, before_ns, clock_now_ns());

    mock_fill(pixels, sizeof pixels, 0, stamp_ns + 61 * NS_PER_MS); /* with the very next number */
    watch_until(&watch, CAPTURE_FRAME);
    assert_int_equal(watch.missed, 2);
    watch_close(&watch);
}

/* One of pure red. As from a camera, it has no Huffman tables. */
static uint8_t *make_mjpeg(int width, unsigned long *size)
{
    struct jpeg_compress_struct encoder;
    struct jpeg_error_mgr errors;
    uint8_t *data = NULL, row[3 * WIDTH] = {0};
    for (int x = 0; x < width; x++) row[3 * x] = 255;
    encoder.err = jpeg_std_error(&errors);
    jpeg_create_compress(&encoder);
    jpeg_mem_dest(&encoder, &data, size);
    encoder.image_width = (JDIMENSION)width;
    encoder.image_height = HEIGHT;
    encoder.input_components = 3;
    encoder.in_color_space = JCS_RGB;
    jpeg_set_defaults(&encoder);
    for (int i = 0; i < 2; i++)
        encoder.dc_huff_tbl_ptrs[i]->sent_table = encoder.ac_huff_tbl_ptrs[i]->sent_table = TRUE;
    jpeg_start_compress(&encoder, FALSE);
    for (int y = 0; y < HEIGHT; y++) jpeg_write_scanlines(&encoder, &(JSAMPROW){row}, 1);
    jpeg_finish_compress(&encoder);
    jpeg_destroy_compress(&encoder);
    assert_null(memmem(data, *size, "\xff\xc4", 2));
    return data;
}

static void mjpeg_is_chosen_when_plain_pixels_are_slow(void **state)
{
    mock = (Mock){"uvcvideo", .formats = {V4L2_PIX_FMT_YUYV, V4L2_PIX_FMT_MJPEG}, .rates = {5, 60}};
    Watch watch = start(0);
    unsigned long size = 0, narrow_size = 0;
    uint8_t *good = make_mjpeg(WIDTH, &size), *narrow = make_mjpeg(WIDTH / 2, &narrow_size);
    const struct {
        const void *data;
        size_t size;
    } bad[] = {{good, size - 12}, {good, 0}, {pixels, sizeof pixels}, {narrow, narrow_size}};
    for (int i = 0; i < COUNT_OF(bad); i++) {
        mock_fill(bad[i].data, bad[i].size, 0, clock_now_ns());
        assert_int_equal(watch_step(&watch), CAPTURE_WAITING);
        assert_int_equal(watch.damaged, i + 1);
    }
    mock_fill(good, size, 0, clock_now_ns());
    watch_until(&watch, CAPTURE_FRAME);
    const uint8_t *rgb = watch.capture.images[0].planes[0];
    assert_true(watch.capture.pinned && rgb[0] > 250 && rgb[1] < 5 && rgb[2] < 5);
    watch_close(&watch);
    free(good);
    free(narrow);

    mock =
        (Mock){"uvcvideo", .formats = {V4L2_PIX_FMT_MJPEG, V4L2_PIX_FMT_YUYV}, .rates = {60, 30}};
    watch = start(0);
    assert_int_equal(mock.format, V4L2_PIX_FMT_YUYV);
    watch_close(&watch);
}

static void the_newest_whole_frame_is_held_until_its_release(void **state)
{
    mock = (Mock){"other", .multiplanar = true, .formats = {V4L2_PIX_FMT_YUYV}};
    Watch watch = start(0);
    const size_t bytes = 2 * WIDTH * HEIGHT;
    mock_fill(pixels, bytes - 1, 32, clock_now_ns());
    mock_fill(pixels + 1, bytes, 32, clock_now_ns());
    mock_fill(pixels, bytes, 32, clock_now_ns());
    watch_until(&watch, CAPTURE_FRAME);
    assert_true(watch.damaged == 1 && watch.missed == 1);
    assert_int_equal(*(const uint8_t *)watch.capture.images[0].planes[0], 7);
    assert_int_equal(mock.queued - mock.taken, BUFFERS - 1);
    assert_int_equal(watch_step(&watch), CAPTURE_WAITING);

    /* With every buffer full, there is no telling how old they are. */
    for (int i = 0; i < BUFFERS; i++) mock_fill(pixels, bytes, 0, clock_now_ns());
    assert_int_equal(watch_step(&watch), CAPTURE_WAITING);
    assert_true(watch.missed == 1 + BUFFERS && mock.queued - mock.taken == BUFFERS);

    /* Nor when they filled up while we held the only other one. */
    mock_fill(pixels, bytes, 0, clock_now_ns());
    watch_until(&watch, CAPTURE_FRAME);
    for (int i = 1; i < BUFFERS; i++) mock_fill(pixels, bytes, 0, clock_now_ns());
    assert_int_equal(watch_step(&watch), CAPTURE_WAITING);
    assert_int_equal(watch.missed, 2 * BUFFERS);
    watch_close(&watch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_jetson_is_set_up_and_read_in_its_own_way),
        cmocka_unit_test(mjpeg_is_chosen_when_plain_pixels_are_slow),
        cmocka_unit_test(the_newest_whole_frame_is_held_until_its_release),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
