#include "cuda/align/patch.h"

static Projector projector_of(const SaccadeCamera *camera)
{
    const Lens lens = lens_of(camera);
    Projector projector = {lens.model,       (float)lens.fx, (float)lens.fy,
                           (float)lens.cx,   (float)lens.cy, {0},
                           (float)lens.reach};
    for (int i = 0; i < COUNT_OF(lens.k); i++) projector.k[i] = (float)lens.k[i];
    return projector;
}

static void set_geometry(Align *align, const AlignSettings *settings)
{
    const SaccadeCamera *depth = &settings->depth.camera;
    const SaccadeCamera *color = &settings->color;
    const double *t = settings->translation;
    for (int i = 0; i < 9; i++) align->rotation[i] = (float)settings->rotation[i];
    for (int i = 0; i < 3; i++) align->translation[i] = (float)t[i];
    const double focal = fmax(color->fx, color->fy);
    const double zoom = focal / fmin(depth->fx, depth->fy); /* colour pixels to a depth pixel */
    align->widest_half = (float)fmin(2 * zoom + 1, fmax(color->width, color->height));
    /* A nearer surface hides a point only if parallax has moved it over the point by more than a
     * pixel of either camera. Any less, and it is the point's neighbour on a slope. */
    const double parallax = focal * sqrt(t[0] * t[0] + t[1] * t[1] + t[2] * t[2]);
    align->hiding_nearness = (float)(fmax(zoom, 1) / fmax(parallax, 1e-9));
}

Align *align_create(Stream *stream, const AlignSettings *settings, Error *err)
{
    Align *align = stream_alloc_host(stream, sizeof *align, err);
    if (!align || !depth_camera_open(&align->depth, stream, &settings->depth, err) ||
        !stream_alloc_image(stream, &align->z_buffer, (int)settings->color.width,
                            (int)settings->color.height, SACCADE_DEPTH, err))
        return NULL;
    align->stream = stream;
    align->color = projector_of(&settings->color);
    align->counts_per_metre = align->depth.unit > 0 ? 1 / align->depth.unit : 0;
    set_geometry(align, settings);
    const Image *valid = settings->color_valid;
    if (!valid) return align;
    align->color_valid = *valid;
    align->color_valid.data = stream_alloc_copy(stream, valid->data, image_bytes(valid), err);
    return align->color_valid.data ? align : NULL;
}
