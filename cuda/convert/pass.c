#include "cuda/convert/pass.h"

#include "base/copy.h"
#include "base/limits.h"

enum { WIDEST_PIXEL_BYTES = 6 }; /* 16-bit RGB */

static const struct {
    Family family;
    Channel channels[3]; /* of 8-bit samples, where the encoding has a choice */
    int red_x, red_y;
} recipes[ENCODING_COUNT] = {
    [ENCODING_GREY] = {FAMILY_GREY, {{0, 0, 1}}, 0, 0},
    [ENCODING_RGB] = {FAMILY_RGB, {{0, 0, 3}, {0, 1, 3}, {0, 2, 3}}, 0, 0},
    [ENCODING_BGR] = {FAMILY_RGB, {{0, 2, 3}, {0, 1, 3}, {0, 0, 3}}, 0, 0},
    [ENCODING_RGBX] = {FAMILY_RGB, {{0, 0, 4}, {0, 1, 4}, {0, 2, 4}}, 0, 0},
    [ENCODING_BGRX] = {FAMILY_RGB, {{0, 2, 4}, {0, 1, 4}, {0, 0, 4}}, 0, 0},
    [ENCODING_YUYV] = {FAMILY_YUV, {{0, 0, 2}, {0, 1, 4}, {0, 3, 4}}, 0, 0},
    [ENCODING_UYVY] = {FAMILY_YUV, {{0, 1, 2}, {0, 0, 4}, {0, 2, 4}}, 0, 0},
    [ENCODING_NV12] = {FAMILY_YUV, {{0, 0, 1}, {1, 0, 2}, {1, 1, 2}}, 0, 0},
    [ENCODING_I420] = {FAMILY_YUV, {{0, 0, 1}, {1, 0, 1}, {2, 0, 1}}, 0, 0},
    [ENCODING_BAYER_RGGB] = {FAMILY_BAYER, {{0, 0, 1}, {0, 0, 1}, {0, 0, 1}}, 0, 0},
    [ENCODING_BAYER_GRBG] = {FAMILY_BAYER, {{0, 0, 1}, {0, 0, 1}, {0, 0, 1}}, 1, 0},
    [ENCODING_BAYER_GBRG] = {FAMILY_BAYER, {{0, 0, 1}, {0, 0, 1}, {0, 0, 1}}, 0, 1},
    [ENCODING_BAYER_BGGR] = {FAMILY_BAYER, {{0, 0, 1}, {0, 0, 1}, {0, 0, 1}}, 1, 1},
    [ENCODING_Y8I] = {FAMILY_GREY, {{0, 0, 2}}, 0, 0},
    [ENCODING_Y12I] = {FAMILY_GREY, {{0, 0, 3}}, 0, 0},
    [ENCODING_Z16] = {FAMILY_GREY, {{0, 0, 2}}, 0, 0},
};

bool convert_eye_size(const ConvertSettings *settings, int *width, int *height, Error *err)
{
    const int across = settings->layout == EYES_SIDE_BY_SIDE ? 2 : 1;
    const int down = settings->layout == EYES_MONO ? 1 : 2 / across;
    *width = settings->width / across;
    *height = settings->height / down;
    if (settings->width % across || settings->height % down)
        return error_input(err, "a %dx%d frame cannot hold two %s eyes: its %s is odd",
                           settings->width, settings->height, eye_layout_names[settings->layout],
                           across == 2 ? "width" : "height");
    if (*width < 1 || *height < 1 || *width > MAX_IMAGE_SIDE || *height > MAX_IMAGE_SIDE)
        return error_input(err, "the picture is %dx%d, but each side must be 1 to %d pixels",
                           *width, *height, MAX_IMAGE_SIDE);
    return true;
}

