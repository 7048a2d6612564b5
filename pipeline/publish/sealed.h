/* Memory to share with other processes, which cannot change its size. It has no name, so nothing
 * is left behind by a crash. */
#pragma once

#include "base/error.h"

#include <stddef.h>

typedef struct Sealed {
    void *data; /* NULL if not open */
    size_t bytes;
    int fd;
} Sealed;

typedef enum Sharing { OTHERS_READ, OTHERS_WRITE } Sharing;

bool sealed_open(Sealed *memory, const char *label, size_t bytes, Sharing sharing, Error *err);
void sealed_close(Sealed *memory);
