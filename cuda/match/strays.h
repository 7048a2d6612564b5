/* Between two frames, nearby points move alike. A match that moves like hardly any other is a
 * stray: nearly always a jump to a lookalike, which no test of the descriptors can tell.
 *
 * Extractors list features from the top of the image down, so those that are near in the list lie
 * in a strip across it. No model is assumed, so any lens will do, and objects may move. */
#pragma once

#include "cuda/match/rules.h"

enum {
    STRAY_REACH = 64,       /* features before and after its own that a match is compared with */
    STRAY_COMPANIONS = 3,   /* it needs this many that move like it, */
    STRAY_CROWD_EACH = 8,   /* but where few are matched, only one for every so many */
    STRAY_TOLERANCE_PX = 8, /* two shifts are alike within this, plus half the length */
};

/* From a feature to its partner; NaN if it has none. */
typedef struct __attribute__((aligned(8))) Shift {
    float x, y;
} Shift;

ELEMENT_FN Shift shift_of(const Features *first, int index, const Features *second,
                          Neighbour partner)
{
    Shift shift = {unknown_float(), unknown_float()};
    if (partner == NO_NEIGHBOUR) return shift;
    shift.x = second->keypoints[neighbour_index(partner)].x - first->keypoints[index].x;
    shift.y = second->keypoints[neighbour_index(partner)].y - first->keypoints[index].y;
    return shift;
}

/* `own` is a match's shift, in a list that goes on for STRAY_REACH on each side. */
ELEMENT_FN bool is_stray(const Shift *own)
{
    const float tolerance = STRAY_TOLERANCE_PX + sqrtf(own->x * own->x + own->y * own->y) / 2;
    int others = -1; /* the loop counts the match itself too */
    int alike = -1;
    for (int i = -STRAY_REACH; i <= STRAY_REACH; i++) {
        const float x = own[i].x - own->x;
        const float y = own[i].y - own->y;
        others += !isnan(x);
        alike += x * x + y * y <= tolerance * tolerance;
    }
    return alike < min_int(STRAY_COMPANIONS, others / STRAY_CROWD_EACH);
}
