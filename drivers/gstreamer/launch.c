#include "drivers/gstreamer/launch.h"

#include "drivers/gstreamer/words.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { RTSP_OWN_LATENCY_MS = 2000, RTSP_LATENCY_MS = 200 };

static bool start_gstreamer(Error *err)
{
    g_autoptr(GError) error = NULL;
    return gst_init_check(NULL, NULL, &error) ||
           error_runtime(err, "GStreamer cannot start: %s", error->message);
}

bool gstreamer_version(char *text, size_t size, Error *err)
{
    if (!start_gstreamer(err)) return false;
    g_autofree char *version = gst_version_string();
    snprintf(text, size, "%s", version);
    return true;
}

bool gstreamer_has_element(const char *name)
{
    if (!start_gstreamer(&(Error){0})) return false;
    g_autoptr(GstElementFactory) factory = gst_element_factory_find(name);
    return factory != NULL;
}

bool element_is(GstElement *element, const char *name)
{
    GstElementFactory *factory = gst_element_get_factory(element);
    return factory && strcmp(GST_OBJECT_NAME(factory), name) == 0;
}

static bool has_property(GstElement *element, const char *name, GType type)
{
    const GParamSpec *spec = g_object_class_find_property(G_OBJECT_GET_CLASS(element), name);
    return spec && spec->value_type == type;
}

static bool locate_file(GstElement *source, const char *folder, Error *err)
{
    g_autofree char *location = NULL;
    g_object_get(source, "location", &location, NULL);
    if (!location) return error_input(err, "%s needs a location=", GST_OBJECT_NAME(source));
    g_autofree char *path = g_strconcat(location[0] == '/' ? "" : folder, location, NULL);
    g_object_set(source, "location", path, NULL);
    return !element_is(source, "filesrc") || access(path, R_OK) == 0 ||
           error_input_errno(err, "cannot read %s", path);
}

static gboolean is_video(GstElement *source, guint number, GstCaps *caps, gpointer user)
{
    (void)source, (void)number, (void)user;
    const char *media = gst_structure_get_string(gst_caps_get_structure(caps, 0), "media");
    return g_strcmp0(media, "video") == 0;
}

/* Whichever stream came first would be linked, and a camera's sound usually beats its picture. */
static bool prepare_rtsp(const Launch *launch, GstElement *source, Error *err)
{
    if (!launch->other_sinks) g_signal_connect(source, "select-stream", G_CALLBACK(is_video), NULL);
    g_autofree char *location = NULL;
    g_object_get(source, "location", &location, NULL);
    return location || error_input(err, "rtspsrc needs a location=rtsp://HOST/PATH");
}

/* With its own default, rtspsrc would sit on the first frame of each connection for 2 s. */
static void shorten_latency(GstBin *pipeline, GstBin *parent, GstElement *element, gpointer user)
{
    (void)pipeline, (void)parent, (void)user;
    guint latency_ms = 0;
    if (element_is(element, "rtspsrc")) g_object_get(element, "latency", &latency_ms, NULL);
    if (latency_ms == RTSP_OWN_LATENCY_MS) g_object_set(element, "latency", RTSP_LATENCY_MS, NULL);
}

/* Not those that listen for a sender, such as udpsrc. */
static bool dials(GstElement *source, const char *uri)
{
    g_autofree char *own =
        GST_IS_URI_HANDLER(source) ? gst_uri_handler_get_uri(GST_URI_HANDLER(source)) : NULL;
    if (!uri) uri = own;
    return element_is(source, "tcpclientsrc") ||
           (uri && g_regex_match_simple("^(http|rtmp)s?:", uri, G_REGEX_CASELESS, 0));
}

static bool study_source(Launch *launch, GstElement *source, const char *folder, Error *err)
{
    int buffers = -1;
    if (has_property(source, "num-buffers", G_TYPE_INT))
        g_object_get(source, "num-buffers", &buffers, NULL);
    launch->counted |= buffers >= 0;
    if (element_is(source, "filesrc") || element_is(source, "multifilesrc") ||
        element_is(source, "splitfilesrc") || element_is(source, "splitmuxsrc") ||
        element_is(source, "imagesequencesrc"))
        return locate_file(source, folder, err);

    g_autofree char *uri = NULL;
    gboolean live = TRUE;
    if (element_is(source, "videotestsrc")) g_object_get(source, "is-live", &live, NULL);
    if (has_property(source, "uri", G_TYPE_STRING)) g_object_get(source, "uri", &uri, NULL);
    if (uri && !gst_uri_is_valid(uri))
        return error_input(err, "\"%s\" is no URI: begin it with rtsp://, file:/// or the like",
                           uri);
    launch->can_wait &= !live || (uri && gst_uri_has_protocol(uri, "file"));
    if (dials(source, uri)) launch->dialler = source;
    return !element_is(source, "rtspsrc") || prepare_rtsp(launch, source, err);
}

