#include "base/clock.h"
#include "drivers/image_file.h"
#include "drivers/playlist.h"
#include "support/pattern.h"
#include "support/process.h"

#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define RESULTS "rig/stereo.depth,features,tracks"

static const char *config_of(const char *camera, const char *rest)
{
    char text[4096];
    snprintf(text, sizeof text, "name: rig\nstages:\n  camera: {%s}\n%s", camera, rest);
    return test_scratch_file("rig.yaml", text);
}

static Process start_camera(void)
{
    return process_start(SACCADE, "run",
                         config_of("type: synthetic, size: 160x120, fps: 200, loop: 4",
                                   "publish: [camera, camera.right]\n"));
}

/* Decodes every image that is listed, and returns the number of pairs. */
static int count_whole_frames(const char *folder)
{
    Arena arena = {0};
    Playlist playlist;
    ImageFile file = {0};
    assert_ok(playlist_of_dataset(&playlist, &(Dataset){.path = folder}, &arena, &err));
    assert_int_equal(playlist.calibration_count, 2);
    for (int eye = 0; eye < 2; eye++)
        for (int i = 0; i < playlist.reels[eye].count; i++)
            assert_ok(image_file_read(&file, playlist.reels[eye].shots[i].path, &err));
    image_file_free(&file);
    arena_free(&arena);
    return playlist.reels[0].count;
}

static size_t count_images(const char *name)
{
    glob_t images = {0};
    glob(test_scratch_path("%s/mav0/cam1/data/*.png", name), 0, NULL, &images);
    const size_t count = images.gl_pathc;
    globfree(&images);
    return count;
}

static void wait_for_images(const char *name, size_t count)
{
    for (int tries = 0; count_images(name) < count; tries++) {
        if (tries == 6000) test_fail("%s does not grow", name);
        clock_sleep_until(clock_now_ns() + 10 * NS_PER_MS);
    }
}

static long number_before(const char *text, const char *words)
{
    assert_contains(text, words);
    const char *at = strstr(text, words);
    while (at[-1] != ' ') at--;
    return strtol(at, NULL, 10);
}

/* Of each message, what must not differ between a run and its replay. */
static void summarise(const char *lines, char *summary, size_t size)
{
    static const char *const keys[] = {"\"source_ns\"", "\"checksum\""};
    summary[0] = '\0';
    for (int i = 0; i < COUNT_OF(keys); i++)
        for (const char *at = lines; (at = strstr(at, keys[i])); at++)
            snprintf(summary + strlen(summary), size - strlen(summary), "%.*s\n",
                     (int)strcspn(at, ","), at);
}

static void run_for_results(const char *config, const char *readers, char *summary, size_t size)
{
    Process echo = process_start(SACCADE, "echo", RESULTS, "--checksum");
    const Process run = process_run(SACCADE, "run", config, "--set", readers);
    assert_status(&run, 0);
    process_finish(&echo, 0);
    summarise(echo.output, summary, size);
}

/* Four pairs, so dark that 16-bit ones could be taken for 12-bit ones. */
static void describe_dim_images(char *camera, size_t size, int bits)
{
    const char *folders[2] = {test_scratch_path("left%d", bits),
                              test_scratch_path("right%d", bits)};
    for (int eye = 0; eye < 2; eye++) {
        assert_int_equal(mkdir(folders[eye], 0777), 0);
        for (int i = 0; i < 4; i++) {
            Image image = pattern_image(PATTERN_TEXTURE, 224, 126,
                                        bits == 8 ? SACCADE_GREY8 : SACCADE_GREY16, 1, 9 * eye + i);
            for (size_t word = 0; bits == 16 && word < image_bytes(&image) / 2; word++)
                ((uint16_t *)image.data)[word] >>= 4;
            assert_ok(image_file_write_png(
                &image, test_scratch_path("%s/%d.png", strrchr(folders[eye], '/') + 1, i), &err));
            image_free(&image);
        }
    }
    snprintf(camera, size, "type: images, left: '%s', right: '%s', bits: 16", folders[0],
             folders[1]);
}

