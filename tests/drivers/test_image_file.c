#include "drivers/image_file.h"
#include "support/pattern.h"
#include "support/test.h"

#include <glob.h>
#include <jpeglib.h>
#include <png.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static ImageFile file;

static bool decode(const void *bytes, size_t size, Error *err)
{
    FILE *stream = fmemopen((void *)bytes, size, "r");
    assert_non_null(stream);
    const bool decoded = image_file_decode(&file, stream, err);
    fclose(stream);
    return decoded;
}

#define DECODE(literal) decode(literal, sizeof(literal) - 1, &err)
#define assert_samples(type, ...)                                                                  \
    assert_memory_equal(file.pixels, ((type[]){__VA_ARGS__}), sizeof((type[]){__VA_ARGS__}))

static void every_kind_of_pnm_is_read(void **state)
{
    assert_ok(DECODE("P1 3 1 01 0"));
    assert_samples(uint8_t, 255, 0, 255);
    assert_ok(DECODE("P4 9 2 \x80\x80\x7f\x00"));
    assert_samples(uint8_t, 0, 255, 255, 255, 255, 255, 255, 255, 0, 255, 0);
    assert_ok(DECODE("\xef\xbb\xbfP2\r\n# made by hand\r\n2 1 # size\r\n15\r\n\r\n5 15\r\n"));
    assert_samples(uint8_t, 85, 255);
    assert_ok(DECODE("P5 2 1 255\n\n#"));
    assert_samples(uint8_t, '\n', '#');
    assert_ok(DECODE("P5 2 1 65535\n\x12\x34\x00\x01"));
    assert_samples(uint16_t, 0x1234, 1);
    assert_ok(DECODE("P3 1 1 1023 0 341 1023"));
    assert_samples(uint16_t, 0, 21845, 65535);
    assert_ok(DECODE("P6 1 1 255\nabc"));
    assert_int_equal(file.image.encoding, ENCODING_RGB);
    assert_samples(uint8_t, 'a', 'b', 'c');

    file.counts = true;
    assert_ok(DECODE("P2 1 1 10000 1234"));
    assert_samples(uint16_t, 1234);
    file.counts = false;
}

static void bad_files_are_refused_before_memory_is_taken(void **state)
{
    image_file_free(&file);
    assert_refused(DECODE("P5 8193 8193 255\n"), "past the limit");
    assert_refused(DECODE("P5 16385 1 255\n"), "past the limit");
    assert_refused(DECODE("P5 4294967297 1 255\n"), "whole number");
    assert_refused(DECODE("P5 0 1 255\n"), "no pixels");
    assert_refused(DECODE("P5 1 1 0\n"), "maximum");
    assert_refused(DECODE("GIF89a"), "not a PNG, JPEG or PNM");
    assert_null(file.pixels);
    assert_refused(DECODE("P5 2 2 255\nabc"), "cut short");
    assert_refused(DECODE("P2 2 1 255 1"), "cut short");
    assert_refused(DECODE("P2 1 1 100 101"), "above its maximum");
    assert_refused(image_file_read(&file, test_scratch_file("empty.png", ""), &err),
                   "empty.png: the file is empty");
}

static void png_gives_back_what_was_written_and_refuses_any_part_of_it(void **state)
{
    static const SaccadeFormat formats[] = {SACCADE_GREY8, SACCADE_GREY16, SACCADE_RGB8};
    for (int i = 0; i < 2 * COUNT_OF(formats); i++) {
        Image image = pattern_image(PATTERN_NOISE, 13, 5, formats[i / 2], i, 0);
        char *bytes = NULL;
        size_t size = 0;
        FILE *stream = open_memstream(&bytes, &size);
        assert_ok(image_file_encode_png(&image, i % 2, stream, &err));
        assert_int_equal(fclose(stream), 0);
        assert_ok(decode(bytes, size, &err));
        for (int y = 0; y < image.height; y++)
            assert_memory_equal((char *)file.pixels + y * file.image.strides[0],
                                IMAGE_ROW(char, image, y), image_row_bytes(&image));
        for (size_t cut = 1; cut < size; cut++)
            assert_refused(decode(bytes, cut, &err), "cut short");
        bytes[size - 30] ^= 1;
        assert_refused(decode(bytes, size, &err), "damaged PNG");
        free(bytes);
        image_free(&image);
    }
}

