/* Gauss-Newton steps on a model's geometric error, under Tukey's weights.
 *
 * Each pair gives rows [J r]: a residual after its derivatives by the model's entries. The sums of
 * the products of their columns hold J'J and J'r. Every step starts from fresh residuals, so the
 * rounding of single precision in J'J slows the descent a little but does not move its end. */
#pragma once

#include "cuda/verify/model.h"

enum { ROW_LENGTH = MODEL_ENTRIES + 1, MOST_ROWS = 2 };

/* Only entries with row <= column are filled. */
typedef struct Products {
    float sums[ROW_LENGTH][ROW_LENGTH];
} Products;

ELEMENT_FN int rows_for_each_pair(SaccadeModel kind)
{
    return kind == SACCADE_MODEL_HOMOGRAPHY ? 2 : 1;
}

ELEMENT_FN void fill_row(float *row, Vector left, Vector right, float residual, float weight)
{
    const Model derivatives = outer_product(left, right);
    /* A pair that does not count may have given NaN. */
    for (int i = 0; i < MODEL_ENTRIES; i++) row[i] = weight > 0 ? weight * derivatives.m[i] : 0;
    row[MODEL_ENTRIES] = weight > 0 ? weight * residual : 0;
}

ELEMENT_FN void residual_rows(SaccadeModel kind, const Model *model, Pair pair, float reach,
                              float rows[MOST_ROWS][ROW_LENGTH])
{
    const float weight = closeness(kind, model, pair, reach);
    if (kind == SACCADE_MODEL_HOMOGRAPHY) {
        const Vector image = map_first(model, pair);
        const float inverse = 1 / image.z;
        fill_row(rows[0], vector_of(1, 0, -image.x * inverse), first_point(pair),
                 image.x - pair.x2 * image.z, weight * inverse);
        fill_row(rows[1], vector_of(0, 1, -image.y * inverse), first_point(pair),
                 image.y - pair.y2 * image.z, weight * inverse);
        return;
    }
    /* Sampson's error changes as the constraint does at the nearest pair that meets it. */
    const Epipolar at = epipolar_of(model, pair);
    const float move = at.residual / at.slope_squared;
    fill_row(rows[0], vector_of(pair.x2 - move * at.slope.x2, pair.y2 - move * at.slope.y2, 1),
             vector_of(pair.x1 - move * at.slope.x1, pair.y1 - move * at.slope.y1, 1), at.residual,
             weight / sqrtf(at.slope_squared));
}

/* Makes a step along the unit `direction` expensive. */
ELEMENT_FN void hold_still(Products *normal, const Model *direction, float stiffness)
{
    UNROLLED
    for (int i = 0; i < MODEL_ENTRIES; i++) {
        UNROLLED
        for (int j = i; j < MODEL_ENTRIES; j++)
            normal->sums[i][j] =
                fmaf(stiffness * direction->m[i], direction->m[j], normal->sums[i][j]);
    }
}

/* Elimination needs no pivoting here, as the matrix is positive definite. */
ELEMENT_FN Model solve_normal_equations(Products *normal)
{
    float(*a)[ROW_LENGTH] = normal->sums;
    float inverse[MODEL_ENTRIES];
    UNROLLED
    for (int i = 0; i < MODEL_ENTRIES; i++) {
        inverse[i] = 1 / a[i][i];
        UNROLLED
        for (int j = i + 1; j < MODEL_ENTRIES; j++) {
            const float times = -a[i][j] * inverse[i];
            UNROLLED
            for (int k = j; k < ROW_LENGTH; k++) a[j][k] = fmaf(times, a[i][k], a[j][k]);
        }
    }
    Model step = zero_model(SACCADE_MODEL_NONE);
    UNROLLED
    for (int i = MODEL_ENTRIES - 1; i >= 0; i--) {
        float rest = a[i][MODEL_ENTRIES];
        UNROLLED
        for (int j = i + 1; j < MODEL_ENTRIES; j++) rest = fmaf(-a[i][j], step.m[j], rest);
        step.m[i] = rest * inverse[i];
    }
    return step;
}

/* Newton's method on the determinant. */
ELEMENT_FN Model made_singular(Model model)
{
    for (int i = 0; i < 3; i++) {
        const Model slope = cofactors(&model);
        model_add(&model, -model_dot(&slope, &model) / (3 * model_dot(&slope, &slope)), &slope);
    }
    return model;
}

/* The step changes neither the model's scale nor, to first order, a fundamental matrix's rank. */
ELEMENT_FN Model stepped_model(Model model, Products normal)
{
    const bool singular = model.kind == SACCADE_MODEL_FUNDAMENTAL;
    float typical = 0;
    for (int i = 0; i < MODEL_ENTRIES; i++) typical += normal.sums[i][i] * (1.0F / MODEL_ENTRIES);
    for (int i = 0; i < MODEL_ENTRIES; i++) normal.sums[i][i] += typical * 1e-6F;
    hold_still(&normal, &model, typical);
    if (singular) {
        const Model slope = unit_model(cofactors(&model));
        hold_still(&normal, &slope, typical);
    }
    const Model step = solve_normal_equations(&normal);
    model_add(&model, -1, &step);
    return unit_model(singular ? made_singular(model) : model);
}
