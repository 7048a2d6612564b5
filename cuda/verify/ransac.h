/* RANSAC with local optimisation (Chum, Matas and Kittler, DAGM 2003), scored as in MSAC.
 *
 * Samples are tried in batches until one free of outliers has almost surely been drawn. A batch's
 * best model is refined if it beats all the samples before it. A fundamental matrix is then checked
 * against the dominant plane (Chum, Werner and Matas, CVPR 2005). Last, a model must have clearly
 * more inliers than chance would give it, not counting those that lie along one line, and counting
 * those in one spot once.
 *
 * A back end includes this and defines the functions of team.h. */
#pragma once

#include "cuda/verify/team.h"

/* What a run leaves for marking inliers, and for a refit. */
typedef struct Estimate {
    Scaling scaling;
    Model model;
    float max_error; /* of an inlier, in pixels */
} Estimate;

/* A pair is clearly off a plane or a line at this many times the error that an inlier may have. */
#define CLEARLY_OFF 2.0F

typedef struct Problem {
    Team *team;
    Draw draw;
    int max_samples;
    float band_chance; /* that a random pair is within reach of a given epipolar line */
    float cells_per_unit;
} Problem;

ELEMENT_FN Intake intake_of(const Matches *matches)
{
    const int count = (int)matches->header->count;
    Intake intake = {matches->entries, count, min_int(count, MOST_PAIRS), count * 618 / 1000};
    for (;; intake.stride++) {
        int divisor = count;
        for (int rest = intake.stride; rest > 0;) {
            const int next = divisor % rest;
            divisor = rest;
            rest = next;
        }
        if (divisor <= 1) return intake;
    }
}

/* Of a subset's points in one image. */
typedef struct Spread {
    float x, y;               /* the mean */
    float xx, xy, yy;         /* the covariance */
    float narrowest_variance; /* its smaller eigenvalue */
} Spread;

ELEMENT_FN Spread spread_of(const Moments *moments, int image)
{
    const int x = image ? PLACE_X2 : PLACE_X1;
    const int y = image ? PLACE_Y2 : PLACE_Y1;
    const float share = 1 / moments->sums[PLACE_ONE][PLACE_ONE];
    Spread s;
    s.x = moments->sums[x][PLACE_ONE] * share;
    s.y = moments->sums[y][PLACE_ONE] * share;
    s.xx = moments->sums[x][x] * share - s.x * s.x;
    s.xy = moments->sums[x][y] * share - s.x * s.y;
    s.yy = moments->sums[y][y] * share - s.y * s.y;
    const float gap = (s.xx - s.yy) / 2;
    const float smaller = (s.xx + s.yy) / 2 - sqrtf(gap * gap + s.xy * s.xy);
    s.narrowest_variance = smaller > 0 ? smaller : 0;
    return s;
}

/* The line that fits the points best, as a matrix whose error is the distance from it. */
ELEMENT_FN Model line_through(Spread s, int image)
{
    const float a = s.xx > s.yy ? s.xy : s.narrowest_variance - s.yy;
    const float b = s.xx > s.yy ? s.narrowest_variance - s.xx : s.xy;
    const float across = a == 0 && b == 0 ? 1 : a; /* any line will do through a single point */
    const Vector line = vector_of(across, b, -across * s.x - b * s.y);
    const Vector anywhere = vector_of(0, 0, 1);
    return image ? outer_product(line, anywhere) : outer_product(anywhere, line);
}

ELEMENT_FN Subset subset_near(Model model, float reach)
{
    const Subset subset = {model, zero_model(SACCADE_MODEL_NONE), reach, 0, false};
    return subset;
}

/* Loads the pairs, scaled as they need. */
TEAM_FN Scaling scale_pairs(Problem *problem, const Intake *intake, float max_error)
{
    Scaling scaling = {{0, 0, 0, 0}, 1};
    const Subset all = subset_near(zero_model(SACCADE_MODEL_NONE), 0);
    team_load(problem->team, intake, &scaling);
    const Moments moments = team_moments(problem->team, &all);
    const Spread one = spread_of(&moments, 0);
    const Spread two = spread_of(&moments, 1);
    const float variance = (one.xx + one.yy + two.xx + two.yy) / 4;
    const Pair centre = {one.x, one.y, two.x, two.y};
    scaling.centre = centre;
    scaling.scale = variance > 1 ? 1 / sqrtf(variance) : 1;
    team_load(problem->team, intake, &scaling);
    problem->draw.reach = max_error * scaling.scale;
    problem->cells_per_unit = 1 / (CELL_PIXELS * scaling.scale);
    /* Points spread evenly over a width w have a variance of w^2 / 12. */
    problem->band_chance = 2 * max_error / sqrtf(12 * two.narrowest_variance);
    return scaling;
}

