#include "pipeline/graph/inbox.h"

#include "base/mutex.h"

#include <stdlib.h>

enum { NONE = -1 };

static const Horizon unknown = {0, INT64_MIN / 2}; /* far back, but safe to subtract from */

bool inbox_init(Inbox *inbox, Meter *meter, Error *err)
{
    *inbox = (Inbox){.arrived = PTHREAD_COND_INITIALIZER,
                     .has_room = PTHREAD_COND_INITIALIZER,
                     .told = unknown,
                     .meter = meter};
    return inheriting_mutex_init(&inbox->lock, err);
}

void inbox_destroy(Inbox *inbox)
{
    pthread_cond_destroy(&inbox->has_room);
    pthread_cond_destroy(&inbox->arrived);
    pthread_mutex_destroy(&inbox->lock);
}

Queue *inbox_add_queue(Inbox *inbox, int source)
{
    Queue *queue = &inbox->queues[inbox->queue_count++];
    *queue = (Queue){.inbox = inbox, .unsent = unknown, .source = source, .counted = true};
    for (const Queue *earlier = inbox->queues; earlier < queue; earlier++)
        if (earlier->source == source) queue->counted = false;
    return queue;
}

int inbox_depth(const Inbox *inbox) { return inbox->queue_count > 1 ? JOIN_DEPTH : SINGLE_DEPTH; }

static Frame *remove_at(Queue *queue, int index)
{
    Frame *frame = queue->waiting[index].frame;
    for (queue->count--; index < queue->count; index++)
        queue->waiting[index] = queue->waiting[index + 1];
    return frame;
}

static void drop_at(Queue *queue, int index, SaccadeDrop cause)
{
    Frame *frame = remove_at(queue, index);
    pace_note_drop(queue->inbox->pace, frame->stamp.source_ns);
    frame_release(frame);
    if (queue->counted) queue->inbox->meter->drops[cause]++;
}

static Horizon horizon_after(const Frame *frame)
{
    return (Horizon){frame->stamp.frame + 1, frame->stamp.source_ns + 1};
}

/* That of the frame at `index`, or past the last one, of those to come. */
static Horizon horizon_at(const Queue *queue, int index)
{
    if (index == queue->count) return queue->unsent;
    const SaccadeStamp *stamp = &queue->waiting[index].frame->stamp;
    return (Horizon){stamp->frame, stamp->source_ns};
}

static bool is_chosen(const Queue *queue, int index)
{
    return pace_chose(queue->inbox->pace, horizon_at(queue, index).source_ns);
}

/* How far frame `index` of `queue` lies after frame `first` of the first queue. */
static int64_t lead_over(const Queue *queue, int index, int first)
{
    const Queue *first_queue = &queue->inbox->queues[0];
    const Horizon ours = horizon_at(queue, index);
    const Horizon theirs = horizon_at(first_queue, first);
    return queue->source == first_queue->source ? (int64_t)(ours.frame - theirs.frame)
                                                : ours.source_ns - theirs.source_ns;
}

static int64_t tolerance_of(const Queue *queue)
{
    return queue->source == queue->inbox->queues[0].source ? 0 : queue->inbox->max_skew_ns;
}

static int find_partner(const Queue *queue, int first)
{
    int nearest = NONE;
    int64_t limit = tolerance_of(queue) + 1;
    for (int i = 0; i < queue->count; i++) {
        const int64_t distance = llabs(lead_over(queue, i, first));
        if (distance < limit) limit = distance, nearest = i;
    }
    return nearest;
}

/* Fills `picks` with the frames that go with frame `first` of the first queue, if all are there. */
static bool find_set(const Inbox *inbox, int first, int picks[MAX_INPUTS])
{
    picks[0] = first;
    for (int i = 1; i < inbox->queue_count; i++) {
        picks[i] = find_partner(&inbox->queues[i], first);
        if (picks[i] == NONE) return false;
    }
    return true;
}

/* The oldest set that must not be skipped, or else the newest. */
static bool choose_set(const Inbox *inbox, int picks[MAX_INPUTS])
{
    const Queue *queue = &inbox->queues[0];
    int newest = NONE;
    for (int i = 0; i < queue->count; i++) {
        if (!find_set(inbox, i, picks)) continue;
        if (inbox->lossless || is_chosen(queue, i)) return true;
        newest = i;
    }
    return newest != NONE && find_set(inbox, newest, picks);
}

/* Frames come in order, so one that another queue has already passed will never get a partner. */
static bool drop_a_passed_frame(Inbox *inbox)
{
    Queue *first = &inbox->queues[0];
    for (Queue *other = first + 1; other < first + inbox->queue_count; other++) {
        const int64_t lead = lead_over(other, 0, 0);
        Queue *behind = lead > 0 ? first : other;
        if (llabs(lead) <= tolerance_of(other) || !behind->count) continue;
        drop_at(behind, 0, SACCADE_DROP_UNPAIRED);
        return true;
    }
    return false;
}

