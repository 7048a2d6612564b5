#include "cuda/lens.h"

#include <math.h>
#include <string.h>

/* Nearly 89 degrees. No lens that a radial-tangential model fits sees further. */
static const double widest_radius = 50;

double lens_angle(double sideways, double z)
{
    if (sideways == 0) return z < 0 ? M_PI : 0;
    /* tan(t / 2) = sideways / (length + |z|); halved twice more, the series is soon exact. */
    double tangent = sideways / (sqrt(sideways * sideways + z * z) + fabs(z));
    for (int i = 0; i < 2; i++) tangent /= 1 + sqrt(1 + tangent * tangent);
    static const double terms[] = {1.0 / 17, 1.0 / 15, 1.0 / 13, 1.0 / 11, 1.0 / 9,
                                   1.0 / 7,  1.0 / 5,  1.0 / 3,  1};
    double series = 0;
    for (int i = 0; i < COUNT_OF(terms); i++) series = terms[i] - tangent * tangent * series;
    const double angle = 8 * tangent * series;
    return z < 0 ? M_PI - angle : angle;
}

/* Taylor's series; at 2 pi its 48th term is below 1e-22. */
void sine_cosine(double angle, double *sine, double *cosine)
{
    double term = 1;
    *sine = *cosine = 0;
    for (int n = 0; n < 48; n += 2) {
        *cosine += term;
        term *= angle / (n + 1);
        *sine += term;
        term *= -angle / (n + 2);
    }
}

/* By how much the lens scales a radius (a fisheye: an angle) whose square is s. */
static double radial_gain(const Lens *lens, double s)
{
    return lens->model == SACCADE_LENS_EQUIDISTANT ? LENS_FISHEYE_GAIN(lens->k, s)
                                                   : LENS_RADIAL_GAIN(lens->k, s);
}

static double bent(const Lens *lens, double radius)
{
    return radius * radial_gain(lens, radius * radius);
}

/* Walks outwards until the bent radius stops growing. The steps are long on purpose: a rational
 * fit often has a pole and a zero that all but cancel, and the lens is good on both sides. */
static double find_reach(const Lens *lens)
{
    const double limit = lens->model == SACCADE_LENS_EQUIDISTANT ? M_PI : widest_radius;
    double radius = 0;
    while (radius < limit) {
        const double step = (1 + radius * radius) / 64; /* about a degree */
        const double here = bent(lens, radius);
        if (!(bent(lens, radius + step) > here) && !(bent(lens, radius + 2 * step) > here)) {
            double peak = fmax(radius - step, 0);
            for (int i = 0; i < 128 && bent(lens, peak + step / 64) > bent(lens, peak); i++)
                peak += step / 64;
            return fmin(peak, limit);
        }
        radius += step;
    }
    return limit;
}

Lens lens_of(const SaccadeCamera *camera)
{
    Lens lens = {camera->lens, camera->fx, camera->fy, camera->cx, camera->cy, {0}, INFINITY};
    bool distorts = lens.model == SACCADE_LENS_EQUIDISTANT;
    for (int i = 0; i < COUNT_OF(lens.k); i++)
        distorts |= lens.model == SACCADE_LENS_RADIAL_TANGENTIAL && camera->distortion[i] != 0;
    if (!distorts) {
        lens.model = SACCADE_LENS_PINHOLE;
        return lens;
    }
    memcpy(lens.k, camera->distortion, sizeof lens.k);
    lens.reach = find_reach(&lens);
    return lens;
}

static void tangential_shift(const Lens *lens, double a, double b, double shift[2])
{
    const double s = a * a + b * b;
    shift[0] = LENS_SHIFT_X(lens->k, a, b, s);
    shift[1] = LENS_SHIFT_Y(lens->k, a, b, s);
}

