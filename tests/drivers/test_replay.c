#include "base/clock.h"
#include "drivers/replay.h"
#include "support/test.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static Arena arena;
static ReplaySettings settings;
static Driver *driver;

static int clean_up(void **state)
{
    if (driver) driver->close(driver);
    driver = NULL;
    arena_free(&arena);
    settings = (ReplaySettings){0};
    return 0;
}

/* Makes the folders on its way. */
static void put(const char *name, const char *text)
{
    for (const char *slash = name; (slash = strchr(slash + 1, '/'));)
        mkdir(test_scratch_path("%.*s", (int)(slash - name), name), 0777);
    test_scratch_file(name, text);
}

/* An image of one pixel. Its name may end in anything, as files are told by their content. */
PRINTF_LIKE(3) static void put_pixel(int value, int white, const char *format, ...)
{
    char name[128], text[64];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    snprintf(text, sizeof text, "P2 1 1 %d %d\n", white, value);
    put(name, text);
}

static void *lend(void *owner, size_t bytes, Error *err) { return arena_alloc(owner, bytes, err); }

static bool start(Error *err)
{
    if (driver) driver->close(driver);
    driver = NULL;
    return replay_inspect(&settings, err) &&
           (driver = replay_create(&settings, (PinnedMemory){lend, &arena}, err));
}

static bool play_folder(const char *name, int64_t period_ns, Error *err)
{
    const char *path = test_scratch_path("%s", name);
    settings.playlist = (Playlist){.eyes = 1, .period_ns = period_ns};
    return reel_of_images(settings.playlist.reels, &path, 1, period_ns, &arena, err) && start(err);
}

static bool play_dataset(const char *name, Error *err)
{
    const Dataset dataset = {.path = test_scratch_path("%s", name), .max_skew_ns = 10};
    return playlist_of_dataset(&settings.playlist, &dataset, &arena, err) && start(err);
}

typedef struct Seen {
    CaptureStatus status;
    int pixels[2];
    CaptureTimes times;
    Error error;
} Seen;

static Seen next(void)
{
    Capture capture = {0};
    Seen seen = {.status = CAPTURE_WAITING};
    while (seen.status == CAPTURE_WAITING)
        seen.status = driver->next(driver, &capture, &seen.error);
    if (seen.status != CAPTURE_FRAME) return seen;
    for (int eye = 0; eye < capture.image_count; eye++)
        memcpy(&seen.pixels[eye], capture.images[eye].planes[0], capture.images[eye].bits / 8);
    seen.times = capture.times;
    driver->release(driver);
    return seen;
}

static void expect(int left, int right, int64_t source_ns)
{
    const Seen seen = next();
    if (seen.status != CAPTURE_FRAME) test_fail("no frame: %s", seen.error.text);
    assert_int_equal(seen.pixels[0], left);
    assert_int_equal(seen.pixels[1], right);
    assert_int_equal(seen.times.source_ns, source_ns);
    assert_int_equal(seen.times.missed, 0);
}

static void a_folder_plays_whole_and_in_natural_order(void **state)
{
    for (int i = 0; i < 120; i++) put_pixel(i, 255, "many/frame%d.%s", i, i % 2 ? "PNG" : "pgm");
    put("many/notes.txt", "no image");
    put("many/._frame0.pgm", "no image");
    assert_ok(play_folder("many", 1000, &err));
    for (int i = 0; i < 120; i++) expect(i, 0, i * INT64_C(1000));
    assert_int_equal(next().status, CAPTURE_END);
}

static void time_runs_on_through_a_loop(void **state)
{
    settings.loop = true;
    for (int count = 1; count < 14; count++) {
        put_pixel(count - 1, 255, "loop/%d.pgm", count);
        assert_ok(play_folder("loop", 1000, &err));
        for (int i = 0; i < 40; i++) expect(i % count, 0, i * INT64_C(1000));
    }
}

static void the_recorded_pace_is_never_early_and_counts_what_it_misses(void **state)
{
    enum { COUNT = 40 };
    const int64_t period_ns = 2 * NS_PER_MS;
    for (int i = 0; i < COUNT; i++) put_pixel(i, 255, "paced/%d.pgm", i);
    settings.paced = true;
    assert_ok(play_folder("paced", period_ns, &err));
    const int64_t before = clock_now_ns();
    int accounted = 0, missed = 0;
    for (Seen seen; (seen = next()).status == CAPTURE_FRAME; accounted++) {
        accounted += (int)seen.times.missed;
        missed += (int)seen.times.missed;
        assert_int_equal(seen.pixels[0], accounted);
        assert_true(seen.times.capture_ns - before >= accounted * period_ns);
        if (accounted == 0) clock_sleep_until(clock_now_ns() + 20 * period_ns);
    }
    assert_int_equal(accounted, COUNT);
    assert_true(missed >= 10);
}

static void sixteen_bit_files_that_use_fewer_bits_are_not_black(void **state)
{
    for (int i = 0; i < 10; i++)
        put_pixel(i == 0 ? 3 : i == 9 ? 4095 : 1023, 65535, "deep/%d.pgm", i);
    assert_ok(play_folder("deep", 1, &err));
    assert_int_equal(settings.bits, 10);
    expect(3 << 6, 0, 0);
    for (int i = 1; i < 9; i++) expect(65535, 0, i);
    assert_contains(next().error.text, "9.pgm has samples of more than 10 bits: set `bits` to 12");

    settings.bits = 12;
    assert_ok(play_folder("deep", 1, &err));
    expect(3 << 4, 0, 0);
    settings.depth = true;
    assert_ok(play_folder("deep", 1, &err));
    expect(3, 0, 0);
}

