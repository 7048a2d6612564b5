/* Learns ORB's default sampling pattern, and prints it as cuda/orb/pattern.c.
 *
 * It photographs made-up scenes twice, finds the features that both views share, and picks from
 * many random tests the 256 that best tell the same feature from different ones. With each test's
 * answer as +1 or -1, each pick is the one that most raises
 *
 *     sum over tests of (agreement between the views - mean^2 - LEAST_AGREEMENT)
 *     -------------------------------------------------------------------------
 *               sqrt(sum over pairs of tests of (mean product)^2)
 *
 * The top is how much nearer a true match is than a false one; the bottom is how widely the
 * distances of false ones scatter. It reads nothing, and prints the same on every machine. */
#include "base/random.h"
#include "cuda/kernels.h"
#include "cuda/orb/descriptor.h"
#include "leaves.h"

#include <math.h>
#include <stdio.h>

enum {
    EXAMPLES = 16384,
    WORDS = EXAMPLES / 64,
    TRIALS = 40000,
    VIEW_FEATURES = 1000,
    MOST_POINTS = SMOOTHED_SIDE * SMOOTHED_SIDE,
};
#define LEAST_AGREEMENT 0.3
#define MOST_SLANT 1.4

/* A test that might be picked. */
typedef struct Trial {
    int first, second;       /* points */
    uint64_t answers[WORDS]; /* in the first view */
    double merit;
    int64_t overlap; /* the sum of its squared products with the tests picked so far */
} Trial;

typedef struct Lesson {
    OrbPoint points[MOST_POINTS]; /* every pixel within reach, with POINT_BITS of fraction */
    int point_count, example_count;
    uint16_t samples[2][MOST_POINTS][EXAMPLES]; /* [view] */
    Trial trials[TRIALS];
    int picked[ORB_TESTS];
    uint64_t random;
} Lesson;

typedef struct Camera {
    View view;
    Image picture;
    Orb *orb;
    Features features;
} Camera;

static void list_points(Lesson *lesson)
{
    for (int y = -ORB_PATTERN_REACH; y <= ORB_PATTERN_REACH; y++)
        for (int x = -ORB_PATTERN_REACH; x <= ORB_PATTERN_REACH; x++)
            if (x * x + y * y <= ORB_PATTERN_REACH * (ORB_PATTERN_REACH - 1))
                lesson->points[lesson->point_count++] =
                    (OrbPoint){(int8_t)(x * (1 << POINT_BITS)), (int8_t)(y * (1 << POINT_BITS))};
}

static bool open_camera(Camera *camera, Stream *stream, Error *err)
{
    OrbSettings settings = orb_default_settings(VIEW_SIDE, VIEW_SIDE, VIEW_FEATURES);
    settings.threshold = 7; /* its own, so that the pattern does not change with the default */
    void *block = stream_alloc(stream, features_bytes(SACCADE_ORB, VIEW_FEATURES), err);
    if (!block ||
        !stream_alloc_image(stream, &camera->picture, VIEW_SIDE, VIEW_SIDE, SACCADE_GREY8, err))
        return false;
    camera->features = features_view(block, SACCADE_ORB, VIEW_FEATURES);
    camera->orb = stream->kernels->orb->create(stream, &settings, err);
    return camera->orb != NULL;
}

/* The direction that a feature points in, within the scene. */
static Point heading(const View *view, const SaccadeKeypoint *keypoint)
{
    const Direction own = direction_of(keypoint->angle);
    const Point way = {own.cos * view->across.x + own.sin * view->down.x,
                       own.cos * view->across.y + own.sin * view->down.y};
    const double length = sqrt(way.x * way.x + way.y * way.y);
    return (Point){way.x / length, way.y / length};
}

/* No pattern can match features whose place, size or direction differ by much more than this. */
static bool same_feature(const Camera *cameras, const uint32_t *features)
{
    Point places[2];
    double sizes[2];
    for (int i = 0; i < 2; i++) {
        const SaccadeKeypoint *keypoint = &cameras[i].features.keypoints[features[i]];
        places[i] = view_to_scene(&cameras[i].view, keypoint->x, keypoint->y);
        sizes[i] = keypoint->size * view_zoom(&cameras[i].view);
    }
    const Point gap = {places[0].x - places[1].x, places[0].y - places[1].y};
    if (sqrt(gap.x * gap.x + gap.y * gap.y) > 1.5 * sizes[0] / NOMINAL_DIAMETER ||
        fmax(sizes[0], sizes[1]) > 1.12 * fmin(sizes[0], sizes[1]))
        return false;
    const Point first = heading(&cameras[0].view, &cameras[0].features.keypoints[features[0]]);
    const Point second = heading(&cameras[1].view, &cameras[1].features.keypoints[features[1]]);
    return first.x * second.x + first.y * second.y > 0.92;
}

static void add_example(Lesson *lesson, const Camera *cameras, const uint32_t *features)
{
    for (int view = 0; view < 2; view++) {
        uint16_t samples[MOST_POINTS];
        orb_sample_cpu(cameras[view].orb, features[view], lesson->points, lesson->point_count,
                       samples);
        for (int i = 0; i < lesson->point_count; i++)
            lesson->samples[view][i][lesson->example_count] = samples[i];
    }
    lesson->example_count++;
}

