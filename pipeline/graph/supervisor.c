#include "pipeline/graph/supervisor.h"

#include "base/clock.h"
#include "base/log.h"

#include <poll.h>
#include <stdio.h>
#include <sys/eventfd.h>

enum {
    TICK_MS = 250,
    STATUS_WINDOW_S = 2,
    CAMERA_STALL_S = 2,
    GPU_STALL_S = 10,
    CPU_STALL_S = 300
};

typedef struct Supervisor {
    Graph *graph;
    int64_t start_ns, stall_limit_ns;
    uint64_t status_count;
    bool told_lost[MAX_STAGES], told_unpaired[MAX_STAGES];
    unsigned last_activity[MAX_STAGES];
    int64_t stalled_ns[MAX_STAGES];
} Supervisor;

static void tell_of_lost_cameras(Supervisor *supervisor)
{
    const Graph *graph = supervisor->graph;
    bool lost[MAX_STAGES];
    graph_find_lost(graph, lost);
    for (int i = 0; i < graph->node_count; i++) {
        if (lost[i] == supervisor->told_lost[i]) continue;
        supervisor->told_lost[i] = lost[i];
        for (const Outlet *outlet = graph->nodes[i].outlets; outlet; outlet = outlet->next)
            if (outlet->topic) topic_set_lost(outlet->topic, lost[i]);
    }
}

/* Such a pipeline looks healthy, but gives nothing. */
static void tell_of_barren_joins(Supervisor *supervisor)
{
    enum { TELLING_DROPS = 100 };
    for (int i = 0; i < supervisor->graph->node_count; i++) {
        const Node *node = &supervisor->graph->nodes[i];
        Error advice;
        if (supervisor->told_unpaired[i] || node->run->failed ||
            node_has_paired(node, node->exited ? 1 : TELLING_DROPS, &advice))
            continue;
        supervisor->told_unpaired[i] = true;
        log_note("stage '%s': %s", node->stage->setup.name, advice.text);
    }
}

/* As when a join's other source has ended. */
static bool works_for_nobody(const Node *node)
{
    for (int i = 0; i < node->consumer_count; i++)
        if (!node->consumers[i]->inbox->closed) return false;
    return node->consumer_count > 0 && !node->outlets;
}

static void publish_status(Supervisor *supervisor)
{
    const Graph *graph = supervisor->graph;
    SaccadeStatus *status = topic_claim(graph->status_topic, NULL);
    if (!status) return;
    const int64_t now = clock_now_ns();
    *status = (SaccadeStatus){.count = (uint32_t)graph->node_count,
                              .readers = (uint32_t)publisher_readers(graph->run.publisher),
                              .uptime_ns = now - supervisor->start_ns};
    snprintf(status->device, sizeof status->device, "%s", graph->run.device.name);
    for (int i = 0; i < graph->node_count; i++)
        graph_read_stage(&graph->nodes[i], now - STATUS_WINDOW_S * NS_PER_S,
                         (SaccadeStage *)(status + 1) + i);
    const uint64_t number = supervisor->status_count++;
    topic_commit(graph->status_topic, &(SaccadeStamp){number, now, now, .other_frame = number},
                 WAKER_WRITER);
}

/* The thread carries on if the call returns. False if the run should end without it. */
static bool wait_for_camera(Node *node, int64_t stalled_ns)
{
    if (stalled_ns < CAMERA_STALL_S * NS_PER_S) return true;
    if (atomic_exchange(&node->state, SACCADE_LOST) != SACCADE_LOST)
        log_note("%s is lost, and waited for: its driver hangs", node->stage->setup.name);
    return !node->inbox.closed;
}

/* Returns how many threads may yet end by themselves. Upstream comes first, so the error names the
 * stage that hangs rather than those that wait for it. */
static int watch_for_stalls(Supervisor *supervisor, int64_t elapsed_ns)
{
    Graph *graph = supervisor->graph;
    int alive = 0;
    for (int i = 0; i < graph->node_count; i++) {
        Node *node = &graph->nodes[i];
        if (!node->has_thread || node->exited) continue;
        const bool in_camera = node->in_camera;
        const unsigned activity = node->activity;
        const bool is_stuck = activity % 2 && activity == supervisor->last_activity[i];
        supervisor->last_activity[i] = activity;
        supervisor->stalled_ns[i] = is_stuck ? supervisor->stalled_ns[i] + elapsed_ns : 0;
        if (in_camera) {
            alive += wait_for_camera(node, supervisor->stalled_ns[i]);
            continue;
        }
        if (supervisor->stalled_ns[i] < supervisor->stall_limit_ns) {
            alive++;
            continue;
        }
        Error err;
        error_runtime(&err,
                      "stage '%s' hangs: one frame has taken over %g s. If it is only slow, "
                      "raise 'stall_timeout'",
                      node->stage->setup.name, (double)supervisor->stall_limit_ns / NS_PER_S);
        node->state = SACCADE_FAILED;
        if (!graph->run.failed) run_fail(&graph->run, &err);
    }
    return alive;
}

/* Returns the time slept, but no more than a tick: a process that was suspended has not hung. */
static int64_t sleep_until_woken(Run *run)
{
    const int64_t before = clock_now_ns();
    struct pollfd wake = {.fd = run->wake_fd, .events = POLLIN};
    eventfd_t count = 0;
    if ((poll(&wake, 1, TICK_MS) < 0 && errno != EINTR) ||
        (wake.revents && eventfd_read(run->wake_fd, &count) != 0)) {
        Error err;
        error_errno(&err, "cannot watch the stages");
        run_fail(run, &err);
    }
    const int64_t slept = clock_now_ns() - before;
    return slept < TICK_MS * NS_PER_MS ? slept : TICK_MS * NS_PER_MS;
}

static bool join_threads(const Graph *graph)
{
    bool all = true;
    for (const Node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        if (!node->has_thread) continue;
        const bool exited = node->exited;
        all &= (exited ? pthread_join(node->thread, NULL) : pthread_detach(node->thread)) == 0 &&
               exited;
    }
    return all;
}

bool supervise(Graph *graph)
{
    Run *run = &graph->run;
    double stall_s = graph->plan->settings.stall_timeout;
    if (stall_s == 0) stall_s = run->device.backend == BACKEND_CUDA ? GPU_STALL_S : CPU_STALL_S;
    Supervisor supervisor = {graph, clock_now_ns(),
                             .stall_limit_ns = (int64_t)(stall_s * NS_PER_S)};

    for (int64_t slept_ns = 0;; slept_ns = sleep_until_woken(run)) {
        const int alive = watch_for_stalls(&supervisor, slept_ns);
        Error err;
        if (run->publisher) {
            if (!run->failed && !publisher_healthy(run->publisher, &err)) run_fail(run, &err);
            tell_of_lost_cameras(&supervisor);
            publish_status(&supervisor);
        }
        tell_of_barren_joins(&supervisor);
        for (int i = graph->node_count - 1; i >= 0; i--)
            if (run->stopping || works_for_nobody(&graph->nodes[i]))
                inbox_close(&graph->nodes[i].inbox);
        if (!alive) return join_threads(graph);
    }
}
