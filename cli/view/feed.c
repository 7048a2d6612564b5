#include "cli/view/feed.h"

#include "base/clock.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static void note(Feed *feed) { snprintf(feed->notice, sizeof feed->notice, "%s", saccade_error()); }

void feed_update(Feed *feed, const char *address)
{
    if (*address && strcmp(address, feed->address) != 0) {
        feed_close(feed);
        snprintf(feed->address, sizeof feed->address, "%s", address);
        if (saccade_open(&feed->reader, address, SACCADE_NEWEST) < 0) note(feed);
    }
    feed->asked_ns = clock_now_ns();
    if (!feed->reader) return;
    const SaccadeFrame *frame = NULL;
    const int result = saccade_read(feed->reader, &frame, 0);
    if (result == 0) feed->notice[0] = 0;
    /* The second is from a pipeline that allows one lease: the next request gets a frame. */
    if (result == 0 || result == -ENOBUFS) {
        saccade_release(feed->frame);
        feed->frame = frame;
    } else if (result != -ETIMEDOUT) {
        note(feed);
    }
}

void feed_close(Feed *feed)
{
    saccade_release(feed->frame);
    saccade_close(feed->reader);
    *feed = (Feed){0};
}
