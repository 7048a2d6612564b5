/* Alignment and point clouds, on a scene whose answer is traced ray by ray in double precision: a
 * small board in front of a slanted wall. */
#include "base/random.h"
#include "cuda/align/align.h"
#include "cuda/cloud/cloud.h"
#include "cuda/lens.h"
#include "support/picture.h"
#include "support/rig.h"

#include <math.h>
#include <string.h>

typedef enum Surface { WALL, BOARD, NOTHING } Surface;

typedef struct Hit {
    Surface surface;
    double point[3]; /* in the depth camera's frame */
    double depth;    /* along the axis of the camera that sees it */
} Hit;

/* What a pixel of the colour camera sees, or of the depth camera. */
static Hit trace(const AlignSettings *rig, const Lens *lens, bool from_color, double u, double v)
{
    double ray[3];
    double direction[3] = {0};
    double origin[3] = {0};
    if (!lens_unproject(lens, (double[]){u, v}, ray)) return (Hit){.surface = NOTHING};
    for (int i = 0; i < 9; i++) {
        const double turn = from_color ? rig->rotation[i] : i % 4 == 0;
        direction[i % 3] += turn * ray[i / 3] / ray[2];
        if (from_color) origin[i % 3] -= turn * rig->translation[i / 3];
    }
    const double to_board = (1 - origin[2]) / direction[2];
    const bool on_board = fabs(origin[0] + to_board * direction[0]) < 0.2 &&
                          fabs(origin[1] + to_board * direction[1]) < 0.15;
    const double to_wall = (3 + 0.5 * origin[0] - origin[2]) / (direction[2] - 0.5 * direction[0]);
    Hit hit = {on_board ? BOARD : WALL, .depth = on_board ? to_board : to_wall};
    for (int i = 0; i < 3; i++) hit.point[i] = origin[i] + hit.depth * direction[i];
    return hit;
}

/* The surface that a camera sees all round a pixel, or NOTHING near an edge of one or of the view.
 */
static Surface surface_around(const AlignSettings *rig, const Lens *lens, bool from_color,
                              const double pixel[2], double margin)
{
    const SaccadeCamera *camera = from_color ? &rig->color : &rig->depth.camera;
    const Surface middle = trace(rig, lens, from_color, pixel[0], pixel[1]).surface;
    for (int corner = 0; corner < 4; corner++) {
        const double u = pixel[0] + (corner & 1 ? margin : -margin);
        const double v = pixel[1] + (corner & 2 ? margin : -margin);
        if (u < 0 || v < 0 || u > camera->width - 1 || v > camera->height - 1 ||
            trace(rig, lens, from_color, u, v).surface != middle)
            return NOTHING;
    }
    return middle;
}

static SaccadeCamera camera_of(int width, int height, double focal, SaccadeLens lens)
{
    const double bend = lens == SACCADE_LENS_PINHOLE ? 0 : 1;
    return (SaccadeCamera){(uint32_t)width,
                           (uint32_t)height,
                           lens,
                           0,
                           focal,
                           1.01 * focal,
                           0.48 * width,
                           0.51 * height,
                           .distortion = {-0.15 * bend, 0.03 * bend, 0.002 * bend, -0.001 * bend}};
}

static AlignSettings rig_of(SaccadeFormat format, SaccadeCamera depth, SaccadeCamera color)
{
    const double c = cos(0.06);
    const double s = sin(0.06);
    return (AlignSettings){.depth = {format, .depth_unit = 0.001, .camera = depth},
                           .color = color,
                           .rotation = {c, -s * s, s * c, 0, c, s, -s, -c * s, c * c},
                           .translation = {0.2, -0.04, 0.05}};
}

static void set_depth(const Image *image, int x, int y, double metres)
{
    if (image->format == SACCADE_DEPTH)
        IMAGE_ROW(float, *image, y)[x] = (float)metres;
    else
        IMAGE_ROW(uint16_t, *image, y)[x] = (uint16_t)lround(metres * 1000);
}

static double get_depth(const Image *image, int x, int y)
{
    if (image->format == SACCADE_DEPTH) return IMAGE_ROW(float, *image, y)[x];
    return IMAGE_ROW(uint16_t, *image, y)[x] ? IMAGE_ROW(uint16_t, *image, y)[x] * 0.001 : NAN;
}

