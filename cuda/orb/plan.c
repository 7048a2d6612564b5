/* ORB's set-up and the order of its steps, for both back ends. */
#include "cuda/kernels.h"
#include "cuda/orb/descriptor.h"
#include "cuda/orb/pyramid.h"

#include <math.h>

OrbSettings orb_default_settings(int width, int height, int max_features)
{
    return (OrbSettings){.width = width,
                         .height = height,
                         .format = SACCADE_GREY8,
                         .max_features = max_features,
                         .levels = ORB_DEFAULT_LEVELS,
                         .scale_factor = ORB_DEFAULT_SCALE_FACTOR,
                         .threshold = ORB_DEFAULT_THRESHOLD,
                         .spread = SELECTION_DEFAULT_SPREAD};
}

static bool plan_levels(Orb *orb, const OrbSettings *settings, Error *err)
{
    OrbPlan *plan = &orb->plan;
    plan->step = (int)(settings->scale_factor * (1 << STEP_BITS) + 0.5);
    const float factor = (float)plan->step / (1 << STEP_BITS);
    OrbLevel level = {image_describe(settings->width, settings->height, SACCADE_GREY8), 1};

    while (plan->level_count < settings->levels &&
           min_int(level.image.width, level.image.height) >= PATCH_SIDE) {
        const bool is_input = plan->level_count == 0 && settings->format == SACCADE_GREY8;
        if (!is_input && !stream_alloc_image(orb->stream, &level.image, level.image.width,
                                             level.image.height, SACCADE_GREY8, err))
            return false;
        plan->levels[plan->level_count++] = level;
        level.image.width = shrunk_size(level.image.width, plan->step);
        level.image.height = shrunk_size(level.image.height, plan->step);
        level.scale *= factor;
    }
    return true;
}

static bool plan_selection(Orb *orb, const OrbSettings *settings, Error *err)
{
    OrbPlan *plan = &orb->plan;
    SelectionSettings selection = {.width = settings->width,
                                   .height = settings->height,
                                   .max_chosen = settings->max_features,
                                   .spread = (float)settings->spread,
                                   .balance_levels = true};
    for (int i = 0; i < plan->level_count; i++) {
        const OrbLevel *level = &plan->levels[i];
        selection.scale[i] = (uint32_t)(level->scale * SELECTION_SCALE_ONE);
        /* No two peaks touch. */
        selection.max_candidates += (size_t)divide_up(level->image.width - 2 * ORB_BORDER, 2) *
                                    (size_t)divide_up(level->image.height - 2 * ORB_BORDER, 2);
    }
    orb->selection =
        orb->stream->kernels->selection->create(orb->stream, &selection, &plan->lists, err);
    if (!orb->selection) return false;
    plan->offsets = stream_alloc(orb->stream, selection.max_candidates * sizeof(Offset), err);
    return plan->offsets != NULL;
}

/* The sub-pixel offset adds up to half a pixel to a point's reach, so the few points of a pattern
 * that might then round to beyond the patch move in a little. */
static bool plan_pattern(Orb *orb, const OrbPattern *given, Error *err)
{
    const double reach = (ORB_PATTERN_REACH << POINT_BITS) - 0.25;
    OrbPattern pattern;
    for (int i = 0; i < COUNT_OF(pattern.points); i++) {
        const OrbPoint point = given->points[i];
        const double length = sqrt(max_int(point.x * point.x + point.y * point.y, 1));
        const double scale = fmin(1 << POINT_BITS, reach / length);
        pattern.points[i] = (OrbPoint){(int8_t)(point.x * scale), (int8_t)(point.y * scale)};
    }
    orb->plan.pattern = stream_alloc_copy(orb->stream, &pattern, sizeof pattern, err);
    return orb->plan.pattern != NULL;
}

/* A response grows with the fourth power of contrast. Hardly a peak below this passes the FAST
 * test, and leaving them out spares it the peaks of noise. */
static float weakest_response(int threshold)
{
    const float squared = (float)(threshold * threshold);
    return 20000 * squared * squared;
}

Orb *orb_create(Stream *stream, const OrbSettings *settings, const OrbSteps *steps, Error *err)
{
    Orb *orb = stream_alloc_host(stream, sizeof *orb, err);
    if (!orb) return NULL;
    *orb = (Orb){.stream = stream, .steps = steps, .max_features = settings->max_features};

    orb->plan.threshold = settings->threshold;
    orb->plan.weakest = weakest_response(settings->threshold);
    const bool ready =
        plan_levels(orb, settings, err) && plan_selection(orb, settings, err) &&
        plan_pattern(orb, settings->pattern ? settings->pattern : &orb_default_pattern, err) &&
        mask_load(&orb->plan.mask, stream, settings->mask, err) && steps->prepare(orb, err);
    return ready ? orb : NULL;
}

static bool build_pyramid(Orb *orb, const Image *image, Error *err)
{
    OrbLevel *levels = orb->plan.levels;
    if (orb->plan.level_count == 0) return true;
    if (image->format == SACCADE_GREY8)
        levels[0].image = *image;
    else if (!orb->steps->narrow(orb, image, err))
        return false;
    for (int i = 1; i < orb->plan.level_count; i++)
        if (!orb->steps->shrink(orb, &levels[i - 1].image, &levels[i].image, err)) return false;
    return true;
}

bool orb_run(void *extractor, const Image *image, const Features *features, Error *err)
{
    Orb *orb = extractor;
    return build_pyramid(orb, image, err) && orb->steps->find_corners(orb, err) &&
           orb->stream->kernels->selection->run(orb->selection, err) &&
           orb->steps->describe(orb, features, err);
}
