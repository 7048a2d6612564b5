#include "cuda/kernels.h"
#include "cuda/sift/twin.h"

struct Sift {
    SiftPlan plan;
    float *scratch;
};

static Sift *create(Stream *stream, const SiftSettings *settings, Error *err)
{
    Sift *sift = stream_alloc_host(stream, sizeof *sift, err);
    if (!sift || !sift_plan(&sift->plan, stream, settings, err)) return NULL;
    const size_t bytes = sift_scratch_floats(&sift->plan) * sizeof(float);
    sift->scratch = stream_alloc_host(stream, bytes, err);
    return sift->scratch ? sift : NULL;
}

static bool run(void *extractor, const Image *image, const Features *features, Error *err)
{
    const Sift *sift = extractor;
    const SiftPlan *plan = &sift->plan;
    sift_detect_cpu(plan, image, sift->scratch);
    if (!plan->stream->kernels->selection->run(plan->selection, err)) return false;
    sift_describe_cpu(plan, features);
    return true;
}

const SiftKernels sift_cpu = {create, run};
