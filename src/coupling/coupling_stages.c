/* Applies the thermostats and the barostats to the run's state, and that to the atoms. Every rank
 * adds the same totals in the same order and draws the same random numbers, so their boxes and
 * thermostats agree to the bit. */
#include "core/access.h"

#include "coupling/arguments.h"
#include "device/define_stage.h"

/* Annealing does not change it. */
STAGE_CODE double friction_mobility(const coupling_arguments *a, int g)
{
    const thermostat_group group = heat_bath_group(&a->bath, g, a->state->clock.start_time);
    return nose_hoover_mobility(&group);
}

/* It acts on the kinetic energy that the step before left. */
STAGE_CODE void apply_thermostat(const coupling_arguments *a, stage_context context, int g)
{
    run_state *state = a->state;
    coupling_state *coupling = &state->coupling;
    const thermostat_group group = heat_bath_group(&a->bath, g, context_time(context));
    const double kinetic = coupling->half_kinetic[g];
    const double period = a->thermostat_period;
    if (a->thermostat == THERMOSTAT_NOSE_HOOVER) {
        nose_hoover_advance(&group, friction_mobility(a, g), kinetic, period,
                            &coupling->friction[g], &coupling->friction_integral[g]);
        state->scaling.scale[g] = 1;
        state->scaling.drag[g] = (float)(period * coupling->friction[g] / 2);
        return;
    }
    random_stream noise = random_start(a->bath.seed, context_step(context), RANDOM_THERMOSTAT, g);
    const float scale = (float)(a->thermostat == THERMOSTAT_BERENDSEN
                                    ? thermostat_berendsen(&group, kinetic, period)
                                    : thermostat_v_rescale(&group, kinetic, period, &noise));
    state->scaling.scale[g] = scale;
    coupling->work -= ((double)scale * scale - 1) * kinetic;
}

/* Until a step has found the pressure, the box coasts. */
STAGE_CODE void accelerate_box(const coupling_arguments *a)
{
    coupling_state *coupling = &a->state->coupling;
    const matrix pressure = matrix_of_tensor(coupling->pressure);
    barostat_settings barostat = a->barostat;
    barostat.period = matrix_trace(&pressure) != 0 ? barostat.period : 0;
    const matrix rate =
        parrinello_rahman_push(&barostat, &pressure, &coupling->box, &coupling->box_velocity);
    for (int row = 0; row < 3; row++) {
        a->state->scaling.strain[row] =
            vec3_scale((float)a->barostat.period, matrix_row(&rate, row));
    }
}

/* Once, before the update. */
STAGE_CODE void stage_couple(const coupling_arguments *a, int index, stage_context context)
{
    for (int g = 0; context.kind & STEP_SCALES_VELOCITIES && g < a->thermostat_group_count; g++) {
        apply_thermostat(a, context, g);
    }
    if (context.kind & STEP_STRAINS) {
        accelerate_box(a);
    }
    (void)index;
}

/* The atoms are to follow by `scaling`. */
STAGE_CODE void change_box(const coupling_arguments *a, stage_context context, const matrix *box,
                           const matrix *scaling)
{
    run_state *state = a->state;
    const matrix same = matrix_diagonal(1, 1, 1);
    bool is_modest = true;
    for (int k = 0; k < 9; k++) {
        is_modest &= fabs(scaling->m[k / 3][k % 3] - same.m[k / 3][k % 3]) < 0.25;
    }
    for (int row = 0; row < 3; row++) {
        a->results->scaling[row] = matrix_row(is_modest ? scaling : &same, row);
    }
    if (!is_modest) {
        report_fault(state, FAULT_BOX, -1, context_step(context));
        return;
    }
    state->coupling.box = *box;
    state->box = box_of_matrix(box);
    const periodic_box reduced =
        box_is_reduced(&state->box) ? state->box : lattice_reduced(&state->box, SKEW_TO_FLIP);
    if (sqrtf(a->cutoff2) > box_longest_cutoff(&reduced)) {
        report_fault(state, FAULT_SMALL_BOX, -1, context_step(context) + 1);
    }
}

/* Once, at the start of a search, which then gives the atoms to their new owners. As in GROMACS,
 * the velocity of the box stays as it is, and so does the conserved energy. */
STAGE_CODE void stage_flip(const coupling_arguments *a, int index, stage_context context)
{
    coupling_state *coupling = &a->state->coupling;
    lattice_reduce(&coupling->box, SKEW_TO_FLIP, &coupling->flips);
    a->state->box = box_of_matrix(&coupling->box);
    (void)index;
    (void)context;
}

STAGE_CODE void advance_box(const coupling_arguments *a, stage_context context)
{
    const coupling_state *coupling = &a->state->coupling;
    const matrix box =
        matrix_add_scaled(coupling->box, a->barostat.period, &coupling->box_velocity);
    const matrix inverse = matrix_inverse(&coupling->box);
    const matrix scaling = matrix_product(&inverse, &box);
    change_box(a, context, &box, &scaling);
}

