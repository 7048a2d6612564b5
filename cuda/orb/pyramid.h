/* A level is the one before it, sampled bilinearly every `step` pixels and rounded once. Pixel
 * edges line up at the top left, so the centre of pixel x lies at (x + 1/2) step - 1/2 in the level
 * before. Sizes round down, so no sample needs a pixel outside that level. */
#pragma once

#include "cuda/orb/plan.h"

EXTERN_C_BEGIN

enum { STEP_BITS = 16, TAP_ONE = 256 };

/* A sample takes `weight` of pixel first + 1, out of TAP_ONE, and the rest of pixel `first`. */
typedef struct Tap {
    int first, weight;
} Tap;

ELEMENT_FN int shrunk_size(int size, int step) { return (size << STEP_BITS) / step; }

ELEMENT_FN Tap tap_for(int coordinate, int step)
{
    const int centre = coordinate * step + (step - (1 << STEP_BITS)) / 2;
    const Tap tap = {centre >> STEP_BITS, centre >> (STEP_BITS - 8) & (TAP_ONE - 1)};
    return tap;
}

ELEMENT_FN uint32_t blend(uint32_t first, uint32_t second, uint32_t weight)
{
    return first * (TAP_ONE - weight) + second * weight;
}

/* The second of a sample's two blends. The pixel is byte 2 of the result. */
ELEMENT_FN uint32_t blend_and_round(uint32_t first, uint32_t second, uint32_t weight)
{
    return blend(first, second, weight) + TAP_ONE * TAP_ONE / 2;
}

ELEMENT_FN uint8_t narrow_pixel(uint16_t wide) { return (uint8_t)(wide >> 8); }

bool orb_prepare_pyramid_cpu(Orb *orb, Error *err);
bool orb_narrow_cpu(Orb *orb, const Image *wide, Error *err);
bool orb_shrink_cpu(Orb *orb, const Image *from, const Image *to, Error *err);

bool orb_prepare_pyramid_cuda(Orb *orb, Error *err);
bool orb_narrow_cuda(Orb *orb, const Image *wide, Error *err);
bool orb_shrink_cuda(Orb *orb, const Image *from, const Image *to, Error *err);

EXTERN_C_END
