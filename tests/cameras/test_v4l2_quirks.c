/* What the kernel's vivid driver cannot show: MJPEG, a Jetson's CSI driver, and buffers with an
 * offset. A mock answers the ioctls, and a file holds the buffers that are mapped. */
#include "base/clock.h"
#include "capturing.h"
#include "drivers/v4l2.h"

#include <fcntl.h>
#include <jpeglib.h>
#include <linux/videodev2.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { WIDTH = 40, HEIGHT = 16, BUFFERS = 4, BUFFER_BYTES = 65536 };
enum { BYPASS, OVERRIDE, STRIDE, RATE, CONTROLS };

static struct Mock {
    const char *driver;
    bool multiplanar;
    uint32_t formats[2], rates[2], format;
    int64_t controls[CONTROLS];
    int file;
    /* Buffers go round in order, so counts say where each is. */
    int queued, filled, taken;
    struct {
        uint32_t bytes, offset;
        int64_t stamp_ns;
    } frames[BUFFERS];
} mock;

static int refuse(int code)
{
    errno = code;
    return -1;
}

static int give_format(struct v4l2_format *format)
{
    const uint32_t stride = mock.controls[STRIDE] ? (uint32_t)mock.controls[STRIDE] : 2 * WIDTH;
    if (mock.multiplanar)
        format->fmt.pix_mp = (struct v4l2_pix_format_mplane){
            WIDTH, HEIGHT, mock.format, .plane_fmt = {{BUFFER_BYTES, stride, {0}}},
            .num_planes = 1};
    else
        format->fmt.pix = (struct v4l2_pix_format){
            WIDTH, HEIGHT, mock.format, .bytesperline = stride, .sizeimage = BUFFER_BYTES};
    return 0;
}

static int give_buffer(struct v4l2_buffer *buffer)
{
    const uint32_t index = buffer->index;
    buffer->timestamp = (struct timeval){mock.frames[index].stamp_ns / NS_PER_S,
                                         mock.frames[index].stamp_ns % NS_PER_S / 1000};
    if (mock.multiplanar) {
        buffer->m.planes[0] = (struct v4l2_plane){mock.frames[index].bytes,
                                                  BUFFER_BYTES,
                                                  {index * BUFFER_BYTES},
                                                  .data_offset = mock.frames[index].offset};
        return 0;
    }
    buffer->bytesused = mock.frames[index].bytes;
    buffer->length = BUFFER_BYTES;
    buffer->m.offset = index * BUFFER_BYTES;
    return 0;
}

static int take_buffer(struct v4l2_buffer *buffer)
{
    if (mock.taken == mock.filled) return refuse(EAGAIN);
    buffer->sequence = (uint32_t)mock.taken;
    buffer->index = (uint32_t)(mock.taken++ % BUFFERS);
    return give_buffer(buffer);
}

static int next_control(struct v4l2_query_ext_ctrl *control)
{
    static const char *const names[] = {"Bypass Mode", "Override Enable", "Preferred Stride",
                                        "Frame Rate"};
    const uint32_t index = control->id & ~V4L2_CTRL_FLAG_NEXT_CTRL;
    if (index >= CONTROLS) return refuse(EINVAL);
    *control =
        (struct v4l2_query_ext_ctrl){index + 1, V4L2_CTRL_TYPE_INTEGER64, .maximum = 60000000};
    snprintf(control->name, sizeof control->name, "%s", names[index]);
    return 0;
}

static int give_capabilities(struct v4l2_capability *about)
{
    snprintf((char *)about->driver, sizeof about->driver, "%s", mock.driver);
    about->device_caps = V4L2_CAP_STREAMING | (mock.multiplanar ? V4L2_CAP_VIDEO_CAPTURE_MPLANE
                                                                : V4L2_CAP_VIDEO_CAPTURE);
    return 0;
}

int __wrap_ioctl(int fd, unsigned long request, void *argument);
int __wrap_ioctl(int fd, unsigned long request, void *argument)
{
    struct v4l2_fmtdesc *format = argument;
    struct v4l2_frmivalenum *interval = argument;
    const struct v4l2_ext_controls *set = argument;
    switch (request) {
    case VIDIOC_QUERYCAP: return give_capabilities(argument);
    case VIDIOC_ENUM_FMT:
        if (format->index > 1) return refuse(EINVAL);
        format->pixelformat = mock.formats[format->index];
        return 0;
    case VIDIOC_ENUM_FRAMEINTERVALS:
        interval->type = V4L2_FRMIVAL_TYPE_DISCRETE;
        interval->discrete =
            (struct v4l2_fract){1, mock.rates[interval->pixel_format != mock.formats[0]]};
        return interval->index ? refuse(EINVAL) : 0;
    case VIDIOC_S_FMT:
        mock.format = ((struct v4l2_format *)argument)->fmt.pix.pixelformat;
        return give_format(argument);
    case VIDIOC_G_FMT: return give_format(argument);
    case VIDIOC_QUERY_EXT_CTRL: return next_control(argument);
    case VIDIOC_S_EXT_CTRLS:
        mock.controls[set->controls->id - 1] = set->controls->value64;
        return 0;
    case VIDIOC_REQBUFS:
        return ((struct v4l2_requestbuffers *)argument)->memory == V4L2_MEMORY_MMAP
                   ? 0
                   : refuse(EINVAL);
    case VIDIOC_QUERYBUF: return give_buffer(argument);
    case VIDIOC_QBUF:
        assert_int_equal(((struct v4l2_buffer *)argument)->index, mock.queued++ % BUFFERS);
        return 0;
    case VIDIOC_DQBUF: return take_buffer(argument);
    case VIDIOC_STREAMON:
    case VIDIOC_STREAMOFF: return 0;
    default: return refuse(ENOTTY);
    }
}

