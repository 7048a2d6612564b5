#include "drivers/gstreamer/pixels.h"

#include "base/limits.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    GstVideoFormat format;
    Encoding encoding;
} readable[] = {
    {GST_VIDEO_FORMAT_NV12, ENCODING_NV12},      {GST_VIDEO_FORMAT_I420, ENCODING_I420},
    {GST_VIDEO_FORMAT_YV12, ENCODING_I420},      {GST_VIDEO_FORMAT_YUY2, ENCODING_YUYV},
    {GST_VIDEO_FORMAT_UYVY, ENCODING_UYVY},      {GST_VIDEO_FORMAT_RGB, ENCODING_RGB},
    {GST_VIDEO_FORMAT_BGR, ENCODING_BGR},        {GST_VIDEO_FORMAT_RGBx, ENCODING_RGBX},
    {GST_VIDEO_FORMAT_RGBA, ENCODING_RGBX},      {GST_VIDEO_FORMAT_BGRx, ENCODING_BGRX},
    {GST_VIDEO_FORMAT_BGRA, ENCODING_BGRX},      {GST_VIDEO_FORMAT_GRAY8, ENCODING_GREY},
    {GST_VIDEO_FORMAT_GRAY16_LE, ENCODING_GREY},
};

GstCaps *pixels_wanted(int width, int height)
{
    g_autoptr(GString) text = g_string_new("video/x-raw,format={");
    for (int i = 0; i < COUNT_OF(readable); i++)
        g_string_append_printf(text, "%s%s", i ? "," : "",
                               gst_video_format_to_string(readable[i].format));
    g_string_append(text, "};video/x-bayer;video/x-raw");
    GstCaps *any_size = gst_caps_from_string(text->str);
    if (width == 0) return any_size;
    /* Another size is let through, to be refused in clearer words than GStreamer's. */
    GstCaps *wanted = gst_caps_copy(any_size);
    gst_caps_set_simple(wanted, "width", G_TYPE_INT, width, "height", G_TYPE_INT, height, NULL);
    gst_caps_append(wanted, any_size);
    return wanted;
}

bool pixels_check_memory(const GstCaps *caps, Error *err)
{
    return !gst_caps_features_contains(gst_caps_get_features(caps, 0), "memory:NVMM") ||
           error_input(err, "NVMM frames cannot be read where they lie: add "
                            "`! nvvidconv ! video/x-raw`, which costs a copy");
}

/* False if the GPU cannot convert it. */
static bool describe_video(const GstVideoInfo *info, RawImage *shape)
{
    const GstVideoColorMatrix matrix = info->colorimetry.matrix;
    if (GST_VIDEO_INFO_IS_YUV(info) && matrix != GST_VIDEO_COLOR_MATRIX_BT601 &&
        matrix != GST_VIDEO_COLOR_MATRIX_BT709 && matrix != GST_VIDEO_COLOR_MATRIX_UNKNOWN)
        return false;
    for (int i = 0; i < COUNT_OF(readable); i++) {
        if (readable[i].format != GST_VIDEO_INFO_FORMAT(info)) continue;
        *shape = (RawImage){.encoding = readable[i].encoding,
                            .width = info->width,
                            .height = info->height,
                            .bits = (int)info->finfo->bits,
                            .matrix = matrix == GST_VIDEO_COLOR_MATRIX_BT709 ? MATRIX_BT709
                                                                             : MATRIX_BT601,
                            .full_range = info->colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255};
        return true;
    }
    return false;
}

static bool prepare_converter(Pixels *pixels, Error *err)
{
    GstVideoInfo to;
    const GstVideoFormat format =
        GST_VIDEO_INFO_IS_GRAY(&pixels->info) ? GST_VIDEO_FORMAT_GRAY16_LE : GST_VIDEO_FORMAT_RGBx;
    if (gst_video_info_set_format(&to, format, pixels->info.width, pixels->info.height)) {
        to.fps_n = pixels->info.fps_n; /* a converter insists that these agree */
        to.fps_d = pixels->info.fps_d;
        to.interlace_mode = pixels->info.interlace_mode;
        pixels->converter = gst_video_converter_new(&pixels->info, &to, NULL);
    }
    g_autoptr(GstBuffer) buffer = pixels->converter ? gst_buffer_new_and_alloc(to.size) : NULL;
    if (!buffer || !gst_video_frame_map(&pixels->converted, &to, buffer, GST_MAP_READWRITE))
        return error_input(err, "cannot read %s frames: add `! videoconvert`",
                           GST_VIDEO_INFO_NAME(&pixels->info));
    return describe_video(&to, &pixels->shape);
}

/* The format is an order, such as "rggb", to which deeper samples add "10le" or the like. Their
 * rows are laid out as grey ones are. */
