#include "base/thread.h"

/* By inheritance, since AddressSanitizer overrides pthread_attr_setsigmask_np. */
int thread_create_blocking(pthread_t *thread, const pthread_attr_t *attributes,
                           const sigset_t *signals, void *(*run)(void *), void *argument)
{
    sigset_t before;
    int code = pthread_sigmask(SIG_BLOCK, signals, &before);
    if (code) return code;
    code = pthread_create(thread, attributes, run, argument);
    (void)pthread_sigmask(SIG_SETMASK, &before, NULL); /* fails only for a bad first argument */
    return code;
}
