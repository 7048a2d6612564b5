/* A picture of one frame of a running pipeline: a panel for each image, with lists drawn on top. */
#include "cli/command.h"
#include "cli/interrupt.h"
#include "cli/output.h"
#include "cli/picture.h"
#include "cli/reading.h"
#include "drivers/image_file.h"

typedef struct Flags {
    const char *output;
    double timeout;
} Flags;

static const Key flags[] = {
    KEY(Flags, output, KEY_TEXT, NULL, "The PNG file to write", .required = true),
    KEY(Flags, timeout, KEY_REAL, "30", "Fail if no frame comes for this long", .min = 0.001,
        .max = 1e6, .unit = "s"),
    {0},
};

static bool is_depth(SaccadeFormat format)
{
    return format == SACCADE_DEPTH || format == SACCADE_DEPTH16 || format == SACCADE_DISPARITY;
}

/* With no data if it is nothing that makes a panel. */
static Image panel_of(const SaccadeMessage *message)
{
    const SaccadeImage image = saccade_image(message);
    const SaccadeFormat format = message->layout->format;
    if (!is_depth(format) && (!image.pixels || image.pixel_bytes > sizeof(Color)))
        return (Image){0};
    return (Image){(void *)image.pixels, image.width * image.pixel_bytes, (int)image.width,
                   (int)image.height, format};
}

static bool draw_list(const Image *panel, const SaccadeMessage *message, Error *err)
{
    const SaccadeLayout *layout = message->layout;
    if (!layout->capacity || layout->format == SACCADE_STATUS)
        return error_input(err, "%s holds %s, which cannot be drawn", message->topic,
                           format_name(layout->format));
    if ((int)layout->camera.width != panel->width || (int)layout->camera.height != panel->height)
        return error_input(err, "name '%s' after the %ux%u image to draw it on", message->topic,
                           layout->camera.width, layout->camera.height);
    if (layout->format == SACCADE_MATCHES) {
        const Matches matches = matches_view((void *)message->data, (int)layout->capacity);
        picture_draw_matches(panel, &matches, 0);
    } else {
        const Features features =
            features_view((void *)message->data, layout->format, (int)layout->capacity);
        picture_draw_features(panel, &features);
    }
    return true;
}

static bool draw(const SaccadeFrame *frame, Arena *arena, Image *canvas, Error *err)
{
    const SaccadeMessage *end = frame->messages + frame->count;
    Size size = {0};
    for (const SaccadeMessage *message = frame->messages; message < end; message++) {
        const Image image = panel_of(message);
        size = (Size){size.width + image.width,
                      image.height > size.height ? image.height : size.height};
    }
    if (!size.width) return error_input(err, "none of the topics is an image to draw on: add one");
    if (!arena_alloc_image(arena, canvas, size.width, size.height, SACCADE_RGB8, err)) return false;

    Image panel = {0};
    int x = 0;
    for (const SaccadeMessage *message = frame->messages; message < end; message++) {
        const Image image = panel_of(message);
        if (image.data) {
            panel = picture_part(canvas, x, image.width, image.height);
            (is_depth(image.format) ? picture_draw_depth : picture_draw_image)(&panel, &image);
            x += image.width;
        } else if (!draw_list(&panel, message, err)) {
            return false;
        }
    }
    return true;
}

static bool snapshot(const Arguments *arguments, Error *err)
{
    const Flags *given = arguments->flags;
    char full[PATH_MAX];
    SaccadeReader *reader = NULL;
    if (!output_resolve(given->output, full, err) ||
        !output_names_image(given->output, false, err) ||
        !open_address(&reader, arguments->operands.items[0], SACCADE_NEWEST, err))
        return false;
    const SaccadeFrame *frame = NULL;
    const int result = await_frame(reader, &frame, (Patience){.seconds = given->timeout});
    Image canvas;
    const bool done = result == 0
                          ? draw(frame, arguments->arena, &canvas, err) && catch_interrupts(err) &&
                                image_file_write_png(&canvas, given->output, err)
                          : reader_error(result, err);
    saccade_release(frame);
    saccade_close(reader);
    obey_interrupt();
    return done;
}

const Command snapshot_command = {
    .name = "snapshot",
    .operands = "NAME/TOPIC[,TOPIC...] -o OUT.png",
    .min_operands = 1,
    .max_operands = 1,
    .help =
        "Draw one frame of a running pipeline; features and matches go on the image before them",
    .flags = flags,
    .flags_size = sizeof(Flags),
    .run = snapshot,
};
