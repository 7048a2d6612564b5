/* Races between streams, which no sanitizer sees: with streams delayed at random and recycled
 * buffers poisoned, every stage must still give the bytes of an undisturbed run on the CPU. */
#include "support/rig.h"
#include "support/running.h"

enum { FRAMES = TESTS_RUN_SLOWLY ? 6 : 30 };

static const char config[] =
    "name: chaos\nstages:\n"
    "  camera: {type: synthetic, size: 322x181, fps: 0}\n"
    "  small: {type: convert, input: camera, size: 241x135}\n"
    "  rectify: {type: rectify, input: small}\n"
    "  stereo: {type: stereo, input: rectify, disparities: 48, priority: 1}\n"
    "  cloud: {type: cloud, input: stereo}\n"
    "  left: {type: orb, input: rectify.left, max_features: 500}\n"
    "  right: {type: orb, input: rectify.right, max_features: 500}\n"
    "  tracks: {type: match, input: left, verify: fundamental}\n"
    "  pairs: {type: match, left: left, right: right}\n";
static const char *const ports[] = {
    "camera.right", "stereo.depth", "stereo.confidence", "cloud", "left", "tracks", "pairs"};

typedef struct Hashes {
    uint64_t of_frame[FRAMES];
} Hashes;

static void mix(uint64_t *hash, const void *data, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        *hash = (*hash ^ ((const uint8_t *)data)[i]) * 0x100000001b3U + 1;
}

/* Leaves out padding and the unused end of a list. */
static bool hash_result(void *user, Buffer block, const SaccadeStamp *stamp, Error *err)
{
    uint64_t *hash = &((Hashes *)user)->of_frame[stamp->frame];
    if (block.layout->format == SACCADE_MATCHES) {
        mix(hash, block.data, matches_bytes((int)buffer_matches(block).header->count));
    } else if (block.layout->format == SACCADE_ORB) {
        const Features features = buffer_features(block);
        mix(hash, features.keypoints, features.header->count * sizeof *features.keypoints);
        mix(hash, features.descriptors, (size_t)features.header->count * SACCADE_ORB_BYTES);
    } else {
        const Image image = buffer_image(block);
        for (int y = 0; y < image.height; y++)
            mix(hash, IMAGE_ROW(char, image, y), image_row_bytes(&image));
    }
    return true;
}

static void run(DeviceOptions device, Hashes hashes[])
{
    Pipeline *pipeline = NULL;
    Plan *plan = NULL;
    assert_ok((pipeline = pipeline_new(&err)) &&
              (plan = plan_text(pipeline, "chaos.yaml", config, NULL, &err)));
    plan->settings.device = device;
    for (int i = 0; i < COUNT_OF(ports); i++)
        assert_ok(plan_add_tap(plan, ports[i], hash_result, &hashes[i], &err));
    assert_ok(run_to_end(pipeline, FRAMES, &err));
    pipeline_free(pipeline);
}

static void assert_undisturbed(Backend backend, unsigned seeds)
{
    Hashes calm[COUNT_OF(ports)] = {0};
    run((DeviceOptions){.backend = BACKEND_CPU}, calm);
    for (unsigned seed = 1; seed <= seeds; seed++) {
        Hashes shaken[COUNT_OF(ports)] = {0};
        run((DeviceOptions){.backend = backend, .chaos_seed = seed}, shaken);
        for (int i = 0; i < COUNT_OF(ports); i++)
            for (int frame = 0; frame < FRAMES; frame++)
                if (!calm[i].of_frame[frame] ||
                    shaken[i].of_frame[frame] != calm[i].of_frame[frame])
                    test_fail("seed %u: %s differs at frame %d", seed, ports[i], frame);
    }
}

static void delayed_threads_give_the_same_bytes(void **state)
{
    assert_undisturbed(BACKEND_CPU, 1);
}

static void delayed_streams_give_the_same_bytes(void **state)
{
    skip_without_gpu();
    assert_undisturbed(BACKEND_CUDA, 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(delayed_threads_give_the_same_bytes),
        cmocka_unit_test(delayed_streams_give_the_same_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
