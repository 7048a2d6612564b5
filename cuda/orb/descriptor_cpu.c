#include "cuda/orb/descriptor.h"

/* A patch is one flat array, so that each pass over it is one loop of whole vectors. */
enum { PITCH = 48, PATCH_PIXELS = PATCH_SIDE * PITCH };

typedef struct MomentWeights {
    int16_t x[PATCH_PIXELS], y[PATCH_PIXELS];
} MomentWeights;

bool orb_prepare_descriptors_cpu(Orb *orb, Error *err)
{
    MomentWeights *weights = stream_alloc_host(orb->stream, sizeof *weights, err);
    if (!weights) return false;
    for (int i = 0; i < PATCH_PIXELS; i++) {
        weights->x[i] = (int16_t)moment_weight(i % PITCH - ORB_BORDER, i / PITCH - ORB_BORDER);
        weights->y[i] = (int16_t)moment_weight(i / PITCH - ORB_BORDER, i % PITCH - ORB_BORDER);
    }
    orb->moment_weights = weights;
    return true;
}

ELEMENT_FN float patch_angle(const int16_t *patch, const MomentWeights *weights)
{
    int x = 0;
    int y = 0;
    for (int i = 0; i < PATCH_PIXELS; i++) {
        x += patch[i] * weights->x[i];
        y += patch[i] * weights->y[i];
    }
    return angle_of((float)x, (float)y);
}

ELEMENT_FN uint16_t smooth(const int16_t *first, ptrdiff_t stride)
{
    int sum = smooth_tap(SMOOTH_TAPS / 2) * first[SMOOTH_TAPS / 2 * stride];
    for (int tap = 0; tap < SMOOTH_TAPS / 2; tap++)
        sum += smooth_tap(tap) * (first[tap * stride] + first[(SMOOTH_TAPS - 1 - tap) * stride]);
    return (uint16_t)sum;
}

ELEMENT_FN void smooth_patch(uint16_t *smoothed, const int16_t *patch)
{
    int16_t across[PATCH_PIXELS];
    for (int i = 0; i < PATCH_PIXELS; i++)
        across[i] = (int16_t)((uint16_t)(smooth(patch + i, 1) + SMOOTH_ONE / 2) / SMOOTH_ONE);
    for (int i = 0; i < SMOOTHED_SIDE * PITCH; i++) smoothed[i] = smooth(across + i, PITCH);
}

ELEMENT_FN void load_patch(int16_t *patch, const Image *image, Candidate corner)
{
    uint8_t pixels[PATCH_PIXELS + PITCH] = {0};
    for (ptrdiff_t row = 0; row < PATCH_SIDE; row++)
        memcpy(pixels + row * PITCH,
               IMAGE_ROW(const uint8_t, *image, corner.y - ORB_BORDER + row) + corner.x -
                   ORB_BORDER,
               PATCH_SIDE);
    for (int i = 0; i < PATCH_PIXELS + PITCH; i++) patch[i] = pixels[i];
}

VECTORISED SaccadeKeypoint orb_sample_cpu(const Orb *orb, uint32_t feature, const OrbPoint *points,
                                          int count, uint16_t *samples)
{
    const OrbPlan *plan = &orb->plan;
    const Corner chosen = chosen_corner(plan, feature);
    int16_t patch[PATCH_PIXELS + PITCH];
    uint16_t smoothed[SMOOTHED_SIDE * PITCH];
    load_patch(patch, &plan->levels[chosen.candidate.level].image, chosen.candidate);
    smooth_patch(smoothed, patch);
    const float angle = patch_angle(patch, orb->moment_weights);

    const Placement place = placement_for(angle, chosen.offset);
    for (int i = 0; i < count; i++) { /* first where each sample is, which vectorises */
        const int x = (place.x + place.cos * points[i].x - place.sin * points[i].y) >> PLACE_BITS;
        const int y = (place.y + place.sin * points[i].x + place.cos * points[i].y) >> PLACE_BITS;
        samples[i] = (uint16_t)(y * PITCH + x);
    }
    for (int i = 0; i < count; i++) samples[i] = smoothed[samples[i]];
    return keypoint_for(plan, chosen, angle);
}

bool orb_describe_cpu(Orb *orb, const Features *features, Error *err)
{
    (void)err;
    const uint32_t count = *orb->plan.lists.chosen_count;
    *features->header = (SaccadeFeatures){.count = count};
    uint8_t *byte = features->descriptors;
    for (uint32_t feature = 0; feature < count; feature++) {
        uint16_t samples[2 * ORB_TESTS];
        features->keypoints[feature] =
            orb_sample_cpu(orb, feature, orb->plan.pattern->points, 2 * ORB_TESTS, samples);
        for (const uint16_t *pair = samples; pair < samples + COUNT_OF(samples); byte++) {
            int bits = 0;
            for (int bit = 0; bit < 8; bit++, pair += 2) bits |= (pair[0] < pair[1]) << bit;
            *byte = (uint8_t)bits;
        }
    }
    return true;
}
