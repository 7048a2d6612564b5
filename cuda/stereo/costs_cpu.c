/* The costs on the CPU. The inner loops run over pixels or levels, and vectorise. */
#include "base/limits.h"
#include "cuda/stereo/costs.h"
#include "cuda/stereo/steps.h"

enum { STRIP = 512 }; /* pixels of a row that are worked on together, on the stack */

static void measure_tone(const Workspace *work, const Image *left)
{
    Exposure seen = no_exposure();
    for (int y = 0; y < left->height; y += TONE_ROW_STEP)
        for (int x = 0; x < left->width; x += 2)
            add_exposure(&seen, cell_exposure(work, left, x, y));
    *work->tone = tone_of(seen);
}

/* Fills samples[-REACH .. count + REACH - 1] from column x on. */
ELEMENT_FN void load_samples(const Image image, int x, int y, int count, int *restrict samples)
{
    y = clamp_int(y, 0, image.height - 1);
    for (int i = 0; i < count; i++) samples[i] = sample_at(&image, x + i, y);
    for (int i = 0; i < REACH; i++) {
        samples[-1 - i] = sample_at(&image, max_int(x - 1 - i, 0), y);
        samples[count + i] = sample_at(&image, min_int(x + count + i, image.width - 1), y);
    }
}

/* `above` holds the row before, and then this one. */
ELEMENT_FN void describe_row(Tone tone, int *const rows[WINDOW], int count,
                             uint32_t *restrict above, uint32_t *restrict halves,
                             uint8_t *restrict grey)
{
    for (int i = 0; i < count; i++) {
        const int *const around[WINDOW] = {rows[0] + i, rows[1] + i, rows[2] + i, rows[3] + i,
                                           rows[4] + i};
        const uint32_t pixel = describe_pixel(tone, around);
        halves[i] = half_cell(above[i], pixel);
        above[i] = pixel;
        grey[i] = grey_of(tone, around[REACH][0]);
    }
}

VECTORISED static void describe_strip(const Workspace *work, const Image *image, EyePlanes eye,
                                      int x)
{
    const Tone tone = *work->tone;
    const int step = work->settings.step;
    const size_t count = (size_t)min_int(STRIP, image->width - x);
    int ring[WINDOW][STRIP + 2 * REACH];
    uint32_t above[STRIP] = {0};
    uint32_t halves[STRIP];
    uint8_t grey[STRIP + 1];
    for (int y = -2 * REACH; y <= image->height; y++) {
        int *rows[WINDOW];
        for (int i = 0; i < WINDOW; i++) rows[i] = ring[(y + 2 * REACH + i) % WINDOW] + REACH;
        load_samples(*image, x, y + REACH, (int)count, rows[WINDOW - 1]);
        if (y < 0) continue;
        describe_row(tone, rows, (int)count, above, halves, grey);
        grey[count] = grey[count - 1]; /* the next strip overwrites it */
        if (y < image->height) memcpy(&eye.grey[y * work->plane_pitch + x], grey, count + 1);
        if (y > 0 && (y - 1) % step == 0)
            memcpy(&eye.halves[(y - 1) / step * work->plane_pitch + x], halves,
                   count * sizeof *halves);
    }
}

/* The right pixels that a strip of cells can match, mirrored so that levels run forwards. */
typedef struct Mirror {
    uint8_t census[2][STRIP + MAX_DISPARITIES], slope[2][STRIP + MAX_DISPARITIES];
    uint8_t usable[STRIP + MAX_DISPARITIES];
} Mirror;

/* Entry i is the pixel at last_x - i. */
static void fill_mirror(const Workspace work, int row, int last_x, int count,
                        Mirror *restrict mirror)
{
    for (int i = 0; i < count; i++) {
        const uint32_t half = half_at(&work, 1, last_x - i, row);
        for (int v = 0; v < 2; v++) {
            mirror->census[v][i] = (uint8_t)(half >> 8 * v);
            mirror->slope[v][i] = (uint8_t)(half >> 8 * (2 + v));
        }
        mirror->usable[i] = right_use(&work, last_x - i, row) ? UINT8_MAX : 0;
    }
}

/* The set bits of each half of a byte, counted in that half. */
ELEMENT_FN uint8_t count_in_nibbles(uint8_t bits)
{
    const uint8_t pairs = (uint8_t)(bits - (uint8_t)((bits >> 1) & 0x55));
    return (uint8_t)((pairs & 0x33) + (uint8_t)((pairs >> 2) & 0x33));
}

ELEMENT_FN uint8_t distance(uint8_t a, uint8_t b)
{
    const uint8_t larger = a > b ? a : b;
    const uint8_t smaller = a < b ? a : b;
    return (uint8_t)(larger - smaller);
}

/* `at` is the mirror's entry for the cell's left column at level 0. */
ELEMENT_FN void match_cell(Description left, const Mirror *restrict mirror, ptrdiff_t at,
                           int levels, int step, uint8_t *restrict costs)
{
    for (ptrdiff_t level = 0; level < levels; level++) {
        uint8_t total = 0;
        for (int v = 0; v < 2; v++) {
            uint8_t nibbles = 0;
            for (int u = 0; u < 2; u++) {
                const int shift = 8 * (2 * u + v);
                nibbles += count_in_nibbles((uint8_t)(left.census >> shift) ^
                                            mirror->census[v][at + level - u]);
                total +=
                    distance((uint8_t)(left.slopes >> shift), mirror->slope[v][at + level - u]);
            }
            total += (uint8_t)((nibbles & 15) + (nibbles >> 4)) * CENSUS_WEIGHT;
        }
        const uint8_t usable = mirror->usable[at + level];
        costs[level] = (uint8_t)((total & usable) | (OUTSIDE_COST & ~usable)) >> cost_shift(step);
    }
}

ELEMENT_FN void match_strip(const Workspace work, int row, int first_x, int step)
{
    const int end_x = min_int(first_x + STRIP, work.settings.width);
    Mirror mirror = {0};
    fill_mirror(work, row, end_x - work.settings.min_disparity, end_x - first_x + work.levels,
                &mirror);
    for (int x = first_x, column = first_x / step; x < end_x; x += step, column++) {
        const int cell = cell_index(&work, column, row);
        uint8_t *costs = work.costs + (size_t)cell * (size_t)work.levels;
        const int grey_above = row > 0 ? work.looks[cell - work.padded_columns].grey : 0;
        store_survey(&work, column, row, survey_cell(&work, step, column, row, grey_above));
        if (work.left_usable[cell])
            match_cell(describe_cell(&work, 0, x, row), &mirror, end_x - x, work.levels, step,
                       costs);
        else
            memset(costs, 0, (size_t)work.levels);
    }
}

/* A constant step lets the shift stay in bytes. */
VECTORISED static void match_row(const Workspace *work, int row)
{
    for (int x = 0; x < work->settings.width; x += STRIP)
        if (work->settings.step == 1)
            match_strip(*work, row, x, 1);
        else
            match_strip(*work, row, x, 2);
}

void stereo_costs_cpu(const Workspace *work, const Image *left, const Image *right)
{
    measure_tone(work, left);
    for (int x = 0; x < left->width; x += STRIP) {
        describe_strip(work, left, work->eyes[0], x);
        describe_strip(work, right, work->eyes[1], x);
    }
    for (int row = 0; row < work->rows; row++) match_row(work, row);
}
