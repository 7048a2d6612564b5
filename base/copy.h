#pragma once

#include <stddef.h>

/* Copies rows that the GPU will read next. `to` and `to_pitch` are multiples of IMAGE_ALIGN, and a
 * row's padding may be written; the source may have any alignment. */
void copy_rows_for_gpu(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                       size_t row_bytes, int rows);
