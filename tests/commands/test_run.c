/* `saccade run`, read from other processes. */
#include "support/process.h"
#include "support/reading.h"
#include "support/rig.h"
#include "support/scene.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define STAGES                                                                                     \
    "  rectify: {type: rectify, input: camera}\n"                                                  \
    "  stereo: {type: stereo, input: rectify}\n"                                                   \
    "  features: {type: orb, input: rectify.left}\n"                                               \
    "  tracks: {type: match, input: features}\n"

static void assert_depth_is_true(const SaccadeMessage *found, const SaccadeMessage *truth)
{
    const SaccadeCamera *camera = &found->layout->camera;
    const double scale = camera->fx * camera->baseline;
    int solid = 0;
    int right = 0;
    int wrong = 0;
    for (size_t i = 0; i < (size_t)camera->width * camera->height; i++) {
        const double error =
            fabs(scale / saccade_depth(found)[i] - scale / saccade_depth(truth)[i]);
        if (isinf(saccade_depth(truth)[i])) continue;
        solid++;
        right += error <= 1;
        wrong += error > 2;
    }
    assert_true(right > 0.8 * solid);
    assert_true(wrong < 0.03 * solid);
}

/* Takes each track's end back to the frame before, by the true depth and motion. */
static void assert_tracks_are_true(const SaccadeMessage *tracks, const SaccadeMessage *truth)
{
    const SaccadeCamera *camera = &truth->layout->camera;
    const SyntheticPose now = synthetic_pose(tracks->stamp.frame);
    const SyntheticPose before = synthetic_pose(tracks->stamp.other_frame);
    const SaccadeMatchList list = saccade_matches(tracks);
    size_t right = 0;
    for (const SaccadeMatch *match = list.matches; match < list.matches + list.count; match++) {
        const double z = fmin(
            saccade_depth(truth)[lroundf(match->y2) * camera->width + lroundf(match->x2)], 1e6);
        double back[2];
        scene_follow(camera, &now, &before, match->x2, match->y2, z, back);
        right += hypot(back[0] - match->x1, back[1] - match->y1) < 3;
    }
    assert_true(list.count > 300);
    assert_true(right > 0.9 * (double)list.count);
}

static void depth_and_tracks_agree_with_the_known_scene(void **state)
{
    const char *config = test_scratch_file(
        "scene.yaml", "name: scene\nwait_for_readers: 1\npublish: [camera.depth, stereo, tracks]\n"
                      "stages:\n  camera: {type: synthetic, fps: 0}\n" STAGES);
    Process run = process_start(SACCADE, "run", config, "--frames", "4");
    SaccadeReader *reader = reader_open("scene/camera.depth,stereo.depth,tracks");
    const SaccadeFrame *frame = NULL;
    for (uint64_t number = 0; number < 4; number++) {
        frame = reader_next(reader);
        assert_int_equal(frame->messages[0].stamp.frame, number);
        assert_depth_is_true(&frame->messages[1], &frame->messages[0]);
        if (number > 0) assert_tracks_are_true(&frame->messages[2], &frame->messages[0]);
        saccade_release(frame);
    }
    assert_int_equal(saccade_read(reader, &frame, PATIENCE_MS), -ENODATA);
    saccade_close(reader);
    process_finish(&run, 0);
}

/* The checksums that a reader gets from a replay of a data set, one after another. */
static void replay(const char *folder, const char *backend, char *checksums, size_t size)
{
    char assignment[4200];
    snprintf(assignment, sizeof assignment, "camera.path=%s", folder);
    const char *config = test_scratch_file(
        "replay.yaml", "name: replay\nwait_for_readers: 1\npublish: [stereo, features, tracks]\n"
                       "stages:\n  camera: {type: dataset}\n" STAGES);
    Process echo =
        process_start(SACCADE, "echo", "replay/stereo.depth,features,tracks", "--checksum");
    const Process run =
        process_run(SACCADE, "run", config, "--set", assignment, "--backend", backend);
    assert_status(&run, 0);
    process_finish(&echo, 0);
    checksums[0] = '\0';
    for (const char *at = echo.output; (at = strstr(at, "\"checksum\"")); at++)
        snprintf(checksums + strlen(checksums), size - strlen(checksums), "%.22s\n", at);
}

static void real_sequences_give_the_same_bytes_on_both_backends(void **state)
{
    static const struct {
        const char *name;
        size_t frames;
    } sequences[] = {{"kitti-03", 5}, {"euroc-mh01-a", 20}};
    for (int i = 0; i < (TESTS_RUN_SLOWLY ? 1 : COUNT_OF(sequences)); i++) {
        char cpu[2048];
        char gpu[2048];
        const char *folder = test_data_path("sequence/%s", sequences[i].name);
        replay(folder, "cpu", cpu, sizeof cpu);
        assert_int_equal(strlen(cpu), 3 * sequences[i].frames * 23);
        if (test_device(BACKEND_AUTO)->backend != BACKEND_CUDA) continue;
        replay(folder, "cuda", gpu, sizeof gpu);
        assert_string_equal(cpu, gpu);
    }
    skip_without_gpu();
}