STAGE_CODE void apply_barostat(const coupling_arguments *a, stage_context context,
                               const double *virial, const double *pressure_tensor)
{
    const barostat_settings *barostat = &a->barostat;
    coupling_state *coupling = &a->state->coupling;
    if (barostat->method == BAROSTAT_PARRINELLO_RAHMAN) {
        for (int k = 0; k < TENSOR_SIZE; k++) {
            coupling->pressure[k] = pressure_tensor[k];
        }
        return;
    }
    const matrix pressure = matrix_of_tensor(pressure_tensor);
    const double temperature =
        a->ensemble_temperature >= 0
            ? a->ensemble_temperature
            : heat_bath_group(&a->bath, 0, context_time(context)).temperature;
    random_stream noise = random_start(a->bath.seed, context_step(context), RANDOM_BAROSTAT, 0);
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
    change_box(a, context, &box, &scaling);
}

/* What to add to the total energy for a quantity that is conserved. */
STAGE_CODE double coupling_energy(const coupling_arguments *a, stage_context context)
{
    const coupling_state *coupling = &a->state->coupling;
    double energy = coupling->work;
    for (int g = 0; a->thermostat == THERMOSTAT_NOSE_HOOVER && g < a->thermostat_group_count; g++) {
        const thermostat_group group = heat_bath_group(&a->bath, g, context_time(context));
        energy += nose_hoover_energy(&group, friction_mobility(a, g), coupling->friction[g],
                                     coupling->friction_integral[g]);
    }
    if (a->barostat.method == BAROSTAT_PARRINELLO_RAHMAN) {
        energy += parrinello_rahman_energy(&a->barostat, &coupling->box, &coupling->box_velocity);
    }
    return energy;
}

STAGE_CODE void note_motion(const coupling_arguments *a)
{
    for (int g = 0; g < a->thermostat_group_count; g++) {
        a->state->coupling.half_kinetic[g] = a->totals[SUM_GROUP_KINETIC + 2 * g + 1];
    }
    for (int g = 0; g < a->com_group_count; g++) {
        const double *momentum = &a->momenta[(size_t)3 * (size_t)g];
        const double mass = a->com_masses[g];
        const vec3 v = vec3_of((float)(momentum[0] / mass), (float)(momentum[1] / mass),
                               (float)(momentum[2] / mass));
        a->results->com_velocity[g] = isfinite(vec3_norm2(v)) ? v : vec3_of(0, 0, 0);
    }
}

STAGE_CODE void add_to_record(const coupling_arguments *a, stage_context context)
{
    const run_state *state = a->state;
    double *recorded = record_sums_now(a->records, state) + a->first_recorded;
    recorded[RECORDED_ENERGY] = coupling_energy(a, context);
    for (int k = 0; k < 9; k++) {
        recorded[RECORDED_BOX_VELOCITY + k] = state->coupling.box_velocity.m[k / 3][k % 3];
    }
    recorded += RECORDED_GROUPS;
    for (int g = 0; g < a->thermostat_group_count; g++, recorded += RECORDED_PER_GROUP) {
        recorded[RECORDED_SCALE] =
            context.kind & STEP_SCALES_VELOCITIES ? state->scaling.scale[g] : 1;
        recorded[RECORDED_FRICTION] = state->coupling.friction[g];
        recorded[RECORDED_INTEGRAL] = state->coupling.friction_integral[g];
    }
}

/* Once, after the update of a step that has sums or moves the box. */
STAGE_CODE void stage_conclude(const coupling_arguments *a, int index, stage_context context)
{
    const double volume = box_volume(&a->state->box);
    if (context.kind & STEP_KINETIC) {
        note_motion(a);
    }
    if (context.kind & STEP_STRAINS) {
        advance_box(a, context);
    }
    if (context.kind & a->acts_on_pressure) {
        const stress_tensors stress = stress_of(a->totals, &a->uniform, volume);
        apply_barostat(a, context, stress.virial, stress.pressure);
    }
    if (context.kind & STEP_RECORD) {
        add_to_record(a, context);
    }
    (void)index;
}

/* For each home slot, and each shift: removes the motion of the centres of mass, and follows the
 * box. */
STAGE_CODE void stage_rescale(const coupling_arguments *a, int i, stage_context context)
{
    if (i < SHIFT_COUNT) {
        a->shifts[i] = shift_vector(&a->state->box, i);
    }
    if (i >= a->home_slots || a->tags[i].id < 0) {
        return;
    }
    const atom_groups groups = groups_unpacked(a->v[i].w);
    vec3 v = vec4_xyz(a->v[i]);
    if (context.kind & a->removes_com_motion) {
        v = vec3_select(groups.frozen, v, vec3_sub(v, a->results->com_velocity[groups.com]));
    }
    if (context.kind & STEP_MOVES_BOX) {
        const vec3 *by = a->results->scaling;
        const vec3 x = vec4_xyz(a->xq[i]);
        const vec3 scaled =
            vec3_add_scaled(vec3_add_scaled(vec3_scale(x.x, by[0]), x.y, by[1]), x.z, by[2]);
        a->xq[i] = vec4_of(vec3_select(groups.frozen, x, scaled), a->xq[i].w);
        if (a->barostat.method == BAROSTAT_C_RESCALE) {
            v = vec3_times(v, vec3_of(1 / by[0].x, 1 / by[1].y, 1 / by[2].z));
        }
    }
    a->v[i] = vec4_of(v, a->v[i].w);
}

DEFINE_STAGE(couple, coupling_arguments);
DEFINE_STAGE(conclude, coupling_arguments);
DEFINE_STAGE(flip, coupling_arguments);
DEFINE_STAGE(rescale, coupling_arguments);
