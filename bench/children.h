/* The other processes of a case, and the memory in which they report to it. */
#pragma once

#include "bench/bench.h"

/* Zeroed memory that later children share. It lasts until the case ends. */
void *children_share(Bench *bench, size_t bytes, Error *err);

/* Runs `body` in a process that is killed when the case ends. If `body` returns, the reader's last
 * error is taken to say why. */
bool children_add(Bench *bench, void (*body)(void *), void *argument, Error *err);
