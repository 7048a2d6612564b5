/* The files in which data sets list when their images were taken. */
#pragma once

#include "drivers/playlist.h"

typedef enum TimeListKind {
    TIME_LIST_EUROC,   /* data.csv: nanoseconds, then a file's name */
    TIME_LIST_SECONDS, /* KITTI's times.txt */
    TIME_LIST_DATES,   /* KITTI's timestamps.txt: 2011-09-26 13:02:25.964389445 */
} TimeListKind;

/* The times rise. Each shot's path is the name that its row gives, within `text`, or else NULL. */
bool time_list_parse(Reel *reel, TimeListKind kind, const char *path, char *text, Arena *arena,
                     Error *err);
