#pragma once

#include "base/error.h"

#include <pthread.h>

/* Lends its owner the priority of a real-time stage that waits for it. */
bool inheriting_mutex_init(pthread_mutex_t *mutex, Error *err);
