#include "cuda/stereo/workspace.h"

#include "base/limits.h"
#include "cuda/stereo/costs.h"

#include <stdlib.h>

StereoSettings stereo_defaults(int width, int height, SaccadeFormat format)
{
    return (StereoSettings){.width = width,
                            .height = height,
                            .format = format,
                            .disparities = STEREO_DEFAULT_DISPARITIES,
                            .step = STEREO_DEFAULT_STEP,
                            .p1 = STEREO_DEFAULT_P1,
                            .p2 = STEREO_DEFAULT_P2,
                            .uniqueness = STEREO_DEFAULT_UNIQUENESS,
                            .lr_tolerance = STEREO_DEFAULT_LR_TOLERANCE,
                            .subpixel = true,
                            .min_confidence = STEREO_DEFAULT_MIN_CONFIDENCE,
                            .speckle_filter = true};
}

static bool check_range(const char *name, int value, int low, int high, Error *err)
{
    return (value >= low && value <= high) ||
           error_input(err, "stereo: %s is %d, and must be %d to %d", name, value, low, high);
}

static bool check_image(const StereoSettings *settings, const char *name, const Image *image,
                        SaccadeFormat format, Error *err)
{
    if (!image || !image->data ||
        (image->width == settings->width && image->height == settings->height &&
         image->format == format))
        return true;
    return error_input(err, "stereo: %s is %dx%d %s, and must be %dx%d %s", name, image->width,
                       image->height, format_name(image->format), settings->width, settings->height,
                       format_name(format));
}

static bool check_settings(const StereoSettings *settings, Error *err)
{
    if (settings->format != SACCADE_GREY8 && settings->format != SACCADE_GREY16)
        return error_input(err, "stereo needs grey images, not %s", format_name(settings->format));
    return check_range("the width", settings->width, 1, MAX_IMAGE_SIDE, err) &&
           check_range("the height", settings->height, 1, MAX_IMAGE_SIDE, err) &&
           check_range("disparities", settings->disparities, 1, MAX_DISPARITIES, err) &&
           check_range("min_disparity", settings->min_disparity, -STEREO_MAX_OFFSET,
                       STEREO_MAX_OFFSET, err) &&
           check_range("step", settings->step, 1, 2, err) &&
           check_range("p2", settings->p2, 0, STEREO_MAX_PENALTY, err) &&
           check_range("p1", settings->p1, 0, settings->p2, err) &&
           check_range("uniqueness", settings->uniqueness, 0, 100, err) &&
           check_image(settings, "the left mask", settings->left_valid, SACCADE_GREY8, err) &&
           check_image(settings, "the right mask", settings->right_valid, SACCADE_GREY8, err);
}

/* Whether all the pixels that describe the cell at (x, y) hold picture. The edge of an empty border
 * is the strongest texture in the image, and it is not in the scene. */
static bool sees_only_picture(const Image *valid, int x, int y)
{
    if (!valid) return true;
    const int first = max_int(x - REACH, 0);
    const int count = min_int(x + REACH + 2, valid->width) - first;
    for (int v = max_int(y - REACH, 0); v < min_int(y + REACH + 2, valid->height); v++)
        if (memchr(IMAGE_ROW(const uint8_t, *valid, v) + first, 0, (size_t)count)) return false;
    return true;
}

/* Only a negative disparity can take a surface out through the image's right edge. */
static void mark_trusted(const StereoSettings *settings, uint8_t *right)
{
    enum { EDGE_MARGIN = 3 };
    const int end = settings->width - 1;
    for (int x = EDGE_MARGIN; x < end; x++) {
        const bool goes_on =
            x + EDGE_MARGIN < end ? right[x + EDGE_MARGIN] : settings->min_disparity >= 0;
        if (right[x] && right[x - EDGE_MARGIN] && goes_on) right[x] |= RIGHT_TRUSTED;
    }
}

static void mark_usable(const Workspace *work, uint8_t *left, uint8_t *right)
{
    const StereoSettings *settings = &work->settings;
    for (int row = 0; row < work->rows; row++, right += work->plane_pitch) {
        const int y = row * settings->step;
        for (int column = 0; column < work->columns; column++)
            left[cell_index(work, column, row)] =
                sees_only_picture(settings->left_valid, column * settings->step, y);
        for (int x = 0; x < settings->width - 1; x++)
            if (sees_only_picture(settings->right_valid, x, y)) right[x] = RIGHT_SEEN;
        mark_trusted(settings, right);
    }
}

/* Depth jumps where brightness does, so P2 falls with the difference in grey between two cells. */
static uint8_t jump_penalty(const StereoSettings *settings, int contrast)
{
    return (uint8_t)clamp_int(settings->p2 * 5 / (3 + contrast), settings->p1, settings->p2);
}

