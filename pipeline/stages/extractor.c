#include "pipeline/stages/extractor.h"

#include "base/limits.h"
#include "cuda/features/selection.h"
#include "drivers/image_file.h"

/* The edge of a rectified picture makes corners that are not in the scene, and a coarse level sees
 * that edge from this many pixels away. */
enum { EDGE_MARGIN = 16 };

const Key extractor_keys[] = {
    KEY(Extractor, max_features, KEY_INT, "2000", "The most features to keep from a frame",
        .min = 1, .max = MAX_FEATURES),
    KEY(Extractor, spread, KEY_REAL, TEXT_OF(SELECTION_DEFAULT_SPREAD),
        "The part of max_features that is shared evenly over the image; the strongest take the "
        "rest",
        .min = 0, .max = 1),
    KEY_AT(Extractor, mask, mask_path, KEY_PATH, NULL,
           "An image of the input's size; no feature lies on a black pixel"),
    {0},
};

/* Zeroes the pixels of `to` that lie near a zero of `from`, along one row or column. */
static void widen_zeros(uint8_t *to, size_t to_stride, const uint8_t *from, size_t from_stride,
                        int length)
{
    int last_zero = -2 * EDGE_MARGIN - 1;
    for (int i = 0; i < length + EDGE_MARGIN; i++) {
        if (i < length && from[(size_t)i * from_stride] == 0) last_zero = i;
        if (i >= EDGE_MARGIN && i - last_zero <= 2 * EDGE_MARGIN)
            to[(size_t)(i - EDGE_MARGIN) * to_stride] = 0;
    }
}

static bool keep_away_from_edge(const Image *mask, const Image *valid, Error *err)
{
    Image across;
    if (!image_alloc(&across, valid->width, valid->height, SACCADE_GREY8, err)) return false;
    memset(across.data, UINT8_MAX, image_bytes(&across));
    for (int y = 0; y < valid->height; y++)
        widen_zeros(IMAGE_ROW(uint8_t, across, y), 1, IMAGE_ROW(const uint8_t, *valid, y), 1,
                    valid->width);
    for (int x = 0; x < valid->width; x++)
        widen_zeros((uint8_t *)mask->data + x, mask->pitch, (const uint8_t *)across.data + x,
                    across.pitch, valid->height);
    image_free(&across);
    return true;
}

/* Any sample above 0 allows its pixel, so a mask of ones works at any bit depth. Returns whether
 * any is allowed. */
static bool clear_black_pixels(const Image *mask, const ImageFile *file)
{
    static const uint8_t black[6];
    const size_t pixel_bytes = (size_t)raw_plane(&file->image, 0).unit_bytes;
    const uint8_t *pixel = file->pixels;
    bool allows_any = false;
    for (int y = 0; y < mask->height; y++)
        for (int x = 0; x < mask->width; x++, pixel += pixel_bytes)
            if (memcmp(pixel, black, pixel_bytes) == 0)
                IMAGE_ROW(uint8_t, *mask, y)[x] = 0;
            else
                allows_any = true;
    return allows_any;
}

static bool apply_file(const Image *mask, const char *path, Error *err)
{
    ImageFile file = {0};
    bool ok = image_file_read(&file, path, err);
    if (ok && (file.image.width != mask->width || file.image.height != mask->height))
        ok = error_input(err, "%s: the mask is %dx%d but the input is %dx%d; resize the mask", path,
                         file.image.width, file.image.height, mask->width, mask->height);
    if (ok && !clear_black_pixels(mask, &file))
        ok = error_input(err,
                         "%s: the mask is all black (transparency is ignored), so it allows no "
                         "feature; paint it white where they may lie",
                         path);
    image_file_free(&file);
    return ok;
}

bool extractor_plan(Extractor *extractor, StageSetup *setup, SaccadeFormat format, Error *err)
{
    const Port *input = setup->inputs[0];
    const SaccadeCamera *camera = &input->layout.camera;
    setup->outputs[0].layout = (SaccadeLayout){
        .format = format, .capacity = (uint32_t)extractor->max_features, .camera = *camera};
    if (!extractor->mask_path && !input->valid) return true;

    Image *mask = arena_alloc(setup->arena, sizeof *mask, err);
    if (!mask || !arena_alloc_image(setup->arena, mask, (int)camera->width, (int)camera->height,
                                    SACCADE_GREY8, err))
        return false;
    memset(mask->data, UINT8_MAX, image_bytes(mask));
    extractor->mask = mask;
    if (extractor->mask_path && !apply_file(mask, extractor->mask_path, err)) {
        setup->key_at_fault = "mask";
        return false;
    }
    return !input->valid || keep_away_from_edge(mask, input->valid, err);
}

bool extractor_process(void *self, Work *work, Error *err)
{
    const Extractor *extractor = self;
    const Image image = buffer_image(work->inputs[0]);
    const Features features = buffer_features(work->outputs[0]);
    return extractor->run(extractor->state, &image, &features, err);
}
