/* Where an extractor may put features: a GREY8 image of the input's size, 0 where it may not. */
#pragma once

#include "cuda/element.h"
#include "cuda/stream.h"

/* Gives `mask` a copy of `host` on the device. With NULL it is left without data. */
static inline bool mask_load(Image *mask, Stream *stream, const Image *host, Error *err)
{
    if (!host) return true;
    *mask = *host;
    mask->data = stream_alloc_copy(stream, host->data, image_bytes(host), err);
    return mask->data != NULL;
}

/* By the pixel nearest to a point within the image. A mask without data allows all. */
ELEMENT_FN bool mask_allows(const Image *mask, float x, float y)
{
    return !mask->data || IMAGE_ROW(const uint8_t, *mask, (int)(y + 0.5F))[(int)(x + 0.5F)];
}
