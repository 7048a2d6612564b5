#include "cuda/sift/plan.h"

#include "cuda/kernels.h"

enum { SMALLEST_OCTAVE = 32 }; /* its shorter side; a smaller one is nearly all border */

static const double CAMERA_BLUR = 0.5; /* that an image is taken to have already */
static const double WIDEST_BLUR = SIFT_MAX_RADIUS / 3.0;

SiftSettings sift_default_settings(int width, int height, int max_features)
{
    return (SiftSettings){.width = width,
                          .height = height,
                          .max_features = max_features,
                          .spread = SELECTION_DEFAULT_SPREAD,
                          .levels = SIFT_DEFAULT_LEVELS,
                          .sigma = SIFT_DEFAULT_SIGMA,
                          .contrast_threshold = SIFT_DEFAULT_CONTRAST_THRESHOLD,
                          .edge_threshold = SIFT_DEFAULT_EDGE_THRESHOLD,
                          .orientations = SIFT_DEFAULT_ORIENTATIONS,
                          .root = true};
}

/* A Taylor series, because libm's last bit differs between machines and could change a tap. */
static double exponential(double x)
{
    double sum = 1;
    double term = 1;
    for (int n = 1; term > 1e-18 * sum; n++) {
        term *= fabs(x) / n;
        sum += term;
    }
    return x < 0 ? 1 / sum : sum;
}

static double level_sigma(const SiftSettings *settings, int level)
{
    return settings->sigma * exponential(M_LN2 * level / settings->levels);
}

bool sift_check(const SiftSettings *settings, Error *err)
{
    if (settings->levels < 1 || settings->levels > SIFT_MAX_LEVELS)
        return error_input(err, "levels must be from 1 to %d", SIFT_MAX_LEVELS);
    const double widest = level_sigma(settings, settings->levels + 2);
    const double most = fmin(SIFT_MAX_SIGMA, settings->sigma * WIDEST_BLUR / widest);
    if (settings->sigma >= 1 && settings->sigma <= most) return true;
    return error_input(err,
                       "with levels: %d, sigma must be from 1 to %.2f, not %g; change either one",
                       settings->levels, floor(most * 100) / 100, settings->sigma);
}

/* A difference of Gaussians is as wrong as the difference of their variances. So what is rounded is
 * the sum of the taps from i outwards, which adds 2i - 1 times itself to the variance, and each
 * error is made good further in. */
static SiftBlur make_blur(double variance)
{
    SiftBlur blur = {0};
    double bell[SIFT_MAX_RADIUS + 1];
    double total = 1;
    for (int i = 1; i <= SIFT_MAX_RADIUS; i++) {
        bell[i] = i * i < 40 * variance ? exponential(-i * i / (2 * variance)) : 0;
        total += 2 * bell[i];
    }
    double tail = 0;
    double owed = 0;
    int rounded_tail = 0;
    for (int i = SIFT_MAX_RADIUS; i > 0; i--) {
        tail += bell[i] * SIFT_TAP_SUM / total;
        const int tap = max_int(0, (int)(tail + owed / (2 * i - 1) + 0.5) - rounded_tail);
        rounded_tail += tap;
        owed += (tail - rounded_tail) * (2 * i - 1);
        blur.taps[i] = (float)tap / SIFT_TAP_SUM;
        if (tap && !blur.radius) blur.radius = i;
    }
    blur.taps[0] = (float)(SIFT_TAP_SUM - 2 * rounded_tail) / SIFT_TAP_SUM;
    return blur;
}

static void plan_blurs(SiftPlan *plan)
{
    const SiftSettings *settings = &plan->settings;
    const double base_blur[2] = {CAMERA_BLUR * (settings->upscale ? 2 : 1), settings->sigma};
    for (int kind = 0; kind < 2; kind++)
        for (int level = 0; level < settings->levels + 3; level++) {
            const double sigma = level_sigma(settings, level);
            plan->blurs[kind][level] = make_blur(sigma * sigma - base_blur[kind] * base_blur[kind]);
            plan->radius = max_int(plan->radius, plan->blurs[kind][level].radius);
        }
}

