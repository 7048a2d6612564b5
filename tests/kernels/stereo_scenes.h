/* Stereo pairs whose true disparity is known, and what the matcher makes of them. */
#pragma once

#include "cuda/stereo/stereo.h"
#include "support/rig.h"

typedef struct Box {
    int x, y, width, height;
} Box;

/* A flat thing that faces the cameras, covered in random blobs. */
typedef struct Surface {
    Box box; /* in the left image; zeroed for a backdrop that fills both */
    double disparity;
    double mean, contrast; /* in 8-bit greys, which are clipped */
    double grain;          /* the blobs' size in pixels */
    unsigned seed;
} Surface;

Surface backdrop(double disparity, double grain, unsigned seed);
Surface obstacle(Box box, double disparity, double grain, unsigned seed);

/* GREY8 host images, until a test changes them; and the defaults for their size. */
typedef struct Pair {
    Image eyes[2];
    StereoSettings settings;
} Pair;

/* Later surfaces hide earlier ones. Each pixel gets up to `noise` greys of its own, either way. */
Pair draw_pair(int width, int height, const Surface *surfaces, int count, double noise);
/* A wall whose pattern repeats along the rows, with faint flaws that do not. */
Pair draw_wallpaper(int width, int height, int period, double disparity);
void pair_free(Pair *pair);

StereoOutputs all_stereo_outputs(Rig *rig, int width, int height);
StereoOutputs enqueue_pair(Rig *rig, const Pair *pair);

/* All four outputs, on the host, from the GPU if there is one. */
typedef struct Answer {
    Rig rig;
    StereoOutputs images;
} Answer;

void match_pair(Answer *answer, const Pair *pair);
void answer_free(Answer *answer);

/* Per cent of a box's pixels. */
double share_within(const Answer *answer, Box box, double disparity, double tolerance);
double share_known(const Answer *answer, Box box);
/* The same for one look at a pair; the second is over the whole image. */
double share_of_pair(const Pair *pair, Box box, double disparity, double tolerance);
double share_answered(const Pair *pair);

#define assert_between(value, low, high)                                                           \
    do {                                                                                           \
        const double figure = (value);                                                             \
        if (!(figure >= (low) && figure <= (high)))                                                \
            test_fail("%s is %g, outside %g to %g", #value, figure, (double)(low),                 \
                      (double)(high));                                                             \
    } while (0)
