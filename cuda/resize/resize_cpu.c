#include "cuda/resize/filter.h"

static int row_samples(const Image *image)
{
    return image->width * (image->format == SACCADE_RGB8 ? 3 : 1);
}

static Resize *create(Stream *stream, const ResizeSettings *settings, Error *err)
{
    Resize *resize = resize_create(stream, settings, err);
    if (!resize) return NULL;
    const size_t samples = (size_t)row_samples(&settings->from);
    resize->sums = stream_alloc_host(stream, samples * sizeof *resize->sums, err);
    resize->line = stream_alloc_host(stream, samples * sizeof *resize->line, err);
    return resize->sums && resize->line ? resize : NULL;
}

VECTORISED static void filter_columns(const Resize *resize, Image from, int y)
{
    const Axis *down = &resize->down;
    const int samples = row_samples(&from);
    uint32_t *restrict sums = memset(resize->sums, 0, sizeof *sums * (size_t)samples);
    for (int tap = 0; tap < down->taps; tap++) {
        const uint32_t weight = down->weights[tap * down->length + y];
        const uint8_t *bytes = IMAGE_ROW(const uint8_t, from, down->first[y] + tap);
        const uint16_t *words = (const uint16_t *)bytes;
        if (from.format == SACCADE_GREY16)
            for (int i = 0; i < samples; i++) sums[i] += weight * words[i];
        else
            for (int i = 0; i < samples; i++) sums[i] += weight * bytes[i];
    }
    for (int i = 0; i < samples; i++) resize->line[i] = (uint16_t)line_sample(sums[i], from.format);
}

ELEMENT_FN void filter_line(Axis across, const uint16_t *line, SaccadeFormat from, Image to, int y)
{
    for (int x = 0; x < to.width; x += QUAD) filter_quad(&across, line, 0, from, &to, x, y);
}

static bool run(Resize *resize, const Image *from, const Image *to, Error *err)
{
    if (resize_changes_nothing(&resize->settings))
        return stream_copy_image(resize->stream, to, from, err);
    const int pixel_bytes = format_pixel_bytes(from->format);
    for (int y = 0; y < to->height; y++) {
        if (resize_blends(&resize->settings)) {
            filter_columns(resize, *from, y);
#define FILTER_LINE(format) filter_line(resize->across, resize->line, format, *to, y)
            FOR_PICTURE_FORMAT(from->format, FILTER_LINE);
            continue;
        }
        for (int x = 0; x < to->width; x++)
            pick_pixel(&resize->across, &resize->down, from, to, pixel_bytes, x, y);
    }
    return true;
}

const ResizeKernels resize_cpu = {create, run};
