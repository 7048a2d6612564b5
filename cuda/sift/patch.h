/* The 16 x 16 samples around a keypoint from which its angles and its descriptor are made.
 *
 * They lie on a square grid that is scaled and turned with the keypoint, so every keypoint costs
 * the same. Each is bilinear in a kept level, in whole numbers; past the edge, the edge repeats.
 * Gradients are central differences, at rows and columns 1 to 14. */
#pragma once

#include "cuda/features/angle.h"
#include "cuda/sift/extremum.h"

enum { PATCH_SIDE = 16, PATCH_ONE = 1 << 16 /* a sample of the octave, in a patch's positions */ };

/* Where the chosen keypoints are found. */
typedef struct SiftPyramid {
    int octave_count;
    SiftOctave octaves[SIFT_MAX_OCTAVES];
    SelectionLists lists;
    SiftFit *fits;
} SiftPyramid;

typedef struct SiftPoint {
    Candidate candidate;
    SiftFit fit;
} SiftPoint;

typedef struct SiftPatch {
    const uint16_t *level;
    int pitch, last_x, last_y;
    int x, y;           /* of row 0, column 0 */
    int step_x, step_y; /* to the next column */
} SiftPatch;

ELEMENT_FN SiftPoint sift_chosen_point(const SiftPyramid *pyramid, uint32_t chosen)
{
    const uint32_t index = pyramid->lists.chosen[chosen];
    const SiftPoint point = {pyramid->lists.candidates[index], pyramid->fits[index]};
    return point;
}

ELEMENT_FN SaccadeKeypoint sift_keypoint(const SiftPyramid *pyramid, SiftPoint point, float angle)
{
    const uint32_t octave = point.candidate.level / SIFT_MAX_LEVELS;
    const float scale = pyramid->octaves[octave].scale;
    const SaccadeKeypoint keypoint = {sift_position(point.candidate.x, point.fit.dx, scale),
                                      sift_position(point.candidate.y, point.fit.dy, scale),
                                      (float)point.fit.sigma * scale * (2.0F / SIFT_FRACTION),
                                      angle,
                                      (float)point.fit.contrast *
                                          (1.0F / (SIFT_CONTRAST_FRACTION * SIFT_WHITE)),
                                      octave,
                                      {0, 0}};
    return keypoint;
}

/* The grid's samples are `spacing` times the keypoint's scale apart. */
ELEMENT_FN SiftPatch sift_patch(const SiftPyramid *pyramid, SiftPoint point, float spacing,
                                Direction direction)
{
    const SiftOctave *octave = &pyramid->octaves[point.candidate.level / SIFT_MAX_LEVELS];
    const int per_fraction = PATCH_ONE / SIFT_FRACTION;
    const float step = (float)(point.fit.sigma * per_fraction) * spacing;
    SiftPatch patch;
    patch.level = sift_kept_level(octave, point.candidate.level % SIFT_MAX_LEVELS + 1);
    patch.pitch = octave->pitch;
    patch.last_x = (octave->width - 1) * PATCH_ONE - 1;
    patch.last_y = (octave->height - 1) * PATCH_ONE - 1;
    patch.step_x = (int)(step * direction.cos);
    patch.step_y = (int)(step * direction.sin);
    patch.x = point.candidate.x * PATCH_ONE + point.fit.dx * per_fraction -
              (patch.step_x - patch.step_y) * (PATCH_SIDE - 1) / 2;
    patch.y = point.candidate.y * PATCH_ONE + point.fit.dy * per_fraction -
              (patch.step_y + patch.step_x) * (PATCH_SIDE - 1) / 2;
    return patch;
}

/* A whole number below 2^24. */
ELEMENT_FN float sift_patch_sample(const SiftPatch *patch, int row, int column)
{
    const uint32_t x =
        clamp_int(patch->x + column * patch->step_x - row * patch->step_y, 0, patch->last_x);
    const uint32_t y =
        clamp_int(patch->y + column * patch->step_y + row * patch->step_x, 0, patch->last_y);
    const uint32_t index = (y >> 16) * patch->pitch + (x >> 16);
    const uint16_t *upper = patch->level + index;
    const uint16_t *lower = patch->level + (index + patch->pitch);
    const uint32_t right = (x >> 8) & 255;
    const uint32_t down = (y >> 8) & 255;
    const uint32_t top = upper[0] * (256 - right) + upper[1] * right;
    const uint32_t bottom = lower[0] * (256 - right) + lower[1] * right;
    return (float)(int)((top * (256 - down) + bottom * down) >> 8);
}

/* The weight of a row or a column in a Gaussian window `sigma` samples wide, as (1 - z / 16)^16
 * for exp(-z). */
ELEMENT_FN float sift_window(int index, float sigma)
{
    const float distance = (float)index - (PATCH_SIDE - 1) / 2.0F;
    float weight = 1 - distance * distance * (1 / (32 * sigma * sigma));
    for (int squaring = 0; squaring < 4; squaring++) weight *= weight;
    return weight;
}
