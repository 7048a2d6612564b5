#include "drivers/gstreamer/player.h"

#include "base/clock.h"
#include "drivers/gstreamer/pixels.h"

#include <errno.h>
#include <gst/base/gstbasesrc.h>

/* Says that we honour strides, which spares decoders and cameras a copy. */
static GstPadProbeReturn on_query(GstPad *pad, GstPadProbeInfo *probe, gpointer user)
{
    (void)pad, (void)user;
    GstQuery *query = GST_PAD_PROBE_INFO_QUERY(probe);
    GstCaps *caps = NULL;
    if (GST_QUERY_TYPE(query) == GST_QUERY_ALLOCATION)
        gst_query_parse_allocation(query, &caps, NULL);
    if (!caps || !gst_structure_has_name(gst_caps_get_structure(caps, 0), "video/x-raw"))
        return GST_PAD_PROBE_OK;
    gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);
    return GST_PAD_PROBE_HANDLED;
}

/* Only now can a server's clip be told from its camera. What it sends ahead of time must be played
 * at its own pace, or nearly every frame would be replaced by the next. */
static GstPadProbeReturn on_first_frame(GstPad *pad, GstPadProbeInfo *probe, gpointer user)
{
    (void)probe;
    Player *player = user;
    gint64 duration = 0;
    player->is_download = player->inflow.finite &&
                          gst_pad_peer_query_duration(pad, GST_FORMAT_TIME, &duration) &&
                          duration > 0;
    if (player->is_download || player->inflow.segmented)
        gst_base_sink_set_sync(GST_BASE_SINK(GST_PAD_PARENT(pad)), TRUE);
    return GST_PAD_PROBE_REMOVE;
}

static void prepare_sink(Player *player, const GstreamerSettings *settings)
{
    const Launch *launch = &player->launch;
    g_autoptr(GstCaps) caps = gst_app_sink_get_caps(launch->sink);
    if (!caps) caps = pixels_wanted(settings->width, settings->height);
    const gboolean keeps_time = settings->live ? launch->can_wait : settings->paced;
    g_object_set(launch->sink, "caps", caps, "sync", keeps_time, "enable-last-sample", FALSE, NULL);
    g_autoptr(GstPad) pad = gst_element_get_static_pad(GST_ELEMENT(launch->sink), "sink");
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, on_query, NULL, NULL);
    if (settings->live && !launch->can_wait)
        gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, on_first_frame, player, NULL);
    mailbox_open(&player->mailbox, launch->sink, !settings->live && !settings->paced);
}

static bool prepare(Player *player, const GstreamerSettings *settings, Error *err)
{
    Launch *launch = &player->launch;
    if (!launch_parse(launch, settings, err)) return false;
    if (launch->lacking[0])
        return error_input(err,
                           "there is no element \"%s\": it comes with JetPack, in the package "
                           "nvidia-l4t-gstreamer",
                           launch->lacking);
    prepare_sink(player, settings);
    inflow_watch(&player->inflow, launch);
    g_autoptr(GstClock) clock =
        g_object_new(GST_TYPE_SYSTEM_CLOCK, "clock-type", GST_CLOCK_TYPE_MONOTONIC, NULL);
    gst_pipeline_use_clock(GST_PIPELINE(launch->pipeline), gst_object_ref_sink(clock));
    return true;
}

/* A player belongs both to its thread and to its caller, and the last to let go frees it. */
static void *play(void *argument)
{
    Player *player = argument;
    GstElement *pipeline = player->launch.pipeline;
    /* An element's own error, if it gave one, is ahead of this one. */
    if (gst_element_set_state(pipeline, GST_STATE_PLAYING) == GST_STATE_CHANGE_FAILURE)
        GST_ELEMENT_ERROR(pipeline, CORE, STATE_CHANGE, ("it does not start"), (NULL));
    player->starting = false;
    while (sem_wait(&player->stop) != 0) continue; /* interrupted */
    launch_free(&player->launch);
    player->stopped = true;
    g_atomic_rc_box_release(player);
    return NULL;
}

static bool start_thread(Player *player, Error *err)
{
    pthread_t thread;
    player->starting = true;
    player->started_ns = clock_now_ns();
    if (sem_init(&player->stop, 0, 0) != 0) return error_errno(err, "cannot make a semaphore");
    errno = pthread_create(&thread, NULL, play, g_atomic_rc_box_acquire(player));
    if (errno) {
        error_format_errno(err, ERROR_RUNTIME, "cannot start a thread for the pipeline");
        g_atomic_rc_box_release(player);
        return false;
    }
    pthread_detach(thread); /* cannot fail for a new thread */
    return true;
}

Player *player_start(const GstreamerSettings *settings, Error *err)
{
    Player *player = g_atomic_rc_box_new0(Player);
    if (prepare(player, settings, err) && start_thread(player, err)) return player;
    launch_free(&player->launch);
    g_atomic_rc_box_release(player);
    return NULL;
}

/* A change of state cannot be called off, but the connect() that it waits in can. */
static void interrupt_dialling(const Player *player)
{
    GstElement *source = player->launch.dialler;
    if (!player->starting || !GST_IS_BASE_SRC(source)) return;
    const GstBaseSrcClass *methods = GST_BASE_SRC_GET_CLASS(source);
    if (methods->unlock) methods->unlock(GST_BASE_SRC(source));
}

void player_stop(Player *player, Leftovers *leftovers)
{
    mailbox_close(&player->mailbox);
    interrupt_dialling(player);
    sem_post(&player->stop); /* cannot fail: it is the only post */
    leftovers->players[leftovers->count++] = player;
}

int leftovers_wait(Leftovers *leftovers, int timeout_ms)
{
    const int64_t deadline_ns = clock_now_ns() + timeout_ms * NS_PER_MS;
    for (;; clock_sleep_until(clock_now_ns() + NS_PER_MS)) {
        for (int i = leftovers->count - 1; i >= 0; i--) {
            if (!leftovers->players[i]->stopped) continue;
            g_atomic_rc_box_release(leftovers->players[i]);
            leftovers->players[i] = leftovers->players[--leftovers->count];
        }
        if (leftovers->count == 0 || clock_now_ns() >= deadline_ns) return leftovers->count;
    }
}

void leftovers_abandon(Leftovers *leftovers)
{
    while (leftovers->count) g_atomic_rc_box_release(leftovers->players[--leftovers->count]);
}
