/* The files that ORB takes from users, `pattern` and `mask`, through `saccade features`. */
#include "base/text.h"
#include "cuda/orb/orb.h"
#include "pipeline/stages/extractor.h"
#include "support/pattern.h"
#include "support/picture.h"
#include "support/process.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 200, HEIGHT = 150 };

static Arena arena;

static Process run_features(const char *flag, const char *value)
{
    const char *scene = picture_save(
        "scene.png", pattern_image(PATTERN_TEXTURE, WIDTH, HEIGHT, SACCADE_GREY8, 1, 0));
    return process_run(SACCADE, "features", scene, "--backend", "cpu", "-o",
                       test_scratch_path("out.csv"), flag, value);
}

static char *features_with(const char *flag, const char *value)
{
    const Process process = run_features(flag, value);
    assert_status(&process, 0);
    char *csv = NULL;
    assert_ok(csv = text_read_file(&arena, test_scratch_path("out.csv"), 1 << 20, &err));
    return csv;
}

static void assert_file_refused(const char *flag, const char *path, const char *words)
{
    const Process process = run_features(flag, path);
    assert_status(&process, 2);
    assert_contains(process.errors, words);
}

/* The default pattern's first `tests`, with `between` each two numbers and `ending` each row. */
static const char *pattern_file(const char *start, const char *between, const char *ending,
                                int tests, bool swapped)
{
    const char *path = test_scratch_path("pattern.txt");
    FILE *file = fopen(path, "w");
    if (!file) test_fail("cannot write %s", path);
    fputs(start, file);
    for (int i = 0; i < 2 * tests; i++) {
        const OrbPoint point = orb_default_pattern.points[i ^ swapped];
        fprintf(file, "%d%s%d%s", point.x, between, point.y, i % 2 ? ending : between);
    }
    assert_int_equal(fclose(file), 0);
    return path;
}

static void a_pattern_file_is_read_however_it_was_saved(void **state)
{
    static const char *const styles[][3] = {
        {"# x1 y1 x2 y2\n", " ", "\n"},
        {"\xef\xbb\xbfX1;Y1;X2;Y2\r\n", ";", "\r\n\r\n"},
        {"/* from\n a C array */ {\n", ", ", "/*mean (0), correlation (0.1)*/, // 7\n"},
        {"static int bit_pattern_31_[256*4] =\n{\n", ",", "/* a = b */,\n"},
        {"\"x1\",\"y1\",\"x2\",\"y2\"\n\"", "\",\"", "\"\n\""},
        {"", ".0e+00\t", " "},
    };
    const char *expected = features_with(NULL, NULL);
    assert_true(strlen(expected) > 10000);
    for (int i = 0; i < COUNT_OF(styles); i++)
        assert_string_equal(
            features_with("--pattern",
                          pattern_file(styles[i][0], styles[i][1], styles[i][2], ORB_TESTS, false)),
            expected);
    assert_string_not_equal(
        features_with("--pattern", pattern_file("", " ", "\n", ORB_TESTS, true)), expected);
}

static void a_wrong_pattern_file_is_refused_at_its_line(void **state)
{
    assert_file_refused("--pattern", pattern_file("", " ", "\n", 255, false), "holds 1020 numbers");
    assert_file_refused("--pattern", pattern_file("1 2 3 4\n", " ", "\n", 256, false),
                        "holds 1028 numbers");
    assert_file_refused("--pattern", pattern_file("x1 x2 y1 y2\n", " ", "\n", 256, false),
                        "pattern.txt:1: \"x2\" is not");
    assert_file_refused("--pattern", test_scratch_file("p.txt", ""), "holds 0 numbers");
    assert_file_refused("--pattern", test_scratch_file("p.txt", "/*\n*/\n1 2.5"),
                        "p.txt:3: \"2.5\" is not");
    assert_file_refused("--pattern", test_scratch_file("p.txt", "1 1e99"),
                        "p.txt:1: \"1e99\" is not");
    assert_file_refused("--pattern", test_scratch_file("p.txt", "1 2 /* 3"),
                        "p.txt:1: \"/*\" is not");
    assert_file_refused("--pattern", test_scratch_file("p.txt", "\n13 13 14 -13"),
                        "p.txt:2: the point 14,-13");
}

static void a_mask_allows_whatever_is_not_black(void **state)
{
    static const SaccadeFormat formats[] = {SACCADE_GREY8, SACCADE_GREY16, SACCADE_RGB8};
    for (int i = 0; i < COUNT_OF(formats); i++) {
        Image mask = pattern_image(PATTERN_BLACK, WIDTH, HEIGHT, formats[i], 0, 0);
        for (int y = 0; y < HEIGHT; y++)
            for (int x = 0; x < 100; x++)
                IMAGE_ROW(uint8_t, mask, y)[x * format_pixel_bytes(formats[i])] = 1;
        char *rest = features_with("--mask", picture_save("mask.png", mask));
        text_next_line(&rest);
        int found = 0;
        for (const char *line; (line = text_next_line(&rest)) && *line; found++)
            assert_true(strtod(line, NULL) <= 99.5);
        assert_true(found > 50);
    }
    assert_file_refused(
        "--mask",
        picture_save("mask.png", pattern_image(PATTERN_WHITE, 20, 10, SACCADE_GREY8, 0, 0)),
        "the mask is 20x10 but the input is 200x150");
    assert_file_refused(
        "--mask",
        picture_save("mask.png", pattern_image(PATTERN_BLACK, WIDTH, HEIGHT, SACCADE_GREY8, 0, 0)),
        "the mask is all black");
}

static void features_keep_away_from_where_rectifying_left_no_picture(void **state)
{
    Image valid = pattern_image(PATTERN_WHITE, WIDTH, HEIGHT, SACCADE_GREY8, 0, 0);
    IMAGE_ROW(uint8_t, valid, 60)[5] = 0;
    Port input = {.layout.camera = {.width = WIDTH, .height = HEIGHT}, .valid = &valid};
    StageSetup setup = {.inputs = {&input}, .arena = &arena};
    Extractor extractor = {.max_features = 10};
    assert_ok(extractor_plan(&extractor, &setup, SACCADE_ORB, &err));
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            assert_int_equal(IMAGE_ROW(uint8_t, *extractor.mask, y)[x] == 0,
                             abs(x - 5) <= 16 && abs(y - 60) <= 16);
    image_free(&valid);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pattern_file_is_read_however_it_was_saved),
        cmocka_unit_test(a_wrong_pattern_file_is_refused_at_its_line),
        cmocka_unit_test(a_mask_allows_whatever_is_not_black),
        cmocka_unit_test(features_keep_away_from_where_rectifying_left_no_picture),
    };
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&arena);
    return failed;
}