static void fill(const void *data, size_t bytes, uint32_t offset, int64_t stamp_ns)
{
    assert_true(mock.filled < mock.queued);
    const int index = mock.filled++ % BUFFERS;
    assert_int_equal(pwrite(mock.file, data, bytes, index * BUFFER_BYTES + offset), bytes);
    mock.frames[index].bytes = offset + (uint32_t)bytes;
    mock.frames[index].offset = offset;
    mock.frames[index].stamp_ns = stamp_ns;
}

static Watch start(double fps)
{
    const V4l2Settings settings = {.device = test_scratch_file("video", ""),
                                   .width = WIDTH,
                                   .height = HEIGHT,
                                   .fps = fps,
                                   .shift = V4L2_USUAL_SHIFT,
                                   .zero_copy = true,
                                   .color = true,
                                   .timeout = 60};
    mock.file = open(settings.device, O_WRONLY | O_CLOEXEC);
    assert_true(mock.file >= 0 && ftruncate(mock.file, BUFFERS * BUFFER_BYTES) == 0);
    Watch watch = {0};
    assert_ok(watch.driver = v4l2_driver(&settings, test_memory, &err));
    watch_until(&watch, CAPTURE_WAITING);
    return watch;
}

static const uint8_t pixels[128 * HEIGHT] = {7};

static void a_jetson_is_set_up_and_read_in_its_own_way(void **state)
{
    mock = (struct Mock){"tegra-video", .formats = {V4L2_PIX_FMT_SRGGB10},
                         .controls = {[BYPASS] = 1, [STRIDE] = 4096}};
    Watch watch = start(50);
    const int64_t expected[CONTROLS] = {
        [BYPASS] = 0, [OVERRIDE] = 1, [STRIDE] = 128, [RATE] = 50000000};
    assert_memory_equal(mock.controls, expected, sizeof expected);

    const int64_t before_ns = clock_now_ns(), stamp_ns = before_ns + 100000 * NS_PER_S;
    fill(pixels, sizeof pixels, 0, stamp_ns);
    watch_until(&watch, CAPTURE_FRAME);
    const RawImage *image = &watch.capture.images[0];
    assert_true(image->bits == 10 && image->shift == 6 && image->strides[0] == 128);
    assert_in_range(watch.capture.times.capture_ns, before_ns, clock_now_ns());

    fill(pixels, sizeof pixels, 0, stamp_ns + 61 * NS_PER_MS); /* with the very next number */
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
    mock = (struct Mock){"uvcvideo", .formats = {V4L2_PIX_FMT_YUYV, V4L2_PIX_FMT_MJPEG},
                         .rates = {5, 60}};
    Watch watch = start(0);
    unsigned long size = 0, narrow_size = 0;
    uint8_t *good = make_mjpeg(WIDTH, &size), *narrow = make_mjpeg(WIDTH / 2, &narrow_size);
    const struct {
        const void *data;
        size_t size;
    } bad[] = {{good, size - 12}, {good, 0}, {pixels, sizeof pixels}, {narrow, narrow_size}};
    for (int i = 0; i < COUNT_OF(bad); i++) {
        fill(bad[i].data, bad[i].size, 0, clock_now_ns());
        assert_int_equal(watch_step(&watch), CAPTURE_WAITING);
        assert_int_equal(watch.damaged, i + 1);
    }
    fill(good, size, 0, clock_now_ns());
    watch_until(&watch, CAPTURE_FRAME);
    const uint8_t *rgb = watch.capture.images[0].planes[0];
    assert_true(watch.capture.pinned && rgb[0] > 250 && rgb[1] < 5 && rgb[2] < 5);
    watch_close(&watch);
    free(good);
    free(narrow);

    mock = (struct Mock){"uvcvideo", .formats = {V4L2_PIX_FMT_MJPEG, V4L2_PIX_FMT_YUYV},
                         .rates = {60, 30}};
    watch = start(0);
    assert_int_equal(mock.format, V4L2_PIX_FMT_YUYV);
    watch_close(&watch);
}

static void the_newest_whole_frame_is_held_until_its_release(void **state)
{
    mock = (struct Mock){"other", .multiplanar = true, .formats = {V4L2_PIX_FMT_YUYV}};
    Watch watch = start(0);
    const size_t bytes = 2 * WIDTH * HEIGHT;
    fill(pixels, bytes - 1, 32, clock_now_ns());
    fill(pixels + 1, bytes, 32, clock_now_ns());
    fill(pixels, bytes, 32, clock_now_ns());
    watch_until(&watch, CAPTURE_FRAME);
    assert_true(watch.damaged == 1 && watch.missed == 1);
    assert_int_equal(*(const uint8_t *)watch.capture.images[0].planes[0], 7);
    assert_int_equal(mock.queued - mock.taken, BUFFERS - 1);
    assert_int_equal(watch_step(&watch), CAPTURE_WAITING);

    /* With every buffer full, there is no telling how old they are. */
    for (int i = 0; i < BUFFERS; i++) fill(pixels, bytes, 0, clock_now_ns());
    assert_int_equal(watch_step(&watch), CAPTURE_WAITING);
    assert_true(watch.missed == 1 + BUFFERS && mock.queued - mock.taken == BUFFERS);

    /* Nor when they filled up while we held the only other one. */
    fill(pixels, bytes, 0, clock_now_ns());
    watch_until(&watch, CAPTURE_FRAME);
    for (int i = 1; i < BUFFERS; i++) fill(pixels, bytes, 0, clock_now_ns());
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
