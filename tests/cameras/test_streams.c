/* GStreamer sources that block, stay silent or send ahead of time. The test is their server. */
#include "base/clock.h"
#include "capturing.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#define EIGHT_PIXELS "video/x-raw,format=GRAY8,width=4,height=2,framerate=0/1"

enum { PATIENT_STEPS = 600 };

typedef struct Server {
    int socket;
    struct sockaddr_in address;
    char pipeline[256]; /* that reads from it */
} Server;

/* It refuses connections until it listens. */
static void bind_server(Server *server, const char *before_port, const char *after_port)
{
    *server = (Server){.socket = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0),
                       .address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}}};
    if (server->socket < 0) test_fail("no socket");
    socklen_t size = sizeof server->address;
    assert_int_equal(bind(server->socket, (struct sockaddr *)&server->address, size), 0);
    assert_int_equal(getsockname(server->socket, (struct sockaddr *)&server->address, &size), 0);
    snprintf(server->pipeline, sizeof server->pipeline, "%s%d%s", before_port,
             ntohs(server->address.sin_port), after_port);
}

static void bind_tcp_server(Server *server, const char *after_source)
{
    needs_elements("tcpclientsrc", "rawvideoparse");
    bind_server(server, "tcpclientsrc host=127.0.0.1 port=", after_source);
}

static Watch watch_listening_server(Server *server, const char *after_source, double timeout)
{
    bind_tcp_server(server, after_source);
    assert_int_equal(listen(server->socket, 8), 0);
    return watch_live(server->pipeline, timeout);
}

static bool is_readable(int fd) { return poll(&(struct pollfd){fd, POLLIN, 0}, 1, 0) == 1; }

static void watch_until_readable(Watch *watch, int fd)
{
    for (int step = 0; !is_readable(fd); step++) {
        assert_true(step < PATIENT_STEPS);
        if (watch_step(watch) == CAPTURE_FAILED) test_fail("%s", watch->error.text);
    }
}

static int accept_from(Watch *watch, const Server *server)
{
    watch_until_readable(watch, server->socket);
    const int client = accept4(server->socket, NULL, NULL, SOCK_CLOEXEC);
    assert_true(client >= 0);
    return client;
}

static void send_text(int fd, const char *text)
{
    assert_int_equal(write(fd, text, strlen(text)), strlen(text));
}

static int count_open_files(void) { return count_entries("/proc/self/fd"); }

/* GStreamer's threads may let go of a pipeline's last files just after it has stopped. */
static void assert_open_files_fall_to(int count)
{
    for (int step = 0; count_open_files() > count; step++) {
        assert_true(step < PATIENT_STEPS);
        clock_sleep_until(clock_now_ns() + 100 * NS_PER_MS);
    }
}

/* With its backlog full a listener ignores a connect(), as a host that is switched off does. */
static void dial_in_vain(const char *before_port, const char *after_port)
{
    Server server;
    bind_server(&server, before_port, after_port);
    const int filler = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (filler < 0) test_fail("no socket");
    assert_int_equal(listen(server.socket, 0), 0);
    assert_int_equal(connect(filler, (struct sockaddr *)&server.address, sizeof server.address), 0);
    Watch watch = watch_live(server.pipeline, 1);
    watch_until(&watch, CAPTURE_LOST);
    assert_contains(watch.error.text, "the server does not answer");
    watch_close(&watch);
    close(filler);
    close(server.socket);
}

static void a_host_that_does_not_answer_is_lost_and_leaves_nothing_behind(void **state)
{
    needs_elements("tcpclientsrc", "rtspsrc", "decodebin");
    dial_in_vain("rtspsrc location=rtsp://127.0.0.1:", " ! decodebin");
    const int files = count_open_files(); /* GLib keeps some once they have been needed */
    dial_in_vain("tcpclientsrc host=127.0.0.1 port=", "");
    assert_open_files_fall_to(files);
}

static void a_slow_server_is_waited_for(void **state)
{
    Server server;
    Watch watch = watch_listening_server(&server, " ! " EIGHT_PIXELS, 60);
    const int first = accept_from(&watch, &server), second = accept_from(&watch, &server);
    send_text(first, "12345678");
    watch_until(&watch, CAPTURE_FRAME);
    watch_until_readable(&watch, second); /* it is hung up on */
    assert_false(is_readable(first));
    watch_close(&watch);
    close(first);
    close(second);
    close(server.socket);
}

