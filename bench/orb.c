/* ORB with its default settings: from an image on the host to features on the host, and with both
 * left on the device, as in a pipeline. */
#include "cuda/orb/orb.h"

#include "bench/bench.h"

typedef struct Extraction {
    Stream *stream;
    Orb *orb;
    Image host_image, image;
    Features features;
    SaccadeFeatures *host_features;
} Extraction;

static bool extract(void *state, Error *err)
{
    Extraction *job = state;
    return job->stream->kernels->orb->run(job->orb, &job->image, &job->features, err);
}

static bool extract_host_to_host(void *state, Error *err)
{
    Extraction *job = state;
    return stream_copy_image(job->stream, &job->image, &job->host_image, err) &&
           extract(job, err) &&
           stream_copy(job->stream, job->host_features, job->features.header,
                       features_bytes(SACCADE_ORB, job->features.capacity), err);
}

static bool time_orb(Bench *bench, const void *arguments, Error *err)
{
    const BenchSize *size = arguments;
    const int cap = *(const int *)size->arguments;
    const OrbSettings settings = orb_default_settings(size->width, size->height, cap);
    const size_t bytes = features_bytes(SACCADE_ORB, cap);
    Stream *stream = &bench->stream;
    Extraction job = {.stream = stream};
    Image pair[2];
    void *block = NULL;
    if (!bench_pair(bench, size->width, size->height, false, pair, err) ||
        !stream_alloc_image(stream, &job.image, size->width, size->height, SACCADE_GREY8, err) ||
        !(block = stream_alloc(stream, bytes, err)) ||
        !(job.host_features = stream_alloc_pinned(stream, bytes, err)) ||
        !(job.orb = stream->kernels->orb->create(stream, &settings, err)))
        return false;
    job.host_image = pair[0];
    job.features = features_view(block, SACCADE_ORB, cap);
    return bench_time(bench, extract_host_to_host, &job, err,
                      "orb %dx%d, %d features, host to host", size->width, size->height, cap) &&
           bench_time(bench, extract, &job, err, "orb %dx%d, %d features, on the device",
                      size->width, size->height, cap) &&
           bench_report(bench, job.host_features->count, "features", err, "orb %dx%d, found of %d",
                        size->width, size->height, cap);
}

bool bench_orb(Bench *bench, Error *err)
{
    static const int caps[] = {2000, 20000};
    for (int i = 0; i < (bench->options->all_sizes ? COUNT_OF(caps) : 1); i++)
        if (!bench_each_size(bench, time_orb, &caps[i], err)) return false;
    return true;
}
