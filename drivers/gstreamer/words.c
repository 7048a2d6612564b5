#include "drivers/gstreamer/words.h"

#include "drivers/gstreamer/pixels.h"

#include <string.h>

GStrv words_split(const char *pipeline, Error *err)
{
    const bool has_sink = g_regex_match_simple("![\\s\\\\]*appsink(\\s|$)", pipeline, 0, 0);
    g_autoptr(GRegex) command =
        g_regex_new("^\\s*gst-launch-1\\.0([\\s\\\\]+-\\S+)*\\s", 0, 0, NULL);
    g_autofree char *bare = g_regex_replace_literal(command, pipeline, -1, 0, "", 0, NULL);
    g_autofree char *whole = g_strconcat(bare, has_sink ? "" : "\n! appsink", NULL);
    GStrv words = NULL;
    if (!g_shell_parse_argv(whole, NULL, &words, NULL)) {
        error_input(err, "a quote in the pipeline is not closed: write \\' or \\\" "
                         "for one that stands for itself");
        return NULL;
    }
    /* Where YAML folds lines, the backslash that ended one comes to escape a space. */
    for (char **word = words; *word; word++) g_strstrip(*word);
    return words;
}

/* The text between its links, with each caps= property as a part of its own. */
static GStrv split_links(GStrv words)
{
    static const char property[] = "caps=";
    g_autoptr(GString) text = g_string_new("");
    for (char **word = words; *word; word++)
        if (g_str_has_prefix(*word, property))
            g_string_append_printf(text, "!%s!", *word + strlen(property));
        else
            g_string_append_printf(text, "%s ", *word);
    return g_strsplit(text->str, "!", -1);
}

bool words_read_caps(GStrv words, GstreamerOutline *outline, Error *err)
{
    g_auto(GStrv) parts = split_links(words);
    bool ends_in_nvmm = false;
    for (char **part = parts; *part; part++) {
        const char *text = g_strstrip(*part);
        const bool is_caps = g_str_has_prefix(text, "video/") || g_str_has_prefix(text, "image/");
        g_autoptr(GstCaps) caps = is_caps ? gst_caps_from_string(text) : NULL;
        if (!caps || gst_caps_get_size(caps) == 0) {
            ends_in_nvmm &=
                !*text || g_str_has_prefix(text, "appsink") || g_str_has_prefix(text, "queue");
            continue;
        }
        ends_in_nvmm = !pixels_check_memory(caps, err);
        const GstStructure *fields = gst_caps_get_structure(caps, 0);
        int width, height;
        if (gst_structure_get_int(fields, "width", &width) &&
            gst_structure_get_int(fields, "height", &height)) {
            outline->width = width;
            outline->height = height;
        }
    }
    return !ends_in_nvmm;
}

/* Cameras take a password as in user:secret@host, or as in ?pwd=secret. */
bool hide_passwords(Error *err)
{
    g_autoptr(GRegex) password =
        g_regex_new("(?<=:)(?!//)\\S+(?=@)|(?<=password=|pass=|pwd=)[^&\\s\"]+",
                    G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autofree char *text = g_regex_replace_literal(password, err->text, -1, 0, "***", 0, NULL);
    g_strlcpy(err->text, text, sizeof err->text);
    return false;
}
