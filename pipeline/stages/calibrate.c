#include "pipeline/stages/calibrate.h"

#include "base/log.h"
#include "cuda/lens.h"
#include "pipeline/stages/source.h"

#include <math.h>
#include <string.h>

/* A source's `left` and `color` come from one lens. */
static void share_with_twin_port(Port *port)
{
    if (!port->stage->type->capture) return;
    const ptrdiff_t index = port - port->stage->outputs;
    if (index != SOURCE_LEFT && index != SOURCE_COLOR) return;
    Port *twin = port + (SOURCE_LEFT + SOURCE_COLOR - 2 * index);
    const SaccadeCamera *camera = &port->layout.camera;
    if (twin->layout.camera.width == camera->width && twin->layout.camera.height == camera->height)
        twin->layout.camera = *camera;
}

/* A stage that works out its output's camera knows better than a file, which is for raw frames. */
static bool is_settled(const Port *port)
{
    return !port->stage->type->capture && port->layout.camera.lens != SACCADE_LENS_UNKNOWN;
}

static bool calibrate_ports(const CalibrationSettings *settings, Port *const *ports, int count,
                            Error *err)
{
    SaccadeCamera cameras[2] = {ports[0]->layout.camera, ports[count - 1]->layout.camera};
    const StageSetup *stage = ports[0]->stage;
    CalibrationSettings told = *settings;
    told.lone_eye_is_right = !strcmp(stage->type->outputs[ports[0] - stage->outputs].name, "right");
    if (!calibration_apply(&told, &cameras[0], count == 2 ? &cameras[1] : NULL, err)) return false;
    for (int i = 0; i < count; i++) {
        if (!is_settled(ports[i]) || same_view(&ports[i]->layout.camera, &cameras[i])) continue;
        error_input(err, "the images of '%s' are calibrated already, and not as the files say: ",
                    ports[i]->stage->name);
        return error_suffix(err, is_settled(ports[count - 1 - i])
                                     ? "remove `calibration`"
                                     : "name just the other input's camera in `cameras`");
    }
    if (ports[0]->layout.camera.lens == SACCADE_LENS_PINHOLE &&
        cameras[0].lens != SACCADE_LENS_PINHOLE)
        log_note("'%s' says that its images have no distortion, but `calibration` gives them some. "
                 "If they were recorded after `rectify`, remove that key",
                 stage->name);
    for (int i = 0; i < count; i++)
        if (!is_settled(ports[i])) ports[i]->layout.camera = cameras[i];
    for (int i = 0; i < count; i++) share_with_twin_port(ports[i]);
    return true;
}

bool calibrate_inputs(const CalibrationSettings *settings, StageSetup *setup, Error *err)
{
    Port *const *ports = setup->inputs;
    int count = ports[1] ? 2 : 1;
    if (count == 2 && settings->cameras.count == 1 &&
        is_settled(ports[0]) != is_settled(ports[1])) {
        ports += is_settled(ports[0]);
        count = 1;
    }
    if (calibrate_ports(settings, ports, count, err)) return true;
    setup->key_at_fault = "calibration";
    return false;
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
