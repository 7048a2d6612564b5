/* What makes a pair of features a match, for the kernels and their twin.
 *
 * A cost is a whole number: the bits that differ for ORB, the squared distance for SIFT. */
#pragma once

#include "cuda/element.h"
#include "cuda/match/match.h"

#include <math.h>

/* A cost above an index, so that the smallest is the nearest, and the first among equals. */
typedef unsigned long long Neighbour;

#define NO_COST UINT32_MAX
#define NO_NEIGHBOUR (~(Neighbour)0)

ELEMENT_FN Neighbour neighbour(uint32_t cost, int index)
{
    return (Neighbour)cost << 32 | (uint32_t)index;
}
ELEMENT_FN uint32_t neighbour_cost(Neighbour found) { return (uint32_t)(found >> 32); }
ELEMENT_FN int neighbour_index(Neighbour found) { return (int)(uint32_t)found; }

typedef struct BestTwo {
    Neighbour best;
    uint32_t second_cost;
} BestTwo;

ELEMENT_FN void best_two_add(BestTwo *two, Neighbour found)
{
    const uint32_t loser = neighbour_cost(found < two->best ? two->best : found);
    if (found < two->best) two->best = found;
    if (loser < two->second_cost) two->second_cost = loser;
}

ELEMENT_FN int features_count(const Features *features)
{
    const uint32_t count = features->header->count;
    return count < (uint32_t)features->capacity ? (int)count : features->capacity;
}

/* Every scope is a rectangle in the second image, so one test serves them all. */
typedef struct Window {
    float normal_x, normal_y; /* the unit vector across it */
    float across, along;      /* minus its centre, on that vector and at right angles to it */
} Window;

/* Half its sides, which are the same for all features. */
typedef struct Reach {
    float across, along;
} Reach;

/* Noise gives the farthest points a disparity just below zero. */
#define LEAST_DISPARITY (-1.0F)

ELEMENT_FN bool in_window(Window window, Reach reach, float x, float y)
{
    const float across = fmaf(window.normal_x, x, fmaf(window.normal_y, y, window.across));
    const float along = fmaf(window.normal_y, x, fmaf(-window.normal_x, y, window.along));
    return (fabsf(across) <= reach.across) & (fabsf(along) <= reach.along);
}

ELEMENT_FN bool has_windows(const MatchRules *rules)
{
    return rules->scope == MATCH_ALONG_ROWS ||
           (rules->scope == MATCH_UNDER_MODEL && rules->guide->model_kind != SACCADE_MODEL_NONE);
}

ELEMENT_FN Reach window_reach(const MatchRules *rules)
{
    Reach reach = {INFINITY, INFINITY};
    if (rules->scope == MATCH_ALONG_ROWS) {
        reach.across = rules->rig.row_tolerance;
        reach.along = (rules->rig.max_disparity - LEAST_DISPARITY) / 2;
    } else if (has_windows(rules)) {
        reach.across = rules->guide->max_error;
        if (rules->guide->model_kind == SACCADE_MODEL_HOMOGRAPHY) reach.along = reach.across;
    }
    return reach;
}

ELEMENT_FN Window window_around(float x, float y)
{
    const Window window = {0, 1, -y, -x};
    return window;
}

ELEMENT_FN float model_row_times(const double *row, float x, float y)
{
    return (float)row[0] * x + (float)row[1] * y + (float)row[2];
}

/* Where the partner of the first image's point (x, y) may lie. */
ELEMENT_FN Window window_of(const MatchRules *rules, float x, float y)
{
    if (!has_windows(rules)) return window_around(x, y);
    if (rules->scope == MATCH_ALONG_ROWS)
        return window_around(x - (rules->rig.max_disparity + LEAST_DISPARITY) / 2, y);
    const float a = model_row_times(rules->guide->model, x, y);
    const float b = model_row_times(rules->guide->model + 3, x, y);
    const float c = model_row_times(rules->guide->model + 6, x, y);
    /* At the epipole or on the horizon this divides by zero, and nothing is in the window. */
    if (rules->guide->model_kind == SACCADE_MODEL_HOMOGRAPHY) return window_around(a / c, b / c);
    const float length = sqrtf(a * a + b * b);
    const Window line = {a / length, b / length, c / length, 0};
    return line;
}

