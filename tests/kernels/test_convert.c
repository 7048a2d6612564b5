/* Raw frames of every encoding, against each format's definition worked in double precision. */
#include "base/random.h"
#include "cuda/convert/convert.h"
#include "support/picture.h"
#include "support/rig.h"

#include <math.h>
#include <string.h>

typedef struct Case {
    RawImage frame; /* without its planes */
    EyeLayout layout;
    int width, height;  /* of one eye */
    bool pinned, alone; /* alone: one output at a time */
    unsigned seed;
} Case;

static const SaccadeFormat formats[] = {SACCADE_GREY8, SACCADE_GREY16, SACCADE_RGB8};

static int eye_count(const Case *it)
{
    return it->layout != EYES_MONO || encoding_holds_pair(it->frame.encoding) ? 2 : 1;
}

/* Noise, in planes that have odd strides and addresses, and that end where their memory ends. */
static RawImage noisy_frame(Rig *rig, const Case *it)
{
    uint64_t random = it->seed;
    RawImage frame = it->frame;
    frame.width = it->width * (it->layout == EYES_SIDE_BY_SIDE ? 2 : 1);
    frame.height = it->height * (it->layout > EYES_SIDE_BY_SIDE ? 2 : 1);
    for (int plane = 0; plane < raw_plane_count(&frame); plane++) {
        const size_t lead = (size_t)random_below(&random, 16);
        const size_t row_bytes = raw_row_bytes(&frame, plane);
        frame.strides[plane] = row_bytes + (size_t)random_below(&random, 20);
        const size_t bytes =
            lead + frame.strides[plane] * (size_t)(raw_rows(&frame, plane) - 1) + row_bytes;
        uint8_t *memory = NULL;
        assert_ok(memory = it->pinned ? stream_alloc_pinned(&rig->stream, bytes, &err)
                                      : stream_alloc_host(&rig->stream, bytes, &err));
        for (size_t i = 0; i < bytes; i++) memory[i] = (uint8_t)random_next(&random);
        frame.planes[plane] = memory + lead;
    }
    return frame;
}

static int byte_at(const RawImage *frame, int plane, int index, int y)
{
    return ((const uint8_t *)frame->planes[plane])[(size_t)y * frame->strides[plane] + index];
}

/* From 0 to 1. */
static double level_at(const RawImage *frame, int index, int y)
{
    const int bits = raw_bits(frame);
    if (bits == 8) return byte_at(frame, 0, index, y) / 255.0;
    const int word = byte_at(frame, 0, 2 * index, y) + 256 * byte_at(frame, 0, 2 * index + 1, y);
    return ((word >> frame->shift) % (1 << bits)) / ((1 << bits) - 1.0);
}

typedef struct Colour {
    double rgb[3], grey;
} Colour;

static Colour from_grey(double grey) { return (Colour){{grey, grey, grey}, grey}; }

static Colour from_rgb(double r, double g, double b)
{
    return (Colour){{r, g, b}, 0.299 * r + 0.587 * g + 0.114 * b};
}

/* The coefficients as BT.601 and BT.709 print them. */
static Colour from_yuv(const RawImage *frame, int y_byte, int u_byte, int v_byte)
{
    const double y = frame->full_range ? y_byte / 255.0 : (y_byte - 16) / 219.0;
    const double u = (u_byte - 128) / (frame->full_range ? 255.0 : 224.0);
    const double v = (v_byte - 128) / (frame->full_range ? 255.0 : 224.0);
    if (frame->matrix == MATRIX_BT709)
        return (Colour){{y + 1.5748 * v, y - 0.187324 * u - 0.468124 * v, y + 1.8556 * u}, y};
    return (Colour){{y + 1.402 * v, y - 0.344136 * u - 0.714136 * v, y + 1.772 * u}, y};
}

static int frame_x(const Case *it, int eye, int x)
{
    return it->layout == EYES_SIDE_BY_SIDE ? eye * it->width + x : x;
}