bool lens_project(const Lens *lens, const double ray[3], double pixel[2])
{
    double gain = 0;
    double shift[2] = {0, 0};
    if (lens->model == SACCADE_LENS_EQUIDISTANT) {
        const double sideways = sqrt(ray[0] * ray[0] + ray[1] * ray[1]);
        const double angle = lens_angle(sideways, ray[2]);
        if (!(angle < lens->reach)) return false;
        if (sideways > 0) gain = bent(lens, angle) / sideways;
    } else {
        if (!(ray[2] > 0)) return false;
        gain = 1 / ray[2];
        if (lens->model == SACCADE_LENS_RADIAL_TANGENTIAL) {
            const double a = ray[0] * gain;
            const double b = ray[1] * gain;
            if (!(a * a + b * b < lens->reach * lens->reach)) return false;
            tangential_shift(lens, a, b, shift);
            gain *= radial_gain(lens, a * a + b * b);
        }
    }
    pixel[0] = lens->fx * (ray[0] * gain + shift[0]) + lens->cx;
    pixel[1] = lens->fy * (ray[1] * gain + shift[1]) + lens->cy;
    return isfinite(pixel[0]) && isfinite(pixel[1]);
}

/* The radius within reach that bends to `target`, or else the reach: the secant method from
 * `guess`, kept inside a bracket that is halved whenever a step would leave it. */
static double unbent(const Lens *lens, double target, double guess)
{
    double low = 0;
    double high = lens->reach;
    double radius = guess < high ? guess : high / 2;
    double previous = 0;
    double previous_miss = -target;
    for (int i = 0; i < 100 && high - low > 1e-13; i++) {
        const double miss = bent(lens, radius) - target;
        if (fabs(miss) < 1e-12) break;
        *(miss > 0 ? &high : &low) = radius;
        const double next = radius - miss * (radius - previous) / (miss - previous_miss);
        previous = radius;
        previous_miss = miss;
        radius = next > low && next < high ? next : (low + high) / 2;
    }
    return radius;
}

static const double close_enough = 1e-9; /* on the ideal plane: a millionth of a pixel */

static bool unproject_fisheye(const Lens *lens, double a, double b, double ray[3])
{
    const double target = sqrt(a * a + b * b);
    const double angle = unbent(lens, target, target);
    double sine = 0;
    sine_cosine(angle, &sine, &ray[2]);
    ray[0] = target > 0 ? a * sine / target : 0;
    ray[1] = target > 0 ? b * sine / target : 0;
    return fabs(bent(lens, angle) - target) < close_enough;
}

/* The tangential shift is small: take it off, undo the radial part, and repeat until it settles. */
static bool unproject_radial(const Lens *lens, double a, double b, double ray[3])
{
    double shift[2] = {0, 0};
    double radius = sqrt(a * a + b * b);
    for (int i = 0; i < 50; i++) {
        const double x = a - shift[0];
        const double y = b - shift[1];
        const double target = sqrt(x * x + y * y);
        radius = unbent(lens, target, radius);
        ray[0] = target > 0 ? x * radius / target : 0;
        ray[1] = target > 0 ? y * radius / target : 0;
        tangential_shift(lens, ray[0], ray[1], shift);
        if (fabs(a - shift[0] - x) + fabs(b - shift[1] - y) < close_enough)
            return fabs(bent(lens, radius) - target) < close_enough;
    }
    return false;
}

bool lens_unproject(const Lens *lens, const double pixel[2], double ray[3])
{
    const double a = (pixel[0] - lens->cx) / lens->fx;
    const double b = (pixel[1] - lens->cy) / lens->fy;
    ray[0] = a;
    ray[1] = b;
    ray[2] = 1;
    if (!isfinite(a) || !isfinite(b)) return false;
    if (lens->model == SACCADE_LENS_EQUIDISTANT) return unproject_fisheye(lens, a, b, ray);
    return lens->model == SACCADE_LENS_PINHOLE || unproject_radial(lens, a, b, ray);
}
