/* The path from topology A, at lambda 0, to topology B, at lambda 1, and what is recorded along it.
 * Enumerations have the values that a .tpr stores. */
#ifndef SUNDOG_MODEL_FREE_ENERGY_H
#define SUNDOG_MODEL_FREE_ENERGY_H

#include "base/portable.h"

enum {
    FREE_ENERGY_NONE,
    FREE_ENERGY_YES,
    FREE_ENERGY_STATIC,
    FREE_ENERGY_SLOW_GROWTH,
    FREE_ENERGY_EXPANDED,
};

/* The components of lambda. grompp has copied fep-lambdas to those that an .mdp leaves out. */
enum {
    LAMBDA_FEP,
    LAMBDA_MASS,
    LAMBDA_COULOMB,
    LAMBDA_VDW,
    LAMBDA_BONDED,
    LAMBDA_RESTRAINT,
    LAMBDA_TEMPERATURE,
    LAMBDA_COMPONENTS,
};

enum { END_A, END_B, ENDS };

enum { SOFT_CORE_BEUTLER, SOFT_CORE_GAPSYS };

typedef struct {
    int function;
    bool acts_on_coulomb; /* sc-coul */
    /* Beutler's. An alpha of 0 interpolates linearly. */
    double alpha;
    int lambda_power;
    double r_power; /* 6, or 48 in some older files */
    double sigma;   /* nm, for pairs without C6 or C12, and the least for any pair */
    /* Gapsys's. The first two scale the distance within which the force is linear. */
    double gapsys_scale_lj;
    double gapsys_scale_coulomb; /* nm/e^2 */
    double gapsys_sigma;         /* nm, for pairs without C6 or C12 */
} soft_core_settings;

/* DHDL_ENERGY_YES is an older name for the total. */
enum { DHDL_ENERGY_NONE, DHDL_ENERGY_TOTAL, DHDL_ENERGY_POTENTIAL, DHDL_ENERGY_YES };

/* The output of dH/dlambda, and of the differences of energy to other states. */
typedef struct {
    int interval;   /* nstdhdl, in steps */
    int neighbours; /* states on each side that get a difference; negative: all */
    int printed_energy;
    bool has_own_file; /* dhdl.xvg; otherwise it goes into the energy file */
    bool has_derivatives;
    bool is_separate[LAMBDA_COMPONENTS]; /* whether a component has its own derivative */
    int histogram_size;                  /* bins in the energy file; 0 for the samples themselves */
    double histogram_spacing;            /* kJ/mol */
} dhdl_settings;

/* Has an effect unless the method is FREE_ENERGY_NONE and simulated tempering is off. */
typedef struct {
    int method;
    int state_count;                          /* may be 0 */
    const double *lambdas[LAMBDA_COMPONENTS]; /* each has a value for each state */
    int initial_state;                        /* less than state_count; negative if not given */
    double initial_lambda;                    /* init-lambda; negative if not given */
    double lambda_per_step;                   /* delta-lambda */
    soft_core_settings soft_core;
    dhdl_settings dhdl;
} free_energy_settings;

typedef struct {
    int first, count;
} state_range;

/* Those to which the difference of energy is written. */
static inline state_range foreign_states(const free_energy_settings *fep)
{
    const int around = int_min(fep->dhdl.neighbours, fep->state_count);
    const bool is_all = around < 0 || fep->initial_state < 0 || fep->initial_lambda >= 0;
    const int first = is_all ? 0 : int_max(fep->initial_state - around, 0);
    const int end = is_all ? fep->state_count : fep->initial_state + around + 1;
    const state_range range = {first, int_min(end, fep->state_count) - first};
    return range;
}

#endif
