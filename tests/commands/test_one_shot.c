/* `saccade stereo`, `features` and `match`, on pictures whose answer is known. */
#include "base/text.h"
#include "drivers/image_file.h"
#include "support/pattern.h"
#include "support/picture.h"
#include "support/process.h"

#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { WIDTH = 320, HEIGHT = 200, SHIFT = 11 };

static const char *picture(const char *name, Pattern pattern, SaccadeFormat format, int shift)
{
    return picture_save(name, pattern_image(pattern, WIDTH, HEIGHT, format, 1, shift));
}

static void assert_png_size(const char *path, int width, int height)
{
    ImageFile file = {0};
    assert_ok(image_file_read(&file, path, &err));
    assert_int_equal(file.image.width, width);
    assert_int_equal(file.image.height, height);
    image_file_free(&file);
}

static void stereo_writes_the_shift_in_256ths(void **state)
{
    static const SaccadeFormat formats[] = {SACCADE_GREY8, SACCADE_GREY16, SACCADE_RGB8};
    const char *out = test_scratch_path("disparity.png");
    const char *drawn = test_scratch_path("drawn.png");
    for (int i = 0; i < COUNT_OF(formats); i++) {
        const Process run =
            process_run(SACCADE, "stereo", picture("left.png", PATTERN_TEXTURE, formats[i], 0),
                        picture("right.png", PATTERN_TEXTURE, formats[i], SHIFT), "-o", out,
                        "--disparities", "32", "--picture", drawn);
        assert_status(&run, 0);
        assert_null(strstr(run.errors, "found a match"));
        ImageFile file = {0};
        assert_ok(image_file_read(&file, out, &err));
        assert_int_equal(file.image.bits, 16);
        int right = 0;
        for (int at = 0; at < WIDTH * HEIGHT; at++)
            right += abs(((const uint16_t *)file.image.planes[0])[at] - 256 * SHIFT) < 128;
        assert_true(right > 0.9 * (WIDTH - SHIFT) * HEIGHT);
        image_file_free(&file);
        assert_png_size(drawn, WIDTH, HEIGHT);
    }
}

static void swapped_eyes_get_a_hint(void **state)
{
    const Process run =
        process_run(SACCADE, "stereo", picture("right.png", PATTERN_TEXTURE, SACCADE_GREY8, SHIFT),
                    picture("left.png", PATTERN_TEXTURE, SACCADE_GREY8, 0), "-o", "/dev/null");
    assert_status(&run, 0);
    assert_contains(run.errors, "the left eye comes first");
}

static void the_rectified_eye_has_the_size_of_the_results(void **state)
{
    const char *image = picture("left.png", PATTERN_TEXTURE, SACCADE_GREY8, 0);
    const char *out = test_scratch_path("disparity.png"), *eye = test_scratch_path("eye.png");
    const Process run =
        process_run(SACCADE, "stereo", image, image, "-o", out, "--rectified", eye, "--calibration",
                    ".ci/every_stage_camchain.yaml", "--size", "200x100");
    assert_status(&run, 0);
    assert_png_size(out, 200, 100);
    assert_png_size(eye, 200, 100);
}