static int frame_y(const Case *it, int eye, int y)
{
    if (it->layout == EYES_INTERLEAVED) return 2 * y + eye;
    return it->layout == EYES_TOP_BOTTOM ? eye * it->height + y : y;
}

static int reflect(int i, int size)
{
    if (size == 1) return 0;
    return i < 0 ? 1 : i == size ? size - 2 : i;
}

/* Each colour is the pixel's own sample, or else the mean of that colour's in the 3x3 around it. */
static Colour from_mosaic(const Case *it, const RawImage *frame, int eye, int x, int y)
{
    const char *order = encoding_name(frame->encoding);
    double rgb[3];
    for (int c = 0; c < 3; c++) {
        const int reach = order[y % 2 * 2 + x % 2] == "rgb"[c] ? 0 : 1;
        double sum = 0;
        int count = 0;
        for (int v = y - reach; v <= y + reach; v++)
            for (int u = x - reach; u <= x + reach; u++) {
                if (order[(v & 1) * 2 + (u & 1)] != "rgb"[c]) continue;
                sum += level_at(frame, frame_x(it, eye, reflect(u, it->width)),
                                frame_y(it, eye, reflect(v, it->height)));
                count++;
            }
        rgb[c] = sum / count;
    }
    return from_rgb(rgb[0], rgb[1], rgb[2]);
}

static Colour true_colour(const Case *it, const RawImage *f, int eye, int eye_x, int eye_y)
{
    const int x = frame_x(it, eye, eye_x);
    const int y = frame_y(it, eye, eye_y);
    const int even = x / 2 * 2;
    const int n = f->encoding == ENCODING_RGBX || f->encoding == ENCODING_BGRX ? 4 * x : 3 * x;
    switch (f->encoding) {
    case ENCODING_GREY:
    case ENCODING_Z16: return from_grey(level_at(f, x, y));
    case ENCODING_RGB:
    case ENCODING_RGBX:
        return from_rgb(level_at(f, n, y), level_at(f, n + 1, y), level_at(f, n + 2, y));
    case ENCODING_BGR:
    case ENCODING_BGRX:
        return from_rgb(level_at(f, n + 2, y), level_at(f, n + 1, y), level_at(f, n, y));
    case ENCODING_YUYV:
        return from_yuv(f, byte_at(f, 0, 2 * x, y), byte_at(f, 0, 2 * even + 1, y),
                        byte_at(f, 0, 2 * even + 3, y));
    case ENCODING_UYVY:
        return from_yuv(f, byte_at(f, 0, 2 * x + 1, y), byte_at(f, 0, 2 * even, y),
                        byte_at(f, 0, 2 * even + 2, y));
    case ENCODING_NV12:
        return from_yuv(f, byte_at(f, 0, x, y), byte_at(f, 1, even, y / 2),
                        byte_at(f, 1, even + 1, y / 2));
    case ENCODING_I420:
        return from_yuv(f, byte_at(f, 0, x, y), byte_at(f, 1, x / 2, y / 2),
                        byte_at(f, 2, x / 2, y / 2));
    case ENCODING_Y8I: return from_grey(level_at(f, 2 * x + eye, y));
    case ENCODING_Y12I: {
        const int both =
            byte_at(f, 0, n, y) + (byte_at(f, 0, n + 1, y) << 8) + (byte_at(f, 0, n + 2, y) << 16);
        return from_grey((eye ? both / 4096 : both % 4096) / 4095.0);
    }
    default: return from_mosaic(it, f, eye, eye_x, eye_y);
    }
}