static void a_slow_server_that_keeps_only_its_newest_client_is_dialled_once(void **state)
{
    Server server;
    Watch watch = watch_listening_server(&server, " ! " EIGHT_PIXELS, 60);
    const int first = accept_from(&watch, &server), second = accept_from(&watch, &server);
    close(first);
    watch_until(&watch, CAPTURE_LOST);
    while (is_readable(server.socket)) close(accept_from(&watch, &server)); /* tries now over */
    int newest = accept_from(&watch, &server);
    for (int step = 0, quiet = 0; quiet < 15; step++, quiet++) {
        assert_true(step < PATIENT_STEPS);
        watch_step(&watch);
        if (!is_readable(server.socket)) continue;
        close(newest);
        newest = accept_from(&watch, &server);
        quiet = 0;
    }
    send_text(newest, "12345678");
    watch_until(&watch, CAPTURE_FRAME);
    watch_close(&watch);
    close(newest);
    close(second);
    close(server.socket);
}

static void a_fresh_try_overtakes_a_silent_one(void **state)
{
    Server server;
    Watch watch = watch_listening_server(&server, " ! " EIGHT_PIXELS, 600);
    const int silent = accept_from(&watch, &server);
    for (int step = 0; watch_step(&watch) != CAPTURE_FRAME; step++) {
        assert_true(step < PATIENT_STEPS);
        if (!is_readable(server.socket)) continue;
        const int later = accept_from(&watch, &server);
        send_text(later, "12345678");
        close(later);
    }
    watch_until_readable(&watch, silent);
    watch_close(&watch);
    close(silent);
    close(server.socket);
}

/* A frame that comes a byte at a time is, to the source, like a stream that awaits a key frame. */
static void a_stream_that_gives_data_but_no_frame_yet_is_kept(void **state)
{
    Server server;
    bind_tcp_server(&server, " ! rawvideoparse format=gray8 width=1024 height=1");
    Watch watch = watch_live(server.pipeline, 1);
    watch_until(&watch, CAPTURE_LOST);
    assert_int_equal(listen(server.socket, 8), 0);
    const int client = accept_from(&watch, &server);
    int sent = 0;
    for (int told = 0; told < 15; sent++) {
        assert_true(sent < PATIENT_STEPS);
        send_text(client, "1");
        assert_int_equal(watch_step(&watch), CAPTURE_LOST);
        told += strstr(watch.error.text, "no key frame yet") != NULL;
    }
    for (; sent < 1024; sent++) send_text(client, "2");
    watch_until(&watch, CAPTURE_FRAME);
    assert_int_equal(*(const char *)watch.capture.images[0].planes[0], '1');
    watch_close(&watch);
    close(client);
    close(server.socket);
}

static int64_t pass_frame(Watch *watch, int client)
{
    send_text(client, "12345678");
    watch_until(watch, CAPTURE_FRAME);
    return watch->capture.times.capture_ns;
}

static void a_pause_between_bursts_is_no_loss(void **state)
{
    enum { PERIOD_MS = 250 };
    Server server;
    Watch watch = watch_listening_server(&server,
                                         " do-timestamp=true ! "
                                         "video/x-raw,format=GRAY8,width=4,height=2,framerate=4/1",
                                         60);
    const int client = accept_from(&watch, &server);
    pass_frame(&watch, client); /* which may come before the clock runs */
    for (int tries = 0;; tries++) {
        assert_true(tries < PATIENT_STEPS);
        const int64_t first_ns = pass_frame(&watch, client);
        if (pass_frame(&watch, client) - first_ns < PERIOD_MS * NS_PER_MS / 2) break;
    }
    clock_sleep_until(clock_now_ns() + NS_PER_MS * 3 * PERIOD_MS);
    pass_frame(&watch, client);
    assert_int_equal(watch.capture.times.missed, 0);
    watch_close(&watch);
    close(client);
    close(server.socket);
}

static const char *make_fifo(const char *name)
{
    const char *fifo = test_scratch_path("%s", name);
    assert_int_equal(mkfifo(fifo, 0600), 0);
    return fifo;
}

