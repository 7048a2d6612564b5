#include "bench/readers.h"

#include "base/clock.h"
#include "base/log.h"

#include <saccade/reader.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void read_forever(const char *address, ReaderLog *log)
{
    SaccadeReader *reader = NULL;
    int result = saccade_open(&reader, address, SACCADE_NEWEST);
    while (result == 0 || saccade_may_retry(result)) {
        const SaccadeFrame *frame = NULL;
        result = saccade_read(reader, &frame, SACCADE_FOREVER);
        if (result != 0) continue;
        const int64_t now = clock_now_ns();
        if (!log->frames) log->first_ns = now;
        log->ages_ns[log->frames % MAX_AGES] = now - frame->messages[0].stamp.capture_ns;
        log->frames++;
        saccade_release(frame);
    }
    log_note("a reader gave up: %s", saccade_error());
}

static void reader_stop(void *object)
{
    ReaderLog *log = object;
    if (log->pid > 0 && kill(log->pid, SIGKILL) == 0) waitpid(log->pid, NULL, 0);
    munmap(log, sizeof *log);
}

ReaderLog *reader_start(Bench *bench, const char *address, Error *err)
{
    ReaderLog *log =
        mmap(NULL, sizeof *log, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (log == MAP_FAILED) {
        error_errno(err, "cannot map a reader's log");
        return NULL;
    }
    if (!stream_own(&bench->stream, reader_stop, log, err)) return NULL;
    const pid_t pid = fork();
    if (pid == 0) {
        if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0) read_forever(address, log);
        _exit(1);
    }
    log->pid = pid;
    return pid > 0 || error_errno(err, "cannot start a reader") ? log : NULL;
}
