#include "pipeline/publish/endpoint.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

/* The sticky bit keeps cleaners of /tmp away from a file. */
enum { LOCK_MODE = S_ISVTX | 0600, SOCKET_MODE = S_ISVTX | 0660 };

RuntimeFolder endpoint_folder(void)
{
    RuntimeFolder folders[2];
    const int last = saccade_runtime_folders(folders) - 1;
    return folders[faccessat(AT_FDCWD, folders[last].path, W_OK, AT_EACCESS) == 0 ? last : 0];
}

static bool prepare_folder(const RuntimeFolder *folder, Error *err)
{
    if (mkdir(folder->path, folder->personal ? 0700 : 0750) != 0 && errno != EEXIST)
        return error_errno(err, "cannot make the runtime folder %s", folder->path);
    return saccade_check_folder(folder) == 0 || error_runtime(err, "%s", saccade_error());
}

static bool refuse_second(const char *name, Error *err)
{
    return error_runtime(
        err, "a pipeline named %s is already running; stop it, or give this one another name",
        name);
}

/* The kernel drops the lock when its owner dies, however that happens. */
static bool take_lock(Endpoint *endpoint, const char *name, Error *err)
{
    const char *path = endpoint->lock_path;
    while (endpoint->lock < 0) {
        const int fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, LOCK_MODE);
        if (fd < 0) return error_errno(err, "cannot create %s", path);
        struct stat status;
        if (flock(fd, LOCK_EX | LOCK_NB) != 0 || fstat(fd, &status) != 0) {
            if (errno == EWOULDBLOCK)
                refuse_second(name, err);
            else
                error_errno(err, "cannot lock %s", path);
            close(fd);
            return false;
        }
        if (status.st_nlink > 0)
            endpoint->lock = fd;
        else
            close(fd); /* its last owner removed it after we opened it */
    }
    return true;
}

static bool listen_at_address(Endpoint *endpoint, Error *err)
{
    const char *path = endpoint->address.sun_path;
    if (unlink(path) != 0 && errno != ENOENT) return error_errno(err, "cannot replace %s", path);
    endpoint->listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    /* Nobody can connect before listen, by when the mode is right. */
    if (endpoint->listener < 0 ||
        bind(endpoint->listener, (struct sockaddr *)&endpoint->address, sizeof endpoint->address) ||
        chmod(path, SOCKET_MODE) != 0 || listen(endpoint->listener, SOMAXCONN) != 0)
        return error_errno(err, "cannot listen at %s", path);
    return true;
}

bool endpoint_open(Endpoint *endpoint, const char *name, Error *err)
{
    *endpoint = (Endpoint){.lock = -1, .listener = -1};
    const RuntimeFolder folder = endpoint_folder();
    SaccadeName pipeline;
    if (!prepare_folder(&folder, err)) return false;
    if (saccade_pipeline_name(&pipeline, name, strlen(name)) < 0 ||
        saccade_socket_address(&endpoint->address, &folder, &pipeline) < 0)
        return error_input(err, "%s", saccade_error());

    /* The lock covers one folder, and readers may search two. */
    const int other = saccade_dial(&pipeline);
    if (other >= 0) {
        close(other);
        return refuse_second(name, err);
    }
    snprintf(endpoint->lock_path, sizeof endpoint->lock_path, "%s.lock",
             endpoint->address.sun_path);
    return take_lock(endpoint, name, err) && listen_at_address(endpoint, err);
}

void endpoint_close(Endpoint *endpoint)
{
    if (endpoint->listener >= 0) {
        unlink(endpoint->address.sun_path);
        close(endpoint->listener);
    }
    if (endpoint->lock >= 0) {
        unlink(endpoint->lock_path);
        close(endpoint->lock);
    }
}
