#include "cuda/orb/descriptor.h"
#include "cuda/orb/pyramid.h"

static bool prepare(Orb *orb, Error *err)
{
    return orb_prepare_pyramid_cpu(orb, err) && orb_prepare_corners_cpu(orb, err) &&
           orb_prepare_descriptors_cpu(orb, err);
}

static Orb *create(Stream *stream, const OrbSettings *settings, Error *err)
{
    static const OrbSteps steps = {prepare, orb_narrow_cpu, orb_shrink_cpu, orb_find_corners_cpu,
                                   orb_describe_cpu};
    return orb_create(stream, settings, &steps, err);
}

const OrbKernels orb_cpu = {create, orb_run};
