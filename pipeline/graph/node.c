#include "pipeline/graph/node.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/thread.h"

#include <signal.h>
#include <stdio.h>
#include <sys/eventfd.h>

enum { POLL_MS = 5, POISON = 0xa5 };

void run_wake(Run *run)
{
    (void)eventfd_write(run->wake_fd, 1); /* fails only if it is already signalled to the brim */
}

void run_fail(Run *run, const Error *err)
{
    if (!atomic_exchange(&run->failed, true)) {
        run->error = *err;
        run->has_error = true;
    }
    run->stopping = true;
    run_wake(run);
}

static void set_state(Node *node, SaccadeState state)
{
    if (atomic_exchange(&node->state, state) != state) run_wake(node->run);
}

/* For a replay: until each consumer, and each reader that must miss nothing, can take a frame. */
static void wait_for_room(Node *node)
{
    for (int i = 0; i < node->consumer_count; i++) queue_wait_for_room(node->consumers[i]);
    for (const Outlet *outlet = node->outlets; outlet; outlet = outlet->next)
        while (outlet->lossless && !node->run->stopping &&
               !topic_wait_for_room(outlet->topic, CAPTURE_PATIENCE_MS))
            continue;
}

/* In tests: a consumer that reads a recycled buffer too early or too late finds this. */
static bool poison(Node *node, const Work *work, Error *err)
{
    for (const Buffer *output = work->outputs; output < work->outputs + MAX_OUTPUTS; output++)
        if (output->data &&
            !stream_fill(&node->stream, output->data, POISON, payload_bytes(output->layout), err))
            return false;
    return true;
}

static bool enqueue(Node *node, Frame *const inputs[], Frame *frame, Error *err)
{
    const PlannedStage *stage = node->stage;
    Work work = {.stamp = frame->stamp};
    for (int i = 0; i < MAX_INPUTS; i++)
        if (stage->inputs[i].stage)
            work.inputs[i] =
                (Buffer){inputs[node->queue_of_input[i]]->blocks[stage->inputs[i].index],
                         &port_of(stage->inputs[i])->layout};
    for (int i = 0; i < MAX_OUTPUTS; i++)
        work.outputs[i] = (Buffer){frame->blocks[i], &stage->setup.outputs[i].layout};

    if (node->run->device.chaos_seed && !poison(node, &work, err)) return false;
    for (int i = 0; i < node->inbox.queue_count; i++)
        if (!stream_follow(&node->stream, inputs[i]->ready, err)) return false;
    if (!stream_record(&node->stream, node->started, err) ||
        !stage->setup.type->process(stage->setup.self, &work, err))
        return false;
    frame->stamp.other_frame = work.stamp.other_frame;
    return stream_record(&node->stream, frame->ready, err);
}

/* The serving thread has no real-time priority to lend to readers. */
static Waker choose_waker(Node *node)
{
    return !node->stage->thread.realtime && inbox_has_backlog(&node->inbox) ? WAKER_SERVER
                                                                            : WAKER_WRITER;
}

static bool finish(Node *node, const Frame *frame, Error *err)
{
    int64_t device_ns = 0;
    for (Outlet *outlet = node->outlets; outlet; outlet = outlet->next)
        if (!outlet_fill(outlet, frame, node->pace, &node->stream, err)) return false;
    if (!stream_wait(&node->stream, err) ||
        !stream_elapsed(&node->stream, node->started, frame->ready, &device_ns, err))
        return false;
    /* After any stage's failure, this frame may have been made from garbage. */
    for (Outlet *outlet = node->outlets; outlet && !node->run->failed; outlet = outlet->next)
        if (!outlet_deliver(outlet, &frame->stamp, choose_waker(node), err)) return false;
    meter_add_frame(&node->meter, frame->stamp.capture_ns, device_ns);
    pace_report(node->pace, &node->mean_ns, device_ns);
    set_state(node, SACCADE_RUNNING);
    return true;
}

/* On failure the frame and the inputs stay held, since work on them may still be under way. */
static bool process(Node *node, Frame *const inputs[], const SaccadeStamp *stamp, Error *err)
{
    Frame *frame = pool_take(&node->pool);
    if (!frame) return error_runtime(err, "its pool has no free frame, which is a bug");
    frame->stamp = *stamp;
    pace_announce(node->pace, &node->mean_ns, stamp->source_ns);

    node->activity++;
    stream_trace_begin(&node->stream, node->stage->setup.name);
    bool done = enqueue(node, inputs, frame, err);
    for (int i = 0; done && i < node->consumer_count; i++) queue_push(node->consumers[i], frame);
    done = done && finish(node, frame, err);
    stream_trace_end(&node->stream);
    node->activity++;
    if (!done) return false;

    for (int i = 0; i < node->inbox.queue_count; i++) frame_release(inputs[i]);
    frame_release(frame);
    return true;
}

