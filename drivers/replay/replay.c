/* Decoding a PNG takes a core longer than the GPU takes for the whole pipeline, so several threads
 * decode ahead, an image each, into a ring of pinned slots. Frames leave the ring in order.
 *
 * A frame's `turn` counts on through the laps of a loop. */
#include "drivers/replay.h"

#include "base/clock.h"
#include "drivers/image_file.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

enum { MAX_DECODERS = 8, MAX_SLOTS = MAX_DECODERS + 2 };
static const size_t ring_budget = 64 << 20; /* bytes; two slots are made whatever they take */

typedef struct Picture {
    ImageFile file;
    const Shot *held; /* so that a loop as short as the ring is decoded only once */
    Error error;
} Picture;

typedef struct Slot {
    Picture eyes[2];
    int64_t turn;
    int eyes_claimed, eyes_done;
} Slot;

typedef struct Replay {
    Driver driver;
    ReplaySettings settings;
    int frame_count, slot_count, decoder_count;
    int64_t lap_ns;
    pthread_t decoders[MAX_DECODERS];
    int64_t expected_turn;

    pthread_mutex_t lock; /* guards the rest, but a claimed Picture is its decoder's */
    pthread_cond_t has_room, has_frame;
    Slot slots[MAX_SLOTS];
    int64_t slots_taken, slots_freed, next_turn;
    int64_t started_ns; /* when the first frame left; 0 before */
    bool closing;
} Replay;

static const Shot *shot_at(const Replay *replay, int eye, int64_t turn)
{
    return &replay->settings.playlist.reels[eye].shots[turn % replay->frame_count];
}

static int64_t time_since_start(const Replay *replay, int64_t turn)
{
    return shot_at(replay, 0, turn)->time_ns - shot_at(replay, 0, 0)->time_ns +
           turn / replay->frame_count * replay->lap_ns;
}

static bool has_turn(const Replay *replay, int64_t turn)
{
    return replay->settings.loop || turn < replay->frame_count;
}

static bool is_overdue(const Replay *replay, int64_t turn)
{
    return replay->settings.paced && replay->started_ns && has_turn(replay, turn) &&
           time_since_start(replay, turn) <= clock_now_ns() - replay->started_ns;
}

static bool decode(const ReplaySettings *settings, ImageFile *file, const char *path, Error *err)
{
    const RawImage *first = &settings->formats[0];
    file->image = *first;
    const bool read = image_file_read(file, path, err); /* too large an image is still described */
    if (file->image.width != first->width || file->image.height != first->height)
        return error_input(err, "%s is %dx%d, but the first image is %dx%d", path,
                           file->image.width, file->image.height, first->width, first->height);
    if (!read || settings->bits == 16 || file->full_scale) return read;
    const int used = image_file_bits_used(file);
    if (used > settings->bits)
        return error_input(err, "%s has samples of more than %d bits: set `bits` to %d or more",
                           path, settings->bits, used);
    image_file_stretch(file, settings->bits);
    return true;
}

/* The slot with the next image to decode, or NULL if there is none for now. */
static Slot *find_work(Replay *replay)
{
    if (replay->slots_taken > replay->slots_freed) {
        Slot *newest = &replay->slots[(replay->slots_taken - 1) % replay->slot_count];
        if (newest->eyes_claimed < replay->settings.playlist.eyes) return newest;
    }
    if (replay->slots_taken - replay->slots_freed == replay->slot_count ||
        !has_turn(replay, replay->next_turn))
        return NULL;
    for (int i = 0; i < replay->frame_count && is_overdue(replay, replay->next_turn + 1); i++)
        replay->next_turn++;
    Slot *slot = &replay->slots[replay->slots_taken++ % replay->slot_count];
    slot->turn = replay->next_turn++;
    slot->eyes_claimed = slot->eyes_done = 0;
    return slot;
}

static void *run_decoder(void *argument)
{
    Replay *replay = argument;
    pthread_setname_np(pthread_self(), "decoder");
    pthread_mutex_lock(&replay->lock);
    while (!replay->closing) {
        Slot *slot = find_work(replay);
        if (!slot) {
            pthread_cond_wait(&replay->has_room, &replay->lock);
            continue;
        }
        const int eye = slot->eyes_claimed++;
        const Shot *shot = shot_at(replay, eye, slot->turn);
        Picture *picture = &slot->eyes[eye];
        pthread_mutex_unlock(&replay->lock);
        if (picture->held != shot)
            picture->held = decode(&replay->settings, &picture->file, shot->path, &picture->error)
                                ? shot
                                : NULL;
        pthread_mutex_lock(&replay->lock);
        if (++slot->eyes_done == replay->settings.playlist.eyes)
            pthread_cond_signal(&replay->has_frame);
    }
    pthread_mutex_unlock(&replay->lock);
    return NULL;
}

/* The slot that is `behind` the oldest, if it is decoded. */
static Slot *decoded_slot(Replay *replay, int behind)
{
    Slot *slot = &replay->slots[(replay->slots_freed + behind) % replay->slot_count];
    const bool taken = replay->slots_freed + behind < replay->slots_taken;
    return taken && slot->eyes_done == replay->settings.playlist.eyes ? slot : NULL;
}

static void free_oldest_slot(Replay *replay)
{
    replay->slots_freed++;
    for (int eye = 0; eye < replay->settings.playlist.eyes; eye++)
        pthread_cond_signal(&replay->has_room);
}

