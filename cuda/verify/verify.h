/* Geometric verification: finds the homography or fundamental matrix that most matches agree with,
 * and marks its inliers. ransac.h describes the method. */
#pragma once

#include "base/payload.h"
#include "cuda/stream.h"

EXTERN_C_BEGIN

typedef struct VerifySettings {
    /* What to look for. A plane, or a camera that only turns, fits many fundamental matrices:
     * the result is then the homography, with twice the error allowed. Matches that agree only by
     * chance give no model. */
    SaccadeModel model;
    float max_error; /* pixels from where the homography says, or from the epipolar line */
    int max_samples;
    uint32_t seed;
} VerifySettings;

typedef struct Verify Verify;

typedef struct VerifyKernels {
    Verify *(*create)(Stream *stream, const VerifySettings *settings, Error *err);
    /* Fills in, where they are zero, the model, its kind, the count of inliers, and each match's
     * flag. */
    bool (*run)(Verify *verify, const Matches *matches, Error *err);
    /* The same for other matches of the same two images, refining the model that run() found. */
    bool (*refit)(Verify *verify, const Matches *matches, Error *err);
} VerifyKernels;

EXTERN_C_END
