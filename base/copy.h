#pragma once

#include <stddef.h>

/* For rows that the GPU will read next, or that no cache could hold. `to` and `to_pitch` are
 * multiples of IMAGE_ALIGN, and a row's padding may be written; `from` may have any alignment. */
void copy_rows_past_cache(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                          size_t row_bytes, int rows);