static void a_pipe_is_lost_until_it_has_a_writer(void **state)
{
    needs_elements("filesrc");
    const char *fifo = make_fifo("pixels");
    char pipeline[512];
    snprintf(pipeline, sizeof pipeline, "filesrc location=%s blocksize=8 ! " EIGHT_PIXELS, fifo);
    Watch watch = watch_live(pipeline, 1);
    watch_until(&watch, CAPTURE_LOST);
    assert_contains(watch.error.text, "the file gives no data");
    const int writer = open(fifo, O_WRONLY | O_CLOEXEC);
    send_text(writer, "12345678");
    watch_until(&watch, CAPTURE_FRAME);
    close(writer);
    watch_close(&watch);
}

/* Nothing interrupts the branch that waits for the FIFO. */
static void a_pipeline_that_cannot_stop_is_replaced_and_freed_later(void **state)
{
    needs_elements("multifilesrc", "videotestsrc", "identity");
    const char *fifo = make_fifo("gate");
    char pipeline[512];
    snprintf(pipeline, sizeof pipeline,
             "multifilesrc location=%s ! fakesink async=false videotestsrc is-live=true ! "
             "video/x-raw,width=8,height=8 ! identity error-after=3",
             fifo);
    const int files = count_open_files();
    Watch watch = watch_live(pipeline, 60);
    for (int round = 0; round < 2; round++) {
        watch_until(&watch, CAPTURE_FRAME);
        watch_until(&watch, CAPTURE_LOST);
    }
    const int writer = open(fifo, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    assert_true(writer >= 0 && unlink(fifo) == 0);
    close(writer);
    watch_close(&watch);
    assert_open_files_fall_to(files);
}

static void serve_file(int client, const char *path)
{
    char text[1024];
    struct stat about;
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) test_fail("cannot open %s", path);
    assert_int_equal(fstat(file, &about), 0);
    assert_true(read(client, text, sizeof text) > 0);
    snprintf(text, sizeof text,
             "HTTP/1.1 200 OK\r\nAccept-Ranges: none\r\nContent-Length: %ld\r\n\r\n",
             (long)about.st_size);
    send_text(client, text);
    assert_int_equal(sendfile(client, file, NULL, (size_t)about.st_size), about.st_size);
    close(file);
}

static void a_clip_on_a_server_is_played_once_at_its_pace(void **state)
{
    needs_elements("souphttpsrc", "videotestsrc", "jpegenc", "avimux", "avidemux", "jpegdec");
    char maker[512];
    const char *clip = test_scratch_path("clip.avi");
    snprintf(maker, sizeof maker,
             "videotestsrc num-buffers=10 ! video/x-raw,format=I420,width=16,height=16,"
             "framerate=25/1 ! tee name=t ! queue ! jpegenc ! avimux ! filesink location=%s t. ! "
             "queue",
             clip);
    assert_ok(run_pipeline(maker, "", BACKEND_CPU, &(Kept){.port = "a"}, 1, &err));
    Server server;
    bind_server(&server, "souphttpsrc location=http://127.0.0.1:", "/clip ! avidemux ! jpegdec");
    assert_int_equal(listen(server.socket, 8), 0);
    Watch watch = watch_live(server.pipeline, 60);
    const int client = accept_from(&watch, &server);
    const int64_t start_ns = clock_now_ns();
    serve_file(client, clip);
    watch_until(&watch, CAPTURE_FRAME);
    watch_until(&watch, CAPTURE_END);
    assert_true(clock_now_ns() - start_ns >= 9 * 40 * NS_PER_MS);
    watch_close(&watch);
    close(client);
    close(server.socket);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slow_server_is_waited_for),
        cmocka_unit_test(a_slow_server_that_keeps_only_its_newest_client_is_dialled_once),
        cmocka_unit_test(a_fresh_try_overtakes_a_silent_one),
        cmocka_unit_test(a_host_that_does_not_answer_is_lost_and_leaves_nothing_behind),
        cmocka_unit_test(a_stream_that_gives_data_but_no_frame_yet_is_kept),
        cmocka_unit_test(a_pause_between_bursts_is_no_loss),
        cmocka_unit_test(a_pipe_is_lost_until_it_has_a_writer),
        cmocka_unit_test(a_pipeline_that_cannot_stop_is_replaced_and_freed_later),
        cmocka_unit_test(a_clip_on_a_server_is_played_once_at_its_pace),
    };
    if (unsetenv("http_proxy") != 0 || setenv("no_proxy", "127.0.0.1", 1) != 0) return 1;
    return cmocka_run_group_tests(tests, NULL, NULL);
}
