/* Our conversions against GStreamer's videoconvert, on every pixel of a frame of noise. */
#include "base/payload.h"
#include "capturing.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { WIDTH = 66, HEIGHT = 34 };

static void write_noise(void)
{
    needs_elements("filesrc", "rawvideoparse", "videoconvert");
    uint8_t noise[4 * WIDTH * HEIGHT];
    unsigned seed = 1;
    for (int i = 0; i < COUNT_OF(noise); i++) noise[i] = (uint8_t)rand_r(&seed);
    FILE *file = fopen(test_scratch_path("noise.raw"), "wb");
    assert_true(file && fwrite(noise, sizeof noise, 1, file) == 1 && fclose(file) == 0);
}

/* The noise as one format, through us alone or first through videoconvert to another format. */
static Image converted(const char *format, const char *colorimetry, const char *through,
                       const char *port)
{
    char pipeline[512], size[32];
    snprintf(size, sizeof size, "size: %dx%d,", WIDTH, HEIGHT);
    snprintf(
        pipeline, sizeof pipeline,
        "filesrc location=noise.raw ! rawvideoparse format=%s colorimetry=%s width=%d height=%d "
        "! videoconvert dither=none chroma-mode=none ! video/x-raw%s",
        format, colorimetry, WIDTH, HEIGHT, through);
    Kept kept = {.port = port};
    assert_ok(run_pipeline(pipeline, size, BACKEND_CPU, &kept, 1, &err));
    return payload_image(kept.blocks[0], &kept.layout);
}

/* `stretch` takes their grey from the limited range to the whole. */
static void compare(const char *format, const char *colorimetry, const char *through,
                    const char *port, bool stretch, int tolerance)
{
    const Image ours = converted(format, colorimetry, "", port);
    const Image theirs = converted(format, colorimetry, through, port);
    for (int y = 0; y < HEIGHT; y++)
        for (size_t x = 0; x < image_row_bytes(&ours); x++) {
            const int got = IMAGE_ROW(uint8_t, ours, y)[x];
            double expected = IMAGE_ROW(uint8_t, theirs, y)[x];
            if (stretch) expected = fmin(fmax(round((expected - 16) * 255 / 219), 0), 255);
            if (fabs(got - expected) > tolerance)
                test_fail("%s, %s: %s has %d, not %g", format, colorimetry, port, got, expected);
        }
}

/* videoconvert is up to 3 levels off the standards' formulas by way of 16 bits, and up to 6 in 8.
 * Its grey keeps the range of Y, and is worked out anew unless it is given the same matrix. */
static void yuv_agrees(void **state)
{
    static const char *const formats[] = {"yuy2", "uyvy", "nv12", "i420", "yv12"};
    static const struct {
        const char *name, *grey;
        bool limited;
    } colorimetries[] = {{"bt601", ",format=GRAY8,colorimetry=1:4:0:0", true},
                         {"bt709", ",format=GRAY8,colorimetry=1:3:0:0", true},
                         {"1:4:0:0", ",format=GRAY8,colorimetry=1:4:0:0", false},
                         {"1:3:0:0", ",format=GRAY8,colorimetry=1:3:0:0", false}};
    write_noise();
    for (int i = 0; i < COUNT_OF(formats); i++) {
        const int k = i % COUNT_OF(colorimetries);
        const char *name = colorimetries[k].name;
        compare(formats[i], name, ",format=ARGB64", "a.color", false, 3);
        compare(formats[i], name, colorimetries[k].grey, "a.left", colorimetries[k].limited, 0);
    }
}

static void rgb_agrees(void **state)
{
    static const char *const formats[] = {"bgr", "rgbx", "bgra"};
    write_noise();
    for (int i = 0; i < COUNT_OF(formats); i++) {
        compare(formats[i], "sRGB", ",format=RGB", "a.color", false, 0);
        compare(formats[i], "sRGB", ",format=GRAY8,colorimetry=1:4:0:0", "a.left", false, 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(yuv_agrees), cmocka_unit_test(rgb_agrees)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
