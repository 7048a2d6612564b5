#include "drivers/image_file.h"

#include "base/limits.h"
#include "drivers/image/codec.h"
#include "drivers/whole_file.h"

#include <stdlib.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "16-bit samples and PFM are little-endian");

bool codec_reserve(ImageFile *file, uint32_t width, uint32_t height, int channels, int bits,
                   Error *err)
{
    const uint32_t longer = width > height ? width : height;
    const uint32_t shorter = width > height ? height : width;
    if (shorter < 1) return error_input(err, "the image has no pixels");
    if (shorter > MAX_IMAGE_SIDE || longer > 2 * MAX_IMAGE_SIDE)
        return error_input(err, "%ux%u is past the limit of %dx%d for each eye", width, height,
                           MAX_IMAGE_SIDE, MAX_IMAGE_SIDE);
    const size_t stride = (size_t)width * channels * (bits / 8), bytes = stride * height;
    file->full_scale = false;
    file->image = (RawImage){.encoding = channels == 1 ? ENCODING_GREY : ENCODING_RGB,
                             .width = (int)width,
                             .height = (int)height,
                             .strides = {stride},
                             .bits = bits,
                             .full_range = true};
    if (bytes > file->capacity && !file->header_only) {
        if (file->borrowed)
            return error_input(err, "a %ux%u %d-bit %s image is larger than was expected", width,
                               height, bits, channels == 1 ? "grey" : "colour");
        free(file->pixels);
        file->capacity = 0;
        file->pixels = malloc(bytes);
        if (!file->pixels) return error_runtime(err, "no memory for a %ux%u image", width, height);
        file->capacity = bytes;
    }
    file->image.planes[0] = file->pixels;
    return true;
}

void image_file_free(ImageFile *file)
{
    if (!file->borrowed) free(file->pixels);
    file->image = (RawImage){0};
    file->pixels = NULL;
    file->capacity = 0;
}

bool image_file_decode(ImageFile *file, FILE *stream, Error *err)
{
    const int first = getc(stream);
    if (first == EOF)
        return ferror(stream) ? error_input_errno(err, "cannot read it")
                              : error_input(err, "the file is empty");
    ungetc(first, stream);
    switch (first) {
    case 0x89: return codec_decode_png(file, stream, err);
    case 0xff: return codec_decode_jpeg(file, stream, err);
    case 0xef: /* an editor's byte order mark, before an ASCII PNM */
    case 'P': return codec_decode_pnm(file, stream, err);
    default: return error_input(err, "not a PNG, JPEG or PNM image");
    }
}

bool image_file_read(ImageFile *file, const char *path, Error *err)
{
    FILE *stream = fopen(path, "rbe");
    if (!stream) return error_input_errno(err, "cannot open %s", path);
    const bool decoded = image_file_decode(file, stream, err);
    fclose(stream);
    return decoded || error_prefix(err, "%s", path);
}

static size_t count_words(const ImageFile *file)
{
    return file->image.bits == 16 ? file->image.strides[0] / 2 * file->image.height : 0;
}

int image_file_bits_used(const ImageFile *file)
{
    if (file->full_scale) return file->image.bits;
    const uint16_t *words = file->pixels;
    unsigned seen = 0;
    for (size_t i = 0, count = count_words(file); i < count; i++) seen |= words[i];
    int bits = 8;
    while (seen >> bits) bits += 2;
    return bits;
}

/* The top bits repeat below, so that white stays white. */
void image_file_stretch(const ImageFile *file, int bits)
{
    uint16_t *words = file->pixels;
    for (size_t i = 0, count = bits < 16 ? count_words(file) : 0; i < count; i++)
        words[i] = (uint16_t)(words[i] << (16 - bits) | words[i] >> (2 * bits - 16));
}

static void copy_as_grey(const ImageFile *file, const Image *grey)
{
    const size_t step = file->image.bits / 8, top = step - 1;
    image_file_stretch(file, image_file_bits_used(file));
    for (int y = 0; y < grey->height; y++) {
        const uint8_t *from = codec_row(file, y) + top;
        uint8_t *to = IMAGE_ROW(uint8_t, *grey, y);
        if (file->image.encoding == ENCODING_GREY)
            for (int x = 0; x < grey->width; x++, from += step) to[x] = *from;
        else /* BT.601, in 32768ths */
            for (int x = 0; x < grey->width; x++, from += 3 * step)
                to[x] = (9798 * from[0] + 19235 * from[step] + 3735 * from[2 * step] + 16384) >> 15;
    }
}

bool image_file_load_grey(Image *image, const char *path, Error *err)
{
    ImageFile file = {.luma_only = true};
    const bool loaded = image_file_read(&file, path, err) &&
                        image_alloc(image, file.image.width, file.image.height, SACCADE_GREY8, err);
    if (loaded) copy_as_grey(&file, image);
    image_file_free(&file);
    return loaded;
}

bool image_file_write_png(const Image *image, const char *path, Error *err)
{
    WholeFile file;
    return whole_file_open(&file, path, err) &&
           whole_file_close(&file, image_file_encode_png(image, true, file.stream, err), err);
}

bool image_file_write_pfm(const Image *image, const char *path, Error *err)
{
    if (format_pixel_bytes(image->format) != sizeof(float))
        return error_input(err, "%s: PFM cannot hold %s", path, format_name(image->format));
    WholeFile file;
    if (!whole_file_open(&file, path, err)) return false;
    /* A negative scale says little-endian, and the bottom row comes first. */
    fprintf(file.stream, "Pf\n%d %d\n-1.0\n", image->width, image->height);
    for (int y = image->height - 1; y >= 0; y--)
        fwrite(IMAGE_ROW(float, *image, y), sizeof(float), image->width, file.stream);
    return whole_file_close(&file, true, err);
}
