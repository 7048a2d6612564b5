/* One run of a pipeline, started and stopped on a thread of its own. Either may block without
 * limit, as on a host that does not answer, and must hold up neither the next try nor the end of
 * the program. */
#pragma once

#include "drivers/gstreamer/inflow.h"
#include "drivers/gstreamer/mailbox.h"

#include <semaphore.h>

typedef struct Player {
    Launch launch;
    Mailbox mailbox;
    Inflow inflow;
    int64_t started_ns;
    atomic_bool is_download; /* of a clip, which has an end; known by the first sample */

    sem_t stop;
    atomic_bool starting, stopped;
} Player;

/* Those that were told to stop, and may still be at it. Starts zeroed. */
enum { MAX_LEFTOVERS = 16 };
typedef struct Leftovers {
    Player *players[MAX_LEFTOVERS];
    int count;
} Leftovers;

/* A pipeline that fails to start says so on its bus. */
Player *player_start(const GstreamerSettings *settings, Error *err);
/* Returns at once, and gives up the player. There must be room among the leftovers. */
void player_stop(Player *player, Leftovers *leftovers);

/* Waits until all have stopped or the time is up, and returns how many have not. */
int leftovers_wait(Leftovers *leftovers, int timeout_ms);
/* Each frees itself if it ever stops. */
void leftovers_abandon(Leftovers *leftovers);
