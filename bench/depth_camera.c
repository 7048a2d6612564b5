/* Alignment and point clouds, for a rig like a RealSense D435: Z16 depth, and a colour camera of
 * the same size with a narrower view, 15 mm to one side. */
#include "bench/bench.h"
#include "cuda/align/align.h"
#include "cuda/cloud/cloud.h"

typedef struct Job {
    const char *name;
    SaccadeFormat result; /* DEPTH16, RGB8 or POINTS */
    bool with_color;
    int decimation;
    bool host_to_host;
} Job;

typedef struct Timing {
    Stream *stream;
    const Job *job;
    Align *align;
    Cloud *cloud;
    AlignImages images;
    Image result, host_depth, host_color, host_result;
} Timing;

static bool upload(const Timing *it, Error *err)
{
    return stream_copy_image(it->stream, &it->images.depth, &it->host_depth, err) &&
           (!it->job->with_color ||
            stream_copy_image(it->stream, &it->images.color, &it->host_color, err));
}

static bool enqueue(void *state, Error *err)
{
    const Timing *it = state;
    const Kernels *kernels = it->stream->kernels;
    const bool copies = it->job->host_to_host;
    return (!copies || upload(it, err)) &&
           (!it->align || kernels->align->run(it->align, &it->images, err)) &&
           (!it->cloud || kernels->cloud->run(it->cloud, &it->images.depth,
                                              &it->images.aligned_color, &it->result, err)) &&
           (!copies || stream_copy_image(it->stream, &it->host_result, &it->result, err));
}

static SaccadeCamera camera_of(const BenchSize *size, double focal_in_widths)
{
    const double focal = focal_in_widths * size->width;
    return (SaccadeCamera){
        (uint32_t)size->width, (uint32_t)size->height,  SACCADE_LENS_PINHOLE,    .fx = focal,
        .fy = focal,           .cx = size->width / 2.0, .cy = size->height / 2.0};
}

/* Slanted tiles about a metre away, before a slanted wall, with every pixel known. */
static void draw_depth(const Image *depth)
{
    for (int y = 0; y < depth->height; y++)
        for (int x = 0; x < depth->width; x++) {
            const int u = x * 1280 / depth->width;
            const int v = y * 720 / depth->height;
            const int millimetres = ((u / 80 + v / 80) % 3 ? 2500 : 900) + u / 2 + v;
            IMAGE_ROW(uint16_t, *depth, y)[x] = (uint16_t)millimetres;
        }
}

static bool alloc_both(Bench *bench, Image *device, Image *host, const SaccadeCamera *size,
                       SaccadeFormat format, Error *err)
{
    *host = image_describe((int)size->width, (int)size->height, format);
    return bench_host_image(bench, host, err) &&
           stream_alloc_image(&bench->stream, device, host->width, host->height, format, err);
}

static bool create_operations(Timing *it, const AlignSettings *align, const CloudSettings *cloud,
                              Error *err)
{
    Stream *stream = it->stream;
    const Image *depth = &it->images.depth;
    if (it->job->result == SACCADE_DEPTH16) it->images.aligned_depth = it->result;
    if (it->job->result == SACCADE_RGB8) it->images.aligned_color = it->result;
    if (it->job->result == SACCADE_POINTS) {
        it->cloud = stream->kernels->cloud->create(stream, cloud, err);
        if (!it->cloud || !it->job->with_color) return it->cloud != NULL;
        if (!stream_alloc_image(stream, &it->images.aligned_color, depth->width, depth->height,
                                SACCADE_RGB8, err))
            return false;
    }
    it->align = stream->kernels->align->create(stream, align, err);
    return it->align != NULL;
}

static bool time_job(Bench *bench, const void *arguments, Error *err)
{
    const BenchSize *size = arguments;
    const Job *job = size->arguments;
    const AlignSettings align = {
        .depth = {SACCADE_DEPTH16, .depth_unit = 0.001, .camera = camera_of(size, 0.5)},
        .color = camera_of(size, 0.7125),
        .rotation = {1, 0, 0, 0, 1, 0, 0, 0, 1},
        .translation = {0.015, 0, 0}};
    const CloudSettings cloud = {align.depth, job->decimation, true};
    const SaccadeCamera result = cloud_camera(&cloud);
    Timing it = {.stream = &bench->stream, .job = job};
    if (!alloc_both(bench, &it.images.depth, &it.host_depth, &align.color, SACCADE_DEPTH16, err) ||
        !alloc_both(bench, &it.images.color, &it.host_color, &align.color, SACCADE_RGB8, err) ||
        !alloc_both(bench, &it.result, &it.host_result, &result, job->result, err))
        return false;
    bench->input_bytes = bench->stream.device_bytes;
    draw_depth(&it.host_depth);
    return upload(&it, err) && create_operations(&it, &align, &cloud, err) &&
           bench_time(bench, enqueue, &it, err, "%s, %dx%d%s", job->name, size->width, size->height,
                      job->host_to_host ? ", host to host" : "");
}

bool bench_depth_camera(Bench *bench, Error *err)
{
    enum { HEADLINES = 2 };
    static const Job jobs[] = {
        {"align depth to colour", SACCADE_DEPTH16, false, 1, true},
        {"cloud", SACCADE_POINTS, false, 1, true},
        {"align colour to depth", SACCADE_RGB8, true, 1, true},
        {"align depth to colour", SACCADE_DEPTH16, false, 1, false},
        {"align colour to depth", SACCADE_RGB8, true, 1, false},
        {"cloud", SACCADE_POINTS, false, 1, false},
        {"cloud with aligned colour", SACCADE_POINTS, true, 1, false},
        {"cloud decimated by 4", SACCADE_POINTS, false, 4, false},
    };
    for (int i = 0; i < (bench->options->all_sizes ? COUNT_OF(jobs) : HEADLINES); i++)
        if (!bench_each_size(bench, time_job, &jobs[i], err)) return false;
    return true;
}