/* The reach starts wide, to draw in the inliers that a rough model misses. */
TEAM_FN Fit refined(const Problem *problem, Fit start)
{
    enum { STEPS = 4 };
    const bool homography = start.model.kind == SACCADE_MODEL_HOMOGRAPHY;
    const float narrowest = homography ? 1 : 1.5F;
    const float reach = problem->draw.reach;
    Fit fit = start;
    float width = homography ? 2 : 4;
    for (int step = 0; step < STEPS; step++) {
        fit.model = stepped_model(fit.model,
                                  team_residual_products(problem->team, &fit.model, width * reach));
        width = narrowest + (width - narrowest) * 0.35F;
    }
    fit.score = team_score(problem->team, &fit.model, reach);
    return fit.score >= start.score ? fit : start;
}

/* Whether a sample free of outliers has been drawn, but for a chance of e^-7. */
ELEMENT_FN bool is_enough(const Draw *draw, int samples, int inliers)
{
    const float share = (float)inliers / (float)draw->count;
    float clean = share * share * share * share;
    if (draw->kind == SACCADE_MODEL_FUNDAMENTAL) clean *= share * share * share;
    return (float)samples * clean >= 7;
}

/* Stops between the two counts of samples, once it would have found a better model than it has,
 * or one with `useful_inliers`. */
TEAM_FN Fit best_fit(const Problem *problem, const Draw *draw, int fewest, int most,
                     int useful_inliers)
{
    Fit best = {zero_model(SACCADE_MODEL_NONE), 0};
    Score best_sample = 0;
    for (int samples = 0; samples < most; samples += BATCH_SAMPLES) {
        if (samples >= fewest &&
            is_enough(draw, samples, max_int(inliers_of(best.score), useful_inliers)))
            break;
        const Fit found = team_try_batch(problem->team, draw, samples, best_sample);
        if (found.score <= best_sample) continue;
        best_sample = found.score;
        const Fit better = refined(problem, found);
        if (better.score > best.score) best = better;
    }
    return best;
}

/* A model's inliers away from another, and the most of them that chance would explain. */
typedef struct Evidence {
    Census inliers;
    float by_chance;
} Evidence;

TEAM_FN Evidence evidence_for(const Problem *problem, Model model, Model other, int image)
{
    const float reach = problem->draw.reach;
    const Subset away = {model, other, reach, CLEARLY_OFF * reach, false};
    const Grid grid = {image, problem->cells_per_unit};
    const Census inliers = team_census(problem->team, &away, grid);
    const int others =
        problem->draw.count - inliers_of(team_score(problem->team, &other, away.other_reach));
    float chance = problem->band_chance;
    if (model.kind == SACCADE_MODEL_HOMOGRAPHY) chance *= chance;
    const Evidence evidence = {inliers, 3 * chance * (float)others};
    return evidence;
}

/* A model gets some inliers for free, and more with more false matches to pick from. Their cells
 * must beat chance too, up to a point: cells run out where matches are dense. */
ELEMENT_FN bool beats_chance(Evidence evidence, SaccadeModel kind, int outliers)
{
    const int luck = (outliers >= 8) + (outliers >= 64) + (outliers >= 512);
    const int for_free = kind == SACCADE_MODEL_HOMOGRAPHY ? 4 + luck : 9 + 3 * luck;
    const float needed = (float)for_free + evidence.by_chance;
    return (float)evidence.inliers.pairs >= needed &&
           ((float)evidence.inliers.cells >= needed || evidence.inliers.cells >= 3 * for_free);
}

