/* Stereo, with images and depth on the device and every default filter on. */
#include "cuda/stereo/stereo.h"
#include "bench/bench.h"

typedef struct StereoCase {
    int width, height, disparities, step;
} StereoCase;

typedef struct StereoRun {
    const StereoKernels *kernels;
    Stereo *stereo;
    Image pair[2];
    StereoOutputs outputs;
} StereoRun;

static bool enqueue(void *state, Error *err)
{
    const StereoRun *run = state;
    return run->kernels->run(run->stereo, &run->pair[0], &run->pair[1], &run->outputs, err);
}

static bool time_case(Bench *bench, const void *arguments, Error *err)
{
    const StereoCase *size = arguments;
    StereoSettings settings = stereo_defaults(size->width, size->height, SACCADE_GREY8);
    settings.disparities = size->disparities;
    settings.step = size->step;
    settings.focal_baseline = 100;
    StereoRun run = {.kernels = bench->stream.kernels->stereo};
    run.stereo = run.kernels->create(&bench->stream, &settings, err);
    return run.stereo && bench_pair(bench, size->width, size->height, true, run.pair, err) &&
           stream_alloc_image(&bench->stream, &run.outputs.depth, size->width, size->height,
                              SACCADE_DEPTH, err) &&
           bench_time(bench, enqueue, &run, err, "stereo %dx%d, %d disparities%s", size->width,
                      size->height, size->disparities, size->step == 1 ? ", step 1" : "");
}

static bool time_size(Bench *bench, const void *arguments, Error *err)
{
    const BenchSize *size = arguments;
    const StereoCase usual = {size->width, size->height, STEREO_DEFAULT_DISPARITIES,
                              STEREO_DEFAULT_STEP};
    return time_case(bench, &usual, err);
}

bool bench_stereo(Bench *bench, Error *err)
{
    static const StereoCase variants[] = {
        {640, 480, 64, 2},   {1024, 440, 128, 2}, {1920, 1080, 256, 2}, {1280, 720, 128, 1},
        {1280, 720, 512, 2}, {1241, 377, 100, 2}, {64, 48, 16, 2},
    };
    if (!bench_each_size(bench, time_size, NULL, err)) return false;
    for (int i = 0; bench->options->all_sizes && i < COUNT_OF(variants); i++)
        if (!bench_case(bench, time_case, &variants[i], err)) return false;
    return true;
}
