/* What follows from sums over the whole system: pressure, coupling and the energy records. Every
 * rank adds the same totals in the same order and draws the same random numbers, so their boxes and
 * thermostats agree to the bit. */
#ifndef SUNDOG_STAGES_GLOBALS_H
#define SUNDOG_STAGES_GLOBALS_H

#include "stages/access.h"

/* For each sum: adds up its copies, and clears them. */
STAGE_CODE void stage_collect(const local_system *s, int index, stage_context context)
{
    double total = 0;
    for (int copy = 0; copy < s->sum_copies; copy++) {
        total += s->sums[copy * SUM_MOST + index];
    }
    for (int copy = 0; copy < s->sum_copies; copy++) {
        s->sums[copy * SUM_MOST + index] = 0;
    }
    s->totals[index] = total;
    (void)context;
}

/* Once, before the update. It acts on the kinetic energy that the step before left. */
STAGE_CODE void stage_thermostat(const local_system *s, int index, stage_context context)
{
    run_state *state = s->state;
    for (int g = 0; g < s->dynamics.thermostat_group_count; g++) {
        const thermostat_group *group = &s->tables.thermostat_groups[g];
        const double kinetic = state->half_kinetic[g];
        const double period = s->dynamics.thermostat_period;
        random_stream noise = random_start(s->dynamics.seed, state->step, RANDOM_THERMOSTAT, g);
        const float scale = (float)(s->dynamics.thermostat == THERMOSTAT_BERENDSEN
                                        ? thermostat_berendsen(group, kinetic, period)
                                        : thermostat_v_rescale(group, kinetic, period, &noise));
        state->group_scale[g] = scale;
        state->coupling_work -= ((double)scale * scale - 1) * kinetic;
    }
    (void)index;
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

STAGE_CODE void apply_barostat(const local_system *s, const stress_tensors *stress, double volume)
{
    run_state *state = s->state;
    const double pressure =
        (stress->pressure[XX] + stress->pressure[YY] + stress->pressure[ZZ]) / 3;
    random_stream noise = random_start(s->dynamics.seed, state->step, RANDOM_BAROSTAT, 0);
    float scale = (float)barostat_scale(&s->dynamics.barostat, pressure, volume, &noise);
    if (!(scale > 0.75F && scale < 1.25F)) {
        report_fault(s, FAULT_BOX, -1, state->step);
        scale = 1;
    }
    state->length_scale = scale;
    state->coupling_work -=
        2 * (scale - 1.0) * (stress->virial[XX] + stress->virial[YY] + stress->virial[ZZ]);
    state->box_scale *= scale;
    state->box = box_scaled(&s->dynamics.start_box, state->box_scale);
    if (sqrtf(s->model.cutoff2) > box_longest_cutoff(&state->box)) {
        report_fault(s, FAULT_SMALL_BOX, -1, state->step + 1);
    }
}

STAGE_CODE void keep_record(const local_system *s, const stress_tensors *stress,
                            const periodic_box *box, step_kind kind)
{
    run_state *state = s->state;
    const double volume = box_volume(box);
    energy_record *record = &s->records[state->records_kept++ % RECORD_CAPACITY];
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
    record->coupling_work = state->coupling_work;
    for (int g = 0; g < s->dynamics.thermostat_group_count; g++) {
        record->group_kinetic[g] =
            (s->totals[SUM_GROUP_KINETIC + 2 * g] + state->half_kinetic[g]) / 2;
        record->group_scale[g] = kind & STEP_THERMOSTAT ? state->group_scale[g] : 1;
    }
}

/* Once, after the update of a step that has sums. */
STAGE_CODE void stage_conclude(const local_system *s, int index, stage_context context)
{
    run_state *state = s->state;
    for (int g = 0; g < s->dynamics.thermostat_group_count; g++) {
        state->half_kinetic[g] = s->totals[SUM_GROUP_KINETIC + 2 * g + 1];
    }
    const double *momentum = &s->totals[SUM_MOMENTUM];
    const double mass = s->dynamics.total_mass;
    const vec3 drift = vec3_of((float)(momentum[0] / mass), (float)(momentum[1] / mass),
                               (float)(momentum[2] / mass));
    const bool stops_drift = context.kind & STEP_STOP_DRIFT && isfinite(vec3_norm2(drift));
    state->drift_velocity = stops_drift ? drift : vec3_of(0, 0, 0);
    state->length_scale = 1;
    if (context.kind & STEP_VIRIAL) {
        const periodic_box box = state->box;
        const stress_tensors stress = find_stress(s, box_volume(&box));
        if (context.kind & STEP_BAROSTAT) {
            apply_barostat(s, &stress, box_volume(&box));
        }
        if (context.kind & STEP_RECORD) {
            keep_record(s, &stress, &box, context.kind);
        }
    }
    (void)index;
}

/* For each home slot, and each shift: removes the drift and follows the barostat. */
STAGE_CODE void stage_rescale(const local_system *s, int i, stage_context context)
{
    if (i < SHIFT_COUNT) {
        set_shift_vector(s, i);
    }
    if (i >= s->home_slots || s->tags[i].id < 0) {
        return;
    }
    const float scale = s->state->length_scale;
    const float slow = s->dynamics.barostat.method == BAROSTAT_C_RESCALE ? 1 / scale : 1;
    const vec3 v = vec3_sub(vec4_xyz(s->v[i]), s->state->drift_velocity);
    s->v[i] = vec4_of(vec3_scale(slow, v), s->v[i].w);
    if (context.kind & STEP_BAROSTAT) {
        s->xq[i] = vec4_of(vec3_scale(scale, position_of(s, i)), s->xq[i].w);
    }
}

#endif
