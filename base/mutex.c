#include "base/mutex.h"

#include <errno.h>

bool inheriting_mutex_init(pthread_mutex_t *mutex, Error *err)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
    errno = pthread_mutex_init(mutex, &attributes);
    const bool made = errno == 0 || error_errno(err, "cannot make a mutex");
    pthread_mutexattr_destroy(&attributes);
    return made;
}
