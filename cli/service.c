#include "cli/service.h"

#include "base/error.h"
#include "base/log.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static bool send_to(const char *path, const char *message, Error *err)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const size_t length = strlen(path);
    if (length >= sizeof address.sun_path) return error_runtime(err, "NOTIFY_SOCKET is too long");
    memcpy(address.sun_path, path, length + 1);
    if (path[0] == '@') address.sun_path[0] = '\0'; /* the abstract namespace */

    const int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0) return error_errno(err, "cannot notify systemd");
    const bool sent =
        sendto(fd, message, strlen(message), MSG_NOSIGNAL, (struct sockaddr *)&address,
               (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length)) >= 0 ||
        error_errno(err, "cannot notify systemd");
    close(fd);
    return sent;
}

void service_notify(const char *message)
{
    const char *path = getenv("NOTIFY_SOCKET");
    Error err;
    if (path && *path && !send_to(path, message, &err)) log_note("%s", err.text);
}
