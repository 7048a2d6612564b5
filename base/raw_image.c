#include "base/raw_image.h"

const char *const eye_layout_names[] = {"mono", "side-by-side", "top-bottom", "interleaved", NULL};

static const struct {
    const char *name;
    int bits; /* 0 where the image says; its units then double past 8 bits */
    RawPlane planes[3];
} encodings[ENCODING_COUNT] = {
    [ENCODING_GREY] = {"grey", 0, {{1, 0, 0}}},
    [ENCODING_RGB] = {"rgb", 0, {{3, 0, 0}}},
    [ENCODING_BGR] = {"bgr", 0, {{3, 0, 0}}},
    [ENCODING_RGBX] = {"rgbx", 8, {{4, 0, 0}}},
    [ENCODING_BGRX] = {"bgrx", 8, {{4, 0, 0}}},
    [ENCODING_YUYV] = {"yuyv", 8, {{4, 1, 0}}},
    [ENCODING_UYVY] = {"uyvy", 8, {{4, 1, 0}}},
    [ENCODING_NV12] = {"nv12", 8, {{1, 0, 0}, {2, 1, 1}}},
    [ENCODING_I420] = {"i420", 8, {{1, 0, 0}, {1, 1, 1}, {1, 1, 1}}},
    [ENCODING_BAYER_RGGB] = {"rggb", 0, {{1, 0, 0}}},
    [ENCODING_BAYER_GRBG] = {"grbg", 0, {{1, 0, 0}}},
    [ENCODING_BAYER_GBRG] = {"gbrg", 0, {{1, 0, 0}}},
    [ENCODING_BAYER_BGGR] = {"bggr", 0, {{1, 0, 0}}},
    [ENCODING_Y8I] = {"y8i", 8, {{2, 0, 0}}},
    [ENCODING_Y12I] = {"y12i", 12, {{3, 0, 0}}},
    [ENCODING_Z16] = {"z16", 16, {{2, 0, 0}}},
};

const char *encoding_name(Encoding encoding) { return encodings[encoding].name; }

bool encoding_holds_pair(Encoding encoding)
{
    return encoding == ENCODING_Y8I || encoding == ENCODING_Y12I;
}

int raw_bits(const RawImage *image)
{
    if (encodings[image->encoding].bits) return encodings[image->encoding].bits;
    return image->bits ? image->bits : 8;
}

int raw_plane_count(const RawImage *image)
{
    int count = 1;
    while (count < 3 && encodings[image->encoding].planes[count].unit_bytes) count++;
    return count;
}

RawPlane raw_plane(const RawImage *image, int plane)
{
    RawPlane shape = encodings[image->encoding].planes[plane];
    if (!encodings[image->encoding].bits && image->bits > 8) shape.unit_bytes *= 2;
    return shape;
}

size_t raw_row_bytes(const RawImage *image, int plane)
{
    const RawPlane shape = raw_plane(image, plane);
    return (size_t)(((image->width - 1) >> shape.x_shift) + 1) * (size_t)shape.unit_bytes;
}

int raw_rows(const RawImage *image, int plane)
{
    return ((image->height - 1) >> raw_plane(image, plane).y_shift) + 1;
}

size_t raw_lay_out(RawImage *image, const void *memory, size_t align)
{
    size_t bytes = 0;
    for (int plane = 0; plane < raw_plane_count(image); plane++) {
        image->planes[plane] = memory ? (const char *)memory + bytes : NULL;
        image->strides[plane] = (raw_row_bytes(image, plane) + align - 1) / align * align;
        bytes += image->strides[plane] * (size_t)raw_rows(image, plane);
    }
    return bytes;
}