#define AFTER_RECTIFY                                                                              \
    "  stereo: {type: stereo, input: rectify, disparities: 32}\n"                                  \
    "  features: {type: orb, input: rectify.left}\n"                                               \
    "  tracks: {type: match, input: features}\n"                                                   \
    "publish: [camera.left, camera.right, stereo.depth, features, tracks]\n"

static void a_replay_gives_the_bytes_of_the_run_that_was_recorded(void **state)
{
    for (int bits = 8; bits <= 16; bits += 8) {
        char camera[512], rest[2048], live[2048], replayed[2048];
        const char *folder = test_scratch_path("bits%d", bits);
        char *calibration = realpath("tests/calibration/samples/kalibr-imu.yaml", NULL);
        describe_dim_images(camera, sizeof camera, bits);
        snprintf(rest, sizeof rest,
                 "  rectify: {type: rectify, input: camera, calibration: '%s', calibration_fit: "
                 "scale}\n" AFTER_RECTIFY,
                 calibration);
        free(calibration);
        Process record = process_start(SACCADE, "record", "rig", "-o", folder, "--every-frame");
        run_for_results(config_of(camera, rest), "wait_for_readers=2", live, sizeof live);
        process_finish(&record, 0);
        assert_contains(record.output, "holds 4 frames");
        assert_contains(live, "checksum");

        snprintf(camera, sizeof camera, "type: dataset, path: '%s'", folder);
        run_for_results(
            config_of(camera, "  rectify: {type: rectify, input: camera}\n" AFTER_RECTIFY),
            "wait_for_readers=1", replayed, sizeof replayed);
        assert_string_equal(live, replayed);
    }
}

static void a_recording_is_never_overwritten(void **state)
{
    const char *folder = test_scratch_path("once");
    Process camera = start_camera();
    const Process first = process_run(SACCADE, "record", "rig", "-o", folder, "--frames", "3");
    assert_status(&first, 0);
    const Process second = process_run(SACCADE, "record", "rig", "-o", folder, "--frames", "5");
    assert_status(&second, 2);
    assert_contains(second.errors, "already holds a recording");
    assert_int_equal(count_whole_frames(folder), 3);
    process_stop(&camera, SIGINT);
}

static void a_later_pair_is_preferred_to_half_of_the_camera(void **state)
{
    const char *folder = test_scratch_path("pair");
    Process camera = process_start(SACCADE, "run",
                                   config_of("type: synthetic, size: 160x120, loop: 2",
                                             "  rectify: {type: rectify, input: camera}\n"
                                             "publish: [camera, rectify, rectify.right]\n"));
    const Process record = process_run(SACCADE, "record", "rig", "-o", folder, "--frames", "1");
    assert_status(&record, 0);
    assert_contains(record.errors, "rectify.right as cam1");
    assert_int_equal(count_whole_frames(folder), 1);
    process_stop(&camera, SIGINT);
}

static void what_cannot_be_recorded_leaves_nothing(void **state)
{
    const char *folder = test_scratch_path("nothing");
    Process camera =
        process_start(SACCADE, "run",
                      config_of("type: synthetic, size: 160x120, loop: 2",
                                "  features: {type: orb, input: camera}\npublish: [features]\n"));
    const Process bare = process_run(SACCADE, "record", "rig", "-o", folder);
    assert_status(&bare, 2);
    assert_contains(bare.errors, "add camera.left");
    const Process named = process_run(SACCADE, "record", "rig/features", "-o", folder);
    assert_status(&named, 2);
    assert_contains(named.errors, "only a camera's images");
    assert_int_not_equal(access(folder, F_OK), 0);
    process_stop(&camera, SIGINT);
}