static const Slot *wait_for_slot(Replay *replay, int64_t deadline_ns)
{
    const struct timespec deadline = clock_timespec(deadline_ns);
    pthread_mutex_lock(&replay->lock);
    while (!decoded_slot(replay, 0) && pthread_cond_clockwait(&replay->has_frame, &replay->lock,
                                                              CLOCK_MONOTONIC, &deadline) == 0)
        continue;
    const Slot *slot = decoded_slot(replay, 0);
    for (const Slot *newer = NULL;
         slot && (newer = decoded_slot(replay, 1)) && is_overdue(replay, newer->turn); slot = newer)
        free_oldest_slot(replay);
    if (slot && !replay->started_ns) replay->started_ns = clock_now_ns();
    pthread_mutex_unlock(&replay->lock);
    return slot;
}

static CaptureStatus replay_next(Driver *driver, Capture *capture, Error *err)
{
    Replay *replay = (Replay *)driver;
    if (!has_turn(replay, replay->expected_turn)) return CAPTURE_END;
    const int64_t deadline_ns = clock_now_ns() + CAPTURE_PATIENCE_MS * NS_PER_MS;
    const Slot *slot = wait_for_slot(replay, deadline_ns);
    if (!slot) return CAPTURE_WAITING;
    const int64_t elapsed_ns = time_since_start(replay, slot->turn);
    if (replay->settings.paced) {
        const int64_t due_ns = replay->started_ns + elapsed_ns;
        clock_sleep_until(due_ns < deadline_ns ? due_ns : deadline_ns);
        if (due_ns > deadline_ns) return CAPTURE_WAITING;
    }
    *capture = (Capture){.image_count = replay->settings.playlist.eyes, .pinned = true};
    for (int eye = 0; eye < capture->image_count; eye++) {
        if (!slot->eyes[eye].held) {
            *err = slot->eyes[eye].error;
            return CAPTURE_FAILED;
        }
        capture->images[eye] = slot->eyes[eye].file.image;
    }
    capture->times = (CaptureTimes){.capture_ns = clock_now_ns(),
                                    .source_ns = shot_at(replay, 0, 0)->time_ns + elapsed_ns,
                                    .missed = (unsigned)(slot->turn - replay->expected_turn)};
    replay->expected_turn = slot->turn + 1;
    return CAPTURE_FRAME;
}

static void replay_release(Driver *driver)
{
    Replay *replay = (Replay *)driver;
    pthread_mutex_lock(&replay->lock);
    free_oldest_slot(replay);
    pthread_mutex_unlock(&replay->lock);
}

static void replay_close(Driver *driver)
{
    Replay *replay = (Replay *)driver;
    pthread_mutex_lock(&replay->lock);
    replay->closing = true;
    pthread_cond_broadcast(&replay->has_room);
    pthread_mutex_unlock(&replay->lock);
    for (int i = 0; i < replay->decoder_count; i++) pthread_join(replay->decoders[i], NULL);
    free(replay);
}

static int min_int(int64_t a, int64_t b) { return (int)(a < b ? a : b); }

static size_t picture_bytes(const RawImage *format) { return format->strides[0] * format->height; }

static int count_cores(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : MAX_DECODERS;
}

/* A slot for each frame being decoded, one that the GPU reads, and one that waits for it. */
static bool make_slots(Replay *replay, int decoders, PinnedMemory memory, Error *err)
{
    const ReplaySettings *settings = &replay->settings;
    const int eyes = settings->playlist.eyes;
    const size_t affordable = ring_budget / (eyes * picture_bytes(&settings->formats[0]));
    replay->slot_count = min_int(decoders / eyes + 2, affordable < 2 ? 2 : (int64_t)affordable);
    replay->slot_count = min_int(replay->slot_count, replay->frame_count);
    for (int i = 0; i < replay->slot_count * eyes; i++) {
        const size_t bytes = picture_bytes(&settings->formats[i % eyes]);
        void *pixels = memory.alloc(memory.owner, bytes, err);
        if (!pixels) return false;
        replay->slots[i / eyes].eyes[i % eyes].file = (ImageFile){
            .counts = settings->depth, .pixels = pixels, .capacity = bytes, .borrowed = true};
    }
    return true;
}

static bool start_decoders(Replay *replay, int count, Error *err)
{
    for (; replay->decoder_count < count; replay->decoder_count++) {
        errno = pthread_create(&replay->decoders[replay->decoder_count], NULL, run_decoder, replay);
        if (errno) return error_errno(err, "cannot start a thread to decode images");
    }
    return true;
}

Driver *replay_create(const ReplaySettings *settings, PinnedMemory memory, Error *err)
{
    Replay *replay = malloc(sizeof *replay);
    if (!replay) {
        error_runtime(err, "out of memory");
        return NULL;
    }
    const Playlist *playlist = &settings->playlist;
    *replay = (Replay){.driver = {replay_next, replay_release, replay_close},
                       .settings = *settings,
                       .frame_count = playlist->reels[0].count,
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .has_room = PTHREAD_COND_INITIALIZER,
                       .has_frame = PTHREAD_COND_INITIALIZER};
    const int64_t span_ns = time_since_start(replay, replay->frame_count - 1);
    replay->lap_ns = span_ns ? span_ns + span_ns / (replay->frame_count - 1) : playlist->period_ns;
    const int decoders = min_int(min_int(count_cores(), MAX_DECODERS),
                                 (int64_t)replay->frame_count * playlist->eyes);
    if (make_slots(replay, decoders, memory, err) && start_decoders(replay, decoders, err))
        return &replay->driver;
    replay_close(&replay->driver);
    return NULL;
}