static SaccadeStamp joint_stamp(const Inbox *inbox, Frame *const inputs[])
{
    SaccadeStamp stamp = inputs[0]->stamp;
    for (int i = inbox->queue_count - 1; i > 0; i--)
        if (inbox->queues[i].source != inbox->queues[0].source) {
            stamp.other_frame = inputs[i]->stamp.frame;
            stamp.skew_ns = inputs[i]->stamp.source_ns - stamp.source_ns;
        }
    return stamp;
}

static void tell_readers_of_skip(const Node *node, uint64_t next_frame)
{
    for (const Outlet *outlet = node->outlets; outlet; outlet = outlet->next)
        if (outlet->topic) topic_skip_to(outlet->topic, next_frame);
}

bool node_has_paired(const Node *node, uint64_t drops, Error *err)
{
    return !stage_joins_sources(node->stage) || node->meter.frames ||
           node->meter.drops[SACCADE_DROP_UNPAIRED] < drops ||
           error_runtime(err,
                         "no frames of its sources have come within %g s of each other: "
                         "synchronise them, or raise its 'max_skew'",
                         node->stage->thread.max_skew);
}

static bool run_filter(Node *node, Error *err)
{
    for (;;) {
        Frame *inputs[MAX_INPUTS];
        wait_for_room(node);
        const InboxNews news = inbox_take(&node->inbox, inputs);
        if (news == INBOX_ENDED)
            return node->run->stopping || node->inbox.closed || node_has_paired(node, 1, err);
        if (news == INBOX_FRAMES) {
            const SaccadeStamp stamp = joint_stamp(&node->inbox, inputs);
            if (!process(node, inputs, &stamp, err)) return false;
        } else {
            for (int i = 0; i < node->consumer_count; i++)
                queue_skip_to(node->consumers[i], node->inbox.told);
            tell_readers_of_skip(node, node->inbox.told.frame);
        }
    }
}

static void wait_for_readers(const Node *node)
{
    Run *run = node->run;
    if (!run->publisher) return;
    if (node->stage->setup.lossless) clock_sleep_until(run->replay_start_ns);
    while (!run->stopping && publisher_readers(run->publisher) < run->readers_to_wait_for)
        clock_sleep_until(clock_now_ns() + POLL_MS * NS_PER_MS);
    run->readers_to_wait_for = 0;
}

static void enter_driver(Node *node)
{
    node->in_camera = node->stage->setup.has_camera;
    node->activity++;
}

static void leave_driver(Node *node)
{
    node->activity++;
    node->in_camera = false;
}

static void release(Node *node)
{
    const StageSetup *setup = &node->stage->setup;
    if (!setup->type->release) return;
    enter_driver(node);
    setup->type->release(setup->self);
    leave_driver(node);
}

static CaptureStatus capture(Node *node, SaccadeStamp *stamp, Error *err)
{
    const StageSetup *setup = &node->stage->setup;
    CaptureTimes times = {0};
    enter_driver(node);
    const CaptureStatus status = setup->type->capture(setup->self, &times, err);
    leave_driver(node);
    /* If the driver hung, the run may have ended without this thread, and its listeners be gone. */
    if (setup->has_camera && node->inbox.closed) return CAPTURE_END;
    node->meter.drops[SACCADE_DROP_MISSED] += times.missed;
    node->meter.drops[SACCADE_DROP_DAMAGED] += times.damaged;
    node->next_frame += (uint64_t)times.missed + times.damaged;

    if (status == CAPTURE_LOST) {
        if (node->state != SACCADE_LOST)
            log_note("%s is lost, and waited for: %s", setup->name, err->text);
        set_state(node, SACCADE_LOST);
        clock_sleep_until(clock_now_ns() + POLL_MS * NS_PER_MS);
    } else if (status == CAPTURE_FRAME) {
        if (node->state == SACCADE_LOST) log_note("%s is back", setup->name);
        set_state(node, SACCADE_RUNNING);
        const uint64_t frame = node->next_frame++;
        *stamp = (SaccadeStamp){frame, times.capture_ns, times.source_ns, .other_frame = frame};
    }
    return status;
}

