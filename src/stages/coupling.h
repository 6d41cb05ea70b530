/* Applies the thermostats and the barostats to the run's state, and that to the atoms. Every rank
 * adds the same totals in the same order and draws the same random numbers, so their boxes and
 * thermostats agree to the bit. */
#ifndef SUNDOG_STAGES_COUPLING_H
#define SUNDOG_STAGES_COUPLING_H

#include "stages/access.h"

/* Annealing does not change it. */
STAGE_CODE double friction_mobility(const local_system *s, int g)
{
    const thermostat_group group = annealed(s->tables.thermostat_groups[g],
                                            s->tables.annealing_points, s->dynamics.start_time);
    return nose_hoover_mobility(&group);
}

/* It acts on the kinetic energy that the step before left. */
STAGE_CODE void apply_thermostat(const local_system *s, int g)
{
    run_state *state = s->state;
    coupling_state *coupling = &state->coupling;
    const thermostat_group group = thermostat_group_now(s, g);
    const double kinetic = coupling->half_kinetic[g];
    const double period = s->dynamics.thermostat_period;
    if (s->dynamics.thermostat == THERMOSTAT_NOSE_HOOVER) {
        nose_hoover_advance(&group, friction_mobility(s, g), kinetic, period,
                            &coupling->friction[g], &coupling->friction_integral[g]);
        state->group_scale[g] = 1;
        state->group_drag[g] = (float)(period * coupling->friction[g] / 2);
        return;
    }
    random_stream noise = random_start(s->dynamics.seed, state->step, RANDOM_THERMOSTAT, g);
    const float scale = (float)(s->dynamics.thermostat == THERMOSTAT_BERENDSEN
                                    ? thermostat_berendsen(&group, kinetic, period)
                                    : thermostat_v_rescale(&group, kinetic, period, &noise));
    state->group_scale[g] = scale;
    coupling->work -= ((double)scale * scale - 1) * kinetic;
}

/* Until a step has found the pressure, the box coasts. */
STAGE_CODE void push_piston(const local_system *s)
{
    coupling_state *coupling = &s->state->coupling;
    const matrix pressure = matrix_of_tensor(coupling->pressure);
    barostat_settings barostat = s->dynamics.barostat;
    barostat.period = matrix_trace(&pressure) != 0 ? barostat.period : 0;
    const matrix rate = piston_push(&barostat, &pressure, &coupling->box, &coupling->box_velocity);
    for (int row = 0; row < 3; row++) {
        s->state->strain[row] =
            vec3_scale((float)s->dynamics.barostat.period, matrix_row(&rate, row));
    }
}

/* Once, before the update. */
STAGE_CODE void stage_couple(const local_system *s, int index, stage_context context)
{
    for (int g = 0; context.kind & STEP_THERMOSTAT && g < s->dynamics.thermostat_group_count; g++) {
        apply_thermostat(s, g);
    }
    if (context.kind & STEP_PISTON) {
        push_piston(s);
    }
    (void)index;
}

/* The atoms are to follow by `scaling`. */
STAGE_CODE void change_box(const local_system *s, const matrix *box, const matrix *scaling)
{
    run_state *state = s->state;
    const matrix same = matrix_diagonal(1, 1, 1);
    bool is_modest = true;
    for (int k = 0; k < 9; k++) {
        is_modest &= fabs(scaling->m[k / 3][k % 3] - same.m[k / 3][k % 3]) < 0.25;
    }
    for (int row = 0; row < 3; row++) {
        state->scaling[row] = matrix_row(is_modest ? scaling : &same, row);
    }
    if (!is_modest) {
        report_fault(s, FAULT_BOX, -1, state->step);
        return;
    }
    state->coupling.box = *box;
    state->box = box_of_matrix(box);
    const periodic_box reduced =
        box_is_reduced(&state->box) ? state->box : lattice_reduced(&state->box, SKEW_TO_FLIP);
    if (sqrtf(s->model.cutoff2) > box_longest_cutoff(&reduced)) {
        report_fault(s, FAULT_SMALL_BOX, -1, state->step + 1);
    }
}

/* Once, at the start of a search, which then gives the atoms to their new owners. As in GROMACS,
 * the velocity of the box stays as it is, and so does the conserved energy. */
