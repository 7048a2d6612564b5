#include "base/spelling.h"
#include "base/text.h"
#include "drivers/v4l2/camera.h"

#include <errno.h>
#include <inttypes.h>

typedef struct Control {
    struct v4l2_query_ext_ctrl about;
    char name[sizeof((struct v4l2_query_ext_ctrl *)0)->name];
} Control;

/* Names that work on every kernel, which renamed these controls. */
static const struct {
    const char *name;
    uint32_t id;
} synonyms[] = {{"exposure", V4L2_CID_EXPOSURE_ABSOLUTE},
                {"exposure_absolute", V4L2_CID_EXPOSURE_ABSOLUTE},
                {"exposure_time_absolute", V4L2_CID_EXPOSURE_ABSOLUTE},
                {"exposure_auto", V4L2_CID_EXPOSURE_AUTO},
                {"auto_exposure", V4L2_CID_EXPOSURE_AUTO}};

/* A value for one of these would be ignored while its automatic mode is on. */
static const struct {
    uint32_t id;
    struct v4l2_control manual;
} automatic[] = {{V4L2_CID_EXPOSURE, {V4L2_CID_EXPOSURE_AUTO, V4L2_EXPOSURE_MANUAL}},
                 {V4L2_CID_EXPOSURE_ABSOLUTE, {V4L2_CID_EXPOSURE_AUTO, V4L2_EXPOSURE_MANUAL}},
                 {V4L2_CID_GAIN, {V4L2_CID_AUTOGAIN, 0}},
                 {V4L2_CID_WHITE_BALANCE_TEMPERATURE, {V4L2_CID_AUTO_WHITE_BALANCE, 0}},
                 {V4L2_CID_FOCUS_ABSOLUTE, {V4L2_CID_FOCUS_AUTO, 0}}};

/* "Gain, Automatic" becomes gain_automatic. */
static void simplify(const char *label, char *name)
{
    const char *start = name;
    for (bool gap = false; *label; label++) {
        const char letter = (char)(*label >= 'A' && *label <= 'Z' ? *label - 'A' + 'a' : *label);
        const bool kept = (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9');
        if (kept && gap && name > start) *name++ = '_';
        if (kept) *name++ = letter;
        gap = !kept;
    }
    *name = '\0';
}

static bool is_settable(const struct v4l2_query_ext_ctrl *about)
{
    return about->type != V4L2_CTRL_TYPE_CTRL_CLASS &&
           !(about->flags &
             (V4L2_CTRL_FLAG_DISABLED | V4L2_CTRL_FLAG_READ_ONLY | V4L2_CTRL_FLAG_HAS_PAYLOAD));
}

/* Start from a zeroed Control. */
static bool next_control(const Camera *camera, Control *control)
{
    do {
        control->about =
            (struct v4l2_query_ext_ctrl){.id = control->about.id | V4L2_CTRL_FLAG_NEXT_CTRL};
        if (!camera_ask(camera, VIDIOC_QUERY_EXT_CTRL, &control->about)) return false;
    } while (!is_settable(&control->about));
    simplify(control->about.name, control->name);
    return true;
}

static bool is_synonym(const char *name, uint32_t id)
{
    for (int i = 0; i < COUNT_OF(synonyms); i++)
        if (synonyms[i].id == id && text_same_word(synonyms[i].name, name)) return true;
    return false;
}

static bool find_control(const Camera *camera, const char *name, Control *control, Error *err)
{
    Spelling spelling = {.given = name};
    for (*control = (Control){0}; next_control(camera, control);) {
        if (text_same_word(control->name, name) || is_synonym(name, control->about.id)) return true;
        spelling_offer(&spelling, control->name);
    }
    if (errno != EINVAL && errno != ENOTTY) return camera_refused("list the controls", err);
    error_input(err, "the camera has no control \"%s\"", name);
    return spelling_advise(&spelling, err);
}

bool camera_has_control(const Camera *camera, const char *name)
{
    Control control;
    Error absent;
    return find_control(camera, name, &control, &absent);
}

static bool find_menu_item(const Camera *camera, const Control *control, const char *text,
                           int64_t *value, Error *err)
{
    Spelling spelling = {.given = text};
    for (*value = control->about.minimum; *value <= control->about.maximum; ++*value) {
        struct v4l2_querymenu item = {.id = control->about.id, .index = (uint32_t)*value};
        if (!camera_ask(camera, VIDIOC_QUERYMENU, &item)) continue; /* menus have gaps */
        char name[sizeof item.name];
        simplify((const char *)item.name, name);
        if (text_same_word(name, text) || text_same_word((const char *)item.name, text))
            return true;
        spelling_offer(&spelling, name);
    }
    error_input(err, "the control %s has no choice \"%s\"", control->name, text);
    return spelling_advise(&spelling, err);
}

static bool parse_value(const Camera *camera, const Control *control, const char *text,
                        int64_t *value, Error *err)
{
    if (text_to_integer(text, value)) return true;
    if (control->about.type == V4L2_CTRL_TYPE_MENU)
        return find_menu_item(camera, control, text, value, err);
    *value = text_same_word(text, "true") || text_same_word(text, "on");
    if (control->about.type == V4L2_CTRL_TYPE_BOOLEAN &&
        (*value || text_same_word(text, "false") || text_same_word(text, "off")))
        return true;
    return error_input(err, "the control %s takes a whole number, not \"%s\"", control->name, text);
}

static bool write_control(const Camera *camera, const Control *control, int64_t value, Error *err)
{
    const struct v4l2_query_ext_ctrl *about = &control->about;
    /* The driver would clamp it without a word. */
    if (about->type != V4L2_CTRL_TYPE_BUTTON && (value < about->minimum || value > about->maximum))
        return error_input(err, "the control %s takes %lld to %lld, not %" PRId64, control->name,
                           (long long)about->minimum, (long long)about->maximum, value);
    for (int i = 0; i < COUNT_OF(automatic); i++) {
        struct v4l2_control manual = automatic[i].manual;
        /* This fails where there is no automatic mode, which is as good. */
        if (automatic[i].id == about->id) camera_ask(camera, VIDIOC_S_CTRL, &manual);
    }
    struct v4l2_ext_control setting = {.id = about->id, .value64 = value};
    if (about->type != V4L2_CTRL_TYPE_INTEGER64) setting.value = (int32_t)value;
    struct v4l2_ext_controls settings = {.count = 1, .controls = &setting};
    if (camera_ask(camera, VIDIOC_S_EXT_CTRLS, &settings)) return true;
    if (errno != EINVAL && errno != ERANGE && errno != EACCES)
        return camera_refused("set a control", err);
    return error_input_errno(err, "the camera refuses %s = %" PRId64 " as it is now set",
                             control->name, value);
}

bool camera_set_number(const Camera *camera, const char *name, int64_t value, Error *err)
{
    Control control;
    return find_control(camera, name, &control, err) && write_control(camera, &control, value, err);
}

bool camera_set_control(const Camera *camera, const char *name, const char *value, Error *err)
{
    Control control;
    int64_t number;
    return find_control(camera, name, &control, err) &&
           parse_value(camera, &control, value, &number, err) &&
           write_control(camera, &control, number, err);
}

void camera_print_controls(const Camera *camera, FILE *out)
{
    const char *lead = "\n  controls:";
    for (Control control = {0}; next_control(camera, &control); lead = ",")
        fprintf(out, "%s %s %lld..%lld", lead, control.name, (long long)control.about.minimum,
                (long long)control.about.maximum);
}
