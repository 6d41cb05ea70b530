/* Lennard-Jones and Coulomb forces between two atoms.
 *
 * The formulas work on floats, or on vectors of them: a file that wants vectors defines PAIR_REAL,
 * PAIR_RSQRT and PAIR_RECIPROCAL first. */
#ifndef SUNDOG_PHYSICS_PAIR_H
#define SUNDOG_PHYSICS_PAIR_H

#include "physics/nonbonded.h"

#ifndef PAIR_REAL
#define PAIR_REAL float
#ifdef __CUDA_ARCH__
#define PAIR_RSQRT(x) rsqrtf(x)
#define PAIR_RECIPROCAL(x) __fdividef(1.0F, x)
#else
#define PAIR_RSQRT(x) (1 / sqrtf(x))
#define PAIR_RECIPROCAL(x) (1 / (x))
#endif
#endif

typedef PAIR_REAL pair_real;

/* Added to r^2, so that r^-6 stays finite for atoms on top of each other. That is legal when they
 * are excluded or do not interact. */
#define PAIR_LEAST_R2 1e-12F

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

HOST_DEVICE pair_real rational_at(const rational *fit, pair_real x)
{
    pair_real p = x * fit->p[RATIONAL_DEGREE] + fit->p[RATIONAL_DEGREE - 1];
    pair_real q = x + fit->q[RATIONAL_DEGREE - 1];
    UNROLL
    for (int k = RATIONAL_DEGREE - 2; k >= 0; k--) {
        p = p * x + fit->p[k];
        q = q * x + fit->q[k];
    }
    return p * PAIR_RECIPROCAL(q);
}

/* The force over r, for V = C12 r^-12 - C6 r^-6. */
HOST_DEVICE pair_real lj_force(pair_real c6, pair_real c12, pair_real r6inv, pair_real r2inv)
{
    return (c12 * r6inv - c6) * r6inv * r2inv;
}

HOST_DEVICE pair_real lj_energy(pair_real c6, pair_real c12, pair_real r6inv, pair_real shift6,
                                pair_real shift12)
{
    return (c12 * r6inv * r6inv - c12 * shift12) * (1.0F / 12) - c6 * (r6inv - shift6) * (1.0F / 6);
}

/* For a pair inside the cut-off. With constant flags, the compiler drops what is not used. */
HOST_DEVICE pair_output pair_interact(const pair_model *model, bool ewald, bool with_lj,
                                      pair_input in)
{
    const pair_real rinv = PAIR_RSQRT(in.r2) * in.counts;
    const pair_real r2inv = rinv * rinv;
    const pair_real r3inv = r2inv * rinv;
    const pair_real bare = rinv - model->shift * in.counts;
    pair_output out = {0};
    if (ewald) {
        out.f_over_r = in.qq * (r3inv - rational_at(&model->screen_force, in.r2));
        out.coulomb = in.qq * (bare - rational_at(&model->screen, in.r2));
    } else {
        out.f_over_r = in.qq * (r3inv - 2 * model->k_rf);
        out.coulomb = in.qq * (bare + model->k_rf * in.r2 - model->c_rf);
    }
    if (with_lj) {
        const pair_real r6inv = r3inv * r3inv;
        out.f_over_r += lj_force(in.c6, in.c12, r6inv, r2inv);
        out.lj =
            lj_energy(in.c6, in.c12, r6inv, model->shift6 * in.counts, model->shift12 * in.counts);
    }
    return out;
}

#endif
