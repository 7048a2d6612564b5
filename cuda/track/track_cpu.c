#include "cuda/match/rules.h"
#include "cuda/track/labels.h"

static bool run(Track *track, const Matches *matches, const Features *previous,
                const Features *current, Error *err)
{
    (void)err;
    const TrackStep step = track_advance(track);
    for (uint32_t i = 0; i < matches->header->count; i++) {
        SaccadeMatch *match = &matches->entries[i];
        const TrackId id = label_match(&step, matches->header, match);
        if (id < step.current[match->index2]) step.current[match->index2] = id;
    }
    for (int i = 0; i < current->capacity; i++) step.to_clear[i] = NO_TRACK;

    const size_t count = (size_t)features_count(current);
    *previous->header = *current->header;
    memcpy(previous->keypoints, current->keypoints, count * sizeof(SaccadeKeypoint));
    memcpy(previous->descriptors, current->descriptors, count * (size_t)current->descriptor_bytes);
    return true;
}

const TrackKernels track_cpu = {track_create, run};
