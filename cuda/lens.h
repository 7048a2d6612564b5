/* Where a camera's lens takes a ray, and back. The models and their coefficients are OpenCV's.
 *
 * A ray (x, y, z) meets the ideal image plane at (a, b) = (x, y) / z, with r^2 = a^2 + b^2.
 *   radial-tangential   a' = a (1 + k1 r^2 + k2 r^4 + k3 r^6) / (1 + k4 r^2 + k5 r^4 + k6 r^6)
 *                            + 2 p1 a b + p2 (r^2 + 2 a^2), and b' likewise (Brown and Conrady)
 *   equidistant         (a', b') has the ray's direction, and length t (1 + k1 t^2 + .. + k4 t^8),
 *                       t being its angle from the axis, up to 180 degrees (Kannala and Brandt)
 * The pixel is (fx a' + cx, fy b' + cy).
 *
 * A fitted polynomial turns back at some radius, and rays beyond it would land in the picture a
 * second time. A Lens knows that radius and refuses them.
 *
 * Only + - * / and square roots are used, so every processor gets the same bits.
 * The functions are for planning, on the host; kernels use the macros, in single precision. */
#pragma once

#include "base/compiler.h"

#include <saccade/types.h>
#include <stdbool.h>

EXTERN_C_BEGIN

/* The formulas above, for either precision. s is r^2, or t^2. */
#define LENS_RADIAL_GAIN(k, s)                                                                     \
    ((1 + (s) * ((k)[0] + (s) * ((k)[1] + (s) * (k)[4]))) /                                        \
     (1 + (s) * ((k)[5] + (s) * ((k)[6] + (s) * (k)[7]))))
#define LENS_FISHEYE_GAIN(k, s)                                                                    \
    (1 + (s) * ((k)[0] + (s) * ((k)[1] + (s) * ((k)[2] + (s) * (k)[3]))))
#define LENS_SHIFT_X(k, a, b, s) (2 * (k)[2] * (a) * (b) + (k)[3] * ((s) + 2 * (a) * (a)))
#define LENS_SHIFT_Y(k, a, b, s) (2 * (k)[3] * (a) * (b) + (k)[2] * ((s) + 2 * (b) * (b)))

typedef struct Lens {
    SaccadeLens model; /* an unknown one acts as a pinhole */
    double fx, fy, cx, cy;
    double k[8];  /* SaccadeCamera.distortion */
    double reach; /* the largest r, or for a fisheye the largest t, that the model holds for */
} Lens;

/* Searches for the reach, which takes some microseconds: keep the result. */
Lens lens_of(const SaccadeCamera *camera);

/* False for a ray beyond the lens's reach. The pixel may lie outside the image. */
bool lens_project(const Lens *lens, const double ray[3], double pixel[2]);

/* The ray has z = 1, except a fisheye's, which has length 1 as it may point sideways or backwards.
 * False for a pixel that no ray within reach lands on. */
bool lens_unproject(const Lens *lens, const double pixel[2], double ray[3]);

/* The angle between the z axis and a ray that is `sideways` (>= 0) from it, in [0, pi]. */
double lens_angle(double sideways, double z);
/* For angles of a few radians at most. */
void sine_cosine(double angle, double *sine, double *cosine);

EXTERN_C_END
