/* Text as people save and type it. Nothing here depends on the locale. */
#pragma once

#include "base/arena.h"

/* The whole file, without a byte order mark and with every line ending in \n. */
char *text_read_file(Arena *arena, const char *path, size_t max_bytes, Error *err);

/* Cuts the next line off *rest and trims it. NULL at the end. */
char *text_next_line(char **rest);
char *text_trim(char *text);

/* False unless the whole text is one finite number. */
bool text_to_real(const char *text, double *value);
bool text_to_integer(const char *text, int64_t *value);

bool text_starts_with(const char *text, const char *start);

/* Equal but for letter case, and for - against _. */
bool text_same_word(const char *a, const char *b);
/* A letter as that compares it. */
int text_fold(char c);
