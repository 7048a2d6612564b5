/* A web server for one page, which shows a pipeline. It is an ordinary reader, on one thread. */
#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/interrupt.h"
#include "cli/reading.h"
#include "cli/view/listener.h"
#include "cli/view/scene.h"

#include <limits.h>
#include <microhttpd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

__asm__(".pushsection .rodata\nview_page:\n.incbin \"" VIEW_PAGE_PATH "\"\n.byte 0\n.popsection");
extern const char view_page[] __attribute__((visibility("hidden")));

typedef struct Flags {
    const char *address;
    int port;
    TextList allow_host;
} Flags;

static const Key flags[] = {
    KEY(Flags, address, KEY_TEXT, "127.0.0.1",
        "Where to listen; 0.0.0.0 shows the cameras to the whole network, with no password"),
    KEY(Flags, port, KEY_INT, "8080", "The port; 0 takes any that is free", .min = 0, .max = 65535),
    KEY(Flags, allow_host, KEY_TEXTS, NULL, "Another name by which browsers reach this machine"),
    {0},
};

enum { TICK_MS = 200, IDLE_S = 3, MAX_CONNECTIONS = 64, CONNECTION_TIMEOUT_S = 15 };

typedef struct Viewer {
    const Flags *flags;
    Scene scene;
} Viewer;

typedef struct Reply {
    unsigned status;
    const char *type;
} Reply;

#define PLAIN_TEXT "text/plain; charset=utf-8"

static Reply refuse(unsigned status, const char *why, FILE *body)
{
    fprintf(body, "%s\n", why);
    return (Reply){status, PLAIN_TEXT};
}

/* 0 if it is absent, and -1 unless it is a number from 0 to `most`. */
static int64_t query_number(struct MHD_Connection *connection, const char *name, int64_t most)
{
    const char *text = MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, name);
    int64_t value = 0;
    return !text || (text_to_integer(text, &value) && value >= 0 && value <= most) ? value : -1;
}

static Reply route(Scene *scene, struct MHD_Connection *connection, const char *path, FILE *body)
{
    const int camera = (int)query_number(connection, "camera", SACCADE_MAX_TOPICS - 1);
    if (camera < 0) return refuse(MHD_HTTP_BAD_REQUEST, "There is no such camera.", body);
    if (strcmp(path, "/") == 0) {
        fputs(view_page, body);
        return (Reply){MHD_HTTP_OK, "text/html; charset=utf-8"};
    }
    if (strcmp(path, "/frame") == 0) {
        Error err;
        if (scene_write(scene, camera, query_number(connection, "seen", INT64_MAX), body, &err))
            return (Reply){MHD_HTTP_OK, "multipart/form-data; boundary=" SCENE_BOUNDARY};
        if (fseek(body, 0, SEEK_SET) != 0) error_errno(&err, "cannot write the reply");
        return refuse(MHD_HTTP_INTERNAL_SERVER_ERROR, err.text, body);
    }
    if (strcmp(path, "/value") == 0 &&
        scene_write_value(scene, camera, (int)query_number(connection, "message", INT_MAX),
                          (int)query_number(connection, "x", INT_MAX),
                          (int)query_number(connection, "y", INT_MAX), body))
        return (Reply){MHD_HTTP_OK, PLAIN_TEXT};
    return refuse(MHD_HTTP_NOT_FOUND, "There is nothing here.", body);
}

static Reply reply_to(Viewer *viewer, struct MHD_Connection *connection, const char *method,
                      const char *path, FILE *body)
{
    const int socket =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    const char *host = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host");
    if (!listener_is_addressed(socket, host, viewer->flags->allow_host))
        return refuse(MHD_HTTP_FORBIDDEN,
                      "saccade view does not answer to this name. If it is this machine's, start "
                      "the viewer with --allow-host NAME.",
                      body);
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
        return refuse(MHD_HTTP_METHOD_NOT_ALLOWED, "The viewer only shows things.", body);
    return route(&viewer->scene, connection, path, body);
}

