/* The images that every operation is tried on. */
#pragma once

#include "base/image.h"

typedef enum Pattern {
    PATTERN_BLACK,
    PATTERN_WHITE,
    PATTERN_FLAT,
    PATTERN_NOISE,
    PATTERN_SALT,    /* each pixel black or white */
    PATTERN_CHECKS,  /* a board of equal corners: ties everywhere */
    PATTERN_TEXTURE, /* blocks at several scales, like a real scene */
    PATTERN_COUNT,
} Pattern;

const char *pattern_name(Pattern pattern);

/* A new host image of 8- or 16-bit samples, for image_free. It shows the pattern from column
 * `shift` on, so two shifts of one seed are a stereo pair. */
Image pattern_image(Pattern pattern, int width, int height, SaccadeFormat format, unsigned seed,
                    int shift);
