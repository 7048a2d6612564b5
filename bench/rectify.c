/* Rectifying a pair whose lenses distort as much as EuRoC's. */
#include "base/clock.h"
#include "bench/bench.h"
#include "cuda/remap/remap.h"
#include "pipeline/calibration/pose.h"

typedef struct Rectifying {
    const RemapKernels *kernels;
    Remap *remaps[2];
    Image from[2], to[2];
} Rectifying;

static bool enqueue(void *state, Error *err)
{
    const Rectifying *it = state;
    return it->kernels->run(it->remaps[0], &it->from[0], &it->to[0], err) &&
           it->kernels->run(it->remaps[1], &it->from[1], &it->to[1], err);
}

static Remap *plan_eye(Bench *bench, const BenchSize *size, int eye, Error *err)
{
    const double focal = 0.61 * size->width;
    const SaccadeCamera raw = {(uint32_t)size->width,
                               (uint32_t)size->height,
                               SACCADE_LENS_RADIAL_TANGENTIAL,
                               .fx = focal,
                               .fy = focal,
                               .cx = size->width / 2.0,
                               .cy = size->height / 2.0,
                               .distortion = {-0.28, 0.074, 0.0002}};
    SaccadeCamera ideal = raw;
    ideal.lens = SACCADE_LENS_PINHOLE;
    const Pose turn = pose_from_rotation_vector((double[]){eye ? 0.01 : -0.01, 0.005, 0.01});
    Arena arena = {0};
    Map map;
    const Image *valid = NULL;
    Remap *remap = map_plan(&map, &raw, &ideal, turn.rotation, &arena, err) &&
                           map_validity(&map, NULL, &valid, &arena, err)
                       ? bench->stream.kernels->remap->create(&bench->stream, &map, err)
                       : NULL;
    arena_free(&arena);
    return remap;
}

static bool time_pair(Bench *bench, const void *arguments, Error *err)
{
    const BenchSize *size = arguments;
    const SaccadeFormat format = *(const SaccadeFormat *)size->arguments;
    Stream *stream = &bench->stream;
    Rectifying it = {.kernels = stream->kernels->remap};
    for (int eye = 0; eye < 2; eye++) /* left black: the time does not depend on the picture */
        if (!stream_alloc_image(stream, &it.from[eye], size->width, size->height, format, err) ||
            !stream_alloc_image(stream, &it.to[eye], size->width, size->height, format, err))
            return false;
    bench->input_bytes = stream->device_bytes;
    const int64_t start_ns = clock_now_ns();
    for (int eye = 0; eye < 2; eye++) {
        it.remaps[eye] = plan_eye(bench, size, eye, err);
        if (!it.remaps[eye]) return false;
    }
    const double planning_ms = (double)(clock_now_ns() - start_ns) / NS_PER_MS;
    if (bench->options->all_sizes && format == SACCADE_GREY8 &&
        !bench_report(bench, planning_ms, "ms", err, "rectify %dx%d pair, start-up", size->width,
                      size->height))
        return false;
    return bench_time(bench, enqueue, &it, err, "rectify %dx%d %s pair", size->width, size->height,
                      format_name(format));
}

bool bench_rectify(Bench *bench, Error *err)
{
    static const SaccadeFormat formats[] = {SACCADE_GREY8, SACCADE_GREY16, SACCADE_RGB8};
    for (int i = 0; i < (bench->options->all_sizes ? COUNT_OF(formats) : 1); i++)
        if (!bench_each_size(bench, time_pair, &formats[i], err)) return false;
    return true;
}
