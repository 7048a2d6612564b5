#include "cli/extractor.h"
#include "cli/picture.h"
#include "drivers/image_file.h"
#include "drivers/whole_file.h"

#include <string.h>

enum { FORMAT_CSV, FORMAT_COLMAP };
static const char *const formats[] = {"csv", "colmap", NULL};

typedef struct Flags {
    OneShotFlags shot;
    int type, format;
} Flags;

static const Key flags[] = {
    ONE_SHOT_FLAGS(Flags,
                   "The features, as CSV: x,y,size,angle,response,level,descriptor (in hex)"),
    EXTRACTOR_FLAG(Flags),
    KEY(Flags, format, KEY_CHOICE, "csv",
        "With colmap, SIFT features are written for COLMAP's feature_importer", .choices = formats),
    {0},
};

static void write_csv(FILE *to, const Features *features)
{
    static const char digits[] = "0123456789abcdef";
    fputs("x,y,size,angle,response,level,descriptor\n", to);
    const uint8_t *byte = features->descriptors;
    for (uint32_t i = 0; i < features->header->count; i++) {
        const SaccadeKeypoint point = features->keypoints[i];
        fprintf(to, "%.3f,%.3f,%.3f,%.5f,%g,%u,", point.x, point.y, point.size, point.angle,
                point.response, point.level);
        for (const uint8_t *end = byte + features->descriptor_bytes; byte < end; byte++) {
            putc_unlocked(digits[*byte >> 4], to);
            putc_unlocked(digits[*byte & 15], to);
        }
        putc_unlocked('\n', to);
    }
}

/* COLMAP has the centre of the top-left pixel at 0.5,0.5, and a scale where we have a diameter. */
static void write_colmap(FILE *to, const Features *features)
{
    fprintf(to, "%u %d\n", features->header->count, features->descriptor_bytes);
    const uint8_t *byte = features->descriptors;
    for (uint32_t i = 0; i < features->header->count; i++) {
        const SaccadeKeypoint point = features->keypoints[i];
        fprintf(to, "%.3f %.3f %.3f %.5f", point.x + 0.5, point.y + 0.5, point.size / 2,
                point.angle);
        for (int k = 0; k < features->descriptor_bytes; k++) fprintf(to, " %u", *byte++);
        putc('\n', to);
    }
}

static bool write_picture(OneShot *shot, const Image *image, const Features *features, Error *err)
{
    Image canvas;
    if (!one_shot_canvas(shot, &canvas, image->width, image->height, err)) return false;
    picture_draw_image(&canvas, image);
    picture_draw_features(&canvas, features);
    return image_file_write_png(&canvas, shot->flags->picture, err);
}

static bool extract(OneShot *shot, Error *err)
{
    const Flags *given = shot->arguments->flags;
    Buffer result;
    Buffer seen = {0};
    one_shot_want(shot, "features", &result);
    if (given->shot.picture) one_shot_want(shot, "image", &seen);
    WholeFile file;
    if (!add_extractor(shot, shot->arguments->operands.items[0], given->type, "image", "features",
                       err) ||
        !one_shot_run(shot, err) || !whole_file_open(&file, given->shot.output, err))
        return false;
    const Features found = buffer_features(result);
    const Image image = buffer_image(seen);
    (given->format == FORMAT_COLMAP ? write_colmap : write_csv)(file.stream, &found);
    return whole_file_close(&file, true, err) &&
           (!image.data || write_picture(shot, &image, &found, err));
}

static bool features(const Arguments *arguments, Error *err)
{
    const Flags *given = arguments->flags;
    if (given->format == FORMAT_COLMAP && strcmp(extractor_types[given->type], "sift") != 0)
        return error_input(err, "--format colmap holds only SIFT features; add --type sift");
    return output_names_table(given->shot.output, err) && one_shot(arguments, extract, err);
}

const Command features_command = {
    .name = "features",
    .operands = "IMAGE -o OUT.csv",
    .min_operands = 1,
    .max_operands = 1,
    .help = "Find the features of one image",
    .flags = flags,
    .flags_size = sizeof(Flags),
    .stage_types = {"orb", "sift"},
    .run = features,
};
