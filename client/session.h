/* A reader's link to one run of a pipeline: its socket, bell, mailbox and pools. It lasts until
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
/* Readable when the writer has woken it by WIRE_WAKE_BELL. */
int saccade_session_bell(const Session *session);
/* Silences the bell, and notices if the writer has died. */
void saccade_session_drain(Session *session);

/* Whether saccade_session_take has anything to give or tell. */
bool saccade_session_has_news(const Session *session);
/* As saccade_read, but -EAGAIN at once, with no message, if there is no news; and -ESTALE once
 * the pipeline has closed after the -ENODATA that was already told. */
int saccade_session_take(Session *session, const SaccadeFrame **frame);
