/* Netpbm's P1 to P6. Samples are stretched so that the file's maximum becomes 255 or 65535. */
#include "drivers/image/codec.h"

#include <string.h>

typedef struct Pnm {
    FILE *stream;
    bool ascii, bitmap;
    uint32_t white, stretched_white;
} Pnm;

static bool is_blank(int c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
static bool is_digit(int c) { return c >= '0' && c <= '9'; }

/* A comment counts as the line end that closes it. */
static int next_character(FILE *stream)
{
    int c = getc_unlocked(stream);
    if (c == '#')
        while (c != '\n' && c != '\r' && c != EOF) c = getc_unlocked(stream);
    return c;
}

static bool cut_short(Error *err) { return error_input(err, "damaged PNM: it is cut short"); }

/* Also takes the one blank that follows, unless the number is a bitmap's single digit. */
static bool read_number(FILE *stream, bool one_digit, uint32_t *number, Error *err)
{
    int c = next_character(stream);
    while (is_blank(c)) c = next_character(stream);
    if (c == EOF) return cut_short(err);
    for (*number = 0; is_digit(c) && *number < 100000000; c = next_character(stream)) {
        *number = *number * 10 + (c - '0');
        if (one_digit) return true;
    }
    return is_blank(c) || c == EOF || error_input(err, "damaged PNM: expected a whole number");
}

static bool read_header(Pnm *pnm, ImageFile *file, Error *err)
{
    char magic[3] = "";
    int first = getc(pnm->stream);
    if (first == 0xef && fread(magic, 1, 3, pnm->stream) == 3 && memcmp(magic, "\xbb\xbf", 2) == 0)
        first = (unsigned char)magic[2];
    const int kind = getc(pnm->stream) - '0';
    if (first != 'P' || kind < 1 || kind > 6)
        return error_input(err, "not a PNG, JPEG or PNM (P1 to P6) image");
    pnm->ascii = kind <= 3;
    pnm->bitmap = kind % 3 == 1;
    pnm->white = 1;
    uint32_t width = 0, height = 0;
    if (!read_number(pnm->stream, false, &width, err) ||
        !read_number(pnm->stream, false, &height, err) ||
        (!pnm->bitmap && !read_number(pnm->stream, false, &pnm->white, err)))
        return false;
    if (pnm->white < 1 || pnm->white > UINT16_MAX)
        return error_input(err, "damaged PNM: its maximum of %u is not 1 to 65535", pnm->white);
    return codec_reserve(file, width, height, kind % 3 == 0 ? 3 : 1, pnm->white > 255 ? 16 : 8,
                         err);
}

static bool store(const Pnm *pnm, void *row, size_t index, uint32_t value, Error *err)
{
    if (value > pnm->white)
        return error_input(err, "damaged PNM: %u is above its maximum of %u", value, pnm->white);
    if (pnm->bitmap) value = !value; /* 1 is ink */
    if (pnm->stretched_white != pnm->white)
        value = (value * pnm->stretched_white + pnm->white / 2) / pnm->white;
    if (pnm->white > 255)
        ((uint16_t *)row)[index] = (uint16_t)value;
    else
        ((uint8_t *)row)[index] = (uint8_t)value;
    return true;
}

static bool read_ascii_row(const Pnm *pnm, uint8_t *row, size_t samples, Error *err)
{
    uint32_t value = 0;
    for (size_t i = 0; i < samples; i++)
        if (!read_number(pnm->stream, pnm->bitmap, &value, err) || !store(pnm, row, i, value, err))
            return false;
    return true;
}

static uint32_t packed_sample(const Pnm *pnm, const uint8_t *row, size_t i)
{
    if (pnm->bitmap) return row[i / 8] >> (7 - i % 8) & 1;
    return pnm->white > 255 ? row[2 * i] << 8 | row[2 * i + 1] : row[i];
}

static bool read_binary_row(const Pnm *pnm, uint8_t *row, size_t samples, Error *err)
{
    const size_t bytes = pnm->bitmap ? (samples + 7) / 8 : samples * (pnm->white > 255 ? 2 : 1);
    if (fread(row, 1, bytes, pnm->stream) != bytes) return cut_short(err);
    if (pnm->white == 255) return true;
    /* From the right, since a bitmap grows where it lies. */
    for (size_t i = samples; i-- > 0;)
        if (!store(pnm, row, i, packed_sample(pnm, row, i), err)) return false;
    return true;
}

bool codec_decode_pnm(ImageFile *file, FILE *stream, Error *err)
{
    Pnm pnm = {.stream = stream};
    if (!read_header(&pnm, file, err)) return false;
    pnm.stretched_white = file->counts ? pnm.white : (1U << file->image.bits) - 1;
    file->full_scale = pnm.stretched_white != pnm.white;
    if (file->header_only) return true;
    const size_t samples = file->image.strides[0] / (file->image.bits / 8);
    for (int y = 0; y < file->image.height; y++)
        if (!(pnm.ascii ? read_ascii_row : read_binary_row)(&pnm, codec_row(file, y), samples, err))
            return false;
    return true;
}
