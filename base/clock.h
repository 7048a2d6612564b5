/* Every time in the program is in nanoseconds on CLOCK_MONOTONIC. */
#pragma once

#include <errno.h>
#include <stdint.h>
#include <time.h>

#define NS_PER_MS INT64_C(1000000)
#define NS_PER_S INT64_C(1000000000)

static inline int64_t clock_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now); /* cannot fail for this clock */
    return now.tv_sec * NS_PER_S + now.tv_nsec;
}

static inline struct timespec clock_timespec(int64_t ns)
{
    const struct timespec time = {ns / NS_PER_S, ns % NS_PER_S};
    return time;
}

static inline void clock_sleep_until(int64_t ns)
{
    const struct timespec until = clock_timespec(ns);
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR) continue;
}
