#include "rendezvous.h"

#include "failure.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

int saccade_runtime_folders(RuntimeFolder folders[2])
{
    const char *chosen = secure_getenv("SACCADE_RUNTIME_DIR");
    if (chosen && *chosen) {
        folders[0].personal = false;
        snprintf(folders[0].path, sizeof folders[0].path, "%s", chosen);
        return 1;
    }
    folders[0].personal = true;
    snprintf(folders[0].path, sizeof folders[0].path, "/tmp/saccade-%u", (unsigned)geteuid());
    folders[1] = (RuntimeFolder){.path = "/run/saccade"};
    return 2;
}

int saccade_check_folder(const RuntimeFolder *folder)
{
    struct stat status;
    if (!folder->personal) return 0;
    if (lstat(folder->path, &status) != 0) return system_failure("%s", folder->path);
    if (S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
        !(status.st_mode & (S_IWGRP | S_IWOTH)))
        return 0;
    return failure(EACCES,
                   "%s is not a folder that only this user can write to; remove it, or set "
                   "SACCADE_RUNTIME_DIR to another",
                   folder->path);
}

int saccade_pipeline_name(SaccadeName *name, const char *text, size_t length)
{
    *name = (SaccadeName){0};
    bool valid = length > 0 && length < sizeof name->text;
    for (size_t i = 0; valid && i < length; i++) {
        name->text[i] = (char)(text[i] >= 'A' && text[i] <= 'Z' ? text[i] - 'A' + 'a' : text[i]);
        valid = strchr("abcdefghijklmnopqrstuvwxyz0123456789_-", name->text[i]) != NULL;
    }
    if (valid) return 0;
    return failure(EINVAL, "\"%.*s\" is no pipeline's name: those have letters, digits, _ and -",
                   (int)length, text);
}

int saccade_socket_address(struct sockaddr_un *address, const RuntimeFolder *folder,
                           const SaccadeName *pipeline)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    const int length = snprintf(address->sun_path, sizeof address->sun_path, "%s/%s" SOCKET_SUFFIX,
                                folder->path, pipeline->text);
    if (length < (int)sizeof address->sun_path) return 0;
    return failure(ENAMETOOLONG, "%s is too long a path for a socket; shorten SACCADE_RUNTIME_DIR",
                   folder->path);
}

static int explain_refusal(const char *path)
{
    if (errno == ENOENT || errno == ECONNREFUSED) return -ENOENT;
    if (errno == EAGAIN) return failure(ETIMEDOUT, "the pipeline at %s does not answer", path);
    if (errno != EACCES) return system_failure("cannot connect to %s", path);
    return failure(EACCES,
                   "no permission to read %s; join the group that owns it, which for the service "
                   "is saccade, and log in again",
                   path);
}

/* -ENOENT if the pipeline is not in this folder. */
static int dial_in(const RuntimeFolder *folder, const SaccadeName *pipeline)
{
    struct sockaddr_un address;
    int result = saccade_check_folder(folder);
    if (result == 0) result = saccade_socket_address(&address, folder, pipeline);
    if (result < 0) return result;
    const int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0) return system_failure("cannot make a socket");
    if (connect(fd, (const struct sockaddr *)&address, sizeof address) == 0) return fd;
    result = explain_refusal(address.sun_path);
    close(fd);
    return result;
}

int saccade_dial(const SaccadeName *pipeline)
{
    RuntimeFolder folders[2];
    const int count = saccade_runtime_folders(folders);
    for (int i = 0; i < count; i++) {
        const int result = dial_in(&folders[i], pipeline);
        if (result != -ENOENT) return result;
    }
    return failure(ECONNREFUSED, "no pipeline named %s is running in %s%s%s", pipeline->text,
                   folders[0].path, count > 1 ? " or " : "", count > 1 ? folders[1].path : "");
}
