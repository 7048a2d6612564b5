/* Reads a running pipeline's results from shared memory, with no copy.
 *
 *     SaccadeReader *reader;
 *     int result = saccade_open(&reader, "demo/stereo.depth,tracks", 0);
 *     while (result == 0 || saccade_may_retry(result)) {
 *         const SaccadeFrame *frame;
 *         result = saccade_read(reader, &frame, SACCADE_FOREVER);
 *         if (result < 0) continue;
 *         const float *depth = saccade_depth(&frame->messages[0]);
 *         SaccadeMatchList tracks = saccade_matches(&frame->messages[1]);
 *         ...
 *         saccade_release(frame);
 *     }
 *     fprintf(stderr, "%s\n", saccade_error());
 *     saccade_close(reader);
 *
 * The reader waits for the pipeline to appear and follows it through restarts. Each read gives the
 * newest frame, so a slow reader skips some and delays nobody; only a replay waits for its readers.
 *
 * A call that fails returns a negative errno. One thread at a time may use a reader, and any thread
 * may use and release its frames. Neither may be used in a child after fork(). */
#ifndef SACCADE_READER_H
#define SACCADE_READER_H

#include <saccade/status.h>
#include <saccade/types.h>
#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct SaccadeReader SaccadeReader;

typedef struct SaccadeMessage {
    const char *topic;           /* as the pipeline spells it */
    const SaccadeLayout *layout; /* the format, size and camera; a restart may change them */
    const void *data;            /* read-only; an image's rows have no padding */
    size_t bytes;
    SaccadeStamp stamp;
    int64_t publish_ns; /* CLOCK_MONOTONIC */
} SaccadeMessage;

/* The messages of one camera frame. Nothing that it points to changes until saccade_release, even
 * if the pipeline dies or the reader is closed. */
typedef struct SaccadeFrame {
    const SaccadeMessage *messages; /* in the order of the address */
    size_t count;
    uint64_t skipped; /* published since this reader's previous frame, and not read */
} SaccadeFrame;

enum { SACCADE_FOREVER = -1 };
/* A flag for saccade_open: take the newest frame of a replay too, and never hold it back. */
enum { SACCADE_NEWEST = 1 };

/* `address` is "PIPELINE/TOPIC", or "PIPELINE/TOPIC,TOPIC,..." for up to 16 topics of the same
 * frames, in any letter case. Does not wait. On failure *opened is NULL. */
int saccade_open(SaccadeReader **opened, const char *address, unsigned flags);
/* Accepts NULL. */
void saccade_close(SaccadeReader *reader);

/* Returns 0 and a frame to release, or sets *frame to NULL. A timeout of 0 never waits.
 *
 * After these, just read again; saccade_may_retry is true for them:
 *   -ETIMEDOUT   no frame came in time, or the pipeline is not running yet
 *   -EINTR       a signal handler ran
 *   -ENOLINK     the pipeline lost its camera, and is reopening it
 *   -ECONNRESET  the pipeline stopped or died; frames resume when it is back
 * These need a decision, though the reader stays usable:
 *   -ENODATA     these topics' input ended, and its last frame has been read; told once
 *   -ENOBUFS     this reader holds all the frames it may (2 by default): release one
 *   -ENOENT      no such topic; the message lists those there are
 *   -EINVAL      the topics come from different cameras
 *   -EUSERS      a topic has all the readers it may
 *   -EACCES      this user may not read the pipeline
 *   -EPROTO      the pipeline speaks another version of the protocol */
int saccade_read(SaccadeReader *reader, const SaccadeFrame **frame, int timeout_ms);
/* Accepts NULL. */
void saccade_release(const SaccadeFrame *frame);

bool saccade_may_retry(int result);
/* Why this thread's last failed call failed, in words for the user. */
const char *saccade_error(void);

/* A descriptor for poll, select or epoll. When it is readable, call saccade_read with a timeout of
 * 0, which may still find nothing. It belongs to the reader and lasts through restarts. */
int saccade_descriptor(SaccadeReader *reader);

/* Typed views of a message. Each is NULL or empty if the message has another format. */

/* Metres, at [y * layout->camera.width + x]. NaN is unknown and +Inf is beyond range. */
const float *saccade_depth(const SaccadeMessage *message);

typedef struct SaccadeImage {
    const void *pixels; /* of the type that the format names */
    size_t width, height, pixel_bytes;
} SaccadeImage;
SaccadeImage saccade_image(const SaccadeMessage *message);

typedef struct SaccadeFeatureList {
    const SaccadeKeypoint *keypoints;
    const uint8_t *descriptors; /* [count][descriptor_bytes] */
    size_t count, descriptor_bytes;
} SaccadeFeatureList;
SaccadeFeatureList saccade_features(const SaccadeMessage *message);

typedef struct SaccadeMatchList {
    const SaccadeMatches *header;
    const SaccadeMatch *matches;
    size_t count;
} SaccadeMatchList;
SaccadeMatchList saccade_matches(const SaccadeMessage *message);

typedef struct SaccadeStageList {
    const SaccadeStatus *header;
    const SaccadeStage *stages;
    size_t count;
} SaccadeStageList;
SaccadeStageList saccade_stages(const SaccadeMessage *message);

/* What there is to read. Both calls fill up to `capacity` entries and return how many they did. */

enum { SACCADE_NAME_BYTES = 64, SACCADE_MAX_TOPICS = 65 };

typedef struct SaccadeName {
    char text[SACCADE_NAME_BYTES];
} SaccadeName;
/* The running pipelines that this user can see, in alphabetical order. */
int saccade_list_pipelines(SaccadeName *names, int capacity);

typedef struct SaccadeTopic {
    char name[SACCADE_NAME_BYTES];
    SaccadeLayout layout;
    int32_t source; /* topics with the same number can be read together */
    uint32_t readers;
} SaccadeTopic;
/* Fails with -ECONNREFUSED if the pipeline is not running. */
int saccade_list_topics(const char *pipeline, SaccadeTopic *topics, int capacity, int timeout_ms);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
