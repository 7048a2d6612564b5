/* Pixels as a camera or a file delivers them, before conversion. Any stride and any alignment. */
#pragma once

#include "base/error.h"

#include <stddef.h>

EXTERN_C_BEGIN

typedef enum Encoding {
    ENCODING_GREY, /* Y10, Y12 and Y16 too: see RawImage.bits */
    ENCODING_RGB,  /* 16-bit files too */
    ENCODING_BGR,
    ENCODING_RGBX,
    ENCODING_BGRX,
    ENCODING_YUYV,
    ENCODING_UYVY,
    ENCODING_NV12, /* planes: Y, UV */
    ENCODING_I420, /* planes: Y, U, V */
    ENCODING_BAYER_RGGB,
    ENCODING_BAYER_GRBG,
    ENCODING_BAYER_GBRG,
    ENCODING_BAYER_BGGR,
    ENCODING_Y8I,  /* a stereo pair in each pixel */
    ENCODING_Y12I, /* the same, in 3 bytes */
    ENCODING_Z16,  /* depth */
    ENCODING_COUNT,
} Encoding;

typedef enum ColorMatrix { MATRIX_BT601, MATRIX_BT709 } ColorMatrix;

typedef struct RawImage {
    Encoding encoding;
    int width, height;
    const void *planes[3];
    size_t strides[3];
    /* Grey, RGB and Bayer samples of more than 8 bits take a little-endian 16-bit word each, in
     * which they stand `shift` bits above the lowest. */
    int bits, shift;
    ColorMatrix matrix; /* of YUV */
    bool full_range;    /* of YUV: 0 to 255 rather than 16 to 235 */
} RawImage;

/* Where a frame keeps its two eyes. The left one always comes first. */
typedef enum EyeLayout {
    EYES_MONO, /* one picture to a pixel grid; but Y8I and Y12I hold both eyes even so */
    EYES_SIDE_BY_SIDE,
    EYES_TOP_BOTTOM,
    EYES_INTERLEAVED, /* row by row */
} EyeLayout;

/* The config's words for EyeLayout, ending in NULL. */
extern const char *const eye_layout_names[];

/* A plane has a unit of `unit_bytes` for each block of (1 << x_shift) x (1 << y_shift) pixels. */
typedef struct RawPlane {
    int unit_bytes, x_shift, y_shift;
} RawPlane;

const char *encoding_name(Encoding encoding);
bool encoding_holds_pair(Encoding encoding);

/* Of a sample: RawImage.bits where the encoding leaves that open, with 0 standing for 8. */
int raw_bits(const RawImage *image);
int raw_plane_count(const RawImage *image);
RawPlane raw_plane(const RawImage *image, int plane);
size_t raw_row_bytes(const RawImage *image, int plane);
int raw_rows(const RawImage *image, int plane);

/* Lays out the planes one after another from `memory`, with strides that are multiples of `align`,
 * and returns the bytes that they take. `memory` may be NULL, to learn the size. */
size_t raw_lay_out(RawImage *image, const void *memory, size_t align);

EXTERN_C_END
