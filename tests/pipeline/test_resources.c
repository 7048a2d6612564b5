/* Memory, descriptors and threads: flat while running, and all given back when start-up fails. */
#include "probe.h"
#include "support/process.h"
#include "support/reading.h"
#include "support/rig.h"
#include "support/running.h"

#include <errno.h>
#include <malloc.h>
#include <string.h>

/* The linker sends our own code's allocations here. */
static atomic_long allocations, failing_allocation = -1;
static _Thread_local bool is_reader;

static bool may_allocate(void) { return is_reader || allocations++ != failing_allocation; }

#define WRAP(type, name, refusal, parameters, arguments)                                           \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        return may_allocate() ? __real_##name arguments : (errno = ENOMEM, refusal);               \
    }
/* NOLINTBEGIN(bugprone-macro-parentheses) */
WRAP(void *, malloc, NULL, (size_t size), (size))
WRAP(void *, calloc, NULL, (size_t count, size_t size), (count, size))
WRAP(void *, realloc, NULL, (void *old, size_t size), (old, size))
WRAP(int, posix_memalign, ENOMEM, (void **to, size_t align, size_t size), (to, align, size))
/* NOLINTEND(bugprone-macro-parentheses) */

/* And its allocations from CUDA, which are counted apart. */
static long cuda_allocations, failing_cuda_allocation = -1, cuda_blocks;

#ifdef WRAP_CUDA
enum { CUDA_OUT_OF_MEMORY = 2 };

#define WRAP_CUDA_CALL(name, blocks, parameters, arguments)                                        \
    int __real_##name parameters;                                                                  \
    int __wrap_##name parameters;                                                                  \
    int __wrap_##name parameters                                                                   \
    {                                                                                              \
        if ((blocks) > 0 && cuda_allocations++ == failing_cuda_allocation)                         \
            return CUDA_OUT_OF_MEMORY;                                                             \
        cuda_blocks += (blocks);                                                                   \
        return __real_##name arguments;                                                            \
    }
/* NOLINTBEGIN(bugprone-macro-parentheses) */
WRAP_CUDA_CALL(cudaMalloc, 1, (void **to, size_t size), (to, size))
WRAP_CUDA_CALL(cudaHostAlloc, 1, (void **to, size_t size, unsigned flags), (to, size, flags))
WRAP_CUDA_CALL(cudaFree, -1, (void *block), (block))
WRAP_CUDA_CALL(cudaFreeHost, -1, (void *block), (block))
/* NOLINTEND(bugprone-macro-parentheses) */
#endif

static const char whole_pipeline[] =
    "name: whole\nstages:\n"
    "  camera: {type: synthetic, size: 48x40, fps: 0, loop: 4}\n"
    "  rectify: {type: rectify, input: camera}\n"
    "  stereo: {type: stereo, input: rectify, disparities: 8}\n"
    "  cloud: {type: cloud, input: stereo}\n"
    "  features: {type: orb, input: rectify, max_features: 50}\n"
    "  sift: {type: sift, input: rectify, max_features: 50}\n"
    "  tracks: {type: match, input: features, verify: homography}\n"
    "publish: [stereo, cloud, features, sift, tracks]\n";

static bool run_frames(Pipeline *pipeline, const char *backend, uint64_t frames,
                       long *allocations_when_open, Error *err)
{
    if (!config_parse(pipeline_config(pipeline), "whole.yaml", whole_pipeline, err) ||
        !config_override(pipeline_config(pipeline), backend, err) ||
        !pipeline_plan(pipeline, NULL, err) ||
        !pipeline_open(pipeline, &(PipelineOptions){.frames = frames}, err))
        return false;
    *allocations_when_open = allocations + cuda_allocations;
    if (!pipeline_start(pipeline, err)) return false;
    await_end(pipeline);
    return pipeline_result(pipeline, err);
}

static void no_stage_allocates_while_it_runs(void **state)
{
    use_private_runtime_folder();
    Pipeline *pipeline = NULL;
    long when_open = 0;
    assert_ok((pipeline = pipeline_new(&err)) &&
              run_frames(pipeline, "backend=auto", 50, &when_open, &err));
    assert_int_equal(allocations + cuda_allocations, when_open);
    pipeline_free(pipeline);
}

