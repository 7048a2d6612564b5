/* Resizing, flipping and changing format, against the filter's formula in double precision. */
#include "base/random.h"
#include "cuda/lens.h"
#include "cuda/resize/resize.h"
#include "support/picture.h"
#include "support/rig.h"

#include <math.h>
#include <string.h>

static const SaccadeFormat pictures[] = {SACCADE_GREY8, SACCADE_GREY16, SACCADE_RGB8};

static Image resized(Rig *rig, const Image *host, const ResizeSettings *settings)
{
    const Image from = rig_input_image(rig, host);
    const Image to = rig_output_image(rig, "resized", settings->to.width, settings->to.height,
                                      settings->to.format);
    Resize *resize = NULL;
    assert_ok((resize = rig->stream.kernels->resize->create(&rig->stream, settings, &err)) &&
              rig->stream.kernels->resize->run(resize, &from, &to, &err));
    return rig_read_image(rig, &to);
}

/* Where the centre of an output pixel lies in the source. */
static double source_of(int i, int from, int to, bool flipped)
{
    return ((flipped ? to - 1 - i : i) + 0.5) * from / to - 0.5;
}

static double filtered(const Image *from, const ResizeSettings *settings, int x, int y, int channel)
{
    const Image *to = &settings->to;
    const double u = source_of(x, from->width, to->width, settings->flip & FLIP_HORIZONTAL);
    const double v = source_of(y, from->height, to->height, settings->flip & FLIP_VERTICAL);
    const double across = fmax(1, (double)from->width / to->width);
    const double down = fmax(1, (double)from->height / to->height);
    double sum = 0;
    double total = 0;
    for (int j = (int)fmax(0, ceil(v - down)); j < fmin(v + down, from->height); j++)
        for (int i = (int)fmax(0, ceil(u - across)); i < fmin(u + across, from->width); i++) {
            const double weight = (1 - fabs(i - u) / across) * (1 - fabs(j - v) / down);
            const double luma = 0.299 * picture_sample(from, i, j, 0) +
                                0.587 * picture_sample(from, i, j, 1) +
                                0.114 * picture_sample(from, i, j, 2);
            sum +=
                weight * (to->format == SACCADE_RGB8 ? picture_sample(from, i, j, channel) : luma);
            total += weight;
        }
    return sum / total * picture_white(to) / picture_white(from);
}

static void assert_filtered(const Image *from, const ResizeSettings *settings, const Image *to)
{
    const double tolerance = to->format == SACCADE_GREY16 ? 16 : 0.56; /* weights have 16 bits */
    for (int y = 0; y < to->height; y++)
        for (int x = 0; x < to->width; x++)
            for (int c = 0; c < (to->format == SACCADE_RGB8 ? 3 : 1); c++) {
                const double wanted = filtered(from, settings, x, y, c);
                if (fabs(picture_sample(to, x, y, c) - wanted) > tolerance)
                    test_fail("%dx%d %s to %dx%d %s: %d, %d is %.0f, not %.2f", from->width,
                              from->height, format_name(from->format), to->width, to->height,
                              format_name(to->format), x, y, picture_sample(to, x, y, c), wanted);
            }
}

static void resize_and_check(Rig *rig, const Trial *trial, const ResizeSettings *settings)
{
    Image host = pattern_image(trial->pattern, trial->width, trial->height, settings->from.format,
                               trial->seed, 0);
    const Image seen = resized(rig, &host, settings);
    if (rig->stream.device->backend == BACKEND_CPU) assert_filtered(&host, settings, &seen);
    image_free(&host);
}

static void resize_at_random(Rig *rig, const void *arguments)
{
    static const double scales[] = {1, 1, 0.5, 0.11, 0.73, 1.7};
    const Trial *trial = arguments;
    uint64_t random = trial->seed;
    ResizeSettings settings = {
        .from = image_describe(trial->width, trial->height, pictures[trial->seed % 3]),
        .flip = (Flip)random_below(&random, 4)};
    const int width = (int)ceil(trial->width * scales[random_below(&random, 6)]);
    const int height = (int)ceil(trial->height * scales[random_below(&random, 5)]);
    settings.to = image_describe(width, height, pictures[trial->seed / 3 % 3]);
    resize_and_check(rig, trial, &settings);
}

static void pictures_follow_the_filter(void **state)
{
    assert_twins_agree_on_all_images(resize_at_random, NULL);
}

static void shrink_the_widest(Rig *rig, const void *arguments)
{
    const Trial trial = {8192, 3, PATTERN_NOISE, 1, NULL};
    const ResizeSettings settings = {image_describe(trial.width, trial.height, SACCADE_RGB8),
                                     image_describe(*(const int *)arguments, 2, SACCADE_RGB8),
                                     FLIP_BOTH};
    resize_and_check(rig, &trial, &settings);
}

