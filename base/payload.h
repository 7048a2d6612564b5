/* Where the parts of a result lie in its one block of memory, on the device and in shared memory.
 */
#pragma once

#include "base/image.h"

EXTERN_C_BEGIN

typedef struct Features {
    SaccadeFeatures *header; /* the start of the block; the count stays on the device */
    SaccadeKeypoint *keypoints;
    uint8_t *descriptors; /* [capacity][descriptor_bytes], aligned to 32 bytes */
    int capacity, descriptor_bytes;
} Features;

typedef struct Matches {
    SaccadeMatches *header; /* the start of the block */
    SaccadeMatch *entries;
    int capacity;
} Matches;

/* `format` is SACCADE_ORB or SACCADE_SIFT. */
size_t features_bytes(SaccadeFormat format, int capacity);
Features features_view(void *block, SaccadeFormat format, int capacity);

size_t matches_bytes(int capacity);
Matches matches_view(void *block, int capacity);

/* The same for any result. Images have the smallest pitch. */
size_t payload_bytes(const SaccadeLayout *layout);
Image payload_image(void *block, const SaccadeLayout *layout);

EXTERN_C_END
