#include "pipeline/graph/graph.h"

#include "base/clock.h"

#include <stdio.h>
#include <string.h>

static Node *node_of(const Graph *graph, const PlannedStage *stage)
{
    Node *node = graph->nodes;
    while (node->stage != stage) node++;
    return node;
}

/* Stages that are connected, however indirectly, follow one pace. */
static void share_pace(const Graph *graph, Pace *kept, const Pace *merged)
{
    if (merged->tolerance_ns > kept->tolerance_ns) kept->tolerance_ns = merged->tolerance_ns;
    for (Node *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        if (node->pace == merged) node->inbox.pace = node->pace = kept;
}

/* Returns the index of the node's queue for frames from `feeder`. */
static int queue_from(const Graph *graph, Node *node, Node *feeder)
{
    Inbox *inbox = &node->inbox;
    for (int i = 0; i < inbox->queue_count; i++)
        if (node->feeders[i] == feeder) return i;
    share_pace(graph, feeder->pace, node->pace);
    inbox->lossless &= feeder->inbox.lossless;
    node->feeders[inbox->queue_count] = feeder;
    feeder->consumers[feeder->consumer_count++] = inbox_add_queue(inbox, feeder->stage->source);
    return inbox->queue_count - 1;
}

static bool add_node(Graph *graph, PlannedStage *stage, Error *err)
{
    Node *node = &graph->nodes[graph->node_count];
    node->pace = arena_alloc(stage->setup.arena, sizeof *node->pace, err);
    if (!node->pace || !inbox_init(&node->inbox, &node->meter, err)) return false;
    graph->node_count++;
    pace_init(node->pace);
    node->run = &graph->run;
    node->stage = stage;
    node->inbox.pace = node->pace;
    node->inbox.max_skew_ns = (int64_t)(stage->thread.max_skew * NS_PER_S);
    if (stage_joins_sources(stage)) node->pace->tolerance_ns = node->inbox.max_skew_ns;
    node->inbox.lossless = stage->setup.type->capture ? stage->setup.lossless : true;
    for (int i = 0; i < MAX_INPUTS; i++)
        if (stage->inputs[i].stage)
            node->queue_of_input[i] =
                queue_from(graph, node, node_of(graph, stage->inputs[i].stage));
    return true;
}

static bool add_outlet(Graph *graph, const PlannedOutlet *planned, Error *err)
{
    Node *node = node_of(graph, planned->port.stage);
    const StageSetup *setup = &node->stage->setup;
    Outlet *outlet = arena_alloc(setup->arena, sizeof *outlet, err);
    if (!outlet) return false;
    *outlet = (Outlet){.planned = planned, .next = node->outlets};
    node->outlets = outlet;
    if (planned->tap) return true;

    /* A first output answers both to STAGE and to STAGE.OUTPUT. */
    const char *alias = planned->port.index == 0 ? setup->name : NULL;
    if (!strchr(planned->name, '.')) {
        alias = arena_printf(setup->arena, err, "%s.%s", setup->name, port_name(planned->port));
        if (!alias) return false;
    }
    const SaccadeLayout *layout = &port_of(planned->port)->layout;
    graph->topics[graph->publishing.topic_count++] = (TopicSettings){
        .name = planned->name,
        .alias = alias,
        .layout = *layout,
        .bytes = message_bytes(layout),
        .source = node->stage->source,
        .lossless = node->inbox.lossless && graph->plan->settings.wait_for_readers > 0,
    };
    return true;
}

bool graph_connect(Graph *graph, Plan *plan, Error *err)
{
    const PipelineSettings *settings = &plan->settings;
    graph->plan = plan;
    graph->publishing = (PublisherSettings){.name = settings->name,
                                            .max_readers = settings->max_readers,
                                            .leases = settings->leases,
                                            .topics = graph->topics};
    graph->nodes = arena_alloc(&plan->config->arena, plan->stage_count * sizeof(Node), err);
    if (!graph->nodes) return false;
    for (int i = 0; i < plan->stage_count; i++)
        if (plan->order[i]->needed && !add_node(graph, plan->order[i], err)) return false;
    for (int i = 0; i < plan->outlet_count; i++)
        if (!add_outlet(graph, &plan->outlets[i], err)) return false;

    const SaccadeLayout status = {.format = SACCADE_STATUS,
                                  .capacity = (uint32_t)graph->node_count};
    graph->topics[graph->publishing.topic_count++] = (TopicSettings){
        .name = "status", .layout = status, .bytes = message_bytes(&status), .source = -1};
    return true;
}

/* Published outlets come first in the plan, in the order of their topics. */
static int topic_index(const Graph *graph, const Outlet *outlet)
{
    return (int)(outlet->planned - graph->plan->outlets);
}

bool graph_publish(Graph *graph, Error *err)
{
    Publisher *publisher = graph->run.publisher = publisher_open(&graph->publishing, err);
    if (!publisher) return false;
    graph->status_topic = publisher_topic(publisher, graph->publishing.topic_count - 1);
    for (const Node *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        for (Outlet *outlet = node->outlets; outlet; outlet = outlet->next) {
            if (outlet->planned->tap) continue;
            outlet->topic = publisher_topic(publisher, topic_index(graph, outlet));
            outlet->lossless = graph->topics[topic_index(graph, outlet)].lossless;
        }
    return true;
}

size_t graph_shared_bytes(const Graph *graph, const Node *node)
{
    size_t bytes = 0;
    for (const Outlet *outlet = node->outlets; outlet; outlet = outlet->next)
        if (!outlet->planned->tap)
            bytes +=
                topic_pool_bytes(&graph->publishing, &graph->topics[topic_index(graph, outlet)]);
    return bytes;
}

void graph_read_stage(const Node *node, int64_t since_ns, SaccadeStage *stage)
{
    *stage = (SaccadeStage){.state = node->state};
    snprintf(stage->name, sizeof stage->name, "%s", node->stage->setup.name);
    snprintf(stage->type, sizeof stage->type, "%s", node->stage->setup.type->name);
    meter_read(&node->meter, since_ns, stage);
    for (const Outlet *outlet = node->outlets; outlet; outlet = outlet->next)
        if (outlet->topic) stage->readers += (uint32_t)topic_readers(outlet->topic);
}

void graph_find_lost(const Graph *graph, bool lost[MAX_STAGES])
{
    for (int i = 0; i < graph->node_count; i++) {
        const Node *node = &graph->nodes[i];
        lost[i] = node->state == SACCADE_LOST;
        for (int queue = 0; queue < node->inbox.queue_count; queue++)
            lost[i] |= lost[node->feeders[queue] - graph->nodes];
    }
}
