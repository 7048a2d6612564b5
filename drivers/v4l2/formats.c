#include "base/spelling.h"
#include "base/text.h"
#include "drivers/v4l2/camera.h"

const V4l2Format camera_formats[] = {
    {"YUYV", V4L2_PIX_FMT_YUYV, ENCODING_YUYV, 8},
    {"UYVY", V4L2_PIX_FMT_UYVY, ENCODING_UYVY, 8},
    {"NV12", V4L2_PIX_FMT_NV12, ENCODING_NV12, 8},
    {"NM12", V4L2_PIX_FMT_NV12M, ENCODING_NV12, 8},
    {"YU12", V4L2_PIX_FMT_YUV420, ENCODING_I420, 8},
    {"YM12", V4L2_PIX_FMT_YUV420M, ENCODING_I420, 8},
    {"RGB3", V4L2_PIX_FMT_RGB24, ENCODING_RGB, 8},
    {"BGR3", V4L2_PIX_FMT_BGR24, ENCODING_BGR, 8},
    {"XB24", V4L2_PIX_FMT_RGBX32, ENCODING_RGBX, 8},
    {"AB24", V4L2_PIX_FMT_RGBA32, ENCODING_RGBX, 8},
    {"XR24", V4L2_PIX_FMT_XBGR32, ENCODING_BGRX, 8},
    {"AR24", V4L2_PIX_FMT_ABGR32, ENCODING_BGRX, 8},
    {"GREY", V4L2_PIX_FMT_GREY, ENCODING_GREY, 8},
    {"Y10", V4L2_PIX_FMT_Y10, ENCODING_GREY, 10},
    {"Y12", V4L2_PIX_FMT_Y12, ENCODING_GREY, 12},
    {"Y14", V4L2_PIX_FMT_Y14, ENCODING_GREY, 14},
    {"Y16", V4L2_PIX_FMT_Y16, ENCODING_GREY, 16},
    {"RGGB", V4L2_PIX_FMT_SRGGB8, ENCODING_BAYER_RGGB, 8},
    {"GRBG", V4L2_PIX_FMT_SGRBG8, ENCODING_BAYER_GRBG, 8},
    {"GBRG", V4L2_PIX_FMT_SGBRG8, ENCODING_BAYER_GBRG, 8},
    {"BA81", V4L2_PIX_FMT_SBGGR8, ENCODING_BAYER_BGGR, 8},
    {"RG10", V4L2_PIX_FMT_SRGGB10, ENCODING_BAYER_RGGB, 10},
    {"BA10", V4L2_PIX_FMT_SGRBG10, ENCODING_BAYER_GRBG, 10},
    {"GB10", V4L2_PIX_FMT_SGBRG10, ENCODING_BAYER_GBRG, 10},
    {"BG10", V4L2_PIX_FMT_SBGGR10, ENCODING_BAYER_BGGR, 10},
    {"RG12", V4L2_PIX_FMT_SRGGB12, ENCODING_BAYER_RGGB, 12},
    {"BA12", V4L2_PIX_FMT_SGRBG12, ENCODING_BAYER_GRBG, 12},
    {"GB12", V4L2_PIX_FMT_SGBRG12, ENCODING_BAYER_GBRG, 12},
    {"BG12", V4L2_PIX_FMT_SBGGR12, ENCODING_BAYER_BGGR, 12},
    {"RG14", V4L2_PIX_FMT_SRGGB14, ENCODING_BAYER_RGGB, 14},
    {"GR14", V4L2_PIX_FMT_SGRBG14, ENCODING_BAYER_GRBG, 14},
    {"GB14", V4L2_PIX_FMT_SGBRG14, ENCODING_BAYER_GBRG, 14},
    {"BG14", V4L2_PIX_FMT_SBGGR14, ENCODING_BAYER_BGGR, 14},
    {"RG16", V4L2_PIX_FMT_SRGGB16, ENCODING_BAYER_RGGB, 16},
    {"GR16", V4L2_PIX_FMT_SGRBG16, ENCODING_BAYER_GRBG, 16},
    {"GB16", V4L2_PIX_FMT_SGBRG16, ENCODING_BAYER_GBRG, 16},
    {"BYR2", V4L2_PIX_FMT_SBGGR16, ENCODING_BAYER_BGGR, 16},
    {"MJPG", V4L2_PIX_FMT_MJPEG, ENCODING_RGB, 8},
    {"JPEG", V4L2_PIX_FMT_JPEG, ENCODING_RGB, 8},
    {"Y8I", V4L2_PIX_FMT_Y8I, ENCODING_Y8I, 8},
    {"Y12I", V4L2_PIX_FMT_Y12I, ENCODING_Y12I, 12},
    {"Z16", V4L2_PIX_FMT_Z16, ENCODING_Z16, 16},
    {0},
};

/* What data sheets and other programs call them. */
static const char *const synonyms[][2] = {{"MJPEG", "MJPG"}, {"YUY2", "YUYV"}, {"GRAY", "GREY"},
                                          {"Y8", "GREY"},    {"I420", "YU12"}, {"RGB", "RGB3"},
                                          {"BGR", "BGR3"},   {"BGGR", "BA81"}};

const V4l2Format *v4l2_format_named(const char *name, Error *err)
{
    for (int i = 0; i < COUNT_OF(synonyms); i++)
        if (text_same_word(name, synonyms[i][0])) name = synonyms[i][1];
    Spelling spelling = {.given = name};
    for (const V4l2Format *format = camera_formats; format->name; format++) {
        if (text_same_word(name, format->name)) return format;
        spelling_offer(&spelling, format->name);
    }
    error_input(err, "unknown pixel format \"%s\"", name);
    spelling_advise(&spelling, err);
    return NULL;
}

const V4l2Format *camera_format_of(uint32_t fourcc)
{
    for (const V4l2Format *format = camera_formats; format->name; format++)
        if (format->fourcc == fourcc) return format;
    return NULL;
}

bool camera_format_is_jpeg(const V4l2Format *format)
{
    return format->fourcc == V4L2_PIX_FMT_MJPEG || format->fourcc == V4L2_PIX_FMT_JPEG;
}

int v4l2_pixel_bytes(const V4l2Format *format)
{
    if (!format) return 4;
    RawImage block = {.encoding = format->encoding, .width = 2, .height = 2, .bits = format->bits};
    return ((int)raw_lay_out(&block, NULL, 1) + 3) / 4;
}
