/* What image_file.c and the code for each file format share. */
#pragma once

#include "drivers/image_file.h"

/* Checks the size against the limits, describes file->image, and makes room for it. */
bool codec_reserve(ImageFile *file, uint32_t width, uint32_t height, int channels, int bits,
                   Error *err);

static inline uint8_t *codec_row(const ImageFile *file, int y)
{
    return (uint8_t *)file->pixels + (size_t)y * file->image.strides[0];
}

bool codec_decode_png(ImageFile *file, FILE *stream, Error *err);
bool codec_decode_jpeg(ImageFile *file, FILE *stream, Error *err);
bool codec_decode_pnm(ImageFile *file, FILE *stream, Error *err);
