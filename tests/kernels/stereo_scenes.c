#include "stereo_scenes.h"

#include "base/random.h"

#include <math.h>

Surface backdrop(double disparity, double grain, unsigned seed)
{
    return obstacle((Box){0}, disparity, grain, seed);
}

Surface obstacle(Box box, double disparity, double grain, unsigned seed)
{
    return (Surface){box, disparity, 128, 100, grain, seed};
}

static double knot(unsigned seed, double u, double v)
{
    uint64_t state = (uint64_t)seed << 40 | (uint64_t)(v + 4096) << 20 | (uint64_t)(u + 4096);
    return random_between(&state, -1, 1);
}

static double shade(const Surface *surface, double x, double y)
{
    const double u = floor(x / surface->grain);
    const double v = floor(y / surface->grain);
    const double right = x / surface->grain - u;
    const double down = y / surface->grain - v;
    const unsigned seed = surface->seed;
    const double top = knot(seed, u, v) * (1 - right) + knot(seed, u + 1, v) * right;
    const double bottom = knot(seed, u, v + 1) * (1 - right) + knot(seed, u + 1, v + 1) * right;
    return surface->mean + surface->contrast * (top * (1 - down) + bottom * down);
}

static double seen_at(const Surface *surfaces, int count, int eye, int x, int y)
{
    for (const Surface *surface = surfaces + count - 1;; surface--) {
        const Box box = surface->box;
        const double left_x = x + eye * surface->disparity;
        if (box.width == 0 ||
            (left_x >= box.x && left_x < box.x + box.width && y >= box.y && y < box.y + box.height))
            return shade(surface, left_x, y);
    }
}

Pair draw_pair(int width, int height, const Surface *surfaces, int count, double noise)
{
    Pair pair = {.settings = stereo_defaults(width, height, SACCADE_GREY8)};
    pair.settings.focal_baseline = 100;
    uint64_t random = 7;
    for (int eye = 0; eye < 2; eye++) {
        assert_ok(image_alloc(&pair.eyes[eye], width, height, SACCADE_GREY8, &err));
        for (int y = 0; y < height; y++)
            for (int x = 0; x < width; x++) {
                const double grey =
                    seen_at(surfaces, count, eye, x, y) + random_between(&random, -noise, noise);
                IMAGE_ROW(uint8_t, pair.eyes[eye], y)
                [x] = (uint8_t)lround(fmin(fmax(grey, 0), 255));
            }
    }
    return pair;
}

Pair draw_wallpaper(int width, int height, int period, double disparity)
{
    const Surface motif = backdrop(0, 3, 2);
    Surface flaws = backdrop(disparity, 3, 1);
    flaws.contrast = 16;
    Pair pair = draw_pair(width, height, &flaws, 1, 2);
    for (int eye = 0; eye < 2; eye++)
        for (int y = 0; y < height; y++) {
            uint8_t *row = IMAGE_ROW(uint8_t, pair.eyes[eye], y);
            for (int x = 0; x < width; x++)
                row[x] = (uint8_t)(row[x] + shade(&motif, fmod(x + eye * disparity, period), y) -
                                   motif.mean);
        }
    return pair;
}

void pair_free(Pair *pair)
{
    for (int eye = 0; eye < 2; eye++) image_free(&pair->eyes[eye]);
}

StereoOutputs enqueue_pair(Rig *rig, const Pair *pair)
{
    const Image left = rig_input_image(rig, &pair->eyes[0]);
    const Image right = rig_input_image(rig, &pair->eyes[1]);
    const StereoOutputs outputs = all_stereo_outputs(rig, left.width, left.height);
    const StereoKernels *kernels = rig->stream.kernels->stereo;
    Stereo *stereo = NULL;
    assert_ok((stereo = kernels->create(&rig->stream, &pair->settings, &err)) &&
              kernels->run(stereo, &left, &right, &outputs, &err));
    return outputs;
}

void match_pair(Answer *answer, const Pair *pair)
{
    Rig *rig = &answer->rig;
    rig_open(rig, BACKEND_AUTO);
    StereoOutputs *images = &answer->images;
    *images = enqueue_pair(rig, pair);
    images->depth = rig_read_image(rig, &images->depth);
    images->depth_mm = rig_read_image(rig, &images->depth_mm);
    images->disparity = rig_read_image(rig, &images->disparity);
    images->confidence = rig_read_image(rig, &images->confidence);
}

StereoOutputs all_stereo_outputs(Rig *rig, int width, int height)
{
    StereoOutputs outputs;
    outputs.disparity = rig_output_image(rig, "disparity", width, height, SACCADE_DISPARITY);
    outputs.confidence = rig_output_image(rig, "confidence", width, height, SACCADE_CONFIDENCE);
    outputs.depth = rig_output_image(rig, "depth", width, height, SACCADE_DEPTH);
    outputs.depth_mm = rig_output_image(rig, "depth_mm", width, height, SACCADE_DEPTH16);
    return outputs;
}

void answer_free(Answer *answer) { rig_close(&answer->rig); }

double share_within(const Answer *answer, Box box, double disparity, double tolerance)
{
    int count = 0;
    for (int y = box.y; y < box.y + box.height; y++)
        for (int x = box.x; x < box.x + box.width; x++)
            count +=
                fabs(IMAGE_ROW(float, answer->images.disparity, y)[x] - disparity) <= tolerance;
    return 100.0 * count / (box.width * box.height);
}

double share_known(const Answer *answer, Box box) { return share_within(answer, box, 0, INFINITY); }

double share_of_pair(const Pair *pair, Box box, double disparity, double tolerance)
{
    Answer answer;
    match_pair(&answer, pair);
    const double share = share_within(&answer, box, disparity, tolerance);
    answer_free(&answer);
    return share;
}

double share_answered(const Pair *pair)
{
    return share_of_pair(pair, (Box){0, 0, pair->eyes[0].width, pair->eyes[0].height}, 0, INFINITY);
}
