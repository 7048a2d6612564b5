#include "mock_camera.h"

#include "base/clock.h"
#include "support/test.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

Mock mock;

static int refuse(int code)
{
    errno = code;
    return -1;
}

static int give_format(struct v4l2_format *format)
{
    const uint32_t stride =
        mock.controls[STRIDE] ? (uint32_t)mock.controls[STRIDE] : 2 * mock.width;
    if (mock.multiplanar)
        format->fmt.pix_mp = (struct v4l2_pix_format_mplane){
            mock.width, mock.height, mock.format, .plane_fmt = {{BUFFER_BYTES, stride, {0}}},
            .num_planes = 1};
    else
        format->fmt.pix =
            (struct v4l2_pix_format){mock.width, mock.height, mock.format, .bytesperline = stride,
                                     .sizeimage = BUFFER_BYTES};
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

static void write_buffer(int index, const void *data, size_t bytes, uint32_t offset)
{
    if (mock.has_user_pointers)
        memcpy(mock.frames[index].user_pointer + offset, data, bytes);
    else
        assert_int_equal(pwrite(mock.file, data, bytes, index * BUFFER_BYTES + offset), bytes);
}

void mock_fill(const void *data, size_t bytes, uint32_t offset, int64_t stamp_ns)
{
    assert_true(mock.filled < mock.queued);
    const int index = mock.filled++ % BUFFERS;
    write_buffer(index, data, bytes, offset);
    mock.frames[index].bytes = offset + (uint32_t)bytes;
    mock.frames[index].offset = offset;
    mock.frames[index].stamp_ns = stamp_ns;
}

/* For every other request, so that the driver finds one frame at a time. */
static void run_by_itself(void)
{
    static uint8_t pixels[BUFFER_BYTES];
    mock.is_due = !mock.is_due;
    if (!mock.is_due) return;
    clock_sleep_until(clock_now_ns() + 2 * NS_PER_MS);
    mock.paint(pixels, mock.filled);
    mock_fill(pixels, sizeof pixels, 0, clock_now_ns());
}

static int take_buffer(struct v4l2_buffer *buffer)
{
    if (mock.paint) run_by_itself();
    if (mock.taken == mock.filled) return refuse(EAGAIN);
    buffer->sequence = (uint32_t)mock.taken;
    buffer->index = (uint32_t)(mock.taken++ % BUFFERS);
    if (mock.queued - mock.taken < mock.fewest_queued)
        mock.fewest_queued = mock.queued - mock.taken;
    return give_buffer(buffer);
}

static int queue_buffer(const struct v4l2_buffer *buffer)
{
    static const uint8_t black[BUFFER_BYTES];
    const int index = mock.queued++ % BUFFERS;
    assert_int_equal(buffer->index, index);
    memcpy(&mock.frames[index].user_pointer, &buffer->m.userptr, sizeof(uint8_t *));
    write_buffer(index, black, sizeof black, 0);
    return 0;
}

static int request_buffers(const struct v4l2_requestbuffers *request)
{
    const bool user_pointers = request->memory == V4L2_MEMORY_USERPTR;
    if (user_pointers && !mock.takes_user_pointers) return refuse(EINVAL);
    mock.has_user_pointers = user_pointers;
    mock.queued = mock.filled = mock.taken = 0;
    return 0;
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

int __real_ioctl(int fd, unsigned long request, void *argument);
int __wrap_ioctl(int fd, unsigned long request, void *argument);
int __wrap_ioctl(int fd, unsigned long request, void *argument)
{
    if (_IOC_TYPE(request) != _IOC_TYPE(VIDIOC_QUERYCAP))
        return __real_ioctl(fd, request, argument);
    while (mock.hangs) clock_sleep_until(clock_now_ns() + 10 * NS_PER_MS);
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
    case VIDIOC_REQBUFS: return request_buffers(argument);
    case VIDIOC_QUERYBUF: return give_buffer(argument);
    case VIDIOC_QBUF: return queue_buffer(argument);
    case VIDIOC_DQBUF: return take_buffer(argument);
    case VIDIOC_STREAMON:
    case VIDIOC_STREAMOFF: return 0;
    default: return refuse(ENOTTY);
    }
}

const char *mock_plug_in(void)
{
    const char *device = test_scratch_file("video", "");
    mock.file = open(device, O_WRONLY | O_CLOEXEC);
    assert_true(mock.file >= 0 && ftruncate(mock.file, BUFFERS * BUFFER_BYTES) == 0);
    mock.fewest_queued = BUFFERS;
    return device;
}
