/* Both eyes turn to one frame: x along the baseline, and z as near as that allows to the mean of
 * their optical axes (Fusiello, Trucco and Verri, 2000, who keep the left camera's). They share one
 * pinhole with square pixels, so disparity is 0 at infinity.
 *
 * The view is centred on the middle of the raw images, and widened until its edge leaves one. */
#include "pipeline/calibration/rectification.h"

#include "cuda/lens.h"
#include "pipeline/calibration/pose.h"

#include <math.h>
#include <string.h>

enum { EDGE_SAMPLES = 64, BISECTIONS = 30 };

/* Beyond this a pinhole spends most of its pixels on smeared edges. */
static const double widest_degrees = 110;
/* A view narrower than this part of the raw one is of no use. */
static const double least_overlap = 0.25;

typedef struct Eye {
    Lens lens;
    Pose from_ideal;
    double right, bottom; /* the last pixel */
} Eye;

/* A rectangle on the plane z = 1 of the ideal cameras. */
typedef struct Window {
    double x, y, half_width, aspect;
} Window;

static bool sees(const Eye *eye, double x, double y)
{
    double ray[3] = {x, y, 1}, pixel[2];
    pose_rotate(&eye->from_ideal, ray, ray);
    return lens_project(&eye->lens, ray, pixel) && pixel[0] >= 0 && pixel[0] <= eye->right &&
           pixel[1] >= 0 && pixel[1] <= eye->bottom;
}

static bool all_see(const Eye *eyes, int count, Window window)
{
    const double half_width = window.half_width, half_height = half_width * window.aspect;
    for (const Eye *eye = eyes; eye < eyes + count; eye++)
        for (int i = 0; i <= EDGE_SAMPLES; i++) {
            const double along = 2.0 * i / EDGE_SAMPLES - 1;
            for (int side = -1; side <= 1; side += 2)
                if (!sees(eye, window.x + along * half_width, window.y + side * half_height) ||
                    !sees(eye, window.x + side * half_width, window.y + along * half_height))
                    return false;
        }
    return true;
}

static double half_width_at(double degrees)
{
    double sine = 0, cosine = 0;
    sine_cosine(degrees * (M_PI / 360), &sine, &cosine);
    return sine / cosine;
}

static double widest_half_width(const Eye *eyes, int count, Window window)
{
    double fits = 0, too_wide = half_width_at(widest_degrees) / fmax(1, window.aspect);
    for (int i = 0; i < BISECTIONS; i++) {
        window.half_width = (fits + too_wide) / 2;
        *(all_see(eyes, count, window) ? &fits : &too_wide) = window.half_width;
    }
    return fits;
}

static bool centre_window(const Eye *eyes, int count, Window *window)
{
    for (const Eye *eye = eyes; eye < eyes + count; eye++) {
        const double middle[2] = {eye->right / 2, eye->bottom / 2};
        const Pose to_ideal = pose_inverse(eye->from_ideal);
        double ray[3];
        if (!lens_unproject(&eye->lens, middle, ray)) return false;
        pose_rotate(&to_ideal, ray, ray);
        if (!(ray[2] > 0)) return false;
        window->x += ray[0] / ray[2] / count;
        window->y += ray[1] / ray[2] / count;
    }
    return true;
}

/* Gives the ideal cameras, whose poses are set, their size and their pinhole. */
static bool choose_pinhole(const SaccadeCamera *raw, int count, const View *view,
                           SaccadeCamera *ideal, Error *err)
{
    Size size = {(int)raw->width, (int)raw->height};
    if (count == 2 && is_stacked_pair(raw)) size = (Size){size.height, size.width};
    if (view->size.width) size = view->size;
    Eye eyes[2];
    for (int i = 0; i < count; i++)
        eyes[i] = (Eye){lens_of(&raw[i]), pose_between(&ideal[i], &raw[i]), raw[i].width - 1.0,
                        raw[i].height - 1.0};
    Window window = {.aspect = (double)size.height / size.width};
    if (centre_window(eyes, count, &window))
        window.half_width = view->field_of_view > 0 ? half_width_at(view->field_of_view)
                                                    : widest_half_width(eyes, count, window);
    const double raw_reach = fmin(raw->width / raw->fx, raw->height / raw->fy) / 2;
    const double least = view->field_of_view > 0 ? 0 : least_overlap * fmin(1, raw_reach);
    if (!(window.half_width * fmax(1, window.aspect) > least))
        return error_input(err, "by this calibration %s: calibrate again",
                           count == 2 ? "the two cameras hardly share a view"
                                      : "the lens folds back close to the image's middle");
    const double focal = size.width / 2.0 / window.half_width;
    for (int i = 0; i < count; i++) {
        ideal[i].width = size.width;
        ideal[i].height = size.height;
        ideal[i].lens = SACCADE_LENS_PINHOLE;
        ideal[i].fx = ideal[i].fy = focal;
        ideal[i].cx = (size.width - 1) / 2.0 - focal * window.x;
        ideal[i].cy = (size.height - 1) / 2.0 - focal * window.y;
    }
    return true;
}

