/* Times a feature extractor: from an image on the host to features on the host, and with both left
 * on the device, as in a pipeline. */
#pragma once

#include "bench/bench.h"
#include "cuda/features/extract.h"

typedef struct BenchExtractor {
    const char *name;
    SaccadeFormat format;
    int max_features;
    void *state; /* made on bench->stream */
    ExtractFn *run;
} BenchExtractor;

bool bench_extraction(Bench *bench, const BenchSize *size, const BenchExtractor *extractor,
                      Error *err);
