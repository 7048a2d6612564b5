/* Throughput of 1 to 8 cameras at once. Each has a thread and a stream, and takes a 1280x720 image
 * on the host through an extractor and a matcher to tracks on the host. */
#include "base/clock.h"
#include "bench/bench.h"
#include "cuda/match/matcher.h"
#include "cuda/orb/orb.h"
#include "cuda/sift/sift.h"

#include <pthread.h>

enum { MOST_CAMERAS = 8, WIDTH = 1280, HEIGHT = 720, FEATURES = 2000 };

typedef struct Camera {
    Stream stream;
    const Image *pair; /* on the host: its frames, in turn */
    Image image;
    void *extractor;
    ExtractFn *extract;
    Matcher *matcher;
    Features features;
    void *matches, *host_matches;

    pthread_t thread;
    int64_t end_ns;
    int frames;
    Error error;
} Camera;

static bool run_frame(Camera *camera, Error *err)
{
    Stream *stream = &camera->stream;
    const Matches matches = matches_view(camera->matches, FEATURES);
    return stream_copy_image(stream, &camera->image, &camera->pair[camera->frames++ % 2], err) &&
           camera->extract(camera->extractor, &camera->image, &camera->features, err) &&
           matcher_run(camera->matcher, NULL, &camera->features, &matches, err) &&
           stream_copy(stream, camera->host_matches, camera->matches, matches_bytes(FEATURES),
                       err) &&
           stream_wait(stream, err);
}

static bool open_camera(Camera *camera, const Bench *bench, SaccadeFormat format, Error *err)
{
    Stream *stream = &camera->stream;
    if (!stream_open(stream, &bench->device, 0, WAIT_SPIN, err)) return false;
    const OrbSettings orb = orb_default_settings(WIDTH, HEIGHT, FEATURES);
    const SiftSettings sift = sift_default_settings(WIDTH, HEIGHT, FEATURES);
    const MatcherSettings tracks = {
        .sets = {format, FEATURES, FEATURES},
        .rules = {.ratio = DEFAULT_MATCH_RATIO, .cross_check = true, .drop_strays = true},
        .tracks = true};
    const Kernels *kernels = stream->kernels;
    camera->extract = format == SACCADE_ORB ? kernels->orb->run : kernels->sift->run;
    if (format == SACCADE_ORB)
        camera->extractor = kernels->orb->create(stream, &orb, err);
    else
        camera->extractor = kernels->sift->create(stream, &sift, err);
    return camera->extractor &&
           stream_alloc_image(stream, &camera->image, WIDTH, HEIGHT, SACCADE_GREY8, err) &&
           features_alloc(stream, &camera->features, format, FEATURES, err) &&
           (camera->matches = stream_alloc(stream, matches_bytes(FEATURES), err)) &&
           (camera->host_matches = stream_alloc_pinned(stream, matches_bytes(FEATURES), err)) &&
           (camera->matcher = matcher_create(stream, &tracks, err)) && run_frame(camera, err);
}

static void *run_until_the_end(void *argument)
{
    Camera *camera = argument;
    camera->frames = 0;
    if (!device_bind(camera->stream.device, &camera->error)) return NULL;
    while (run_frame(camera, &camera->error) && clock_now_ns() < camera->end_ns) continue;
    return NULL;
}

static bool time_cameras(Bench *bench, Camera *cameras, int count, Error *err)
{
    const int64_t start_ns = clock_now_ns();
    int started = 0;
    for (; started < count; started++) {
        Camera *camera = &cameras[started];
        camera->end_ns = start_ns + bench->options->milliseconds * NS_PER_MS;
        errno = pthread_create(&camera->thread, NULL, run_until_the_end, camera);
        if (errno) break;
    }
    bool ok = started == count || error_errno(err, "cannot start a thread");
    int frames = 0;
    for (int i = 0; i < started; i++) {
        pthread_join(cameras[i].thread, NULL);
        frames += cameras[i].frames;
        if (ok && cameras[i].error.kind != ERROR_NONE)
            ok = error_runtime(err, "%s", cameras[i].error.text);
    }
    return ok &&
           bench_report(bench, frames * (double)NS_PER_S / (double)(clock_now_ns() - start_ns),
                        "Hz", err, "%s and tracks %dx%d, %d at once, in all",
                        cameras->features.descriptor_bytes == SACCADE_ORB_BYTES ? "orb" : "sift",
                        WIDTH, HEIGHT, count);
}

static bool time_format(Bench *bench, const void *format, Error *err)
{
    Camera cameras[MOST_CAMERAS] = {0};
    Image pair[2];
    bool ok = bench_pair(bench, WIDTH, HEIGHT, false, pair, err);
    for (int count = 1; ok && count <= MOST_CAMERAS; count++) {
        const bool power_of_two = (count & (count - 1)) == 0;
        cameras[count - 1].pair = pair;
        ok = open_camera(&cameras[count - 1], bench, *(const SaccadeFormat *)format, err);
        if (ok && (power_of_two || bench->options->all_sizes))
            ok = time_cameras(bench, cameras, count, err);
    }
    for (int i = 0; i < MOST_CAMERAS; i++) stream_close(&cameras[i].stream);
    return ok;
}

bool bench_concurrent(Bench *bench, Error *err)
{
    for (SaccadeFormat format = SACCADE_ORB; format <= SACCADE_SIFT; format++)
        if (!bench_case(bench, time_format, &format, err)) return false;
    return true;
}
