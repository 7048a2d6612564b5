/* Aligns a depth image and a colour picture that were taken from different places.
 *
 * Each depth pixel is a small patch facing its camera. It is moved into the colour camera's frame
 * and drawn there into a z-buffer, where the nearest surface wins.
 *   depth to colour   the z-buffer: depth along the colour camera's axis, never blended, and
 *                     unknown where no patch landed.
 *   colour to depth   the picture, sampled bilinearly where the patch's centre lands. It is black
 *                     where depth is unknown, or the point is off the picture or hidden in it. So
 *                     that black means only this, a black that was seen becomes 1. */
#pragma once

#include "cuda/stream.h"

EXTERN_C_BEGIN

typedef struct AlignSettings {
    SaccadeLayout depth; /* DEPTH or DEPTH16 */
    SaccadeCamera color;
    double rotation[9], translation[3]; /* from the depth camera's frame to the colour camera's */
    const Image *color_valid;           /* on the host, or NULL: as a Port's */
} AlignSettings;

/* An output without data is not made. */
typedef struct AlignImages {
    Image depth, color;  /* the second only for aligned_color; GREY8, GREY16 or RGB8 */
    Image aligned_depth; /* in the depth's format and the colour's size */
    Image aligned_color; /* in the colour's format and the depth's size */
} AlignImages;

typedef struct Align Align;

typedef struct AlignKernels {
    Align *(*create)(Stream *stream, const AlignSettings *settings, Error *err);
    bool (*run)(Align *align, const AlignImages *images, Error *err);
} AlignKernels;

EXTERN_C_END