static void assert_right(const Case *it, const RawImage *frame, int eye, const Image *image)
{
    const double white = picture_white(image);
    const int channels = image->format == SACCADE_RGB8 ? 3 : 1;
    /* Half a step of the output; and where there is arithmetic, rounding at the source's depth. */
    const double source_step = white / ((1 << raw_bits(frame)) - 1);
    const bool exact = frame->encoding == ENCODING_GREY || frame->encoding >= ENCODING_Y8I;
    const bool mosaic = frame->encoding >= ENCODING_BAYER_RGGB && !exact;
    const double rounded = white == 255 && source_step == 1 && !(mosaic && channels == 1) ? 0.02
                           : mosaic                                                       ? 2
                                                                                          : 1.3;
    const double tolerance = 0.53 + (exact ? 0 : rounded * source_step);
    for (int y = 0; y < it->height; y++)
        for (int i = 0; i < it->width * channels; i++) {
            const Colour truth = true_colour(it, frame, eye, i / channels, y);
            const double level = channels == 3 ? truth.rgb[i % 3] : truth.grey;
            const double wanted = fmin(fmax(level, 0), 1) * white;
            const int got = (int)picture_sample(image, i / channels, y, i % channels);
            if (fabs(got - wanted) > tolerance)
                test_fail("%d-bit %s, %s, seed %u: %s of eye %d is %d at %d, %d, not %.2f",
                          raw_bits(frame), encoding_name(frame->encoding),
                          eye_layout_names[it->layout], it->seed, format_name(image->format), eye,
                          got, i / channels, y, wanted);
        }
}

static Convert *create_for(Rig *rig, const RawImage *frame, EyeLayout layout)
{
    RawImage block = *frame; /* of four pixels, which holds each plane's whole unit */
    block.width = block.height = 2;
    const ConvertSettings settings = {.width = frame->width,
                                      .height = frame->height,
                                      .layout = layout,
                                      .max_pixel_bytes =
                                          ((int)raw_lay_out(&block, NULL, 1) + 3) / 4};
    Convert *convert = NULL;
    assert_ok(convert = rig->stream.kernels->convert->create(&rig->stream, &settings, &err));
    return convert;
}

static void convert_to_all(Rig *rig, const void *arguments)
{
    const Case *it = arguments;
    const RawImage frame = noisy_frame(rig, it);
    Convert *convert = create_for(rig, &frame, it->layout);
    ConvertOutput outputs[CONVERT_MAX_OUTPUTS];
    const int count = eye_count(it) * COUNT_OF(formats);
    for (int i = 0; i < count; i++)
        outputs[i] = (ConvertOutput){rig_output_image(rig, format_name(formats[i % 3]), it->width,
                                                      it->height, formats[i % 3]),
                                     i / 3};
    const int at_once = it->alone ? 1 : count;
    for (int i = 0; i < count; i += at_once)
        assert_ok(rig->stream.kernels->convert->run(convert, &frame, it->pinned, &outputs[i],
                                                    at_once, &err) &&
                  stream_wait(&rig->stream, &err));
    for (int i = 0; i < count && rig->stream.device->backend == BACKEND_CPU; i++) {
        const Image seen = rig_read_image(rig, &outputs[i].image);
        assert_right(it, &frame, outputs[i].eye, &seen);
    }
}

/* Each size once, with layouts, matrices and kinds of memory dealt at random. */
static void try_encoding(Encoding encoding, int bits, int shift)
{
    static const int sizes[][2] = {{1, 1}, {2, 18}, {35, 3}, {6, 4}, {257, 17}, {514, 34}};
    uint64_t random = (uint64_t)encoding * 1000 + (uint64_t)bits * 10 + (uint64_t)shift;
    const int first_layout = random_below(&random, 3);
    int halved = 0;
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        Case it = {
            .frame = {.encoding = encoding,
                      .bits = bits,
                      .shift = shift,
                      .matrix = i % 2 ? MATRIX_BT709 : MATRIX_BT601,
                      .full_range = i / 2 == 1},
            .width = sizes[i][0],
            .height = sizes[i][1],
            .pinned = random_below(&random, 2) > 0,
            .alone = i % 3 == 2,
            .seed = random_next(&random),
        };
        if (it.width % 2 == 0 && !encoding_holds_pair(encoding))
            it.layout = (EyeLayout)(1 + (first_layout + halved++) % 3);
        assert_twins_agree(convert_to_all, &it, "%d-bit %s, %dx%d", bits, encoding_name(encoding),
                           it.width, it.height);
    }
}

static void every_encoding_follows_its_definition(void **state)
{
    for (Encoding encoding = 0; encoding < ENCODING_COUNT; encoding++) try_encoding(encoding, 0, 0);
    skip_without_gpu();
}

