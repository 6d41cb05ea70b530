/* The .mdp settings, in the file's order. A field is skipped only if it has no effect unless a
 * feature is on that is noted as an extra or refused as a choice. */
#include "formats/tpr_parts.h"

#include <string.h>

enum { FREE_ENERGY_COMPONENTS = 7, ENSEMBLE_TEMPERATURE_CONSTANT = 1 };

bool tpr_note_extra(run_settings *settings, bool used, const char *name)
{
    bool fresh = used && settings->extra_count < SETTINGS_MAX_EXTRAS;
    for (int i = 0; fresh && i < settings->extra_count; i++) {
        fresh = strcmp(settings->extras[i], name) != 0;
    }
    if (fresh) {
        settings->extras[settings->extra_count++] = name;
    }
    return used;
}

static bool any_real_set(reader *in, int count)
{
    bool any = false;
    for (int i = 0; i < count; i++) {
        any |= reader_real(in) != 0;
    }
    return any;
}

static bool any_int_set(reader *in, int count)
{
    bool any = false;
    for (int i = 0; i < count; i++) {
        any |= reader_int(in) != 0;
    }
    return any;
}

static void read_integrator(reader *in, int version, run_settings *s)
{
    s->choices[CHOICE_PERIODICITY] = reader_int(in);
    s->periodic_molecules = reader_bool(in);
    s->choices[CHOICE_INTEGRATOR] = reader_int(in);
    s->steps = reader_int64(in);
    s->first_step = reader_int64(in);
    reader_skip_ints(in, 1); /* simulation-part */
    if (version >= TPR_MULTIPLE_TIME_STEPS &&
        tpr_note_extra(s, reader_bool(in), "multiple time stepping (mts)")) {
        reader_skip_ints(in, 2 * (size_t)reader_count(in, 8));
    }
    /* The masses in the topology are repartitioned already. */
    reader_skip_reals(in, version >= TPR_MASS_REPARTITIONING);
    s->ensemble_temperature = -1;
    if (version >= TPR_ENSEMBLE_TEMPERATURE) {
        const bool constant = reader_int(in) == ENSEMBLE_TEMPERATURE_CONSTANT;
        const double temperature = reader_real(in);
        s->ensemble_temperature = constant ? temperature : -1;
    }
}

static void read_intervals(reader *in, int version, run_settings *s)
{
    s->every.energy_sum = reader_int(in);
    const int verlet = version >= TPR_VERLET_SCHEME_FIRST ? 0 : 1;
    tpr_note_extra(s, reader_int(in) != verlet, "cutoff-scheme = group");
    reader_skip_ints(in, 1); /* ns-type */
    s->every.search = reader_int(in);
    reader_skip_ints(in, 1);  /* ndelta */
    reader_skip_reals(in, 1); /* rtpi */
    s->every.com_removal = reader_int(in);
    s->choices[CHOICE_COM] = reader_int(in);
    /* nstcheckpoint, and two settings of minimisers */
    reader_skip_ints(in, version < TPR_OBSOLETE_REMOVED ? 3 : 2);
    s->every.log = reader_int(in);
    s->every.positions = reader_int(in);
    s->every.velocities = reader_int(in);
    s->every.forces = reader_int(in);
    s->every.energy_file = reader_int(in);
    s->every.compressed = reader_int(in);
    s->start_time = reader_double(in);
    s->dt = reader_double(in);
    s->compressed_precision = reader_real(in);
}

static void read_cutoffs(reader *in, int version, run_settings *s)
{
    s->drift_tolerance = reader_real(in);
    s->pressure_tolerance = version >= TPR_PRESSURE_TOLERANCE ? reader_real(in) : -1;
    s->rlist = reader_real(in);
    if (version < TPR_TWIN_RANGE_REMOVED) {
        const double long_list = reader_real(in);
        tpr_note_extra(s, s->rlist > 0 && (long_list == 0 || long_list > s->rlist),
                       "twin-range cut-offs");
    }
    reader_skip_ints(in, version != TPR_SIDE_BRANCH_FIRST); /* nstcalclr */
    s->choices[CHOICE_COULOMB] = reader_int(in);
    s->choices[CHOICE_COULOMB_MODIFIER] = reader_int(in);
    reader_skip_reals(in, 1); /* rcoulomb-switch */
    s->rcoulomb = reader_real(in);
    s->choices[CHOICE_VDW] = reader_int(in);
    s->choices[CHOICE_VDW_MODIFIER] = reader_int(in);
    s->rvdw_switch = reader_real(in);
    s->rvdw = reader_real(in);
    s->choices[CHOICE_TAIL] = reader_int(in);
    s->epsilon_r = reader_real(in);
    s->epsilon_rf = reader_real(in);
    reader_skip_reals(in, 1); /* table-extension */
    if (version < TPR_IMPLICIT_SOLVENT_REMOVED) {
        reader_skip_ints(in, 2);
        reader_skip_reals(in, 2);
        tpr_note_extra(s, reader_int(in) > 0, "implicit solvent");
        reader_skip_ints(in, 1);
        reader_skip_reals(in, 6);
    }
}

