/* The thread that lets readers in and notices when they go. Frames do not pass through it, except
 * to a reader that had no room for one when it was committed. It wakes a crowd for a busy writer.
 */
#include "base/clock.h"
#include "base/thread.h"
#include "pipeline/publish/state.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

/* Past this many connections that have said nothing, a new one displaces the oldest. */
enum { MAX_SILENT = 32 };

typedef struct Connection {
    Subscriber subscriber; /* only its socket, until it is greeted */
    bool greeted;
    struct Connection *older;
} Connection;

typedef struct Server {
    Publisher *publisher;
    int epoll;
    int stop, errand; /* eventfds: end the thread; wake the subscribers */
    pthread_t thread;
    bool started;
    Connection *newest;
    atomic_bool failed;
    Error failure;
} Server;

static bool watch(Server *server, int fd, void *tag)
{
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = tag};
    return epoll_ctl(server->epoll, EPOLL_CTL_ADD, fd, &event) == 0;
}

static void hang_up(Server *server, Connection *connection, uint32_t end)
{
    Connection **link = &server->newest;
    while (*link != connection) link = &(*link)->older;
    *link = connection->older;
    if (connection->greeted) subscriber_remove(&connection->subscriber, end);
    /* Closing is not enough while a child of this process has yet to exec. */
    epoll_ctl(server->epoll, EPOLL_CTL_DEL, connection->subscriber.socket, NULL);
    close(connection->subscriber.socket);
    free(connection);
}

/* Takes one packet, so that a flood from one reader starves no other. */
static void serve_packet(Server *server, Connection *connection)
{
    Subscriber *subscriber = &connection->subscriber;
    union {
        WireHello hello;
        char word;
    } packet;
    const ssize_t bytes = recv(subscriber->socket, &packet, sizeof packet, MSG_TRUNC);
    if (bytes < 0 && errno == EAGAIN) return;
    if (bytes > 0 && !connection->greeted) {
        connection->greeted =
            greeting_answer(server->publisher, subscriber, &packet.hello, (size_t)bytes);
        if (!connection->greeted) hang_up(server, connection, 0);
    } else if (bytes == 1 && packet.word == WIRE_LOOK) {
        subscriber_look(subscriber);
    } else if (bytes == 1 && packet.word == WIRE_LEAVE) {
        subscriber_leave(subscriber);
    } else {
        hang_up(server, connection, 0);
    }
}

static void limit_silent(Server *server, int limit)
{
    Connection *oldest = NULL;
    int silent = 0;
    for (Connection *each = server->newest; each; each = each->older)
        if (!each->greeted) oldest = each, silent++;
    if (oldest && silent > limit) hang_up(server, oldest, 0);
}

static void accept_connection(Server *server)
{
    const int socket =
        accept4(server->publisher->endpoint.listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (socket < 0) {
        if (errno == EAGAIN) return;
        /* Out of descriptors or memory. The caller stays queued, so do not spin on it. */
        limit_silent(server, 0);
        clock_sleep_until(clock_now_ns() + 5 * NS_PER_MS);
        return;
    }
    Connection *connection = calloc(1, sizeof *connection);
    if (!connection || !watch(server, socket, connection)) {
        close(socket); /* the reader will dial again */
        free(connection);
        return;
    }
    connection->subscriber.socket = socket;
    connection->older = server->newest;
    server->newest = connection;
    serve_packet(server, connection);
    limit_silent(server, MAX_SILENT);
}

static void wake_subscribers(const Server *server)
{
    (void)eventfd_read(server->errand, &(eventfd_t){0}); /* cannot fail: epoll said it is set */
    for (Connection *each = server->newest; each; each = each->older)
        if (each->greeted) subscriber_wake(&each->subscriber);
}

static void *serve(void *argument)
{
    Server *server = argument;
    pthread_setname_np(pthread_self(), "publisher");
    for (;;) {
        /* One event at a time, since handling it may free the connection of another. */
        struct epoll_event event;
        if (epoll_wait(server->epoll, &event, 1, -1) < 0) {
            if (errno == EINTR) continue;
            error_errno(&server->failure, "cannot wait for readers");
            server->failed = true;
            return NULL;
        }
        if (event.data.ptr == &server->stop) return NULL;
        if (event.data.ptr == server)
            accept_connection(server);
        else if (event.data.ptr == &server->errand)
            wake_subscribers(server);
        else
            serve_packet(server, event.data.ptr);
    }
}

/* The thread blocks all signals, which are the program's to handle. */
static bool start_thread(Server *server, Error *err)
{
    sigset_t all;
    sigfillset(&all);
    const int result = thread_create_blocking(&server->thread, NULL, &all, serve, server);
    server->started = result == 0;
    errno = result;
    return server->started || error_errno(err, "cannot start the thread that serves readers");
}

bool server_start(Publisher *publisher, Error *err)
{
    Server *server = publisher->server = calloc(1, sizeof *server);
    if (!server) return error_runtime(err, "out of memory for the publisher");
    server->publisher = publisher;
    server->epoll = epoll_create1(EPOLL_CLOEXEC);
    server->stop = eventfd(0, EFD_CLOEXEC);
    server->errand = eventfd(0, EFD_CLOEXEC);
    if (server->epoll < 0 || server->stop < 0 || server->errand < 0 ||
        !watch(server, server->stop, &server->stop) ||
        !watch(server, server->errand, &server->errand) ||
        !watch(server, publisher->endpoint.listener, server))
        return error_errno(err, "cannot watch for readers");
    return start_thread(server, err);
}

bool server_healthy(Server *server, Error *err)
{
    if (!server->failed) return true;
    *err = server->failure;
    return false;
}

void server_wake_subscribers(Server *server)
{
    (void)eventfd_write(server->errand, 1); /* cannot fail while the count is small */
}

void server_stop(Server *server, uint32_t end)
{
    if (server->started) {
        eventfd_write(server->stop, 1); /* cannot fail while the count is small */
        pthread_join(server->thread, NULL);
    }
    while (server->newest) hang_up(server, server->newest, end);
    if (server->epoll >= 0) close(server->epoll);
    if (server->stop >= 0) close(server->stop);
    if (server->errand >= 0) close(server->errand);
    free(server);
}