/* Returns the host's copies of the inputs and of both results. */
static AlignImages aligned(Rig *rig, const AlignSettings *settings, Image depth, Image color)
{
    const AlignImages images = {
        rig_input_image(rig, &depth), rig_input_image(rig, &color),
        rig_output_image(rig, "aligned depth", color.width, color.height, depth.format),
        rig_output_image(rig, "aligned colour", depth.width, depth.height, color.format)};
    Align *align = NULL;
    assert_ok((align = rig->stream.kernels->align->create(&rig->stream, settings, &err)) &&
              rig->stream.kernels->align->run(align, &images, &err));
    return (AlignImages){depth, color, rig_read_image(rig, &images.aligned_depth),
                         rig_read_image(rig, &images.aligned_color)};
}

static void check_depth(const AlignSettings *rig, const Lens lenses[2], const Image *result)
{
    int counts[2] = {0}; /* of pixels that both cameras see, and that lie in the board's shadow */
    for (int v = 0; v < result->height; v++)
        for (int u = 0; u < result->width; u++) {
            const Hit hit = trace(rig, &lenses[1], true, u, v);
            const double margin = 1.5 * fmax(1, lenses[1].fx / lenses[0].fx);
            double source[2];
            if (surface_around(rig, &lenses[1], true, (double[]){u, v}, margin) == NOTHING ||
                !lens_project(&lenses[0], hit.point, source))
                continue;
            const Surface seen = surface_around(rig, &lenses[0], false, source, 3);
            const double got = get_depth(result, u, v);
            /* The wall's depth changes by up to 1% from one pixel to the next. */
            const double tolerance = hit.surface == BOARD ? 0.002 : 0.04;
            if (seen == hit.surface ? !(fabs(got - hit.depth) < tolerance)
                                    : seen == BOARD && !isnan(got))
                test_fail("depth at %d, %d is %.4f; the surface is at %.4f", u, v, got, hit.depth);
            if (seen != NOTHING) counts[seen != hit.surface]++;
        }
    assert_true(counts[0] > result->width * result->height / 4 && counts[1] > 10);
}

static void check_color(const AlignSettings *rig, const Lens lenses[2], const AlignImages *images)
{
    int counts[2] = {0}; /* of coloured pixels, and of hidden ones */
    for (int y = 0; y < images->depth.height; y++)
        for (int x = 0; x < images->depth.width; x++) {
            const Hit hit = trace(rig, &lenses[0], false, x, y);
            const double stored = get_depth(&images->depth, x, y) / hit.depth;
            double point[3] = {rig->translation[0], rig->translation[1], rig->translation[2]};
            for (int i = 0; i < 9; i++)
                point[i / 3] += rig->rotation[i] * hit.point[i % 3] * stored;
            double at[2];
            assert_true(lens_project(&lenses[1], point, at));
            const bool outside = at[0] < -0.51 || at[0] > images->color.width - 0.49;
            const Surface seen = surface_around(rig, &lenses[1], true, at, 3.5);
            if (seen == NOTHING && !outside) continue;
            counts[seen != hit.surface] += !outside;
            for (int c = 0; c < 3; c++) {
                const double got = picture_sample(&images->aligned_color, x, y, c);
                const double wanted =
                    seen == hit.surface ? picture_between(&images->color, at[0], at[1], c) : 0;
                if (fabs(got - wanted) > (wanted > 0 ? 2.5 : 0))
                    test_fail("colour at %d, %d is %.0f, not %.1f", x, y, got, wanted);
            }
        }
    assert_true(counts[0] > images->depth.width * images->depth.height / 4 && counts[1] > 10);
}

static void align_the_scene(Rig *rig, const void *arguments)
{
    const AlignSettings *settings = arguments;
    const SaccadeCamera *camera = &settings->depth.camera;
    const Lens lenses[2] = {lens_of(camera), lens_of(&settings->color)};
    Image depth;
    assert_ok(
        image_alloc(&depth, (int)camera->width, (int)camera->height, settings->depth.format, &err));
    for (int y = 0; y < depth.height; y++)
        for (int x = 0; x < depth.width; x++)
            set_depth(&depth, x, y, trace(settings, &lenses[0], false, x, y).depth);
    Image color = pattern_image(PATTERN_NOISE, (int)settings->color.width,
                                (int)settings->color.height, SACCADE_RGB8, 1, 0);
    const AlignImages images = aligned(rig, settings, depth, color);
    if (rig->stream.device->backend == BACKEND_CPU) {
        check_depth(settings, lenses, &images.aligned_depth);
        check_color(settings, lenses, &images);
    }
    image_free(&color);
    image_free(&depth);
}

