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

static bool add_stages(OneShot *shot, Error *err)
{
    const char *const *files = shot->arguments->operands.items;
    const bool rectify = one_shot_has_flags(shot, "rectify");
    return one_shot_add(shot, err, "pair", "images", "left", files[0], "right", files[1], NULL) &&
           (!rectify || (one_shot_add(shot, err, "rectify", "rectify", "input", "pair", NULL) &&
                         one_shot_pass_flags(shot, "rectify", "rectify", err))) &&
           one_shot_add(shot, err, "stereo", "stereo", "input", rectify ? "rectify" : "pair",
                        NULL) &&
           one_shot_pass_flags(shot, "stereo", "stereo", err);
}

static bool match_pair(OneShot *shot, Error *err)
{
    const OneShotFlags *given = shot->flags;
    if (given->depth && !setting_find(shot->arguments->stage_flags, "calibration"))
        return error_input(err, "--depth needs the pair's calibration: add --calibration FILE");
    if (!output_names_image(given->output, true, err) ||
        !output_names_image(given->depth, true, err) ||
        !output_names_image(given->confidence, false, err) || !add_stages(shot, err))
        return false;
    Buffer disparity;
    Buffer depth = {0};
    Buffer confidence = {0};
    one_shot_want(shot, "stereo.disparity", &disparity);
    if (given->depth)
        one_shot_want(
            shot, has_extension(given->depth, ".pfm") ? "stereo.depth" : "stereo.depth_mm", &depth);
    if (given->confidence) one_shot_want(shot, "stereo.confidence", &confidence);
    return one_shot_run(shot, err) && write_result(shot, disparity, given->output, err) &&
           write_result(shot, depth, given->depth, err) &&
           write_result(shot, confidence, given->confidence, err) &&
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
