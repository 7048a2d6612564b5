/* Keeps branches that drop frames on their own from drifting apart.
 *
 * Among connected stages, the slowest announces each frame that it takes. The others never drop
 * those frames in favour of newer ones, so joins and readers find them in every branch. Between
 * those, a faster stage takes whatever is newest, and so keeps its own rate.
 *
 * That fails where the slowest stage lies deep in its branch, so that the others have dropped a
 * frame by the time it takes it, and where it lies after a join that gets no frames. Whenever two
 * of its turns pass without a choice, the source therefore chooses the frame that it has just
 * captured. */
#pragma once

#include "pipeline/publish/publisher.h"

#include <stdatomic.h>
#include <stdbool.h>

enum { REMEMBERED_DROPS = 256 };

typedef struct Pace {
    _Atomic(const _Atomic int64_t *) slowest; /* that stage's mean time for a frame */
    /* Two rings of frames, each known by its source_ns. */
    _Atomic int64_t chosen_ns[MAX_KEPT_FRAMES], dropped_ns[REMEMBERED_DROPS];
    atomic_uint choice_count, drop_count;
    _Atomic int64_t last_choice_ns; /* by the clock */
    int64_t tolerance_ns;           /* the skew allowed between the group's cameras */
} Pace;

void pace_init(Pace *pace);
/* A stage is known by the place where it keeps its mean time. */
void pace_report(Pace *pace, _Atomic int64_t *mean_ns, int64_t latest_ns);
/* Every stage announces the frames that it takes, and a source also offers them. */
void pace_announce(Pace *pace, const _Atomic int64_t *mean_ns, int64_t source_ns);
void pace_offer(Pace *pace, int64_t source_ns);
void pace_note_drop(Pace *pace, int64_t source_ns);

bool pace_chose(const Pace *pace, int64_t source_ns);
void pace_choices(const Pace *pace, int64_t chosen_ns[MAX_KEPT_FRAMES]);
