#include "cuda/align/patch.h"

/* The arguments are copies, which the compiler knows that no pixel overwrites. */
VECTORISED static void align_images(Align align, AlignImages images)
{
    memset(align.z_buffer.data, Z_EMPTY_BYTE, image_bytes(&align.z_buffer));
    for (int y = 0; y < images.depth.height; y++)
        for (int x = 0; x < images.depth.width; x++)
            draw_patch(&align, x, y, depth_at(&align.depth, &images.depth, x, y));
    const Image *depth = &images.aligned_depth;
    for (int y = 0; depth->data && y < depth->height; y++)
        for (int x = 0; x < depth->width; x += QUAD) resolve_quad(&align, depth, x, y);
    const Image *color = &images.aligned_color;
    for (int y = 0; color->data && y < color->height; y++)
        for (int x = 0; x < color->width; x += QUAD)
            color_quad(&align, &images, color->format, x, y);
}

static bool run(Align *align, const AlignImages *images, Error *err)
{
    (void)err;
    align_images(*align, *images);
    return true;
}

const AlignKernels align_cpu = {align_create, run};
