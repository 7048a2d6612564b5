#include "pipeline/stage.h"

#include "pipeline/config/config.h"

bool stage_has_key(const StageSetup *setup, const char *key)
{
    return setting_find(setup->written, key) != NULL;
}

Image buffer_image(Buffer buffer)
{
    return buffer.data ? payload_image(buffer.data, buffer.layout) : (Image){0};
}

Features buffer_features(Buffer buffer)
{
    if (!buffer.data) return (Features){0};
    return features_view(buffer.data, buffer.layout->format, (int)buffer.layout->capacity);
}

Matches buffer_matches(Buffer buffer)
{
    return buffer.data ? matches_view(buffer.data, (int)buffer.layout->capacity) : (Matches){0};
}
