/* The nodes of a plan, connected to each other and to their topics. */
#pragma once

#include "pipeline/graph/node.h"

#include <saccade/status.h>

typedef struct Graph {
    Plan *plan;
    Run run;
    Node *nodes; /* the needed stages, each after its inputs */
    int node_count;
    TopicSettings topics[MAX_TOPICS + 1]; /* the last is "status" */
    PublisherSettings publishing;
    Topic *status_topic;
} Graph;

/* Makes the nodes and describes the topics. No device or socket is touched yet. */
bool graph_connect(Graph *graph, Plan *plan, Error *err);
/* Opens the socket and gives each outlet its topic. */
bool graph_publish(Graph *graph, Error *err);

/* The shared memory that a node's topics take. */
size_t graph_shared_bytes(const Graph *graph, const Node *node);
/* Rates and times are those of the frames that ended after `since_ns`. */
void graph_read_stage(const Node *node, int64_t since_ns, SaccadeStage *stage);
/* Whether a camera that the node depends on is lost. */
void graph_find_lost(const Graph *graph, bool lost[MAX_STAGES]);