static bool keeps_view(const SaccadeCamera *raw, const View *view)
{
    const bool same_size =
        view->size.width == (int)raw->width && view->size.height == (int)raw->height;
    return view->field_of_view == 0 && (view->size.width == 0 || same_size);
}

bool undistort_camera(const SaccadeCamera *raw, const View *view, SaccadeCamera *ideal, Error *err)
{
    if (raw->lens == SACCADE_LENS_PINHOLE && keeps_view(raw, view)) {
        *ideal = *raw;
        return true;
    }
    *ideal = (SaccadeCamera){0};
    pose_place_camera(ideal, pose_of_camera(raw));
    return choose_pinhole(raw, 1, view, ideal, err);
}

void recognise_rectified_pair(SaccadeCamera pair[2])
{
    const SaccadeCamera *left = &pair[0], *right = &pair[1];
    const Pose apart = pose_between(right, left), identity = POSE_IDENTITY;
    const double *step = apart.translation;
    if (left->lens != SACCADE_LENS_PINHOLE || right->lens != SACCADE_LENS_PINHOLE ||
        left->width != right->width || left->height != right->height || !(step[0] > 0))
        return;
    double turn = (fabs(step[1]) + fabs(step[2])) / step[0];
    for (int i = 0; i < 9; i++) turn += fabs(apart.rotation[i] - identity.rotation[i]);
    const double misfit_px = turn * left->fx + fabs(left->fx - right->fx) +
                             fabs(left->fy - right->fy) + fabs(left->cx - right->cx) +
                             fabs(left->cy - right->cy);
    if (!(misfit_px < 0.01)) return;
    pair[0].rectified = pair[1].rectified = 1;
    pair[0].baseline = pair[1].baseline = step[0];
}

bool is_stacked_pair(const SaccadeCamera pair[2])
{
    const Pose apart = pose_between(&pair[1], &pair[0]);
    return fabs(apart.translation[1]) > fabs(apart.translation[0]);
}

bool check_stereo_pair(const SaccadeCamera pair[2], Error *err)
{
    const Pose apart = pose_between(&pair[1], &pair[0]);
    const double *step = apart.translation, length = vector_length(step);
    if (length < 1e-6)
        return error_input(err,
                           "the baseline is zero: by this calibration both cameras are at one "
                           "place. Check that each has its own file, from a stereo calibration");
    if (fabs(step[2]) > length * M_SQRT1_2)
        return error_input(
            err,
            "the cameras are not side by side: the second is at (%.3f, %.3f, %.3f) m "
            "from the first. Choose others with `cameras`",
            step[0], step[1], step[2]);
    return step[0] > 0 || is_stacked_pair(pair) ||
           error_input(
               err,
               "the cameras are swapped: the second is %.3f m to the left of the first. Set "
               "`swap_cameras: true`, and see that the `left` input is the camera on the "
               "left when you stand behind them",
               -step[0]);
}

static void unit_cross(const double a[3], const double b[3], double product[3])
{
    for (int i = 0; i < 3; i++)
        product[i] = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
    const double length = vector_length(product);
    for (int i = 0; i < 3; i++) product[i] /= length;
}

/* Takes points from the rectified frame to the left camera's; `apart` does from the right one's. */
static Pose common_frame(const Pose *apart)
{
    const double mean_axis[3] = {apart->rotation[2], apart->rotation[5], apart->rotation[8] + 1};
    Pose axes = {0};
    double *x = &axes.rotation[0], *y = &axes.rotation[3], *z = &axes.rotation[6];
    unit_cross(mean_axis, apart->translation, y);
    unit_cross(apart->translation, y, z);
    unit_cross(y, z, x);
    return pose_inverse(axes);
}

bool rectify_cameras(const SaccadeCamera raw[2], const View *view, SaccadeCamera ideal[2],
                     Error *err)
{
    if (!check_stereo_pair(raw, err)) return false;
    memcpy(ideal, raw, 2 * sizeof *ideal);
    if (!raw[0].rectified || !raw[1].rectified) recognise_rectified_pair(ideal);
    if (ideal[0].rectified && ideal[1].rectified && keeps_view(raw, view)) return true;

    const Pose apart = pose_between(&raw[1], &raw[0]);
    Pose pose = pose_compose(pose_of_camera(&raw[0]), common_frame(&apart));
    for (int i = 0; i < 2; i++) {
        ideal[i] = (SaccadeCamera){.rectified = 1, .baseline = vector_length(apart.translation)};
        memcpy(pose.translation, raw[i].translation, sizeof pose.translation);
        pose_place_camera(&ideal[i], pose);
    }
    return choose_pinhole(raw, 2, view, ideal, err);
}
