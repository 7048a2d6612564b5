#include "support/pattern.h"

#include "base/random.h"
#include "support/test.h"

const char *pattern_name(Pattern pattern)
{
    static const char *const names[] = {"black", "white",  "flat",   "noise",
                                        "salt",  "checks", "texture"};
    return names[pattern];
}

static unsigned noise_at(int x, int y, unsigned seed)
{
    uint64_t state = (uint64_t)seed << 40 ^ (uint64_t)(y & 0xfffff) << 20 ^ (uint64_t)(x & 0xfffff);
    return random_next(&state) >> 16;
}

static unsigned sample_at(Pattern pattern, int x, int y, unsigned seed)
{
    switch (pattern) {
    case PATTERN_BLACK: return 0;
    case PATTERN_WHITE: return 0xffff;
    case PATTERN_FLAT: return noise_at(0, 0, seed);
    case PATTERN_NOISE: return noise_at(x, y, seed);
    case PATTERN_SALT: return noise_at(x, y, seed) & 1 ? 0xffff : 0;
    case PATTERN_CHECKS: return (x >> 3 ^ y >> 3) & 1 ? 0xe000 : 0x2000;
    default:
        return (noise_at(x, y, seed) + 4 * noise_at(x / 3, y / 3, seed + 1) +
                6 * noise_at(x / 7, y / 7, seed + 2) + 5 * noise_at(x / 19, y / 19, seed + 3)) /
               16;
    }
}

Image pattern_image(Pattern pattern, int width, int height, SaccadeFormat format, unsigned seed,
                    int shift)
{
    Image image;
    assert_ok(image_alloc(&image, width, height, format, &err));
    const bool wide = format == SACCADE_GREY16 || format == SACCADE_DEPTH16;
    const int channels = format == SACCADE_RGB8 ? 3 : 1;
    for (int y = 0; y < height; y++)
        for (int i = 0; i < width * channels; i++) {
            const unsigned sample =
                sample_at(pattern, i / channels + shift, y, seed + 4U * (unsigned)(i % channels));
            if (wide)
                IMAGE_ROW(uint16_t, image, y)[i] = (uint16_t)sample;
            else
                IMAGE_ROW(uint8_t, image, y)[i] = (uint8_t)(sample >> 8);
        }
    return image;
}