Convert *convert_create(Stream *stream, const ConvertSettings *settings, Error *err)
{
    Convert *convert = stream_alloc_host(stream, sizeof *convert, err);
    if (!convert || !convert_eye_size(settings, &convert->width, &convert->height, err))
        return NULL;
    convert->stream = stream;
    convert->settings = *settings;
    if (settings->always_pinned || stream->device->backend == BACKEND_CPU) return convert;
    /* With room for each plane's rows to be aligned, and for half-covered chroma blocks. */
    const int pixel_bytes =
        settings->max_pixel_bytes ? settings->max_pixel_bytes : WIDEST_PIXEL_BYTES;
    const size_t eyes = settings->layout == EYES_MONO ? 1 : 2;
    convert->staging_bytes = eyes * (size_t)(convert->width * pixel_bytes + 3 * IMAGE_ALIGN) *
                             (size_t)(convert->height + 1);
    convert->staging = stream_alloc_pinned(stream, convert->staging_bytes, err);
    return convert->staging ? convert : NULL;
}

/* Whether RawImage.bits has doubled the size of the encoding's samples. */
static bool has_doubled_samples(const RawImage *frame)
{
    const RawImage narrow = {.encoding = frame->encoding};
    return raw_bits(frame) > raw_bits(&narrow);
}

/* Chroma blocks and Bayer cells must not straddle the line between the eyes. */
static bool check_halves(const Convert *convert, const RawImage *frame, Error *err)
{
    const EyeLayout layout = convert->settings.layout;
    const RawPlane last = raw_plane(frame, raw_plane_count(frame) - 1);
    const bool mosaic = recipes[frame->encoding].family == FAMILY_BAYER;
    if (layout != EYES_MONO && encoding_holds_pair(frame->encoding))
        return error_input(err, "%s holds both eyes in each pixel, so it cannot be %s as well",
                           encoding_name(frame->encoding), eye_layout_names[layout]);
    if ((layout == EYES_SIDE_BY_SIDE && (mosaic || last.x_shift) && convert->width % 2) ||
        (layout == EYES_TOP_BOTTOM && (mosaic || last.y_shift) && convert->height % 2))
        return error_input(err, "%s cannot be cut into two eyes of %dx%d: choose an even size",
                           encoding_name(frame->encoding), convert->width, convert->height);
    return true;
}

static bool check_frame(const Convert *convert, const RawImage *frame, Error *err)
{
    if (frame->width != convert->settings.width || frame->height != convert->settings.height)
        return error_input(err, "the frame is %dx%d, but %dx%d was expected", frame->width,
                           frame->height, convert->settings.width, convert->settings.height);
    const int bits = raw_bits(frame);
    if (bits < 8 || bits > 16)
        return error_input(err, "samples of %d bits cannot be converted, only of 8 to 16", bits);
    if (has_doubled_samples(frame) && (frame->shift < 0 || bits + frame->shift > 16))
        return error_input(err, "a shift of %d does not fit %d-bit samples: it can be 0 to %d",
                           frame->shift, bits, 16 - bits);
    for (int plane = 0; plane < raw_plane_count(frame); plane++)
        if (!frame->planes[plane] || frame->strides[plane] < raw_row_bytes(frame, plane))
            return error_input(err,
                               "plane %d of the %s frame is missing, or its stride of %zu "
                               "bytes is less than a row's %zu",
                               plane, encoding_name(frame->encoding), frame->strides[plane],
                               raw_row_bytes(frame, plane));
    return check_halves(convert, frame, err);
}

static bool check_output(const Convert *convert, const RawImage *frame, const ConvertOutput *output,
                         Error *err)
{
    const SaccadeFormat format = output->image.format;
    const bool pair = convert->settings.layout != EYES_MONO || encoding_holds_pair(frame->encoding);
    if (output->eye != 0 && !(pair && output->eye == 1))
        return error_input(err, "the %s frame has no right eye: say how its eyes are laid out",
                           encoding_name(frame->encoding));
    if (output->image.width != convert->width || output->image.height != convert->height)
        return error_runtime(err, "a %dx%d picture cannot be converted into %dx%d", convert->width,
                             convert->height, output->image.width, output->image.height);
    if (format == SACCADE_GREY8 || format == SACCADE_GREY16 || format == SACCADE_RGB8 ||
        (format == SACCADE_DEPTH16 && recipes[frame->encoding].family == FAMILY_GREY))
        return true;
    return error_input(err, "%s cannot be made from a %s frame", format_name(format),
                       encoding_name(frame->encoding));
}

