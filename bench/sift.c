/* SIFT with its default settings, and upscaled. */
#include "cuda/sift/sift.h"

#include "bench/extraction.h"

typedef struct Variant {
    const char *name;
    int max_features;
    bool upscale;
} Variant;

static bool time_sift(Bench *bench, const void *arguments, Error *err)
{
    const BenchSize *size = arguments;
    const Variant *variant = size->arguments;
    SiftSettings settings = sift_default_settings(size->width, size->height, variant->max_features);
    settings.upscale = variant->upscale;
    const SiftKernels *ops = bench->stream.kernels->sift;
    const BenchExtractor extractor = {variant->name, SACCADE_SIFT, variant->max_features,
                                      ops->create(&bench->stream, &settings, err), ops->run};
    return extractor.state && bench_extraction(bench, size, &extractor, err);
}

bool bench_sift(Bench *bench, Error *err)
{
    static const Variant plain = {"sift", 3000, false};
    static const Variant upscaled = {"sift upscaled", 8000, true};
    const BenchSize upscaled_size = {1280, 720, &upscaled};
    return bench_each_size(bench, time_sift, &plain, err) &&
           (!bench->options->all_sizes || bench_case(bench, time_sift, &upscaled_size, err));
}