static void read_ewald(reader *in, int version, run_settings *s)
{
    reader_skip_reals(in, 1); /* fourierspacing, from which grompp chose the grid */
    for (int axis = 0; axis < 3; axis++) {
        s->grid[axis] = reader_int(in);
    }
    s->pme_order = reader_int(in);
    s->ewald_rtol = reader_real(in);
    reader_skip_reals(in, version >= TPR_LJ_PME);
    tpr_note_extra(s, reader_int(in) != 0 && settings_use_pme(s), "ewald-geometry = 3dc");
    tpr_note_extra(s, reader_real(in) != 0 && settings_use_pme(s), "epsilon-surface");
    reader_skip_ints(in, version < TPR_OBSOLETE_REMOVED); /* optimize-fft */
    reader_skip_ints(in, version >= TPR_LJ_PME);
}

static void read_coupling(reader *in, int version, run_settings *s)
{
    s->continuation = reader_bool(in);
    s->choices[CHOICE_THERMOSTAT] = reader_int(in);
    s->prints_friction = reader_bool(in);
    s->every.thermostat = reader_int(in);
    s->choices[CHOICE_BAROSTAT] = reader_int(in);
    s->choices[CHOICE_PRESSURE_SHAPE] = reader_int(in);
    s->every.barostat = reader_int(in);
    s->tau_p = reader_real(in);
    s->pressure = reader_matrix(in);
    s->compressibility = reader_matrix(in);
    s->choices[CHOICE_REFERENCES] = reader_int(in);
    const int centres = version >= TPR_SEVERAL_RESTRAINT_CENTRES ? reader_count(in, 24) : 1;
    s->reference_centre_count = centres;
    s->reference_centres = reader_vectors(in, centres);
    reader_skip_reals(in, 3 * (size_t)centres); /* those of the B state */
    reader_skip_reals(in, 1);                   /* shake-tol */
}

static void read_free_energy(reader *in, int version, run_settings *s)
{
    tpr_note_extra(s, reader_int(in) != 0, "free-energy");
    reader_skip_ints(in, 1);
    reader_skip(in, 2, sizeof(double));
    const int states = reader_count(in, sizeof(double));
    for (int component = 0; states > 0 && component < FREE_ENERGY_COMPONENTS; component++) {
        reader_skip(in, (size_t)states, sizeof(double));
        reader_skip(in, FREE_ENERGY_COMPONENTS, in->packed ? 1 : 4);
    }
    const bool gapsys = version >= TPR_GAPSYS;
    const bool neighbours = version >= TPR_LAMBDA_NEIGHBOURS &&
                            (version < TPR_SIDE_BRANCH_FIRST || version > TPR_SIDE_BRANCH_LAST);
    /* Soft-core and output settings, counted by type. */
    reader_skip_reals(in, gapsys ? 6 : 3);
    reader_skip_ints(in, 6 + (size_t)gapsys + (size_t)neighbours);
    reader_skip(in, 1, sizeof(double));
    reader_bool(in);
}

static void read_constraints(reader *in, int version, run_settings *s)
{
    /* Settings of NMR restraints, and after the minimiser's of SHAKE and shells, counted by type.
     */
    reader_skip_ints(in, 4);
    reader_skip_reals(in, 4);
    reader_bool(in);
    s->descent_step = reader_real(in);
    s->descent_tolerance = reader_real(in);
    reader_bool(in);
    reader_skip_ints(in, 1);
    reader_skip_reals(in, 1);
    s->choices[CHOICE_CONSTRAINTS] = reader_int(in);
    s->lincs_order = reader_int(in);
    s->lincs_warn_angle = reader_real(in);
    s->lincs_iterations = reader_int(in);
    reader_skip_reals(in, 1); /* bd-fric */
    s->seed = version >= TPR_LONG_SEED ? reader_int64(in) : reader_int(in);
    tpr_note_extra(s, any_real_set(in, 9), "deform");
    tpr_note_extra(s, any_real_set(in, 1), "cos-acceleration");
    reader_skip_ints(in, 4); /* userint and userreal, which mdrun ignores too */
    reader_skip_reals(in, 4);
}

/* Each of these, when on, is followed by a block of its own that is not read. */
static bool starts_biasing_block(reader *in, int version, run_settings *s)
{
    return tpr_note_extra(s, version < TPR_ADRESS_REMOVED && reader_bool(in), "AdResS") ||
           tpr_note_extra(s, version < TPR_PULL_FLAG ? reader_int(in) != 0 : reader_bool(in),
                          "pulling (pull, also as used by AWH)") ||
           tpr_note_extra(s, version >= TPR_AWH && reader_bool(in), "AWH") ||
           tpr_note_extra(s, reader_bool(in), "enforced rotation") ||
           tpr_note_extra(s, version >= TPR_INTERACTIVE && reader_bool(in), "interactive MD");
}

