#include "cuda/stereo/pixels.h"
#include "cuda/stereo/steps.h"

static Stereo *create(Stream *stream, const StereoSettings *settings, Error *err)
{
    Stereo *stereo = stereo_allocate(stream, settings, err);
    if (!stereo) return NULL;
    stereo->path_memory = stream_alloc(stream, stereo_path_bytes_cpu(&stereo->work), err);
    return stereo->path_memory ? stereo : NULL;
}

ELEMENT_FN void write_gap(const Workspace *work, const StereoOutputs *outputs, int step, int column,
                          int row)
{
    Gap gap;
    Pixel pixels[4];
    if (load_gap(work, column, row, &gap))
        spread_gap(work, &gap, step, pixels);
    else
        split_gap(work, &gap, step, column, row, pixels);
    UNROLLED
    for (int own = 0; own < 4; own++) {
        const int x = pixel_x(step, column, own);
        const int y = pixel_y(step, row, own);
        if (has_pixel(step, own) && is_in_image(work, x, y))
            write_pixel(work, outputs, pixels[own], x, y);
    }
}

/* By value, so that the compiler knows that no store changes them. */
VECTORISED static void write_pixels(const Workspace work, const StereoOutputs outputs)
{
    for (int row = 0; row <= work.rows; row++)
        for (int column = 0; column <= work.columns; column++)
            if (work.settings.step == 1)
                write_gap(&work, &outputs, 1, column, row);
            else
                write_gap(&work, &outputs, 2, column, row);
}

static bool run(Stereo *stereo, const Image *left, const Image *right, const StereoOutputs *outputs,
                Error *err)
{
    if (!stereo_check_images(stereo, left, right, outputs, err)) return false;
    stereo_costs_cpu(&stereo->work, left, right);
    stereo_paths_cpu(&stereo->work, stereo->path_memory);
    stereo_filters_cpu(&stereo->work);
    if (stereo->work.settings.speckle_filter) stereo_lines_cpu(&stereo->work);
    write_pixels(stereo->work, *outputs);
    return true;
}

const StereoKernels stereo_cpu = {create, run};
