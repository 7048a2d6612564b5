#include "base/payload.h"

#include <saccade/status.h>

static int descriptor_bytes(SaccadeFormat format)
{
    return format == SACCADE_ORB ? SACCADE_ORB_BYTES : SACCADE_SIFT_BYTES;
}

size_t features_bytes(SaccadeFormat format, int capacity)
{
    const size_t each = sizeof(SaccadeKeypoint) + (size_t)descriptor_bytes(format);
    return sizeof(SaccadeFeatures) + (size_t)capacity * each;
}

Features features_view(void *block, SaccadeFormat format, int capacity)
{
    SaccadeFeatures *header = block;
    SaccadeKeypoint *keypoints = (SaccadeKeypoint *)(header + 1);
    return (Features){header, keypoints, (uint8_t *)(keypoints + capacity), capacity,
                      descriptor_bytes(format)};
}

size_t matches_bytes(int capacity)
{
    return sizeof(SaccadeMatches) + (size_t)capacity * sizeof(SaccadeMatch);
}

Matches matches_view(void *block, int capacity)
{
    SaccadeMatches *header = block;
    return (Matches){header, (SaccadeMatch *)(header + 1), capacity};
}

Image payload_image(void *block, const SaccadeLayout *layout)
{
    Image image =
        image_describe((int)layout->camera.width, (int)layout->camera.height, layout->format);
    image.data = block;
    return image;
}

size_t payload_bytes(const SaccadeLayout *layout)
{
    const Image image = payload_image(NULL, layout);
    switch (layout->format) {
    case SACCADE_ORB:
    case SACCADE_SIFT: return features_bytes(layout->format, (int)layout->capacity);
    case SACCADE_MATCHES: return matches_bytes((int)layout->capacity);
    case SACCADE_STATUS: return sizeof(SaccadeStatus) + layout->capacity * sizeof(SaccadeStage);
    default: return image_bytes(&image);
    }
}
