/* A sample's pixels as a RawImage. */
#pragma once

#include "base/raw_image.h"

#include <gst/video/video.h>

/* Starts zeroed, and serves one sample after another. */
typedef struct Pixels {
    GstCaps *caps; /* that the rest was prepared for */
    GstVideoInfo info;
    RawImage shape;
    /* For a format that the GPU does not convert. */
    GstVideoConverter *converter;
    GstVideoFrame converted;

    GstVideoFrame mapped; /* its buffer is NULL between samples */
} Pixels;

/* What an appsink should ask for: by preference this size, and formats that need no CPU. */
GstCaps *pixels_wanted(int width, int height);

/* Refuses NVMM, whose buffers hold a descriptor in place of pixels. */
bool pixels_check_memory(const GstCaps *caps, Error *err);
/* Gets ready for samples with these caps. It allocates only when they change. */
bool pixels_prepare(Pixels *pixels, GstCaps *caps, Error *err);
/* False if the buffer is too short for its caps. The image is valid until pixels_unmap. */
bool pixels_map(Pixels *pixels, GstBuffer *buffer, RawImage *image);
void pixels_unmap(Pixels *pixels);
void pixels_free(Pixels *pixels);
