/* Eight extractors and matchers at once, each on its own thread and stream, share nothing: each
 * gives the bytes that it gives alone. */
#include "cuda/match/matcher.h"
#include "cuda/orb/orb.h"
#include "cuda/sift/sift.h"
#include "feature_sets.h"

#include <pthread.h>

enum { WORKERS = 8, FRAMES = 4, CAPACITY = 300 };

typedef struct Worker {
    Rig rig;
    SaccadeFormat format;
    void *extractor;
    Matcher *matcher;
    Image images[FRAMES];
    Features features[FRAMES];
    Matches matches[FRAMES];
    pthread_barrier_t *start;
    Error error; /* cmocka cannot fail a test from another thread */
} Worker;

/* No two workers have the same images, size and settings. */
static void open_worker(Worker *worker, int number)
{
    *worker = (Worker){0};
    Rig *rig = &worker->rig;
    rig_open(rig, BACKEND_AUTO);
    const int width = 240 + 7 * number;
    const int height = 180 - 3 * number;
    const SaccadeFormat format = worker->format = number % 2 ? SACCADE_SIFT : SACCADE_ORB;
    const OrbSettings orb = orb_default_settings(width, height, CAPACITY);
    const SiftSettings sift = sift_default_settings(width, height, CAPACITY);
    if (format == SACCADE_ORB)
        assert_ok(worker->extractor = rig->stream.kernels->orb->create(&rig->stream, &orb, &err));
    else
        assert_ok(worker->extractor = rig->stream.kernels->sift->create(&rig->stream, &sift, &err));
    const MatcherSettings settings = {.sets = {format, CAPACITY, CAPACITY},
                                      .rules = {.ratio = DEFAULT_MATCH_RATIO, .cross_check = true},
                                      .verify = {number % 3, 3, DEFAULT_MAX_SAMPLES, 0},
                                      .guided = number > 3,
                                      .tracks = true};
    assert_ok(worker->matcher = matcher_create(&rig->stream, &settings, &err));
    for (int frame = 0; frame < FRAMES; frame++) {
        worker->images[frame] = rig_pattern(rig, PATTERN_TEXTURE, width, height, SACCADE_GREY8,
                                            (unsigned)number + 1, 5 * frame);
        worker->features[frame] = features_output(rig, format, CAPACITY);
        worker->matches[frame] = matches_output(rig, CAPACITY);
    }
}

static bool run_frame(Worker *worker, int frame, Error *err)
{
    const Kernels *kernels = worker->rig.stream.kernels;
    ExtractFn *extract = worker->format == SACCADE_ORB ? kernels->orb->run : kernels->sift->run;
    const Features *features = &worker->features[frame];
    return extract(worker->extractor, &worker->images[frame], features, err) &&
           matcher_run(worker->matcher, NULL, features, &worker->matches[frame], err);
}

static void *work(void *argument)
{
    Worker *worker = argument;
    bool ok = device_bind(worker->rig.stream.device, &worker->error);
    for (int frame = 0; frame < FRAMES; frame++) {
        if (worker->start) pthread_barrier_wait(worker->start);
        ok = ok && run_frame(worker, frame, &worker->error);
    }
    if (ok) stream_wait(&worker->rig.stream, &worker->error);
    return NULL;
}

static void assert_same_results(Worker *together, Worker *alone)
{
    assert_string_equal(together->error.text, "");
    assert_string_equal(alone->error.text, "");
    for (int frame = 0; frame < FRAMES; frame++) {
        assert_memory_equal(rig_read(&together->rig, together->features[frame].header),
                            rig_read(&alone->rig, alone->features[frame].header),
                            features_bytes(alone->format, CAPACITY));
        assert_memory_equal(rig_read(&together->rig, together->matches[frame].header),
                            rig_read(&alone->rig, alone->matches[frame].header),
                            matches_bytes(CAPACITY));
    }
    assert_true(read_matches(&alone->rig, &alone->matches[FRAMES - 1]).header->count > 20);
}

static void eight_together_give_what_each_gives_alone(void **state)
{
    static Worker workers[WORKERS];
    pthread_t threads[WORKERS];
    pthread_barrier_t start;
    assert_int_equal(pthread_barrier_init(&start, NULL, WORKERS), 0);
    for (int i = 0; i < WORKERS; i++) {
        open_worker(&workers[i], i);
        workers[i].start = &start;
    }
    for (int i = 0; i < WORKERS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, work, &workers[i]), 0);
    for (int i = 0; i < WORKERS; i++) assert_int_equal(pthread_join(threads[i], NULL), 0);
    pthread_barrier_destroy(&start);

    for (int i = 0; i < WORKERS; i++) {
        Worker alone;
        open_worker(&alone, i);
        work(&alone);
        assert_same_results(&workers[i], &alone);
        rig_close(&alone.rig);
        rig_close(&workers[i].rig);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(eight_together_give_what_each_gives_alone)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
