/* A reader's link to one run of a pipeline: the socket, the mailbox and the pools. It lasts until
 * the reader has left it and the last of its frames is released. */
#pragma once

#include "handshake.h"

typedef struct Session Session;

/* On success the session owns the socket. The welcome's descriptors stay the caller's. */
int saccade_session_open(Session **opened, int socket, const Welcome *welcome,
                         const SaccadeName *pipeline);
void saccade_session_leave(Session *session);

/* Asks to be woken, in the given WIRE_WAKE ways, by the next news. Call it before looking. */
void saccade_session_arm(Session *session, uint32_t ways);
/* Sleeps until there is news since the session was armed. Only this shows -EINTR. */
int saccade_session_sleep(Session *session, int64_t nanoseconds);
/* Takes the prompts off the socket, which is also how the writer's death is noticed. */
void saccade_session_check_socket(Session *session);

/* Whether saccade_session_take has anything to give or tell. */
bool saccade_session_has_news(const Session *session);
/* As saccade_read, but -EAGAIN at once, with no message, if there is no news. */
int saccade_session_take(Session *session, const SaccadeFrame **frame);
