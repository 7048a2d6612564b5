#include "drivers/v4l2/queue.h"

#include "base/clock.h"

#include <sys/mman.h>
#include <unistd.h>

enum { FEWEST_BUFFERS = 3 };

/* A v4l2_buffer, whose `planes` hold the truth whichever API is in use. */
typedef struct Exchange {
    struct v4l2_buffer buffer;
    struct v4l2_plane planes[QUEUE_MAX_PLANES];
} Exchange;

static uint32_t memory_kind(const Queue *queue)
{
    return queue->pinned ? V4L2_MEMORY_USERPTR : V4L2_MEMORY_MMAP;
}

static int plane_count(const Queue *queue) { return queue->camera->pixels.num_planes; }

static bool exchange(const Queue *queue, unsigned long request, Exchange *with)
{
    struct v4l2_buffer *buffer = &with->buffer;
    struct v4l2_plane *first = &with->planes[0];
    buffer->type = queue->camera->type;
    buffer->memory = memory_kind(queue);
    if (camera_is_multiplanar(queue->camera)) {
        buffer->m.planes = with->planes;
        buffer->length = (uint32_t)plane_count(queue);
        return camera_ask(queue->camera, request, buffer);
    }
    buffer->m.userptr = first->m.userptr;
    buffer->length = first->length;
    if (!camera_ask(queue->camera, request, buffer)) return false;
    *first = (struct v4l2_plane){
        .bytesused = buffer->bytesused, .length = buffer->length, .m.mem_offset = buffer->m.offset};
    return true;
}

bool queue_give_back(Queue *queue, int index, Error *err)
{
    Slot *slot = &queue->slots[index];
    Exchange with = {.buffer.index = (uint32_t)index};
    for (int i = 0; queue->pinned && i < plane_count(queue); i++) {
        with.planes[i].m.userptr = (uintptr_t)slot->planes[i];
        with.planes[i].length = (uint32_t)slot->lengths[i];
    }
    slot->queued_ns = clock_now_ns();
    return exchange(queue, VIDIOC_QBUF, &with) || camera_refused("queue a buffer", err);
}

CaptureStatus queue_take(Queue *queue, Filled *filled, Error *err)
{
    Exchange with = {0};
    if (!exchange(queue, VIDIOC_DQBUF, &with)) {
        if (errno == EAGAIN) return CAPTURE_WAITING;
        camera_refused("take a frame", err);
        return CAPTURE_LOST;
    }
    const struct v4l2_buffer *buffer = &with.buffer;
    const Slot *slot = &queue->slots[buffer->index];
    *filled = (Filled){
        .index = (int)buffer->index,
        .sequence = buffer->sequence,
        .flagged_bad = buffer->flags & V4L2_BUF_FLAG_ERROR,
        .stamp_ns = buffer->timestamp.tv_sec * NS_PER_S + buffer->timestamp.tv_usec * 1000,
        .queued_ns = slot->queued_ns,
    };
    for (int i = 0; i < plane_count(queue); i++) {
        const struct v4l2_plane *plane = &with.planes[i];
        if (plane->data_offset > plane->bytesused || plane->bytesused > slot->lengths[i]) continue;
        filled->planes[i] = slot->planes[i] + plane->data_offset;
        filled->sizes[i] = plane->bytesused - plane->data_offset;
    }
    return CAPTURE_FRAME;
}

static bool request_buffers(Queue *queue, Error *err)
{
    struct v4l2_requestbuffers request = {
        .count = QUEUE_BUFFERS, .type = queue->camera->type, .memory = memory_kind(queue)};
    if (!camera_ask(queue->camera, VIDIOC_REQBUFS, &request))
        return camera_refused("get buffers", err);
    queue->count = request.count < VIDEO_MAX_FRAME ? (int)request.count : VIDEO_MAX_FRAME;
    return queue->count >= FEWEST_BUFFERS ||
           error_runtime(err, "the driver has memory for only %d buffers, and %d are needed",
                         queue->count, FEWEST_BUFFERS);
}

/* Each plane has pages of its own. False if they do not all fit. */
static bool share_out(Queue *queue, uint8_t *memory, size_t bytes)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t used = -(uintptr_t)memory % page;
    for (Slot *slot = queue->slots; slot < queue->slots + queue->count; slot++)
        for (int i = 0; i < plane_count(queue); i++) {
            const size_t size = queue->camera->pixels.plane_fmt[i].sizeimage;
            slot->lengths[i] = (size + page - 1) / page * page;
            if (used + slot->lengths[i] > bytes) return false;
            slot->planes[i] = memory + used;
            used += slot->lengths[i];
        }
    return true;
}

static bool map_buffers(Queue *queue, Error *err)
{
    for (int index = 0; index < queue->count; index++) {
        Exchange with = {.buffer.index = (uint32_t)index};
        if (!exchange(queue, VIDIOC_QUERYBUF, &with)) return camera_refused("find a buffer", err);
        for (int i = 0; i < plane_count(queue); i++) {
            void *mapped = mmap(NULL, with.planes[i].length, PROT_READ, MAP_SHARED,
                                queue->camera->fd, with.planes[i].m.mem_offset);
            if (mapped == MAP_FAILED) return camera_refused("map a buffer", err);
            queue->slots[index].planes[i] = mapped;
            queue->slots[index].lengths[i] = with.planes[i].length;
        }
    }
    return true;
}

static bool stream_on(Queue *queue, Error *err)
{
    for (int index = 0; index < queue->count; index++)
        if (!queue_give_back(queue, index, err)) return false;
    enum v4l2_buf_type type = queue->camera->type;
    return camera_ask(queue->camera, VIDIOC_STREAMON, &type) || camera_refused("start", err);
}

bool queue_start(Queue *queue, const Camera *camera, uint8_t *pinned, size_t pinned_bytes,
                 Error *err)
{
    if (camera->pixels.num_planes < 1 || camera->pixels.num_planes > QUEUE_MAX_PLANES)
        return error_runtime(err, "the driver describes %d planes", camera->pixels.num_planes);
    if (pinned) {
        *queue = (Queue){.camera = camera, .pinned = true};
        Error refusal;
        if (request_buffers(queue, &refusal) && share_out(queue, pinned, pinned_bytes) &&
            stream_on(queue, &refusal))
            return true;
        queue_stop(queue);
    }
    *queue = (Queue){.camera = camera};
    return request_buffers(queue, err) && map_buffers(queue, err) && stream_on(queue, err);
}

/* The requests fail if the camera is gone, and then closing it does their work. */
void queue_stop(Queue *queue)
{
    if (!queue->camera) return;
    enum v4l2_buf_type type = queue->camera->type;
    camera_ask(queue->camera, VIDIOC_STREAMOFF, &type);
    for (Slot *slot = queue->slots; !queue->pinned && slot < queue->slots + queue->count; slot++)
        for (int i = 0; i < QUEUE_MAX_PLANES && slot->planes[i]; i++)
            munmap(slot->planes[i], slot->lengths[i]);
    struct v4l2_requestbuffers none = {.type = type, .memory = memory_kind(queue)};
    camera_ask(queue->camera, VIDIOC_REQBUFS, &none);
    *queue = (Queue){0};
}