static bool plan_octaves(SiftPlan *plan, Error *err)
{
    const SiftSettings *settings = &plan->settings;
    const int most =
        settings->octaves ? min_int(settings->octaves, SIFT_MAX_OCTAVES) : SIFT_MAX_OCTAVES;
    const int zoom = settings->upscale ? 2 : 1;
    SiftOctave octave = {.width = settings->width * zoom,
                         .height = settings->height * zoom,
                         .scale = 1.0F / (float)zoom};
    do {
        /* Successive rows start in different cache banks. */
        octave.pitch = round_up(octave.width + SIFT_ROW_SLACK, 64) + 8;
        const size_t bytes = (size_t)octave.pitch * octave.height * sizeof(uint16_t);
        octave.base = stream_alloc(plan->stream, bytes, err);
        /* Whole vectors are read from the end of a row. */
        if (!octave.base || !stream_fill(plan->stream, octave.base, 0, bytes, err)) return false;
        octave.kept = stream_alloc(plan->stream, bytes * divide_up(settings->levels, 2), err);
        if (!octave.kept) return false;
        plan->pyramid.octaves[plan->pyramid.octave_count++] = octave;
        octave.width = divide_up(octave.width, 2);
        octave.height = divide_up(octave.height, 2);
        octave.scale *= 2;
    } while (plan->pyramid.octave_count < most &&
             min_int(octave.width, octave.height) >= SMALLEST_OCTAVE);
    return true;
}

static bool plan_selection(SiftPlan *plan, Error *err)
{
    const SiftSettings *settings = &plan->settings;
    SiftPyramid *pyramid = &plan->pyramid;
    SelectionSettings selection = {.width = settings->width,
                                   .height = settings->height,
                                   .max_chosen = settings->max_features,
                                   .spread = (float)settings->spread};
    for (int i = 0; i < pyramid->octave_count; i++) {
        const SiftOctave *octave = &pyramid->octaves[i];
        for (int level = 0; level < SIFT_MAX_LEVELS; level++)
            selection.scale[i * SIFT_MAX_LEVELS + level] =
                (uint32_t)(octave->scale * SELECTION_SCALE_ONE);
        /* No two peaks touch. */
        selection.max_candidates += (size_t)divide_up(octave->width, 2) *
                                    divide_up(octave->height, 2) * divide_up(settings->levels, 2);
    }
    plan->selection =
        plan->stream->kernels->selection->create(plan->stream, &selection, &pyramid->lists, err);
    if (!plan->selection) return false;
    pyramid->fits = stream_alloc(plan->stream, selection.max_candidates * sizeof(SiftFit), err);
    return pyramid->fits != NULL;
}

static bool plan_detector(SiftPlan *plan, Error *err)
{
    const SiftSettings *settings = &plan->settings;
    const float contrast = (float)(settings->contrast_threshold * SIFT_WHITE / settings->levels);
    const float edge = (float)settings->edge_threshold;
    plan->detector = (SiftDetector){.levels = settings->levels,
                                    .sigma = (float)settings->sigma,
                                    /* A whole number, so that a half float holds it. */
                                    .least_peak = fmaxf(1, floorf(0.8F * contrast)),
                                    .least_contrast = contrast,
                                    .most_edge = (edge + 1) * (edge + 1) / edge,
                                    .lists = plan->pyramid.lists,
                                    .fits = plan->pyramid.fits};
    return mask_load(&plan->detector.mask, plan->stream, settings->mask, err);
}

bool sift_plan(SiftPlan *plan, Stream *stream, const SiftSettings *settings, Error *err)
{
    if (!sift_check(settings, err)) return false;
    *plan = (SiftPlan){.stream = stream, .settings = *settings};
    plan_blurs(plan);
    return plan_octaves(plan, err) && plan_selection(plan, err) && plan_detector(plan, err);
}
