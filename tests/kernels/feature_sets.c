#include "feature_sets.h"

#include "base/random.h"

#include <string.h>

static SaccadeFormat format_of(const Features *features)
{
    return features->descriptor_bytes == SACCADE_ORB_BYTES ? SACCADE_ORB : SACCADE_SIFT;
}

Features random_features(Rig *rig, SaccadeFormat format, int count, int capacity, uint64_t *random)
{
    void *block = NULL;
    assert_ok(block = stream_alloc_host(&rig->stream, features_bytes(format, capacity), &err));
    const Features features = features_view(block, format, capacity);
    features.header->count = (uint32_t)count;
    for (int i = 0; i < capacity; i++) {
        features.keypoints[i].x = (float)random_between(random, 0, 1279);
        features.keypoints[i].y = (float)random_between(random, 0, 719);
    }
    /* SIFT's bytes are mostly small, and make a vector about 512 long. */
    for (int i = 0; i < capacity * features.descriptor_bytes; i++) {
        const int byte = random_below(random, 256);
        features.descriptors[i] = (uint8_t)(format == SACCADE_ORB ? byte : byte * byte / 640);
    }
    return features;
}

void plant_partner(const Features *second, int to, const Features *first, int from, double x,
                   double y, int changes, uint64_t *random)
{
    const size_t bytes = (size_t)first->descriptor_bytes;
    uint8_t *descriptor = second->descriptors + (size_t)to * bytes;
    memmove(descriptor, first->descriptors + (size_t)from * bytes, bytes);
    for (int i = 0; i < changes; i++)
        descriptor[random_below(random, (int)bytes)] ^= (uint8_t)(1 << random_below(random, 6));
    second->keypoints[to] = (SaccadeKeypoint){.x = (float)x, .y = (float)y};
}

Features features_on_device(Rig *rig, const Features *host)
{
    const SaccadeFormat format = format_of(host);
    return features_view(rig_input(rig, host->header, features_bytes(format, host->capacity)),
                         format, host->capacity);
}

Features features_output(Rig *rig, SaccadeFormat format, int capacity)
{
    return features_view(rig_output(rig, "features", features_bytes(format, capacity)), format,
                         capacity);
}

Matches matches_output(Rig *rig, int capacity)
{
    return matches_view(rig_output(rig, "matches", matches_bytes(capacity)), capacity);
}

Matches read_matches(Rig *rig, const Matches *output)
{
    return matches_view(rig_read(rig, output->header), output->capacity);
}
