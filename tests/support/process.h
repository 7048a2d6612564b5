/* Real programs as separate processes. They get a runtime folder of this test's own. */
#pragma once

#include "support/test.h"

#include <sys/types.h>

/* The program under test. */
#define SACCADE (SACCADE_BUILD_FOLDER "/saccade")

typedef struct Process {
    pid_t pid;
    const char *output_path, *errors_path;
    int status;            /* once it has ended: its exit status, or 128 + the signal */
    char *output, *errors; /* what it has written, as of the last wait; valid until exit */
} Process;

/* Makes this process, and so those that it starts, use the test's runtime folder. */
void use_private_runtime_folder(void);

/* The words end in NULL; the first is looked for on PATH. The process dies with the test. */
Process process_start_list(const char *const words[]);
#define process_start(...) process_start_list((const char *const[]){__VA_ARGS__, NULL})

/* These fail the test after a generous time, rather than hang. The first returns the status. */
int process_wait(Process *process);
void process_wait_for_text(Process *process, const char *text);

Process process_run_list(const char *const words[]);
#define process_run(...) process_run_list((const char *const[]){__VA_ARGS__, NULL})

/* Shows its errors if the status differs. */
void assert_status(const Process *process, int status);
/* process_wait, then assert_status. */
void process_finish(Process *process, int status);

/* Fails the test if it is known to have ended. */
void process_signal(const Process *process, int signal_number);
/* The first must end cleanly on the signal; the second must still have been running. */
void process_stop(Process *process, int signal_number);
void process_kill(Process *process);
