/* The constants of the non-bonded potentials. */
#ifndef SUNDOG_PHYSICS_PAIR_MODEL_H
#define SUNDOG_PHYSICS_PAIR_MODEL_H

#include "base/portable.h"

/* 6 C6 and 12 C12. */
typedef struct ALIGNED(8) {
    float c6, c12;
} lj_parameters;

enum { RATIONAL_DEGREE = 5 };

/* (p0 + p1 x + ... + p5 x^5) / (q0 + q1 x + ... + q4 x^4 + x^5) */
typedef struct {
    float p[RATIONAL_DEGREE + 1], q[RATIONAL_DEGREE];
} rational;

enum { SPECTRUM_TERMS = 12, SCREEN_TERMS = 8 };

/* How the force of `screen` is found. A polynomial is the faster, but fits only a narrow band. */
typedef enum { SCREEN_REACTION_FIELD, SCREEN_RATIONAL, SCREEN_POLYNOMIAL } screen_form;

/* The Fourier transform of a screening cloud that has no waves above a limit. At the wave vector m
 * it is u (p0 + p1 u + ...), as long as u = 1 - m^2 inverse_limit2 is positive. */
typedef struct {
    float inverse_limit2; /* nm^2 */
    float p[SPECTRUM_TERMS];
} cloud_spectrum;

/* What is done to Lennard-Jones between switch_start and its cut-off. */
typedef enum { LJ_UNSWITCHED, LJ_FORCE_SWITCH, LJ_POTENTIAL_SWITCH } lj_switch;

/* At a distance t past switch_start, the force of r^-n is n (r^-(n+1) + square t^2 + cube t^3). */
typedef struct {
    float square, cube;
} force_switch;

/* Inside the cut-off, two charges have the energy
 *     coulomb q1 q2 (1/r - shift - screen(r)),  or  -coulomb q1 q2 screen(r)  if excluded,
 * where screen is c_rf - k_rf r^2 for a reaction field. For Ewald summation it is erf(beta r)/r, or
 * with a beta of 0 that of physics/prolate.h. */
typedef struct {
    int ewald;     /* a flag; as a bool it would leave padding, and models are compared as bytes */
    float cutoff2; /* the longer of the two, which the lists must cover */
    float coulomb; /* kJ/mol nm/e^2 */
    float shift, beta, k_rf, c_rf;
    rational screen;       /* of Ewald summation, in r^2 */
    rational screen_force; /* minus its derivative, over r */
    screen_form screening;
    float screen_force_terms[SCREEN_TERMS]; /* the same as a polynomial, from the constant up */
    float shift6, shift12;                  /* what Lennard-Jones subtracts from r^-6 and r^-12 */
    lj_switch switching;
    float lj_cutoff2;
    float switch_start, switch_inverse_width; /* nm, 1/nm */
    force_switch switch6, switch12;
    cloud_spectrum spectrum; /* of the prolate split */
} pair_model;

#endif