static bool gather_examples(Lesson *lesson, Stream *stream, Error *err)
{
    Image scene;
    Camera cameras[2];
    if (!stream_alloc_image(stream, &scene, SCENE_SIDE, SCENE_SIDE, SACCADE_GREY8, err) ||
        !open_camera(&cameras[0], stream, err) || !open_camera(&cameras[1], stream, err))
        return false;
    while (lesson->example_count < EXAMPLES) {
        leaves_paint(&scene, &lesson->random);
        for (Camera *camera = cameras; camera < cameras + 2; camera++) {
            camera->view = view_at_random(MOST_SLANT, &lesson->random);
            leaves_photograph(&camera->picture, &scene, &camera->view, &lesson->random);
            if (!stream->kernels->orb->run(camera->orb, &camera->picture, &camera->features, err))
                return false;
        }
        uint32_t pair[2];
        for (pair[0] = 0; pair[0] < cameras[0].features.header->count; pair[0]++)
            for (pair[1] = 0; pair[1] < cameras[1].features.header->count; pair[1]++)
                if (lesson->example_count < EXAMPLES && same_feature(cameras, pair))
                    add_example(lesson, cameras, pair);
    }
    return true;
}

VECTORISED static void make_trial(Trial *trial, Lesson *lesson)
{
    trial->first = random_below(&lesson->random, lesson->point_count);
    trial->second = (trial->first + 1 + random_below(&lesson->random, lesson->point_count - 1)) %
                    lesson->point_count;
    uint8_t answers[EXAMPLES];
    int changes = 0;
    int ones = 0;
    for (int i = 0; i < EXAMPLES; i++) {
        answers[i] = lesson->samples[0][trial->first][i] < lesson->samples[0][trial->second][i];
        changes += answers[i] ^
                   (lesson->samples[1][trial->first][i] < lesson->samples[1][trial->second][i]);
        ones += answers[i];
    }
    for (int bit = 0; bit < 64; bit++)
        for (int word = 0; word < WORDS; word++)
            trial->answers[word] |= (uint64_t)answers[bit * WORDS + word] << bit;
    const double mean = 2.0 * ones / EXAMPLES - 1;
    trial->merit = 1 - 2.0 * changes / EXAMPLES - mean * mean - LEAST_AGREEMENT;
}

VECTORISED static void count_overlaps(Lesson *lesson, const Trial *test)
{
    for (Trial *trial = lesson->trials; trial < lesson->trials + TRIALS; trial++) {
        int64_t differences = 0;
        for (int word = 0; word < WORDS; word++)
            differences += __builtin_popcountll(trial->answers[word] ^ test->answers[word]);
        trial->overlap += (EXAMPLES - 2 * differences) * (EXAMPLES - 2 * differences);
    }
}

/* The best trial to join the first `count` picked. */
static int best_trial(const Lesson *lesson, int count)
{
    double merit = 0;
    int64_t overlap = (int64_t)EXAMPLES * EXAMPLES; /* the newcomer's with itself */
    for (int i = 0; i < count; i++) {
        merit += lesson->trials[lesson->picked[i]].merit;
        overlap += lesson->trials[lesson->picked[i]].overlap;
    }
    int best = 0;
    double best_worth = 0;
    for (int i = 0; i < TRIALS; i++) {
        const double worth = (merit + lesson->trials[i].merit) /
                             sqrt((double)(overlap + 2 * lesson->trials[i].overlap));
        if (worth <= best_worth) continue;
        best = i;
        best_worth = worth;
    }
    return best;
}

static void pick_tests(Lesson *lesson)
{
    for (int i = 0; i < TRIALS; i++) make_trial(&lesson->trials[i], lesson);
    for (int count = 0; count < ORB_TESTS; count++) {
        lesson->picked[count] = best_trial(lesson, count);
        count_overlaps(lesson, &lesson->trials[lesson->picked[count]]);
    }
}

static void print_pattern(const Lesson *lesson)
{
    enum { TESTS_PER_LINE = 3 };
    puts("/* Printed by tools/learn_pattern.c. */\n#include \"cuda/orb/orb.h\"\n\n"
         "/* clang-format off */\nconst OrbPattern orb_default_pattern = {{");
    for (int i = 0; i < ORB_TESTS; i++) {
        const Trial *test = &lesson->trials[lesson->picked[i]];
        const OrbPoint first = lesson->points[test->first];
        const OrbPoint second = lesson->points[test->second];
        const int one = 1 << POINT_BITS;
        printf("    {%3d, %3d}, {%3d, %3d},%s", first.x / one, first.y / one, second.x / one,
               second.y / one, (i + 1) % TESTS_PER_LINE == 0 || i + 1 == ORB_TESTS ? "\n" : "");
    }
    puts("}};\n/* clang-format on */");
}

int main(void)
{
    static Lesson lesson;
    Error err = {0};
    Device device = {0};
    Stream stream = {0};
    list_points(&lesson);
    const bool gathered = device_open(&device, &(DeviceOptions){.backend = BACKEND_CPU}, &err) &&
                          stream_open(&stream, &device, 0, WAIT_SLEEP, &err) &&
                          gather_examples(&lesson, &stream, &err);
    stream_close(&stream);
    device_close(&device);
    if (!gathered) {
        fprintf(stderr, "learn_pattern: %s\n", err.text);
        return 1;
    }
    pick_tests(&lesson);
    print_pattern(&lesson);
    return fflush(stdout) == 0 ? 0 : 1;
}