/* Leaks show when this runs under AddressSanitizer. */
static void each_failed_allocation_is_reported_and_unwound(void **state)
{
    const int descriptors = count_entries("/proc/self/fd");
    bool succeeded = false;
    for (long failing = 0; !succeeded; failing++) {
        Error err = {0};
        long when_open = 0;
        allocations = 0;
        failing_allocation = failing;
        Pipeline *pipeline = pipeline_new(&err);
        succeeded = pipeline && run_frames(pipeline, "backend=cpu", 1, &when_open, &err);
        failing_allocation = -1;
        pipeline_free(pipeline);
        if (succeeded) {
            assert_true(allocations <= failing);
        } else {
            assert_contains(err.text, "memory");
            assert_int_equal(err.kind, ERROR_RUNTIME);
        }
        assert_int_equal(count_entries("/proc/self/fd"), descriptors);
    }
}

static void each_failed_cuda_allocation_names_its_stage_and_is_unwound(void **state)
{
    skip_without_gpu();
    bool succeeded = false;
    for (long failing = 0; !succeeded; failing++) {
        Error err = {0};
        long when_open = 0;
        cuda_allocations = cuda_blocks = 0;
        failing_cuda_allocation = failing;
        Pipeline *pipeline = pipeline_new(&err);
        succeeded = pipeline && run_frames(pipeline, "backend=cuda", 1, &when_open, &err);
        failing_cuda_allocation = -1;
        pipeline_free(pipeline);
        assert_int_equal(cuda_blocks, 0);
        assert_int_equal(succeeded, failing > 0 && cuda_allocations == failing);
        if (!succeeded) assert_contains(err.text, "': CUDA: allocating: out of memory");
    }
}

static void asking_for_too_much_is_refused_in_little_time_and_memory(void **state)
{
    static const char *const cases[][2] = {{"camera.size=8193x8192", "8192"},
                                           {"features.max_features=65537", "65536"},
                                           {"stereo.disparities=513", "512"},
                                           {"max_readers=65", "64"},
                                           {"leases=17", "16"}};
    if (TESTS_RUN_SLOWLY) skip(); /* sanitizers and emulators need the address space themselves */
    const char *config = test_scratch_file("whole.yaml", whole_pipeline);
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const Process run = process_run("prlimit", "--as=400000000", "--cpu=5", SACCADE, "run",
                                        config, "--set", cases[i][0]);
        assert_status(&run, 2);
        assert_contains(run.errors, "out of range");
        assert_contains(strstr(run.errors, "out of range"), cases[i][1]);
    }
}

typedef struct Usage {
    int descriptors, threads;
    long allocations;
    size_t heap;
} Usage;

/* Reads a few frames and measures while it is connected, so that the counts are steady. */
static Usage visit(void)
{
    SaccadeReader *reader = reader_open("soak/a,b");
    for (int i = 0; i < 20; i++) {
        const SaccadeFrame *frame = reader_next(reader);
        assert_int_equal(*(const uint8_t *)frame->messages[1].data,
                         frame->messages[0].stamp.frame % 251);
        saccade_release(frame);
    }
    const Usage usage = {count_entries("/proc/self/fd"), count_entries("/proc/self/task"),
                         allocations, mallinfo2().uordblks};
    saccade_close(reader);
    return usage;
}

static void a_million_frames_leave_everything_flat(void **state)
{
    enum { FRAMES = TESTS_RUN_SLOWLY ? 30000 : 1000000, HEAP_NOISE = 1 << 16 };
    Pipeline *pipeline =
        probe_start("name: soak\nbackend: cpu\npublish: [a, b]\nstages:\n"
                    "  camera: {type: ticker, frames: 1000000000, lossless: true}\n"
                    "  a: {type: relay, input: camera}\n"
                    "  b: {type: relay, input: a, second: camera}\n",
                    NULL);
    is_reader = true;
    const Usage first = visit();
    for (long visits = 1; probe_status(pipeline, "b").frames < FRAMES; visits++) {
        assert_false(pipeline_wait(pipeline, 20));
        const Usage now = visit();
        assert_true(now.descriptors <= first.descriptors + 1); /* the last visit's, being closed */
        assert_int_equal(now.threads, first.threads);
        assert_true(now.allocations <= first.allocations + visits); /* one for a connection */
        assert_true(now.heap < first.heap + HEAP_NOISE);
    }
    is_reader = false;
    pipeline_free(pipeline);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_stage_allocates_while_it_runs),
        cmocka_unit_test(each_failed_allocation_is_reported_and_unwound),
        cmocka_unit_test(each_failed_cuda_allocation_names_its_stage_and_is_unwound),
        cmocka_unit_test(asking_for_too_much_is_refused_in_little_time_and_memory),
        cmocka_unit_test(a_million_frames_leave_everything_flat),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
