/* From a peak in the differences of Gaussians to a candidate (Lowe, sections 3.1 and 4).
 *
 * A peak is larger in magnitude than its 26 neighbours in position and scale; of equal ones, the
 * first in the order level, row, column wins. Differences are rounded to half floats. A quadratic
 * fit gives the peak's offset and contrast. Where that lands over a sample away, Lowe moves there
 * and fits again; we fit each axis alone, which keeps the point and needs no more neighbours. */
#pragma once

#include "cuda/features/mask.h"
#include "cuda/features/selection.h"
#include "cuda/sift/scale_space.h"

#include <math.h>

enum {
    SIFT_BORDER = 5,      /* samples at each edge of an octave that hold no peak */
    SIFT_FRACTION = 4096, /* the unit of SiftFit's lengths is a sample over this */
    SIFT_CONTRAST_FRACTION = 8,
};

/* What a Candidate has no room for. Its `level` is octave * SIFT_MAX_LEVELS + level - 1. */
typedef struct __attribute__((aligned(8))) SiftFit {
    int16_t dx, dy;
    uint16_t sigma, contrast;
} SiftFit;

typedef struct SiftDetector {
    int levels;
    float sigma;
    float least_peak, least_contrast; /* before and after the fit, in a base's units */
    float most_edge;                  /* of the Hessian's trace squared over its determinant */
    Image mask;
    SelectionLists lists;
    SiftFit *fits; /* one for each candidate */
} SiftDetector;

typedef struct SiftPeak {
    int octave, level, x, y;
    float around[3][3][3]; /* [level][row][column] */
} SiftPeak;

typedef struct SiftVector {
    float x, y, s;
} SiftVector;

ELEMENT_FN bool sift_wins_ties(const SiftPeak *peak)
{
    float before = 0;
    for (int i = 0; i < 13; i++)
        before = fmaxf(before, fabsf(peak->around[i / 9][i / 3 % 3][i % 3]));
    return fabsf(peak->around[1][1][1]) > before;
}

/* Where the quadratic with these derivatives is level. `mixed` holds ys, xs and xy. */
ELEMENT_FN SiftVector sift_vertex(SiftVector slope, SiftVector curve, SiftVector mixed)
{
    const SiftVector minor = {curve.y * curve.s - mixed.x * mixed.x,
                              curve.x * curve.s - mixed.y * mixed.y,
                              curve.x * curve.y - mixed.s * mixed.s};
    const SiftVector cross = {mixed.s * mixed.y - curve.x * mixed.x,
                              mixed.s * mixed.x - curve.y * mixed.y,
                              mixed.x * mixed.y - curve.s * mixed.s};
    const float scale = -1 / (curve.x * minor.x + mixed.s * cross.s + mixed.y * cross.y);
    const SiftVector joint = {scale * (minor.x * slope.x + cross.s * slope.y + cross.y * slope.s),
                              scale * (cross.s * slope.x + minor.y * slope.y + cross.x * slope.s),
                              scale * (cross.y * slope.x + cross.x * slope.y + minor.s * slope.s)};
    if (fabsf(joint.x) < 1 && fabsf(joint.y) < 1 && fabsf(joint.s) < 1) return joint; /* not NaN */
    /* A peak that wins its ties curves along every axis. */
    const SiftVector apart = {-slope.x / curve.x, -slope.y / curve.y, -slope.s / curve.s};
    return apart;
}

/* For 0 <= t <= 2, within 0.05%. */
ELEMENT_FN float sift_power_of_two(float t)
{
    const float u = (t - 1) * 0.34657359F; /* ln 2 / 2 */
    const float root = 1 + u * (1 + u * (0.5F + u * (1 / 6.0F + u * (1 / 24.0F))));
    return 2 * root * root;
}

/* In the full-size image. */
ELEMENT_FN float sift_position(int sample, int offset, float scale)
{
    return (float)(sample * SIFT_FRACTION + offset) * (scale / SIFT_FRACTION);
}

/* Lists a peak unless it loses a tie, lies on an edge, is too faint or is masked. `scale` is its
 * octave's. */
ELEMENT_FN void sift_list_peak(const SiftDetector *detector, const SiftPeak *peak, float scale)
{
    const float(*below)[3] = peak->around[0];
    const float(*here)[3] = peak->around[1];
    const float(*above)[3] = peak->around[2];
    const float centre = here[1][1];
    const SiftVector slope = {(here[1][2] - here[1][0]) / 2, (here[2][1] - here[0][1]) / 2,
                              (above[1][1] - below[1][1]) / 2};
    const SiftVector curve = {(here[1][2] - centre) + (here[1][0] - centre),
                              (here[2][1] - centre) + (here[0][1] - centre),
                              (above[1][1] - centre) + (below[1][1] - centre)};
    const SiftVector mixed = {(above[2][1] - above[0][1] - below[2][1] + below[0][1]) / 4,
                              (above[1][2] - above[1][0] - below[1][2] + below[1][0]) / 4,
                              (here[2][2] - here[2][0] - here[0][2] + here[0][0]) / 4};
    const float trace = curve.x + curve.y;
    const float determinant = curve.x * curve.y - mixed.s * mixed.s;
    if (trace * trace >= detector->most_edge * determinant || !sift_wins_ties(peak)) return;

    const SiftVector offset = sift_vertex(slope, curve, mixed);
    const float contrast =
        fabsf(centre + (slope.x * offset.x + slope.y * offset.y + slope.s * offset.s) / 2);
    if (contrast < detector->least_contrast) return;

    const float sigma = detector->sigma * sift_power_of_two(((float)peak->level + offset.s) /
                                                            (float)detector->levels);
    const SiftFit fit = {(int16_t)(offset.x * SIFT_FRACTION), (int16_t)(offset.y * SIFT_FRACTION),
                         (uint16_t)(sigma * SIFT_FRACTION),
                         (uint16_t)min_int((int)(contrast * SIFT_CONTRAST_FRACTION), UINT16_MAX)};
    if (!mask_allows(&detector->mask, sift_position(peak->x, fit.dx, scale),
                     sift_position(peak->y, fit.dy, scale)))
        return;
    /* Noise shrinks as a blob's scale grows, so contrast times scale ranks by signal to noise. */
    const Candidate candidate = {(uint16_t)peak->x, (uint16_t)peak->y,
                                 (uint16_t)(peak->octave * SIFT_MAX_LEVELS + peak->level - 1),
                                 candidate_score(contrast * sigma * scale, 2, 16)};
    detector->fits[list_candidate(&detector->lists, candidate)] = fit;
}
