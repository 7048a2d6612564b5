#include "drivers/gstreamer/message.h"

#include "drivers/gstreamer/words.h"

#include <string.h>

/* The frames could not get from one element to the next. */
static bool is_mismatch(GstMessage *message)
{
    const GstStructure *details = NULL;
    int flow = GST_FLOW_OK;
    gst_message_parse_error_details(message, &details);
    if (details) gst_structure_get_int(details, "flow-return", &flow);
    return flow == GST_FLOW_NOT_NEGOTIATED || flow == GST_FLOW_NOT_LINKED;
}

void message_describe(GstMessage *message, Error *err)
{
    const bool fatal = GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR;
    g_autoptr(GError) error = NULL;
    g_autofree char *debug = NULL;
    (fatal ? gst_message_parse_error : gst_message_parse_warning)(message, &error, &debug);
    GstObject *sender = GST_MESSAGE_SRC(message);
    GstElementFactory *factory =
        GST_IS_ELEMENT(sender) ? gst_element_get_factory(GST_ELEMENT(sender)) : NULL;
    const char *name = factory ? GST_OBJECT_NAME(factory) : "pipeline";
    error_runtime(err, "%s: %s", name, error->message);
    /* The first line of the detail is a place in GStreamer's source. */
    char *detail = debug ? strchr(debug, '\n') : NULL;
    if (detail) error_format_suffix(err, " (%s)", g_strstrip(g_strdelimit(detail, "\n", ' ')));
    hide_passwords(err);
    /* Network cameras lock an account after a few wrong passwords. */
    const bool turned_away =
        strcmp(name, "rtspsrc") == 0 &&
        g_error_matches(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_AUTHORIZED);
    if (turned_away) error_format_suffix(err, ". Check the user and the password");
    if (turned_away || g_error_matches(error, GST_CORE_ERROR, GST_CORE_ERROR_MISSING_PLUGIN))
        err->kind = ERROR_INPUT;
    if (!fatal || !is_mismatch(message)) return;
    err->kind = ERROR_INPUT;
    error_format_suffix(err,
                        ". Check that the source has the mode in the caps, and that the "
                        "pipeline ends in raw video: after compressed video add `! decodebin`, "
                        "and after an element of NVIDIA's `! nvvidconv ! video/x-raw`");
}

/* Reports that a command has begun or was called off come from another thread than those of its
 * steps, and may overtake them. rtspsrc's later steps may wait for a camera's encoder to start. */
Progress message_progress(GstMessage *message)
{
    GstProgressType type = GST_PROGRESS_TYPE_START;
    g_autofree char *code = NULL;
    g_autofree char *text = NULL;
    gst_message_parse_progress(message, &type, &code, &text);
    if (type != GST_PROGRESS_TYPE_CONTINUE && type != GST_PROGRESS_TYPE_COMPLETE)
        return PROGRESS_NONE;
    const bool is_handshake =
        g_strcmp0(code, "connect") == 0 || g_strcmp0(text, "Retrieving server options") == 0;
    return is_handshake ? PROGRESS_HANDSHAKE : PROGRESS_ANSWERED;
}
