/* From the topology to what the stages of free energy read. */
#ifndef SUNDOG_FORCES_ALCHEMY_TABLES_H
#define SUNDOG_FORCES_ALCHEMY_TABLES_H

#include "core/setup.h"
#include "forces/alchemy/arguments.h"

/* These fill all but the local_system, the states, and the references' arrays. */
void alchemy_describe_interactions(const setup *at, interaction_arguments *a);

typedef struct {
    bool has_charges[ENDS], changes_charges, changes_masses;
} perturbed_summary;

perturbed_summary alchemy_describe_atoms(const setup *at, atom_arguments *a);

/* Returns how many values there are. */
int alchemy_describe_moving(const setup *at, moving_arguments *a);

void alchemy_describe_totals(const setup *at, totals_arguments *a);

/* For lambda_direction, on the back end. */
const float *alchemy_describe_directions(const setup *at);

/* From A to B. It depends on the split of the Coulomb sum, which a run may change. */
uniform_terms alchemy_uniform_change(const engine *e);

#endif
