/* Typed views of a message. A list's count is clamped, so they never reach outside its slot. */
#include "message.h"

/* A message is a header and then items: pixels, or the entries of a list. */
static const struct {
    size_t header_bytes, item_bytes;
} shapes[] = {
    [SACCADE_GREY8] = {0, sizeof(uint8_t)},
    [SACCADE_GREY16] = {0, sizeof(uint16_t)},
    [SACCADE_RGB8] = {0, sizeof(uint8_t[3])},
    [SACCADE_DISPARITY] = {0, sizeof(float)},
    [SACCADE_DEPTH] = {0, sizeof(float)},
    [SACCADE_DEPTH16] = {0, sizeof(uint16_t)},
    [SACCADE_CONFIDENCE] = {0, sizeof(uint8_t)},
    [SACCADE_POINTS] = {0, sizeof(SaccadePoint)},
    [SACCADE_ORB] = {sizeof(SaccadeFeatures), sizeof(SaccadeKeypoint) + SACCADE_ORB_BYTES},
    [SACCADE_SIFT] = {sizeof(SaccadeFeatures), sizeof(SaccadeKeypoint) + SACCADE_SIFT_BYTES},
    [SACCADE_MATCHES] = {sizeof(SaccadeMatches), sizeof(SaccadeMatch)},
    [SACCADE_STATUS] = {sizeof(SaccadeStatus), sizeof(SaccadeStage)},
};

bool saccade_layout_fits(const SaccadeLayout *layout, uint64_t bytes)
{
    if (layout->format == SACCADE_NONE || layout->format >= sizeof shapes / sizeof shapes[0])
        return false;
    const size_t header = shapes[layout->format].header_bytes;
    const uint64_t items =
        header ? layout->capacity : (uint64_t)layout->camera.width * layout->camera.height;
    return bytes >= header && (bytes - header) / shapes[layout->format].item_bytes >= items;
}

static size_t clamp_count(uint32_t count, const SaccadeMessage *message)
{
    return count < message->layout->capacity ? count : message->layout->capacity;
}

const float *saccade_depth(const SaccadeMessage *message)
{
    return message->layout->format == SACCADE_DEPTH ? message->data : NULL;
}

SaccadeImage saccade_image(const SaccadeMessage *message)
{
    const SaccadeLayout *layout = message->layout;
    if (shapes[layout->format].header_bytes) return (SaccadeImage){0};
    return (SaccadeImage){message->data, layout->camera.width, layout->camera.height,
                          shapes[layout->format].item_bytes};
}

SaccadeFeatureList saccade_features(const SaccadeMessage *message)
{
    const SaccadeLayout *layout = message->layout;
    if (layout->format != SACCADE_ORB && layout->format != SACCADE_SIFT)
        return (SaccadeFeatureList){0};
    const SaccadeFeatures *header = message->data;
    const SaccadeKeypoint *keypoints = (const SaccadeKeypoint *)(header + 1);
    return (SaccadeFeatureList){keypoints, (const uint8_t *)(keypoints + layout->capacity),
                                clamp_count(header->count, message),
                                shapes[layout->format].item_bytes - sizeof *keypoints};
}

SaccadeMatchList saccade_matches(const SaccadeMessage *message)
{
    if (message->layout->format != SACCADE_MATCHES) return (SaccadeMatchList){0};
    const SaccadeMatches *header = message->data;
    return (SaccadeMatchList){header, (const SaccadeMatch *)(header + 1),
                              clamp_count(header->count, message)};
}

SaccadeStageList saccade_stages(const SaccadeMessage *message)
{
    if (message->layout->format != SACCADE_STATUS) return (SaccadeStageList){0};
    const SaccadeStatus *header = message->data;
    return (SaccadeStageList){header, (const SaccadeStage *)(header + 1),
                              clamp_count(header->count, message)};
}