/* Points on one line, in either image, fit countless models. */
TEAM_FN bool is_supported(const Problem *problem, Model model)
{
    if (model.kind == SACCADE_MODEL_NONE) return false;
    Subset inliers = subset_near(model, problem->draw.reach);
    const Moments all = team_moments(problem->team, &inliers);
    const int count = (int)all.sums[PLACE_ONE][PLACE_ONE];
    if (count < (model.kind == SACCADE_MODEL_HOMOGRAPHY ? 6 : 15)) return false;
    for (int image = 0; image < 2; image++) {
        /* A few strays pull the first line aside; the second is fitted without them. */
        const Spread spread = spread_of(&all, image);
        inliers.other = line_through(spread, image);
        inliers.other_reach = 2 * sqrtf(spread.narrowest_variance) + inliers.reach;
        inliers.near_other = true;
        const Moments core = team_moments(problem->team, &inliers);
        const Model line = line_through(spread_of(&core, image), image);
        if (!beats_chance(evidence_for(problem, model, line, image), model.kind,
                          problem->draw.count - count))
            return false;
    }
    return true;
}

/* The fundamental matrix if the scene shows enough parallax to fix it; otherwise the homography. */
TEAM_FN Fit epipolar_or_plane(const Problem *problem)
{
    enum { PARALLAX_SAMPLES = 4 * BATCH_SAMPLES, FREE_INLIERS = 6 };
    Fit epipolar = best_fit(problem, &problem->draw, 0, problem->max_samples, 0);
    const int most_inliers = inliers_of(epipolar.score) * 3 / 4;
    Draw draw = problem->draw;
    draw.kind = SACCADE_MODEL_HOMOGRAPHY;
    const Fit plane = best_fit(problem, &draw, 0, problem->max_samples, most_inliers);
    if (inliers_of(plane.score) <= most_inliers) return epipolar;

    draw.kind = SACCADE_MODEL_FUNDAMENTAL;
    draw.plane = plane.model;
    const Fit parallax = best_fit(problem, &draw, PARALLAX_SAMPLES, PARALLAX_SAMPLES, 0);
    if (parallax.score > epipolar.score) epipolar = parallax;
    if (epipolar.score == 0) return plane;
    const Evidence depth = evidence_for(problem, epipolar.model, plane.model, 0);
    return (float)depth.inliers.pairs >= (float)FREE_INLIERS + depth.by_chance ? epipolar : plane;
}

/* With `earlier`, refines that; otherwise searches. */
TEAM_FN Estimate estimate_model(Team *team, const VerifySettings *settings, const Matches *matches,
                                const Estimate *earlier)
{
    const Model none = zero_model(SACCADE_MODEL_NONE);
    const Intake intake = intake_of(matches);
    Problem problem = {team,
                       {settings->model, none, settings->seed, intake.pair_count, 0},
                       settings->max_samples,
                       0,
                       0};
    Estimate estimate = {{{0, 0, 0, 0}, 1}, none, settings->max_error};
    if (intake.pair_count == 0) return estimate;
    if (earlier) {
        estimate = *earlier;
        if (estimate.model.kind == SACCADE_MODEL_NONE) return estimate;
        problem.draw.reach = estimate.max_error * estimate.scaling.scale;
        team_load(team, &intake, &estimate.scaling);
        const Fit start = {estimate.model, team_score(team, &estimate.model, problem.draw.reach)};
        estimate.model = refined(&problem, start).model;
        return estimate;
    }
    estimate.scaling = scale_pairs(&problem, &intake, settings->max_error);
    if (settings->model == SACCADE_MODEL_HOMOGRAPHY) {
        enum { FEWEST_SAMPLES = 256 }; /* a sample free of outliers may still span two planes */
        estimate.model =
            best_fit(&problem, &problem.draw, FEWEST_SAMPLES, problem.max_samples, 0).model;
    } else {
        estimate.model = epipolar_or_plane(&problem).model;
        /* Pairs with too little parallax to fix the matrix are still true matches. */
        if (estimate.model.kind == SACCADE_MODEL_HOMOGRAPHY) estimate.max_error *= CLEARLY_OFF;
    }
    if (!is_supported(&problem, estimate.model)) estimate.model = none;
    return estimate;
}

ELEMENT_FN uint32_t mark_inlier(const Estimate *estimate, SaccadeMatch *match)
{
    const Scaling *scaling = &estimate->scaling;
    return match->inlier = is_near(&estimate->model, scaled_pair(scaling, match),
                                   estimate->max_error * scaling->scale);
}

ELEMENT_FN void publish_estimate(const Estimate *estimate, uint32_t inliers, SaccadeMatches *header)
{
    if (estimate->model.kind == SACCADE_MODEL_NONE) return;
    header->inliers = inliers;
    header->model_kind = estimate->model.kind;
    header->max_error = estimate->max_error;
    model_in_pixels(&estimate->model, &estimate->scaling, header->model);
}
