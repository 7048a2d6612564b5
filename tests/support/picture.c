#include "support/picture.h"

#include "drivers/image_file.h"
#include "support/test.h"

#include <math.h>

double picture_white(const Image *image)
{
    return format_pixel_bytes(image->format) == 2 ? UINT16_MAX : UINT8_MAX;
}

double picture_sample(const Image *image, int x, int y, int channel)
{
    if (format_pixel_bytes(image->format) == 2) return IMAGE_ROW(uint16_t, *image, y)[x];
    return IMAGE_ROW(uint8_t, *image, y)[image->format == SACCADE_RGB8 ? 3 * x + channel : x];
}

double picture_between(const Image *image, double x, double y, int channel)
{
    x = fmin(fmax(x, 0), image->width - 1);
    y = fmin(fmax(y, 0), image->height - 1);
    double sum = 0;
    for (int v = (int)y; v <= (int)ceil(y); v++)
        for (int u = (int)x; u <= (int)ceil(x); u++)
            sum += (1 - fabs(x - u)) * (1 - fabs(y - v)) * picture_sample(image, u, v, channel);
    return sum;
}

void assert_same_image(const Image *a, const Image *b)
{
    assert_true(a->width == b->width && a->height == b->height && a->format == b->format);
    for (int y = 0; y < a->height; y++)
        assert_memory_equal(IMAGE_ROW(char, *a, y), IMAGE_ROW(char, *b, y), image_row_bytes(a));
}

const char *picture_save(const char *name, Image image)
{
    const char *path = test_scratch_path("%s", name);
    assert_ok(image_file_write_png(&image, path, &err));
    image_free(&image);
    return path;
}
