/* PNG through libpng, which reports errors by longjmp. */
#include "drivers/image/codec.h"

#include <png.h>
#include <zlib.h>

static void on_read_error(png_structp png, const char *message)
{
    error_input(png_get_error_ptr(png), "damaged PNG: %s", message);
    png_longjmp(png, 1);
}

static void on_write_error(png_structp png, const char *message)
{
    error_errno(png_get_error_ptr(png), "%s", message);
    png_longjmp(png, 1);
}

/* Warnings are about chunks that we do not use. */
static void on_warning(png_structp png, const char *message)
{
    (void)png;
    (void)message;
}

static void read_bytes(png_structp png, png_bytep bytes, size_t count)
{
    if (fread(bytes, 1, count, png_get_io_ptr(png)) != count) png_error(png, "it is cut short");
}

static bool read_png(png_structp png, png_infop info, ImageFile *file, Error *err)
{
    if (setjmp(png_jmpbuf(png))) return false;
    /* Skips text and profiles, which could inflate to any size. */
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_AS_DEFAULT, (png_const_bytep) "sBIT", 1);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX); /* ours give a better message */
    png_read_info(png, info);
    const int channels = png_get_color_type(png, info) & PNG_COLOR_MASK_COLOR ? 3 : 1;
    if (!codec_reserve(file, png_get_image_width(png, info), png_get_image_height(png, info),
                       channels, png_get_bit_depth(png, info) == 16 ? 16 : 8, err))
        return false;
    png_color_8p significant = NULL;
    file->full_scale = png_get_sBIT(png, info, &significant) &&
                       (channels == 1 ? significant->gray : significant->green) == 16;
    if (file->header_only) return true;
    png_set_expand(png);
    png_set_strip_alpha(png);
    png_set_swap(png);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    for (int pass = 0; pass < passes; pass++)
        for (int y = 0; y < file->image.height; y++) png_read_row(png, codec_row(file, y), NULL);
    png_read_end(png, NULL);
    return true;
}

bool codec_decode_png(ImageFile *file, FILE *stream, Error *err)
{
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, err, on_read_error, on_warning);
    png_infop info = png_create_info_struct(png);
    png_set_read_fn(png, stream, read_bytes);
    const bool read =
        info ? read_png(png, info, file, err) : error_runtime(err, "no memory for libpng");
    png_destroy_read_struct(&png, &info, NULL);
    return read;
}

static bool write_png(png_structp png, png_infop info, const Image *image, bool compress)
{
    if (setjmp(png_jmpbuf(png))) return false;
    const int pixel_bytes = format_pixel_bytes(image->format);
    png_set_IHDR(png, info, image->width, image->height, pixel_bytes == 2 ? 16 : 8,
                 pixel_bytes == 3 ? PNG_COLOR_TYPE_RGB : PNG_COLOR_TYPE_GRAY, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    if (pixel_bytes == 2) png_set_sBIT(png, info, &(png_color_8){.gray = 16}); /* however dark */
    /* Camera images hold few repeats, so a search for them costs time and saves little. */
    png_set_filter(png, PNG_FILTER_TYPE_DEFAULT, compress ? PNG_FILTER_UP : PNG_FILTER_NONE);
    png_set_compression_level(png, compress ? Z_BEST_SPEED : Z_NO_COMPRESSION);
    png_set_compression_strategy(png, Z_RLE);
    png_set_compression_buffer_size(png, 1 << 16);
    png_write_info(png, info);
    png_set_swap(png);
    for (int y = 0; y < image->height; y++) png_write_row(png, IMAGE_ROW(png_byte, *image, y));
    png_write_end(png, NULL);
    return true;
}

bool image_file_encode_png(const Image *image, bool compress, FILE *stream, Error *err)
{
    const int pixel_bytes = format_pixel_bytes(image->format);
    if (pixel_bytes < 1 || pixel_bytes > 3)
        return error_input(err, "PNG cannot hold %s", format_name(image->format));
    png_structp png =
        png_create_write_struct(PNG_LIBPNG_VER_STRING, err, on_write_error, on_warning);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, stream);
    const bool written =
        info ? write_png(png, info, image, compress) : error_runtime(err, "no memory for libpng");
    png_destroy_write_struct(&png, &info);
    return written;
}
