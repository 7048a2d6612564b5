/* Starts and stops a pipeline on a thread of its own. Either may block without limit, as on a host
 * that does not answer, and must hold up neither the other cameras nor the end of the run. */
#pragma once

#include "drivers/gstreamer/launch.h"
#include "drivers/gstreamer/mailbox.h"

#include <semaphore.h>

/* Starts zeroed, but for mailbox_init, and plays one launch after another. */
typedef struct Player {
    Launch launch; /* the thread's alone from player_stop until player_wait succeeds */
    Mailbox mailbox;
    enum { PLAYER_IDLE, PLAYER_PLAYING, PLAYER_STOPPING } state;
    pthread_t thread;
    sem_t stop;
} Player;

/* For an idle player with a parsed launch. A pipeline that fails to start says so on its bus. */
bool player_start(Player *player, Error *err);
/* In any state. It returns at once, and the launch will be freed. */
void player_stop(Player *player);
/* After player_stop. Until it has returned true, the player is in use. */
bool player_wait(Player *player, int timeout_ms);