static bool run_source(Node *node, Error *err)
{
    const Run *run = node->run;
    wait_for_readers(node);
    while (!run->frame_limit || node->meter.frames < run->frame_limit) {
        wait_for_room(node);
        if (run->stopping || node->inbox.closed) break;
        SaccadeStamp stamp;
        const CaptureStatus status = capture(node, &stamp, err);
        if (status == CAPTURE_END) break;
        if (status == CAPTURE_FAILED) return false;
        if (status != CAPTURE_FRAME) continue;
        pace_offer(node->pace, stamp.source_ns);
        Frame *const no_inputs[MAX_INPUTS] = {0};
        if (!process(node, no_inputs, &stamp, err)) return false;
        release(node);
    }
    return true;
}

static void *thread_main(void *argument)
{
    Node *node = argument;
    const StageSetup *setup = &node->stage->setup;
    char name[16]; /* the kernel's limit */
    snprintf(name, sizeof name, "%s", setup->name);
    (void)pthread_setname_np(pthread_self(), name);

    Error err;
    const bool finished = device_bind(&node->run->device, &err) &&
                          (setup->type->capture ? run_source : run_filter)(node, &err);
    if (!finished) {
        if (node->stage->config->place) error_prefix(&err, "stage '%s'", setup->name);
        run_fail(node->run, &err);
    }
    inbox_close(&node->inbox);
    for (int i = 0; i < node->consumer_count; i++) queue_end(node->consumers[i]);
    if (!node->run->stopping) tell_readers_of_skip(node, NO_MORE_FRAMES);
    for (const Outlet *outlet = node->outlets; outlet; outlet = outlet->next)
        while (outlet->lossless && !node->run->stopping &&
               !topic_wait_until_read(outlet->topic, CAPTURE_PATIENCE_MS))
            continue;
    node->state = finished ? SACCADE_FINISHED : SACCADE_FAILED;
    node->exited = true;
    run_wake(node->run);
    return NULL;
}

bool node_open(Node *node, Error *err)
{
    StageSetup *setup = &node->stage->setup;
    /* The frame being written, and for each consumer a full queue and the frame it works on. */
    int frames = 1;
    for (int i = 0; i < node->consumer_count; i++)
        frames += inbox_depth(node->consumers[i]->inbox) + 1;

    if (!stream_open(&node->stream, &node->run->device, node->stage->thread.priority, WAIT_SLEEP,
                     err))
        return false;
    node->started = stream_alloc_event(&node->stream, err);
    if (!node->started || !setup->type->open(setup->self, setup, &node->stream, err) ||
        !pool_open(&node->pool, frames, setup->outputs, &node->stream, err))
        return false;
    for (Outlet *outlet = node->outlets; outlet; outlet = outlet->next)
        if (!outlet_open(outlet, &node->stream, err)) return false;
    return stream_wait(&node->stream, err);
}

/* Returns an errno, as pthreads do. */
static int set_attributes(pthread_attr_t *attributes, const ThreadSettings *settings)
{
    const struct sched_param realtime = {.sched_priority = settings->realtime};
    int code = 0;
    if (settings->cpu_names.count)
        code = pthread_attr_setaffinity_np(attributes, sizeof settings->cpus, &settings->cpus);
    if (!settings->realtime) return code;
    if (!code) code = pthread_attr_setinheritsched(attributes, PTHREAD_EXPLICIT_SCHED);
    if (!code) code = pthread_attr_setschedpolicy(attributes, SCHED_FIFO);
    return code ? code : pthread_attr_setschedparam(attributes, &realtime);
}

/* The signals that stop a program are left to its own threads. */
bool node_start(Node *node, Error *err)
{
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGHUP);
    pthread_attr_t attributes;
    errno = pthread_attr_init(&attributes);
    if (errno) return error_errno(err, "cannot start its thread");
    int code = set_attributes(&attributes, &node->stage->thread);
    if (!code) code = thread_create_blocking(&node->thread, &attributes, &stops, thread_main, node);
    pthread_attr_destroy(&attributes);
    node->has_thread = code == 0;
    if (code == EPERM)
        return error_runtime(err,
                             "this user may not have real-time priority %d: raise the limit "
                             "(ulimit -r, or LimitRTPRIO in systemd), or remove 'realtime'",
                             node->stage->thread.realtime);
    errno = code;
    return code == 0 || error_errno(err, "cannot start its thread");
}

void node_close(Node *node)
{
    for (Outlet *outlet = node->outlets; outlet; outlet = outlet->next)
        outlet_close(outlet, &node->stream);
    stream_close(&node->stream);
    inbox_destroy(&node->inbox);
}