static int to_fixed(double value) { return (int)(value * 65536 + 0.5); }

static YuvMatrix yuv_matrix(const RawImage *frame)
{
    const double red = frame->matrix == MATRIX_BT709 ? 0.2126 : 0.299;
    const double blue = frame->matrix == MATRIX_BT709 ? 0.0722 : 0.114;
    const double green = 1 - red - blue;
    const double chroma = frame->full_range ? 2 : 2 * 255.0 / 224;
    return (YuvMatrix){
        .black = frame->full_range ? 0 : 16,
        .y = to_fixed(frame->full_range ? 1 : 255.0 / 219),
        .red_v = to_fixed(chroma * (1 - red)),
        .green_u = to_fixed(chroma * (1 - blue) * blue / green),
        .green_v = to_fixed(chroma * (1 - red) * red / green),
        .blue_u = to_fixed(chroma * (1 - blue)),
    };
}

static Plane eye_plane(const Convert *convert, const RawImage *frame, int index, int eye)
{
    RawImage half = *frame;
    half.width = convert->width;
    half.height = convert->height;
    Plane plane = {frame->planes[index], frame->strides[index], (int)raw_row_bytes(&half, index),
                   raw_rows(&half, index), raw_plane(frame, index)};
    const EyeLayout layout = convert->settings.layout;
    if (layout == EYES_SIDE_BY_SIDE && eye) plane.data += plane.row_bytes;
    if (layout == EYES_TOP_BOTTOM && eye) plane.data += plane.stride * (size_t)plane.rows;
    if (layout == EYES_INTERLEAVED && plane.shape.y_shift) { /* the eyes share each chroma row */
        plane.shape.y_shift = 0;
        plane.rows = convert->height;
    } else if (layout == EYES_INTERLEAVED) {
        if (eye) plane.data += plane.stride;
        plane.stride *= 2;
    }
    return plane;
}

static Pass describe_pass(const Convert *convert, const RawImage *frame, int eye)
{
    Pass pass = {
        .family = recipes[frame->encoding].family,
        .width = convert->width,
        .height = convert->height,
        .plane_count = raw_plane_count(frame),
        .white = (1 << raw_bits(frame)) - 1,
        .red_x = recipes[frame->encoding].red_x,
        .red_y = recipes[frame->encoding].red_y,
        .yuv = yuv_matrix(frame),
    };
    for (int i = 0; i < pass.plane_count; i++) pass.planes[i] = eye_plane(convert, frame, i, eye);
    const int sample_bytes = has_doubled_samples(frame) ? 2 : 1;
    for (int i = 0; i < 3; i++) {
        const Channel *channel = &recipes[frame->encoding].channels[i];
        pass.channels[i] =
            (Channel){channel->plane, channel->offset * sample_bytes, channel->step * sample_bytes};
    }
    return pass;
}

static Target describe_target(const Pass *pass, const RawImage *frame, const ConvertOutput *output)
{
    Target target = {.image = output->image};
    if (has_doubled_samples(frame)) target.shift = frame->shift;
    if (encoding_holds_pair(frame->encoding)) target.offset = output->eye;
    if (frame->encoding == ENCODING_Y12I) target.shift = 4 * output->eye;
    const SaccadeFormat format = output->image.format;
    const int white = format == SACCADE_DEPTH16  ? pass->white
                      : format == SACCADE_GREY16 ? UINT16_MAX
                                                 : UINT8_MAX;
    target.gain_bits = format_pixel_bytes(format) == 2 ? 16 : 24; /* all that 32 bits leave */
    target.gain = (uint32_t)((double)white * (1 << target.gain_bits) / pass->white + 0.5);
    return target;
}

