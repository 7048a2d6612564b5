/* The pyramid and its peaks on the CPU, one row at a time through all of an octave's levels, so
 * that only three rows of each difference exist at once. */
#include "cuda/sift/twin.h"

enum { RUN = 32 }; /* samples whose sums stay in registers; a row's slack holds the last run */
enum { PAIRS = SIFT_MAX_RADIUS + 1 };

typedef struct Rows {
    float *down;        /* after the first pass, with room for a blur's radius on each side */
    float *levels[2];   /* this one and the last, by turns */
    float *pairs;       /* [i][pitch]: the base's row y - i plus its row y + i */
    float *differences; /* [level][y % 3][pitch] */
    int pitch;
} Rows;

size_t sift_scratch_floats(const SiftPlan *plan)
{
    const size_t rows = 3 + PAIRS + 3 * (plan->settings.levels + 2);
    return SIFT_MAX_RADIUS + rows * plan->pyramid.octaves[0].pitch;
}

static float *difference_row(const Rows *rows, int level, int y)
{
    return rows->differences + (size_t)(level * 3 + y % 3) * rows->pitch;
}

static int16_t *base_row(const SiftOctave *octave, int y)
{
    return (int16_t *)octave->base + (size_t)clamp_int(y, 0, octave->height - 1) * octave->pitch;
}

VECTORISED static void fill_first_base(const SiftOctave *octave, Image image, bool upscale)
{
    const int width = octave->width;
    for (int y = 0; y < octave->height; y++) {
        int16_t *restrict row = base_row(octave, y);
        if (upscale) {
            for (int x = 0; x < width; x++) row[x] = (int16_t)sift_upscaled_sample(&image, x, y);
        } else if (image.format == SACCADE_GREY8) {
            const uint8_t *greys = IMAGE_ROW(const uint8_t, image, y);
            for (int x = 0; x < width; x++) row[x] = (int16_t)sift_sample_of_grey8(greys[x]);
        } else {
            for (int x = 0; x < width; x++) row[x] = (int16_t)sift_image_sample(&image, x, y);
        }
    }
}

VECTORISED static void add_pairs(const SiftOctave *octave, int y, int radius, float *restrict pairs)
{
    const int width = round_up(octave->width, RUN);
    for (int i = 0; i <= radius; i++, pairs += octave->pitch) {
        const int16_t *above = base_row(octave, y - i);
        const int16_t *below = base_row(octave, y + i);
        for (int x = 0; x < width; x++) pairs[x] = (float)(above[x] + below[x]);
    }
}

/* The sums are exact, so fmaf changes only the speed. */
VECTORISED_FMA static void blur_down(const Rows *rows, int width, const SiftBlur *blur,
                                     float *restrict out)
{
    for (ptrdiff_t x = 0; x < width; x += RUN) {
        const float *pairs = rows->pairs + x;
        float sum[RUN];
        for (int k = 0; k < RUN; k++) sum[k] = blur->taps[0] / 2 * pairs[k];
        for (int i = 1; i <= blur->radius; i++) {
            pairs += rows->pitch;
            for (int k = 0; k < RUN; k++) sum[k] = fmaf(blur->taps[i], pairs[k], sum[k]);
        }
        for (int k = 0; k < RUN; k++) out[x + k] = sift_round(sum[k]);
    }
    for (int i = 1; i <= blur->radius; i++) {
        out[-i] = out[0];
        out[width - 1 + i] = out[width - 1];
    }
}

VECTORISED_FMA static void blur_across(const float *in, int width, const SiftBlur *blur,
                                       float *restrict out)
{
    for (ptrdiff_t x = 0; x < width; x += RUN) {
        float sum[RUN];
        for (int k = 0; k < RUN; k++) sum[k] = blur->taps[0] * in[x + k];
        for (ptrdiff_t i = 1; i <= blur->radius; i++)
            for (int k = 0; k < RUN; k++)
                sum[k] = fmaf(blur->taps[i], in[x + k - i] + in[x + k + i], sum[k]);
        for (int k = 0; k < RUN; k++) out[x + k] = sum[k];
    }
}

/* To the nearest half float, ties to even. No difference is too small or too large for one. */
ELEMENT_FN float round_to_half(float value)
{
    const uint32_t bits = float_bits(value);
    return float_from_bits((bits + 0xfffU + ((bits >> 13) & 1)) & ~0x1fffU);
}

VECTORISED static void subtract(const float *upper, const float *lower, int width,
                                float *restrict out)
{
    for (int x = 0; x < width; x++) out[x] = round_to_half(upper[x] - lower[x]);
}

