/* SIFT: Lowe, "Distinctive image features from scale-invariant keypoints", IJCV 2004, and the
 * RootSIFT of Arandjelovic and Zisserman, CVPR 2012. The CPU and the GPU give the same bytes.
 *
 *   scale_space.h   the Gaussian pyramid and its differences
 *   extremum.h      which extrema become candidates; features/selection.h chooses among them
 *   orientation.h   the angles of a chosen keypoint
 *   descriptor.h    its 128 bytes
 *
 * Keypoints and descriptors follow OpenCV's conventions: `size` is twice the scale, `response` is
 * the contrast for an image in [0, 1], and `level` is the octave. */
#pragma once

#include "cuda/features/extract.h"
#include "cuda/stream.h"

EXTERN_C_BEGIN

enum { SIFT_MAX_OCTAVES = 10, SIFT_MAX_LEVELS = 6, SIFT_MAX_ORIENTATIONS = 4 };
#define SIFT_MAX_SIGMA 3.2 /* so that a keypoint's scale fits 16 bits */

typedef struct SiftSettings {
    int width, height;
    int max_features;
    double spread;
    const Image *mask;         /* GREY8 on the host, 0 where no feature may lie; or NULL */
    int octaves;               /* at most; 0 for all that fit */
    int levels;                /* searched in each octave */
    double sigma;              /* of an octave's first level, in its own pixels; at least 1 */
    double contrast_threshold; /* on contrast * levels, for an image in [0, 1] */
    double edge_threshold;     /* the largest ratio of principal curvatures */
    bool upscale;              /* begin at twice the size */
    int orientations;          /* the most for one keypoint; 0 for upright */
    bool root;                 /* RootSIFT instead of the classic descriptor */
} SiftSettings;

/* The defaults, for the stage's key table as well. */
#define SIFT_DEFAULT_LEVELS 4
#define SIFT_DEFAULT_SIGMA 1.3
#define SIFT_DEFAULT_CONTRAST_THRESHOLD 0.006
#define SIFT_DEFAULT_EDGE_THRESHOLD 12
#define SIFT_DEFAULT_ORIENTATIONS 2

/* The settings that the `sift` stage starts from. */
SiftSettings sift_default_settings(int width, int height, int max_features);

/* Refuses a sigma and a number of levels that need a wider blur than the kernels have. */
bool sift_check(const SiftSettings *settings, Error *err);

typedef struct Sift Sift;

typedef struct SiftKernels {
    Sift *(*create)(Stream *stream, const SiftSettings *settings, Error *err);
    ExtractFn *run;
} SiftKernels;

EXTERN_C_END
