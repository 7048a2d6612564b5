#include "cuda/resize/filter.h"

const char *const flip_names[] = {"none", "horizontal", "vertical", "both", NULL};

static bool is_picture(SaccadeFormat format)
{
    return format == SACCADE_GREY8 || format == SACCADE_GREY16 || format == SACCADE_RGB8;
}

bool resize_blends(const ResizeSettings *settings) { return is_picture(settings->from.format); }

bool resize_changes_nothing(const ResizeSettings *settings)
{
    return settings->flip == FLIP_NONE && settings->from.format == settings->to.format &&
           settings->from.width == settings->to.width &&
           settings->from.height == settings->to.height;
}

typedef struct Scaling {
    int from, to;
    bool flipped, blends;
} Scaling;

static Scaling scaling_of(const ResizeSettings *settings, Flip axis)
{
    const bool across = axis == FLIP_HORIZONTAL;
    return (Scaling){across ? settings->from.width : settings->from.height,
                     across ? settings->to.width : settings->to.height,
                     (settings->flip & axis) != 0, resize_blends(settings)};
}

/* The triangle over the source pixels first .. last. In units of 1 / (2 * to) of a source pixel,
 * its centre and its reach are whole numbers. */
typedef struct Triangle {
    int first, last;
    int centre, reach;
} Triangle;

static Triangle triangle_of(const Scaling *scaling, int output)
{
    const int i = scaling->flipped ? scaling->to - 1 - output : output;
    const int pixel = 2 * scaling->to;
    const int centre = (2 * i + 1) * scaling->from; /* from the image's edge */
    if (!scaling->blends) return (Triangle){centre / pixel, centre / pixel, centre, pixel};
    const int reach = 2 * max_int(scaling->from, scaling->to);
    return (Triangle){max_int(centre - reach + pixel / 2, 0) / pixel,
                      min_int((centre + reach - pixel / 2 - 1) / pixel, scaling->from - 1), centre,
                      reach};
}

static int triangle_height(const Scaling *scaling, const Triangle *triangle, int source)
{
    return triangle->reach - abs_int((2 * source + 1) * scaling->to - triangle->centre);
}

/* Rounding the running sum, rather than each weight, makes them add up exactly. */
static void weigh(const Scaling *scaling, const Triangle *triangle, uint32_t *weights, int stride)
{
    int64_t total = 0;
    for (int i = triangle->first; i <= triangle->last; i++)
        total += triangle_height(scaling, triangle, i);
    int64_t sum = 0;
    uint32_t given = 0;
    for (int i = triangle->first; i <= triangle->last; i++, weights += stride) {
        sum += triangle_height(scaling, triangle, i);
        *weights = (uint32_t)((sum * WEIGHT_ONE + total / 2) / total) - given;
        given += *weights;
    }
}

static bool plan_axis(Axis *axis, Scaling scaling, Stream *stream, Arena *scratch, Error *err)
{
    *axis = (Axis){.taps = 1, .length = round_up(scaling.to, QUAD)};
    for (int i = 0; i < scaling.to; i++) {
        const Triangle triangle = triangle_of(&scaling, i);
        axis->taps = max_int(axis->taps, triangle.last - triangle.first + 1);
    }
    const size_t first_bytes = sizeof(int) * (size_t)axis->length;
    const size_t weight_bytes = sizeof(uint32_t) * (size_t)axis->length * (size_t)axis->taps;
    int *first = arena_alloc(scratch, first_bytes, err);
    uint32_t *weights = first ? arena_alloc(scratch, weight_bytes, err) : NULL;
    if (!weights) return false;
    for (int i = 0; i < axis->length; i++) {
        const Triangle triangle = triangle_of(&scaling, min_int(i, scaling.to - 1));
        first[i] = min_int(triangle.first, scaling.from - axis->taps);
        weigh(&scaling, &triangle, &weights[(triangle.first - first[i]) * axis->length + i],
              axis->length);
    }
    axis->first = stream_alloc_copy(stream, first, first_bytes, err);
    axis->weights = axis->first ? stream_alloc_copy(stream, weights, weight_bytes, err) : NULL;
    return axis->weights != NULL;
}

