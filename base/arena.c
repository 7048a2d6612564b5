#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct ArenaBlock {
    struct ArenaBlock *previous;
    max_align_t data[];
} ArenaBlock;

void *arena_alloc(Arena *arena, size_t bytes, Error *err)
{
    ArenaBlock *block = calloc(1, sizeof *block + bytes);
    if (!block) {
        error_runtime(err, "out of memory for %zu bytes", bytes);
        return NULL;
    }
    block->previous = arena->last;
    arena->last = block;
    return block->data;
}

bool arena_alloc_image(Arena *arena, Image *image, int width, int height, SaccadeFormat format,
                       Error *err)
{
    *image = image_describe(width, height, format);
    image->data = arena_alloc(arena, image_bytes(image), err);
    return image->data != NULL;
}

char *arena_printf(Arena *arena, Error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const size_t bytes = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = arena_alloc(arena, bytes, err);
    if (!text) return NULL;
    va_start(arguments, format);
    vsnprintf(text, bytes, format, arguments);
    va_end(arguments);
    return text;
}

void arena_free(Arena *arena)
{
    while (arena->last) {
        ArenaBlock *block = arena->last;
        arena->last = block->previous;
        free(block);
    }
}
