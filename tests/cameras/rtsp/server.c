/* rtsp_camera PORT: serves a test pattern at rtsp://127.0.0.1:PORT/camera. Port 0 takes a free one.
 * Prints the port once it listens. As with most cameras, sound comes before the first picture.
 * With ?slow it takes 2 s to describe the stream, and with ?locked it refuses every password. */
#include <gst/rtsp-server/rtsp-server.h>
#include <stdio.h>

static GstRTSPStatusCode on_describe(GstRTSPClient *client, GstRTSPContext *request, gpointer user)
{
    (void)client, (void)user;
    if (g_strcmp0(request->uri->query, "slow") == 0) g_usleep(2 * G_USEC_PER_SEC);
    return g_strcmp0(request->uri->query, "locked") == 0 ? GST_RTSP_STS_UNAUTHORIZED
                                                         : GST_RTSP_STS_OK;
}

static void on_client(GstRTSPServer *server, GstRTSPClient *client, gpointer user)
{
    (void)server;
    g_signal_connect(client, "pre-describe-request", G_CALLBACK(on_describe), user);
}

int main(int argc, char **argv)
{
    if (argc != 2) return 2;
    gst_init(NULL, NULL);
    GstRTSPServer *server = gst_rtsp_server_new();
    g_signal_connect(server, "client-connected", G_CALLBACK(on_client), NULL);
    gst_rtsp_server_set_address(server, "127.0.0.1");
    gst_rtsp_server_set_service(server, argv[1]);
    GstRTSPMediaFactory *factory = gst_rtsp_media_factory_new();
    gst_rtsp_media_factory_set_protocols(factory, GST_RTSP_LOWER_TRANS_TCP);
    gst_rtsp_media_factory_set_launch(
        factory, "( audiotestsrc is-live=true samplesperbuffer=80 ! alawenc ! rtppcmapay name=pay0 "
                 "videotestsrc is-live=true ! video/x-raw,format=I420,width=320,height=240 "
                 "! jpegenc ! rtpjpegpay name=pay1 )");
    gst_rtsp_mount_points_add_factory(gst_rtsp_server_get_mount_points(server), "/camera", factory);
    if (!gst_rtsp_server_attach(server, NULL)) return 1;
    printf("%d listens\n", gst_rtsp_server_get_bound_port(server));
    if (fflush(stdout) != 0) return 1;
    g_main_loop_run(g_main_loop_new(NULL, FALSE));
    return 0;
}
