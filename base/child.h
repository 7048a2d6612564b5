#pragma once

#include "base/error.h"

#include <sys/types.h>

/* As fork(), but the child is killed when the calling thread ends, however that happens. */
pid_t child_fork(Error *err);
