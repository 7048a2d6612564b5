/* Which files a replay shows, and when they were taken. */
#pragma once

#include "base/arena.h"

#include <stdint.h>

enum { MAX_LIST_BYTES = 64 << 20 }; /* of a list of times: over a million frames */

typedef struct Shot {
    const char *path;
    int64_t time_ns;
} Shot;

/* One camera's images, in order. */
typedef struct Reel {
    Shot *shots;
    int count;
} Reel;

typedef struct Playlist {
    Reel reels[2]; /* of equal length, if there are two */
    int eyes;
    int64_t period_ns; /* at which a single frame repeats */
    int unpaired;      /* images that were left out, as the other camera has none of their time */
    /* Where a data set keeps its calibration, and which cameras of that these are. */
    const char *calibration[2], *calibrated_cameras[2];
    int calibration_count, calibrated_camera_count;
} Playlist;

/* Each path is an image, or a folder whose images come in natural order: 9.png before 10.png. */
bool reel_of_images(Reel *reel, const char *const *paths, int count, int64_t period_ns,
                    Arena *arena, Error *err);

typedef struct Dataset {
    const char *path;
    const char *const *cameras; /* their folders, left first; none for the first two */
    int camera_count;
    int64_t max_skew_ns;
} Dataset;

/* A folder in EuRoC's layout, or in that of KITTI's odometry or raw data. */
bool playlist_of_dataset(Playlist *playlist, const Dataset *dataset, Arena *arena, Error *err);
