/* A pipeline's name in the runtime folder: a lock that makes it unique, and the socket. */
#pragma once

#include "base/error.h"
#include "client/rendezvous.h"

typedef struct Endpoint {
    int lock, listener; /* -1 until opened */
    struct sockaddr_un address;
    char lock_path[sizeof(struct sockaddr_un) + 8];
} Endpoint;

/* Where this user's pipelines listen: the services' folder if it may write there. */
RuntimeFolder endpoint_folder(void);

/* Call endpoint_close whether or not this succeeds. */
bool endpoint_open(Endpoint *endpoint, const char *name, Error *err);
void endpoint_close(Endpoint *endpoint);
