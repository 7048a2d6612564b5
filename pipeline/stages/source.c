#include "pipeline/stages/source.h"

const char *const source_pace_names[] = {"fastest", "recorded", NULL};
static const char *const grey_bits_names[] = {"8", "16", NULL};

const Key source_keys[] = {
    KEY(Source, layout, KEY_CHOICE, "mono", "Where a frame keeps its two eyes",
        .choices = eye_layout_names),
    KEY(Source, grey_bits, KEY_CHOICE, "8",
        "Bits in a pixel of the outputs left and right; 16-bit image files default to 16",
        .choices = grey_bits_names),
    KEY(Source, depth_unit, KEY_REAL, NULL, "The frames are depth, and this is one count of it",
        .min = 1e-6, .max = 1, .unit = "m"),
    {0},
};

static ConvertSettings convert_settings(const Source *source)
{
    return (ConvertSettings){.width = source->frames.size.width,
                             .height = source->frames.size.height,
                             .layout = source->layout,
                             .always_pinned = source->frames.always_pinned,
                             .max_pixel_bytes = source->frames.pixel_bytes};
}

static bool check_keys(const Source *source, StageSetup *setup, Error *err)
{
    const bool comes_paired = source->frames.two_images || source->frames.eye_pairs;
    if (comes_paired && source->layout != EYES_MONO) {
        setup->key_at_fault = "layout";
        return error_input(err, "the two eyes come apart already: remove `layout`");
    }
    if (source->frames.depth && source->depth_unit == 0)
        return error_input(err, "a depth frame does not say what it counts in: add `depth_unit`, "
                                "which is 0.001 for millimetres");
    if (source->depth_unit > 0 && (comes_paired || source->layout != EYES_MONO)) {
        setup->key_at_fault = "depth_unit";
        return error_input(err, "a stereo pair is not depth: remove `depth_unit`");
    }
    return true;
}

bool source_plan(Source *source, StageSetup *setup, const SourceFrames *frames, Error *err)
{
    source->frames = *frames;
    if (!check_keys(source, setup, err)) return false;
    const ConvertSettings settings = convert_settings(source);
    int width, height;
    if (!convert_eye_size(&settings, &width, &height, err)) return false;

    Port *ports = setup->outputs;
    for (int i = 0; i < SOURCE_PORTS; i++) {
        ports[i].layout.camera = (SaccadeCamera){.width = (uint32_t)width,
                                                 .height = (uint32_t)height,
                                                 .rotation = {1, 0, 0, 0, 1, 0, 0, 0, 1}};
        ports[i].why_absent = "this source gives depth: use its output `depth`";
    }
    if (source->depth_unit > 0) {
        ports[SOURCE_DEPTH].layout.format = SACCADE_DEPTH16;
        ports[SOURCE_DEPTH].layout.depth_unit = source->depth_unit;
        return true;
    }
    const SaccadeFormat grey = source->grey_bits == GREY_16_BITS ? SACCADE_GREY16 : SACCADE_GREY8;
    ports[SOURCE_LEFT].layout.format = grey;
    if (frames->two_images || frames->eye_pairs || source->layout != EYES_MONO)
        ports[SOURCE_RIGHT].layout.format = grey;
    ports[SOURCE_COLOR].layout.format = SACCADE_RGB8;
    ports[SOURCE_RIGHT].why_absent =
        "if each frame holds two eyes, say how with the source's `layout`; with two cameras, "
        "name one for `left` and one for `right`";
    ports[SOURCE_DEPTH].why_absent = "if the frames are depth, give the source a `depth_unit`; "
                                     "for depth from two eyes, add a stage of type `stereo`";
    return true;
}

bool source_open(Source *source, StageSetup *setup, Stream *stream, Error *err)
{
    const ConvertSettings settings = convert_settings(source);
    const int count = source->frames.two_images && setup->outputs[SOURCE_RIGHT].used ? 2 : 1;
    source->stream = stream;
    for (int i = 0; i < count; i++) {
        source->converts[i] = stream->kernels->convert->create(stream, &settings, err);
        if (!source->converts[i]) return false;
    }
    return true;
}

static void *alloc_pinned(void *stream, size_t bytes, Error *err)
{
    return stream_alloc_pinned(stream, bytes, err);
}

PinnedMemory source_pinned_memory(Stream *stream) { return (PinnedMemory){alloc_pinned, stream}; }

CaptureStatus source_capture(void *self, CaptureTimes *times, Error *err)
{
    Source *source = self;
    source->capture = (Capture){0};
    const CaptureStatus status = source->driver->next(source->driver, &source->capture, err);
    *times = source->capture.times;
    return status;
}

static bool convert_image(const Source *source, int image, const ConvertOutput *outputs, int count,
                          Error *err)
{
    return source->stream->kernels->convert->run(source->converts[image],
                                                 &source->capture.images[image],
                                                 source->capture.pinned, outputs, count, err);
}

bool source_process(void *self, Work *work, Error *err)
{
    const Source *source = self;
    const RawImage *frame = &source->capture.images[0];
    ConvertOutput outputs[SOURCE_PORTS];
    for (int i = 0; i < SOURCE_PORTS; i++)
        outputs[i] = (ConvertOutput){buffer_image(work->outputs[i]), i == SOURCE_RIGHT};
    if (outputs[SOURCE_DEPTH].image.data && raw_bits(frame) == 8)
        return error_input(err,
                           "`depth_unit` says that the frames are depth, but they are 8-bit %s",
                           encoding_name(frame->encoding));
    if (source->converts[1]) {
        outputs[SOURCE_RIGHT].eye = 0;
        if (!convert_image(source, 1, &outputs[SOURCE_RIGHT], 1, err)) return false;
        outputs[SOURCE_RIGHT].image.data = NULL;
    }
    return convert_image(source, 0, outputs, SOURCE_PORTS, err);
}

void source_release(void *self)
{
    Source *source = self;
    source->driver->release(source->driver);
}

void source_close(void *self)
{
    Source *source = self;
    if (source->driver) source->driver->close(source->driver);
    source->driver = NULL;
}