static bool prepare_bayer(Pixels *pixels, const GstStructure *fields, Error *err)
{
    const char *format = gst_structure_get_string(fields, "format");
    RawImage *shape = &pixels->shape;
    for (shape->encoding = ENCODING_BAYER_RGGB; format && shape->encoding <= ENCODING_BAYER_BGGR;
         shape->encoding++) {
        if (!g_str_has_prefix(format, encoding_name(shape->encoding))) continue;
        char *ending = "le";
        shape->bits = format[4] ? (int)strtol(format + 4, &ending, 10) : 8;
        const GstVideoFormat grey =
            shape->bits > 8 ? GST_VIDEO_FORMAT_GRAY16_LE : GST_VIDEO_FORMAT_GRAY8;
        if (strcmp(ending, "le") == 0 &&
            gst_video_info_set_format(&pixels->info, grey, shape->width, shape->height))
            return true;
    }
    return error_input(err, "cannot read Bayer frames of format %s", format ? format : "(none)");
}

static bool prepare_for(Pixels *pixels, GstCaps *caps, Error *err)
{
    const GstStructure *fields = gst_caps_get_structure(caps, 0);
    if (!pixels_check_memory(caps, err)) return false;
    RawImage *shape = &pixels->shape;
    if (!gst_structure_get_int(fields, "width", &shape->width) ||
        !gst_structure_get_int(fields, "height", &shape->height) || shape->width < 1 ||
        shape->height < 1 || shape->width > 2 * MAX_IMAGE_SIDE ||
        shape->height > 2 * MAX_IMAGE_SIDE)
        return error_input(err, "the frames are %dx%d, but each side must be 1 to %d pixels",
                           shape->width, shape->height, 2 * MAX_IMAGE_SIDE);
    if (gst_structure_has_name(fields, "video/x-bayer")) return prepare_bayer(pixels, fields, err);
    if (!gst_video_info_from_caps(&pixels->info, caps))
        return error_input(err, "the frames' caps do not describe raw video");
    return describe_video(&pixels->info, shape) || prepare_converter(pixels, err);
}

bool pixels_prepare(Pixels *pixels, GstCaps *caps, Error *err)
{
    if (!caps) return error_input(err, "the pipeline gives data without caps: add a decoder");
    if (caps == pixels->caps) return true;
    pixels_free(pixels);
    if (!prepare_for(pixels, caps, err)) return false;
    pixels->caps = gst_caps_ref(caps);
    return true;
}

/* Bayer has no video meta to give a camera's padded rows, but the buffer's size does. */
static GstVideoInfo layout_of(const Pixels *pixels, GstBuffer *buffer)
{
    GstVideoInfo info = pixels->info;
    const size_t size = gst_buffer_get_size(buffer), stride = size / (size_t)info.height;
    const Encoding encoding = pixels->shape.encoding;
    if (encoding >= ENCODING_BAYER_RGGB && encoding <= ENCODING_BAYER_BGGR &&
        size % (size_t)info.height == 0 && stride >= raw_row_bytes(&pixels->shape, 0)) {
        info.stride[0] = (int)stride;
        info.size = size;
    }
    return info;
}

/* GStreamer would refuse too, but with a critical warning for each frame. */
static bool fits(const GstVideoInfo *info, GstBuffer *buffer)
{
    const GstVideoMeta *meta = gst_buffer_get_video_meta(buffer);
    if (!meta) return gst_buffer_get_size(buffer) >= info->size;
    return meta->format == GST_VIDEO_INFO_FORMAT(info) && (int)meta->width >= info->width &&
           (int)meta->height >= info->height;
}

bool pixels_map(Pixels *pixels, GstBuffer *buffer, RawImage *image)
{
    GstVideoInfo info = layout_of(pixels, buffer);
    if (!fits(&info, buffer) || !gst_video_frame_map(&pixels->mapped, &info, buffer, GST_MAP_READ))
        return false;
    const GstVideoFrame *frame = &pixels->mapped;
    if (pixels->converter) {
        gst_video_converter_frame(pixels->converter, frame, &pixels->converted);
        frame = &pixels->converted;
    }
    *image = pixels->shape;
    for (int i = 0; i < raw_plane_count(image); i++) {
        const int plane = (int)GST_VIDEO_FRAME_COMP_PLANE(frame, i); /* YV12 has V before U */
        image->planes[i] = GST_VIDEO_FRAME_PLANE_DATA(frame, plane);
        image->strides[i] = (size_t)GST_VIDEO_FRAME_PLANE_STRIDE(frame, plane);
    }
    return true;
}

void pixels_unmap(Pixels *pixels)
{
    if (pixels->mapped.buffer) gst_video_frame_unmap(&pixels->mapped);
    pixels->mapped.buffer = NULL;
}

void pixels_free(Pixels *pixels)
{
    pixels_unmap(pixels);
    if (pixels->converted.buffer) gst_video_frame_unmap(&pixels->converted);
    if (pixels->converter) gst_video_converter_free(pixels->converter);
    if (pixels->caps) gst_caps_unref(pixels->caps);
    *pixels = (Pixels){0};
}
