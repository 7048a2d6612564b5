#include "cuda/verify/ransac.h"

enum { MOST_TERMS = MOST_ROWS * MOST_PAIRS };

struct Team {
    int count;
    Pair pairs[MOST_PAIRS];
    float x1[MOST_PAIRS], y1[MOST_PAIRS], x2[MOST_PAIRS], y2[MOST_PAIRS]; /* for vector loops */
    float columns[ROW_LENGTH][MOST_ROWS][MOST_PAIRS + 16]; /* padded against cache conflicts */
};

struct Verify {
    VerifySettings settings;
    Estimate estimate;
    Team team;
};

ELEMENT_FN Pair pair_at(const Team *team, int i)
{
    return (Pair){team->x1[i], team->y1[i], team->x2[i], team->y2[i]};
}

static void team_load(Team *team, const Intake *intake, const Scaling *scaling)
{
    team->count = intake->pair_count;
    for (int i = 0; i < team->count; i++) {
        const Pair pair = team->pairs[i] = intake_pair(intake, scaling, i);
        team->x1[i] = pair.x1;
        team->y1[i] = pair.y1;
        team->x2[i] = pair.x2;
        team->y2[i] = pair.y2;
    }
}

VECTORISED_FMA static Score score_range(const Team *team, const Model *model, float reach,
                                        int begin, int end)
{
    Score score = 0;
    if (model->kind == SACCADE_MODEL_HOMOGRAPHY)
        for (int i = begin; i < end; i++)
            score += pair_score(SACCADE_MODEL_HOMOGRAPHY, model, pair_at(team, i), reach);
    else
        for (int i = begin; i < end; i++)
            score += pair_score(SACCADE_MODEL_FUNDAMENTAL, model, pair_at(team, i), reach);
    return score;
}

static Score team_score(Team *team, const Model *model, float reach)
{
    return score_range(team, model, reach, 0, team->count);
}

VECTORISED_FMA static Fit team_try_batch(Team *team, const Draw *draw, int first_sample,
                                         Score rival)
{
    const int previewed = min_int(PREVIEW_PAIRS, team->count);
    Fit best = {zero_model(SACCADE_MODEL_NONE), 0};
    for (int sample = first_sample; sample < first_sample + BATCH_SAMPLES; sample++) {
        Model models[MOST_SOLUTIONS];
        const int solutions = solve_sample(draw, team->pairs, sample, models);
        for (int i = 0; i < solutions; i++) {
            Score score = score_range(team, &models[i], draw->reach, 0, previewed);
            if (previewed < team->count && fails_preview(draw, score, rival)) continue;
            score += score_range(team, &models[i], draw->reach, previewed, team->count);
            if (score > best.score) best = (Fit){models[i], score};
        }
    }
    return best;
}

/* The dot product of two of the team's columns, added up in the GPU's order. */
VECTORISED_FMA static float column_product(const Team *team, int a, int b, int rows)
{
    float lanes[TEAM_LANES] = {0};
    for (int start = 0; start < team->count; start += TEAM_LANES)
        for (int row = 0; row < rows; row++) {
            const float *left = team->columns[a][row] + start;
            const float *right = team->columns[b][row] + start;
            const int count = min_int(TEAM_LANES, team->count - start);
            for (int i = 0; i < count; i++) lanes[i] = fmaf(left[i], right[i], lanes[i]);
        }
    float sum = 0;
    for (float *warp = lanes; warp < lanes + TEAM_LANES; warp += FOLDED_LANES) {
        UNROLLED
        for (int half = FOLDED_LANES / 2; half > 0; half /= 2)
            for (int i = 0; i < half; i++) warp[i] += warp[i + half];
        sum += warp[0];
    }
    return sum;
}

ELEMENT_FN void fill_columns(Team *team, SaccadeModel kind, Model model, float reach)
{
    for (int i = 0; i < team->count; i++) {
        float rows[MOST_ROWS][ROW_LENGTH];
        residual_rows(kind, &model, pair_at(team, i), reach, rows);
        for (int row = 0; row < rows_for_each_pair(kind); row++)
            for (int column = 0; column < ROW_LENGTH; column++)
                team->columns[column][row][i] = rows[row][column];
    }
}

VECTORISED_FMA static Products team_residual_products(Team *team, const Model *model, float reach)
{
    if (model->kind == SACCADE_MODEL_HOMOGRAPHY)
        fill_columns(team, SACCADE_MODEL_HOMOGRAPHY, *model, reach);
    else
        fill_columns(team, SACCADE_MODEL_FUNDAMENTAL, *model, reach);
    Products products = {0};
    for (int a = 0; a < ROW_LENGTH; a++)
        for (int b = a; b < ROW_LENGTH; b++)
            products.sums[a][b] = column_product(team, a, b, rows_for_each_pair(model->kind));
    return products;
}

VECTORISED_FMA static Moments team_moments(Team *team, const Subset *subset)
{
    const Subset unaliased = *subset;
    for (int i = 0; i < team->count; i++) {
        float row[PLACE_LENGTH];
        place_row(&unaliased, pair_at(team, i), row);
        for (int column = 0; column < PLACE_LENGTH; column++)
            team->columns[column][0][i] = row[column];
    }
    Moments moments = {0};
    for (int a = 0; a < PLACE_LENGTH; a++)
        for (int b = a; b < PLACE_LENGTH; b++) moments.sums[a][b] = column_product(team, a, b, 1);
    return moments;
}

VECTORISED_FMA static Census team_census(Team *team, const Subset *subset, Grid grid)
{
    uint32_t cells[CELL_WORDS] = {0};
    Census census = {0, 0};
    for (int i = 0; i < team->count; i++) {
        if (!in_subset(subset, team->pairs[i])) continue;
        const uint32_t cell = cell_of(grid, team->pairs[i]);
        cells[cell / 32] |= 1U << cell % 32;
        census.pairs++;
    }
    for (int word = 0; word < CELL_WORDS; word++) census.cells += count_bits(cells[word]);
    return census;
}

static Verify *create(Stream *stream, const VerifySettings *settings, Error *err)
{
    Verify *verify = stream_alloc_host(stream, sizeof *verify, err);
    if (verify) verify->settings = *settings;
    return verify;
}

VECTORISED_FMA static void find_and_mark(Verify *verify, const Matches *matches,
                                         const Estimate *earlier)
{
    verify->estimate = estimate_model(&verify->team, &verify->settings, matches, earlier);
    uint32_t inliers = 0;
    for (uint32_t i = 0; i < matches->header->count; i++)
        inliers += mark_inlier(&verify->estimate, &matches->entries[i]);
    publish_estimate(&verify->estimate, inliers, matches->header);
}

static bool run(Verify *verify, const Matches *matches, Error *err)
{
    (void)err;
    find_and_mark(verify, matches, NULL);
    return true;
}

static bool refit(Verify *verify, const Matches *matches, Error *err)
{
    (void)err;
    find_and_mark(verify, matches, &verify->estimate);
    return true;
}

const VerifyKernels verify_cpu = {create, run, refit};
