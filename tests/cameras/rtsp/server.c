/* rtsp_camera PORT: serves a test pattern at rtsp://127.0.0.1:PORT/camera. Port 0 takes a free one.
 * Prints the port once it listens. As with most cameras, sound comes before the first picture.
 * With ?slow it takes 2 s to describe the stream, and with ?locked it refuses every password.
 * At /shared all clients join one stream, which has a key frame only when it is asked for one. */
#include <gst/rtsp-server/rtsp-server.h>
#include <stdio.h>
#include <string.h>

static GstRTSPStatusCode on_describe(GstRTSPClient *client, GstRTSPContext *request, gpointer user)
{
    (void)client, (void)user;
    if (g_strcmp0(request->uri->query, "slow") == 0) g_usleep(2 * G_USEC_PER_SEC);
    return g_strcmp0(request->uri->query, "locked") == 0 ? GST_RTSP_STS_UNAUTHORIZED
                                                         : GST_RTSP_STS_OK;
}

/* The library answers such requests, but does not say so in its description of a stream. */
static void offer_key_frames(GstRTSPClient *client, gpointer request, GstRTSPMessage *reply,
                             gpointer user)
{
    (void)client, (void)request, (void)user;
    guint8 *body = NULL;
    guint size = 0;
    if (gst_rtsp_message_get_body(reply, &body, &size) != GST_RTSP_OK || size == 0 ||
        !g_strstr_len((char *)body, size, "RTP/AVPF"))
        return;
    char *more = g_strdup_printf("%.*sa=rtcp-fb:96 nack pli\r\n", (int)size, (char *)body);
    gst_rtsp_message_take_body(reply, (guint8 *)more, (guint)strlen(more));
}

static void on_client(GstRTSPServer *server, GstRTSPClient *client, gpointer user)
{
    (void)server;
    g_signal_connect(client, "pre-describe-request", G_CALLBACK(on_describe), user);
    g_signal_connect(client, "send-message", G_CALLBACK(offer_key_frames), user);
}

static GstRTSPMediaFactory *mount(GstRTSPServer *server, const char *path, const char *launch)
{
    GstRTSPMediaFactory *factory = gst_rtsp_media_factory_new();
    gst_rtsp_media_factory_set_protocols(factory, GST_RTSP_LOWER_TRANS_TCP);
    gst_rtsp_media_factory_set_launch(factory, launch);
    gst_rtsp_mount_points_add_factory(gst_rtsp_server_get_mount_points(server), path, factory);
    return factory;
}

int main(int argc, char **argv)
{
    if (argc != 2) return 2;
    gst_init(NULL, NULL);
    GstRTSPServer *server = gst_rtsp_server_new();
    g_signal_connect(server, "client-connected", G_CALLBACK(on_client), NULL);
    gst_rtsp_server_set_address(server, "127.0.0.1");
    gst_rtsp_server_set_service(server, argv[1]);
    mount(server, "/camera",
          "( audiotestsrc is-live=true samplesperbuffer=80 ! alawenc ! rtppcmapay name=pay0 "
          "videotestsrc is-live=true ! video/x-raw,format=I420,width=320,height=240 "
          "! jpegenc ! rtpjpegpay name=pay1 )");
    GstRTSPMediaFactory *shared =
        mount(server, "/shared",
              "( videotestsrc is-live=true pattern=ball ! video/x-raw,width=64,height=48 ! vp8enc "
              "deadline=1 keyframe-mode=disabled keyframe-max-dist=99999 ! rtpvp8pay name=pay0 )");
    gst_rtsp_media_factory_set_shared(shared, TRUE);
    gst_rtsp_media_factory_set_profiles(shared, GST_RTSP_PROFILE_AVPF);
    if (!gst_rtsp_server_attach(server, NULL)) return 1;
    printf("%d listens\n", gst_rtsp_server_get_bound_port(server));
    if (fflush(stdout) != 0) return 1;
    g_main_loop_run(g_main_loop_new(NULL, FALSE));
    return 0;
}
