/* A keypoint's angles (Lowe, section 5): the peaks, within 80% of the highest, of a smoothed
 * histogram of gradient directions in a Gaussian window of 1.5 times its scale. Votes are whole
 * numbers, so the order in which they are added does not matter.
 *
 * Each angle makes a feature. A keypoint's further angles take only the places that are left when
 * every chosen keypoint has one, because another keypoint gives more correct matches. */
#pragma once

#include "cuda/sift/patch.h"

enum { ANGLE_BINS = 32 };
#define ANGLE_WINDOW 2.8F /* in samples, so the patch reaches 2.5 times as far */

/* The strongest first. The first is 0 where there is no peak; SIFT_NO_ANGLE ends the others. */
typedef struct __attribute__((aligned(16))) SiftAngles {
    float angle[SIFT_MAX_ORIENTATIONS];
} SiftAngles;
#define SIFT_NO_ANGLE (-1.0F)

/* A gradient's vote, shared between `bin` and the next. */
typedef struct SiftVote {
    int bin, first, second;
} SiftVote;

ELEMENT_FN SiftAngles sift_upright(void)
{
    const SiftAngles angles = {{0, SIFT_NO_ANGLE, SIFT_NO_ANGLE, SIFT_NO_ANGLE}};
    return angles;
}

ELEMENT_FN SiftPatch sift_angle_patch(const SiftPyramid *pyramid, SiftPoint point)
{
    const Direction upright = {1, 0};
    return sift_patch(pyramid, point, 1.5F / ANGLE_WINDOW, upright);
}

/* A patch's weights add up to less than 50, so its votes to less than 2^31. */
ELEMENT_FN SiftVote sift_vote(float right, float down, float weight)
{
    const float position = angle_of(right, down) * (ANGLE_BINS / ANGLE_TURN);
    const float strength = sqrtf(right * right + down * down) * weight;
    const int bin = (int)position;
    const float second = strength * (position - (float)bin);
    const SiftVote vote = {bin & (ANGLE_BINS - 1), (int)(strength - second), (int)second};
    return vote;
}

ELEMENT_FN float sift_smooth_votes(const int votes[ANGLE_BINS], int bin)
{
    const float binomial[9] = {1, 8, 28, 56, 70, 56, 28, 8, 1};
    float sum = 0;
    for (int i = 0; i < 9; i++) sum += binomial[i] * (float)votes[(bin + i - 4) & (ANGLE_BINS - 1)];
    return sum;
}

/* A peak's height, with its bin in the lowest bits; 0 unless it is a peak and its key is `below`.
 */
ELEMENT_FN int sift_peak_key(const float smooth[ANGLE_BINS], int bin, int below)
{
    const float height = smooth[bin];
    const bool is_peak = height > smooth[(bin - 1) & (ANGLE_BINS - 1)] &&
                         height >= smooth[(bin + 1) & (ANGLE_BINS - 1)];
    const int key = (int)(float_bits(height) & ~(ANGLE_BINS - 1U)) | bin;
    return is_peak && key < below ? key : 0;
}

/* The angle of the peak that comes `rank`th, from the parabola through it and its neighbours. */
ELEMENT_FN float sift_peak_angle(const float smooth[ANGLE_BINS], int rank, int key, int best_key)
{
    if (key == 0 || float_from_bits(key) < 0.8F * float_from_bits(best_key))
        return rank == 0 ? 0 : SIFT_NO_ANGLE;
    const int bin = key & (ANGLE_BINS - 1);
    const float rise = smooth[bin] - smooth[(bin - 1) & (ANGLE_BINS - 1)];
    const float fall = smooth[bin] - smooth[(bin + 1) & (ANGLE_BINS - 1)];
    float angle = ((float)bin + (rise - fall) / (2 * (rise + fall))) * (ANGLE_TURN / ANGLE_BINS);
    if (angle < 0) angle += ANGLE_TURN;
    return angle < ANGLE_TURN ? angle : 0;
}

ELEMENT_FN int sift_further_angles(const SiftAngles *angles)
{
    int count = 0;
    for (int rank = 1; rank < SIFT_MAX_ORIENTATIONS; rank++) count += angles->angle[rank] >= 0;
    return count;
}
