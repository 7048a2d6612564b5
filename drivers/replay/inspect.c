#include "drivers/image_file.h"
#include "drivers/replay.h"

#include <sys/stat.h>

/* Spread over the replay, as it may start with the lens covered. */
enum { FRAMES_SAMPLED = 5 };

static bool find_format(const Reel *reel, RawImage *format, Error *err)
{
    for (const Shot *shot = reel->shots; shot < reel->shots + reel->count; shot++) {
        struct stat status;
        if (stat(shot->path, &status) != 0)
            return error_input_errno(err, "cannot open %s", shot->path);
        /* A pipe could not be read twice, and might never end. */
        if (!S_ISREG(status.st_mode))
            return error_input(err, "%s is not an ordinary file", shot->path);
    }
    ImageFile file = {.header_only = true};
    if (!image_file_read(&file, reel->shots[0].path, err)) return false;
    *format = file.image;
    return true;
}

static bool find_bits(const Reel *reel, int *bits, Error *err)
{
    const int samples = reel->count < FRAMES_SAMPLED ? reel->count : FRAMES_SAMPLED;
    ImageFile file = {0};
    bool read = true;
    for (int i = 0; i < samples && read && *bits < 16; i++) {
        read = image_file_read(&file, reel->shots[(int64_t)i * reel->count / samples].path, err);
        const int used = read ? image_file_bits_used(&file) : 0;
        if (used > *bits) *bits = used;
    }
    image_file_free(&file);
    return read;
}

bool replay_inspect(ReplaySettings *settings, Error *err)
{
    const Playlist *playlist = &settings->playlist;
    const RawImage *formats = settings->formats;
    if (settings->depth) settings->bits = 16;
    const bool bits_known = settings->bits > 0;
    for (int eye = 0; eye < playlist->eyes; eye++) {
        const Reel *reel = &playlist->reels[eye];
        if (!find_format(reel, &settings->formats[eye], err)) return false;
        if (!bits_known && formats[eye].bits == 16 && !find_bits(reel, &settings->bits, err))
            return false;
        if (formats[eye].width != formats[0].width || formats[eye].height != formats[0].height)
            return error_input(err, "the eyes must have one size, but %s is %dx%d and %s is %dx%d",
                               playlist->reels[0].shots[0].path, formats[0].width,
                               formats[0].height, reel->shots[0].path, formats[eye].width,
                               formats[eye].height);
    }
    if (!settings->bits) settings->bits = 16;
    return true;
}
