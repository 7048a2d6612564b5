#include "cuda/orb/pyramid.h"

#include "base/limits.h"

/* The scratch is one row, blended vertically. */
bool orb_prepare_pyramid_cpu(Orb *orb, Error *err)
{
    orb->shrink_scratch = stream_alloc_host(orb->stream, MAX_IMAGE_SIDE * sizeof(uint16_t), err);
    return orb->shrink_scratch != NULL;
}

bool orb_narrow_cpu(Orb *orb, const Image *wide, Error *err)
{
    (void)err;
    const Image to = orb->plan.levels[0].image;
    for (int y = 0; y < to.height; y++) {
        const uint16_t *row = IMAGE_ROW(const uint16_t, *wide, y);
        for (int x = 0; x < to.width; x++) IMAGE_ROW(uint8_t, to, y)[x] = narrow_pixel(row[x]);
    }
    return true;
}

VECTORISED static void shrink_row(uint8_t *restrict to, int to_width, const Image *from, int y,
                                  int step, uint16_t *restrict blended)
{
    const Tap down = tap_for(y, step);
    const uint8_t *upper = IMAGE_ROW(const uint8_t, *from, down.first);
    const uint8_t *lower = upper + from->pitch;
    for (int x = 0; x < from->width; x++)
        blended[x] = (uint16_t)blend(upper[x], lower[x], (uint32_t)down.weight);
    for (int x = 0; x < to_width; x++) {
        const Tap across = tap_for(x, step);
        to[x] = (uint8_t)(blend_and_round(blended[across.first], blended[across.first + 1],
                                          (uint32_t)across.weight) >>
                          16);
    }
}

bool orb_shrink_cpu(Orb *orb, const Image *from, const Image *to, Error *err)
{
    (void)err;
    for (int y = 0; y < to->height; y++)
        shrink_row(IMAGE_ROW(uint8_t, *to, y), to->width, from, y, orb->plan.step,
                   orb->shrink_scratch);
    return true;
}
