/* ORB with its default settings. */
#include "cuda/orb/orb.h"

#include "bench/extraction.h"

static bool run(const Kernels *kernels, void *orb, const Image *image, const Features *features,
                Error *err)
{
    return kernels->orb->run(orb, image, features, err);
}

static bool time_orb(Bench *bench, const void *arguments, Error *err)
{
    const BenchSize *size = arguments;
    const int max_features = *(const int *)size->arguments;
    const OrbSettings settings = orb_default_settings(size->width, size->height, max_features);
    Orb *orb = bench->stream.kernels->orb->create(&bench->stream, &settings, err);
    return orb &&
           bench_extraction(bench, size,
                            &(BenchExtractor){"orb", SACCADE_ORB, max_features, orb, run}, err);
}

bool bench_orb(Bench *bench, Error *err)
{
    static const int usual = 2000;
    static const int many = 20000;
    return bench_each_size(bench, time_orb, &usual, err) &&
           (!bench->options->all_sizes ||
            bench_case(bench, time_orb, &(BenchSize){1280, 720, &many}, err));
}
