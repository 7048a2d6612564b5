/* Finds out which pipelines are running, and what they publish. */
#include "failure.h"
#include "handshake.h"
#include "rendezvous.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A pipeline that was killed leaves its socket behind, so only connecting tells. */
static bool is_running(const char *file, SaccadeName *name)
{
    const char *suffix = strrchr(file, '.');
    if (!suffix || strcmp(suffix, SOCKET_SUFFIX) != 0 ||
        saccade_pipeline_name(name, file, (size_t)(suffix - file)) < 0)
        return false;
    const int socket = saccade_dial(name);
    if (socket >= 0) close(socket);
    return socket != -ECONNREFUSED;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const SaccadeName *)a)->text, ((const SaccadeName *)b)->text);
}

static int add_pipelines(const RuntimeFolder *folder, SaccadeName *names, int count, int capacity)
{
    const int checked = saccade_check_folder(folder);
    if (checked < 0) return checked == -ENOENT ? count : checked;
    DIR *listing = opendir(folder->path);
    if (!listing) {
        if (errno == ENOENT || (errno == EACCES && count > 0)) return count;
        return system_failure("cannot look for pipelines in %s", folder->path);
    }
    for (const struct dirent *entry; count < capacity && (entry = readdir(listing));) {
        SaccadeName name;
        if (!is_running(entry->d_name, &name) ||
            bsearch(&name, names, (size_t)count, sizeof name, compare_names))
            continue;
        names[count++] = name;
        qsort(names, (size_t)count, sizeof name, compare_names);
    }
    closedir(listing);
    return count;
}

int saccade_list_pipelines(SaccadeName *names, int capacity)
{
    RuntimeFolder folders[2];
    const int folder_count = saccade_runtime_folders(folders);
    int count = 0;
    for (int i = 0; i < folder_count && count >= 0; i++)
        count = add_pipelines(&folders[i], names, count, capacity);
    return count;
}

int saccade_list_topics(const char *pipeline, SaccadeTopic *topics, int capacity, int timeout_ms)
{
    SaccadeName name;
    int result = saccade_pipeline_name(&name, pipeline, strlen(pipeline));
    if (result < 0) return result;
    const int socket = saccade_greet(&name, &(WireHello){.preamble = {WIRE_MAGIC, WIRE_VERSION}});
    if (socket < 0) return socket;
    Welcome welcome;
    result = saccade_await_welcome(socket, &name, &welcome, timeout_ms);
    close(socket);
    if (result < 0) return result;
    saccade_close_descriptors(&welcome);
    int count = 0;
    for (; count < capacity && count < (int)welcome.wire.topic_count; count++)
        topics[count] = welcome.wire.topics[count].about;
    return count;
}
