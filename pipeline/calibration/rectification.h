/* The pinhole cameras that undistorted and rectified images are seen through. They depend on
 * nothing but the raw cameras and the View, and have the same bits on every processor. */
#pragma once

#include "pipeline/config/key.h"

#include <saccade/types.h>

/* What the user may choose. Zero leaves the choice to us: the input's size, and the widest view,
 * up to 110 degrees, in which every pixel holds a picture. */
typedef struct View {
    Size size;
    double field_of_view; /* degrees across the width, below 180 */
} View;

/* With a zero View, a camera without distortion and a pair that is already rectified come back as
 * they are, so that memcmp tells whether there is anything to do. */
bool undistort_camera(const SaccadeCamera *raw, const View *view, SaccadeCamera *ideal, Error *err);
/* Left, then right. Starts with check_stereo_pair. */
bool rectify_cameras(const SaccadeCamera raw[2], const View *view, SaccadeCamera ideal[2],
                     Error *err);

/* One is above the other. Rectifying turns their images a quarter round, and either may be first.
 */
bool is_stacked_pair(const SaccadeCamera pair[2]);
/* Refuses cameras that are swapped, at one place, or one behind the other. */
bool check_stereo_pair(const SaccadeCamera pair[2], Error *err);
/* Sets `rectified` and `baseline` if the rows of the two correspond as they are. */
void recognise_rectified_pair(SaccadeCamera pair[2]);
