/* Where pipelines and readers meet: at the socket FOLDER/NAME.sock.
 *
 * The folder is SACCADE_RUNTIME_DIR. Without that there are two: the user's own /tmp/saccade-UID,
 * and /run/saccade for services. XDG_RUNTIME_DIR would not do, because cron does not set it and
 * logging out removes it. Failures are a negative errno, with a message in saccade_error. */
#pragma once

#include <saccade/reader.h>
#include <sys/un.h>

#define SOCKET_SUFFIX ".sock"

typedef struct RuntimeFolder {
    char path[256];
    bool personal; /* it lies where anybody could have made it, so it must be checked */
} RuntimeFolder;

/* In the order in which readers search them. Returns how many there are. */
int saccade_runtime_folders(RuntimeFolder folders[2]);
/* Refuses a personal folder that another user could have put a socket in. -ENOENT if missing. */
int saccade_check_folder(const RuntimeFolder *folder);

/* Checks the first `length` characters of `text`, and gives them in lower case. */
int saccade_pipeline_name(SaccadeName *name, const char *text, size_t length);
int saccade_socket_address(struct sockaddr_un *address, const RuntimeFolder *folder,
                           const SaccadeName *pipeline);

/* A connected, non-blocking socket; -ECONNREFUSED if no such pipeline is running. */
int saccade_dial(const SaccadeName *pipeline);
