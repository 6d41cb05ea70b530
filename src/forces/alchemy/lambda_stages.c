/* The parts of the Hamiltonian that are linear in lambda. */
#include "device/define_stage.h"
#include "forces/alchemy/arguments.h"

/* For each value, before the update. Constraints get the lengths of the positions that it makes. */
STAGE_CODE void stage_follow_lambda(const moving_arguments *a, int index, stage_context context)
{
    const moving_value moving = a->values[index];
    const int component = moving.is_length ? LAMBDA_BONDED : LAMBDA_MASS;
    const double moved =
        lambda_at(&a->states.path, component, context_step(context) + moving.is_length) -
        lambda_at(&a->states.path, component, a->first_step);
    *moving.value = (float)(moving.first + moved * moving.change);
}

/* For each perturbed atom, before the update and after it: the kinetic energy is the mean of the
 * two half steps. As in GROMACS, this is its derivative at fixed velocities. */
STAGE_CODE void stage_kinetic_slope(const atom_arguments *a, int index, stage_context context)
{
    const int slot = a->set.slots[index];
    if (slot >= 0) {
        sum_add(context.sums, a->states.first_sum + ALCHEMY_LINEAR + LAMBDA_MASS,
                a->atoms[index].mass_change / 4 * vec3_norm2(vec4_xyz(a->s.v[slot])));
    }
}

STAGE_CODE double linear_slope(const totals_arguments *a, int component, stage_context context)
{
    const double *own = a->totals + a->states.first_sum;
    const double volume = box_volume(&a->state->box);
    const double summed = own[ALCHEMY_LINEAR + component];
    switch (component) {
    case LAMBDA_COULOMB:
        return summed + a->change.background / volume +
               (1 - 2 * lambda_now(&a->states, LAMBDA_COULOMB, context)) * own[ALCHEMY_MESH];
    case LAMBDA_VDW:
        return a->change.dispersion_offset + a->change.dispersion_energy / volume;
    case LAMBDA_BONDED:
        return a->totals[SUM_CONSTRAINT_SLOPE];
    default:
        return summed;
    }
}

/* The mesh's energy is quadratic in the charges, so the mean of the end states' is that of the mean
 * charges, plus lambda (1 - lambda) times that of their changes. */
STAGE_CODE void complete_energies(const totals_arguments *a, stage_context context)
{
    double *totals = a->totals;
    const double *mesh = totals + a->states.first_sum + ALCHEMY_MESH;
    const double volume = box_volume(&a->state->box);
    const double coulomb = lambda_now(&a->states, LAMBDA_COULOMB, context);
    const double vdw = lambda_now(&a->states, LAMBDA_VDW, context);
    const double background = coulomb * a->change.background / volume;
    totals[ENERGY_MESH] += coulomb * (1 - coulomb) * mesh[0] + background;
    totals[SUM_DISPERSION_ENERGY] = vdw * linear_slope(a, LAMBDA_VDW, context);
    totals[SUM_DISPERSION_VIRIAL] = vdw * a->change.dispersion_virial / volume;
    for (int k = 0; k < TENSOR_SIZE; k++) {
        totals[SUM_VIRIAL + k] += coulomb * (1 - coulomb) * mesh[1 + k] +
                                  (k <= ZZ ? totals[SUM_DISPERSION_VIRIAL] - background / 2 : 0);
    }
    totals[SUM_MASS] =
        a->mass_change * (lambda_at(&a->states.path, LAMBDA_MASS, context_step(context)) -
                          lambda_at(&a->states.path, LAMBDA_MASS, a->first_step));
}

/* For each foreign state, and once more. No item reads what another writes. Constraints cannot be
 * solved for a foreign state, so as in GROMACS their slope is extrapolated. */
STAGE_CODE void stage_alchemy_totals(const totals_arguments *a, int index, stage_context context)
{
    double *own = a->totals + a->states.first_sum;
    const bool is_foreign = index < a->states.foreign.count;
    for (int c = 0; c < LAMBDA_COMPONENTS; c++) {
        const double slope = linear_slope(a, c, context);
        if (is_foreign) {
            own[ALCHEMY_FOREIGN + index] +=
                slope * (lambda_foreign(&a->states, c, index) - lambda_now(&a->states, c, context));
        } else {
            own[ALCHEMY_SHOWN + (a->is_separate[c] ? c : LAMBDA_FEP)] +=
                slope + own[ALCHEMY_NONLINEAR + c];
        }
    }
    if (!is_foreign) {
        complete_energies(a, context);
        own[ALCHEMY_STATE] = a->state->coupling.lambda_state;
    }
}

/* For each sum up to the module's last. It leaves them to be collected. */
STAGE_CODE void stage_peek_sums(const mover_arguments *a, int index, stage_context context)
{
    a->early.totals[index] = sums_total(a->sums, index);
    (void)context;
}

/* For each state. Neither masses nor constraints change in such a run. */
STAGE_CODE void stage_compare_states(const mover_arguments *a, int index, stage_context context)
{
    const alchemy_states *states = &a->early.states;
    const double *foreign = a->early.totals + states->first_sum + ALCHEMY_FOREIGN;
    double energy = foreign[index];
    double along_path = foreign[states->foreign.count + index];
    for (int c = 0; c < LAMBDA_COMPONENTS; c++) {
        const double slope = linear_slope(&a->early, c, context);
        energy += slope * (lambda_foreign(states, c, index) - lambda_now(states, c, context));
        along_path += slope * lambda_direction(states, c, index);
    }
    a->energies[index] = energy;
    a->slopes[index] = along_path;
    if (index == 0) {
        *a->next_state = *a->state;
    }
}

/* Once, when nothing more in the step reads lambda. */
STAGE_CODE void stage_move_state(const mover_arguments *a, int index, stage_context context)
{
    *a->state = *a->next_state;
    (void)index;
    (void)context;
}

DEFINE_STAGE(follow_lambda, moving_arguments);
DEFINE_STAGE(kinetic_slope, atom_arguments);
DEFINE_STAGE(alchemy_totals, totals_arguments);
DEFINE_STAGE(peek_sums, mover_arguments);
DEFINE_STAGE(compare_states, mover_arguments);
DEFINE_STAGE(move_state, mover_arguments);
