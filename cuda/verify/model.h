/* Two-view models and their errors. All is in single precision, since a Jetson has next to no
 * fp64, and so in coordinates that are centred and scaled to about 1 (Hartley, PAMI 1997). */
#pragma once

#include "cuda/element.h"

#include <math.h>
#include <saccade/types.h>

enum { MODEL_ENTRIES = 9 };

typedef struct Model {
    SaccadeModel kind;
    float m[MODEL_ENTRIES]; /* row-major */
} Model;

typedef struct __attribute__((aligned(16))) Pair {
    float x1, y1, x2, y2;
} Pair;

typedef struct Vector {
    float x, y, z;
} Vector;

ELEMENT_FN Vector vector_of(float x, float y, float z)
{
    const Vector vector = {x, y, z};
    return vector;
}

ELEMENT_FN Vector first_point(Pair pair) { return vector_of(pair.x1, pair.y1, 1); }
ELEMENT_FN Vector second_point(Pair pair) { return vector_of(pair.x2, pair.y2, 1); }
ELEMENT_FN float vector_dot(Vector a, Vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

ELEMENT_FN Vector vector_cross(Vector a, Vector b)
{
    return vector_of(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

ELEMENT_FN Model zero_model(SaccadeModel kind)
{
    const Model model = {kind, {0}};
    return model;
}

/* a b', which for a = p2 and b = p1 is the epipolar constraint. */
ELEMENT_FN Model outer_product(Vector a, Vector b)
{
    const Model product = {SACCADE_MODEL_FUNDAMENTAL,
                           {a.x * b.x, a.x * b.y, a.x * b.z, a.y * b.x, a.y * b.y, a.y * b.z,
                            a.z * b.x, a.z * b.y, a.z * b.z}};
    return product;
}

ELEMENT_FN float model_dot(const Model *a, const Model *b)
{
    float sum = 0;
    for (int i = 0; i < MODEL_ENTRIES; i++) sum = fmaf(a->m[i], b->m[i], sum);
    return sum;
}

ELEMENT_FN void model_add(Model *to, float times, const Model *other)
{
    for (int i = 0; i < MODEL_ENTRIES; i++) to->m[i] = fmaf(times, other->m[i], to->m[i]);
}

ELEMENT_FN Model model_scaled(Model model, float times)
{
    for (int i = 0; i < MODEL_ENTRIES; i++) model.m[i] *= times;
    return model;
}

ELEMENT_FN Model unit_model(Model model)
{
    return model_scaled(model, 1 / sqrtf(model_dot(&model, &model)));
}

/* The derivative of the determinant. Its dot product with the model is 3 times the determinant. */
ELEMENT_FN Model cofactors(const Model *model)
{
    Model result = zero_model(model->kind);
    for (int i = 0; i < MODEL_ENTRIES; i++) {
        const int row1 = (i / 3 + 1) % 3 * 3;
        const int row2 = (i / 3 + 2) % 3 * 3;
        result.m[i] = model->m[row1 + (i + 1) % 3] * model->m[row2 + (i + 2) % 3] -
                      model->m[row1 + (i + 2) % 3] * model->m[row2 + (i + 1) % 3];
    }
    return result;
}

/* The first point's image under a homography, or its epipolar line. */
ELEMENT_FN Vector map_first(const Model *model, Pair pair)
{
    const float *m = model->m;
    return vector_of(fmaf(m[0], pair.x1, fmaf(m[1], pair.y1, m[2])),
                     fmaf(m[3], pair.x1, fmaf(m[4], pair.y1, m[5])),
                     fmaf(m[6], pair.x1, fmaf(m[7], pair.y1, m[8])));
}

/* The pair misses the epipolar constraint by `residual`, which changes by `slope` as it moves. */
typedef struct Epipolar {
    float residual, slope_squared;
    Pair slope;
} Epipolar;

ELEMENT_FN Epipolar epipolar_of(const Model *model, Pair pair)
{
    const float *m = model->m;
    const Vector line = map_first(model, pair);
    const Pair slope = {fmaf(m[0], pair.x2, fmaf(m[3], pair.y2, m[6])),
                        fmaf(m[1], pair.x2, fmaf(m[4], pair.y2, m[7])), line.x, line.y};
    const Epipolar epipolar = {fmaf(line.x, pair.x2, fmaf(line.y, pair.y2, line.z)),
                               fmaf(slope.x1, slope.x1, slope.y1 * slope.y1) +
                                   fmaf(slope.x2, slope.x2, slope.y2 * slope.y2),
                               slope};
    return epipolar;
}

/* A little under 1 / value, by 0.03% at most: a guess from the bits, and two steps of Newton's
 * method. An exact division would cost a GPU as much as all the rest of a pair's score. */
ELEMENT_FN float rough_inverse(float value)
{
    float guess = float_from_bits(0x7ef311c7U - float_bits(value));
    guess *= fmaf(-value, guess, 2);
    return guess * fmaf(-value, guess, 2);
}

/* About 1 - (error / reach)^2, or 0 beyond the reach and for NaN. A homography's error is the
 * distance in the second image. The other is Sampson's times root 2: about that from the epipolar
 * line. `kind` is the model's, passed apart so that a loop can have it as a constant. */
ELEMENT_FN float closeness(SaccadeModel kind, const Model *model, Pair pair, float reach)
{
    float error;
    float limit;
    if (kind == SACCADE_MODEL_HOMOGRAPHY) {
        const Vector image = map_first(model, pair);
        const float dx = fmaf(-pair.x2, image.z, image.x);
        const float dy = fmaf(-pair.y2, image.z, image.y);
        error = fmaf(dx, dx, dy * dy);
        limit = image.z * fabsf(image.z); /* negative behind the camera */
    } else {
        const Epipolar epipolar = epipolar_of(model, pair);
        error = epipolar.residual * epipolar.residual;
        limit = epipolar.slope_squared * 0.5F;
    }
    limit *= reach * reach;
    const float value = (limit - error) * rough_inverse(limit);
    return error < limit ? value : 0;
}

ELEMENT_FN bool is_near(const Model *model, Pair pair, float reach)
{
    return closeness(model->kind, model, pair, reach) > 0;
}

/* Scaled coordinates are (pixels - centre) * scale. */
typedef struct Scaling {
    Pair centre;
    float scale;
} Scaling;

ELEMENT_FN Pair scaled_pair(const Scaling *scaling, const SaccadeMatch *match)
{
    const Pair pair = {(match->x1 - scaling->centre.x1) * scaling->scale,
                       (match->y1 - scaling->centre.y1) * scaling->scale,
                       (match->x2 - scaling->centre.x2) * scaling->scale,
                       (match->y2 - scaling->centre.y2) * scaling->scale};
    return pair;
}

/* The model for pixels: a homography whose last entry is 1, or else a matrix of unit norm. */
ELEMENT_FN void model_in_pixels(const Model *model, const Scaling *scaling, double *entries)
{
    const double scale = scaling->scale;
    const Pair centre = scaling->centre;
    double m[MODEL_ENTRIES];
    for (int i = 0; i < MODEL_ENTRIES; i += 3) {
        m[i] = model->m[i] * scale;
        m[i + 1] = model->m[i + 1] * scale;
        m[i + 2] = model->m[i + 2] - m[i] * centre.x1 - m[i + 1] * centre.y1;
    }
    double norm = 0;
    for (int i = 0; i < 3; i++) {
        if (model->kind == SACCADE_MODEL_HOMOGRAPHY) {
            m[i] = m[i] / scale + m[i + 6] * centre.x2;
            m[i + 3] = m[i + 3] / scale + m[i + 6] * centre.y2;
        } else {
            m[i] *= scale;
            m[i + 3] *= scale;
            m[i + 6] -= m[i] * centre.x2 + m[i + 3] * centre.y2;
        }
        norm += m[i] * m[i] + m[i + 3] * m[i + 3] + m[i + 6] * m[i + 6];
    }
    norm = model->kind == SACCADE_MODEL_HOMOGRAPHY && m[8] != 0 ? m[8] : sqrt(norm);
    for (int i = 0; i < MODEL_ENTRIES; i++) entries[i] = m[i] / norm;
}
