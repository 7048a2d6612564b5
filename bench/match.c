/* Matching: descriptors on the device, matches to the host. */
#include "base/random.h"
#include "bench/bench.h"
#include "cuda/match/matcher.h"

#include <string.h>

typedef struct MatchCase {
    const char *variant;
    int count;
    MatchScope scope;
    SaccadeModel model;
    bool guided, tracks;
    SaccadeFormat format;
} MatchCase;

typedef struct MatchJob {
    Stream *stream;
    Matcher *matcher;
    Features sets[2];
    Matches out;
    void *host; /* where `out` is copied to, unless it is there already */
} MatchJob;

static void fill_at_random(const Features *set, uint64_t *random)
{
    set->header->count = (uint32_t)set->capacity;
    for (int i = 0; i < set->capacity; i++) {
        set->keypoints[i].x = (float)random_between(random, 0, 1279);
        set->keypoints[i].y = (float)random_between(random, 0, 719);
    }
    for (int i = 0; i < set->capacity * set->descriptor_bytes; i++)
        set->descriptors[i] = (uint8_t)random_next(random);
}

/* Half of the features have a partner. A fifth of those are in the wrong place; the others are on
 * the same row, of a wall for a homography and otherwise at any depth. */
static void add_partners(const Features *sets, SaccadeModel model, uint64_t *random)
{
    const size_t bytes = (size_t)sets[0].descriptor_bytes;
    for (int from = 0; from < sets[0].capacity; from += 2) {
        const int to = from * 7 % sets[0].capacity;
        uint8_t *descriptor = sets[1].descriptors + (size_t)to * bytes;
        memcpy(descriptor, sets[0].descriptors + (size_t)from * bytes, bytes);
        for (size_t i = 0; i < bytes; i++) descriptor[i] ^= (uint8_t)random_below(random, 4);
        if (from % 5 == 0) continue;
        const double spread = model == SACCADE_MODEL_HOMOGRAPHY ? 1 : 60;
        sets[1].keypoints[to] = sets[0].keypoints[from];
        sets[1].keypoints[to].x -= (float)random_between(random, 5, 5 + spread);
        sets[1].keypoints[to].y += (float)random_between(random, -0.5, 0.5);
    }
}

static bool make_sets(Bench *bench, const MatchCase *c, Features *sets, Error *err)
{
    const size_t bytes = features_bytes(c->format, c->count);
    uint64_t random = 1;
    for (int side = 0; side < 2; side++) {
        void *host = stream_alloc_host(&bench->stream, bytes, err);
        if (!host) return false;
        sets[side] = features_view(host, c->format, c->count);
        fill_at_random(&sets[side], &random);
    }
    add_partners(sets, c->model, &random);
    for (int side = 0; side < 2; side++) {
        void *copy = stream_alloc_copy(&bench->stream, sets[side].header, bytes, err);
        if (!copy) return false;
        sets[side] = features_view(copy, c->format, c->count);
        bench->input_bytes += bytes;
    }
    return true;
}

static bool enqueue(void *state, Error *err)
{
    MatchJob *job = state;
    const Features first = job->sets[0];
    const Features second = job->sets[1];
    job->sets[0] = second; /* so that tracks see two frames in turn */
    job->sets[1] = first;
    return matcher_run(job->matcher, &first, &second, &job->out, err) &&
           (job->host == job->out.header || stream_copy(job->stream, job->host, job->out.header,
                                                        matches_bytes(job->out.capacity), err));
}

static bool run_case(Bench *bench, const void *arguments, Error *err)
{
    const MatchCase *c = arguments;
    const MatcherSettings settings = {
        .sets = {c->format, c->count, c->count},
        .rules = {.ratio = DEFAULT_MATCH_RATIO,
                  .cross_check = true,
                  .drop_strays = c->tracks,
                  .scope = c->scope,
                  .rig = {700, 700, 640, 360, 0.1F, 1280, 2}},
        .verify = {c->model, 3, DEFAULT_MAX_SAMPLES, 0},
        .guided = c->guided,
        .tracks = c->tracks,
    };
    const size_t bytes = matches_bytes(c->count);
    MatchJob job = {.stream = &bench->stream,
                    .host = stream_alloc_pinned(&bench->stream, bytes, err)};
    if (!job.host || !make_sets(bench, c, job.sets, err)) return false;
    /* Verification and tracks read the matches back, so theirs stay on the device until the end. */
    void *out = c->model != SACCADE_MODEL_NONE || c->tracks ? stream_alloc(job.stream, bytes, err)
                                                            : job.host;
    if (!out) return false;
    job.out = matches_view(out, c->count);
    job.matcher = matcher_create(job.stream, &settings, err);
    return job.matcher &&
           bench_time(bench, enqueue, &job, err, "match %s %dx%d%s",
                      c->format == SACCADE_ORB ? "orb" : "sift", c->count, c->count, c->variant);
}

bool bench_match(Bench *bench, Error *err)
{
    static const MatchCase cases[] = {
        {"", .count = 2048},
        {"", .count = 8192},
        {"", .count = 32768},
        {", tracks", 2048, .tracks = true},
        {", left and right", 2048, .scope = MATCH_ALONG_ROWS},
        {", homography", 2048, .model = SACCADE_MODEL_HOMOGRAPHY},
        {", fundamental", 2048, .model = SACCADE_MODEL_FUNDAMENTAL},
        {", homography, guided", 2048, .model = SACCADE_MODEL_HOMOGRAPHY, .guided = true},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        MatchCase c = cases[i];
        const bool takes_seconds = bench->device.backend == BACKEND_CPU && c.count > 2048;
        if (takes_seconds || (*c.variant && !bench->options->all_sizes)) continue;
        for (c.format = SACCADE_ORB; c.format <= SACCADE_SIFT; c.format++)
            if (!bench_case(bench, run_case, &c, err)) return false;
    }
    return true;
}
