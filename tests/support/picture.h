/* Host images: their samples in double precision, for working out what an operation should give;
 * comparing them; and saving them for a program to read. */
#pragma once

#include "base/image.h"

/* 255 or 65535. */
double picture_white(const Image *image);
/* Of an image with 8- or 16-bit samples. Only RGB8 has channels past 0. */
double picture_sample(const Image *image, int x, int y, int channel);
/* Bilinear, with the edges repeated outwards. */
double picture_between(const Image *image, double x, double y, int channel);

void assert_same_image(const Image *a, const Image *b);

/* Frees the image once it is a PNG in the scratch folder, and returns the path. */
const char *picture_save(const char *name, Image image);
