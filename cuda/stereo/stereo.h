/* Dense stereo: semi-global matching (Hirschmüller, 2008) over cells of 2x2 pixels, which tries
 * every disparity of the range at every cell. docs/stereo.md explains the method.
 *
 * A left pixel (x, y) of disparity d shows what the right image shows at (x - d, y). */
#pragma once

#include "cuda/stream.h"

EXTERN_C_BEGIN

enum {
    STEREO_MAX_PENALTY = 127, /* two paths then add up within a byte */
    STEREO_MAX_OFFSET = 1024, /* of min_disparity, either way */
};

typedef struct StereoSettings {
    int width, height;
    SaccadeFormat format; /* of both eyes: SACCADE_GREY8 or SACCADE_GREY16 */
    /* The search covers min_disparity .. min_disparity + disparities - 1. */
    int min_disparity, disparities;
    int step;         /* pixels from one cell to the next: 2, or 1 for a cell at every pixel */
    int p1, p2;       /* penalties for a change of one disparity, and of more; p1 <= p2 */
    int uniqueness;   /* per cent by which the best sum must lie below its rival's */
    int lr_tolerance; /* in pixels; -1 turns the left-right check off */
    bool subpixel;
    int min_confidence; /* 0 .. 255 */
    bool speckle_filter;
    float focal_baseline; /* fx * baseline; only the depth outputs need it */
    float max_depth;      /* in metres; 0 for no limit */
    /* Optional GREY8 host images, 0 where an eye holds no picture. Only create() reads them. */
    const Image *left_valid, *right_valid;
} StereoSettings;

/* Each is optional, and of the inputs' size. */
typedef struct StereoOutputs {
    Image depth;      /* SACCADE_DEPTH */
    Image depth_mm;   /* SACCADE_DEPTH16; 0 also where it is too far for 16 bits */
    Image disparity;  /* SACCADE_DISPARITY */
    Image confidence; /* SACCADE_CONFIDENCE */
} StereoOutputs;

typedef struct Stereo Stereo;

typedef struct StereoKernels {
    Stereo *(*create)(Stream *stream, const StereoSettings *settings, Error *err);
    bool (*run)(Stereo *stereo, const Image *left, const Image *right, const StereoOutputs *outputs,
                Error *err);
} StereoKernels;

/* The defaults, for the stage's key table as well. */
#define STEREO_DEFAULT_DISPARITIES 128
#define STEREO_DEFAULT_STEP 2
#define STEREO_DEFAULT_P1 28
#define STEREO_DEFAULT_P2 120
#define STEREO_DEFAULT_UNIQUENESS 1
#define STEREO_DEFAULT_LR_TOLERANCE 2
#define STEREO_DEFAULT_MIN_CONFIDENCE 80

StereoSettings stereo_defaults(int width, int height, SaccadeFormat format);

EXTERN_C_END
