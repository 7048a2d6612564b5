#include "base/log.h"
#include "cli/one_shot.h"
#include "cli/picture.h"
#include "drivers/image_file.h"

#include <math.h>

typedef struct Flags {
    OneShotFlags shot;
} Flags;

static const Key flags[] = {
    ONE_SHOT_FLAGS(Flags, "The disparity: a 16-bit .png in 1/256 px with 0 for unknown, or a .pfm "
                          "in px, which holds any range"),
    KEY_AT(Flags, depth, shot.depth, KEY_TEXT, NULL,
           "Also write depth, which needs --calibration: a 16-bit .png in mm, or a .pfm in m"),
    KEY_AT(Flags, confidence, shot.confidence, KEY_TEXT, NULL,
           "Also write the confidence, as an 8-bit .png"),
    KEY_AT(Flags, rectified, shot.rectified, KEY_TEXT, NULL,
           "Also write the rectified left eye as a .png: with --calibration, the results' pixels "
           "are its own"),
    {0},
};

static bool to_fixed_point(const Image *disparity, const Image *fixed, const char *path, Error *err)
{
    enum { STEPS_PER_PIXEL = 256 };
    for (int y = 0; y < disparity->height; y++)
        for (int x = 0; x < disparity->width; x++) {
            const float pixels = IMAGE_ROW(float, *disparity, y)[x];
            if (isnan(pixels)) continue;
            const long steps = lroundf(pixels * STEPS_PER_PIXEL);
            if (steps < 0 || steps > UINT16_MAX)
                return error_input(err, "%s cannot hold a disparity of %.1f px: write a .pfm file",
                                   path, pixels);
            IMAGE_ROW(uint16_t, *fixed, y)[x] = steps ? (uint16_t)steps : 1; /* 0 is unknown */
        }
    return true;
}

static bool write_result(OneShot *shot, Buffer result, const char *path, Error *err)
{
    if (!path) return true;
    const Image image = buffer_image(result);
    if (has_extension(path, ".pfm")) return image_file_write_pfm(&image, path, err);
    if (image.format != SACCADE_DISPARITY) return image_file_write_png(&image, path, err);
    Image fixed;
    return arena_alloc_image(shot->arguments->arena, &fixed, image.width, image.height,
                             SACCADE_GREY16, err) &&
           to_fixed_point(&image, &fixed, path, err) && image_file_write_png(&fixed, path, err);
}

static bool write_picture(OneShot *shot, Buffer result, Error *err)
{
    const Image disparity = buffer_image(result);
    Image canvas;
    if (!one_shot_canvas(shot, &canvas, disparity.width, disparity.height, err)) return false;
    picture_draw_depth(&canvas, &disparity);
    return image_file_write_png(&canvas, shot->flags->picture, err);
}

/* Real scenes have most of their pixels known, and a pair that cannot match has almost none. */
static void explain_if_empty(Buffer result, bool calibrated)
{
    enum { FEW_PERCENT = 5 };
    const Image disparity = buffer_image(result);
    size_t known = 0;
    for (int y = 0; y < disparity.height; y++)
        for (int x = 0; x < disparity.width; x++)
            known += !isnan(IMAGE_ROW(float, disparity, y)[x]);
    const double percent = 100.0 * (double)known / disparity.width / disparity.height;
    if (percent < FEW_PERCENT)
        log_note("only %.1f%% of the pixels found a match. See that the left eye comes first, that "
                 "%s, and that --disparities reaches the nearest things",
                 percent,
                 calibrated ? "the calibration is this pair's"
                            : "the pair is rectified (or add --calibration)");
}

/* The stages would say this in a config's terms, or not at all. */
static bool check_flags(const OneShot *shot, bool calibrated, Error *err)
{
    const OneShotFlags *given = shot->flags;
    const Setting *stage_flags = shot->arguments->stage_flags;
    if (!given->depth && setting_find(stage_flags, "max_depth"))
        return error_input(err, "--max-depth changes only depth: add --depth FILE");
    const Setting *metric = one_shot_find_flag(shot, "rectify");
    if (!metric) metric = setting_find(stage_flags, "min_depth");
    if (!calibrated && (given->depth || given->rectified || metric))
        return error_input(err, "%s needs the pair's calibration: add --calibration FILE",
                           metric         ? metric->place
                           : given->depth ? "--depth"
                                          : "--rectified");
    return output_names_image(given->output, true, err) &&
           output_names_image(given->depth, true, err) &&
           output_names_image(given->confidence, false, err) &&
           output_names_image(given->rectified, false, err);
}

static bool add_stages(OneShot *shot, bool calibrated, Error *err)
{
    const char *const *files = shot->arguments->operands.items;
    return one_shot_add(shot, err, "pair", "images", "left", files[0], "right", files[1], NULL) &&
           (!calibrated || (one_shot_add(shot, err, "rectify", "rectify", "input", "pair", NULL) &&
                            one_shot_pass_flags(shot, "rectify", "rectify", err))) &&
           one_shot_add(shot, err, "stereo", "stereo", "input", calibrated ? "rectify" : "pair",
                        NULL) &&
           one_shot_pass_flags(shot, "stereo", "stereo", err);
}

static bool match_pair(OneShot *shot, Error *err)
{
    const OneShotFlags *given = shot->flags;
    const bool calibrated = setting_find(shot->arguments->stage_flags, "calibration") != NULL;
    if (!check_flags(shot, calibrated, err) || !add_stages(shot, calibrated, err)) return false;
    Buffer disparity;
    Buffer depth = {0};
    Buffer confidence = {0};
    Buffer rectified = {0};
    one_shot_want(shot, "stereo.disparity", &disparity);
    if (given->depth)
        one_shot_want(
            shot, has_extension(given->depth, ".pfm") ? "stereo.depth" : "stereo.depth_mm", &depth);
    if (given->confidence) one_shot_want(shot, "stereo.confidence", &confidence);
    if (given->rectified) one_shot_want(shot, "rectify.left", &rectified);
    if (!one_shot_run(shot, err)) return false;
    explain_if_empty(disparity, calibrated);
    return write_result(shot, disparity, given->output, err) &&
           write_result(shot, depth, given->depth, err) &&
           write_result(shot, confidence, given->confidence, err) &&
           write_result(shot, rectified, given->rectified, err) &&
           (!given->picture || write_picture(shot, disparity, err));
}

static bool stereo(const Arguments *arguments, Error *err)
{
    return one_shot(arguments, match_pair, err);
}

const Command stereo_command = {
    .name = "stereo",
    .operands = "LEFT RIGHT -o OUT.png",
    .min_operands = 2,
    .max_operands = 2,
    .help = "Find the disparity of one pair of images",
    .flags = flags,
    .flags_size = sizeof(Flags),
    .stage_types = {"stereo", "rectify"},
    .run = stereo,
};
