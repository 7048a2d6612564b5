#include "base/image.h"

#include <stdalign.h>
#include <stdlib.h>

static const struct {
    const char *name;
    int pixel_bytes;
} formats[] = {
    [SACCADE_NONE] = {"nothing", 0},
    [SACCADE_GREY8] = {"grey8", 1},
    [SACCADE_GREY16] = {"grey16", 2},
    [SACCADE_RGB8] = {"rgb8", 3},
    [SACCADE_DISPARITY] = {"disparity", 4},
    [SACCADE_DEPTH] = {"depth", 4},
    [SACCADE_DEPTH16] = {"depth16", 2},
    [SACCADE_CONFIDENCE] = {"confidence", 1},
    [SACCADE_POINTS] = {"points", sizeof(SaccadePoint)},
    [SACCADE_ORB] = {"orb", 0},
    [SACCADE_SIFT] = {"sift", 0},
    [SACCADE_MATCHES] = {"matches", 0},
    [SACCADE_STATUS] = {"status", 0},
};

int format_pixel_bytes(SaccadeFormat format) { return formats[format].pixel_bytes; }

const char *format_name(SaccadeFormat format) { return formats[format].name; }

Image image_describe(int width, int height, SaccadeFormat format)
{
    Image image = {.width = width, .height = height, .format = format};
    image.pitch = (image_row_bytes(&image) + IMAGE_ALIGN - 1) / IMAGE_ALIGN * IMAGE_ALIGN;
    return image;
}

size_t image_row_bytes(const Image *image)
{
    return (size_t)image->width * (size_t)format_pixel_bytes(image->format);
}

size_t image_bytes(const Image *image) { return image->pitch * (size_t)image->height; }

bool image_alloc(Image *image, int width, int height, SaccadeFormat format, Error *err)
{
    _Static_assert(alignof(max_align_t) >= IMAGE_ALIGN, "calloc must align an image");
    *image = image_describe(width, height, format);
    image->data = calloc(1, image_bytes(image));
    return image->data || error_runtime(err, "out of memory for a %dx%d image", width, height);
}

void image_free(Image *image)
{
    free(image->data);
    image->data = NULL;
}