static void the_nearest_surface_wins_and_hides_what_is_behind(void **state)
{
    const SaccadeCamera plain = camera_of(161, 121, 150, SACCADE_LENS_PINHOLE);
    const AlignSettings rigs[] = {
        rig_of(SACCADE_DEPTH16, plain, camera_of(240, 181, 260, SACCADE_LENS_PINHOLE)),
        rig_of(SACCADE_DEPTH, plain, camera_of(130, 100, 110, SACCADE_LENS_RADIAL_TANGENTIAL)),
        rig_of(SACCADE_DEPTH16, camera_of(161, 121, 170, SACCADE_LENS_RADIAL_TANGENTIAL),
               camera_of(161, 121, 160, SACCADE_LENS_EQUIDISTANT)),
        rig_of(SACCADE_DEPTH, camera_of(161, 121, 180, SACCADE_LENS_EQUIDISTANT), plain),
    };
    for (int i = 0; i < COUNT_OF(rigs); i++)
        assert_twins_agree(align_the_scene, &rigs[i], "rig %d", i);
}

/* Depth of every kind: near, far, unknown, infinite, negative and absurd. */
static Image wild_depth(const Trial *trial, SaccadeFormat format)
{
    static const float odd[] = {NAN, INFINITY, -INFINITY, 0, -1, 1e-30F, 3e38F};
    Image counts =
        pattern_image(trial->pattern, trial->width, trial->height, SACCADE_GREY16, trial->seed, 0);
    counts.format = SACCADE_DEPTH16;
    if (format == SACCADE_DEPTH16) return counts;
    Image depth;
    uint64_t random = trial->seed;
    assert_ok(image_alloc(&depth, trial->width, trial->height, SACCADE_DEPTH, &err));
    for (int y = 0; y < depth.height; y++)
        for (int x = 0; x < depth.width; x++) {
            const int choice = random_below(&random, 40);
            set_depth(&depth, x, y,
                      choice < COUNT_OF(odd) ? odd[choice]
                                             : picture_sample(&counts, x, y, 0) * 1e-4);
        }
    image_free(&counts);
    return depth;
}

static SaccadeFormat depth_format(const Trial *trial)
{
    return trial->seed % 2 ? SACCADE_DEPTH : SACCADE_DEPTH16;
}

static Image any_picture(const Trial *trial, int width, int height)
{
    static const SaccadeFormat formats[] = {SACCADE_GREY8, SACCADE_GREY16, SACCADE_RGB8};
    return pattern_image(trial->pattern, width, height, formats[trial->seed % 3], trial->seed, 5);
}

static SaccadeCamera any_camera(int width, int height, unsigned choice)
{
    return camera_of(width, height, width + height,
                     (SaccadeLens)(SACCADE_LENS_PINHOLE + choice % 3));
}

static void align_wild_depth(Rig *rig, const void *arguments)
{
    const Trial *trial = arguments;
    Image depth = wild_depth(trial, depth_format(trial));
    Image color = any_picture(trial, trial->width * 3 / 2, trial->height + 2);
    Image valid = pattern_image(PATTERN_SALT, color.width, color.height, SACCADE_GREY8, 1, 0);
    AlignSettings settings =
        rig_of(depth.format, any_camera(depth.width, depth.height, trial->seed / 2),
               any_camera(color.width, color.height, trial->seed / 5));
    if (trial->seed % 4 == 0) settings.color_valid = &valid;
    aligned(rig, &settings, depth, color);
    image_free(&valid);
    image_free(&color);
    image_free(&depth);
}

static void alignment_twins_agree(void **state)
{
    assert_twins_agree_on_all_images(align_wild_depth, NULL);
}