Resize *resize_create(Stream *stream, const ResizeSettings *settings, Error *err)
{
    const SaccadeFormat from = settings->from.format;
    const SaccadeFormat to = settings->to.format;
    const int pixel_bytes = format_pixel_bytes(from);
    if (is_picture(from) ? !is_picture(to) : from != to || pixel_bytes < 1 || pixel_bytes > 4) {
        error_input(err, "%s cannot be resized or converted to %s", format_name(from),
                    format_name(to));
        return NULL;
    }
    Resize *resize = stream_alloc_host(stream, sizeof *resize, err);
    if (!resize) return NULL;
    *resize = (Resize){.stream = stream, .settings = *settings};
    Arena scratch = {0};
    const bool planned =
        plan_axis(&resize->across, scaling_of(settings, FLIP_HORIZONTAL), stream, &scratch, err) &&
        plan_axis(&resize->down, scaling_of(settings, FLIP_VERTICAL), stream, &scratch, err);
    arena_free(&scratch);
    return planned ? resize : NULL;
}

/* Scales one axis of a camera. Mirroring it negates that axis of its frame, and with it the one
 * tangential coefficient that is odd in it. */
static void resize_axis(SaccadeCamera *camera, int axis, Scaling scaling)
{
    double *focal = axis ? &camera->fy : &camera->fx;
    double *centre = axis ? &camera->cy : &camera->cx;
    if (scaling.from != scaling.to) {
        *focal = *focal * scaling.to / scaling.from;
        *centre = (*centre + 0.5) * scaling.to / scaling.from - 0.5;
    }
    if (!scaling.flipped) return;
    *centre = scaling.to - 1 - *centre;
    for (int row = 0; row < 3; row++) camera->rotation[3 * row + axis] *= -1;
    if (camera->lens == SACCADE_LENS_RADIAL_TANGENTIAL) camera->distortion[3 - axis] *= -1;
}

SaccadeCamera resize_camera(const SaccadeCamera *camera, const ResizeSettings *settings)
{
    SaccadeCamera resized = *camera;
    resized.width = (uint32_t)settings->to.width;
    resized.height = (uint32_t)settings->to.height;
    if (settings->flip & FLIP_HORIZONTAL) {
        resized.rectified = 0;
        resized.baseline = 0;
    }
    if (camera->lens == SACCADE_LENS_UNKNOWN) return resized;
    resize_axis(&resized, 0, scaling_of(settings, FLIP_HORIZONTAL));
    resize_axis(&resized, 1, scaling_of(settings, FLIP_VERTICAL));
    return resized;
}

static bool all_valid(const Image *mask, Triangle across, Triangle down)
{
    for (int y = down.first; y <= down.last; y++)
        for (int x = across.first; x <= across.last; x++)
            if (!IMAGE_ROW(const uint8_t, *mask, y)[x]) return false;
    return true;
}

bool resize_validity(const ResizeSettings *settings, const Image *source_valid, const Image **valid,
                     Arena *arena, Error *err)
{
    *valid = NULL;
    if (!source_valid) return true;
    const Scaling across = scaling_of(settings, FLIP_HORIZONTAL);
    const Scaling down = scaling_of(settings, FLIP_VERTICAL);
    Image *mask = arena_alloc(arena, sizeof *mask, err);
    if (!mask || !arena_alloc_image(arena, mask, across.to, down.to, SACCADE_GREY8, err))
        return false;
    for (int y = 0; y < down.to; y++) {
        const Triangle rows = triangle_of(&down, y);
        for (int x = 0; x < across.to; x++)
            if (all_valid(source_valid, triangle_of(&across, x), rows))
                IMAGE_ROW(uint8_t, *mask, y)[x] = UINT8_MAX;
    }
    *valid = mask;
    return true;
}
