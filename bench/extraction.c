#include "bench/extraction.h"

typedef struct Extraction {
    const BenchExtractor *extractor;
    Stream *stream;
    Image host_image, image;
    Features features;
    SaccadeFeatures *host_features;
    size_t bytes;
} Extraction;

static bool extract(void *state, Error *err)
{
    const Extraction *job = state;
    return job->extractor->run(job->extractor->state, &job->image, &job->features, err);
}

static bool extract_host_to_host(void *state, Error *err)
{
    Extraction *job = state;
    return stream_copy_image(job->stream, &job->image, &job->host_image, err) &&
           extract(job, err) &&
           stream_copy(job->stream, job->host_features, job->features.header, job->bytes, err);
}

bool bench_extraction(Bench *bench, const BenchSize *size, const BenchExtractor *extractor,
                      Error *err)
{
    const char *name = extractor->name;
    const int width = size->width;
    const int height = size->height;
    const int cap = extractor->max_features;
    Extraction job = {.extractor = extractor,
                      .stream = &bench->stream,
                      .bytes = features_bytes(extractor->format, cap)};
    Image pair[2];
    if (!bench_pair(bench, width, height, false, pair, err) ||
        !stream_alloc_image(job.stream, &job.image, width, height, SACCADE_GREY8, err))
        return false;
    void *block = stream_alloc(job.stream, job.bytes, err);
    job.host_features = block ? stream_alloc_pinned(job.stream, job.bytes, err) : NULL;
    if (!job.host_features) return false;
    job.host_image = pair[0];
    job.features = features_view(block, extractor->format, cap);
    return bench_time(bench, extract_host_to_host, &job, err, "%s %dx%d, %d features, host to host",
                      name, width, height, cap) &&
           bench_time(bench, extract, &job, err, "%s %dx%d, %d features, on the device", name,
                      width, height, cap) &&
           bench_report(bench, job.host_features->count, "features", err, "%s %dx%d, found of %d",
                        name, width, height, cap);
}
