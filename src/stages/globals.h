/* What follows from sums over the whole system: the pressure, the drift and the energy records. */
#ifndef SUNDOG_STAGES_GLOBALS_H
#define SUNDOG_STAGES_GLOBALS_H

#include "stages/coupling.h"

/* For each sum. */
STAGE_CODE void stage_collect(const local_system *s, int index, stage_context context)
{
    s->totals[index] = take_sum(s, index);
    (void)context;
}

typedef struct {
    double virial[TENSOR_SIZE], pressure[TENSOR_SIZE];
} stress_tensors;

STAGE_CODE double pressure_from(double kinetic, double virial, double volume)
{
    return 2 * BAR_PER_UNIT * (kinetic - virial) / volume;
}

STAGE_CODE stress_tensors find_stress(const local_system *s, double volume)
{
    const double uniform = (s->uniform.tail_virial - s->uniform.background / 2) / volume;
    stress_tensors stress;
    UNROLL
    for (int k = 0; k < TENSOR_SIZE; k++) {
        stress.virial[k] = s->totals[SUM_VIRIAL + k] + (k <= ZZ ? uniform : 0);
        stress.pressure[k] = pressure_from(s->totals[SUM_KINETIC + k], stress.virial[k], volume);
    }
    return stress;
}

STAGE_CODE void keep_record(const local_system *s, const stress_tensors *stress,
                            const periodic_box *box, step_kind kind)
{
    run_state *state = s->state;
    const double volume = box_volume(box);
    const int at = (int)(state->records_kept++ % RECORD_CAPACITY);
    const int group_energies = s->sum_count - s->sum_group_energies;
    for (int k = 0; k < group_energies; k++) {
        s->group_records[at * group_energies + k] = s->totals[s->sum_group_energies + k];
    }
    energy_record *record = &s->records[at];
    record->step = state->step;
    record->box = *box;
    for (int k = 0; k < ENERGY_COUNT; k++) {
        record->energy[k] = s->totals[k];
    }
    record->energy[ENERGY_COULOMB] += s->uniform.self_energy;
    record->energy[ENERGY_MESH] += s->uniform.background / volume;
    record->tail_energy = s->uniform.tail_offset + s->uniform.tail_energy / volume;
    record->tail_pressure = pressure_from(0, s->uniform.tail_virial / volume, volume);
    UNROLL
    for (int k = 0; k < TENSOR_SIZE; k++) {
        record->virial[k] = stress->virial[k];
        record->pressure[k] = stress->pressure[k];
    }
    record->constraint_error2 = s->totals[SUM_CONSTRAINT_ERROR];
    record->force2 = s->totals[SUM_FORCE2];
    record->coupling_energy = coupling_energy(s);
    record->box_velocity = state->coupling.box_velocity;
    for (int g = 0; g < s->dynamics.thermostat_group_count; g++) {
        record->group_kinetic[g] =
            (s->totals[SUM_GROUP_KINETIC + 2 * g] + state->coupling.half_kinetic[g]) / 2;
        record->friction[g] = state->coupling.friction[g];
        record->friction_integral[g] = state->coupling.friction_integral[g];
        record->group_scale[g] = kind & STEP_THERMOSTAT ? state->group_scale[g] : 1;
    }
}

STAGE_CODE void note_motion(const local_system *s)
{
    run_state *state = s->state;
    for (int g = 0; g < s->dynamics.thermostat_group_count; g++) {
        state->coupling.half_kinetic[g] = s->totals[SUM_GROUP_KINETIC + 2 * g + 1];
    }
    for (int g = 0; g < s->dynamics.drift_group_count; g++) {
        const double *momentum = &s->totals[s->sum_momentum + 3 * g];
        const double mass = s->tables.drift_masses[g];
        const vec3 drift = vec3_of((float)(momentum[0] / mass), (float)(momentum[1] / mass),
                                   (float)(momentum[2] / mass));
        state->drift_velocity[g] = isfinite(vec3_norm2(drift)) ? drift : vec3_of(0, 0, 0);
    }
}

/* Once, after the update of a step that has sums or moves the box. */
STAGE_CODE void stage_conclude(const local_system *s, int index, stage_context context)
{
    const periodic_box box = s->state->box;
    if (context.kind & STEP_KINETIC) {
        note_motion(s);
    }
    if (context.kind & STEP_PISTON) {
        move_piston(s);
    }
    if (context.kind & STEP_VIRIAL) {
        const stress_tensors stress = find_stress(s, box_volume(&box));
        if (context.kind & STEP_BAROSTAT) {
            apply_barostat(s, stress.virial, stress.pressure);
        }
        if (context.kind & STEP_RECORD) {
            keep_record(s, &stress, &box, context.kind);
        }
    }
    (void)index;
}

#endif
