#include "pipeline/stages/calibrate.h"

#include "cuda/lens.h"
#include "pipeline/stages/source.h"

#include <math.h>

/* A source's `left` and `color` come from one lens. */
static void share_with_twin_port(Port *port)
{
    if (!port->stage || !port->stage->type->capture) return;
    const ptrdiff_t index = port - port->stage->outputs;
    if (index != SOURCE_LEFT && index != SOURCE_COLOR) return;
    Port *twin = port + (SOURCE_LEFT + SOURCE_COLOR - 2 * index);
    const SaccadeCamera *camera = &port->layout.camera;
    if (twin->layout.camera.lens == SACCADE_LENS_UNKNOWN &&
        twin->layout.camera.width == camera->width && twin->layout.camera.height == camera->height)
        twin->layout.camera = *camera;
}

bool calibrate_inputs(const CalibrationSettings *settings, StageSetup *setup, Error *err)
{
    Port *first = setup->inputs[0];
    Port *second = setup->inputs[1];
    if (!calibration_apply(settings, &first->layout.camera, second ? &second->layout.camera : NULL,
                           err)) {
        setup->key_at_fault = "calibration";
        return false;
    }
    share_with_twin_port(first);
    if (second) share_with_twin_port(second);
    return true;
}

/* But for the rounding of a pose that was worked out. */
static bool same_numbers(const double *a, const double *b, int count)
{
    for (int i = 0; i < count; i++)
        if (fabs(a[i] - b[i]) > 1e-9) return false;
    return true;
}

bool same_view(const SaccadeCamera *a, const SaccadeCamera *b)
{
    const Lens one = lens_of(a);
    const Lens other = lens_of(b);
    return a->width == b->width && a->height == b->height && one.model == other.model &&
           same_numbers((double[]){a->fx, a->fy, a->cx, a->cy},
                        (double[]){b->fx, b->fy, b->cx, b->cy}, 4) &&
           same_numbers(one.k, other.k, COUNT_OF(one.k)) &&
           same_numbers(a->rotation, b->rotation, COUNT_OF(a->rotation)) &&
           same_numbers(a->translation, b->translation, COUNT_OF(a->translation));
}