static void deep_samples_are_shifted_and_scaled(void **state)
{
    try_encoding(ENCODING_GREY, 10, 0);
    try_encoding(ENCODING_GREY, 12, 4);
    try_encoding(ENCODING_GREY, 16, 0);
    try_encoding(ENCODING_RGB, 16, 0);
    try_encoding(ENCODING_BAYER_RGGB, 10, 6); /* as an Orin delivers them */
    try_encoding(ENCODING_BAYER_GRBG, 10, 0);
    try_encoding(ENCODING_BAYER_GBRG, 12, 3);
    try_encoding(ENCODING_BAYER_BGGR, 16, 0);
    skip_without_gpu();
}

static void depth_keeps_its_counts(void **state)
{
    const uint16_t counts[] = {0, 1, 1000, 4095};
    Rig rig;
    rig_open(&rig, BACKEND_AUTO);
    const RawImage frames[] = {
        {.encoding = ENCODING_Z16, .width = 4, .height = 1, .planes = {counts}, .strides = {8}},
        {.encoding = ENCODING_GREY,
         .width = 4,
         .height = 1,
         .planes = {counts},
         .strides = {8},
         .bits = 12},
    };
    for (int i = 0; i < COUNT_OF(frames); i++) {
        const ConvertOutput depth = {rig_output_image(&rig, "depth", 4, 1, SACCADE_DEPTH16), 0};
        Convert *convert = create_for(&rig, &frames[i], EYES_MONO);
        assert_ok(rig.stream.kernels->convert->run(convert, &frames[i], false, &depth, 1, &err));
        assert_memory_equal(rig_read(&rig, depth.image.data), counts, sizeof counts);
    }
    rig_close(&rig);
}

static void assert_frame_refused(RawImage frame, EyeLayout layout, SaccadeFormat format, int eye,
                                 const char *words)
{
    static const uint8_t memory[64];
    Rig rig;
    rig_open(&rig, BACKEND_CPU);
    frame.width = 6;
    frame.height = 2;
    if (!frame.planes[0]) raw_lay_out(&frame, memory, 1);
    const int width = layout == EYES_SIDE_BY_SIDE ? 3 : 6;
    const ConvertOutput output = {rig_output_image(&rig, "image", width, 2, format), eye};
    Convert *convert = create_for(&rig, &frame, layout);
    assert_refused(rig.stream.kernels->convert->run(convert, &frame, false, &output, 1, &err),
                   words);
    rig_close(&rig);
}

static void impossible_requests_are_explained(void **state)
{
    const RawImage yuyv = {.encoding = ENCODING_YUYV};
    assert_frame_refused(yuyv, EYES_MONO, SACCADE_GREY8, 1, "no right eye");
    assert_frame_refused(yuyv, EYES_MONO, SACCADE_DEPTH16, 0, "cannot be made from a yuyv");
    assert_frame_refused(yuyv, EYES_SIDE_BY_SIDE, SACCADE_GREY8, 0, "even size");
    assert_frame_refused((RawImage){.encoding = ENCODING_Y8I}, EYES_SIDE_BY_SIDE, SACCADE_GREY8, 0,
                         "both eyes in each pixel");
    assert_frame_refused((RawImage){.bits = 12, .shift = 6}, EYES_MONO, SACCADE_GREY8, 0, "0 to 4");
    assert_frame_refused((RawImage){.planes = {"short"}, .strides = {2}}, EYES_MONO, SACCADE_GREY8,
                         0, "stride of 2");
    int width = 0;
    int height = 0;
    const ConvertSettings odd = {.width = 641, .height = 480, .layout = EYES_SIDE_BY_SIDE};
    assert_refused(convert_eye_size(&odd, &width, &height, &err), "width is odd");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_encoding_follows_its_definition),
        cmocka_unit_test(deep_samples_are_shifted_and_scaled),
        cmocka_unit_test(depth_keeps_its_counts),
        cmocka_unit_test(impossible_requests_are_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
