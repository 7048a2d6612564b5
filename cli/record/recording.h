/* A recording on disk, in EuRoC's layout: mav0/cam0/{sensor.yaml, data.csv, data/TIME.png}.
 *
 * An image gets its name only when it is whole, and its row only after that. So at any moment, and
 * however the program ends, the folder can be replayed. */
#pragma once

#include "base/image.h"

#include <limits.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct Recording {
    const char *folder;
    bool made_folder;
    int eyes;
    SaccadeLayout layouts[2];
    int lists[2];
    off_t list_bytes; /* of each */
    uint64_t frames;
    int64_t first_ns, last_ns;
} Recording;

/* Refuses a folder that holds a recording. After success, recording_close must follow. */
bool recording_claim(Recording *recording, const char *folder, Error *err);
bool recording_begin(Recording *recording, const SaccadeLayout *layouts, int eyes, Error *err);

/* Several threads may write images at once. */
bool recording_write_images(const Recording *recording, int64_t time_ns, const Image *images,
                            bool compress, Error *err);
/* Once a frame's images are written, and in the order of their times. */
bool recording_list_frame(Recording *recording, int64_t time_ns, Error *err);
/* For a frame that will not be listed. */
void recording_remove_images(const Recording *recording, int64_t time_ns);

/* Waits until the disk has it all. A recording without frames leaves nothing behind. */
bool recording_close(Recording *recording, Error *err);
