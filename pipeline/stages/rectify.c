#include "base/limits.h"
#include "base/log.h"
#include "cuda/remap/remap.h"
#include "cuda/resize/resize.h"
#include "pipeline/calibration/pose.h"
#include "pipeline/calibration/rectification.h"
#include "pipeline/stages/calibrate.h"

enum { EYES = 2, FIRST_RAW_OUTPUT = EYES };

/* Bilinear sampling skips pixels, and so aliases, once the picture shrinks by more than this. */
static const double steepest_shrink = 2.1;

typedef struct Eye {
    bool unchanged, shrinks_first;
    ResizeSettings shrink;
    Map map;

    Resize *resize;
    Image shrunk;
    Remap *remap;
} Eye;

typedef struct Rectify {
    CalibrationSettings calibration;
    View view;

    Eye eyes[EYES];
    Stream *stream;
} Rectify;

static const Key keys[] = {
    KEY_AT(Rectify, size, view.size, KEY_SIZE, NULL, "The outputs' size; by default the input's",
           .min = 1, .max = MAX_IMAGE_SIDE),
    KEY_AT(Rectify, field_of_view, view.field_of_view, KEY_REAL, NULL,
           "Across the width; by default the widest that has no blank pixel, up to 110", .min = 1,
           .max = 170, .unit = "degrees"),
    {0},
};

static bool plan_eye(Eye *eye, const Port *input, Port *output, Arena *arena, Error *err)
{
    const SaccadeCamera *ideal = &output->layout.camera;
    SaccadeCamera raw = input->layout.camera;
    const Image *valid = input->valid;
    eye->unchanged = same_view(&raw, ideal);
    if (eye->unchanged) {
        output->valid = valid;
        return true;
    }
    const double shrink = raw.fx / ideal->fx;
    eye->shrinks_first = shrink > steepest_shrink;
    if (eye->shrinks_first) {
        const Image from = payload_image(NULL, &input->layout);
        const Image to = image_describe((int)(from.width / shrink) + 1,
                                        (int)(from.height / shrink) + 1, from.format);
        eye->shrink = (ResizeSettings){from, to, FLIP_NONE};
        raw = resize_camera(&raw, &eye->shrink);
        if (!resize_validity(&eye->shrink, input->valid, &valid, arena, err)) return false;
    }
    return map_plan(&eye->map, &raw, ideal, pose_between(ideal, &raw).rotation, arena, err) &&
           map_validity(&eye->map, valid, &output->valid, arena, err);
}

static bool plan(void *self, StageSetup *setup, Error *err)
{
    Rectify *rectify = self;
    if (!calibrate_inputs(&rectify->calibration, setup, err)) return false;
    const int count = setup->inputs[1] ? 2 : 1;
    const SaccadeCamera raw[EYES] = {setup->inputs[0]->layout.camera,
                                     setup->inputs[count - 1]->layout.camera};
    SaccadeCamera ideal[EYES];
    if (!(count == 2 ? rectify_cameras : undistort_camera)(raw, &rectify->view, ideal, err)) {
        setup->key_at_fault = "calibration";
        return false;
    }
    if (count == 2 && is_stacked_pair(raw))
        log_note("%s: one camera is above the other, so the images are turned a quarter round",
                 setup->name);
    Port *raw_outputs = &setup->outputs[FIRST_RAW_OUTPUT];
    setup->outputs[1].why_absent = raw_outputs[1].why_absent = "connect the input `right`";
    for (int eye = 0; eye < count; eye++) {
        const Port *input = setup->inputs[eye];
        Port *output = &setup->outputs[eye];
        raw_outputs[eye].layout = input->layout;
        raw_outputs[eye].valid = input->valid;
        output->layout = (SaccadeLayout){.format = input->layout.format, .camera = ideal[eye]};
        if (!plan_eye(&rectify->eyes[eye], input, output, setup->arena, err)) return false;
    }
    return true;
}

static bool open_eye(Eye *eye, Stream *stream, Error *err)
{
    if (eye->unchanged) return true;
    if (eye->shrinks_first) {
        const Image *size = &eye->shrink.to;
        eye->resize = stream->kernels->resize->create(stream, &eye->shrink, err);
        if (!eye->resize ||
            !stream_alloc_image(stream, &eye->shrunk, size->width, size->height, size->format, err))
            return false;
    }
    eye->remap = stream->kernels->remap->create(stream, &eye->map, err);
    return eye->remap != NULL;
}

static bool open_stage(void *self, StageSetup *setup, Stream *stream, Error *err)
{
    Rectify *rectify = self;
    rectify->stream = stream;
    for (int eye = 0; eye < EYES; eye++)
        if (setup->outputs[eye].used && !open_eye(&rectify->eyes[eye], stream, err)) return false;
    return true;
}

static bool process_eye(const Eye *eye, Stream *stream, Image from, Image to, Error *err)
{
    if (eye->unchanged) return stream_copy_image(stream, &to, &from, err);
    if (eye->shrinks_first && !stream->kernels->resize->run(eye->resize, &from, &eye->shrunk, err))
        return false;
    return stream->kernels->remap->run(eye->remap, eye->shrinks_first ? &eye->shrunk : &from, &to,
                                       err);
}

static bool process(void *self, Work *work, Error *err)
{
    const Rectify *rectify = self;
    for (int eye = 0; eye < EYES; eye++) {
        const Image from = buffer_image(work->inputs[eye]), to = buffer_image(work->outputs[eye]);
        const Image raw = buffer_image(work->outputs[FIRST_RAW_OUTPUT + eye]);
        if ((to.data && !process_eye(&rectify->eyes[eye], rectify->stream, from, to, err)) ||
            (raw.data && !stream_copy_image(rectify->stream, &raw, &from, err)))
            return false;
    }
    return true;
}

const StageType rectify_stage = {
    .name = "rectify",
    .help = "Removes a lens's distortion, and turns a pair so that its rows correspond",
    .size = sizeof(Rectify),
    .keys = keys,
    .shared_keys = calibration_keys,
    .inputs = {{"left", "The left eye, or the only one", .formats = PICTURE_FORMATS},
               {"right", "The right eye", .formats = PICTURE_FORMATS, .optional = true}},
    .outputs = {{"left", "The left eye, or the only one, as a pinhole camera sees it"},
                {"right", "The right eye, likewise"},
                {"raw_left", "A copy of the input `left`, for recording two devices as a pair"},
                {"raw_right", "The frame of the input `right` that was paired with it"}},
    .plan = plan,
    .open = open_stage,
    .process = process,
};
