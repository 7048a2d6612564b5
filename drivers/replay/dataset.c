/* The layouts, with a camera's folder in capitals:
 *   EuRoC            mav0/CAM0/{data.csv, data/, sensor.yaml}
 *   KITTI odometry   IMAGE_0/, times.txt, calib.txt
 *   KITTI raw        IMAGE_00/{timestamps.txt, data/}, ../calib_cam_to_cam.txt */
#include "base/clock.h"
#include "base/text.h"
#include "drivers/replay/time_list.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* KITTI's, which serves wherever a data set lists none. */
static const int64_t usual_period_ns = 100 * NS_PER_MS;

typedef struct Loader {
    const char *root;
    Playlist *playlist;
    Arena *arena;
} Loader;

static bool exists(const char *folder, const char *name)
{
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX && access(path, F_OK) == 0;
}

static bool read_time_list(const Loader *loader, Reel *reel, TimeListKind kind, const char *folder,
                           const char *name, Error *err)
{
    const char *path = arena_printf(loader->arena, err, "%s/%s", folder, name);
    char *text = path ? text_read_file(loader->arena, path, MAX_LIST_BYTES, err) : NULL;
    return text && time_list_parse(reel, kind, path, text, loader->arena, err);
}

static bool note_calibration(const Loader *loader, const char *folder, const char *name, Error *err)
{
    if (!exists(folder, name)) return true;
    Playlist *playlist = loader->playlist;
    const char *path = arena_printf(loader->arena, err, "%s/%s", folder, name);
    playlist->calibration[playlist->calibration_count++] = path;
    return path != NULL;
}

static bool load_euroc(const Loader *loader, const char *folder, Reel *reel, Error *err)
{
    if (!read_time_list(loader, reel, TIME_LIST_EUROC, folder, "data.csv", err)) return false;
    for (Shot *shot = reel->shots; shot < reel->shots + reel->count; shot++) {
        shot->path = shot->path ? arena_printf(loader->arena, err, "%s/data/%s", folder, shot->path)
                                : arena_printf(loader->arena, err, "%s/data/%lld.png", folder,
                                               (long long)shot->time_ns);
        if (!shot->path) return false;
    }
    return note_calibration(loader, folder, "sensor.yaml", err);
}

/* KITTI's images are named by their row, so an excerpt with the whole list still gets its times. */
static bool take_kitti_times(Reel *reel, const Reel *times, const char *list, Error *err)
{
    int64_t previous = -1;
    for (int i = 0; i < reel->count; i++) {
        const char *path = reel->shots[i].path;
        const int64_t row =
            times->count == reel->count ? i : strtoll(strrchr(path, '/') + 1, NULL, 10);
        if (row <= previous || row >= times->count)
            return error_input(err, "%s has no row in %s, which lists %d times for %d images", path,
                               list, times->count, reel->count);
        reel->shots[i].time_ns = times->shots[row].time_ns;
        previous = row;
    }
    return true;
}

static bool load_kitti(const Loader *loader, const char *folder, Reel *reel, Error *err)
{
    static const char *const calibrations[] = {"calib.txt", "calib_cam_to_cam.txt",
                                               "../calib_cam_to_cam.txt"};
    Playlist *playlist = loader->playlist;
    for (int i = 0; i < COUNT_OF(calibrations) && !playlist->calibration_count; i++)
        if (!note_calibration(loader, loader->root, calibrations[i], err)) return false;
    /* image_2 and image_02 are both camera 2. */
    playlist->calibrated_cameras[playlist->calibrated_camera_count++] = folder + strlen(folder) - 1;

    const bool raw = exists(folder, "data");
    const char *images = raw ? arena_printf(loader->arena, err, "%s/data", folder) : folder;
    if (!images || !reel_of_images(reel, &images, 1, usual_period_ns, loader->arena, err))
        return false;
    const char *list_folder = raw ? folder : loader->root;
    const char *list = raw ? "timestamps.txt" : "times.txt";
    const TimeListKind kind = raw ? TIME_LIST_DATES : TIME_LIST_SECONDS;
    Reel times;
    return !exists(list_folder, list) ||
           (read_time_list(loader, &times, kind, list_folder, list, err) &&
            take_kitti_times(reel, &times, list, err));
}