static void two_sources_pair_each_frame_or_say_that_they_do_not(void **state)
{
    const char *config =
        test_scratch_file("two.yaml", "name: two\npublish: stereo\nstages:\n"
                                      "  a: {type: synthetic, size: 64x48, fps: 0}\n"
                                      "  b: {type: synthetic, size: 64x48, fps: 0}\n"
                                      "  stereo: {type: stereo, left: a, right: b.right}\n");
    const Process replays = process_run(SACCADE, "run", config, "--frames", "20");
    assert_status(&replays, 0);
    assert_contains(replays.output, "\nstereo        20 ");
    const Process mixed =
        process_run(SACCADE, "run", config, "--frames", "20", "--set", "a.fps=100");
    assert_status(&mixed, 1);
    assert_contains(mixed.errors, "stage 'stereo': no frames of its sources have come within");
}

static void a_signal_stops_it_cleanly_with_a_summary(void **state)
{
    static const int signals[] = {SIGINT, SIGTERM};
    for (int i = 0; i < COUNT_OF(signals); i++) {
        Process run =
            process_start(SACCADE, "run", "config/demo.yaml", "--set", "camera.size=160x90");
        const Process echo = process_run(SACCADE, "echo", "demo/stereo.depth", "--frames", "2");
        assert_contains(echo.output, "\"capture_ns\"");
        const Process twin = process_run(SACCADE, "run", "config/demo.yaml");
        assert_contains(twin.errors, "demo");
        assert_int_not_equal(twin.status, 0);
        process_signal(&run, signals[i]);
        process_signal(&run, signals[1 - i]); /* as if through timeout(1) */
        process_finish(&run, 0);
        assert_contains(run.output, "age p99 ms");
        assert_contains(run.output, "\ntracks ");
    }
}

static void systemd_hears_that_it_is_ready_alive_and_stopping(void **state)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", test_scratch_path("notify"));
    const int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0) test_fail("no socket");
    assert_int_equal(bind(fd, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO,
                                &(struct timeval){PATIENCE_MS / 1000, 0}, sizeof(struct timeval)),
                     0);
    assert_int_equal(setenv("NOTIFY_SOCKET", address.sun_path, 1), 0);
    Process run = process_start(SACCADE, "run", "config/demo.yaml", "--set", "camera.size=64x48");
    assert_int_equal(unsetenv("NOTIFY_SOCKET"), 0);

    char heard[256] = "";
    while (!strstr(heard, "STOPPING=1")) {
        assert_true(recv(fd, heard + strlen(heard), sizeof heard - strlen(heard) - 1, 0) > 0);
        if (strcmp(heard, "READY=1WATCHDOG=1") == 0) process_signal(&run, SIGTERM);
    }
    process_finish(&run, 0);
    close(fd);
}

static void asking_for_a_gpu_that_is_not_there_is_an_error(void **state)
{
    const Process run =
        process_run(SACCADE, "run", "config/demo.yaml", "--backend", "cuda", "--set", "device=63");
    assert_int_not_equal(run.status, 0);
    assert_true(strstr(run.errors, "GPU") || strstr(run.errors, "no CUDA"));
}

static void a_stalled_stage_ends_the_run_by_name(void **state)
{
    const Process run = process_run(SACCADE, "run", "config/demo.yaml", "--backend", "cpu", "--set",
                                    "camera.size=1280x720", "--set", "camera.loop=1", "--set",
                                    "stereo.disparities=512", "--set", "stereo.step=1", "--set",
                                    "publish=stereo", "--set", "stall_timeout=0.1");
    assert_status(&run, 1);
    assert_contains(run.errors, "' hangs");
}

static void exhausted_memory_ends_the_run_by_name(void **state)
{
    if (TESTS_RUN_SLOWLY) skip(); /* sanitizers and emulators need the address space themselves */
    const Process run =
        process_run("prlimit", "--as=1000000000", SACCADE, "run", "config/demo.yaml", "--backend",
                    "cpu", "--set", "camera.size=2560x1440", "--set", "stereo.disparities=512",
                    "--set", "stereo.step=1", "--set", "publish=stereo");
    assert_status(&run, 1);
    assert_contains(run.errors, "stage 'stereo': out of memory");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(depth_and_tracks_agree_with_the_known_scene),
        cmocka_unit_test(real_sequences_give_the_same_bytes_on_both_backends),
        cmocka_unit_test(two_sources_pair_each_frame_or_say_that_they_do_not),
        cmocka_unit_test(a_signal_stops_it_cleanly_with_a_summary),
        cmocka_unit_test(systemd_hears_that_it_is_ready_alive_and_stopping),
        cmocka_unit_test(a_stalled_stage_ends_the_run_by_name),
        cmocka_unit_test(exhausted_memory_ends_the_run_by_name),
        cmocka_unit_test(asking_for_a_gpu_that_is_not_there_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