static bool has_run_dry(const Inbox *inbox)
{
    for (int i = 0; i < inbox->queue_count; i++)
        if (inbox->queues[i].ended && inbox->queues[i].count == 0) return true;
    return false;
}

static bool has_skipped(Inbox *inbox)
{
    const Horizon next = horizon_at(&inbox->queues[0], 0);
    const bool moved = next.frame != inbox->told.frame || next.source_ns != inbox->told.source_ns;
    inbox->told = next;
    return moved;
}

static InboxNews wait_for_set(Inbox *inbox, int picks[MAX_INPUTS])
{
    while (!inbox->closed) {
        while (drop_a_passed_frame(inbox)) pthread_cond_broadcast(&inbox->has_room);
        if (choose_set(inbox, picks)) return INBOX_FRAMES;
        if (has_run_dry(inbox)) break;
        if (inbox->lossless && has_skipped(inbox)) return INBOX_SKIPPED;
        inbox->starved = inbox->queue_count > 1;
        pthread_cond_wait(&inbox->arrived, &inbox->lock);
    }
    return INBOX_ENDED;
}

InboxNews inbox_take(Inbox *inbox, Frame *frames[MAX_INPUTS])
{
    int picks[MAX_INPUTS] = {0};
    pthread_mutex_lock(&inbox->lock);
    const InboxNews news = wait_for_set(inbox, picks);
    inbox->starved = false;
    const SaccadeDrop cause = inbox->lossless ? SACCADE_DROP_UNPAIRED : SACCADE_DROP_SLOW;
    for (int i = 0; news == INBOX_FRAMES && i < inbox->queue_count; i++) {
        for (; picks[i] > 0; picks[i]--) drop_at(&inbox->queues[i], 0, cause);
        frames[i] = remove_at(&inbox->queues[i], 0);
        if (i == 0) inbox->told = horizon_after(frames[i]);
    }
    pthread_mutex_unlock(&inbox->lock);
    pthread_cond_broadcast(&inbox->has_room);
    return news;
}

bool inbox_has_backlog(Inbox *inbox)
{
    int picks[MAX_INPUTS];
    pthread_mutex_lock(&inbox->lock);
    const bool has_set = choose_set(inbox, picks);
    pthread_mutex_unlock(&inbox->lock);
    return has_set;
}

void queue_wait_for_room(Queue *queue)
{
    Inbox *inbox = queue->inbox;
    if (!inbox->lossless) return;
    pthread_mutex_lock(&inbox->lock);
    while (queue->count == inbox_depth(inbox)) pthread_cond_wait(&inbox->has_room, &inbox->lock);
    pthread_mutex_unlock(&inbox->lock);
}

/* A join that waits keeps its oldest chosen frames, whose partners a long branch brings first. */
static int least_wanted(const Queue *queue)
{
    const bool starved = queue->inbox->starved;
    for (int i = 0; i < queue->count; i++)
        if (!is_chosen(queue, i) && !(starved && queue->waiting[i].chosen)) return i;
    return starved ? queue->count - 1 : 0;
}

void queue_push(Queue *queue, Frame *frame)
{
    Inbox *inbox = queue->inbox;
    frame_hold(frame);
    pthread_mutex_lock(&inbox->lock);
    for (int i = 0; i < queue->count; i++) queue->waiting[i].chosen |= is_chosen(queue, i);
    if (queue->count == inbox_depth(inbox))
        drop_at(queue, least_wanted(queue),
                inbox->starved ? SACCADE_DROP_UNPAIRED : SACCADE_DROP_SLOW);
    queue->waiting[queue->count++] = (struct Waiting){frame, false};
    queue->unsent = horizon_after(frame);
    if (inbox->closed) drop_at(queue, 0, SACCADE_DROP_STOPPED);
    pthread_mutex_unlock(&inbox->lock);
    pthread_cond_signal(&inbox->arrived);
}

void queue_skip_to(Queue *queue, Horizon horizon)
{
    pthread_mutex_lock(&queue->inbox->lock);
    queue->unsent = horizon;
    pthread_mutex_unlock(&queue->inbox->lock);
    pthread_cond_signal(&queue->inbox->arrived);
}

void queue_end(Queue *queue)
{
    pthread_mutex_lock(&queue->inbox->lock);
    queue->ended = true;
    pthread_mutex_unlock(&queue->inbox->lock);
    pthread_cond_signal(&queue->inbox->arrived);
}

void inbox_close(Inbox *inbox)
{
    pthread_mutex_lock(&inbox->lock);
    inbox->closed = true;
    for (Queue *queue = inbox->queues; queue < inbox->queues + inbox->queue_count; queue++)
        while (queue->count) drop_at(queue, 0, SACCADE_DROP_STOPPED);
    pthread_mutex_unlock(&inbox->lock);
    pthread_cond_signal(&inbox->arrived);
    pthread_cond_broadcast(&inbox->has_room);
}
