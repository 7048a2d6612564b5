/* Image files: PNG, JPEG and PNM, told apart by their content.
 *
 * Samples come as they are stored: gamma, colour profiles, alpha and EXIF rotation are ignored,
 * because calibration and matching refer to what the sensor gave. */
#pragma once

#include "base/image.h"
#include "base/raw_image.h"

#include <stdio.h>

/* Holds one decoded image after another. Start from a zeroed one. */
typedef struct ImageFile {
    RawImage image;  /* ENCODING_GREY or ENCODING_RGB, of 8 or 16 bits, in rows without padding */
    bool full_scale; /* the file says that white is 65535; most 16-bit files leave that open */

    /* Options. */
    bool luma_only;   /* a colour JPEG comes as grey, which is quicker */
    bool header_only; /* describes the image, without its pixels */
    bool counts;      /* the samples measure something: a PNM's are not stretched to its maximum */

    /* Grows as needed. To decode into memory of your own, set all three. */
    void *pixels;
    size_t capacity;
    bool borrowed;
} ImageFile;

/* A truncated or damaged file is an error. */
bool image_file_read(ImageFile *file, const char *path, Error *err);
/* The same from a stream; the error does not name it. */
bool image_file_decode(ImageFile *file, FILE *stream, Error *err);
/* A JPEG in memory. As in MJPEG, it may lack its Huffman tables and its end marker. */
bool image_file_decode_jpeg(ImageFile *file, const void *data, size_t size, Error *err);
void image_file_free(ImageFile *file);

/* How many of their bits the samples of a decoded image use: 8, 10, 12, 14 or 16. */
int image_file_bits_used(const ImageFile *file);
/* Moves 16-bit samples that use only their lowest `bits` to the top. */
void image_file_stretch(const ImageFile *file, int bits);

/* Any image file as SACCADE_GREY8, for the caller to image_free. */
bool image_file_load_grey(Image *image, const char *path, Error *err);

/* Both take a host image, and leave either the whole file or whatever was there before.
 * PNG holds the formats of one or two bytes a pixel, and SACCADE_RGB8; PFM those of one float. */
bool image_file_write_png(const Image *image, const char *path, Error *err);
bool image_file_write_pfm(const Image *image, const char *path, Error *err);

/* A PNG onto a stream. Without compression it is half as large again, and far quicker. */
bool image_file_encode_png(const Image *image, bool compress, FILE *stream, Error *err);
