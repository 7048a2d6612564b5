#include "base/clock.h"
#include "cli/command.h"

#include <signal.h>
#include <unistd.h>

atomic_bool interrupted;

/* timeout(1) and sudo deliver one signal twice, so only a later one is the user insisting. */
static void note_interrupt(int number)
{
    static _Atomic int64_t first_ns;
    int64_t earlier_ns = 0;
    const int64_t now = clock_now_ns();
    if (!atomic_compare_exchange_strong(&first_ns, &earlier_ns, now) && now - earlier_ns > NS_PER_S)
        _exit(128 + number);
    interrupted = true;
}

bool catch_interrupts(Error *err)
{
    const struct sigaction action = {.sa_handler = note_interrupt};
    return (sigaction(SIGINT, &action, NULL) == 0 && sigaction(SIGTERM, &action, NULL) == 0) ||
           error_errno(err, "cannot catch signals");
}