ELEMENT_FN float distance_of_cost(uint32_t cost, int descriptor_bytes)
{
    return descriptor_bytes == SACCADE_ORB_BYTES ? (float)cost : sqrtf((float)cost);
}

/* The ratio test lets anything pass that has few rivals or none. Such a match must instead be
 * nearer than unrelated descriptors usually come: of 256 bits, and of a length of 512. */
enum { CONVINCING_ORB_DISTANCE = 64, CONVINCING_SIFT_DISTANCE = 300 };

ELEMENT_FN bool is_distinct(const MatchRules *rules, BestTwo two, int descriptor_bytes)
{
    if (two.best == NO_NEIGHBOUR) return false;
    const float distance = distance_of_cost(neighbour_cost(two.best), descriptor_bytes);
    const bool tests_ratio = rules->ratio < 1;
    const bool alone = two.second_cost == NO_COST;
    if (tests_ratio && !alone &&
        distance >= rules->ratio * distance_of_cost(two.second_cost, descriptor_bytes))
        return false;
    if (rules->max_distance > 0) return distance <= rules->max_distance;
    if (!has_windows(rules) && !(tests_ratio && alone)) return true;
    return distance <= (float)(descriptor_bytes == SACCADE_ORB_BYTES ? CONVINCING_ORB_DISTANCE
                                                                     : CONVINCING_SIFT_DISTANCE);
}

/* `columns` holds the nearest in the first set to each of the second. */
ELEMENT_FN bool is_match(const MatchRules *rules, int row, BestTwo two, const Neighbour *columns,
                         int descriptor_bytes)
{
    return is_distinct(rules, two, descriptor_bytes) &&
           (!rules->cross_check || neighbour_index(columns[neighbour_index(two.best)]) == row);
}

/* Along the left eye's ray. A point with no disparity is beyond range: z is +Inf. */
ELEMENT_FN void triangulate(const MatchRig *rig, SaccadeMatch *match)
{
    const float disparity = match->x1 - match->x2;
    match->point[2] = INFINITY;
    if (disparity <= 0) return;
    const float z = rig->fx * rig->baseline / disparity;
    match->point[0] = (match->x1 - rig->cx) * z / rig->fx;
    match->point[1] = (match->y1 - rig->cy) * z / rig->fy;
    match->point[2] = z;
}

ELEMENT_FN SaccadeMatch make_match(const MatchRules *rules, const Features *first, int index,
                                   const Features *second, Neighbour partner)
{
    const SaccadeKeypoint *from = &first->keypoints[index];
    const SaccadeKeypoint *to = &second->keypoints[neighbour_index(partner)];
    SaccadeMatch match;
    memset(&match, 0, sizeof match);
    match.index1 = (uint32_t)index;
    match.index2 = (uint32_t)neighbour_index(partner);
    match.x1 = from->x;
    match.y1 = from->y;
    match.x2 = to->x;
    match.y2 = to->y;
    match.distance = distance_of_cost(neighbour_cost(partner), first->descriptor_bytes);
    match.point[0] = match.point[1] = match.point[2] = unknown_float();
    if (rules->scope == MATCH_ALONG_ROWS && rules->rig.baseline > 0)
        triangulate(&rules->rig, &match);
    return match;
}

ELEMENT_FN SaccadeMatches make_matches_header(int count)
{
    SaccadeMatches header;
    memset(&header, 0, sizeof header);
    header.count = (uint32_t)count;
    header.vertical_offset = unknown_float();
    return header;
}
