#include "cli/view/listener.h"

#include "base/log.h"
#include "base/text.h"

#include <errno.h>
#include <limits.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/socket.h>
#include <unistd.h>

typedef struct Place {
    char address[64], port[8];
} Place;

static bool local_place(int socket, Place *place)
{
    struct sockaddr_storage local;
    socklen_t length = sizeof local;
    return getsockname(socket, (struct sockaddr *)&local, &length) == 0 &&
           getnameinfo((struct sockaddr *)&local, length, place->address, sizeof place->address,
                       place->port, sizeof place->port, NI_NUMERICHOST | NI_NUMERICSERV) == 0;
}

static void format_url(char url[URL_BYTES], Place place)
{
    char machine[HOST_NAME_MAX + 1];
    const bool is_any = strcmp(place.address, "0.0.0.0") == 0 || strcmp(place.address, "::") == 0;
    const char *host =
        is_any && gethostname(machine, sizeof machine) == 0 ? machine : place.address;
    snprintf(url, URL_BYTES, strchr(host, ':') ? "http://[%s]:%s/" : "http://%s:%s/", host,
             place.port);
}

int listener_open(const char *address, int port, char url[URL_BYTES], Error *err)
{
    Place place = {0};
    snprintf(place.port, sizeof place.port, "%d", port);
    const struct addrinfo numeric = {.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
    struct addrinfo *found = NULL;
    if (getaddrinfo(address, place.port, &numeric, &found) != 0) {
        error_input(err, "--address: '%s' is no IP address; 0.0.0.0 is all of this machine's",
                    address);
        return -1;
    }
    int fd = socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(fd, found->ai_addr, found->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0 &&
        local_place(fd, &place)) {
        format_url(url, place);
    } else {
        const bool taken = errno == EADDRINUSE;
        error_errno(err, "cannot listen on %s port %d", address, port);
        if (taken) error_suffix(err, "; choose another with --port");
        if (fd >= 0) close(fd);
        fd = -1;
    }
    freeaddrinfo(found);
    return fd;
}

void listener_explain_tunnel(int listener)
{
    Place place;
    if (getenv("SSH_CONNECTION") && local_place(listener, &place) &&
        strcmp(place.address, "127.0.0.1") == 0)
        log_note("to open that on your own computer, log in with: ssh -L %s:127.0.0.1:%s ...",
                 place.port, place.port);
}

/* Cuts the port off, and the brackets round an IPv6 address. False if anything else follows. */
static bool host_name(char *name, size_t size, const char *host)
{
    const bool bracketed = *host == '[';
    const size_t length = strcspn(host + bracketed, bracketed ? "]" : ":");
    const char *rest = host + bracketed + length;
    if (length >= size || (bracketed && *rest++ != ']')) return false;
    if (*rest == ':') rest += 1 + strspn(rest + 1, "0123456789");
    snprintf(name, size, "%.*s", (int)length, host + bracketed);
    return *rest == 0;
}

static bool is_this_machine(const char *name)
{
    char machine[HOST_NAME_MAX + 1];
    if (gethostname(machine, sizeof machine) != 0) return false;
    const size_t length = strlen(machine);
    return strncasecmp(name, machine, length) == 0 &&
           (!name[length] || strcasecmp(name + length, ".local") == 0);
}

bool listener_is_addressed(int connection, const char *host, TextList allowed)
{
    static const char mapped[] = "::ffff:"; /* an IPv4 caller of an IPv6 socket */
    char name[256];
    Place local;
    if (!host || !host_name(name, sizeof name, host) || !local_place(connection, &local))
        return false;
    const bool is_mapped = text_starts_with(local.address, mapped);
    const char *const ours[] = {"localhost", "127.0.0.1", "::1",
                                local.address + (is_mapped ? strlen(mapped) : 0)};
    for (int i = 0; i < COUNT_OF(ours); i++)
        if (strcasecmp(name, ours[i]) == 0) return true;
    for (int i = 0; i < allowed.count; i++) {
        char bare[sizeof name]; /* it may have been copied from a browser, port and all */
        const bool is_host = host_name(bare, sizeof bare, allowed.items[i]);
        if (strcasecmp(name, is_host ? bare : allowed.items[i]) == 0) return true;
    }
    return is_this_machine(name);
}
