/* The arithmetic of conversion, four pixels at a time.
 *
 * Every encoding is read as up to three channels, each a run of evenly spaced samples in a plane.
 *   YUV      ITU-R BT.601 or BT.709 in 16.16 fixed point. A chroma sample serves its whole block.
 *            Grey is Y, stretched to 0 .. 255 if its range is limited.
 *   Bayer    bilinear: a missing colour is the mean of its nearest samples. The border is mirrored
 *            about the outermost pixel, which keeps the pattern.
 *   colour   to grey by BT.601's weights, 0.299 R + 0.587 G + 0.114 B.
 * Samples are then scaled, with rounding, so that the source's white is the output's. */
#pragma once

#include "cuda/convert/convert.h"
#include "cuda/picture.h"

typedef enum Family { FAMILY_GREY, FAMILY_RGB, FAMILY_YUV, FAMILY_BAYER } Family;

typedef struct Plane {
    const uint8_t *data;
    size_t stride;
    int row_bytes, rows;
    RawPlane shape;
} Plane;

/* Sample i of a row begins at byte offset + i * step. */
typedef struct Channel {
    int plane, offset, step;
} Channel;

typedef struct YuvMatrix {
    int black, y, red_v, green_u, green_v, blue_u;
} YuvMatrix;

/* An output, and how its samples are found and scaled. */
typedef struct Target {
    Image image;
    int offset; /* bytes to its eye, within a pixel that holds both */
    int shift;  /* of a sample within its 16-bit word */
    uint32_t gain;
    int gain_bits;
} Target;

/* One reading of one eye's part of a frame, and all that is made from it. */
typedef struct Pass {
    Family family;
    int width, height;
    int plane_count, target_count;
    Plane planes[3];
    Channel channels[3]; /* grey; R, G, B; Y, U, V; or Bayer's mosaic three times */
    int white;           /* the largest sample */
    int red_x, red_y;    /* of Bayer: where red lies in the top-left 2x2 */
    YuvMatrix yuv;
    Target targets[CONVERT_MAX_OUTPUTS];
} Pass;

/* Byte 0 of the row that each channel is read from. */
typedef struct Rows {
    const uint8_t *of[3];
} Rows;

ELEMENT_FN int mirror(int i, int size)
{
    return clamp_int(i < size ? abs_int(i) : 2 * size - 2 - i, 0, size - 1);
}

/* Which row of its plane a channel has for the pixels of row y. Bayer's are above, at and below. */
ELEMENT_FN int channel_row(const Pass *pass, Family family, int channel, int y)
{
    if (family == FAMILY_BAYER) return channel == 1 ? y : mirror(y + channel - 1, pass->height);
    if (family != FAMILY_YUV || channel == 0) return y;
    return y >> pass->planes[pass->channels[channel].plane].shape.y_shift;
}

ELEMENT_FN int sample_at(const Pass *pass, const Target *target, bool wide, Rows rows, int channel,
                         int i)
{
    const Channel *from = &pass->channels[channel];
    const uint8_t *at = rows.of[channel] + (from->offset + target->offset + i * from->step);
    return wide ? ((at[0] | at[1] << 8) >> target->shift) & pass->white : at[0];
}

ELEMENT_FN int fixed_to_byte(int value) { return clamp_int(value >> 16, 0, 255); }

ELEMENT_FN void decode_yuv(const Pass *pass, const Target *target, Rows rows, int x, bool colour,
                           Rgb quad[QUAD])
{
    const YuvMatrix *matrix = &pass->yuv;
    UNROLLED
    for (int i = 0; i < QUAD; i += 2) {
        const int block = min_int(x + i, pass->width - 1) >> 1;
        const int u = colour ? sample_at(pass, target, false, rows, 1, block) - 128 : 0;
        const int v = colour ? sample_at(pass, target, false, rows, 2, block) - 128 : 0;
        UNROLLED
        for (int k = i; k < i + 2; k++) {
            const int y = sample_at(pass, target, false, rows, 0, min_int(x + k, pass->width - 1));
            const int luma = (y - matrix->black) * matrix->y + (1 << 15);
            quad[k].r = fixed_to_byte(luma + v * matrix->red_v);
            quad[k].g = fixed_to_byte(luma - u * matrix->green_u - v * matrix->green_v);
            quad[k].b = fixed_to_byte(luma + u * matrix->blue_u);
        }
    }
}

