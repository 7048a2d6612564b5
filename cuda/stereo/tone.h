/* The left image's contrast, and the stretch that both eyes get because of it.
 *
 *     grey = (sample - black) * gain >> 16
 *
 * Slopes and edges are measured in these greys, so that dim pictures, 12-bit samples and thermal
 * images all work with one set of penalties. It is measured on 2x2 cells side by side, in every
 * sixteenth row. */
#pragma once

#include "cuda/stereo/workspace.h"

enum {
    TONE_ROW_STEP = 16, /* in pixels */
    FINE_SLOPES = 8,    /* either way; see compress_slope */
    COARSE_SLOPES = 7,
    MIN_TONE_SPAN = 176, /* a picture that spans fewer 8-bit greys is stretched to this many */
    EIGHT_BIT_QUANTUM = 257,
    LAMP_RATIO = 8, /* what is this many times the geometric mean does not count towards the span */
};

/* Samples are taken as 16-bit, so both formats of one picture give one result. */
ELEMENT_FN int sample_at(const Image *image, int x, int y)
{
    return image->format == SACCADE_GREY8
               ? IMAGE_ROW(const uint8_t, *image, y)[x] * EIGHT_BIT_QUANTUM
               : IMAGE_ROW(const uint16_t, *image, y)[x];
}

/* A float's leading bits are nearly its logarithm. These are in eighths of an octave. */
enum { FLOAT_ONE = 0x3f800000, LOG_SHIFT = 20 };

ELEMENT_FN int rough_log(int positive)
{
    return ((int)float_bits((float)positive) - FLOAT_ONE) >> LOG_SHIFT;
}

ELEMENT_FN int rough_exp(int log)
{
    return (int)float_from_bits((uint32_t)(FLOAT_ONE + (log << LOG_SHIFT)));
}

ELEMENT_FN Exposure no_exposure(void)
{
    const Exposure none = {UINT16_MAX, 0, EIGHT_BIT_QUANTUM, 0, 0};
    return none;
}

ELEMENT_FN void add_exposure(Exposure *total, Exposure part)
{
    total->darkest = min_int(total->darkest, part.darkest);
    total->brightest = max_int(total->brightest, part.brightest);
    total->quantum = min_int(total->quantum, part.quantum);
    total->cells += part.cells;
    total->logs += part.logs;
}

/* A cell's mean keeps a hot pixel from counting in full. */
ELEMENT_FN Exposure cell_exposure(const Workspace *work, const Image *left, int x, int y)
{
    const int shift = work->settings.step - 1;
    if (!work->left_usable[cell_index(work, x >> shift, y >> shift)]) return no_exposure();
    const int right = min_int(x + 1, left->width - 1);
    const int below = min_int(y + 1, left->height - 1);
    const int first = sample_at(left, x, y);
    const int second = sample_at(left, right, y);
    const int mean =
        (first + second + sample_at(left, x, below) + sample_at(left, right, below)) / 4;
    const Exposure exposure = {mean, mean,
                               first == second ? EIGHT_BIT_QUANTUM : abs_int(first - second), 1,
                               rough_log(mean + 1)};
    return exposure;
}

/* 0 .. 30: fine steps for faint texture, then steps eight times as large for bold texture. */
ELEMENT_FN uint8_t compress_slope(Tone tone, int sobel)
{
    const int halved = (clamp_int(sobel, -INT16_MAX, INT16_MAX) * tone.gain + (1 << 16)) >> 17;
    return (uint8_t)(clamp_int(halved + FINE_SLOPES, 0, 2 * FINE_SLOPES) +
                     clamp_int((halved + 4 + 8 * COARSE_SLOPES) >> 3, 0, 2 * COARSE_SLOPES));
}

ELEMENT_FN Tone tone_of(Exposure seen)
{
    enum { UNIT_GAIN = 256, MAX_GAIN = 32767 }; /* times a sample, it must fit an int */
    Tone tone = {0, UNIT_GAIN, 0};
    if (seen.cells == 0) return tone;
    /* Lamps are left out only while the rest still has enough distinct values to fill the span. */
    const int without_lamps = max_int(LAMP_RATIO * rough_exp(seen.logs / seen.cells) - seen.darkest,
                                      UINT8_MAX * seen.quantum);
    int span = min_int(seen.brightest - seen.darkest, without_lamps);
    /* Blank rows say nothing of a bar between them, which a stretch would clip. */
    if (span <= seen.quantum) span = MIN_TONE_SPAN * seen.quantum;
    tone.gain = clamp_int((MIN_TONE_SPAN << 16) / (span + 1), UNIT_GAIN, MAX_GAIN);
    const int headroom = (((UINT8_MAX << 16) / tone.gain) - span) / 2;
    tone.black = max_int(seen.darkest - max_int(headroom, 0), 0);
    tone.band_edge = compress_slope(tone, 4 * seen.quantum) - compress_slope(tone, 0);
    return tone;
}

ELEMENT_FN uint8_t grey_of(Tone tone, int sample)
{
    return (uint8_t)clamp_int(((sample - tone.black) * tone.gain) >> 16, 0, UINT8_MAX);
}