static void one_camera_aligns_to_itself(void **state)
{
    for (unsigned seed = 0; seed < 2; seed++) {
        const Trial trial = {67, 41, PATTERN_SALT, seed, NULL};
        Image depth = wild_depth(&trial, depth_format(&trial));
        Image color = pattern_image(PATTERN_SALT, 67, 41, SACCADE_GREY8, 9, 0);
        const SaccadeCamera camera = any_camera(67, 41, 0);
        const AlignSettings settings = {{depth.format, .depth_unit = 0.001, .camera = camera},
                                        camera,
                                        .rotation = {1, 0, 0, 0, 1, 0, 0, 0, 1}};
        Rig rig;
        rig_open(&rig, BACKEND_AUTO);
        const AlignImages images = aligned(&rig, &settings, depth, color);
        for (int y = 0; y < 41; y++)
            for (int x = 0; x < 67; x++) {
                const double z = get_depth(&depth, x, y);
                const double got = get_depth(&images.aligned_depth, x, y);
                if (z > 1e38 && isfinite(z)) continue; /* its inverse has too few bits */
                assert_true(z > 0 ? got == z : isnan(got));
                assert_int_equal(picture_sample(&images.aligned_color, x, y, 0),
                                 z > 0 ? fmax(picture_sample(&color, x, y, 0), 1) : 0);
            }
        rig_close(&rig);
        image_free(&color);
        image_free(&depth);
    }
}

/* Each point must have its pixel's depth and colour, and project back onto that pixel. */
static void check_points(const CloudSettings *settings, const Image *depth, const Image *color,
                         const Image *points)
{
    const SaccadeCamera camera = cloud_camera(settings);
    const Lens lens = lens_of(&camera);
    const int step = settings->decimation;
    for (int row = 0; row < points->height; row++)
        for (int column = 0; column < points->width; column++) {
            const SaccadePoint point = IMAGE_ROW(SaccadePoint, *points, row)[column];
            const int x = column * step + (step == 3);
            const int y = row * step + (step == 3);
            const double z = get_depth(depth, x, y);
            if (!(z > 0) || isinf(z)) {
                assert_true(isnan(point.x) && isnan(point.y) && isnan(point.z) && point.a == 0);
                continue;
            }
            double pixel[2];
            assert_true(lens_project(&lens, (double[]){point.x, point.y, point.z}, pixel));
            assert_true(fabs(point.z / z - 1) < 1e-6 &&
                        hypot(pixel[0] - column, pixel[1] - row) < 1e-3);
            const uint8_t rgb[3] = {point.r, point.g, point.b};
            bool known = color->data && !settings->black_is_unknown;
            for (int c = 0; c < 3 && color->data; c++) {
                known |= picture_sample(color, x, y, c) > 0;
                assert_int_equal(
                    rgb[c], lround(picture_sample(color, x, y, c) * 255 / picture_white(color)));
            }
            assert_int_equal(point.a, known ? 255 : 0);
        }
}

static void make_a_cloud(Rig *rig, const void *arguments)
{
    const Trial *trial = arguments;
    Image depth = wild_depth(trial, depth_format(trial));
    Image color = trial->seed % 5 ? any_picture(trial, depth.width, depth.height) : (Image){0};
    const CloudSettings settings = {
        {depth.format, .depth_unit = 0.001,
         .camera = any_camera(depth.width, depth.height, trial->seed / 2)},
        .decimation = depth.width > 2 ? 1 + (int)trial->seed / 3 % 3 : 1,
        .black_is_unknown = trial->seed % 4 < 2};
    const SaccadeCamera size = cloud_camera(&settings);
    const Image inputs[2] = {rig_input_image(rig, &depth),
                             color.data ? rig_input_image(rig, &color) : color};
    const Image points =
        rig_output_image(rig, "points", (int)size.width, (int)size.height, SACCADE_POINTS);
    Cloud *cloud = NULL;
    assert_ok((cloud = rig->stream.kernels->cloud->create(&rig->stream, &settings, &err)) &&
              rig->stream.kernels->cloud->run(cloud, &inputs[0], &inputs[1], &points, &err));
    if (rig->stream.device->backend == BACKEND_CPU) {
        const Image seen = rig_read_image(rig, &points);
        check_points(&settings, &depth, &color, &seen);
    }
    image_free(&color);
    image_free(&depth);
}

static void points_lie_on_their_pixels_rays(void **state)
{
    assert_twins_agree_on_all_images(make_a_cloud, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_nearest_surface_wins_and_hides_what_is_behind),
        cmocka_unit_test(one_camera_aligns_to_itself),
        cmocka_unit_test(alignment_twins_agree),
        cmocka_unit_test(points_lie_on_their_pixels_rays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
