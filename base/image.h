/* A view of an image that someone else owns, in host or in device memory. */
#pragma once

#include "base/error.h"

#include <saccade/types.h>
#include <stddef.h>

EXTERN_C_BEGIN

/* The data pointer and the pitch are multiples of this. So an operation may load and store each
 * row in whole vectors; the bytes between the last pixel and the next multiple mean nothing. */
enum { IMAGE_ALIGN = 16 };

typedef struct Image {
    void *data; /* NULL stands for "no image" where one is optional */
    size_t pitch;
    int width, height;
    SaccadeFormat format;
} Image;

/* NOLINTNEXTLINE(bugprone-macro-parentheses): `type` is a type */
#define IMAGE_ROW(type, image, y) ((type *)((char *)(image).data + (size_t)(y) * (image).pitch))

/* 0 for a format that is no image. */
int format_pixel_bytes(SaccadeFormat format);
const char *format_name(SaccadeFormat format);

/* A view with no data yet and the smallest pitch. */
Image image_describe(int width, int height, SaccadeFormat format);
size_t image_row_bytes(const Image *image);
size_t image_bytes(const Image *image);

/* A zeroed image on the heap. image_free also accepts one that was never allocated. */
bool image_alloc(Image *image, int width, int height, SaccadeFormat format, Error *err);
void image_free(Image *image);

EXTERN_C_END
