#include "pipeline/graph/outlet.h"

static const SaccadeLayout *layout_of(const Outlet *outlet)
{
    return &port_of(outlet->planned->port)->layout;
}

size_t message_bytes(const SaccadeLayout *layout)
{
    const Image image = payload_image(NULL, layout);
    const size_t packed = image_row_bytes(&image) * (size_t)image.height;
    return packed ? packed : payload_bytes(layout);
}

bool outlet_open(Outlet *outlet, Stream *stream, Error *err)
{
    if (outlet->planned->tap) {
        outlet->slot = stream_alloc_pinned(stream, payload_bytes(layout_of(outlet)), err);
        return outlet->slot != NULL;
    }
    if (!outlet->topic) return true;
    size_t bytes = 0;
    void *pool = topic_pool(outlet->topic, &bytes);
    /* Where the driver refuses, it copies through a buffer of its own. */
    if (stream_pin(stream, pool, bytes)) outlet->pinned_pool = pool;
    return true;
}

void outlet_close(Outlet *outlet, Stream *stream)
{
    if (outlet->pinned_pool) stream_unpin(stream, outlet->pinned_pool);
}

/* A frame that a reader can no longer have is as dropped as one that a join cannot. */
static void *claim_slot(Topic *topic, Pace *pace)
{
    Keeping keeping;
    pace_choices(pace, keeping.chosen_ns);
    void *slot = topic_claim(topic, &keeping);
    if (keeping.lost_ns != NO_FRAME_NS) pace_note_drop(pace, keeping.lost_ns);
    return slot;
}

bool outlet_fill(Outlet *outlet, const Frame *frame, Pace *pace, Stream *stream, Error *err)
{
    const SaccadeLayout *layout = layout_of(outlet);
    const Image result = payload_image(frame->blocks[outlet->planned->port.index], layout);
    const size_t row_bytes = image_row_bytes(&result);
    if (outlet->topic) outlet->slot = claim_slot(outlet->topic, pace);
    if (!outlet->slot) return true;
    if (outlet->topic && row_bytes)
        return stream_copy_rows(stream, outlet->slot, row_bytes, result.data, result.pitch,
                                row_bytes, result.height, err);
    return stream_copy(stream, outlet->slot, result.data, payload_bytes(layout), err);
}

bool outlet_deliver(Outlet *outlet, const SaccadeStamp *stamp, Waker waker, Error *err)
{
    const PlannedOutlet *planned = outlet->planned;
    if (planned->tap)
        return planned->tap(planned->user, (Buffer){outlet->slot, layout_of(outlet)}, stamp, err);
    if (outlet->slot) topic_commit(outlet->topic, stamp, waker);
    return true;
}
