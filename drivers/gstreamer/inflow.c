#include "drivers/gstreamer/inflow.h"

#include "base/clock.h"

#include <gst/video/video.h>

/* A stream of bytes has no caps, and may be anything. */
static bool may_need_key_frame(GstPad *pad)
{
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
    if (!caps) return true;
    const GstStructure *fields = gst_caps_get_structure(caps, 0);
    const char *name = gst_structure_get_name(fields);
    const char *rtp_media = gst_structure_get_string(fields, "media");
    if (rtp_media) return g_str_equal(rtp_media, "video");
    return !g_str_has_prefix(name, "image/") && !g_str_has_prefix(name, "audio/") &&
           !g_str_equal(name, "video/x-raw") && !g_str_equal(name, "video/x-bayer");
}

static GstPadProbeReturn on_data(GstPad *pad, GstPadProbeInfo *probe, gpointer user)
{
    (void)probe;
    Inflow *inflow = user;
    gint64 bytes = 0;
    if (!atomic_exchange(&inflow->heard, true))
        inflow->finite = gst_pad_query_duration(pad, GST_FORMAT_BYTES, &bytes) && bytes > 0;
    if (!may_need_key_frame(pad)) return GST_PAD_PROBE_OK;
    inflow->last_coded_ns = clock_now_ns();
    if (!inflow->first_coded_ns) inflow->first_coded_ns = inflow->last_coded_ns;
    /* Most senders cannot be asked, and then the event is refused. */
    if (atomic_exchange(&inflow->wants_key_frame, false))
        gst_pad_send_event(
            pad, gst_video_event_new_upstream_force_key_unit(GST_CLOCK_TIME_NONE, TRUE, 0));
    return GST_PAD_PROBE_OK;
}

static gboolean watch_pad(GstElement *source, GstPad *pad, gpointer inflow)
{
    (void)source;
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_BUFFER_LIST, on_data,
                      inflow, NULL);
    return TRUE;
}

/* rtspsrc is a bin, whose own sources carry RTCP too. Other bins only wrap a source. */
static bool is_source(GstElement *element)
{
    if (GST_IS_BIN(element)) return element_is(element, "rtspsrc");
    g_autoptr(GstObject) parent = gst_object_get_parent(GST_OBJECT(element));
    return GST_OBJECT_FLAG_IS_SET(element, GST_ELEMENT_FLAG_SOURCE) &&
           !(parent && element_is(GST_ELEMENT(parent), "rtspsrc"));
}

static void watch_element(GstBin *pipeline, GstBin *parent, GstElement *element, gpointer user)
{
    (void)pipeline, (void)parent;
    Inflow *inflow = user;
    const char *kind = gst_element_get_metadata(element, GST_ELEMENT_METADATA_KLASS);
    if (kind && strstr(kind, "Adaptive")) inflow->segmented = true;
    if (!is_source(element)) return;
    gst_element_foreach_src_pad(element, watch_pad, inflow);
    g_signal_connect(element, "pad-added", G_CALLBACK(watch_pad), inflow);
}

void inflow_watch(Inflow *inflow, const Launch *launch)
{
    launch_visit(launch, watch_element, inflow);
}
