/* The constants of the non-bonded potentials, and the terms that depend only on the volume. */
#ifndef SUNDOG_PHYSICS_NONBONDED_H
#define SUNDOG_PHYSICS_NONBONDED_H

#include "model/system.h"

/* 6 C6 and 12 C12. */
typedef struct ALIGNED(8) {
    float c6, c12;
} lj_parameters;

enum { RATIONAL_DEGREE = 5 };

/* (p0 + p1 x + ... + p5 x^5) / (q0 + q1 x + ... + q4 x^4 + x^5) */
typedef struct {
    float p[RATIONAL_DEGREE + 1], q[RATIONAL_DEGREE];
} rational;

/* Inside the cut-off, two charges have the energy
 *     coulomb q1 q2 (1/r - shift - screen(r)),  or  -coulomb q1 q2 screen(r)  if excluded,
 * where screen is erf(beta r)/r for Ewald summation, and c_rf - k_rf r^2 for a reaction field. */
typedef struct {
    bool ewald;
    float cutoff2;
    float coulomb; /* kJ/mol nm/e^2 */
    float shift, beta, k_rf, c_rf;
    rational screen;       /* erf(beta r)/r, in r^2 */
    rational screen_force; /* minus its derivative, over r */
    float shift6, shift12; /* what Lennard-Jones subtracts from r^-6 and r^-12 */
} pair_model;

/* Each is multiplied by 1/V, unless it says otherwise. Virials are one diagonal element. */
typedef struct {
    double self_energy; /* not by 1/V; belongs to Coulomb (SR) */
    double background;  /* the energy that neutralises a net charge; its virial is minus half */
    double tail_offset; /* not by 1/V; undoes the shift of each atom's pair with itself */
    double tail_energy, tail_virial;
} uniform_terms;

pair_model pair_model_of(const run_settings *settings);
uniform_terms uniform_terms_of(const md_system *sys, const pair_model *model);

#endif
