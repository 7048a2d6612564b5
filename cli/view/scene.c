#include "cli/view/scene.h"

#include "base/clock.h"
#include "base/image.h"
#include "cli/describe.h"
#include "cli/picture.h"
#include "cli/reading.h"
#include "cli/view/render.h"

#include <string.h>

enum { LISTING_PATIENCE_MS = 500, RAMP_STOPS = 13 };

typedef struct Catalogue {
    SaccadeTopic topics[SACCADE_MAX_TOPICS];
    int count;                                     /* negative if the pipeline did not answer */
    int cameras[SACCADE_MAX_TOPICS], camera_count; /* the first topic of each */
} Catalogue;

static void find_cameras(Catalogue *catalogue)
{
    for (int i = 0; i < catalogue->count; i++) {
        int first = 0;
        while (catalogue->topics[first].source != catalogue->topics[i].source) first++;
        if (first == i && catalogue->topics[i].layout.format != SACCADE_STATUS)
            catalogue->cameras[catalogue->camera_count++] = i;
    }
}

static void address_of_camera(char address[FEED_ADDRESS_BYTES], const char *pipeline,
                              const Catalogue *catalogue, int camera)
{
    address[0] = 0;
    if (camera >= catalogue->camera_count) return;
    int length = snprintf(address, FEED_ADDRESS_BYTES, "%s", pipeline);
    for (int i = 0, taken = 0; i < catalogue->count && taken < FEED_MAX_TOPICS; i++)
        if (catalogue->topics[i].source == catalogue->topics[catalogue->cameras[camera]].source)
            length += snprintf(address + length, FEED_ADDRESS_BYTES - (size_t)length, "%c%s",
                               taken++ ? ',' : '/', catalogue->topics[i].name);
}

static void begin_part(FILE *stream, const char *name)
{
    fprintf(stream,
            "\r\n--" SCENE_BOUNDARY
            "\r\nContent-Disposition: form-data; name=\"%s\"; filename=\"part\"\r\n\r\n",
            name);
}

static bool write_messages(Feed *feed, FILE *stream, Error *err)
{
    for (size_t i = 0; i < feed->frame->count; i++) {
        const SaccadeMessage *message = &feed->frame->messages[i];
        char name[24];
        snprintf(name, sizeof name, "%zu", i);
        begin_part(stream, name);
        if (render_is_ranged(message->layout->format))
            feed->scales[i] = render_fit_scale(message, feed->scales[i]);
        if (!saccade_image(message).pixels)
            render_marks(stream, message);
        else if (!render_picture(stream, message, feed->scales[i], err))
            return false;
    }
    return true;
}

static bool same_viewpoint(const SaccadeCamera *a, const SaccadeCamera *b)
{
    bool same = a->width == b->width && a->height == b->height && a->lens == b->lens &&
                a->fx == b->fx && a->cx == b->cx && a->cy == b->cy;
    for (int i = 0; i < 3; i++) same &= a->translation[i] == b->translation[i];
    return same;
}

/* The picture on which a list's points lie, or -1. */
static int backdrop_of(const SaccadeFrame *frame, const SaccadeMessage *list)
{
    for (size_t i = 0; i < frame->count; i++) {
        const SaccadeLayout *layout = frame->messages[i].layout;
        if (layout->format <= SACCADE_RGB8 &&
            same_viewpoint(&layout->camera, &list->layout->camera))
            return (int)i;
    }
    return -1;
}

/* If memory runs out the array becomes NULL, which json_pack passes on. */
static void append(json_t **array, json_t *item)
{
    if (json_array_append_new(*array, item) == 0) return;
    json_decref(*array);
    *array = NULL;
}

static json_t *about_messages(const Feed *feed)
{
    json_t *messages = json_array();
    for (size_t i = 0; feed->frame && i < feed->frame->count; i++) {
        const SaccadeMessage *message = &feed->frame->messages[i];
        const SaccadeCamera *camera = &message->layout->camera;
        const SaccadeMatches *matches = saccade_matches(message).header;
        append(&messages,
               json_pack("{ss ss si si sb sf si so?}", "topic", message->topic, "format",
                         format_name(message->layout->format), "width", (int)camera->width,
                         "height", (int)camera->height, "rectified", camera->rectified != 0,
                         "scale", feed->scales[i], "backdrop", backdrop_of(feed->frame, message),
                         "offset", matches ? number_or_null(matches->vertical_offset) : NULL));
    }
    return messages;
}

