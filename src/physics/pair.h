/* Lennard-Jones and Coulomb forces between two atoms.
 *
 * The formulas work on floats, or on vectors of them: a file that wants vectors defines PAIR_REAL,
 * PAIR_RSQRT, PAIR_QUOTIENT and PAIR_WHERE first. */
#ifndef SUNDOG_PHYSICS_PAIR_H
#define SUNDOG_PHYSICS_PAIR_H

#include "physics/lennard_jones.h"
#include "physics/pair_model.h"

#ifndef PAIR_REAL
#define PAIR_REAL float
#define PAIR_WHERE(condition, x) ((condition) ? (x) : 0.0F)
#define PAIR_RSQRT FAST_RSQRT
#define PAIR_QUOTIENT FAST_QUOTIENT
#endif

typedef PAIR_REAL pair_real;

typedef struct {
    pair_real qq;      /* the product of the charges and the Coulomb constant */
    pair_real c6, c12; /* as in lj_parameters */
    pair_real r2;
    pair_real counts; /* 1, or 0 for an excluded pair */
} pair_input;

/* The force on atom i is f_over_r (x_i - x_j). */
typedef struct {
    pair_real f_over_r, coulomb, lj;
} pair_output;

/* Which formulas apply. With constant members, the compiler drops what is not used. */
typedef struct {
    screen_form screening;
    lj_switch switching;
    bool twin_range; /* Lennard-Jones ends before the charges do */
} pair_variant;

HOST_DEVICE pair_variant pair_variant_of(const pair_model *model)
{
    const pair_variant variant = {model->screening, model->switching,
                                  model->lj_cutoff2 < model->cutoff2};
    return variant;
}

HOST_DEVICE pair_real rational_at(const rational *fit, pair_real x)
{
    pair_real p = x * fit->p[RATIONAL_DEGREE] + fit->p[RATIONAL_DEGREE - 1];
    pair_real q = x + fit->q[RATIONAL_DEGREE - 1];
    UNROLL
    for (int k = RATIONAL_DEGREE - 2; k >= 0; k--) {
        p = p * x + fit->p[k];
        q = q * x + fit->q[k];
    }
    return PAIR_QUOTIENT(p, q);
}

HOST_DEVICE pair_real screen_force_at(const pair_model *model, screen_form form, pair_real r2)
{
    if (form == SCREEN_RATIONAL) {
        return rational_at(&model->screen_force, r2);
    }
    const float *terms = model->screen_force_terms;
    pair_real sum = r2 * terms[SCREEN_TERMS - 1] + terms[SCREEN_TERMS - 2];
    UNROLL
    for (int k = SCREEN_TERMS - 3; k >= 0; k--) {
        sum = sum * r2 + terms[k];
    }
    return sum;
}

/* What the force switch adds to the force of r^-n / n, over t^2. */
HOST_DEVICE pair_real force_switch_force(force_switch power, pair_real t)
{
    return t * power.cube + power.square;
}

/* What it takes from the energy of r^-n / n besides the shift, over t^3. */
HOST_DEVICE pair_real force_switch_energy(force_switch power, pair_real t)
{
    return t * (power.cube * 0.25F) + power.square * (1.0F / 3);
}

/* The share of the energy that the potential switch takes, at the fraction u of its width. */
HOST_DEVICE pair_real potential_switch_loss(pair_real u)
{
    return u * u * u * ((u * 6.0F - 15.0F) * u + 10.0F);
}

/* Its derivative in u. */
HOST_DEVICE pair_real potential_switch_slope(pair_real u)
{
    const pair_real bump = u - u * u;
    return bump * bump * 30.0F;
}

/* Lennard-Jones alone. An excluded pair has rinv = 0, and so lies before the switch. */
HOST_DEVICE pair_output lj_interact(const pair_model *model, pair_variant variant, pair_input in,
                                    pair_real rinv)
{
    const pair_real r2inv = rinv * rinv;
    const pair_real r3inv = r2inv * rinv;
    const pair_real r6inv = r3inv * r3inv;
    const pair_real past = in.r2 * rinv - model->switch_start;
    const pair_real t = PAIR_WHERE(past > 0.0F, past);
    pair_output out = {0};
    out.f_over_r = LJ_FORCE(in.c6, in.c12, r6inv, r2inv);
    out.lj = LJ_ENERGY(in.c6, in.c12, r6inv, model->shift6 * in.counts, model->shift12 * in.counts);
    if (variant.switching == LJ_FORCE_SWITCH) {
        out.f_over_r += (in.c12 * force_switch_force(model->switch12, t) -
                         in.c6 * force_switch_force(model->switch6, t)) *
                        (t * t * rinv);
        out.lj -= (in.c12 * force_switch_energy(model->switch12, t) -
                   in.c6 * force_switch_energy(model->switch6, t)) *
                  (t * t * t);
    } else if (variant.switching == LJ_POTENTIAL_SWITCH) {
        const pair_real u = t * model->switch_inverse_width;
        const pair_real kept = 1.0F - potential_switch_loss(u);
        out.f_over_r = out.f_over_r * kept +
                       out.lj * potential_switch_slope(u) * (rinv * model->switch_inverse_width);
        out.lj *= kept;
    }
    if (variant.twin_range) {
        out.f_over_r = PAIR_WHERE(in.r2 < model->lj_cutoff2, out.f_over_r);
        out.lj = PAIR_WHERE(in.r2 < model->lj_cutoff2, out.lj);
    }
    return out;
}

/* For a pair inside the longer cut-off. */
HOST_DEVICE pair_output pair_interact(const pair_model *model, pair_variant variant, bool with_lj,
                                      pair_input in)
{
    const pair_real rinv = PAIR_RSQRT(in.r2) * in.counts;
    const pair_real r3inv = rinv * rinv * rinv;
    const pair_real bare = rinv - model->shift * in.counts;
    pair_output out = {0};
    if (variant.screening != SCREEN_REACTION_FIELD) {
        out.f_over_r = in.qq * (r3inv - screen_force_at(model, variant.screening, in.r2));
        out.coulomb = in.qq * (bare - rational_at(&model->screen, in.r2));
    } else {
        out.f_over_r = in.qq * (r3inv - 2 * model->k_rf);
        out.coulomb = in.qq * (bare + model->k_rf * in.r2 - model->c_rf);
    }
    if (with_lj) {
        const pair_output lj = lj_interact(model, variant, in, rinv);
        out.f_over_r += lj.f_over_r;
        out.lj = lj.lj;
    }
    return out;
}

/* The same for code that need not be fast: it looks at the model on every call. */
HOST_DEVICE pair_output pair_interact_any(const pair_model *model, pair_input in)
{
    return pair_interact(model, pair_variant_of(model), true, in);
}

#endif
