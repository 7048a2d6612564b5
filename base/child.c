#include "base/child.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

pid_t child_fork(Error *err)
{
    const pid_t parent = getpid();
    const pid_t child = fork();
    if (child < 0) error_errno(err, "cannot start a process");
    /* The parent may have died before the request was made. */
    if (child == 0 && (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent))
        _exit(EXIT_FAILURE);
    return child;
}
