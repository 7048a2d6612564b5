#include "drivers/playlist.h"

#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static int is_image(const struct dirent *entry)
{
    static const char *const endings[] = {".png", ".jpg", ".jpeg", ".pgm", ".ppm", ".pnm", ".pbm"};
    const char *ending = strrchr(entry->d_name, '.');
    if (entry->d_name[0] == '.' || !ending) return false; /* macOS leaves ._NAME.png about */
    for (int i = 0; i < COUNT_OF(endings); i++)
        if (text_same_word(ending, endings[i])) return true;
    return false;
}

/* Outgrown arrays stay in the arena; all together they are smaller than the last. */
static bool append(Reel *reel, const char *path, Arena *arena, Error *err)
{
    if (!path) return false;
    const bool is_full = (reel->count & (reel->count - 1)) == 0;
    if (is_full) {
        Shot *shots = arena_alloc(arena, (2 * (size_t)reel->count + 1) * sizeof *shots, err);
        if (!shots) return false;
        if (reel->count) memcpy(shots, reel->shots, reel->count * sizeof *shots);
        reel->shots = shots;
    }
    reel->shots[reel->count++].path = path;
    return true;
}

static bool append_path(Reel *reel, const char *path, Arena *arena, Error *err)
{
    struct dirent **entries = NULL;
    const int count = scandir(path, &entries, is_image, versionsort);
    if (count < 0)
        return errno == ENOTDIR ? append(reel, path, arena, err)
                                : error_input_errno(err, "cannot open %s", path);
    bool listed = count > 0 || error_input(err, "%s holds no PNG, JPEG or PNM files", path);
    for (int i = 0; i < count; i++) {
        listed = listed && append(reel, arena_printf(arena, err, "%s/%s", path, entries[i]->d_name),
                                  arena, err);
        free(entries[i]);
    }
    free((void *)entries);
    return listed;
}

bool reel_of_images(Reel *reel, const char *const *paths, int count, int64_t period_ns,
                    Arena *arena, Error *err)
{
    *reel = (Reel){0};
    for (int i = 0; i < count; i++)
        if (!append_path(reel, paths[i], arena, err)) return false;
    for (int i = 0; i < reel->count; i++) reel->shots[i].time_ns = i * period_ns;
    return reel->count > 0 || error_input(err, "the list of images is empty");
}
