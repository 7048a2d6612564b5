/* The viewer's socket, and the names by which it may be addressed. */
#pragma once

#include "pipeline/config/key.h"

enum { URL_BYTES = 128 };

/* Returns the listening socket, or -1. `address` is numeric, and port 0 is any free one. */
int listener_open(const char *address, int port, char url[URL_BYTES], Error *err);
/* To someone who came over SSH, says how to reach a listener that is on loopback. */
void listener_explain_tunnel(int listener);

/* Whether a Host header names the machine at our end of `connection`. Another site's page can get a
 * browser to connect to us by giving its own name our address, but not to send our name. The port
 * is ignored, since a tunnel changes it. */
bool listener_is_addressed(int connection, const char *host, TextList allowed);
