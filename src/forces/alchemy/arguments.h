/* What the stages of free energy are given, and the sums that they fill. */
#ifndef SUNDOG_FORCES_ALCHEMY_ARGUMENTS_H
#define SUNDOG_FORCES_ALCHEMY_ARGUMENTS_H

#include "forces/alchemy/bonded.h"
#include "forces/alchemy/soft_core.h"
#include "forces/alchemy/states.h"
#include "forces/listed/terms.h"

/* The detail of the next two stages' launches: what they find of the foreign states. */
enum { FOREIGN_NOTHING, FOREIGN_ENERGIES, FOREIGN_ENERGIES_AND_SLOPES };

typedef struct {
    local_system s;
    alchemy_states states;
    soft_core core;
    pair_model listed_model; /* with no cut-off, shift or screening */
    const perturbed_parameters *parameters;
    restraint_references references[ENDS];
} interaction_arguments;
extern const stage perturbed_pairs_stage, perturbed_terms_stage;

STAGE_CODE float pair_slope_along_path(const alchemy_states *states, pair_lambdas slope, int index)
{
    return slope.coulomb * lambda_direction(states, LAMBDA_COULOMB, index) +
           slope.vdw * lambda_direction(states, LAMBDA_VDW, index);
}

typedef struct {
    float charge, charge_change, mass_change; /* in A, and from there to B */
} perturbed_atom;

typedef struct {
    local_system s; /* with the mesh that is meant */
    alchemy_states states;
    atom_set set;
    const perturbed_atom *atoms;
    bool of_changes; /* it is the mesh of the charges' changes */
    int teams;       /* that share the atoms */
} atom_arguments;
extern const stage spread_perturbed_stage, gather_perturbed_stage, kinetic_slope_stage;

/* A mass or a constraint's length in the engine's tables. */
typedef struct {
    float *value;
    float first, change; /* at the input's first step, and from A to B */
    bool is_length;
} moving_value;

typedef struct {
    alchemy_states states;
    int64_t first_step;
    const moving_value *values;
} moving_arguments;
extern const stage follow_lambda_stage;

typedef struct {
    alchemy_states states;
    const run_state *state;
    double *totals;
    uniform_terms change; /* from A to B */
    double mass_change;
    int64_t first_step;
    bool is_separate[LAMBDA_COMPONENTS];
} totals_arguments;
extern const stage alchemy_totals_stage;

/* For a mover, which needs the foreign states before the step's sums are complete. */
typedef struct {
    totals_arguments early; /* its totals are a reduction, of the sums up to the module's last */
    sum_table sums;
    double *energies, *slopes;
    double *state, *next_state;
} mover_arguments;
extern const stage peek_sums_stage, compare_states_stage, move_state_stage;

#endif