/* By libpng's own simple writer, which adds a gamma and colour space that must not be applied. */
static void decode_foreign_png(uint32_t format, const void *pixels, const void *palette)
{
    png_image header = {.version = PNG_IMAGE_VERSION,
                        .width = 2,
                        .height = 1,
                        .format = format,
                        .colormap_entries = palette ? 2 : 0};
    char bytes[512];
    size_t size = sizeof bytes;
    assert_true(png_image_write_to_memory(&header, bytes, &size, false, pixels, 0, palette));
    assert_ok(decode(bytes, size, &err));
}

static void png_samples_come_as_stored(void **state)
{
    decode_foreign_png(PNG_FORMAT_LINEAR_Y, (uint16_t[]){0x0123, 0x0fff}, NULL);
    assert_samples(uint16_t, 0x0123, 0x0fff);
    assert_int_equal(image_file_bits_used(&file), 12);
    image_file_stretch(&file, 12);
    assert_samples(uint16_t, 0x1231, 0xffff);
    decode_foreign_png(PNG_FORMAT_GA, (uint8_t[]){10, 0, 20, 128}, NULL);
    assert_samples(uint8_t, 10, 20);
    decode_foreign_png(PNG_FORMAT_RGBA_COLORMAP, (uint8_t[]){1, 0},
                       (uint8_t[]){1, 2, 3, 0, 4, 5, 6, 255});
    assert_samples(uint8_t, 4, 5, 6, 1, 2, 3);
}

static void any_file_loads_as_grey(void **state)
{
    Image grey = {0};
    assert_ok(image_file_load_grey(
        &grey, test_scratch_file("a.ppm", "P3 3 1 255 255 0 0 0 255 0 0 0 255"), &err));
    assert_memory_equal(grey.data, ((uint8_t[]){76, 150, 29}), 3);
    image_free(&grey);
    assert_ok(
        image_file_load_grey(&grey, test_scratch_file("ten.pgm", "P2 2 1 65535 400 1023"), &err));
    assert_memory_equal(grey.data, ((uint8_t[]){100, 255}), 2);
    image_free(&grey);
}

static size_t encode_orange_jpeg(unsigned char **bytes, bool progressive)
{
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct encoder = {.err = jpeg_std_error(&errors)};
    unsigned long size = 0;
    jpeg_create_compress(&encoder);
    jpeg_mem_dest(&encoder, bytes, &size);
    encoder.image_width = encoder.image_height = 64;
    encoder.input_components = 3;
    encoder.in_color_space = JCS_RGB;
    jpeg_set_defaults(&encoder);
    if (progressive) jpeg_simple_progression(&encoder);
    jpeg_start_compress(&encoder, TRUE);
    JSAMPLE row[3 * 64];
    for (int i = 0; i < COUNT_OF(row); i++) row[i] = (JSAMPLE)(240 - i % 3 * 100);
    for (int y = 0; y < 64; y++) jpeg_write_scanlines(&encoder, (JSAMPROW[]){row}, 1);
    jpeg_finish_compress(&encoder);
    jpeg_destroy_compress(&encoder);
    return size;
}

