/* Chooses which of a detector's candidates become features.
 *
 * The image is cut into 32 regions. Each region that has candidates is promised an equal part of
 * spread * max_chosen, and fills it with its strongest, so a dim half of the image gets its share.
 * The other places go to the strongest that remain, wherever they are. Equal scores are told apart
 * by a hash of the position, which thins a regular pattern evenly.
 *
 * The result depends on the set of candidates and not on their order in the list, so a kernel may
 * append with atomics. For that, the list must never overflow: give it room for the most that the
 * detector can find. Memory that is not reached costs no time. */
#pragma once

#include "cuda/element.h"
#include "cuda/stream.h"

EXTERN_C_BEGIN

enum { SELECTION_MAX_LEVELS = 64, SELECTION_SCALE_ONE = 1 << 16 };

typedef struct __attribute__((aligned(8))) Candidate {
    uint16_t x, y;  /* in its level's own pixels, below 16384 */
    uint16_t level; /* two candidates with the same x, y and level must be interchangeable */
    uint16_t score; /* larger is stronger. Use the whole range: regions look at the top 8 bits */
} Candidate;

#define SELECTION_DEFAULT_SPREAD 0.6

typedef struct SelectionSettings {
    int width, height; /* of the full-size image */
    /* Full-size pixels per pixel of each level, times SELECTION_SCALE_ONE. */
    uint32_t scale[SELECTION_MAX_LEVELS];
    size_t max_candidates;
    int max_chosen;
    float spread; /* 0 takes the strongest; 1 gives every region the same */
    /* First shifts each level's scores so that every level has an equal part of the strongest. For
     * up to 32 levels, whose scores span no more than half the range. */
    bool balance_levels;
} SelectionSettings;

/* All of these are on the device. */
typedef struct SelectionLists {
    Candidate *candidates;     /* [max_candidates], for the detector to fill */
    uint32_t *candidate_count; /* 0 after create and after each run */
    uint32_t *chosen;          /* [max_chosen] indices into candidates, from the top row down */
    uint32_t *chosen_count;
} SelectionLists;

typedef struct Selection Selection;

typedef struct SelectionKernels {
    Selection *(*create)(Stream *stream, const SelectionSettings *settings, SelectionLists *lists,
                         Error *err);
    bool (*run)(Selection *selection, Error *err);
} SelectionKernels;

/* Adds to the list, from any number of a kernel's threads or from one CPU thread. Returns where. */
ELEMENT_FN uint32_t list_candidate(const SelectionLists *lists, Candidate candidate)
{
#ifdef __CUDA_ARCH__
    const uint32_t index = atomicAdd(lists->candidate_count, 1);
#else
    const uint32_t index = (*lists->candidate_count)++;
#endif
    lists->candidates[index] = candidate;
    return index;
}

/* A score for a positive strength: its logarithm, spread over the `octaves` (a power of two, up to
 * 128) doublings that start at `weakest`. */
ELEMENT_FN uint16_t candidate_score(float strength, float weakest, int octaves)
{
    const int above = (int)float_bits(strength) - (int)float_bits(weakest);
    return (uint16_t)clamp_int(above / (128 * octaves), 0, UINT16_MAX);
}

EXTERN_C_END
