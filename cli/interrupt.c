#include "cli/interrupt.h"

#include "base/clock.h"

#include <signal.h>
#include <unistd.h>

atomic_int interrupted;

/* timeout(1) and sudo deliver one signal twice, so only a later one is the user insisting. */
static void note_interrupt(int number)
{
    static _Atomic int64_t first_ns;
    int64_t earlier_ns = 0;
    const int64_t now = clock_now_ns();
    if (!atomic_compare_exchange_strong(&first_ns, &earlier_ns, now) && now - earlier_ns > NS_PER_S)
        _exit(128 + number);
    interrupted = number;
}

bool catch_interrupts(Error *err)
{
    const struct sigaction action = {.sa_handler = note_interrupt};
    struct sigaction hangup; /* nohup(1) has it ignored, and so it stays */
    return (sigaction(SIGINT, &action, NULL) == 0 && sigaction(SIGTERM, &action, NULL) == 0 &&
            sigaction(SIGHUP, NULL, &hangup) == 0 &&
            (hangup.sa_handler == SIG_IGN || sigaction(SIGHUP, &action, NULL) == 0)) ||
           error_errno(err, "cannot catch signals");
}

bool ignore_broken_pipes(Error *err)
{
    return signal(SIGPIPE, SIG_IGN) != SIG_ERR || error_errno(err, "cannot ignore SIGPIPE");
}

void obey_interrupt(void)
{
    const int number = interrupted;
    if (number && (signal(number, SIG_DFL) == SIG_ERR || raise(number) != 0)) _exit(128 + number);
}
