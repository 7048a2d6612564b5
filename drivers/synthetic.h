/* A stereo camera that circles a courtyard whose true depth and motion are known. A frame depends
 * only on its number, and has the same bytes on every processor.
 *
 * The world's x and z lie along the ground and y points down. One lap is SYNTHETIC_LAP frames, of
 * 3.5 cm and half a degree each. Nothing in view is nearer than a metre. */
#pragma once

#include "base/image.h"
#include "drivers/driver.h"

enum { SYNTHETIC_LAP = 720 };

typedef struct SyntheticRig {
    int width, height; /* of each eye */
    /* The right camera looks down by this many degrees, as after a knock: the calibration, which
     * says that the pair is rectified, does not know. */
    double tilt;
} SyntheticRig;

/* Host images of the rig's size. Those with NULL data are not drawn. */
typedef struct SyntheticFrame {
    Image left, right; /* SACCADE_GREY8 */
    Image color;       /* SACCADE_RGB8, of the left eye */
    Image depth;       /* SACCADE_DEPTH, at the centre of each left pixel; the sky is +Inf */
} SyntheticFrame;

/* A point p in the left camera's frame is rotation * p + translation in the world's. Row-major. */
typedef struct SyntheticPose {
    double rotation[9], translation[3];
} SyntheticPose;

typedef enum SyntheticEye { SYNTHETIC_LEFT, SYNTHETIC_RIGHT } SyntheticEye;

SaccadeCamera synthetic_camera(const SyntheticRig *rig, SyntheticEye eye);
SyntheticPose synthetic_pose(uint64_t frame);

typedef struct Synthetic Synthetic;

Synthetic *synthetic_create(const SyntheticRig *rig, Error *err);
void synthetic_render(Synthetic *self, uint64_t frame, const SyntheticFrame *images);
void synthetic_free(Synthetic *self);

typedef struct SyntheticSettings {
    SyntheticRig rig;
    double fps; /* 0 gives every frame as soon as it is asked for */
    int frames; /* 0 never ends */
    int loop;   /* if not 0, this many frames are drawn beforehand, and played back and forth */
    bool right, color, depth; /* what to draw besides the left eye */
} SyntheticSettings;

Driver *synthetic_driver(const SyntheticSettings *settings, PinnedMemory memory, Error *err);
/* All of the frame that the driver captured last. */
const SyntheticFrame *synthetic_captured(const Driver *driver);
