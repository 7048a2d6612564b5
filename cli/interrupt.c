#include "cli/command.h"

#include <signal.h>

atomic_bool interrupted;

static void note_interrupt(int number)
{
    (void)number;
    interrupted = true;
}

bool catch_interrupts(Error *err)
{
    const struct sigaction once = {.sa_handler = note_interrupt, .sa_flags = (int)SA_RESETHAND};
    return (sigaction(SIGINT, &once, NULL) == 0 && sigaction(SIGTERM, &once, NULL) == 0) ||
           error_errno(err, "cannot catch signals");
}
