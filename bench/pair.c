/* The pictures that suites time their operations on. */
#include "bench/bench.h"

#include "drivers/image_file.h"
#include "drivers/synthetic.h"

static bool draw_scene(const Image pair[2], Error *err)
{
    Synthetic *scene =
        synthetic_create(&(SyntheticRig){.width = pair->width, .height = pair->height}, err);
    if (!scene) return false;
    synthetic_render(scene, 0, &(SyntheticFrame){.left = pair[0], .right = pair[1]});
    synthetic_free(scene);
    return true;
}

static bool load_picture(const char *path, const Image *to, Error *err)
{
    Image from;
    if (!image_file_load_grey(&from, path, err)) return false;
    for (int y = 0; y < to->height; y++)
        for (int x = 0; x < to->width; x++)
            IMAGE_ROW(uint8_t, *to, y)
            [x] =
                IMAGE_ROW(uint8_t, from, y * from.height / to->height)[x * from.width / to->width];
    image_free(&from);
    return true;
}

static bool move_to_device(Bench *bench, Image *image, Error *err)
{
    const Image host = *image;
    bench->input_bytes += image_bytes(image);
    image->data = stream_alloc_copy(&bench->stream, host.data, image_bytes(&host), err);
    return image->data != NULL;
}

bool bench_pair(Bench *bench, int width, int height, bool on_device, Image pair[2], Error *err)
{
    const BenchOptions *options = bench->options;
    for (int eye = 0; eye < 2; eye++) {
        pair[eye] = image_describe(width, height, SACCADE_GREY8);
        pair[eye].data = stream_alloc_pinned(&bench->stream, image_bytes(&pair[eye]), err);
        if (!pair[eye].data) return false;
    }
    const bool drawn =
        options->left
            ? load_picture(options->left, &pair[0], err) &&
                  load_picture(options->right ? options->right : options->left, &pair[1], err)
            : draw_scene(pair, err);
    return drawn && (!on_device || (move_to_device(bench, &pair[0], err) &&
                                    move_to_device(bench, &pair[1], err)));
}
