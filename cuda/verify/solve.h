/* The models through the fewest pairs that fix them (Hartley and Zisserman, chapters 4 and 11).
 * Each solver returns how many it found. None pivots or calls libm, so each runs in registers and
 * gives the same bits everywhere. A degenerate sample may give NaN, which has no inliers. */
#pragma once

#include "cuda/verify/model.h"

enum { MOST_SOLUTIONS = 3 };

/* With a_i -> b_i and indices modulo 3, H = sum of b_i (a_i+1 x a_i+2)' weighted so that it also
 * takes the fourth point there. The weights are ratios of the areas of triangles. */
ELEMENT_FN int solve_homography(const Pair *pairs, Model *model)
{
    const Vector last = second_point(pairs[3]);
    float areas[2] = {0, 0};
    float weights[3];
    *model = zero_model(SACCADE_MODEL_HOMOGRAPHY);
    for (int i = 0; i < 3; i++) {
        const Pair next = pairs[(i + 1) % 3];
        const Pair other = pairs[(i + 2) % 3];
        const Vector side = vector_cross(first_point(next), first_point(other));
        const float from = vector_dot(side, first_point(pairs[3]));
        const float to = vector_dot(vector_cross(second_point(next), second_point(other)), last);
        const Model term = outer_product(second_point(pairs[i]), side);
        weights[i] = to / from;
        model_add(model, weights[i], &term);
        areas[0] += from;
        areas[1] += to;
    }
    /* A plane in front of both cameras keeps the sense of every triangle, or mirrors them all. */
    for (int i = 0; i < 3; i++)
        if (!(weights[i] * areas[0] * areas[1] > 0)) return 0;
    *model = unit_model(model_scaled(*model, areas[1]));
    return 1;
}

/* det(a + t b) = c[0] + c[1] t + c[2] t^2 + c[3] t^3. */
ELEMENT_FN void determinant_cubic(const Model *a, const Model *b, float *c)
{
    const Model of_a = cofactors(a);
    const Model of_b = cofactors(b);
    c[0] = model_dot(&of_a, a) / 3;
    c[1] = model_dot(&of_a, b);
    c[2] = model_dot(&of_b, a);
    c[3] = model_dot(&of_b, b) / 3;
}

ELEMENT_FN float cubic_at(const float *c, float t)
{
    return fmaf(fmaf(fmaf(c[3], t, c[2]), t, c[1]), t, c[0]);
}

/* The singular mixtures of a and b. One is a + t b or else b + t a with |t| <= 1, and bisection
 * finds it; the others are the roots of the quadratic that remains. */
ELEMENT_FN int singular_mixtures(Model a, Model b, Model *models)
{
    float c[4];
    determinant_cubic(&a, &b, c);
    if (cubic_at(c, -1) * cubic_at(c, 1) > 0) {
        const Model was_a = a;
        a = b;
        b = was_a;
        determinant_cubic(&a, &b, c);
    }
    float t = 0;
    float step = cubic_at(c, 1) > cubic_at(c, -1) ? 1 : -1;
    for (int bit = 0; bit < 24; bit++) {
        step *= 0.5F;
        t += cubic_at(c, t) < 0 ? step : -step;
    }
    model_add(&a, t, &b);
    models[0] = unit_model(a);

    const float linear = c[2] + 3 * c[3] * t;
    const float constant = c[1] + t * (c[2] + linear);
    const float discriminant = linear * linear - 4 * constant * c[3];
    if (!(discriminant > 0)) return 1;
    const float q = -0.5F * (linear + copysignf(sqrtf(discriminant), linear));
    for (int i = 0; i < 2; i++) {
        Model mixture = model_scaled(a, i ? q : c[3]);
        model_add(&mixture, i ? constant : q, &b);
        models[1 + i] = unit_model(mixture);
    }
    return 3;
}

/* Gram-Schmidt on the seven constraints and two arbitrary matrices leaves, of those two, a basis
 * for all that meet the constraints. */
ELEMENT_FN int solve_fundamental(const Pair *pairs, Model *models)
{
    Model basis[MODEL_ENTRIES];
    for (int i = 0; i < 7; i++)
        basis[i] = outer_product(second_point(pairs[i]), first_point(pairs[i]));
    basis[7] = outer_product(vector_of(0.9F, -0.5F, 0.7F), vector_of(0.3F, 0.8F, -0.6F));
    basis[8] = outer_product(vector_of(-0.4F, 0.7F, 0.9F), vector_of(0.8F, 0.2F, 0.5F));
    UNROLLED
    for (int i = 0; i < MODEL_ENTRIES; i++) {
        basis[i] = unit_model(basis[i]);
        UNROLLED
        for (int j = i + 1; j < MODEL_ENTRIES; j++)
            model_add(&basis[j], -model_dot(&basis[i], &basis[j]), &basis[i]);
    }
    return singular_mixtures(basis[7], basis[8], models);
}

/* From a plane and two pairs off it, whose parallaxes meet at the epipole e: F = [e]x H. */
ELEMENT_FN int solve_parallax(const Model *plane, const Pair *pairs, Model *model)
{
    const Vector epipole =
        vector_cross(vector_cross(map_first(plane, pairs[0]), second_point(pairs[0])),
                     vector_cross(map_first(plane, pairs[1]), second_point(pairs[1])));
    *model = zero_model(SACCADE_MODEL_FUNDAMENTAL);
    for (int i = 0; i < 3; i++) {
        const Vector column =
            vector_cross(epipole, vector_of(plane->m[i], plane->m[i + 3], plane->m[i + 6]));
        model->m[i] = column.x;
        model->m[i + 3] = column.y;
        model->m[i + 6] = column.z;
    }
    *model = unit_model(*model);
    return 1;
}
