/* Keeps branches that drop frames on their own from drifting apart.
 *
 * Among connected stages, the slowest announces each frame that it takes. The others never drop
 * those frames in favour of newer ones, so joins and readers find them in every branch. Between
 * those, a faster stage takes whatever is newest, and so keeps its own rate. */
#pragma once

#include "pipeline/publish/publisher.h"

#include <stdatomic.h>
#include <stdbool.h>

typedef struct Pace {
    _Atomic(const _Atomic int64_t *) slowest; /* that stage's mean time for a frame */
    _Atomic int64_t chosen_ns[MAX_KEPT_FRAMES];
    atomic_uint choice_count;
    int64_t tolerance_ns; /* the skew allowed between the group's cameras */
} Pace;

void pace_init(Pace *pace);
/* A stage is known by the place where it keeps its mean time. */
void pace_report(Pace *pace, _Atomic int64_t *mean_ns, int64_t latest_ns);
void pace_announce(Pace *pace, const _Atomic int64_t *mean_ns, int64_t source_ns);

bool pace_chose(const Pace *pace, int64_t source_ns);
void pace_choices(const Pace *pace, int64_t chosen_ns[MAX_KEPT_FRAMES]);
