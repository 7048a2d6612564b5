/* Maps against OpenCV's and against the lens models; resampling against double precision. */
#include "cuda/lens.h"
#include "cuda/remap/remap.h"
#include "support/picture.h"
#include "support/rig.h"

#include <math.h>

/* About a degree round each axis. */
static const double turn[9] = {0.99957504, -0.01524685, 0.02484481,  0.01474690, 0.99968753,
                               0.02018331, -0.02514478, -0.01980835, 0.99948755};

/* EuRoC's lens, or a fisheye, in front of a sensor of any size. */
static SaccadeCamera raw_camera(int width, int height, SaccadeLens lens)
{
    const SaccadeCamera barrel = {.distortion = {-0.2834, 0.074, 0.0002, 0.00002}};
    const SaccadeCamera fisheye = {.distortion = {-0.0137, 0.0207, -0.0128, 0.0025}};
    SaccadeCamera camera = lens == SACCADE_LENS_EQUIDISTANT ? fisheye : barrel;
    camera.width = (uint32_t)width;
    camera.height = (uint32_t)height;
    camera.lens = lens;
    camera.fx = camera.fy =
        (lens == SACCADE_LENS_EQUIDISTANT ? 0.35 : 0.61) * max_int(width, height);
    camera.cx = 0.49 * width;
    camera.cy = 0.51 * height;
    return camera;
}

static SaccadeCamera pinhole(int width, int height, double focal)
{
    return (SaccadeCamera){
        (uint32_t)width, (uint32_t)height,        SACCADE_LENS_PINHOLE,    .fx = focal,
        .fy = focal,     .cx = (width - 1) / 2.0, .cy = (height - 1) / 2.0};
}

static void position(const Map *map, int x, int y, double found[2])
{
    Spot spots[QUAD];
    map_quad(map, x - x % QUAD, y, spots);
    found[0] = (double)spots[x % QUAD].x / SPOT_ONE;
    found[1] = (double)spots[x % QUAD].y / SPOT_ONE;
}

static void maps_agree_with_opencv(void **state)
{
    /* From initUndistortRectifyMap and its fisheye's, whose R is the transpose of `turn`. */
    static const struct {
        SaccadeLens lens;
        int x, y;
        double source[2];
    } known[] = {
        {SACCADE_LENS_RADIAL_TANGENTIAL, 20, 28, {64.958, 59.849}},
        {SACCADE_LENS_RADIAL_TANGENTIAL, 380, 236, {385.100, 250.123}},
        {SACCADE_LENS_RADIAL_TANGENTIAL, 701, 443, {677.040, 445.808}},
        {SACCADE_LENS_EQUIDISTANT, 20, 28, {195.890, 139.586}},
        {SACCADE_LENS_EQUIDISTANT, 380, 236, {378.015, 247.854}},
        {SACCADE_LENS_EQUIDISTANT, 701, 443, {543.628, 358.848}},
    };
    for (int i = 0; i < COUNT_OF(known); i++) {
        Arena arena = {0};
        Map map;
        const SaccadeCamera raw = raw_camera(752, 480, known[i].lens);
        const SaccadeCamera ideal = pinhole(752, 480, 400);
        assert_ok(map_plan(&map, &raw, &ideal, turn, &arena, &err));
        double found[2];
        position(&map, known[i].x, known[i].y, found);
        assert_true(hypot(found[0] - known[i].source[0], found[1] - known[i].source[1]) < 0.05);
        arena_free(&arena);
    }
}

/* Where the lens model puts a pixel of a pinhole camera; false if that is off the picture. */
static bool true_position(const Lens *lens, const SaccadeCamera *raw, const SaccadeCamera *ideal,
                          int x, int y, double margin, double found[2])
{
    const double a = (x - ideal->cx) / ideal->fx;
    const double b = (y - ideal->cy) / ideal->fy;
    const double ray[3] = {turn[0] * a + turn[1] * b + turn[2], turn[3] * a + turn[4] * b + turn[5],
                           turn[6] * a + turn[7] * b + turn[8]};
    return lens_project(lens, ray, found) && found[0] >= margin - 0.5 && found[1] >= margin - 0.5 &&
           found[0] <= raw->width - 0.5 - margin && found[1] <= raw->height - 0.5 - margin;
}

static void check_every_pixel(int width, int height, SaccadeLens model, double zoom)
{
    Arena arena = {0};
    Map map;
    const Image *valid = NULL;
    const SaccadeCamera raw = raw_camera(width, height, model);
    const SaccadeCamera ideal = pinhole(width, height, zoom * raw.fx);
    const Lens lens = lens_of(&raw);
    assert_ok(map_plan(&map, &raw, &ideal, turn, &arena, &err) &&
              map_validity(&map, NULL, &valid, &arena, &err));
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            double wanted[2];
            double found[2];
            const bool marked = !valid || IMAGE_ROW(uint8_t, *valid, y)[x];
            if (marked) assert_true(true_position(&lens, &raw, &ideal, x, y, -0.05, wanted));
            if (!true_position(&lens, &raw, &ideal, x, y, 0.05, wanted)) continue;
            position(&map, x, y, found);
            if (!marked || hypot(found[0] - wanted[0], found[1] - wanted[1]) > 0.045)
                test_fail("%dx%d: %d, %d maps to %.3f, %.3f, not %.3f, %.3f", width, height, x, y,
                          found[0], found[1], wanted[0], wanted[1]);
        }
    if (zoom > 1) assert_null(valid);
    if (ideal.fx > 250) assert_true(map.spacing_bits >= 2);
    arena_free(&arena);
}