/* Then a copy engine does the work, and the SMs stay free. */
static bool is_plain_copy(const Pass *pass, const RawImage *frame, const Target *target)
{
    const Image *image = &target->image;
    const bool same_kind = image->format == SACCADE_RGB8 ? frame->encoding == ENCODING_RGB
                                                         : pass->family == FAMILY_GREY;
    return same_kind && pass->channels[0].step == format_pixel_bytes(image->format) &&
           pass->white == (format_pixel_bytes(image->format) == 2 ? UINT16_MAX : UINT8_MAX);
}

/* Grey needs no chroma, and luma of the full range is grey already. */
static void drop_unused_chroma(Pass *pass)
{
    if (pass->family != FAMILY_YUV) return;
    for (int i = 0; i < pass->target_count; i++)
        if (pass->targets[i].image.format == SACCADE_RGB8) return;
    pass->plane_count = 1;
    pass->channels[1] = pass->channels[2] = pass->channels[0];
    if (pass->yuv.black == 0) pass->family = FAMILY_GREY;
}

/* Copies what the pass reads into the staging block, after the `*used` bytes of the other eye. */
static bool stage_planes(const Convert *convert, const RawImage *frame, Pass *pass, size_t *used,
                         Error *err)
{
    for (Plane *plane = pass->planes; plane < pass->planes + pass->plane_count; plane++) {
        const size_t stride = (size_t)round_up(plane->row_bytes, IMAGE_ALIGN);
        const size_t bytes = stride * (size_t)plane->rows;
        if (*used + bytes > convert->staging_bytes)
            return error_runtime(err, "no room was kept for a %d-bit %s frame in unpinned memory",
                                 raw_bits(frame), encoding_name(frame->encoding));
        uint8_t *copy = (uint8_t *)convert->staging + *used;
        copy_rows_past_cache(copy, stride, plane->data, plane->stride, (size_t)plane->row_bytes,
                             plane->rows);
        plane->data = copy;
        plane->stride = stride;
        *used += bytes;
    }
    return true;
}

static bool run_pass(const Convert *convert, PassRunner *run, const RawImage *frame, Pass *pass,
                     Error *err)
{
    if (pass->target_count > 1 || !is_plain_copy(pass, frame, &pass->targets[0]))
        return run(convert->stream, pass, err);
    const Image *to = &pass->targets[0].image;
    return stream_copy_rows(convert->stream, to->data, to->pitch, pass->planes[0].data,
                            pass->planes[0].stride, image_row_bytes(to), to->height, err);
}

bool convert_frame(Convert *convert, PassRunner *run, const RawImage *frame, bool pinned,
                   const ConvertOutput *outputs, int count, Error *err)
{
    if (count > CONVERT_MAX_OUTPUTS)
        return error_runtime(err, "a frame gives at most %d images", CONVERT_MAX_OUTPUTS);
    if (!check_frame(convert, frame, err)) return false;
    Pass passes[2] = {describe_pass(convert, frame, 0), describe_pass(convert, frame, 1)};
    for (int i = 0; i < count; i++) {
        if (!outputs[i].image.data) continue;
        if (!check_output(convert, frame, &outputs[i], err)) return false;
        Pass *pass = &passes[encoding_holds_pair(frame->encoding) ? 0 : outputs[i].eye];
        pass->targets[pass->target_count++] = describe_target(pass, frame, &outputs[i]);
    }
    const bool in_place = pinned || convert->stream->device->backend == BACKEND_CPU;
    size_t staged_bytes = 0;
    for (Pass *pass = passes; pass < passes + COUNT_OF(passes); pass++) {
        if (pass->target_count == 0) continue;
        drop_unused_chroma(pass);
        if (!(in_place || stage_planes(convert, frame, pass, &staged_bytes, err)) ||
            !run_pass(convert, run, frame, pass, err))
            return false;
    }
    return true;
}
