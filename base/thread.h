#pragma once

#include <pthread.h>
#include <signal.h>

/* pthread_create, for a thread that blocks `signals` as well as those that its creator blocks. */
int thread_create_blocking(pthread_t *thread, const pthread_attr_t *attributes,
                           const sigset_t *signals, void *(*run)(void *), void *argument);
