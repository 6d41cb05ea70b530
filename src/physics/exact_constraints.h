/* The constraints of one group, solved to convergence, for a minimisation that SETTLE and LINCS are
 * too rough for. All masses are 1. Unlike those two, it takes any move, and atoms that are frozen
 * along some axes. */
#ifndef SUNDOG_PHYSICS_EXACT_CONSTRAINTS_H
#define SUNDOG_PHYSICS_EXACT_CONSTRAINTS_H

#include "physics/constraints.h"

enum { NEWTON_ITERATIONS = 30, RELAXATION_SWEEPS = 100 };

/* The relative error up to which a constraint counts as solved. Rounding alone leaves 4e-5 in a box
 * of 50 nm. */
#define EXACT_ERROR 0.0005F

/* A squared gradient below this, against 2 for free atoms, is a constraint that cannot act. */
#define LEAST_MOBILITY 1e-6F

typedef struct {
    int first, second;
    float length;
} group_constraint;

/* `frozen` has each atom's frozen axes. */
typedef struct {
    const group_shape *shape;
    unsigned frozen[GROUP_MAX_ATOMS];
    float stretch[MOST_CLUSTER_BONDS]; /* nm by which each constraint is to be too long */
} exact_group;

typedef struct {
    vec3 of[GROUP_MAX_ATOMS];
} group_vector;

HOST_DEVICE int group_constraint_count(const group_shape *shape)
{
    return shape->form == GROUP_WATER              ? 3
           : shape->form == GROUP_HYDROGEN_CLUSTER ? shape->atoms - 1
                                                   : 0;
}

HOST_DEVICE group_constraint group_constraint_of(const group_shape *shape, int k)
{
    const group_constraint hydrogens = {1, 2, shape->length[0]};
    const group_constraint arm = {0, k + 1, shape->length[k + 1]};
    return shape->form == GROUP_WATER && k == 2 ? hydrogens : arm;
}

HOST_DEVICE float group_vector_dot(const group_vector *a, const group_vector *b)
{
    float sum = 0;
    for (int k = 0; k < GROUP_MAX_ATOMS; k++) {
        sum += vec3_dot(a->of[k], b->of[k]);
    }
    return sum;
}

HOST_DEVICE void group_vector_add(group_vector *to, float factor, const group_vector *more)
{
    for (int k = 0; k < GROUP_MAX_ATOMS; k++) {
        to->of[k] = vec3_add_scaled(to->of[k], factor, more->of[k]);
    }
}

/* Of a constraint's length, along the free axes. */
HOST_DEVICE group_vector exact_gradient(const exact_group *g, group_constraint c,
                                        const group_vector *x)
{
    const vec3 none = vec3_of(0, 0, 0);
    const vec3 direction = vec3_unit(vec3_sub(x->of[c.second], x->of[c.first]));
    group_vector gradient = {{{0, 0, 0}}};
    gradient.of[c.first] = vec3_select(g->frozen[c.first], none, vec3_scale(-1, direction));
    gradient.of[c.second] = vec3_select(g->frozen[c.second], none, direction);
    return gradient;
}

/* The least change to *move after which, to first order about x, it shortens each constraint by its
 * `excess`. The gradients are made orthogonal one by one. Where they are nearly dependent, the
 * change is damped in proportion to the excess, as Levenberg and Marquardt do. */
HOST_DEVICE void exact_correct(const exact_group *g, const group_vector *x, const float *excess,
                               group_vector *move)
{
    group_vector basis[MOST_CLUSTER_BONDS];
    float norm2[MOST_CLUSTER_BONDS];
    for (int k = 0; k < group_constraint_count(g->shape); k++) {
        const group_constraint c = group_constraint_of(g->shape, k);
        basis[k] = exact_gradient(g, c, x);
        const float left = excess[k] + group_vector_dot(&basis[k], move);
        for (int l = 0; l < k; l++) {
            group_vector_add(&basis[k], -group_vector_dot(&basis[k], &basis[l]) / norm2[l],
                             &basis[l]);
        }
        norm2[k] = float_max(group_vector_dot(&basis[k], &basis[k]), LEAST_MOBILITY);
        group_vector_add(move, -left / (norm2[k] + fabsf(excess[k]) / c.length), &basis[k]);
    }
}

/* Finds by how much each constraint is too long, and returns the largest relative error. Those
 * between frozen atoms do not count. */
HOST_DEVICE float exact_measure(const exact_group *g, const group_vector *x, float *excess)
{
    float worst = 0;
    for (int k = 0; k < group_constraint_count(g->shape); k++) {
        const group_constraint c = group_constraint_of(g->shape, k);
        const float length = sqrtf(vec3_norm2(vec3_sub(x->of[c.second], x->of[c.first])));
        excess[k] = (g->frozen[c.first] & g->frozen[c.second]) == ALL_AXES
                        ? 0
                        : length - c.length - g->stretch[k];
        worst = float_max(worst, constraint_badness(excess[k] / c.length));
    }
    return worst;
}

/* Makes the lengths at x the ones to meet. */
HOST_DEVICE void exact_keep_lengths(exact_group *g, const group_vector *x)
{
    float excess[MOST_CLUSTER_BONDS] = {0, 0, 0, 0};
    exact_measure(g, x, excess);
    for (int k = 0; k < MOST_CLUSTER_BONDS; k++) {
        g->stretch[k] += excess[k];
    }
}

/* Goes down the sum of the squared errors, which is slow but needs no solution to exist. Returns
 * the largest relative error. */
HOST_DEVICE float exact_relax(const exact_group *g, group_vector *x)
{
    float excess[MOST_CLUSTER_BONDS] = {0, 0, 0, 0};
    for (int n = 0; n < RELAXATION_SWEEPS; n++) {
        const group_vector before = *x;
        exact_measure(g, &before, excess);
        for (int k = 0; k < group_constraint_count(g->shape); k++) {
            const group_vector gradient =
                exact_gradient(g, group_constraint_of(g->shape, k), &before);
            group_vector_add(x, -excess[k] / 4, &gradient);
        }
    }
    return exact_measure(g, x, excess);
}

/* Moves x to the nearest positions that meet the constraints, by Newton's method. Frozen axes can
 * leave none, and then it meets them as well as it can. */
HOST_DEVICE void exact_constrain(const exact_group *g, group_vector *x)
{
    group_vector relaxed = *x;
    float excess[MOST_CLUSTER_BONDS] = {0, 0, 0, 0};
    float worst = exact_measure(g, x, excess);
    for (int n = 0; n < NEWTON_ITERATIONS && worst > 1e-6F; n++) {
        group_vector move = {{{0, 0, 0}}};
        exact_correct(g, x, excess, &move);
        group_vector_add(x, 1, &move);
        worst = exact_measure(g, x, excess);
    }
    if (worst > EXACT_ERROR && exact_relax(g, &relaxed) < worst) {
        *x = relaxed;
    }
}

/* Leaves of *push what the constraints allow. It must be zero along the frozen axes. */
HOST_DEVICE void exact_project(const exact_group *g, const group_vector *x, group_vector *push)
{
    const float none[MOST_CLUSTER_BONDS] = {0, 0, 0, 0};
    exact_correct(g, x, none, push);
}

#endif