static void the_widest_picture_shrinks_to_any_width(void **state)
{
    static const int widths[] = {1, 300, 8191};
    for (int i = 0; i < COUNT_OF(widths); i++)
        assert_twins_agree(shrink_the_widest, &widths[i], "8192 to %d", widths[i]);
    skip_without_gpu();
}

static void pick_depth(Rig *rig, const void *arguments)
{
    const SaccadeFormat format = *(const SaccadeFormat *)arguments;
    const size_t bytes = (size_t)format_pixel_bytes(format);
    Image host = pattern_image(PATTERN_NOISE, 900 * (int)bytes, 9, SACCADE_GREY8, 1, 0);
    host.width = 900;
    host.format = format;
    const ResizeSettings settings = {host, image_describe(300, 18, format), FLIP_HORIZONTAL};
    const Image seen = resized(rig, &host, &settings);
    for (int y = 0; y < seen.height; y++)
        for (size_t x = 0; x < 300; x++)
            assert_memory_equal(IMAGE_ROW(char, seen, y) + x * bytes,
                                IMAGE_ROW(char, host, y / 2) + (898 - 3 * x) * bytes, bytes);
    image_free(&host);
}

static void depth_is_picked_and_never_blended(void **state)
{
    static const SaccadeFormat formats[] = {SACCADE_DEPTH, SACCADE_DEPTH16, SACCADE_CONFIDENCE};
    for (int i = 0; i < COUNT_OF(formats); i++)
        assert_twins_agree(pick_depth, &formats[i], "%s", format_name(formats[i]));
    skip_without_gpu();
}

static void pixel_of(const SaccadeCamera *camera, const double point[3], double pixel[2])
{
    double ray[3] = {0};
    for (int i = 0; i < 9; i++) ray[i % 3] += camera->rotation[i] * point[i / 3];
    const Lens lens = lens_of(camera);
    assert_true(lens_project(&lens, ray, pixel));
}

static void the_new_camera_sees_a_point_where_the_picture_has_it(void **state)
{
    const SaccadeCamera camera = {640,
                                  480,
                                  SACCADE_LENS_RADIAL_TANGENTIAL,
                                  0,
                                  500,
                                  510,
                                  300,
                                  250,
                                  {-0.2, 0.05, 0.01, -0.02},
                                  .rotation = {0.8, -0.6, 0, 0.6, 0.8, 0, 0, 0, 1}};
    const double point[3] = {0.4, -0.1, 1.2};
    for (Flip flip = FLIP_NONE; flip <= FLIP_BOTH; flip++) {
        const ResizeSettings settings = {image_describe(640, 480, SACCADE_GREY8),
                                         image_describe(200, 600, SACCADE_GREY8), flip};
        const SaccadeCamera changed = resize_camera(&camera, &settings);
        double before[2];
        double after[2];
        pixel_of(&camera, point, before);
        pixel_of(&changed, point, after);
        if (flip & FLIP_HORIZONTAL) after[0] = 199 - after[0];
        if (flip & FLIP_VERTICAL) after[1] = 599 - after[1];
        assert_true(fabs((after[0] + 0.5) * 640 / 200 - 0.5 - before[0]) < 1e-9);
        assert_true(fabs((after[1] + 0.5) * 480 / 600 - 0.5 - before[1]) < 1e-9);
    }
}

/* The mask, resized as a picture, is short of white just where an invalid pixel went in. */
static void a_pixel_stays_valid_only_if_all_that_it_blends_are(void **state)
{
    Arena arena = {0};
    Image mask;
    const Image *valid = NULL;
    assert_ok(arena_alloc_image(&arena, &mask, 30, 20, SACCADE_GREY8, &err));
    memset(mask.data, 255, image_bytes(&mask));
    IMAGE_ROW(uint8_t, mask, 5)[7] = IMAGE_ROW(uint8_t, mask, 19)[29] = 0;
    const ResizeSettings settings = {mask, image_describe(12, 31, SACCADE_GREY16), FLIP_VERTICAL};
    assert_ok(resize_validity(&settings, &mask, &valid, &arena, &err));
    for (int y = 0; y < 31; y++)
        for (int x = 0; x < 12; x++)
            assert_int_equal(picture_sample(valid, x, y, 0) != 0,
                             filtered(&mask, &settings, x, y, 0) > 65534.9);
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pictures_follow_the_filter),
        cmocka_unit_test(the_widest_picture_shrinks_to_any_width),
        cmocka_unit_test(depth_is_picked_and_never_blended),
        cmocka_unit_test(the_new_camera_sees_a_point_where_the_picture_has_it),
        cmocka_unit_test(a_pixel_stays_valid_only_if_all_that_it_blends_are),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
