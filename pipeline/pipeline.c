#include "pipeline/pipeline.h"

#include "base/clock.h"
#include "base/log.h"
#include "pipeline/graph/supervisor.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { READERS_HEAD_START_MS = 100 };

struct Pipeline {
    Config config;
    Plan plan;
    Graph graph;
    pthread_t supervisor;
    bool has_supervisor, has_hung_stage;
    atomic_bool ended;
    int ended_fd; /* an eventfd that is never read, so it stays signalled */
};

Pipeline *pipeline_new(Error *err)
{
    Pipeline *pipeline = calloc(1, sizeof *pipeline);
    if (!pipeline) {
        error_runtime(err, "out of memory");
        return NULL;
    }
    pipeline->ended_fd = eventfd(0, EFD_CLOEXEC);
    pipeline->graph.run.wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (pipeline->ended_fd >= 0 && pipeline->graph.run.wake_fd >= 0) return pipeline;
    error_errno(err, "cannot make a pipeline");
    pipeline_free(pipeline);
    return NULL;
}

Config *pipeline_config(Pipeline *pipeline) { return &pipeline->config; }

Plan *pipeline_plan(Pipeline *pipeline, const StageType *const *extra, Error *err)
{
    return plan_make(&pipeline->plan, &pipeline->config, extra, err) ? &pipeline->plan : NULL;
}

static bool blame_device_key(const Config *config, Error *err)
{
    static const char *const keys[] = {"sms", "device", "backend"};
    for (int i = 0; i < COUNT_OF(keys) && err->kind == ERROR_INPUT; i++) {
        const Setting *setting = setting_find(config->settings, keys[i]);
        if (setting) return blame(setting->place, err);
    }
    return false;
}

bool pipeline_open(Pipeline *pipeline, const PipelineOptions *options, Error *err)
{
    Graph *graph = &pipeline->graph;
    Run *run = &graph->run;
    const PipelineSettings *settings = &pipeline->plan.settings;
    if (!plan_prune(&pipeline->plan, err) || !graph_connect(graph, &pipeline->plan, err))
        return false;
    run->frame_limit = options->frames;
    run->readers_to_wait_for = settings->wait_for_readers;
    /* The socket comes first, so that readers connect while CUDA starts. */
    if (settings->publish.count && !options->dry_run && !graph_publish(graph, err)) return false;
    run->replay_start_ns = clock_now_ns() + READERS_HEAD_START_MS * NS_PER_MS;

    if (!device_open(&run->device, &settings->device, err))
        return blame_device_key(&pipeline->config, err);
    if (run->device.why_cpu) log_note("computing on the CPU, since %s", run->device.why_cpu);
    for (Node *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        if (!node_open(node, err))
            return blame_stage(node->stage->config, node->stage->setup.key_at_fault, err);
    return true;
}

static void *supervisor_main(void *argument)
{
    Pipeline *pipeline = argument;
    pipeline->has_hung_stage = !supervise(&pipeline->graph);
    pipeline->ended = true;
    (void)eventfd_write(pipeline->ended_fd, 1); /* cannot fail: it is the only write */
    return NULL;
}

static bool start_nodes(const Graph *graph, bool sources, Error *err)
{
    for (Node *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        if ((node->inbox.queue_count == 0) == sources && !node_start(node, err))
            return blame_stage(node->stage->config, "realtime", err);
    return true;
}

bool pipeline_start(Pipeline *pipeline, Error *err)
{
    Graph *graph = &pipeline->graph;
    if (graph->run.publisher && graph->run.readers_to_wait_for)
        log_note("waiting for %d reader(s)", graph->run.readers_to_wait_for);
    /* Sources come last, so that no camera opens unless every other stage has its thread. */
    if (start_nodes(graph, false, err) && start_nodes(graph, true, err)) {
        errno = pthread_create(&pipeline->supervisor, NULL, supervisor_main, pipeline);
        pipeline->has_supervisor = errno == 0 || error_errno(err, "cannot start a thread");
    }
    if (pipeline->has_supervisor) return true;
    run_fail(&graph->run, err);
    supervisor_main(pipeline);
    return false;
}

void pipeline_stop(Pipeline *pipeline)
{
    pipeline->graph.run.stopping = true;
    run_wake(&pipeline->graph.run);
}

bool pipeline_wait(Pipeline *pipeline, int timeout_ms)
{
    /* Reading the flag is what orders the stages' work before whatever the caller does next. */
    return poll(&(struct pollfd){.fd = pipeline->ended_fd, .events = POLLIN}, 1, timeout_ms) > 0 &&
           pipeline->ended;
}

bool pipeline_result(Pipeline *pipeline, Error *err)
{
    const Run *run = &pipeline->graph.run;
    const bool failed = run->has_error;
    if (failed) *err = run->error;
    return !failed;
}

static void close_nodes(Pipeline *pipeline)
{
    Graph *graph = &pipeline->graph;
    Error already_reported;
    if (graph->run.device.runtime) device_bind(&graph->run.device, &already_reported);
    /* After a failure, work may still be reading a camera's buffer or another stage's frame. */
    for (Node *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        if (node->stream.idle) stream_wait(&node->stream, &already_reported);
    plan_close(&pipeline->plan);
    for (int i = graph->node_count - 1; i >= 0; i--) node_close(&graph->nodes[i]);
}

void pipeline_free(Pipeline *pipeline)
{
    if (!pipeline) return;
    Run *run = &pipeline->graph.run;
    const bool reached_the_end = pipeline->ended && !run->stopping;
    if (pipeline->has_supervisor) {
        pipeline_stop(pipeline);
        pthread_join(pipeline->supervisor, NULL);
    }
    if (pipeline->has_hung_stage) {
        if (run->publisher) publisher_hang_up(run->publisher, false);
        return;
    }

    close_nodes(pipeline);
    publisher_close(run->publisher, reached_the_end);
    device_close(&run->device);
    config_free(&pipeline->config);
    if (run->wake_fd >= 0) close(run->wake_fd);
    if (pipeline->ended_fd >= 0) close(pipeline->ended_fd);
    free(pipeline);
}

const Device *pipeline_device(const Pipeline *pipeline) { return &pipeline->graph.run.device; }

int pipeline_stage_count(const Pipeline *pipeline) { return pipeline->graph.node_count; }

const PlannedStage *pipeline_stage(const Pipeline *pipeline, int index)
{
    return pipeline->graph.nodes[index].stage;
}

bool pipeline_stage_has_ended(const Pipeline *pipeline, int index)
{
    return pipeline->ended || pipeline->graph.nodes[index].exited;
}

SaccadeStage pipeline_stage_status(const Pipeline *pipeline, int index, int64_t since_ns)
{
    SaccadeStage stage;
    graph_read_stage(&pipeline->graph.nodes[index], since_ns, &stage);
    return stage;
}

MemoryUse pipeline_stage_memory(const Pipeline *pipeline, int index)
{
    const Node *node = &pipeline->graph.nodes[index];
    return (MemoryUse){node->stream.device_bytes, node->stream.host_bytes,
                       graph_shared_bytes(&pipeline->graph, node)};
}

MemoryUse pipeline_memory(const Pipeline *pipeline)
{
    MemoryUse total = {0};
    for (int i = 0; i < pipeline_stage_count(pipeline); i++) {
        const MemoryUse use = pipeline_stage_memory(pipeline, i);
        total.device += use.device;
        total.host += use.host;
        total.shared += use.shared;
    }
    return total;
}
