#include "pipeline/publish/state.h"

#include <stdlib.h>

_Static_assert(MAX_LEASES + 1 <= WIRE_MAX_LEASES, "the mailbox must hold every lease");
_Static_assert(MAX_TOPICS + 1 <= SACCADE_MAX_TOPICS, "a listing must hold every topic and status");

static bool check_limits(const PublisherSettings *settings, Error *err)
{
    if (settings->max_readers < 1 || settings->max_readers > MAX_READERS)
        return error_input(err, "a topic can have 1 to %d readers", MAX_READERS);
    if (settings->leases < 1 || settings->leases > MAX_LEASES)
        return error_input(err, "a reader can have 1 to %d leases", MAX_LEASES);
    return settings->topic_count <= SACCADE_MAX_TOPICS ||
           error_input(err, "a pipeline can publish at most %d topics", MAX_TOPICS);
}

static bool open_topics(Publisher *publisher, const PublisherSettings *settings, Error *err)
{
    for (int i = 0; i < settings->topic_count; i++) {
        publisher->topics[i].publisher = publisher;
        if (!topic_open(&publisher->topics[i], settings, &settings->topics[i], err)) return false;
        publisher->topic_count++;
    }
    return true;
}

static void init_monotonic_condition(pthread_cond_t *condition)
{
    pthread_condattr_t attributes; /* none of these calls can fail on Linux */
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

Publisher *publisher_open(const PublisherSettings *settings, Error *err)
{
    if (!check_limits(settings, err)) return NULL;
    Publisher *publisher = calloc(1, sizeof *publisher);
    if (!publisher) error_runtime(err, "out of memory for the publisher");
    if (!publisher || !inheriting_mutex_init(&publisher->lock, err)) {
        free(publisher);
        return NULL;
    }
    init_monotonic_condition(&publisher->progress);
    publisher->lease_limit = settings->leases;
    if (endpoint_open(&publisher->endpoint, settings->name, err) &&
        open_topics(publisher, settings, err) && server_start(publisher, err))
        return publisher;
    publisher_close(publisher, false);
    return NULL;
}

void publisher_hang_up(Publisher *publisher, bool finished)
{
    pthread_mutex_lock(&publisher->lock);
    publisher->hung_up = true;
    pthread_mutex_unlock(&publisher->lock);
    if (publisher->server) server_stop(publisher->server, finished ? WIRE_FINISHED : WIRE_STOPPED);
    endpoint_close(&publisher->endpoint);
}

void publisher_close(Publisher *publisher, bool finished)
{
    if (!publisher) return;
    publisher_hang_up(publisher, finished);
    for (int i = 0; i < publisher->topic_count; i++) topic_close(&publisher->topics[i]);
    pthread_cond_destroy(&publisher->progress);
    pthread_mutex_destroy(&publisher->lock);
    free(publisher);
}

Topic *publisher_topic(Publisher *publisher, int index) { return &publisher->topics[index]; }

bool publisher_healthy(Publisher *publisher, Error *err)
{
    return server_healthy(publisher->server, err);
}

int publisher_readers(Publisher *publisher) { return publisher->readers; }
