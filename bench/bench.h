/* What `saccade bench` gives each suite. A suite is a file here, and a line at the end below. */
#pragma once

#include "base/payload.h"
#include "cuda/kernels.h"
#include "cuda/stream.h"

typedef struct BenchOptions {
    DeviceOptions device;
    const char *only;         /* suites to run, between commas; NULL for all */
    const char *left, *right; /* pictures to use, resized, instead of the synthetic scene */
    bool all_sizes;           /* besides the headline ones: tiny, odd and 4K, and every variant */
    bool json;
    int milliseconds; /* spent on each figure */
} BenchOptions;

bool bench_run(const BenchOptions *options, Error *err);

typedef struct Bench {
    const BenchOptions *options;
    Device device;
    /* Open during a case, which allocates from it. It spins while it waits. */
    Stream stream;
    size_t input_bytes; /* of the stream's device memory, what bench_pair took */
    size_t other_bytes; /* that a case takes outside the stream, for bench_report to show */
    int pixels;         /* of the size that bench_each_size is at, or 0 */
    struct json_t *rows;
} Bench;

/* Runs `run` with a fresh bench->stream. */
typedef bool BenchCase(Bench *bench, const void *arguments, Error *err);
bool bench_case(Bench *bench, BenchCase *run, const void *arguments, Error *err);

/* The same at 1280x720, or with all_sizes at each of the standard sizes. It gets a BenchSize. */
typedef struct BenchSize {
    int width, height;
    const void *arguments;
} BenchSize;
bool bench_each_size(Bench *bench, BenchCase *run, const void *arguments, Error *err);

/* A rectified GREY8 stereo pair: in pinned host memory, or with `on_device` in device memory. */
bool bench_pair(Bench *bench, int width, int height, bool on_device, Image pair[2], Error *err);

/* Gives an image that image_describe made its data, in pinned host memory. */
bool bench_host_image(Bench *bench, Image *image, Error *err);

/* Reports the median wall time of `enqueue` plus a wait for the stream, and the case's memory. */
typedef bool BenchCall(void *state, Error *err);
PRINTF_LIKE(5)
bool bench_time(Bench *bench, BenchCall *enqueue, void *state, Error *err, const char *name, ...);

/* Reports a figure that the suite measured itself. */
PRINTF_LIKE(5)
bool bench_report(Bench *bench, double value, const char *unit, Error *err, const char *name, ...);

/* Sorts the times. */
double bench_percentile_ms(int64_t *times_ns, int count, int percent);

/* One line for each suite; X(name) stands for `bool bench_name(Bench *, Error *)` in name.c. */
/* clang-format off */
#define FOR_EACH_SUITE(X) \
    X(convert) \
    X(depth_camera) \
    X(orb) \
    X(rectify) \
    X(transport) \
    X(sift) \
    X(stereo) \
    X(match) \
    X(concurrent) \
    X(pipeline) \
    X(priority) \
    X(commands) \
    /* end */
/* clang-format on */

#define DECLARE_SUITE(name) bool bench_##name(Bench *bench, Error *err);
FOR_EACH_SUITE(DECLARE_SUITE)
#undef DECLARE_SUITE