STAGE_CODE void stage_flip(const local_system *s, int index)
{
    coupling_state *coupling = &s->state->coupling;
    lattice_reduce(&coupling->box, SKEW_TO_FLIP, &coupling->flips);
    s->state->box = box_of_matrix(&coupling->box);
    (void)index;
}

STAGE_CODE void move_piston(const local_system *s)
{
    const coupling_state *coupling = &s->state->coupling;
    const matrix box =
        matrix_add_scaled(coupling->box, s->dynamics.barostat.period, &coupling->box_velocity);
    const matrix inverse = matrix_inverse(&coupling->box);
    const matrix scaling = matrix_product(&inverse, &box);
    change_box(s, &box, &scaling);
}

STAGE_CODE void apply_barostat(const local_system *s, const double *virial,
                               const double *pressure_tensor)
{
    const barostat_settings *barostat = &s->dynamics.barostat;
    coupling_state *coupling = &s->state->coupling;
    if (barostat->method == BAROSTAT_PARRINELLO_RAHMAN) {
        for (int k = 0; k < TENSOR_SIZE; k++) {
            coupling->pressure[k] = pressure_tensor[k];
        }
        return;
    }
    const matrix pressure = matrix_of_tensor(pressure_tensor);
    const double temperature = s->dynamics.ensemble_temperature >= 0
                                   ? s->dynamics.ensemble_temperature
                                   : thermostat_group_now(s, 0).temperature;
    random_stream noise = random_start(s->dynamics.seed, s->state->step, RANDOM_BAROSTAT, 0);
    matrix scaling =
        barostat->method == BAROSTAT_BERENDSEN
            ? barostat_berendsen(barostat, &pressure, &coupling->box)
            : barostat_c_rescale(barostat, &pressure, &coupling->box, temperature, &noise);
    const matrix resisted = matrix_of_tensor(virial);
    for (int k = 0; k < 9; k++) {
        double *element = &scaling.m[k / 3][k % 3];
        *element = (float)*element; /* as the atoms get it */
        coupling->work -= 2 * (*element - (k % 4 == 0)) * resisted.m[k / 3][k % 3];
    }
    const matrix box = matrix_product(&coupling->box, &scaling);
    change_box(s, &box, &scaling);
}

/* What to add to the total energy for a quantity that is conserved. */
STAGE_CODE double coupling_energy(const local_system *s)
{
    const coupling_state *coupling = &s->state->coupling;
    double energy = coupling->work;
    for (int g = 0;
         s->dynamics.thermostat == THERMOSTAT_NOSE_HOOVER && g < s->dynamics.thermostat_group_count;
         g++) {
        const thermostat_group group = thermostat_group_now(s, g);
        energy += nose_hoover_energy(&group, friction_mobility(s, g), coupling->friction[g],
                                     coupling->friction_integral[g]);
    }
    if (s->dynamics.barostat.method == BAROSTAT_PARRINELLO_RAHMAN) {
        energy += piston_energy(&s->dynamics.barostat, &coupling->box, &coupling->box_velocity);
    }
    return energy;
}

/* For each home slot, and each shift: removes the drift and follows the box. */
STAGE_CODE void stage_rescale(const local_system *s, int i, stage_context context)
{
    if (i < SHIFT_COUNT) {
        set_shift_vector(s, i);
    }
    if (i >= s->home_slots || s->tags[i].id < 0) {
        return;
    }
    const atom_groups groups = groups_unpacked(s->v[i].w);
    vec3 v = vec4_xyz(s->v[i]);
    if (context.kind & STEP_STOP_DRIFT) {
        v = vec3_select(groups.frozen, v, vec3_sub(v, s->state->drift_velocity[groups.drift]));
    }
    if (step_moves_box(s, context.kind)) {
        const vec3 *by = s->state->scaling;
        const vec3 x = position_of(s, i);
        const vec3 scaled =
            vec3_add_scaled(vec3_add_scaled(vec3_scale(x.x, by[0]), x.y, by[1]), x.z, by[2]);
        s->xq[i] = vec4_of(vec3_select(groups.frozen, x, scaled), s->xq[i].w);
        if (s->dynamics.barostat.method == BAROSTAT_C_RESCALE) {
            v = vec3_times(v, vec3_of(1 / by[0].x, 1 / by[1].y, 1 / by[2].z));
        }
    }
    s->v[i] = vec4_of(v, s->v[i].w);
}

#endif
