#include "base/log.h"
#include "base/text.h"
#include "cli/extractor.h"
#include "cli/picture.h"
#include "drivers/image_file.h"
#include "drivers/whole_file.h"

typedef struct Flags {
    OneShotFlags shot;
    int type;
} Flags;

static const Key flags[] = {
    ONE_SHOT_FLAGS(Flags, "The matches, as CSV: x1,y1,x2,y2,distance,index1,index2, and inlier "
                          "with --verify"),
    EXTRACTOR_FLAG(Flags),
    {0},
};

static void write_csv(FILE *to, const Matches *matches, bool verified)
{
    fprintf(to, "x1,y1,x2,y2,distance,index1,index2%s\n", verified ? ",inlier" : "");
    for (uint32_t i = 0; i < matches->header->count; i++) {
        const SaccadeMatch match = matches->entries[i];
        fprintf(to, "%.3f,%.3f,%.3f,%.3f,%g,%u,%u", match.x1, match.y1, match.x2, match.y2,
                match.distance, match.index1, match.index2);
        if (verified) fprintf(to, ",%u", match.inlier);
        fputc('\n', to);
    }
}

static void report_model(const SaccadeMatches *header)
{
    if (header->model_kind == SACCADE_MODEL_NONE) {
        log_note("no model fits the %u matches", header->count);
        return;
    }
    const double *m = header->model;
    log_note("%u of %u matches agree with the %s [%.9g %.9g %.9g; %.9g %.9g %.9g; %.9g %.9g %.9g]",
             header->inliers, header->count,
             header->model_kind == SACCADE_MODEL_HOMOGRAPHY ? "homography" : "fundamental matrix",
             m[0], m[1], m[2], m[3], m[4], m[5], m[6], m[7], m[8]);
}

static bool write_picture(OneShot *shot, const Buffer seen[2], const Matches *matches, Error *err)
{
    const Image a = buffer_image(seen[0]);
    const Image b = buffer_image(seen[1]);
    Image canvas;
    if (!one_shot_canvas(shot, &canvas, a.width + b.width,
                         a.height > b.height ? a.height : b.height, err))
        return false;
    const Image right_part = picture_part(&canvas, a.width, b.width, b.height);
    picture_draw_image(&canvas, &a);
    picture_draw_image(&right_part, &b);
    picture_draw_matches(&canvas, matches, a.width);
    return image_file_write_png(&canvas, shot->flags->picture, err);
}

static bool verifies(const Setting *stage_flags)
{
    const Setting *verify = setting_find(stage_flags, "verify");
    return verify && !text_same_word(verify->values.items[0], "none");
}

static bool match_images(OneShot *shot, Error *err)
{
    const Flags *given = shot->arguments->flags;
    const char *const *files = shot->arguments->operands.items;
    Buffer result;
    Buffer seen[2] = {0};
    one_shot_want(shot, "matches", &result);
    if (given->shot.picture) {
        one_shot_want(shot, "image1", &seen[0]);
        one_shot_want(shot, "image2", &seen[1]);
    }
    WholeFile file;
    if (!add_extractor(shot, files[0], given->type, "image1", "features1", err) ||
        !add_extractor(shot, files[1], given->type, "image2", "features2", err) ||
        !one_shot_add(shot, err, "matches", "match", "first", "features1", "second", "features2",
                      NULL) ||
        !one_shot_pass_flags(shot, "matches", "match", err) || !one_shot_run(shot, err) ||
        !whole_file_open(&file, given->shot.output, err))
        return false;
    const Matches found = buffer_matches(result);
    const bool verified = verifies(shot->arguments->stage_flags);
    write_csv(file.stream, &found, verified);
    if (verified) report_model(found.header);
    return whole_file_close(&file, true, err) &&
           (!seen[0].data || write_picture(shot, seen, &found, err));
}

static bool match(const Arguments *arguments, Error *err)
{
    const Flags *given = arguments->flags;
    return output_names_table(given->shot.output, err) && one_shot(arguments, match_images, err);
}

const Command match_command = {
    .name = "match",
    .operands = "A B -o OUT.csv",
    .min_operands = 2,
    .max_operands = 2,
    .help = "Match the features of two images",
    .flags = flags,
    .flags_size = sizeof(Flags),
    .stage_types = {"match", "orb", "sift"},
    .left_out = {"reference", "row_tolerance", "min_depth", "drop_strays"},
    .run = match,
};
