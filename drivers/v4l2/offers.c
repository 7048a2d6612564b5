/* The formats, sizes and rates that a camera says it has. */
#include "drivers/v4l2/camera.h"

#include <string.h>

enum { MODES_TEXT = 1024 };

bool camera_nth_format(const Camera *camera, uint32_t n, uint32_t *fourcc)
{
    struct v4l2_fmtdesc format = {.index = n, .type = camera->type};
    if (!camera_ask(camera, VIDIOC_ENUM_FMT, &format)) return false;
    *fourcc = format.pixelformat;
    return true;
}

bool camera_offers_format(const Camera *camera, uint32_t fourcc)
{
    uint32_t offered;
    for (uint32_t n = 0; camera_nth_format(camera, n, &offered); n++)
        if (offered == fourcc) return true;
    return false;
}

static double rate_of(struct v4l2_fract interval)
{
    return interval.numerator ? (double)interval.denominator / interval.numerator : 0;
}

double camera_highest_rate(const Camera *camera, uint32_t fourcc, int width, int height)
{
    struct v4l2_frmivalenum interval = {
        .pixel_format = fourcc, .width = (uint32_t)width, .height = (uint32_t)height};
    double highest = 0;
    for (; camera_ask(camera, VIDIOC_ENUM_FRAMEINTERVALS, &interval); interval.index++) {
        const bool discrete = interval.type == V4L2_FRMIVAL_TYPE_DISCRETE;
        const double rate = rate_of(discrete ? interval.discrete : interval.stepwise.min);
        if (rate > highest) highest = rate;
        if (!discrete) break;
    }
    return highest;
}

static void print_rates(const Camera *camera, uint32_t fourcc, uint32_t width, uint32_t height,
                        FILE *out)
{
    struct v4l2_frmivalenum interval = {.pixel_format = fourcc, .width = width, .height = height};
    for (; camera_ask(camera, VIDIOC_ENUM_FRAMEINTERVALS, &interval); interval.index++) {
        if (interval.type != V4L2_FRMIVAL_TYPE_DISCRETE) {
            fprintf(out, " at %.4g to %.4g fps", rate_of(interval.stepwise.max),
                    rate_of(interval.stepwise.min));
            return;
        }
        fprintf(out, "%s%.4g", interval.index ? "/" : " at ", rate_of(interval.discrete));
    }
    if (interval.index) fputs(" fps", out);
}

static void describe_sizes(const Camera *camera, uint32_t fourcc, char text[MODES_TEXT])
{
    text[0] = '\0';
    FILE *out = fmemopen(text, MODES_TEXT, "w");
    if (!out) return;
    struct v4l2_frmsizeenum size = {.pixel_format = fourcc};
    for (; camera_ask(camera, VIDIOC_ENUM_FRAMESIZES, &size); size.index++) {
        if (size.type != V4L2_FRMSIZE_TYPE_DISCRETE) {
            const struct v4l2_frmsize_stepwise *range = &size.stepwise;
            fprintf(out, " %ux%u to %ux%u in steps of %ux%u", range->min_width, range->min_height,
                    range->max_width, range->max_height, range->step_width, range->step_height);
            break;
        }
        fprintf(out, "%s %ux%u", size.index ? "," : "", size.discrete.width, size.discrete.height);
        print_rates(camera, fourcc, size.discrete.width, size.discrete.height, out);
    }
    fclose(out);
}

static void print_unreadable(const Camera *camera, FILE *out)
{
    const char *lead = "\n  not readable:";
    uint32_t fourcc;
    for (uint32_t n = 0; camera_nth_format(camera, n, &fourcc); n++) {
        if (camera_format_of(fourcc)) continue;
        const char name[] = {(char)fourcc, (char)(fourcc >> 8), (char)(fourcc >> 16),
                             (char)(fourcc >> 24 & 0x7f), '\0'};
        fprintf(out, "%s %.*s%s", lead, (int)strcspn(name, " "), name, fourcc >> 31 ? "-BE" : "");
        lead = "";
    }
}

/* Neighbouring formats that have the same modes share a line. */
void camera_print_modes(const Camera *camera, FILE *out)
{
    char shared[MODES_TEXT], sizes[MODES_TEXT];
    bool any = false;
    uint32_t fourcc;
    for (uint32_t n = 0; camera_nth_format(camera, n, &fourcc); n++) {
        const V4l2Format *format = camera_format_of(fourcc);
        if (!format) continue;
        describe_sizes(camera, fourcc, sizes);
        const bool same = any && strcmp(sizes, shared) == 0;
        if (any && !same) fprintf(out, ":%s", shared);
        fprintf(out, "%s%s", same ? " " : "\n  ", format->name);
        memcpy(shared, sizes, sizeof shared);
        any = true;
    }
    if (any) fprintf(out, ":%s", shared);
    print_unreadable(camera, out);
}
