/* A track's id is the step at which it started, above the index of its first feature. So new ids
 * need no counter, and an id tells its age. */
#pragma once

#include "base/limits.h"
#include "cuda/element.h"
#include "cuda/track/track.h"

typedef unsigned long long TrackId;

#define NO_TRACK (~(TrackId)0)

/* The track of each feature, in three arrays that take turns, so that one pass does a step. */
typedef struct TrackStep {
    TrackId number;
    TrackId *previous, *current, *to_clear;
} TrackStep;

struct Track {
    Stream *stream;
    TrackStep step;
};

static inline Track *track_create(Stream *stream, int capacity, Error *err)
{
    const size_t each = (size_t)capacity;
    Track *track = (Track *)stream_alloc_host(stream, sizeof *track, err);
    TrackId *ids = (TrackId *)stream_alloc(stream, 3 * each * sizeof *ids, err);
    if (!track || !ids || !stream_fill(stream, ids, 0xff, 3 * each * sizeof *ids, err)) return NULL;
    const Track created = {stream, {0, ids, ids + each, ids + 2 * each}};
    *track = created;
    return track;
}

static inline TrackStep track_advance(Track *track)
{
    const TrackStep last = track->step;
    const TrackStep next = {last.number + 1, last.current, last.to_clear, last.previous};
    return track->step = next;
}

/* Returns the track that the match's second feature may inherit. */
ELEMENT_FN TrackId label_match(const TrackStep *step, const SaccadeMatches *header,
                               SaccadeMatch *match)
{
    TrackId id = step->previous[match->index1];
    if (id == NO_TRACK) id = step->number * MAX_FEATURES + match->index1;
    match->track = id;
    match->age = (uint32_t)(step->number - id / MAX_FEATURES + 1);
    return match->inlier || header->model_kind == SACCADE_MODEL_NONE ? id : NO_TRACK;
}
