#include "cuda/depth_camera.h"

#include "base/arena.h"
#include "cuda/lens.h"

/* A fisheye's ray that is nearer than this to the sideways plane has no useful depth along z. */
static const double least_z = 0.01;

static Ray exact_ray(const Lens *lens, int x, int y)
{
    double ray[3];
    if (!lens_unproject(lens, (double[]){x, y}, ray) || ray[2] < least_z)
        return (Ray){unknown_float(), unknown_float()};
    return (Ray){(float)(ray[0] / ray[2]), (float)(ray[1] / ray[2])};
}

bool depth_camera_open(DepthCamera *camera, Stream *stream, const SaccadeLayout *layout, Error *err)
{
    const Lens lens = lens_of(&layout->camera);
    *camera = (DepthCamera){
        .width = (int)layout->camera.width,
        .height = (int)layout->camera.height,
        .unit = layout->format == SACCADE_DEPTH16 ? (float)layout->depth_unit : 0,
        .cx = (float)lens.cx,
        .cy = (float)lens.cy,
        .inverse_fx = (float)(1 / lens.fx),
        .inverse_fy = (float)(1 / lens.fy),
    };
    if (lens.model == SACCADE_LENS_PINHOLE) return true;

    Arena scratch = {0};
    const size_t bytes = sizeof(Ray) * (size_t)camera->width * (size_t)camera->height;
    Ray *rays = arena_alloc(&scratch, bytes, err);
    if (!rays) return false;
    for (int y = 0; y < camera->height; y++)
        for (int x = 0; x < camera->width; x++)
            rays[y * camera->width + x] = exact_ray(&lens, x, y);
    camera->rays = stream_alloc_copy(stream, rays, bytes, err);
    arena_free(&scratch);
    return camera->rays != NULL;
}