static bool upload_tables(Stream *stream, Workspace *work, Error *err)
{
    enum { CONTRASTS = UINT8_MAX + 1 };
    const size_t right_offset = CONTRASTS + volume_cells(work);
    const size_t bytes = right_offset + (size_t)work->padded_rows * (size_t)work->plane_pitch;
    uint8_t *tables = calloc(bytes, 1);
    if (!tables) return error_runtime(err, "out of memory for stereo's masks");
    for (int i = 0; i < CONTRASTS; i++) tables[i] = jump_penalty(&work->settings, i);
    mark_usable(work, tables + CONTRASTS, tables + right_offset);
    work->settings.left_valid = work->settings.right_valid = NULL;
    work->jump_penalties = stream_alloc_copy(stream, tables, bytes, err);
    free(tables);
    if (!work->jump_penalties) return false;
    work->left_usable = work->jump_penalties + CONTRASTS;
    work->right_usable = work->jump_penalties + right_offset;
    return true;
}

static bool allocate_buffers(Stream *stream, Workspace *work, Error *err)
{
#define ALLOCATE(member, count)                                                                    \
    (work->member = stream_alloc(stream, sizeof *work->member * (count), err))
    const size_t cells = volume_cells(work);
    const size_t framed = (size_t)framed_pitch(work) * (size_t)(work->rows + 2 * FRAME);
    const size_t tiles = (size_t)work->tile_columns * (size_t)work->tile_rows;
    const size_t plots = (size_t)work->plot_columns * (size_t)work->plot_rows;
    const size_t plane = (size_t)work->plane_pitch * (size_t)work->settings.height;
    const size_t halves = (size_t)work->plane_pitch * (size_t)work->rows;
    for (int eye = 0; eye < 2; eye++)
        if (!ALLOCATE(eyes[eye].halves, halves) || !ALLOCATE(eyes[eye].grey, plane)) return false;
    return ALLOCATE(tone, 1) && ALLOCATE(costs, cells * (size_t)work->levels) &&
           ALLOCATE(looks, cells) && ALLOCATE(row_jumps, cells) && ALLOCATE(column_jumps, cells) &&
           ALLOCATE(matches, cells) && ALLOCATE(merits, cells) && ALLOCATE(mismatches, framed) &&
           ALLOCATE(ballots, framed) && ALLOCATE(estimates, cells) &&
           ALLOCATE(exposures, (size_t)divide_up(work->settings.height, TONE_ROW_STEP)) &&
           ALLOCATE(tile_tallies, tiles) && ALLOCATE(standards, plots) &&
           ALLOCATE(parents, cells) && (work->mended = (Mended *)ALLOCATE(evidence, cells)) &&
           ALLOCATE(mended_count, 1) &&
           stream_fill(stream, work->mismatches, OUTSIDE_COST, framed, err) &&
           stream_fill(stream, work->ballots, 0, framed * sizeof *work->ballots, err);
#undef ALLOCATE
}

Stereo *stereo_allocate(Stream *stream, const StereoSettings *settings, Error *err)
{
    if (!check_settings(settings, err)) return NULL;
    Stereo *stereo = stream_alloc_host(stream, sizeof *stereo, err);
    if (!stereo) return NULL;
    stereo->stream = stream;
    Workspace *work = &stereo->work;
    work->settings = *settings;
    work->columns = divide_up(settings->width, settings->step);
    work->rows = divide_up(settings->height, settings->step);
    work->padded_columns = round_up(work->columns, COLUMN_ALIGN);
    work->padded_rows = round_up(work->rows, ROW_ALIGN);
    work->tile_columns = divide_up(work->columns, TILE_COLUMNS);
    work->tile_rows = divide_up(work->rows, TILE_ROWS);
    work->plot_columns = divide_up(settings->width, 2 * TILE_COLUMNS);
    work->plot_rows = divide_up(settings->height, 2 * TILE_ROWS);
    work->levels = round_up(settings->disparities, LEVEL_BLOCK);
    work->plane_pitch = round_up(settings->width + 1, PLANE_ALIGN);
    return allocate_buffers(stream, work, err) && upload_tables(stream, work, err) ? stereo : NULL;
}

bool stereo_check_images(const Stereo *stereo, const Image *left, const Image *right,
                         const StereoOutputs *outputs, Error *err)
{
    const StereoSettings *settings = &stereo->work.settings;
    if ((outputs->depth.data || outputs->depth_mm.data) && !(settings->focal_baseline > 0))
        return error_input(err, "stereo: depth needs the focal length and the baseline");
    return check_image(settings, "the left image", left, settings->format, err) &&
           check_image(settings, "the right image", right, settings->format, err) &&
           check_image(settings, "depth", &outputs->depth, SACCADE_DEPTH, err) &&
           check_image(settings, "depth_mm", &outputs->depth_mm, SACCADE_DEPTH16, err) &&
           check_image(settings, "disparity", &outputs->disparity, SACCADE_DISPARITY, err) &&
           check_image(settings, "confidence", &outputs->confidence, SACCADE_CONFIDENCE, err);
}
