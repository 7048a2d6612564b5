#include "cuda/remap/remap.h"

Remap *remap_create(Stream *stream, const Map *map, Error *err)
{
    Remap *remap = stream_alloc_host(stream, sizeof *remap, err);
    if (!remap) return NULL;
    *remap = (Remap){stream, *map};
    const size_t bytes = sizeof(Spot) * (size_t)map->columns * (size_t)map->rows;
    remap->map.nodes = stream_alloc_copy(stream, map->nodes, bytes, err);
    return remap->map.nodes ? remap : NULL;
}

ELEMENT_FN void remap_rows(Map map, Image from, Image to, SaccadeFormat format)
{
    for (int y = 0; y < to.height; y++)
        for (int x = 0; x < to.width; x += QUAD) remap_quad(&map, &from, &to, format, x, y);
}

static bool run(Remap *remap, const Image *from, const Image *to, Error *err)
{
    (void)err;
#define REMAP_ROWS(format) remap_rows(remap->map, *from, *to, format)
    FOR_PICTURE_FORMAT(from->format, REMAP_ROWS);
    return true;
}

const RemapKernels remap_cpu = {remap_create, run};
