/* The newest frame of some topics, for a page that asks now and then. */
#pragma once

#include <saccade/reader.h>

enum { FEED_MAX_TOPICS = 16, FEED_ADDRESS_BYTES = (1 + FEED_MAX_TOPICS) * SACCADE_NAME_BYTES };

/* A zeroed one is closed. */
typedef struct Feed {
    char address[FEED_ADDRESS_BYTES];
    SaccadeReader *reader;
    const SaccadeFrame *frame; /* it stays when frames stop coming, to be shown as stale */
    char notice[256];          /* why they stopped; empty while they come */
    int64_t asked_ns;
    double scales[FEED_MAX_TOPICS]; /* for render_picture */
} Feed;

/* Does not wait. An empty address keeps the one from before. */
void feed_update(Feed *feed, const char *address);
void feed_close(Feed *feed);
