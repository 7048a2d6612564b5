#include "cli/record/backlog.h"

#include "base/arena.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MAX_WRITERS = 6, MIN_SLOTS = 4, MAX_SLOTS = 64, WRITER_NICENESS = 10 };
static const size_t memory_budget = 128 << 20; /* a second of 720p pairs at 60 Hz */

typedef struct Slot {
    Image images[2];
    int64_t time_ns;
} Slot;

struct Backlog {
    Recording *recording;
    Compression compression;
    Arena arena;
    Slot slots[MAX_SLOTS];
    int slot_count, writer_count;
    pthread_t writers[MAX_WRITERS];
    int64_t last_ns;

    pthread_mutex_t lock; /* guards the rest, and is never held while writing */
    pthread_cond_t has_work, has_retired;
    int64_t added, claimed, retired; /* counts of frames, each behind the one before */
    bool closing;
    Error failure;
};

static bool should_compress(const Backlog *backlog)
{
    if (backlog->compression != COMPRESSION_AUTO) return backlog->compression == COMPRESSION_ALWAYS;
    return backlog->added - backlog->claimed <= backlog->slot_count / 4;
}

/* Called and left with the lock held. A frame is listed only after all before it. */
static void write_next(Backlog *backlog)
{
    const int64_t turn = backlog->claimed++;
    const Slot *slot = &backlog->slots[turn % backlog->slot_count];
    const bool compress = should_compress(backlog);
    bool sound = !backlog->failure.kind;
    Error err = {0};
    pthread_mutex_unlock(&backlog->lock);
    sound = sound &&
            recording_write_images(backlog->recording, slot->time_ns, slot->images, compress, &err);

    pthread_mutex_lock(&backlog->lock);
    while (backlog->retired < turn) pthread_cond_wait(&backlog->has_retired, &backlog->lock);
    sound = sound && !backlog->failure.kind;
    pthread_mutex_unlock(&backlog->lock);
    sound = sound && recording_list_frame(backlog->recording, slot->time_ns, &err);
    if (!sound) recording_remove_images(backlog->recording, slot->time_ns);

    pthread_mutex_lock(&backlog->lock);
    if (!sound && !backlog->failure.kind) backlog->failure = err;
    backlog->retired++;
    pthread_cond_broadcast(&backlog->has_retired);
}

static void *run_writer(void *argument)
{
    Backlog *backlog = argument;
    /* On Linux this is the thread's alone. It is refused only if the thread is nicer already. */
    setpriority(PRIO_PROCESS, gettid(), WRITER_NICENESS);
    pthread_mutex_lock(&backlog->lock);
    while (backlog->claimed < backlog->added || !backlog->closing)
        if (backlog->claimed < backlog->added)
            write_next(backlog);
        else
            pthread_cond_wait(&backlog->has_work, &backlog->lock);
    pthread_mutex_unlock(&backlog->lock);
    return NULL;
}

bool backlog_add(Backlog *backlog, const SaccadeFrame *frame)
{
    pthread_mutex_lock(&backlog->lock);
    while (backlog->added - backlog->retired == backlog->slot_count)
        pthread_cond_wait(&backlog->has_retired, &backlog->lock);
    const bool sound = !backlog->failure.kind;
    pthread_mutex_unlock(&backlog->lock);
    if (!sound) return false;

    Slot *slot = &backlog->slots[backlog->added % backlog->slot_count];
    /* The time is the file's name, so it must rise even if a camera's clock repeats itself. */
    const int64_t time_ns = frame->messages[0].stamp.source_ns;
    slot->time_ns = backlog->last_ns = time_ns > backlog->last_ns ? time_ns : backlog->last_ns + 1;
    for (int eye = 0; eye < backlog->recording->eyes; eye++) {
        const Image *image = &slot->images[eye];
        const char *from = frame->messages[eye].data;
        const size_t row_bytes = image_row_bytes(image);
        for (int y = 0; y < image->height; y++, from += row_bytes)
            memcpy(IMAGE_ROW(char, *image, y), from, row_bytes);
    }
    pthread_mutex_lock(&backlog->lock);
    backlog->added++;
    pthread_cond_signal(&backlog->has_work);
    pthread_mutex_unlock(&backlog->lock);
    return true;
}

bool backlog_finish(Backlog *backlog, Error *err)
{
    pthread_mutex_lock(&backlog->lock);
    backlog->closing = true;
    pthread_cond_broadcast(&backlog->has_work);
    pthread_mutex_unlock(&backlog->lock);
    for (int i = 0; i < backlog->writer_count; i++) pthread_join(backlog->writers[i], NULL);
    const bool sound = !backlog->failure.kind;
    if (!sound) error_runtime(err, "%s", backlog->failure.text);
    arena_free(&backlog->arena);
    free(backlog);
    return sound;
}

static bool make_slots(Backlog *backlog, Error *err)
{
    const Recording *recording = backlog->recording;
    for (size_t bytes = 0; backlog->slot_count < MIN_SLOTS ||
                           (backlog->slot_count < MAX_SLOTS && bytes < memory_budget);
         backlog->slot_count++)
        for (int eye = 0; eye < recording->eyes; eye++) {
            const SaccadeLayout *layout = &recording->layouts[eye];
            Image *image = &backlog->slots[backlog->slot_count].images[eye];
            if (!arena_alloc_image(&backlog->arena, image, (int)layout->camera.width,
                                   (int)layout->camera.height, layout->format, err))
                return false;
            bytes += image_bytes(image);
        }
    return true;
}

static bool start_writers(Backlog *backlog, Error *err)
{
    const long cores = sysconf(_SC_NPROCESSORS_ONLN);
    const long wanted = cores < 1 ? 1 : cores < MAX_WRITERS ? cores : MAX_WRITERS;
    for (; backlog->writer_count < wanted; backlog->writer_count++) {
        errno = pthread_create(&backlog->writers[backlog->writer_count], NULL, run_writer, backlog);
        if (errno) return error_errno(err, "cannot start a thread to write images");
    }
    return true;
}

Backlog *backlog_create(Recording *recording, Compression compression, Error *err)
{
    Backlog *backlog = malloc(sizeof *backlog);
    if (!backlog) {
        error_runtime(err, "out of memory");
        return NULL;
    }
    *backlog = (Backlog){.recording = recording,
                         .compression = compression,
                         .last_ns = -1,
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .has_work = PTHREAD_COND_INITIALIZER,
                         .has_retired = PTHREAD_COND_INITIALIZER};
    if (make_slots(backlog, err) && start_writers(backlog, err)) return backlog;
    backlog_finish(backlog, err);
    return NULL;
}