/* The pipe, which nobody reads yet, holds the command between its two files. */
static void a_signal_among_the_files_still_ends_a_script(void **state)
{
    const char *flat = picture("flat.png", PATTERN_FLAT, SACCADE_GREY8, 0);
    const char *pipe = test_scratch_path("pipe");
    assert_int_equal(mkfifo(pipe, 0600), 0);
    Process run = process_start(SACCADE, "features", flat, "-o", "-", "--picture", pipe);
    process_wait_for_text(&run, "x,y,");
    process_signal(&run, SIGTERM);
    const int reader = open(pipe, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    process_finish(&run, 128 + SIGTERM);
    assert_int_equal(close(reader), 0);
}

static void a_disparity_that_png_cannot_hold_is_refused(void **state)
{
    const char *left = picture("left.png", PATTERN_TEXTURE, SACCADE_GREY8, SHIFT);
    const char *right = picture("right.png", PATTERN_TEXTURE, SACCADE_GREY8, 0);
    const char *png = test_scratch_path("negative.png");
    const Process refused =
        process_run(SACCADE, "stereo", left, right, "-o", png, "--min-disparity", "-20");
    assert_status(&refused, 2);
    assert_contains(refused.errors, "write a .pfm file");
    assert_int_not_equal(access(png, F_OK), 0);
    const Process run = process_run(SACCADE, "stereo", left, right, "-o",
                                    test_scratch_path("negative.pfm"), "--min-disparity=-20");
    assert_status(&run, 0);
}

static void a_table_is_not_written_under_a_picture_name(void **state)
{
    const char *image = picture("left.png", PATTERN_TEXTURE, SACCADE_GREY8, 0);
    const char *png = test_scratch_path("table.png");
    const Process runs[] = {
        process_run(SACCADE, "features", image, "-o", png),
        process_run(SACCADE, "match", image, image, "-o", test_scratch_path("table.JPEG"))};
    for (int i = 0; i < COUNT_OF(runs); i++) {
        assert_status(&runs[i], 2);
        assert_contains(runs[i].errors, "--picture");
    }
}

/* Counts a CSV's rows, and those whose third column is the first less `shift`. */
static int count_rows(const char *path, const char *header, int shift, int *shifted)
{
    Arena arena = {0};
    char *rest = NULL;
    assert_ok(rest = text_read_file(&arena, path, 1 << 22, &err));
    assert_memory_equal(text_next_line(&rest), header, strlen(header));
    int rows = 0;
    *shifted = 0;
    for (char *line; (line = text_next_line(&rest)); rows++) {
        double columns[4];
        for (int i = 0; i < 4; i++) assert_true(text_to_real(strsep(&line, ","), &columns[i]));
        *shifted += hypot(columns[0] - shift - columns[2], columns[1] - columns[3]) < 2;
    }
    arena_free(&arena);
    return rows;
}

static void features_and_matches_follow_the_shift(void **state)
{
    static const char *const types[] = {"orb", "sift"};
    const char *a = picture("a.png", PATTERN_TEXTURE, SACCADE_GREY8, 0);
    const char *b = picture("b.png", PATTERN_TEXTURE, SACCADE_GREY8, SHIFT);
    const char *out = test_scratch_path("out.csv");
    const char *drawn = test_scratch_path("drawn.png");
    int shifted = 0;
    for (int i = 0; i < COUNT_OF(types); i++) {
        const Process features = process_run(SACCADE, "features", a, "-o", out, "--type", types[i],
                                             "--max-features", "200", "--picture", drawn);
        assert_status(&features, 0);
        assert_int_equal(count_rows(out, "x,y,", 0, &shifted), 200);
        assert_png_size(drawn, WIDTH, HEIGHT);

        const Process match =
            process_run(SACCADE, "match", a, b, "-o", out, "--type", types[i], "--picture", drawn);
        assert_status(&match, 0);
        const int rows = count_rows(out, "x1,y1,x2,y2,", SHIFT, &shifted);
        assert_true(rows > 200 && shifted > 0.9 * rows);
        assert_png_size(drawn, 2 * WIDTH, HEIGHT);
    }
    const Process none =
        process_run(SACCADE, "match", a, picture("flat.png", PATTERN_FLAT, SACCADE_GREY8, 0), "-o",
                    out, "--verify", "homography");
    assert_status(&none, 0);
    assert_contains(none.errors, "no model");
    assert_int_equal(count_rows(out, "x1,y1,x2,y2,", 0, &shifted), 0);
}

static void a_list_can_go_to_standard_output(void **state)
{
    const char *flat = picture("flat.png", PATTERN_FLAT, SACCADE_GREY8, 0);
    static const char *const names[] = {"-", "/dev/stdout"};
    for (int i = 0; i < COUNT_OF(names); i++)
        assert_string_equal(process_run(SACCADE, "match", flat, flat, "-o", names[i]).output,
                            "x1,y1,x2,y2,distance,index1,index2\n");
}

static void bad_arguments_are_named_and_nothing_is_written(void **state)
{
    const char *a = picture("a.png", PATTERN_TEXTURE, SACCADE_GREY8, 0);
    const char *text = test_scratch_file("text.png", "no picture");
    const char *out = test_scratch_path("never.png");
    const struct {
        const char *words[10], *message;
    } cases[] = {
        {{SACCADE, "stero"}, "did you mean 'stereo'?"},
        {{SACCADE, "stereo", a, "-o", out}, "usage: saccade stereo LEFT RIGHT"},
        {{SACCADE, "stereo", a, a}, "--output is missing"},
        {{SACCADE, "stereo", a, a, "-o"}, "-o needs a value"},
        {{SACCADE, "features", a, "-o", "--upscale"}, "-o needs a value"},
        {{SACCADE, "stereo", a, a, "-o", out, "--subpixel", "no"}, "'no' is one argument too many"},
        {{SACCADE, "match", a, a, "-o", "-", "--reference", a}, "unknown flag '--reference'"},
        {{SACCADE, "match", a, a, "-o", "-", "--seed", "1"},
         "--seed: `seed` only goes with a model: set `verify` to homography or fundamental"},
        {{SACCADE, "match", a, a, "-o", "-", "--guided"},
         "--guided: `guided` only goes with a model"},
        {{SACCADE, "match", a, a, "-o", "-", "--tolerance"}, "--octaves, --sigma"},
        {{SACCADE, "stereo", a, a, "-o", a}, "would be overwritten"},
        {{SACCADE, "stereo", a, a, "-o", out, "--confidence", a}, "would be overwritten"},
        {{SACCADE, "stereo", a, a, "-o", text, "--calibration", text}, "would be overwritten"},
        {{SACCADE, "stereo", a, a, "-o", out, "--confidence", test_scratch_path("./never.png")},
         "two outputs would go to"},
        {{SACCADE, "stereo", a, a, "-o", out, "--picture", "none/p.png"},
         "cannot create none/p.png"},
        {{SACCADE, "stereo", a, a, "-o", out, "--depth", test_scratch_path("depth.png")},
         "add --calibration"},
        {{SACCADE, "stereo", a, a, "-o", out, "--min-depth", "1"}, "--min-depth needs the pair's"},
        {{SACCADE, "stereo", a, a, "-o", out, "--baseline", "1"}, "--baseline needs the pair's"},
        {{SACCADE, "stereo", a, a, "-o", out, "--max-depth", "9"}, "add --depth"},
        {{SACCADE, "doctor", "--backend", "cuda"}, "change a config"},
        {{SACCADE, "record", "rig", "-o", "-"}, "cannot go to standard output"},
        {{SACCADE, "features", a, "-o", "."}, "is a folder"},
        {{SACCADE, "snapshot", "t/a", "-o", "none/p.png"}, "cannot create none/p.png"},
        {{SACCADE, "stereo", a, "none.png", "-o", out}, "cannot read none.png"},
        {{SACCADE, "stereo", a, text, "-o", out}, "text.png"},
        {{SACCADE, "stereo", a, a, "-o", out, "--disparities", "513"},
         "--disparities: disparities is '513'"},
        {{SACCADE, "stereo", a, a, "-o", out, "--disparity", "5"}, "did you mean '--"},
        {{SACCADE, "features", a, "-o", out, "--type", "surf"}, "type cannot be 'surf'"},
        {{SACCADE, "features", a, "-o", "-", "--upscale"}, "--upscale is for another --type"},
        {{SACCADE, "bench", "--only", "rectify", "--right", a}, "--right needs --left"},
        {{SACCADE, "bench", "--only", "sterio"}, "did you mean 'stereo'?"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const Process run = process_run_list(cases[i].words);
        assert_contains(run.errors, cases[i].message);
        assert_status(&run, 2);
        assert_int_not_equal(access(out, F_OK), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stereo_writes_the_shift_in_256ths),
        cmocka_unit_test(swapped_eyes_get_a_hint),
        cmocka_unit_test(the_rectified_eye_has_the_size_of_the_results),
        cmocka_unit_test(a_signal_among_the_files_still_ends_a_script),
        cmocka_unit_test(a_disparity_that_png_cannot_hold_is_refused),
        cmocka_unit_test(a_table_is_not_written_under_a_picture_name),
        cmocka_unit_test(features_and_matches_follow_the_shift),
        cmocka_unit_test(a_list_can_go_to_standard_output),
        cmocka_unit_test(bad_arguments_are_named_and_nothing_is_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