static void a_jpeg_must_have_all_its_pixels(void **state)
{
    for (int progressive = 0; progressive < 2; progressive++) {
        unsigned char *bytes = NULL;
        const size_t size = encode_orange_jpeg(&bytes, progressive);
        assert_ok(decode(bytes, size, &err));
        for (int c = 0; c < 3; c++)
            assert_in_range(((uint8_t *)file.pixels)[c], 237 - c * 100, 243 - c * 100);
        for (size_t cut = 1; cut < size - 2; cut++) {
            assert_refused(decode(bytes, cut, &err), "damaged JPEG");
            assert_refused(image_file_decode_jpeg(&file, bytes, cut, &err), "damaged JPEG");
        }
        if (!progressive) assert_ok(image_file_decode_jpeg(&file, bytes, size - 2, &err));

        uint8_t lent[64 * 64];
        ImageFile small = {.pixels = lent, .capacity = sizeof lent, .borrowed = true};
        assert_refused(image_file_decode_jpeg(&small, bytes, size, &err), "larger than");
        small.luma_only = true;
        assert_ok(image_file_decode_jpeg(&small, bytes, size, &err));
        assert_in_range(lent[sizeof lent - 1], 157, 160);
        free(bytes);
    }
}

static void pfm_starts_with_the_bottom_row(void **state)
{
    _Alignas(IMAGE_ALIGN) float rows[2][4] = {{1}, {-2}};
    const Image image = {rows, sizeof rows[0], 1, 2, SACCADE_DISPARITY};
    const char expected[] = "Pf\n1 2\n-1.0\n\0\0\0\xc0\0\0\x80\x3f";
    char found[sizeof expected];
    assert_ok(image_file_write_pfm(&image, test_scratch_path("a.pfm"), &err));
    FILE *stream = fopen(test_scratch_path("a.pfm"), "rbe");
    if (!stream) test_fail("the file is missing");
    assert_int_equal(fread(found, 1, sizeof found, stream), sizeof found - 1);
    assert_memory_equal(found, expected, sizeof found - 1);
    fclose(stream);
}

static void a_failed_write_leaves_the_old_file(void **state)
{
    Image image = pattern_image(PATTERN_NOISE, 200, 200, SACCADE_GREY8, 1, 0);
    const char *path = test_scratch_file("kept.png", "P2 1 1 255 7");
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, usual.rlim_max}), 0);
    Error failure = {0};
    const bool written = image_file_write_png(&image, path, &failure);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_false(written);
    assert_contains(failure.text, "kept.png");
    assert_ok(image_file_read(&file, path, &err));
    assert_samples(uint8_t, 7);
    glob_t drafts;
    assert_int_equal(glob(test_scratch_path("kept.png?*"), 0, NULL, &drafts), GLOB_NOMATCH);

    assert_int_equal(symlink(path, test_scratch_path("link.png")), 0);
    assert_ok(image_file_write_png(&image, test_scratch_path("link.png"), &err));
    assert_ok(image_file_read(&file, path, &err));
    assert_int_equal(file.image.width, 200);
    image_free(&image);
}

static void a_file_that_is_replaced_keeps_its_permissions(void **state)
{
    static const mode_t modes[] = {0600, 0664};
    Image image = pattern_image(PATTERN_NOISE, 8, 8, SACCADE_GREY8, 1, 0);
    const char *path = test_scratch_file("private.png", "old");
    const mode_t usual = umask(022);
    for (int i = 0; i < COUNT_OF(modes); i++) {
        struct stat about;
        assert_int_equal(chmod(path, modes[i]), 0);
        assert_ok(image_file_write_png(&image, path, &err));
        assert_int_equal(stat(path, &about), 0);
        assert_int_equal(about.st_mode & ALLPERMS, modes[i]);
    }
    umask(usual);
    image_free(&image);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_pnm_is_read),
        cmocka_unit_test(bad_files_are_refused_before_memory_is_taken),
        cmocka_unit_test(png_gives_back_what_was_written_and_refuses_any_part_of_it),
        cmocka_unit_test(png_samples_come_as_stored),
        cmocka_unit_test(any_file_loads_as_grey),
        cmocka_unit_test(a_jpeg_must_have_all_its_pixels),
        cmocka_unit_test(pfm_starts_with_the_bottom_row),
        cmocka_unit_test(a_failed_write_leaves_the_old_file),
        cmocka_unit_test(a_file_that_is_replaced_keeps_its_permissions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