VECTORISED static void keep(const float *level, int width, uint16_t *restrict out)
{
    for (int x = 0; x < width; x++) out[x] = (uint16_t)sift_kept_value(level[x]);
}

static void halve(const float *level, int width, int16_t *out)
{
    for (ptrdiff_t x = 0; x < width; x++) out[x] = (int16_t)sift_round(level[2 * x]);
}

static void blur_row(const SiftPlan *plan, int index, int y, const Rows *rows)
{
    const SiftOctave *octave = &plan->pyramid.octaves[index];
    const int levels = plan->settings.levels;
    add_pairs(octave, y, plan->radius, rows->pairs);
    for (int level = 0; level < levels + 3; level++) {
        const SiftBlur *blur = &plan->blurs[index > 0][level];
        float *row = rows->levels[level % 2];
        blur_down(rows, octave->width, blur, rows->down);
        blur_across(rows->down, octave->width, blur, row);
        if (level > 0)
            subtract(row, rows->levels[(level - 1) % 2], octave->width,
                     difference_row(rows, level - 1, y));
        if (sift_keeps_level(level, levels))
            keep(row, octave->width, sift_kept_level(octave, level) + (size_t)y * octave->pitch);
        if (level == levels && y % 2 == 0 && index + 1 < plan->pyramid.octave_count)
            halve(row, octave[1].width, base_row(octave + 1, y / 2));
    }
}

/* Marks the samples that pass the threshold and their four nearest neighbours: about 1 in 50. */
VECTORISED static void mark_likely(const float *above, const float *row, const float *below,
                                   int width, float least, uint8_t *restrict marks)
{
    for (int x = SIFT_BORDER; x < width - SIFT_BORDER; x++) {
        const float size = fabsf(row[x]);
        marks[x] = (size >= least) & (size >= fabsf(row[x - 1])) & (size >= fabsf(row[x + 1])) &
                   (size >= fabsf(above[x])) & (size >= fabsf(below[x]));
    }
}

/* False as soon as a neighbour is larger. */
static bool gather_peak(const Rows *rows, SiftPeak *peak)
{
    const float size = fabsf(difference_row(rows, peak->level, peak->y)[peak->x]);
    for (int s = 0; s < 3; s++)
        for (int j = 0; j < 3; j++) {
            const float *row = difference_row(rows, peak->level + s - 1, peak->y + j - 1) + peak->x;
            if (fabsf(row[0]) > size || fabsf(row[-1]) > size || fabsf(row[1]) > size) return false;
            memcpy(peak->around[s][j], row - 1, sizeof peak->around[s][j]);
        }
    return true;
}

static void search_row(const SiftPlan *plan, int index, int level, int y, const Rows *rows)
{
    const SiftOctave *octave = &plan->pyramid.octaves[index];
    const SiftDetector *detector = &plan->detector;
    uint8_t *marks = (uint8_t *)rows->down; /* free until the next row */
    mark_likely(difference_row(rows, level, y - 1), difference_row(rows, level, y),
                difference_row(rows, level, y + 1), octave->width, detector->least_peak, marks);
    const int end = octave->width - SIFT_BORDER;
    for (int x = SIFT_BORDER; x < end; x++) {
        const uint8_t *mark = memchr(marks + x, 1, end - x);
        if (!mark) break;
        x = (int)(mark - marks);
        SiftPeak peak = {.octave = index, .level = level, .x = x, .y = y};
        if (gather_peak(rows, &peak)) sift_list_peak(detector, &peak, octave->scale);
    }
}

void sift_detect_cpu(const SiftPlan *plan, const Image *image, float *scratch)
{
    fill_first_base(&plan->pyramid.octaves[0], *image, plan->settings.upscale);
    for (int index = 0; index < plan->pyramid.octave_count; index++) {
        const SiftOctave *octave = &plan->pyramid.octaves[index];
        const size_t pitch = octave->pitch;
        float *first = scratch + SIFT_MAX_RADIUS;
        const Rows rows = {first,
                           {first + pitch, first + 2 * pitch},
                           first + 3 * pitch,
                           first + (3 + PAIRS) * pitch,
                           octave->pitch};
        for (int y = 0; y < octave->height; y++) {
            blur_row(plan, index, y, &rows);
            if (y <= SIFT_BORDER || y > octave->height - SIFT_BORDER) continue;
            for (int level = 1; level <= plan->settings.levels; level++)
                search_row(plan, index, level, y - 1, &rows);
        }
    }
}
