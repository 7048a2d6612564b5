#include "cuda/kernels.h"
#include "cuda/sift/kernels.cuh"

struct Sift {
    SiftPlan plan;
    SiftDetection *detection;
    SiftDescription *description;
};

static Sift *create(Stream *stream, const SiftSettings *settings, Error *err)
{
    Sift *sift = static_cast<Sift *>(stream_alloc_host(stream, sizeof *sift, err));
    if (!sift || !sift_plan(&sift->plan, stream, settings, err)) return NULL;
    sift->detection = sift_detection_create(&sift->plan, err);
    if (!sift->detection) return NULL;
    sift->description = sift_description_create(&sift->plan, err);
    return sift->description ? sift : NULL;
}

static bool run(void *extractor, const Image *image, const Features *features, Error *err)
{
    const Sift *sift = static_cast<const Sift *>(extractor);
    return sift_detect(sift->detection, image, err) &&
           sift->plan.stream->kernels->selection->run(sift->plan.selection, err) &&
           sift_describe(sift->description, features, err);
}

extern "C" const SiftKernels sift_cuda = {create, run};
