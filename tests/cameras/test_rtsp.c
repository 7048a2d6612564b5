/* A network camera on loopback: rtsp/server.c. */
#include "capturing.h"
#include "support/process.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct Server {
    Process process;
    char port[16], pipeline[256];
} Server;

static void start_server(Server *server, const char *path)
{
    needs_elements("rtspsrc", "rtpjpegpay", "rtppcmapay", "jpegenc", "jpegdec", "decodebin");
#ifdef RTSP_CAMERA
    server->process = process_start(RTSP_CAMERA, server->port);
#else
    print_message("skipped: it needs libgstrtspserver-1.0-dev\n");
    skip();
#endif
    process_wait_for_text(&server->process, "listens");
    snprintf(server->port, sizeof server->port, "%ld", strtol(server->process.output, NULL, 10));
    snprintf(server->pipeline, sizeof server->pipeline,
             "rtspsrc location=rtsp://user:secret@127.0.0.1:%s/%s protocols=tcp ! "
             "decodebin ! videoconvert ! appsink",
             server->port, path);
}

static void it_comes_back_after_freezing_and_dying(void **state)
{
    Server server = {.port = "0"};
    start_server(&server, "camera");
    Watch watch = watch_live(server.pipeline, 1);
    watch_until(&watch, CAPTURE_FRAME);
    assert_int_equal(watch.capture.images[0].width, 320);

    process_signal(&server.process, SIGSTOP);
    watch_until(&watch, CAPTURE_LOST);
    process_signal(&server.process, SIGCONT);
    watch_until(&watch, CAPTURE_FRAME);

    process_kill(&server.process);
    do watch_until(&watch, CAPTURE_LOST);
    while (!strstr(watch.error.text, "Failed to connect"));
    assert_null(strstr(watch.error.text, "secret"));
    start_server(&server, "camera");
    watch_until(&watch, CAPTURE_FRAME);
    watch_close(&watch);
    process_kill(&server.process);
}

static void it_may_take_longer_to_start_than_the_timeout(void **state)
{
    Server server = {.port = "0"};
    start_server(&server, "camera?slow");
    Watch watch = watch_live(server.pipeline, 1);
    watch_until(&watch, CAPTURE_FRAME);
    watch_close(&watch);
    process_kill(&server.process);
}

static void it_is_asked_for_a_key_frame(void **state)
{
    needs_elements("vp8enc", "vp8dec", "rtpvp8pay");
    Server server = {.port = "0"};
    start_server(&server, "shared");
    Watch early = watch_live(server.pipeline, 1), late = watch_live(server.pipeline, 1);
    /* Until its own request is long answered. */
    for (int i = 0; i < 30; i++) watch_until(&early, CAPTURE_FRAME);
    watch_until(&late, CAPTURE_FRAME);
    watch_close(&late);
    watch_close(&early);
    process_kill(&server.process);
}

static void a_wrong_password_is_not_tried_again(void **state)
{
    Server server = {.port = "0"};
    start_server(&server, "camera?locked");
    Watch watch = watch_live(server.pipeline, 60);
    watch_until(&watch, CAPTURE_FAILED);
    assert_contains(watch.error.text, "password");
    watch_close(&watch);
    process_kill(&server.process);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_comes_back_after_freezing_and_dying),
        cmocka_unit_test(it_may_take_longer_to_start_than_the_timeout),
        cmocka_unit_test(it_is_asked_for_a_key_frame),
        cmocka_unit_test(a_wrong_password_is_not_tried_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
