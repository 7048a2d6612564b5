/* ORB with its default settings. */
#include "cuda/orb/orb.h"

#include "bench/extraction.h"

static bool time_orb(Bench *bench, const void *arguments, Error *err)
{
    const BenchSize *size = arguments;
    const int max_features = *(const int *)size->arguments;
    const OrbSettings settings = orb_default_settings(size->width, size->height, max_features);
    const OrbKernels *ops = bench->stream.kernels->orb;
    const BenchExtractor extractor = {"orb", SACCADE_ORB, max_features,
                                      ops->create(&bench->stream, &settings, err), ops->run};
    return extractor.state && bench_extraction(bench, size, &extractor, err);
}

bool bench_orb(Bench *bench, Error *err)
{
    static const int usual = 2000;
    static const int many = 20000;
    return bench_each_size(bench, time_orb, &usual, err) &&
           (!bench->options->all_sizes ||
            bench_case(bench, time_orb, &(BenchSize){1280, 720, &many}, err));
}
