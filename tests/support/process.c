#include "support/process.h"

#include "base/child.h"
#include "base/clock.h"
#include "base/text.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_S = 240, POLL_MS = 2, CANNOT_RUN = 127, MAX_WORDS = 64 };

void use_private_runtime_folder(void)
{
    static const char *folder;
    if (folder) return;
    folder = test_scratch_path("run");
    assert_int_equal(mkdir(folder, 0700), 0);
    assert_int_equal(setenv("SACCADE_RUNTIME_DIR", folder, 1), 0);
}

static int create(const char *path)
{
    const int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0) test_fail("cannot write %s", path);
    return fd;
}

/* The programs of a cross build need the emulator that the test itself runs in. */
static void become(const char *const words[])
{
    if (!words[0]) return;
    const char *emulated[MAX_WORDS + 2] = {SACCADE_EMULATOR};
    for (int i = 0; i < MAX_WORDS && words[i]; i++) emulated[i + 1] = words[i];
    const bool is_ours = text_starts_with(words[0], SACCADE_BUILD_FOLDER);
    if (is_ours && *SACCADE_EMULATOR) words = emulated;
    execvp(words[0], (char *const *)words);
}

Process process_start_list(const char *const words[])
{
    static int count;
    use_private_runtime_folder();
    count++;
    Process process = {.output_path = test_scratch_path("output-%d", count),
                       .errors_path = test_scratch_path("errors-%d", count)};
    const int output = create(process.output_path);
    const int errors = create(process.errors_path);
    assert_ok((process.pid = child_fork(&err)) >= 0);
    if (process.pid == 0) {
        if (dup2(output, STDOUT_FILENO) >= 0 && dup2(errors, STDERR_FILENO) >= 0) become(words);
        _exit(CANNOT_RUN);
    }
    close(output);
    close(errors);
    return process;
}

static char *read_log(const char *path)
{
    enum { GROWTH_WHILE_READING = 1 << 16 };
    static Arena texts;
    struct stat status;
    char *text = NULL;
    assert_int_equal(stat(path, &status), 0);
    assert_ok(
        text = text_read_file(&texts, path, (size_t)status.st_size + GROWTH_WHILE_READING, &err));
    return text;
}

static void read_logs(Process *process)
{
    process->output = read_log(process->output_path);
    process->errors = read_log(process->errors_path);
}

static bool has_ended(Process *process)
{
    int status = 0;
    if (!process->pid) return true;
    const pid_t ended = waitpid(process->pid, &status, WNOHANG);
    assert_true(ended >= 0);
    if (!ended) return false;
    process->pid = 0;
    process->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    return true;
}

static void pause_or_give_up(Process *process, int64_t start_ns, int pause_ms)
{
    clock_sleep_until(clock_now_ns() + pause_ms * NS_PER_MS);
    if (clock_now_ns() - start_ns < PATIENCE_S * NS_PER_S) return;
    kill(process->pid, SIGKILL);
    read_logs(process);
    test_fail("a process did not get on:\n%s", process->errors);
}

int process_wait(Process *process)
{
    for (const int64_t start_ns = clock_now_ns(); !has_ended(process);)
        pause_or_give_up(process, start_ns, POLL_MS);
    read_logs(process);
    return process->status;
}

void process_wait_for_text(Process *process, const char *text)
{
    for (const int64_t start_ns = clock_now_ns();;
         pause_or_give_up(process, start_ns, 10 * POLL_MS)) {
        const bool ended = has_ended(process);
        read_logs(process);
        if (strstr(process->output, text) || strstr(process->errors, text)) return;
        if (ended) test_fail("it ended without saying \"%s\":\n%s", text, process->errors);
    }
}

Process process_run_list(const char *const words[])
{
    Process process = process_start_list(words);
    process_wait(&process);
    return process;
}

void assert_status(const Process *process, int status)
{
    if (process->status != status)
        test_fail("the status is %d, not %d:\n%s", process->status, status, process->errors);
}

void process_finish(Process *process, int status)
{
    process_wait(process);
    assert_status(process, status);
}

void process_signal(const Process *process, int signal_number)
{
    /* kill() would take that 0 for the whole process group, the test runner included. */
    if (!process->pid) test_fail("it has ended already:\n%s", process->errors);
    assert_int_equal(kill(process->pid, signal_number), 0);
}

void process_stop(Process *process, int signal_number)
{
    process_signal(process, signal_number);
    process_finish(process, 0);
}

void process_kill(Process *process)
{
    process_signal(process, SIGKILL);
    process_finish(process, 128 + SIGKILL);
}
