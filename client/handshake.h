/* The first packet in each direction, from the reader's side. */
#pragma once

#include "wire.h"

typedef struct Welcome {
    WireWelcome wire;
    int descriptors[WIRE_MAX_DESCRIPTORS];
    size_t descriptor_count;
} Welcome;

/* Connects and sends the hello. Returns the socket, or fails as saccade_dial does. */
int saccade_greet(const SaccadeName *pipeline, const WireHello *hello);
/* Gives a welcome that is no refusal and whose topics make sense. -ETIMEDOUT if it has not come
 * yet, and -ECONNREFUSED if it never will. */
int saccade_await_welcome(int socket, const SaccadeName *pipeline, Welcome *welcome,
                          int timeout_ms);
void saccade_close_descriptors(Welcome *welcome);