static enum MHD_Result send_reply(struct MHD_Connection *connection, Reply reply,
                                  struct MHD_Response *response)
{
    const char *const headers[][2] = {
        {"Content-Type", reply.type},
        {"Allow", "GET, HEAD"},
        {"Cache-Control", "no-store"},
        {"X-Content-Type-Options", "nosniff"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"Content-Security-Policy",
         "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
         "img-src data:; connect-src 'self'; frame-ancestors 'none'"},
    };
    enum MHD_Result result = MHD_YES;
    for (int i = 0; result == MHD_YES && i < COUNT_OF(headers); i++)
        result = MHD_add_response_header(response, headers[i][0], headers[i][1]);
    if (result == MHD_YES) result = MHD_queue_response(connection, reply.status, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result on_request(void *viewer, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *upload,
                                  size_t *upload_bytes, void **begun)
{
    (void)version, (void)upload;
    /* The connection is kept open only if the reply waits for the request's end. */
    if (!*begun || *upload_bytes) {
        *begun = viewer;
        *upload_bytes = 0;
        return MHD_YES;
    }
    char *bytes = NULL;
    size_t size = 0;
    FILE *body = open_memstream(&bytes, &size);
    if (!body) return MHD_NO;
    const Reply reply = reply_to(viewer, connection, method, path, body);
    const bool whole = !ferror(body);
    struct MHD_Response *response =
        fclose(body) == 0 && whole
            ? MHD_create_response_from_buffer(size, bytes, MHD_RESPMEM_MUST_FREE)
            : NULL;
    if (response) return send_reply(connection, reply, response);
    free(bytes);
    return MHD_NO;
}

static bool choose_pipeline(TextList named, SaccadeName *name, Error *err)
{
    if (named.count) {
        const int result = saccade_list_topics(named.items[0], NULL, 0, 0);
        if (result == -ECONNREFUSED) log_note("%s; waiting", saccade_error());
        snprintf(name->text, sizeof name->text, "%s", named.items[0]);
        return (result != -EINVAL && result != -EACCES) || reader_error(result, err);
    }
    SaccadeName running[2];
    const int count = saccade_list_pipelines(running, COUNT_OF(running));
    if (count < 0) return reader_error(count, err);
    if (count == 1) *name = running[0];
    return count == 1 ||
           error_input(err, "%s; name the one to show",
                       count ? "several pipelines are running ('saccade top' lists them)"
                             : "no pipeline is running yet");
}

static bool serve(Viewer *viewer, int listener, const char *url, Error *err)
{
    struct MHD_Daemon *server = MHD_start_daemon(
        MHD_USE_EPOLL, 0, NULL, NULL, on_request, viewer, MHD_OPTION_LISTEN_SOCKET, listener,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)MAX_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT,
        (unsigned)CONNECTION_TIMEOUT_S, MHD_OPTION_END);
    if (!server) return error_runtime(err, "cannot start the web server");
    printf("Showing %s at %s\n", viewer->scene.pipeline, url);
    bool serving = fflush(stdout) == 0 || error_errno(err, "cannot write the output");
    listener_explain_tunnel(listener);
    while (serving && !interrupted) {
        serving =
            MHD_run_wait(server, TICK_MS) == MHD_YES || error_runtime(err, "the web server failed");
        scene_close_idle(&viewer->scene, clock_now_ns() - IDLE_S * NS_PER_S);
    }
    MHD_stop_daemon(server); /* which closes the listener */
    scene_close_idle(&viewer->scene, INT64_MAX);
    return serving;
}

static bool view(const Arguments *arguments, Error *err)
{
    SaccadeName pipeline;
    Viewer *viewer = arena_alloc(arguments->arena, sizeof *viewer, err);
    if (!viewer || !choose_pipeline(arguments->operands, &pipeline, err) || !catch_interrupts(err))
        return false;
    viewer->flags = arguments->flags;
    viewer->scene.pipeline = pipeline.text;
    char url[URL_BYTES];
    const int listener = listener_open(viewer->flags->address, viewer->flags->port, url, err);
    return listener >= 0 && serve(viewer, listener, url, err);
}

const Command view_command = {
    .name = "view",
    .operands = "[NAME]",
    .max_operands = 1,
    .help = "Show a running pipeline's pictures and figures in a browser",
    .flags = flags,
    .flags_size = sizeof(Flags),
    .run = view,
};
