/* Resamples a GREY8, GREY16 or RGB8 picture through a Map, bilinearly. Pixels that the map takes
 * outside the source become black. */
#pragma once

#include "cuda/remap/map.h"
#include "cuda/stream.h"

EXTERN_C_BEGIN

typedef struct Remap {
    Stream *stream;
    Map map; /* with its nodes on the device */
} Remap;

typedef struct RemapKernels {
    Remap *(*create)(Stream *stream, const Map *map, Error *err);
    /* The images have one format, and the map's sizes. */
    bool (*run)(Remap *remap, const Image *from, const Image *to, Error *err);
} RemapKernels;

/* What the back ends' `create` have in common. */
Remap *remap_create(Stream *stream, const Map *map, Error *err);

EXTERN_C_END