static bool find_cameras(const char *root, const char *cameras[2], int *count, Error *err)
{
    static const char *const usual[][2] = {{"cam0", "cam1"},
                                           {"image_0", "image_1"},
                                           {"image_2", "image_3"},
                                           {"image_00", "image_01"},
                                           {"image_02", "image_03"}};
    for (int i = 0; i < COUNT_OF(usual); i++)
        if (exists(root, usual[i][0])) {
            *count = exists(root, usual[i][1]) ? 2 : 1;
            for (int eye = 0; eye < *count; eye++) cameras[eye] = usual[i][eye];
            return true;
        }
    return error_input(err,
                       "%s is no data set: it has neither EuRoC's mav0/cam0 nor KITTI's image_0 or "
                       "image_00. For plain folders of images, use a stage of type `images`",
                       root);
}

static int64_t skew(const Shot *a, const Shot *b) { return llabs(a->time_ns - b->time_ns); }

/* Keeps the shots that are each other's nearest in time, and within the skew. */
static void pair_by_time(Playlist *playlist, int64_t max_skew_ns)
{
    Reel *left = &playlist->reels[0], *right = &playlist->reels[1];
    Shot *l = left->shots, *const l_end = l + left->count;
    Shot *r = right->shots, *const r_end = r + right->count;
    int pairs = 0;
    while (l < l_end && r < r_end) {
        const bool has_better = (l + 1 < l_end && skew(l + 1, r) < skew(l, r)) ||
                                (r + 1 < r_end && skew(l, r + 1) < skew(l, r));
        if (skew(l, r) <= max_skew_ns && !has_better) {
            left->shots[pairs] = *l++;
            right->shots[pairs++] = *r++;
        } else if (l->time_ns < r->time_ns) {
            l++;
        } else {
            r++;
        }
    }
    playlist->unpaired = left->count + right->count - 2 * pairs;
    left->count = right->count = pairs;
}

static bool load_camera(const Loader *loader, const char *name, Reel *reel, Error *err)
{
    if (!exists(loader->root, name))
        return error_input(err, "%s has no camera folder '%s'", loader->root, name);
    char *folder = arena_printf(loader->arena, err, "%s/%s", loader->root, name);
    if (!folder) return false;
    const bool is_kitti = text_starts_with(name, "image_");
    return (is_kitti ? load_kitti : load_euroc)(loader, folder, reel, err);
}

bool playlist_of_dataset(Playlist *playlist, const Dataset *dataset, Arena *arena, Error *err)
{
    *playlist = (Playlist){.eyes = dataset->camera_count, .period_ns = usual_period_ns};
    Loader loader = {dataset->path, playlist, arena};
    if (exists(dataset->path, "mav0"))
        loader.root = arena_printf(arena, err, "%s/mav0", loader.root);
    if (!loader.root) return false;
    if (playlist->eyes > 2) return error_input(err, "`cameras` takes one folder, or two");
    const char *cameras[2] = {0};
    for (int eye = 0; eye < playlist->eyes; eye++) cameras[eye] = dataset->cameras[eye];
    if (!playlist->eyes && !find_cameras(loader.root, cameras, &playlist->eyes, err)) return false;
    for (int eye = 0; eye < COUNT_OF(cameras) && cameras[eye]; eye++)
        if (!load_camera(&loader, cameras[eye], &playlist->reels[eye], err)) return false;
    if (playlist->eyes == 1) return true;
    pair_by_time(playlist, dataset->max_skew_ns);
    return playlist->reels[0].count > 0 ||
           error_input(err, "%s: no images of %s and %s were taken within `max_skew` of each other",
                       loader.root, cameras[0], cameras[1]);
}
