#include "cuda/orb/corners.h"

#include "base/limits.h"

enum {
    PRODUCTS = 3,
    PEAK_ROWS = 3,
    FIRST_COLUMN = ORB_BORDER - RESPONSE_REACH,
    ROW_LENGTH =
        MAX_IMAGE_SIDE + 48, /* a power of two would put every row in the same cache sets */
};

/* The rows that are kept while a level is walked from top to bottom. Entry 0 of each is column
 * FIRST_COLUMN, for gradients and their sums, or ORB_BORDER - 1, for responses. */
typedef struct Rows {
    float gx[BOX_ROWS][ROW_LENGTH], gy[BOX_ROWS][ROW_LENGTH];
    float boxes[PRODUCTS][ROW_LENGTH], sums[PRODUCTS][ROW_LENGTH];
    float responses[PEAK_ROWS][ROW_LENGTH];
    uint8_t peaks[ROW_LENGTH];
} Rows;

bool orb_prepare_corners_cpu(Orb *orb, Error *err)
{
    orb->corner_scratch = stream_alloc_host(orb->stream, sizeof(Rows), err);
    return orb->corner_scratch != NULL;
}

static void clear_rows(float (*rows)[ROW_LENGTH], int count, int width)
{
    for (int i = 0; i < count; i++) memset(rows[i], 0, (size_t)width * sizeof(float));
}

/* Takes the gradients of row y into the sums, in place of those of four rows before. */
VECTORISED static void add_gradients(Rows *restrict rows, float *restrict old_x,
                                     float *restrict old_y, const Image *image, int y)
{
    const uint8_t *here = IMAGE_ROW(const uint8_t, *image, y) + FIRST_COLUMN;
    const uint8_t *above = here - image->pitch;
    const uint8_t *below = here + image->pitch;
    const int count = image->width - 2 * FIRST_COLUMN;
    for (int x = 0; x < count; x++) {
        const int falling = below[x + 1] - above[x - 1];
        const int rising = above[x + 1] - below[x - 1];
        const float gx = (int16_t)(falling + rising + 2 * (here[x + 1] - here[x - 1]));
        const float gy = (int16_t)(falling - rising + 2 * (below[x] - above[x]));
        rows->sums[0][x] = sum_down(&rows->boxes[0][x], old_x[x], old_x[x], gx, gx);
        rows->sums[1][x] = sum_down(&rows->boxes[1][x], old_x[x], old_y[x], gx, gy);
        rows->sums[2][x] = sum_down(&rows->boxes[2][x], old_y[x], old_y[x], gy, gy);
        old_x[x] = gx;
        old_y[x] = gy;
    }
}

VECTORISED static void respond(float *restrict responses, const Rows *rows, int count)
{
    for (int x = 0; x < count; x++)
        responses[x] = harris_response(sum_across(rows->sums[0] + x), sum_across(rows->sums[1] + x),
                                       sum_across(rows->sums[2] + x));
}

VECTORISED static void mark_peaks(uint8_t *restrict peaks, const float *above, const float *here,
                                  const float *below, int count, float weakest)
{
    for (int x = 0; x < count; x++) {
        const float centre = here[x];
        peaks[x] = (centre >= weakest) & wins_ties(above + x, here + x) & (centre >= here[x + 1]) &
                   (centre >= below[x - 1]) & (centre >= below[x]) & (centre >= below[x + 1]);
    }
}

static void list_row(const OrbPlan *plan, int level, Rows *rows, int y, int count)
{
    const float *above = rows->responses[(y - 1) % PEAK_ROWS] + 1;
    const float *here = rows->responses[y % PEAK_ROWS] + 1;
    const float *below = rows->responses[(y + 1) % PEAK_ROWS] + 1;
    mark_peaks(rows->peaks, above, here, below, count, plan->weakest);
    const uint8_t *end = rows->peaks + count;
    for (const uint8_t *peak = rows->peaks; (peak = memchr(peak, 1, (size_t)(end - peak)));
         peak++) {
        const int x = (int)(peak - rows->peaks);
        consider_peak(plan, level, ORB_BORDER + x, y, above + x, here + x, below + x);
    }
}

bool orb_find_corners_cpu(Orb *orb, Error *err)
{
    (void)err;
    Rows *rows = orb->corner_scratch;
    for (int level = 0; level < orb->plan.level_count; level++) {
        const Image *image = &orb->plan.levels[level].image;
        clear_rows(rows->gx, BOX_ROWS, image->width);
        clear_rows(rows->gy, BOX_ROWS, image->width);
        clear_rows(rows->boxes, PRODUCTS, image->width);
        const int count = image->width - 2 * ORB_BORDER;
        /* Responses trail the gradients by two rows, and peaks trail the responses by one. */
        for (int y = ORB_BORDER - 2 * RESPONSE_REACH; y < image->height - ORB_BORDER; y++) {
            add_gradients(rows, rows->gx[y % BOX_ROWS], rows->gy[y % BOX_ROWS], image,
                          y + RESPONSE_REACH);
            respond(rows->responses[(y + 1) % PEAK_ROWS], rows, count + 2);
            if (y >= ORB_BORDER) list_row(&orb->plan, level, rows, y, count);
        }
    }
    return true;
}
