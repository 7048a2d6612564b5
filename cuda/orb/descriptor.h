/* A feature's direction and descriptor, from the patch around it in its own level.
 *
 *   direction    towards the centroid of brightness within 16 pixels
 *   smoothing    a Gaussian of sigma 2 over 7 pixels: across, rounded to 8 bits, then down
 *   descriptor   the pattern is turned to the direction and moved to the sub-pixel position, and
 *                each of its points takes the nearest smoothed pixel
 *
 * The scale, the smoothing and the order of the bits are those of OpenCV's ORB, so its pattern
 * gives descriptors that match its own. */
#pragma once

#include "cuda/features/angle.h"
#include "cuda/orb/corners.h"

EXTERN_C_BEGIN

enum {
    SMOOTH_TAPS = 7,
    SMOOTH_ONE = 256,
    PATCH_SIDE = 2 * ORB_BORDER + 1,
    SMOOTHED_SIDE = 2 * ORB_PATTERN_REACH + 1,
    NOMINAL_DIAMETER = 31,
    POINT_BITS = 2,
    TURN_BITS = 14,
    PLACE_BITS = POINT_BITS + TURN_BITS,
};

/* 0 outside the taps. They add up to SMOOTH_ONE. */
ELEMENT_FN int smooth_tap(int tap)
{
    const int distance = abs_int(tap - SMOOTH_TAPS / 2);
    return distance == 0 ? 54 : distance == 1 ? 49 : distance == 2 ? 34 : distance == 3 ? 18 : 0;
}

/* A pixel's weight in the moment along one axis. The disc has a soft edge, which turns smoothly. */
ELEMENT_FN int8_t moment_weight(int along, int across)
{
    return (int8_t)(along * clamp_int(256 - along * along - across * across, 0, 128) / 16);
}

typedef struct Corner {
    Candidate candidate;
    Offset offset;
} Corner;

ELEMENT_FN Corner chosen_corner(const OrbPlan *plan, uint32_t feature)
{
    const uint32_t index = plan->lists.chosen[feature];
    const Corner corner = {plan->lists.candidates[index], plan->offsets[index]};
    return corner;
}

/* Takes a point of the pattern to a smoothed pixel, counted from the top left of the patch. */
typedef struct Placement {
    int16_t cos, sin;
    int x, y;
} Placement;

ELEMENT_FN int placed_centre(int offset)
{
    return (ORB_PATTERN_REACH << PLACE_BITS) + (1 << PLACE_BITS) / 2 +
           offset * (1 << (PLACE_BITS - OFFSET_BITS));
}

ELEMENT_FN Placement placement_for(float angle, Offset offset)
{
    const Direction direction = direction_of(angle);
    const Placement placement = {(int16_t)(direction.cos * (1 << TURN_BITS)),
                                 (int16_t)(direction.sin * (1 << TURN_BITS)),
                                 placed_centre(offset.x), placed_centre(offset.y)};
    return placement;
}

ELEMENT_FN SaccadeKeypoint keypoint_for(const OrbPlan *plan, Corner chosen, float angle)
{
    const Candidate corner = chosen.candidate;
    const OrbLevel *level = &plan->levels[corner.level];
    const SaccadeKeypoint keypoint = {full_size_coordinate(level, corner.x, chosen.offset.x),
                                      full_size_coordinate(level, corner.y, chosen.offset.y),
                                      NOMINAL_DIAMETER * level->scale,
                                      angle,
                                      (float)corner.score * (SCORE_OCTAVES / 65536.0F),
                                      corner.level,
                                      {0, 0}};
    return keypoint;
}

bool orb_prepare_descriptors_cpu(Orb *orb, Error *err);
bool orb_describe_cpu(Orb *orb, const Features *features, Error *err);
/* After a run: a feature's keypoint, and the smoothed brightness at some points, which
 * have POINT_BITS of fraction. The program that learns the pattern uses this too. */
SaccadeKeypoint orb_sample_cpu(const Orb *orb, uint32_t feature, const OrbPoint *points, int count,
                               uint16_t *samples);

bool orb_prepare_descriptors_cuda(Orb *orb, Error *err);
bool orb_describe_cuda(Orb *orb, const Features *features, Error *err);

EXTERN_C_END
