/* What every source type shares: it takes a Capture from its Driver, brings it to the device, and
 * converts it into the ports that are in use.
 *
 * A type's struct starts with a Source. Its plan() ends in source_plan(); its open() calls
 * source_open() and then sets `driver`; SOURCE_STAGE fills in the rest of its StageType. */
#pragma once

#include "cuda/convert/convert.h"
#include "pipeline/stage.h"

enum { SOURCE_LEFT, SOURCE_RIGHT, SOURCE_COLOR, SOURCE_DEPTH, SOURCE_PORTS };

/* What is known of the frames before any camera is opened. Their encoding may come later. */
typedef struct SourceFrames {
    Size size;       /* of each RawImage of a Capture */
    bool two_images; /* each eye comes on its own */
    bool eye_pairs;  /* each pixel holds both eyes: Y8I, Y12I */
    bool depth;      /* Z16. Any source's grey frames are depth too if `depth_unit` is written. */
    /* These only save pinned memory. */
    bool always_pinned;
    int pixel_bytes; /* that a pixel takes at most, all planes together; 0 if unknown */
} SourceFrames;

typedef struct Source {
    /* The values of source_keys. */
    EyeLayout layout;
    enum { GREY_8_BITS, GREY_16_BITS } grey_bits;
    double depth_unit;

    Driver *driver; /* source_close() closes it */
    SourceFrames frames;
    Capture capture;
    Stream *stream;
    Convert *converts[2]; /* one for each image of a Capture */
} Source;

extern const Key source_keys[];

/* For a type that replays files: the key `pace`, for a member of that name. */
typedef enum SourcePace { PACE_FASTEST, PACE_RECORDED } SourcePace;
extern const char *const source_pace_names[];
#define SOURCE_PACE_KEY(settings)                                                                  \
    KEY(settings, pace, KEY_CHOICE, "fastest",                                                     \
        "Of files: wait for the pipeline and drop nothing, or keep time as a camera does",         \
        .choices = source_pace_names)

/* Describes the ports, with uncalibrated cameras; a type that knows better then fills those in. */
bool source_plan(Source *source, StageSetup *setup, const SourceFrames *frames, Error *err);
bool source_open(Source *source, StageSetup *setup, Stream *stream, Error *err);
/* For a driver that can capture straight into memory that the GPU reads. */
PinnedMemory source_pinned_memory(Stream *stream);

CaptureStatus source_capture(void *self, CaptureTimes *times, Error *err);
bool source_process(void *self, Work *work, Error *err);
void source_release(void *self);
void source_close(void *self);

#define SOURCE_OUTPUTS                                                                             \
    {                                                                                              \
        {"left", "The left eye, or the only one, in grey"}, {"right", "The right eye, in grey"},   \
            {"color", "The left eye, or the only one, in RGB"},                                    \
        {                                                                                          \
            "depth", "A depth camera's depth"                                                      \
        }                                                                                          \
    }

#define SOURCE_STAGE                                                                               \
    .shared_keys = source_keys, .outputs = SOURCE_OUTPUTS, .capture = source_capture,              \
    .process = source_process, .release = source_release, .close = source_close