static bool find_ends(Launch *launch, GstBin *bin, GPtrArray *sources, Error *err)
{
    for (const GList *child = GST_BIN_CHILDREN(bin); child; child = child->next) {
        GstElement *element = child->data;
        if (GST_IS_APP_SINK(element)) {
            if (launch->sink) return error_input(err, "the pipeline may have only one appsink");
            launch->sink = GST_APP_SINK(element);
        } else if (element_is(element, "bin")) {
            if (!find_ends(launch, GST_BIN(element), sources, err)) return false;
        } else if (GST_OBJECT_FLAG_IS_SET(element, GST_ELEMENT_FLAG_SOURCE)) {
            g_ptr_array_add(sources, element);
        } else {
            launch->other_sinks |= GST_OBJECT_FLAG_IS_SET(element, GST_ELEMENT_FLAG_SINK);
        }
    }
    return true;
}

/* NVIDIA's elements may be missing here, so that a robot's config can be checked on a laptop. */
static bool check_missing(Launch *launch, GStrv missing, Error *err)
{
    for (char **name = missing; *name; name++) {
        if (gstreamer_has_element(*name)) continue; /* listed because of a bad property */
        if (!g_str_has_prefix(*name, "nv"))
            return error_input(err,
                               "GStreamer has no element \"%s\": check the name with "
                               "gst-inspect-1.0, or install its gstreamer1.0-* package",
                               *name);
        if (!launch->lacking[0]) snprintf(launch->lacking, sizeof launch->lacking, "%s", *name);
    }
    return true;
}

static bool parse_words(Launch *launch, GStrv words, const char *folder, Error *err)
{
    g_autoptr(GstParseContext) context = gst_parse_context_new();
    g_autoptr(GError) error = NULL;
    launch->pipeline =
        gst_parse_launchv_full((const char **)words, context, GST_PARSE_FLAG_NONE, &error);
    if (launch->pipeline) gst_object_ref_sink(launch->pipeline);
    g_auto(GStrv) missing = gst_parse_context_get_missing_elements(context);
    if (missing && !check_missing(launch, missing, err)) return false;
    if (error && !launch->lacking[0])
        return error_input(err, "the pipeline is wrong: %s%s", error->message,
                           error->code == GST_PARSE_ERROR_LINK && strstr(error->message, "appsink")
                               ? "; leave out the sink at its end"
                               : "");
    g_autoptr(GPtrArray) sources = g_ptr_array_new();
    if (GST_IS_PIPELINE(launch->pipeline) &&
        !find_ends(launch, GST_BIN(launch->pipeline), sources, err))
        return false;
    for (guint i = 0; i < sources->len; i++)
        if (!study_source(launch, sources->pdata[i], folder, err)) return false;
    launch->can_wait &= sources->len > 0;
    return launch->lacking[0] || (sources->len > 0 && launch->sink) ||
           error_input(err, "the pipeline needs a source, such as v4l2src, rtspsrc or filesrc");
}

bool launch_parse(Launch *launch, const GstreamerSettings *settings, Error *err)
{
    *launch = (Launch){.can_wait = true};
    g_auto(GStrv) words = words_split(settings->pipeline, err);
    if (!words || !start_gstreamer(err)) return false;
    if (!parse_words(launch, words, settings->folder, err)) return hide_passwords(err);
    if (!launch->lacking[0] && !strstr(settings->pipeline, "latency=2000"))
        launch_visit(launch, shorten_latency, NULL);
    return true;
}

static void visit_children(GstBin *pipeline, GstBin *parent, Visitor *visit, gpointer user)
{
    for (const GList *child = GST_BIN_CHILDREN(parent); child; child = child->next) {
        visit(pipeline, parent, child->data, user);
        if (GST_IS_BIN(child->data)) visit_children(pipeline, child->data, visit, user);
    }
}

void launch_visit(const Launch *launch, Visitor *visit, gpointer user)
{
    GstBin *pipeline = GST_BIN(launch->pipeline);
    visit_children(pipeline, pipeline, visit, user);
    g_signal_connect(pipeline, "deep-element-added", G_CALLBACK(visit), user);
}

void launch_free(Launch *launch)
{
    if (launch->pipeline) {
        gst_element_set_state(launch->pipeline, GST_STATE_NULL); /* which cannot fail */
        gst_object_unref(launch->pipeline);
    }
    *launch = (Launch){0};
}

bool gstreamer_outline(const GstreamerSettings *settings, GstreamerOutline *outline, Error *err)
{
    *outline = (GstreamerOutline){0};
    g_auto(GStrv) words = words_split(settings->pipeline, err);
    if (!words || !start_gstreamer(err) || !words_read_caps(words, outline, err)) return false;
    Launch launch;
    const bool parsed = launch_parse(&launch, settings, err);
    outline->can_wait = launch.can_wait;
    memcpy(outline->lacking, launch.lacking, sizeof outline->lacking);
    launch_free(&launch);
    return parsed;
}
