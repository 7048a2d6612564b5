/* Changes an image's size, format and orientation in one pass.
 *
 * The two images cover the same view: the centre of pixel x lies at (x + 1/2) * scale - 1/2 in the
 * source. Pictures go through a triangle filter, as wide as the larger of the two pixels on each
 * side, which is bilinear when enlarging and does not alias when shrinking; at the border it is cut
 * off and weighed anew. Depth and confidence are never blended: each pixel copies the nearest. */
#pragma once

#include "base/arena.h"
#include "cuda/stream.h"

EXTERN_C_BEGIN

/* A bit for each axis. */
typedef enum Flip { FLIP_NONE, FLIP_HORIZONTAL, FLIP_VERTICAL, FLIP_BOTH } Flip;

/* The config's words for Flip, ending in NULL. */
extern const char *const flip_names[];

typedef struct ResizeSettings {
    /* Only their sizes and formats count. GREY8, GREY16 and RGB8 turn into one another; any other
     * format of up to 4 bytes a pixel stays as it is. */
    Image from, to;
    Flip flip;
} ResizeSettings;

typedef struct Resize Resize;

typedef struct ResizeKernels {
    Resize *(*create)(Stream *stream, const ResizeSettings *settings, Error *err);
    bool (*run)(Resize *resize, const Image *from, const Image *to, Error *err);
} ResizeKernels;

/* The camera that sees the new image. FLIP_BOTH turns its frame half round, and a single flip
 * mirrors it. Left and right change places under a horizontal flip, so the result is no longer
 * marked as rectified. */
SaccadeCamera resize_camera(const SaccadeCamera *camera, const ResizeSettings *settings);

/* The new image's GREY8 mask of valid pixels, from the old one's: those that no invalid pixel went
 * into. NULL, for "all", stays NULL. */
bool resize_validity(const ResizeSettings *settings, const Image *source_valid, const Image **valid,
                     Arena *arena, Error *err);

EXTERN_C_END