static void a_bad_image_stops_the_replay_at_its_turn(void **state)
{
    put_pixel(1, 255, "bad/1.pgm");
    put("bad/2.pgm", "P2 1 1 255");
    assert_ok(play_folder("bad", 1, &err));
    expect(1, 0, 0);
    const Seen seen = next();
    assert_int_equal(seen.status, CAPTURE_FAILED);
    assert_contains(seen.error.text, "2.pgm: damaged PNM");
    put("bad/2.pgm", "P2 2 1 255 0 0");
    assert_ok(play_folder("bad", 1, &err));
    expect(1, 0, 0);
    assert_contains(next().error.text, "2.pgm is 2x1, but the first image is 1x1");
}

static void put_euroc(const char *left_list, const char *right_list)
{
    for (int eye = 0; eye < 2; eye++)
        for (int i = 1; i <= 4; i++)
            put_pixel(10 * eye + i, 255, "euroc/mav0/cam%d/data/%d00.png", eye, i);
    put("euroc/mav0/cam0/data.csv", left_list);
    put("euroc/mav0/cam1/data.csv", right_list);
}

static void euroc_images_pair_by_time_however_the_lists_were_saved(void **state)
{
    static const char *const lists[] = {
        "#timestamp [ns],filename\n100,100.png\n200,200.png\n400,400.png\n",
        "\xef\xbb\xbfns;name\r\n\"100\";\"100.png\"\r\n;\r\n\r\n200; 200.png \r\n400;400.png",
        "100\n200\n400", "100,100.png\n200,200.png\n400,400.png\n50", /* cut off in its last row */
    };
    for (int i = 0; i < COUNT_OF(lists); i++) {
        put_euroc(lists[i], "95,300.png\n101,100.png\n300,300.png\n400,400.png\n");
        assert_ok(play_dataset(i % 2 ? "euroc" : "euroc/mav0", &err));
        assert_int_equal(settings.playlist.unpaired, 3);
        expect(1, 11, 100);
        expect(4, 14, 400);
        assert_int_equal(next().status, CAPTURE_END);
    }
}

static void mistakes_in_a_data_set_are_named(void **state)
{
    static const char *const mistakes[][2] = {
        {"#\n1.40364E+18,100.png\n", "cam0/data.csv:2: '1.40364E+18' is no time"},
        {"n/a,100.png\n200,200.png\n", "data.csv:1: 'n/a' is no time"},
        {"200,200.png\n100,100.png\n", "data.csv:2: 100 is no later"},
        {"100,gone.png\n", "cannot open"},
        {"#timestamp\n", "lists no frames"},
        {"300,300.png\n", "within `max_skew`"},
    };
    for (int i = 0; i < COUNT_OF(mistakes); i++) {
        put_euroc(mistakes[i][0], "100,100.png\n");
        assert_refused(play_dataset("euroc", &err), mistakes[i][1]);
    }
    assert_refused(play_dataset("euroc/mav0/cam0", &err), "is no data set");
}

static void kitti_folders_bring_their_times_and_calibration(void **state)
{
    for (int eye = 0; eye < 2; eye++)
        for (int i = 1; i < 3; i++) {
            put_pixel(10 * eye + i, 255, "odometry/image_%d/%06d.png", 2 + eye, i);
            put_pixel(10 * eye + i, 255, "day/drive/image_0%d/data/%010d.png", eye, i);
        }
    put("odometry/calib.txt", "");
    put("odometry/times.txt", "0.000000e+00\n1.033914e-01\n2.071056e-01\n3.0e-01\n");
    assert_ok(play_dataset("odometry", &err));
    expect(1, 11, 103391400);
    expect(2, 12, 207105600);
    assert_string_equal(settings.playlist.calibrated_cameras[1], "3");
    put("odometry/times.txt", "0\n");
    assert_refused(play_dataset("odometry", &err), "000001.png has no row in times.txt");

    const char *dates = "2011-09-26 13:02:25.964389445\n2011-09-26 13:02:26.068\n";
    put("day/calib_cam_to_cam.txt", "");
    put("day/drive/image_00/timestamps.txt", dates);
    put("day/drive/image_01/timestamps.txt", dates);
    assert_ok(play_dataset("day/drive", &err));
    expect(1, 11, INT64_C(1317042145964389445));
    expect(2, 12, INT64_C(1317042146068000000));
    assert_contains(settings.playlist.calibration[0], "drive/../calib_cam_to_cam.txt");
}

#define TEST(name) cmocka_unit_test_teardown(name, clean_up)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_folder_plays_whole_and_in_natural_order),
        TEST(time_runs_on_through_a_loop),
        TEST(the_recorded_pace_is_never_early_and_counts_what_it_misses),
        TEST(sixteen_bit_files_that_use_fewer_bits_are_not_black),
        TEST(a_bad_image_stops_the_replay_at_its_turn),
        TEST(euroc_images_pair_by_time_however_the_lists_were_saved),
        TEST(mistakes_in_a_data_set_are_named),
        TEST(kitti_folders_bring_their_times_and_calibration),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
