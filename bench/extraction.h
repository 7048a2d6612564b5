/* Times a feature extractor: from an image on the host to features on the host, and with both left
 * on the device, as in a pipeline. */
#pragma once

#include "bench/bench.h"

typedef struct BenchExtractor {
    const char *name;
    SaccadeFormat format;
    int max_features;
    void *state; /* made on bench->stream */
    bool (*run)(const Kernels *kernels, void *state, const Image *image, const Features *features,
                Error *err);
} BenchExtractor;

bool bench_extraction(Bench *bench, const BenchSize *size, const BenchExtractor *extractor,
                      Error *err);
