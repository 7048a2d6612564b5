#include "pipeline/stages/match_reference.h"

#include "base/limits.h"
#include "cuda/match/matcher.h"
#include "drivers/image_file.h"
#include "pipeline/stages/extractor.h"

#include <string.h>

/* An image file may be twice as long, to hold two eyes. */
static bool check_size(const Image *image, const char *path, Error *err)
{
    return (image->width <= MAX_IMAGE_SIDE && image->height <= MAX_IMAGE_SIDE) ||
           error_input(err, "%s: the reference is %dx%d; shrink it to at most %d pixels a side",
                       path, image->width, image->height, MAX_IMAGE_SIDE);
}

static bool load_image(Image *image, const char *path, Arena *arena, Error *err)
{
    Image loaded = {0};
    const bool ok =
        image_file_load_grey(&loaded, path, err) && check_size(&loaded, path, err) &&
        arena_alloc_image(arena, image, loaded.width, loaded.height, SACCADE_GREY8, err);
    for (int y = 0; ok && y < loaded.height; y++)
        memcpy(IMAGE_ROW(char, *image, y), IMAGE_ROW(char, loaded, y), (size_t)loaded.width);
    image_free(&loaded);
    return ok;
}

static bool copy_keys(const Key *table, const StageSetup *live, StageSetup *copy, Error *err)
{
    if (!keys_set_defaults(table, copy->self, copy->arena, err)) return false;
    for (const Setting *setting = live->written; setting; setting = setting->next) {
        const Key *key = key_find(table, setting->name);
        if (!key || strcmp(key->name, "mask") == 0) continue;
        if (!key_set(key, setting, copy->self, copy->arena, err)) return false;
    }
    return true;
}

bool reference_plan(Reference *reference, const char *path, const StageSetup *live, Arena *arena,
                    Error *err)
{
    const StageType *type = live->type;
    StageSetup *extractor = &reference->extractor;
    if (type->process != extractor_process)
        return error_input(err, "with a reference, `input` must come straight from an orb or sift "
                                "stage, whose keys say how to find its features");
    if (!load_image(&reference->image, path, arena, err)) return false;
    reference->path = path;
    reference->image_port.layout =
        (SaccadeLayout){.format = SACCADE_GREY8,
                        .camera = {.width = (uint32_t)reference->image.width,
                                   .height = (uint32_t)reference->image.height}};
    *extractor = (StageSetup){.name = live->name,
                              .type = type,
                              .self = arena_alloc(arena, type->size, err),
                              .inputs = {&reference->image_port},
                              .outputs = {{.used = true, .stage = extractor}},
                              .arena = arena,
                              .written = live->written};
    if (!extractor->self || !copy_keys(type->keys, live, extractor, err) ||
        !copy_keys(type->shared_keys, live, extractor, err))
        return false;
    return type->plan(extractor->self, extractor, err) || error_prefix(err, "%s", path);
}

static bool run_extractor(Reference *reference, Stream *stream, Error *err)
{
    StageSetup *extractor = &reference->extractor;
    Image image;
    if (!stream_alloc_image(stream, &image, reference->image.width, reference->image.height,
                            SACCADE_GREY8, err))
        return false;
    Work work = {.inputs = {{image.data, &reference->image_port.layout}},
                 .outputs = {{reference->features.header, &extractor->outputs[0].layout}}};
    SaccadeFeatures found = {0};
    const bool ok = stream_copy_image(stream, &image, &reference->image, err) &&
                    extractor->type->open(extractor->self, extractor, stream, err) &&
                    extractor_process(extractor->self, &work, err) &&
                    stream_copy(stream, &found, reference->features.header, sizeof found, err) &&
                    stream_wait(stream, err);
    return ok && (found.count > 0 ||
                  error_input(err,
                              "%s: this reference has no features, so nothing could match it; use "
                              "a larger picture, or one with more detail",
                              reference->path));
}

bool reference_extract(Reference *reference, Stream *stream, Error *err)
{
    const SaccadeLayout *layout = &reference->extractor.outputs[0].layout;
    Stream scratch = {0};
    const bool ok =
        features_alloc(stream, &reference->features, layout->format, (int)layout->capacity, err) &&
        stream_wait(stream, err) && stream_open(&scratch, stream->device, 0, WAIT_SLEEP, err) &&
        run_extractor(reference, &scratch, err);
    stream_close(&scratch);
    return ok;
}
