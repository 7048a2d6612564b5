/* Plays image files as if a camera took them. */
#pragma once

#include "drivers/driver.h"
#include "drivers/playlist.h"

typedef struct ReplaySettings {
    Playlist playlist;
    bool loop;
    bool paced; /* frames come at their recorded times, and those that are late are missed */
    bool depth; /* the samples are counts, and stay as they are */
    int bits;   /* that the samples of 16-bit files use; 0 to have that found out */
    RawImage formats[2];
} ReplaySettings;

/* Checks that every file is there, and fills in `formats` and `bits` from a few of them. */
bool replay_inspect(ReplaySettings *settings, Error *err);

/* The playlist must outlive the driver, which starts decoding at once. */
Driver *replay_create(const ReplaySettings *settings, PinnedMemory memory, Error *err);
