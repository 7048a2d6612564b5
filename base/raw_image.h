/* Pixels as a camera or a file delivers them, before conversion. Any stride and any alignment. */
#pragma once

#include "base/error.h"

#include <stddef.h>

EXTERN_C_BEGIN

typedef enum Encoding {
    ENCODING_GREY,  /* Y10, Y12 and Y16 too: see RawImage.bits */
    ENCODING_RGB,   /* 16-bit files too */
    ENCODING_BGR,
    ENCODING_RGBX,
    ENCODING_BGRX,
    ENCODING_YUYV,
    ENCODING_UYVY,
    ENCODING_NV12,  /* planes: Y, UV */
    ENCODING_I420,  /* planes: Y, U, V */
    ENCODING_BAYER_RGGB,
    ENCODING_BAYER_GRBG,
    ENCODING_BAYER_GBRG,
    ENCODING_BAYER_BGGR,
    ENCODING_Y8I,   /* a stereo pair in each pixel */
    ENCODING_Y12I,  /* the same, in 3 bytes */
    ENCODING_Z16,   /* depth */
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

EXTERN_C_END