static void read_thermostat_groups(reader *in, run_settings *s)
{
    const int count = s->thermostat_group_count;
    thermostat_group *groups = s->thermostat_groups = ARENA_NEW(in->pool, thermostat_group, count);
    for (int g = 0; g < count; g++) {
        groups[g].degrees_of_freedom = reader_real(in);
    }
    for (int g = 0; g < count; g++) {
        groups[g].temperature = reader_real(in);
    }
    for (int g = 0; g < count; g++) {
        groups[g].tau = reader_real(in);
    }
}

static void read_annealing(reader *in, run_settings *s)
{
    thermostat_group *const groups = s->thermostat_groups;
    thermostat_group *const end = groups + s->thermostat_group_count;
    for (thermostat_group *group = groups; group < end; group++) {
        group->annealing = reader_index(in, ANNEALING_PERIODIC + 1);
    }
    for (thermostat_group *group = groups; group < end; group++) {
        const int count = reader_count(in, 8);
        group->first_point = s->annealing_point_count;
        group->point_count = reader_has(in, (int64_t)group->first_point + count, 8) ? count : 0;
        s->annealing_point_count += group->point_count;
    }
    s->annealing_points = ARENA_NEW(in->pool, annealing_point, s->annealing_point_count);
    for (const thermostat_group *group = groups; group < end; group++) {
        for (int k = 0; k < group->point_count; k++) {
            s->annealing_points[group->first_point + k].time = reader_real(in);
        }
        for (int k = 0; k < group->point_count; k++) {
            s->annealing_points[group->first_point + k].temperature = reader_real(in);
        }
    }
}

static void read_groups(reader *in, int version, run_settings *s)
{
    s->thermostat_group_count = reader_count(in, 20);
    reader_skip_ints(in, 1); /* nh-chain-length */
    const bool has_acceleration =
        version < TPR_ACCELERATION_REMOVED || version >= TPR_ACCELERATION_RESTORED;
    const int accelerated = has_acceleration ? reader_index(in, 257) : 0;
    const int frozen = reader_index(in, 257);
    const int energy_groups = reader_index(in, 257);
    read_thermostat_groups(in, s);
    for (int k = 0; k < 3 * frozen; k++) {
        s->frozen_axes[k / 3] |= (uint8_t)((reader_int(in) != 0) << k % 3);
    }
    tpr_note_extra(s, any_real_set(in, 3 * accelerated), "acc-grps");
    tpr_note_extra(s, any_int_set(in, energy_groups * energy_groups),
                   "energygrp-excl or energygrp-table");
    read_annealing(in, s);
}

static void read_walls_and_fields(reader *in, int version, run_settings *s)
{
    tpr_note_extra(s, reader_int(in) != 0, "walls");
    reader_skip_ints(in, 3);
    reader_skip_reals(in, 4);
    for (int axis = 0; version < TPR_OPTION_TREE && axis < 3; axis++) {
        const int in_space = reader_count(in, 8);
        const int in_time = reader_count(in, 8);
        if (tpr_note_extra(s, in_space > 1 || in_time > 1, "electric fields of several terms")) {
            reader_skip_reals(in, 2 * ((size_t)in_space + (size_t)in_time));
            continue;
        }
        electric_field *field = &s->fields[axis];
        field->strength = in_space ? reader_real(in) : 0;
        field->peak = in_space ? reader_real(in) : 0;
        field->frequency = in_time ? reader_real(in) : 0;
        field->width = in_time ? reader_real(in) : 0;
    }
}

void tpr_read_settings(reader *in, int version, run_settings *s)
{
    read_integrator(in, version, s);
    read_intervals(in, version, s);
    read_cutoffs(in, version, s);
    read_ewald(in, version, s);
    read_coupling(in, version, s);
    read_free_energy(in, version, s);
    if (tpr_note_extra(s, reader_bool(in), "simulated tempering") ||
        tpr_note_extra(s, reader_bool(in), "expanded ensemble")) {
        return;
    }
    read_constraints(in, version, s);
    if (starts_biasing_block(in, version, s)) {
        return;
    }
    read_groups(in, version, s);
    read_walls_and_fields(in, version, s);
    if (tpr_note_extra(s, version >= TPR_ION_SWAPPING && reader_int(in) != 0, "swapcoords") ||
        tpr_note_extra(s, reader_bool(in), "QM/MM")) {
        return;
    }
    reader_skip_ints(in, 2); /* the rest of the old QM/MM settings */
    reader_skip_reals(in, 1);
    if (version >= TPR_OPTION_TREE) {
        tpr_read_tree(in, s);
    }
    if (version >= TPR_INTERNAL_TREE) {
        tpr_read_tree(in, s);
    }
    s->complete = true;
}