/* When the frame became whole, in microseconds, which also tells it from any other. */
static int64_t published_us(const SaccadeFrame *frame)
{
    int64_t latest = 0;
    for (size_t i = 0; frame && i < frame->count; i++)
        if (frame->messages[i].publish_ns > latest) latest = frame->messages[i].publish_ns;
    return latest / 1000;
}

static json_t *about_pipeline(const Scene *scene, const Catalogue *catalogue)
{
    json_t *cameras = json_array(), *ramp = json_array(), *status = NULL;
    for (int i = 0; i < catalogue->camera_count; i++)
        append(&cameras, json_string(catalogue->topics[catalogue->cameras[i]].name));
    for (int i = 0; i < RAMP_STOPS; i++) {
        const Color color = picture_ramp((float)i / (RAMP_STOPS - 1));
        append(&ramp, json_sprintf("#%02x%02x%02x", color.r, color.g, color.b));
    }
    if (scene->status.frame && catalogue->count >= 0) {
        status = json_object();
        if (!describe_status(status, saccade_stages(scene->status.frame->messages))) {
            json_decref(status);
            status = NULL;
        }
    }
    return json_pack("{ss sb so so so?}", "pipeline", scene->pipeline, "answers",
                     catalogue->count >= 0, "cameras", cameras, "ramp", ramp, "status", status);
}

static bool write_about(const Scene *scene, const Catalogue *catalogue, const Feed *feed,
                        const char *notice, FILE *stream)
{
    const int64_t published = published_us(feed->frame);
    json_t *about = about_pipeline(scene, catalogue);
    json_t *frame =
        json_pack("{ss sI sI sI so}", "notice", notice, "token", (json_int_t)published, "age_ms",
                  (json_int_t)(clock_now_ns() / 1000 - published) / 1000, "frame",
                  (json_int_t)(feed->frame ? feed->frame->messages->stamp.frame : 0), "messages",
                  about_messages(feed));
    begin_part(stream, "about");
    const bool written =
        json_object_update_new(about, frame) == 0 && json_dumpf(about, stream, 0) == 0;
    json_decref(about);
    return fputs("\r\n--" SCENE_BOUNDARY "--\r\n", stream) >= 0 && written;
}

bool scene_write(Scene *scene, int camera, int64_t seen, FILE *stream, Error *err)
{
    /* Asked each time, since a restart may change the topics. */
    Catalogue catalogue = {0};
    catalogue.count = saccade_list_topics(scene->pipeline, catalogue.topics, SACCADE_MAX_TOPICS,
                                          LISTING_PATIENCE_MS);
    Error silence = {0};
    if (catalogue.count < 0) reader_error(catalogue.count, &silence);
    find_cameras(&catalogue);

    char address[FEED_ADDRESS_BYTES];
    snprintf(address, sizeof address, "%s/status", scene->pipeline);
    feed_update(&scene->status, address);
    Feed *feed = &scene->cameras[camera];
    address_of_camera(address, scene->pipeline, &catalogue, camera);
    feed_update(feed, address);

    if (feed->frame && published_us(feed->frame) != seen && !write_messages(feed, stream, err))
        return false;
    return write_about(scene, &catalogue, feed, *feed->notice ? feed->notice : silence.text,
                       stream) ||
           error_runtime(err, "out of memory");
}

bool scene_write_value(const Scene *scene, int camera, int message, int x, int y, FILE *stream)
{
    const SaccadeFrame *frame = scene->cameras[camera].frame;
    if (!frame || (size_t)message >= frame->count) return false;
    const SaccadeImage image = saccade_image(&frame->messages[message]);
    if ((size_t)x >= image.width || (size_t)y >= image.height) return false;
    fprintf(stream, "%g", message_value(&frame->messages[message], y * image.width + x));
    return true;
}

void scene_close_idle(Scene *scene, int64_t since_ns)
{
    if (scene->status.reader && scene->status.asked_ns < since_ns) feed_close(&scene->status);
    for (Feed *feed = scene->cameras; feed < scene->cameras + SACCADE_MAX_TOPICS; feed++)
        if (feed->reader && feed->asked_ns < since_ns) feed_close(feed);
}
