/* The pictures that suites time their operations on. */
#include "bench/bench.h"

#include "cuda/resize/resize.h"
#include "drivers/image_file.h"
#include "drivers/synthetic.h"

#include <string.h>

static bool draw_scene(const Image pair[2], Error *err)
{
    Synthetic *scene =
        synthetic_create(&(SyntheticRig){.width = pair->width, .height = pair->height}, err);
    if (!scene) return false;
    synthetic_render(scene, 0, &(SyntheticFrame){.left = pair[0], .right = pair[1]});
    synthetic_free(scene);
    return true;
}

static bool load_picture(Stream *stream, const char *path, const Image *to, Error *err)
{
    Image file;
    if (!image_file_load_grey(&file, path, err)) return false;
    ResizeSettings settings = {file, *to, FLIP_NONE};
    settings.from.data = stream_alloc_pinned(stream, image_bytes(&file), err);
    if (settings.from.data) memcpy(settings.from.data, file.data, image_bytes(&file));
    image_free(&file);
    const ResizeKernels *kernels = stream->kernels->resize;
    Resize *resize = settings.from.data ? kernels->create(stream, &settings, err) : NULL;
    return resize && kernels->run(resize, &settings.from, to, err) && stream_wait(stream, err);
}

bool bench_host_image(Bench *bench, Image *image, Error *err)
{
    image->data = stream_alloc_pinned(&bench->stream, image_bytes(image), err);
    return image->data != NULL;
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
        if (!bench_host_image(bench, &pair[eye], err)) return false;
    }
    const size_t bytes_before = bench->stream.device_bytes;
    const bool drawn =
        options->left
            ? load_picture(&bench->stream, options->left, &pair[0], err) &&
                  load_picture(&bench->stream, options->right ? options->right : options->left,
                               &pair[1], err)
            : draw_scene(pair, err);
    bench->input_bytes += bench->stream.device_bytes - bytes_before;
    return drawn && (!on_device || (move_to_device(bench, &pair[0], err) &&
                                    move_to_device(bench, &pair[1], err)));
}
