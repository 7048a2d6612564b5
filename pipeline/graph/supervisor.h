/* Watches a running graph: publishes its status, notices a hung stage, and winds it down. */
#pragma once

#include "pipeline/graph/graph.h"

/* Returns when the nodes' threads have ended, and joins them. False if one hangs and was left
 * running, in which case nothing that it uses may be freed. Errors go to graph->run. */
bool supervise(Graph *graph);
