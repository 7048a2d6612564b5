#include "cli/view/render.h"

#include "cli/describe.h"
#include "cli/picture.h"

#include <jpeglib.h>
#include <math.h>
#include <setjmp.h>

enum { MAX_SIDE = 1280, QUALITY = 85, RAMP_STEPS = 256 };

bool render_is_ranged(SaccadeFormat format)
{
    return format == SACCADE_DEPTH || format == SACCADE_DEPTH16 || format == SACCADE_DISPARITY ||
           format == SACCADE_POINTS;
}

static double nearness_at(const SaccadeMessage *message, size_t index)
{
    const double value = message_value(message, index);
    return message->layout->format == SACCADE_DISPARITY ? value : 1 / value;
}

double render_fit_scale(const SaccadeMessage *message, double before)
{
    /* Powers of two, which label well. Most pixels must fit, though not a few wrong ones. */
    enum { LOWEST = -8, OCTAVES = 20, SAMPLE_STRIDE = 37, FIT_PERCENT = 90, STAY_PERCENT = 75 };
    const SaccadeImage image = saccade_image(message);
    size_t fitting[OCTAVES] = {0}, known = 0;
    for (size_t i = 0; i < image.width * image.height; i += SAMPLE_STRIDE) {
        const double nearness = nearness_at(message, i);
        if (!(nearness > 0)) continue;
        known++;
        for (int octave = OCTAVES - 1; octave >= 0 && nearness <= ldexp(1, LOWEST + octave);
             octave--)
            fitting[octave]++;
    }
    if (!known) return before > 0 ? before : 1;
    int fit = 0;
    while (fit < OCTAVES - 1 && 100 * fitting[fit] < FIT_PERCENT * known) fit++;
    const int kept = before > 0 ? ilogb(before) - LOWEST : fit;
    const bool stays = kept <= fit + 1 && 100 * fitting[kept] >= STAY_PERCENT * known;
    return ldexp(1, LOWEST + (stays ? kept : fit));
}

typedef struct Painter {
    const SaccadeMessage *message;
    double scale;
    size_t step; /* between the pixels that are kept */
    Color ramp[RAMP_STEPS];
} Painter;

static bool is_coloured(SaccadeFormat format)
{
    return format == SACCADE_RGB8 || render_is_ranged(format);
}

static void paint_row(const Painter *painter, size_t first, size_t count, uint8_t *row)
{
    const SaccadeMessage *message = painter->message;
    const SaccadeFormat format = message->layout->format;
    Color *colors = (Color *)row;
    for (size_t x = 0, index = first; x < count; x++, index += painter->step) {
        if (format == SACCADE_RGB8) {
            colors[x] = ((const Color *)message->data)[index];
        } else if (format == SACCADE_GREY16) {
            row[x] = ((const uint16_t *)message->data)[index] >> 8;
        } else if (!render_is_ranged(format)) {
            row[x] = ((const uint8_t *)message->data)[index];
        } else {
            const double part = nearness_at(message, index) / painter->scale;
            const int level = part >= 1 ? RAMP_STEPS - 1 : part > 0 ? (int)(part * RAMP_STEPS) : 0;
            colors[x] = isnan(part) ? (Color){0, 0, 0} : painter->ramp[level];
        }
    }
}

typedef struct Encoder {
    struct jpeg_compress_struct jpeg; /* first, so that on_error finds the rest */
    struct jpeg_error_mgr errors;
    jmp_buf escape;
} Encoder;

static void on_error(j_common_ptr common) { longjmp(((Encoder *)common)->escape, 1); }

static bool encode(Encoder *encoder, const Painter *painter, FILE *stream)
{
    struct jpeg_compress_struct *jpeg = &encoder->jpeg;
    if (setjmp(encoder->escape)) return false;
    const SaccadeImage image = saccade_image(painter->message);
    const bool coloured = is_coloured(painter->message->layout->format);
    jpeg_create_compress(jpeg);
    jpeg_stdio_dest(jpeg, stream);
    jpeg->image_width = (image.width + painter->step - 1) / painter->step;
    jpeg->image_height = (image.height + painter->step - 1) / painter->step;
    jpeg->input_components = coloured ? 3 : 1;
    jpeg->in_color_space = coloured ? JCS_RGB : JCS_GRAYSCALE;
    jpeg_set_defaults(jpeg);
    jpeg_set_quality(jpeg, QUALITY, TRUE);
    /* Colour is the data here, so it keeps its full resolution. */
    jpeg->comp_info[0].h_samp_factor = jpeg->comp_info[0].v_samp_factor = 1;
    jpeg_start_compress(jpeg, TRUE);
    for (size_t y = 0; y < image.height; y += painter->step) {
        uint8_t row[MAX_SIDE * sizeof(Color)];
        paint_row(painter, y * image.width, jpeg->image_width, row);
        jpeg_write_scanlines(jpeg, (JSAMPROW[]){row}, 1);
    }
    jpeg_finish_compress(jpeg);
    return true;
}

bool render_picture(FILE *stream, const SaccadeMessage *message, double scale, Error *err)
{
    const SaccadeImage image = saccade_image(message);
    const size_t side = image.width > image.height ? image.width : image.height;
    Painter painter = {message, scale, .step = (side + MAX_SIDE - 1) / MAX_SIDE};
    for (int i = 0; i < RAMP_STEPS; i++)
        painter.ramp[i] = picture_ramp((float)i / (RAMP_STEPS - 1));
    Encoder encoder = {0};
    encoder.jpeg.err = jpeg_std_error(&encoder.errors);
    encoder.errors.error_exit = on_error;
    const bool encoded = encode(&encoder, &painter, stream);
    jpeg_destroy_compress(&encoder.jpeg);
    return encoded || error_runtime(err, "cannot make a picture of %s", message->topic);
}

void render_marks(FILE *stream, const SaccadeMessage *message)
{
    const SaccadeFeatureList features = saccade_features(message);
    for (size_t i = 0; i < features.count; i++) {
        const SaccadeKeypoint *point = &features.keypoints[i];
        fwrite((float[]){point->x, point->y, point->x, point->y, 0}, sizeof(float), 5, stream);
    }
    const SaccadeMatchList list = saccade_matches(message);
    for (size_t i = 0; i < list.count; i++) {
        const SaccadeMatch *match = &list.matches[i];
        const bool outlier = list.header->model_kind != SACCADE_MODEL_NONE && !match->inlier;
        fwrite((float[]){match->x1, match->y1, match->x2, match->y2, outlier}, sizeof(float), 5,
               stream);
    }
}