ELEMENT_FN void decode_bayer(const Pass *pass, const Target *target, bool wide, Rows rows, int x,
                             int y, Rgb quad[QUAD])
{
    int centre[QUAD + 2];
    int vertical[QUAD + 2]; /* above + below */
    UNROLLED
    for (int i = 0; i < QUAD + 2; i++) {
        const int column = mirror(min_int(x + i - 1, pass->width), pass->width);
        centre[i] = sample_at(pass, target, wide, rows, 1, column);
        vertical[i] = sample_at(pass, target, wide, rows, 0, column) +
                      sample_at(pass, target, wide, rows, 2, column);
    }
    const bool red_row = (y & 1) == pass->red_y;
    for (int i = 0; i < QUAD; i++) {
        const bool green = ((i & 1) == pass->red_x) != red_row;
        const int horizontal = centre[i] + centre[i + 2];
        const int in_row = green ? (horizontal + 1) >> 1 : centre[i + 1];
        const int across =
            green ? (vertical[i + 1] + 1) >> 1 : (vertical[i] + vertical[i + 2] + 2) >> 2;
        quad[i].r = red_row ? in_row : across;
        quad[i].g = green ? centre[i + 1] : (horizontal + vertical[i + 1] + 2) >> 2;
        quad[i].b = red_row ? across : in_row;
    }
}

ELEMENT_FN void decode_plain(const Pass *pass, const Target *target, bool wide, bool colour,
                             Rows rows, int x, Rgb quad[QUAD])
{
    for (int i = 0; i < QUAD; i++) {
        const int column = min_int(x + i, pass->width - 1);
        quad[i].r = sample_at(pass, target, wide, rows, 0, column);
        quad[i].g = colour ? sample_at(pass, target, wide, rows, 1, column) : quad[i].r;
        quad[i].b = colour ? sample_at(pass, target, wide, rows, 2, column) : quad[i].r;
    }
}

/* Only YUV can skip its colours when grey is wanted. */
ELEMENT_FN void decode_quad(const Pass *pass, const Target *target, Family family, bool wide,
                            bool to_colour, Rows rows, int x, int y, Rgb quad[QUAD])
{
    if (family == FAMILY_YUV)
        decode_yuv(pass, target, rows, x, to_colour, quad);
    else if (family == FAMILY_BAYER)
        decode_bayer(pass, target, wide, rows, x, y, quad);
    else
        decode_plain(pass, target, wide, family == FAMILY_RGB, rows, x, quad);
}

ELEMENT_FN int scale_sample(const Target *target, int sample)
{
    return (int)(((uint32_t)sample * target->gain + (1U << (target->gain_bits - 1))) >>
                 target->gain_bits);
}

/* Writes the pixels from (x, y) on, x being a multiple of QUAD. `family` and `wide` (whether
 * samples take 16 bits) repeat what the pass says, as constants that the compiler can specialise
 * on. */
ELEMENT_FN void convert_quad(const Pass *pass, const Target *target, Family family, bool wide,
                             Rows rows, int x, int y)
{
    Rgb quad[QUAD];
    if (target->image.format == SACCADE_RGB8) {
        decode_quad(pass, target, family, wide, true, rows, x, y, quad);
        for (int i = 0; i < QUAD && wide; i++) {
            quad[i].r = scale_sample(target, quad[i].r);
            quad[i].g = scale_sample(target, quad[i].g);
            quad[i].b = scale_sample(target, quad[i].b);
        }
        store_rgb_quad(&target->image, x, y, quad);
        return;
    }
    decode_quad(pass, target, family, wide, false, rows, x, y, quad);
    const bool coloured = family == FAMILY_RGB || family == FAMILY_BAYER;
    int grey[QUAD];
    for (int i = 0; i < QUAD; i++)
        grey[i] = scale_sample(target, coloured ? luma_of(quad[i]) : quad[i].r);
    store_grey_quad(&target->image, x, y, grey);
}

ELEMENT_FN bool is_wide(const Pass *pass) { return pass->white > 255; }

/* Calls `body(family, wide)` with the constants that fit a pass. */
#define FOR_FAMILY_OF(pass, body)                                                                  \
    switch ((pass)->family) {                                                                      \
    case FAMILY_GREY: FOR_WIDTH_OF(pass, body, FAMILY_GREY); break;                                \
    case FAMILY_RGB: FOR_WIDTH_OF(pass, body, FAMILY_RGB); break;                                  \
    case FAMILY_BAYER: FOR_WIDTH_OF(pass, body, FAMILY_BAYER); break;                              \
    case FAMILY_YUV: body(FAMILY_YUV, false); break;                                               \
    }
#define FOR_WIDTH_OF(pass, body, family) (is_wide(pass) ? body(family, true) : body(family, false))
