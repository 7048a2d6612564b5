#include "cuda/orb/descriptor.h"
#include "cuda/orb/pyramid.h"

static bool prepare(Orb *orb, Error *err)
{
    return orb_prepare_pyramid_cuda(orb, err) && orb_prepare_corners_cuda(orb, err) &&
           orb_prepare_descriptors_cuda(orb, err);
}

static Orb *create(Stream *stream, const OrbSettings *settings, Error *err)
{
    static const OrbSteps steps = {prepare, orb_narrow_cuda, orb_shrink_cuda, orb_find_corners_cuda,
                                   orb_describe_cuda};
    return orb_create(stream, settings, &steps, err);
}

extern "C" const OrbKernels orb_cuda = {create, orb_run};