static void a_frozen_recorder_holds_nobody_up_and_owns_up_to_its_drops(void **state)
{
    Process camera = start_camera();
    Process record = process_start(SACCADE, "record", "rig", "-o", test_scratch_path("frozen"));
    wait_for_images("frozen", 2);
    process_signal(&record, SIGSTOP);
    const Process other = process_run(SACCADE, "echo", "rig/camera", "--frames", "30");
    assert_status(&other, 0);
    const size_t before = count_images("frozen");
    process_signal(&record, SIGCONT);
    wait_for_images("frozen", before + 70); /* more than its backlog can hold */
    process_stop(&camera, SIGINT);
    process_finish(&record, 0);
    assert_true(number_before(record.output, " dropped by the recorder") >= 25);
    assert_int_equal(number_before(record.output, " frames"),
                     count_whole_frames(test_scratch_path("frozen")));
}

static void a_lost_terminal_ends_a_recording_cleanly(void **state)
{
    const char *folder = test_scratch_path("hangup");
    Process camera = start_camera();
    assert_true(signal(SIGHUP, SIG_DFL) != SIG_ERR); /* in case the tests run under nohup */
    Process record = process_start(SACCADE, "record", "rig", "-o", folder);
    wait_for_images("hangup", 2);
    process_stop(&record, SIGHUP);
    assert_int_equal(number_before(record.output, " frames"), count_whole_frames(folder));
    process_stop(&camera, SIGINT);
}

static void a_timed_recording_ends_though_frames_stop_coming(void **state)
{
    Process camera = process_start(
        SACCADE, "run", config_of("type: synthetic, size: 64x48, fps: 10", "publish: camera\n"));
    Process record =
        process_start(SACCADE, "record", "rig", "-o", test_scratch_path("timed"), "--seconds", "1");
    process_wait_for_text(&record, "as cam0");
    process_signal(&camera, SIGSTOP);
    process_finish(&record, 0);
    process_kill(&camera);
}

static void a_killed_recorder_leaves_a_whole_recording(void **state)
{
    Process camera = start_camera();
    for (int round = 0; round < 6; round++) {
        char name[16];
        snprintf(name, sizeof name, "killed%d", round);
        const char *folder = test_scratch_path("%s", name);
        Process record =
            process_start(SACCADE, "record", "rig/camera.left,camera.right", "-o", folder);
        wait_for_images(name, 10); /* more than are being written at once */
        process_kill(&record);
        assert_true(count_whole_frames(folder) > 0);
    }
    process_stop(&camera, SIGINT);
}

static void a_full_disk_leaves_a_whole_recording(void **state)
{
    const char *disk = test_scratch_path("disk"), *copy = test_scratch_path("copy");
    assert_int_equal(mkdir(disk, 0777), 0);
    if (process_run("unshare", "-rm", "mount", "-t", "tmpfs", "none", disk).status != 0) skip();
    Process camera = start_camera();
    const Process record = process_run("unshare", "-rm", "sh", "-c",
                                       "mount -t tmpfs -o size=400k none $1 && $3 $4 record rig -o "
                                       "$1/a; s=$?; cp -r $1/a $2; exit $s",
                                       "sh", disk, copy, SACCADE_EMULATOR, SACCADE);
    process_stop(&camera, SIGINT);
    assert_status(&record, 1);
    assert_contains(record.errors, "No space left");
    assert_int_equal(number_before(record.output, " frames"), count_whole_frames(copy));
    assert_int_equal(count_images("copy"), count_whole_frames(copy));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_replay_gives_the_bytes_of_the_run_that_was_recorded),
        cmocka_unit_test(a_recording_is_never_overwritten),
        cmocka_unit_test(a_later_pair_is_preferred_to_half_of_the_camera),
        cmocka_unit_test(what_cannot_be_recorded_leaves_nothing),
        cmocka_unit_test(a_frozen_recorder_holds_nobody_up_and_owns_up_to_its_drops),
        cmocka_unit_test(a_lost_terminal_ends_a_recording_cleanly),
        cmocka_unit_test(a_timed_recording_ends_though_frames_stop_coming),
        cmocka_unit_test(a_killed_recorder_leaves_a_whole_recording),
        cmocka_unit_test(a_full_disk_leaves_a_whole_recording),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
