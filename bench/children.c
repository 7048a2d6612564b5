#include "bench/children.h"

#include "base/child.h"
#include "base/log.h"

#include <saccade/reader.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct Mapping {
    void *data;
    size_t bytes;
} Mapping;

static void unmap(void *object)
{
    const Mapping *mapping = object;
    munmap(mapping->data, mapping->bytes);
}

void *children_share(Bench *bench, size_t bytes, Error *err)
{
    Mapping *mapping = stream_alloc_host(&bench->stream, sizeof *mapping, err);
    if (!mapping) return NULL;
    *mapping = (Mapping){
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0), bytes};
    if (mapping->data == MAP_FAILED) {
        error_errno(err, "cannot share memory");
        return NULL;
    }
    return stream_own(&bench->stream, unmap, mapping, err) ? mapping->data : NULL;
}

static void stop(void *object)
{
    const pid_t child = *(const pid_t *)object;
    if (kill(child, SIGKILL) != 0 || waitpid(child, NULL, 0) < 0)
        log_note("cannot stop the reader process %d", child);
}

bool children_add(Bench *bench, void (*body)(void *), void *argument, Error *err)
{
    pid_t *child = stream_alloc_host(&bench->stream, sizeof *child, err);
    if (!child) return false;
    *child = child_fork(err);
    if (*child != 0) return *child > 0 && stream_own(&bench->stream, stop, child, err);
    body(argument);
    log_note("a reader gave up: %s", saccade_error());
    _exit(EXIT_FAILURE);
}
