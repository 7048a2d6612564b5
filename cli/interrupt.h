/* Ctrl-C, `kill`, and a terminal or SSH session that goes away. */
#pragma once

#include "base/error.h"

#include <stdatomic.h>

/* The signal that came, or 0. */
extern atomic_int interrupted;

/* Makes those signals set `interrupted` and interrupt a waiting call, for a command that stops
 * cleanly. Another, a second later, ends the program at once. */
bool catch_interrupts(Error *err);
/* For a command whose work is not to print: it must not end because the reader of its log did. */
bool ignore_broken_pipes(Error *err);
/* For a command that only put a signal off: ends the program by it, so that a script stops too. */
void obey_interrupt(void);
