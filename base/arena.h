/* Heap blocks that are freed together: for what is read or planned once, at start-up. */
#pragma once

#include "base/image.h"

typedef struct Arena {
    struct ArenaBlock *last; /* a zeroed Arena is empty */
} Arena;

/* Zeroed, and aligned for an Image. */
void *arena_alloc(Arena *arena, size_t bytes, Error *err);
bool arena_alloc_image(Arena *arena, Image *image, int width, int height, SaccadeFormat format,
                       Error *err);
PRINTF_LIKE(3) char *arena_printf(Arena *arena, Error *err, const char *format, ...);
void arena_free(Arena *arena);
