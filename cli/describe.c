#include "cli/describe.h"

#include "base/image.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static const char *const drop_names[SACCADE_DROP_CAUSES] = {
    [SACCADE_DROP_MISSED] = "missed",   [SACCADE_DROP_DAMAGED] = "damaged",
    [SACCADE_DROP_SLOW] = "slow",       [SACCADE_DROP_UNPAIRED] = "unpaired",
    [SACCADE_DROP_STOPPED] = "stopped",
};

static const char *state_name(uint32_t state)
{
    static const char *const names[] = {
        [SACCADE_STARTING] = "starting", [SACCADE_RUNNING] = "running", [SACCADE_LOST] = "lost",
        [SACCADE_FINISHED] = "finished", [SACCADE_FAILED] = "failed",
    };
    return state < COUNT_OF(names) ? names[state] : "unknown";
}

static void print_drops(const SaccadeStage *stage)
{
    const char *separator = "";
    for (int cause = 0; cause < SACCADE_DROP_CAUSES; cause++) {
        if (!stage->drops[cause]) continue;
        printf("%s %" PRIu64 " %s", separator, stage->drops[cause], drop_names[cause]);
        separator = ",";
    }
    puts(*separator ? "" : " 0");
}

void print_stages(const SaccadeStage *stages, int count, bool running)
{
    int width = (int)strlen("stage");
    for (int i = 0; i < count; i++)
        if ((int)strlen(stages[i].name) > width) width = (int)strlen(stages[i].name);
    printf("%-*s%s    frames  rate Hz  work ms  age p50 ms  age p99 ms  dropped\n", width, "stage",
           running ? " state    readers" : "");
    for (const SaccadeStage *stage = stages; stage < stages + count; stage++) {
        printf("%-*s", width, stage->name);
        if (running) printf(" %-8s %7u", state_name(stage->state), stage->readers);
        printf(" %9" PRIu64 " %8.1f %8.2f %11.2f %11.2f ", stage->frames, stage->rate_hz,
               stage->device_ms, stage->age_p50_ms, stage->age_p99_ms);
        print_drops(stage);
    }
}

json_t *number_or_null(double value) { return isfinite(value) ? json_real(value) : json_null(); }

#define TO_JSON(array) json_stringn(array, strnlen(array, sizeof(array)))

static bool add(json_t *object, json_t *members)
{
    return json_object_update_new(object, members) == 0;
}

double message_value(const SaccadeMessage *message, size_t index)
{
    const uint8_t *bytes = message->data;
    const uint16_t *words = message->data;
    switch (message->layout->format) {
    case SACCADE_GREY8: return bytes[index];
    case SACCADE_GREY16: return words[index];
    case SACCADE_RGB8:
        return (bytes[3 * index] + bytes[3 * index + 1] + bytes[3 * index + 2]) / 3.0;
    case SACCADE_DEPTH16: return words[index] ? words[index] * message->layout->depth_unit : NAN;
    case SACCADE_CONFIDENCE: return bytes[index] ? (double)bytes[index] : NAN;
    case SACCADE_POINTS: return ((const SaccadePoint *)message->data)[index].z;
    default: return ((const float *)message->data)[index];
    }
}

static json_t *image_summary(const SaccadeMessage *message, SaccadeImage image)
{
    const size_t pixels = image.width * image.height;
    size_t known = 0, finite = 0;
    double sum = 0, least = INFINITY, most = -INFINITY;
    for (size_t i = 0; i < pixels; i++) {
        const double value = message_value(message, i);
        known += !isnan(value);
        if (!isfinite(value)) continue;
        finite++;
        sum += value;
        if (value < least) least = value;
        if (value > most) most = value;
    }
    const size_t centre = image.height / 2 * image.width + image.width / 2;
    return json_pack("{sI sI so so so so so}", "width", (json_int_t)image.width, "height",
                     (json_int_t)image.height, "known",
                     number_or_null((double)known / (double)pixels), "min", number_or_null(least),
                     "mean", number_or_null(sum / (double)finite), "max", number_or_null(most),
                     "centre", number_or_null(pixels ? message_value(message, centre) : NAN));
}

static json_t *match_summary(const SaccadeMessage *message, SaccadeMatchList list)
{
    double motion = 0;
    for (const SaccadeMatch *match = list.matches; match < list.matches + list.count; match++)
        motion += hypotf(match->x2 - match->x1, match->y2 - match->y1);
    return json_pack("{sI sI sI so so}", "count", (json_int_t)list.count, "inliers",
                     (json_int_t)list.header->inliers, "other_frame",
                     (json_int_t)message->stamp.other_frame, "mean_shift_px",
                     number_or_null(motion / (double)list.count), "vertical_offset_px",
                     number_or_null(list.header->vertical_offset));
}

static json_t *stage_figures(const SaccadeStage *stage)
{
    json_t *drops = json_object();
    for (int i = 0; i < SACCADE_DROP_CAUSES; i++)
        if (json_object_set_new(drops, drop_names[i], json_integer((json_int_t)stage->drops[i]))) {
            json_decref(drops);
            return NULL;
        }
    return json_pack("{so so ss so so so so sI so sI}", "name", TO_JSON(stage->name), "type",
                     TO_JSON(stage->type), "state", state_name(stage->state), "rate_hz",
                     number_or_null(stage->rate_hz), "device_ms", number_or_null(stage->device_ms),
                     "age_p50_ms", number_or_null(stage->age_p50_ms), "age_p99_ms",
                     number_or_null(stage->age_p99_ms), "frames", (json_int_t)stage->frames,
                     "drops", drops, "readers", (json_int_t)stage->readers);
}

bool describe_status(json_t *object, SaccadeStageList status)
{
    json_t *stages = json_array();
    bool whole = true;
    for (size_t i = 0; whole && i < status.count; i++)
        whole = json_array_append_new(stages, stage_figures(&status.stages[i])) == 0;
    return add(object,
               json_pack("{so so sI so}", "device", TO_JSON(status.header->device), "uptime_s",
                         number_or_null((double)status.header->uptime_ns * 1e-9), "readers",
                         (json_int_t)status.header->readers, "stages", stages)) &&
           whole;
}

bool describe_message(json_t *object, const SaccadeMessage *message)
{
    if (!add(object, json_pack("{ss}", "format", format_name(message->layout->format))))
        return false;
    const SaccadeImage image = saccade_image(message);
    const SaccadeMatchList matches = saccade_matches(message);
    const SaccadeStageList status = saccade_stages(message);
    if (image.pixels) return add(object, image_summary(message, image));
    if (matches.header) return add(object, match_summary(message, matches));
    if (status.header) return describe_status(object, status);
    return add(object, json_pack("{sI}", "count", (json_int_t)saccade_features(message).count));
}

bool print_json_line(json_t *object, Error *err)
{
    if (!object) return error_runtime(err, "out of memory");
    const bool printed = (json_dumpf(object, stdout, JSON_REAL_PRECISION(6)) == 0 &&
                          putchar('\n') != EOF && fflush(stdout) == 0) ||
                         error_errno(err, "cannot write the output");
    json_decref(object);
    return printed;
}
