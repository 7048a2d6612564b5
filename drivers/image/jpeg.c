/* JPEG through libjpeg-turbo, which reports errors by longjmp. */
#include "drivers/image/codec.h"

#include <jerror.h>
#include <jpeglib.h>
#include <setjmp.h>

/* Each scan of a progressive file costs a pass over the image; encoders write about ten. */
enum { MAX_SCANS = 100 };

typedef struct Jpeg {
    struct jpeg_decompress_struct decoder; /* first, so that the callbacks can find the rest */
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr progress;
    jmp_buf escape;
    FILE *stream; /* or else: */
    const void *data;
    size_t size;
    Error *err;
} Jpeg;

static void on_error(j_common_ptr common)
{
    Jpeg *jpeg = (Jpeg *)common;
    char message[JMSG_LENGTH_MAX];
    jpeg->errors.format_message(common, message);
    error_input(jpeg->err, "damaged JPEG: %s", message);
    longjmp(jpeg->escape, 1);
}

/* After most warnings the library would make up the pixels that it lacks. */
static void on_message(j_common_ptr common, int level)
{
    const Jpeg *jpeg = (Jpeg *)common;
    const int code = jpeg->errors.msg_code;
    const bool is_warning = level < 0;
    const bool harmless = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR ||
                          code == JWRN_ADOBE_XFORM || code == JWRN_NOT_SEQUENTIAL;
    /* If more than the end marker is missing, another warning follows. */
    const bool unended_frame =
        code == JWRN_JPEG_EOF && !jpeg->stream && !jpeg->decoder.progressive_mode;
    if (is_warning && !harmless && !unended_frame) on_error(common);
}

static void on_progress(j_common_ptr common)
{
    Jpeg *jpeg = (Jpeg *)common;
    if (jpeg->decoder.input_scan_number <= MAX_SCANS) return;
    error_input(jpeg->err, "the JPEG is past the limit of %d scans", MAX_SCANS);
    longjmp(jpeg->escape, 1);
}

static bool read_jpeg(Jpeg *jpeg, ImageFile *file)
{
    struct jpeg_decompress_struct *decoder = &jpeg->decoder;
    if (setjmp(jpeg->escape)) return false;
    jpeg_create_decompress(decoder);
    decoder->progress = &jpeg->progress;
    if (jpeg->stream)
        jpeg_stdio_src(decoder, jpeg->stream);
    else
        jpeg_mem_src(decoder, jpeg->data, jpeg->size);
    jpeg_read_header(decoder, TRUE);
    if (decoder->num_components == 4)
        return error_input(jpeg->err, "the JPEG is CMYK: save it as RGB or grey");
    const bool grey = file->luma_only || decoder->num_components == 1;
    decoder->out_color_space = grey ? JCS_GRAYSCALE : JCS_RGB;
    if (!codec_reserve(file, decoder->image_width, decoder->image_height, grey ? 1 : 3, 8,
                       jpeg->err))
        return false;
    if (file->header_only) return true;
    jpeg_start_decompress(decoder);
    while (decoder->output_scanline < decoder->output_height) {
        JSAMPROW row = codec_row(file, (int)decoder->output_scanline);
        jpeg_read_scanlines(decoder, &row, 1);
    }
    jpeg_finish_decompress(decoder);
    return true;
}

static bool decode(Jpeg *jpeg, ImageFile *file)
{
    jpeg->decoder.err = jpeg_std_error(&jpeg->errors);
    jpeg->errors.error_exit = on_error;
    jpeg->errors.emit_message = on_message;
    jpeg->progress.progress_monitor = on_progress;
    const bool read = read_jpeg(jpeg, file);
    jpeg_destroy_decompress(&jpeg->decoder);
    return read;
}

bool codec_decode_jpeg(ImageFile *file, FILE *stream, Error *err)
{
    return decode(&(Jpeg){.stream = stream, .err = err}, file);
}

bool image_file_decode_jpeg(ImageFile *file, const void *data, size_t size, Error *err)
{
    return decode(&(Jpeg){.data = data, .size = size, .err = err}, file);
}