static void every_pixel_is_placed_and_masked_as_the_lens_says(void **state)
{
    check_every_pixel(752, 480, SACCADE_LENS_RADIAL_TANGENTIAL, 0.6);
    check_every_pixel(1001, 603, SACCADE_LENS_RADIAL_TANGENTIAL, 1.1);
    check_every_pixel(848, 800, SACCADE_LENS_EQUIDISTANT, 0.4);
    check_every_pixel(41, 30, SACCADE_LENS_EQUIDISTANT, 0.5);
}

/* Past its turn, this lens would show the middle of the picture again in the corners. */
static void a_lens_that_turns_back_leaves_the_corners_blank(void **state)
{
    Arena arena = {0};
    Map map;
    const Image *valid = NULL;
    SaccadeCamera raw = raw_camera(320, 240, SACCADE_LENS_RADIAL_TANGENTIAL);
    raw.distortion[1] = 0;
    const SaccadeCamera ideal = pinhole(320, 240, 110);
    assert_ok(map_plan(&map, &raw, &ideal, turn, &arena, &err) &&
              map_validity(&map, NULL, &valid, &arena, &err));
    assert_int_equal(IMAGE_ROW(uint8_t, *valid, 0)[0], 0);
    assert_int_equal(IMAGE_ROW(uint8_t, *valid, 120)[160], 255);
    arena_free(&arena);
}

static void the_sources_mask_is_carried_over(void **state)
{
    Arena arena = {0};
    Map map;
    Image mask;
    const Image *valid = NULL;
    const SaccadeCamera from = pinhole(8, 8, 10);
    SaccadeCamera to = from;
    to.cx += 0.25;
    assert_ok(arena_alloc_image(&arena, &mask, 8, 8, SACCADE_GREY8, &err));
    memset(mask.data, 255, image_bytes(&mask));
    IMAGE_ROW(uint8_t, mask, 3)[4] = 0;
    assert_ok(map_plan(&map, &from, &to, (double[9]){1, 0, 0, 0, 1, 0, 0, 0, 1}, &arena, &err) &&
              map_validity(&map, &mask, &valid, &arena, &err));
    for (int y = 0; y < 8; y++)
        for (int x = 0; x < 8; x++)
            assert_int_equal(IMAGE_ROW(uint8_t, *valid, y)[x], y == 3 && x / 2 == 2 ? 0 : 255);
    arena_free(&arena);
}

static void assert_resampled(const Map *map, const Image *from, const Image *to)
{
    const int channels = to->format == SACCADE_RGB8 ? 3 : 1;
    const double tolerance = 0.51 + picture_white(to) / 256; /* positions are kept to 1/256 */
    for (int y = 0; y < to->height; y++)
        for (int i = 0; i < to->width * channels; i++) {
            double at[2];
            position(map, i / channels, y, at);
            const bool inside = at[0] >= -0.5 && at[0] <= from->width - 0.5 && at[1] >= -0.5 &&
                                at[1] <= from->height - 0.5;
            const double wanted = inside ? picture_between(from, at[0], at[1], i % channels) : 0;
            if (fabs(picture_sample(to, i / channels, y, i % channels) - wanted) > tolerance)
                test_fail("%d, %d should be %.2f", i / channels, y, wanted);
        }
}

static void remap_a_pattern(Rig *rig, const void *arguments)
{
    static const SaccadeFormat formats[] = {SACCADE_GREY8, SACCADE_GREY16, SACCADE_RGB8};
    const Trial *trial = arguments;
    const SaccadeFormat format = formats[trial->seed % 3];
    Arena arena = {0};
    Map map;
    const SaccadeCamera raw =
        raw_camera(trial->width, trial->height,
                   trial->seed % 2 ? SACCADE_LENS_EQUIDISTANT : SACCADE_LENS_RADIAL_TANGENTIAL);
    const SaccadeCamera ideal = pinhole(trial->width + 3, trial->height + 1, 0.7 * raw.fx);
    Image host = pattern_image(trial->pattern, trial->width, trial->height, format, trial->seed, 0);
    const Image from = rig_input_image(rig, &host);
    const Image to = rig_output_image(rig, "remapped", (int)ideal.width, (int)ideal.height, format);
    const RemapKernels *kernels = rig->stream.kernels->remap;
    Remap *remap = NULL;
    assert_ok(map_plan(&map, &raw, &ideal, turn, &arena, &err) &&
              (remap = kernels->create(&rig->stream, &map, &err)) &&
              kernels->run(remap, &from, &to, &err));
    if (rig->stream.device->backend == BACKEND_CPU) {
        const Image seen = rig_read_image(rig, &to);
        assert_resampled(&map, &host, &seen);
    }
    image_free(&host);
    arena_free(&arena);
}

static void resampling_is_bilinear_on_both_back_ends(void **state)
{
    assert_twins_agree_on_all_images(remap_a_pattern, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(maps_agree_with_opencv),
        cmocka_unit_test(every_pixel_is_placed_and_masked_as_the_lens_says),
        cmocka_unit_test(a_lens_that_turns_back_leaves_the_corners_blank),
        cmocka_unit_test(the_sources_mask_is_carried_over),
        cmocka_unit_test(resampling_is_bilinear_on_both_back_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
