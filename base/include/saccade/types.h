/* The results, as kernels write them and readers find them in shared memory.
 *
 * Units and axes follow ROS: metres and radians; x right, y down, z forward. The centre of the
 * top-left pixel is (0, 0). No struct has hidden padding. */
#ifndef SACCADE_TYPES_H
#define SACCADE_TYPES_H

#include <stdint.h>

/* What a message holds. */
typedef enum SaccadeFormat {
    SACCADE_NONE = 0,
    /* Images: rows of pixels. */
    SACCADE_GREY8,      /* uint8 */
    SACCADE_GREY16,     /* uint16; white is 65535 */
    SACCADE_RGB8,       /* 3 x uint8 */
    SACCADE_DISPARITY,  /* float, pixels; NaN is unknown */
    SACCADE_DEPTH,      /* float, metres along z; NaN is unknown, +Inf a sure match beyond range */
    SACCADE_DEPTH16,    /* uint16, in SaccadeLayout.depth_unit; 0 is unknown */
    SACCADE_CONFIDENCE, /* uint8; 0 is unknown, 255 is surest */
    SACCADE_POINTS,     /* SaccadePoint */
    /* Lists: a header, then `capacity` entries of which the first `count` hold results. */
    SACCADE_ORB,     /* SaccadeFeatures, keypoints, then descriptors of 32 bytes */
    SACCADE_SIFT,    /* SaccadeFeatures, keypoints, then descriptors of 128 bytes */
    SACCADE_MATCHES, /* SaccadeMatches, then SaccadeMatch entries */
    SACCADE_STATUS,  /* see saccade/status.h */
} SaccadeFormat;

typedef enum SaccadeLens {
    SACCADE_LENS_UNKNOWN = 0,       /* not calibrated: only the size is known */
    SACCADE_LENS_PINHOLE,           /* no distortion */
    SACCADE_LENS_RADIAL_TANGENTIAL, /* k1 k2 p1 p2 k3 k4 k5 k6, as in OpenCV; unused ones are 0 */
    SACCADE_LENS_EQUIDISTANT,       /* k1 k2 k3 k4: a fisheye */
} SaccadeLens;

typedef struct SaccadeCamera {
    uint32_t width, height;
    uint32_t lens;      /* SaccadeLens */
    uint32_t rectified; /* 1 for an eye of a pair whose rows correspond */
    double fx, fy, cx, cy;
    double distortion[8];
    /* The camera's pose: a point p in its frame is rotation * p + translation in the frame of the
     * rig's first camera as that is mounted, before any rectification. Row-major. */
    double rotation[9], translation[3];
    double baseline; /* of a rectified pair, whose eyes share fx and cx: z = fx * baseline / d */
} SaccadeCamera;

/* What stays the same for every message of a topic. */
typedef struct SaccadeLayout {
    uint32_t format;      /* SaccadeFormat */
    uint32_t capacity;    /* of a list */
    double depth_unit;    /* metres per count of SACCADE_DEPTH16 */
    SaccadeCamera camera; /* its size is the image's; for a list, that of the image it came from */
} SaccadeLayout;

/* What says which frame a message belongs to. */
typedef struct SaccadeStamp {
    uint64_t frame;     /* counted by the source from 0, dropped frames included */
    int64_t capture_ns; /* CLOCK_MONOTONIC; for a replay, when the frame entered the pipeline */
    int64_t source_ns;  /* the recorded time of a replayed frame; otherwise capture_ns */
    /* The other frame that went in: the one before for tracks, or a second camera's. */
    uint64_t other_frame;
    int64_t skew_ns; /* the second camera's time minus the first's; 0 with one camera */
} SaccadeStamp;

typedef struct SaccadePoint {
    float x, y, z;      /* NaN where depth is unknown */
    uint8_t r, g, b, a; /* a is 255 where the colour is known, else 0 */
} SaccadePoint;

enum { SACCADE_ORB_BYTES = 32, SACCADE_SIFT_BYTES = 128 };

typedef struct SaccadeKeypoint {
    float x, y;     /* in the full-size image */
    float size;     /* diameter of the described patch, as in OpenCV */
    float angle;    /* from +x towards +y, in [0, 2 pi) */
    float response; /* larger is stronger */
    uint32_t level; /* of the pyramid, 0 being the finest */
    uint32_t reserved[2];
} SaccadeKeypoint;

typedef struct SaccadeFeatures {
    uint32_t count;
    uint32_t reserved[7];
} SaccadeFeatures;

typedef enum SaccadeModel {
    SACCADE_MODEL_NONE = 0,    /* not asked for, or none was found */
    SACCADE_MODEL_HOMOGRAPHY,  /* p2 ~ model * p1 */
    SACCADE_MODEL_FUNDAMENTAL, /* p2' * model * p1 = 0 */
} SaccadeModel;

/* Side 1 is the previous frame, the left eye, the first input or the reference image. */
typedef struct SaccadeMatch {
    uint32_t index1, index2; /* into each side's features */
    float x1, y1, x2, y2;
    float distance;  /* between the descriptors: bits for ORB, Euclidean for SIFT */
    uint32_t inlier; /* 1 if it agrees with the model */
    uint64_t track;  /* against the previous frame: lasts as long as the point is followed */
    uint32_t age;    /* frames that the track has been matched for */
    float point[3];  /* left against right: in the left eye's frame, z +Inf if too far; else NaN */
} SaccadeMatch;

typedef struct SaccadeMatches {
    uint32_t count;
    uint32_t inliers;
    uint32_t model_kind; /* SaccadeModel */
    /* Left against right: the median |y2 - y1|, in pixels, of matches found anywhere in the images.
     * NaN otherwise, or with too few of those. */
    float vertical_offset;
    double model[9]; /* row-major */
    float max_error; /* of an inlier, in pixels */
    uint32_t reserved;
} SaccadeMatches;

#endif
