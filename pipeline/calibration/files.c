/* Tells each file's syntax and format from its content. */
#include "base/limits.h"
#include "base/text.h"
#include "pipeline/calibration/rig.h"
#include "pipeline/calibration/syntax/tree.h"

#include <string.h>
#include <unistd.h>

typedef struct Format {
    const char *name;
    bool (*read)(Rig *rig, Error *err);
    bool is_one_file;
} Format;

static const Format kalibr = {"Kalibr", rig_read_kalibr, false};
static const Format euroc = {"EuRoC", rig_read_euroc, false};
static const Format matrices = {"ROS or OpenCV", rig_read_matrices, false};
static const Format ros_text = {"ROS's ost.txt", rig_read_ros_text, false};
static const Format kitti = {"KITTI", rig_read_kitti, true};
static const Format zed = {"ZED", rig_read_zed, true};
static const Format realsense = {"RealSense", rig_read_realsense, true};

static const char not_for_arrays[] = ". NumPy's files, pickles and remap tables are not read: save "
                                     "the matrices K, D, R and T with cv2.FileStorage";

static bool begins_in_any_case(const char *text, const char *start)
{
    return strncasecmp(text, start, strlen(start)) == 0;
}

static const char *skip_comments(const char *text)
{
    while (*(text += strspn(text, " \t\n")) == '#' || *text == ';') text += strcspn(text, "\n");
    return text;
}

static bool is_kitti(const char *text)
{
    const size_t key = strcspn(text, ":\n"), bare = strspn(text, "0123456789+-.eE \t");
    if (bare >= 2 * 12 - 1 && bare == key) return true; /* a projection without its label */
    if (begins_in_any_case(text, "calib_time") || begins_in_any_case(text, "S_0") ||
        begins_in_any_case(text, "P_rect_"))
        return true;
    if (key != 2 || !begins_in_any_case(text, "P") || !text[key]) return false;
    return strspn(text + 3, "0123456789+-.,eE \t") > 12; /* OpenCV's P1 is followed by a tag */
}

static const Format *format_of_tree(const YamlNode *root)
{
    if (has_kalibr_intrinsics(root) || yaml_get(root, "T_BS")) return &euroc;
    for (const YamlEntry *entry = root->entries; entry; entry = entry->next)
        if (has_kalibr_intrinsics(entry->value)) return &kalibr;
    return yaml_get(yaml_get(root, "depth_intrinsics"), "ppx") ? &realsense : &matrices;
}

static bool refuse_stranger(const char *path, const char *start, Error *err)
{
    const size_t length = strcspn(start, "\n");
    return error_input(err,
                       "%s is no calibration: it starts '%.*s'. If it was downloaded, the download "
                       "failed: fetch it again, following redirects",
                       path, (int)(length < 40 ? length : 40), start);
}

/* OpenCV writes comments into its JSON, each on a line of its own. */
static void mark_json_comments(char *text)
{
    for (char *at = text; *(at += strspn(at, " \t\n")); at += strcspn(at, "\n"))
        if (text_starts_with(at, "//")) *at = '#';
}

/* OpenCV reads "key:value" in its own files, where YAML needs a blank after the colon. */
static const YamlNode *tree_from_yaml(Arena *arena, const char *path, char *text, Error *err)
{
    if (*skip_comments(text) == '{') mark_json_comments(text);
    if (!text_starts_with(skip_comments(text), "%YAML")) return yaml_parse(arena, path, text, err);
    char *spaced = arena_alloc(arena, 2 * strlen(text) + 1, err), *to = spaced;
    if (!spaced) return NULL;
    for (bool in_key = true; *text; text++) {
        *to++ = *text;
        if (in_key && *text == ':') *to++ = ' ';
        in_key = *text == '\n' || (in_key && *text != ':');
    }
    return yaml_parse(arena, path, spaced, err);
}

static bool parse_file(Arena *arena, const char *path, Field *file, const Format **format,
                       Error *err)
{
    char *text = text_read_file(arena, path, MAX_CONFIG_BYTES, err);
    if (!text && access(path, R_OK) == 0) return error_suffix(err, "%s", not_for_arrays);
    if (!text) return false;
    const char *start = skip_comments(text);
    if (!*start) return error_input(err, "%s is empty", path);
    if (begins_in_any_case(start, "<!DOCTYPE html") || begins_in_any_case(start, "<html"))
        return refuse_stranger(path, start, err);
    if (begins_in_any_case(start, "Calibration results"))
        return error_input(err, "%s is Kalibr's report: give the camchain.yaml beside it", path);
    *file = (Field){.path = path, .key = "the file", .line = 1};
    if (*start == '[' || is_kitti(start)) {
        *format = *start != '[' ? &kitti : begins_in_any_case(start, "[image]") ? &ros_text : &zed;
        file->node = tree_from_lines(arena, path, text, err);
        return file->node != NULL;
    }
    file->node = *start == '<' ? tree_from_xml(arena, path, text + strspn(text, " \t\n"), err)
                               : tree_from_yaml(arena, path, text, err);
    if (!file->node) return false;
    *format = format_of_tree(file->node);
    /* A camera chain may stand under one name, such as its rig's. */
    const YamlNode *only = file->node->count == 1 ? file->node->entries->value : NULL;
    if (*format == &matrices && only && format_of_tree(only) == &kalibr) {
        file->node = only;
        *format = &kalibr;
    }
    return file->node->kind == YAML_MAP || refuse_stranger(path, start, err);
}

bool rig_read(Rig *rig, Error *err)
{
    const TextList *paths = &rig->settings->files;
    if (paths->count < 1 || paths->count > MAX_CALIBRATION_FILES)
        return error_input(err, "a calibration has 1 to %d files", MAX_CALIBRATION_FILES);
    rig->file_count = paths->count;
    const Format *format = NULL;
    for (int i = 0; i < paths->count; i++) {
        const Format *first = format;
        if (!parse_file(rig->arena, paths->items[i], &rig->files[i], &format, err)) return false;
        if (first && first != format)
            return error_input(err,
                               "%s is in the format of %s, but %s in that of %s: give the "
                               "files of one calibration",
                               paths->items[0], first->name, paths->items[i], format->name);
    }
    rig->format = format->name;
    rig->unit = 1;
    rig->pose_path = paths->items[paths->count - 1];
    if (format->is_one_file && paths->count > 1)
        return error_input(err, "%s: a %s calibration is one file, but %d were given",
                           paths->items[0], format->name, paths->count);
    return format->read(rig, err);
}
