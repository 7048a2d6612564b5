#include "drivers/gstreamer/player.h"

#include "base/clock.h"

#include <errno.h>

static void *play(void *argument)
{
    Player *player = argument;
    GstElement *pipeline = player->launch.pipeline;
    /* An element's own error, if it gave one, is ahead of this one. */
    if (gst_element_set_state(pipeline, GST_STATE_PLAYING) == GST_STATE_CHANGE_FAILURE)
        GST_ELEMENT_ERROR(pipeline, CORE, STATE_CHANGE, ("it does not start"), (NULL));
    while (sem_wait(&player->stop) != 0) continue; /* interrupted */
    launch_free(&player->launch);
    return NULL;
}

bool player_start(Player *player, Error *err)
{
    mailbox_open(&player->mailbox, player->launch.sink);
    if (sem_init(&player->stop, 0, 0) != 0 ||
        (errno = pthread_create(&player->thread, NULL, play, player)) != 0)
        return error_errno(err, "cannot start a thread for the pipeline");
    player->state = PLAYER_PLAYING;
    return true;
}

void player_stop(Player *player)
{
    if (player->state == PLAYER_IDLE) launch_free(&player->launch);
    if (player->state != PLAYER_PLAYING) return;
    mailbox_close(&player->mailbox);
    player->state = PLAYER_STOPPING;
    sem_post(&player->stop);
}

/* It polls, because a timed join would follow the wall clock, which a robot sets as it boots. */
bool player_wait(Player *player, int timeout_ms)
{
    const int64_t deadline_ns = clock_now_ns() + timeout_ms * NS_PER_MS;
    while (player->state != PLAYER_IDLE && pthread_tryjoin_np(player->thread, NULL) != 0) {
        if (clock_now_ns() > deadline_ns) return false;
        clock_sleep_until(clock_now_ns() + NS_PER_MS);
    }
    player->state = PLAYER_IDLE;
    return true;
}
