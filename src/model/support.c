#include "model/support.h"

#include "model/sites.h"

#include <string.h>

#define BIT(value) (1U << (value))

static const unsigned allowed_choices[CHOICE_COUNT] = {
    [CHOICE_INTEGRATOR] =
        BIT(INTEGRATOR_LEAP_FROG) | BIT(INTEGRATOR_DESCENT) | BIT(INTEGRATOR_STOCHASTIC),
    [CHOICE_PERIODICITY] = BIT(PERIODIC_XYZ),
    [CHOICE_COM] = BIT(COM_LINEAR) | BIT(COM_NONE),
    [CHOICE_COULOMB] =
        BIT(COULOMB_CUTOFF) | BIT(COULOMB_FIELD) | BIT(COULOMB_FIELD_ZERO) | BIT(COULOMB_PME),
    [CHOICE_COULOMB_MODIFIER] = BIT(MODIFIER_SHIFT) | BIT(MODIFIER_NONE),
    [CHOICE_VDW] = BIT(VDW_CUTOFF),
    [CHOICE_VDW_MODIFIER] = BIT(MODIFIER_FORCE_SWITCH) | BIT(MODIFIER_POTENTIAL_SWITCH) |
                            BIT(MODIFIER_SHIFT) | BIT(MODIFIER_NONE),
    [CHOICE_TAIL] = BIT(TAIL_NONE) | BIT(TAIL_ENERGY_PRESSURE) | BIT(TAIL_ENERGY) |
                    BIT(TAIL_ALL_ENERGY_PRESSURE) | BIT(TAIL_ALL_ENERGY),
    [CHOICE_THERMOSTAT] = BIT(THERMOSTAT_NONE) | BIT(THERMOSTAT_BERENDSEN) |
                          BIT(THERMOSTAT_NOSE_HOOVER) | BIT(THERMOSTAT_V_RESCALE),
    [CHOICE_BAROSTAT] = BIT(BAROSTAT_NONE) | BIT(BAROSTAT_BERENDSEN) |
                        BIT(BAROSTAT_PARRINELLO_RAHMAN) | BIT(BAROSTAT_C_RESCALE),
    [CHOICE_PRESSURE_SHAPE] = BIT(PRESSURE_ISOTROPIC) | BIT(PRESSURE_SEMI_ISOTROPIC) |
                              BIT(PRESSURE_ANISOTROPIC) | BIT(PRESSURE_SURFACE_TENSION),
    [CHOICE_CONSTRAINTS] = BIT(CONSTRAINTS_LINCS),
    [CHOICE_REFERENCES] = BIT(REFERENCES_FIXED) | BIT(REFERENCES_SCALED) | BIT(REFERENCES_CENTRED),
};

static bool is_allowed(int function, bool in_molecule)
{
    static const bool anywhere[FUNCTION_COUNT] = {
        [FUNCTION_BOND] = true,
        [FUNCTION_GROMOS_BOND] = true,
        [FUNCTION_CONNECTION] = true,
        [FUNCTION_HARMONIC] = true,
        [FUNCTION_ANGLE] = true,
        [FUNCTION_GROMOS_ANGLE] = true,
        [FUNCTION_RESTRICTED_ANGLE] = true,
        [FUNCTION_UREY_BRADLEY] = true,
        [FUNCTION_PROPER] = true,
        [FUNCTION_RYCKAERT_BELLEMANS] = true,
        [FUNCTION_BENDING_TORSION] = true,
        [FUNCTION_FOURIER] = true,
        [FUNCTION_IMPROPER] = true,
        [FUNCTION_PERIODIC_IMPROPER] = true,
        [FUNCTION_CMAP] = true,
        [FUNCTION_PAIR_14] = true,
        [FUNCTION_CHARGED_PAIR_14] = true,
        [FUNCTION_DIHEDRAL_RESTRAINT] = true,
    };
    const bool restrains =
        function == FUNCTION_POSITION_RESTRAINT || function == FUNCTION_FLAT_BOTTOM;
    const bool is_rigid = function >= FUNCTION_CONSTRAINT && function <= FUNCTION_SITE_N;
    return anywhere[function] || (in_molecule && (restrains || is_rigid));
}

/* Below this the fitted form of the Ewald force loses accuracy: see physics/nonbonded.c. */
static const double least_ewald_rtol = 1e-9;

static void note(feature_list *missing, bool needed, const char *name)
{
    for (int i = 0; needed && i < missing->count; i++) {
        needed = strcmp(missing->names[i], name) != 0;
    }
    if (needed && missing->count < MAX_MISSING_FEATURES) {
        missing->names[missing->count++] = name;
    }
}

static bool choice_matters(const md_system *sys, setting_choice which)
{
    if (which == CHOICE_PRESSURE_SHAPE) {
        return settings_have_barostat(&sys->settings);
    }
    return which != CHOICE_CONSTRAINTS || topology_count_constraints(&sys->top) > 0;
}

static void check_settings(const md_system *sys, arena *pool, feature_list *missing)
{
    const run_settings *s = &sys->settings;
    for (int i = 0; i < s->extra_count; i++) {
        note(missing, true, s->extras[i]);
    }
    for (setting_choice c = 0; c < CHOICE_COUNT; c++) {
        const unsigned value = (unsigned)s->choices[c];
        note(missing, choice_matters(sys, c) && (value >= 32 || !(allowed_choices[c] & BIT(value))),
             arena_printf(pool, "%s = %s", choice_option(c), choice_value(s, c)));
    }
    note(missing,
         settings_have_barostat(s) && s->choices[CHOICE_BAROSTAT] == BAROSTAT_C_RESCALE &&
             s->choices[CHOICE_PRESSURE_SHAPE] == PRESSURE_ANISOTROPIC,
         "pcoupl = C-rescale with pcoupltype = Anisotropic");
    note(missing, s->rcoulomb != s->rvdw && !(settings_use_pme(s) && s->rcoulomb > s->rvdw),
         "rcoulomb different from rvdw, unless it is the longer and with PME");
    for (int g = 0; g < s->thermostat_group_count && settings_use_nose_hoover(s) && s->complete;
         g++) {
        /* Its mass comes from the first temperature, and would be infinite. */
        const thermostat_group *group = &s->thermostat_groups[g];
        note(missing,
             group->annealing && group->point_count > 0 &&
                 !(s->annealing_points[group->first_point].temperature > 0),
             "tcoupl = Nose-Hoover with annealing from 0 K");
    }
    if (settings_use_pme(s)) {
        note(missing, s->pme_order < PME_LEAST_ORDER || s->pme_order > PME_MOST_ORDER,
             arena_printf(pool, "pme-order = %d", s->pme_order));
        note(missing, s->ewald_rtol > 0 && s->ewald_rtol < 0.99 * least_ewald_rtol,
             arena_printf(pool, "ewald-rtol below %g", least_ewald_rtol));
    }
}

static void check_molecule(const topology *top, const molecule_type *type, feature_list *missing)
{
    const int known = missing->count;
    for (int function = 0; function < FUNCTION_COUNT; function++) {
        note(missing, type->lists[function].count > 0 && !is_allowed(function, true),
             function_describe(function)->name);
    }
    arena scratch = {0};
    molecule_groups groups;
    int *levels = NULL;
    const char *lack = molecule_find_groups(top, type, &scratch, &groups);
    if (!lack && missing->count == known) {
        lack = molecule_find_sites(top, type, &scratch, &groups, &levels);
    }
    note(missing, lack != NULL, lack);
    arena_free(&scratch);
}

/* SETTLE knows no infinite masses. */
static bool freezes_part_of_a_water(const md_system *sys)
{
    bool uneven = false;
    for (molecule m = {0};
         sys->top.groupings[GROUPING_FREEZE].of_atom && topology_next_molecule(&sys->top, &m);) {
        const interaction_list *list = &m.type->lists[FUNCTION_SETTLE];
        for (int n = 0; n < list->count; n++) {
            const int *atoms = interaction_entry(list, n) + 1;
            for (int k = 1; k < 3; k++) {
                uneven |= system_frozen_axes(sys, m.first_atom + atoms[k]) !=
                          system_frozen_axes(sys, m.first_atom + atoms[0]);
            }
        }
    }
    return uneven;
}

static void check_topology(const md_system *sys, arena *pool, feature_list *missing)
{
    const topology *top = &sys->top;
    for (int i = 0; i < top->lj_type_count * top->lj_type_count; i++) {
        const int function = top->parameters[i].function;
        note(missing, function != FUNCTION_LENNARD_JONES, function_describe(function)->name);
    }
    note(missing, top->repulsion_power != 12, "a repulsion power other than 12");
    for (int t = 0; t < top->type_count; t++) {
        if (top->types[t].copies > 0) {
            check_molecule(top, &top->types[t], missing);
        }
    }
    for (int function = 0; function < FUNCTION_COUNT; function++) {
        note(missing, top->intermolecular[function].count > 0 && !is_allowed(function, false),
             arena_printf(pool, "intermolecular %s",
                          function_describe(function)->name ? function_describe(function)->name
                                                            : ""));
    }
    note(missing, top->has_intermolecular_exclusions, "intermolecular exclusions");
    note(missing, freezes_part_of_a_water(sys), "freezing only some atoms of a SETTLE water");
}

feature_list support_find_missing(const md_system *sys, arena *pool)
{
    feature_list missing = {0};
    check_settings(sys, pool, &missing);
    check_topology(sys, pool, &missing);
    const char *limit = limits_find_exceeded(sys, pool);
    note(&missing, limit != NULL, limit);
    return missing;
}

static const char *find_impossible_setting(const md_system *sys)
{
    const run_settings *s = &sys->settings;
    if (!(s->dt > 0) || s->first_step < 0 || s->steps > INT64_MAX - 1 - s->first_step) {
        return "dt, init-step or nsteps is out of range";
    }
    if (!(s->rvdw > 0) || s->every.search < 1 || s->epsilon_r < 0 || s->epsilon_rf < 0) {
        return "a cut-off, nstlist or a dielectric constant is out of range";
    }
    if (settings_use_pme(s) &&
        (int_min(s->grid[0], int_min(s->grid[1], s->grid[2])) < s->pme_order ||
         !(s->ewald_rtol > 0 && s->ewald_rtol < 1))) {
        return "the PME grid or ewald-rtol is out of range";
    }
    if ((settings_have_thermostat(s) && s->every.thermostat < 1) ||
        (settings_have_barostat(s) && (s->every.barostat < 1 || !(s->tau_p > 0)))) {
        return "a coupling interval or tau-p is not positive";
    }
    const int modifier = s->choices[CHOICE_VDW_MODIFIER];
    if ((modifier == MODIFIER_FORCE_SWITCH || modifier == MODIFIER_POTENTIAL_SWITCH) &&
        (!(s->rvdw_switch >= 0 && s->rvdw_switch < s->rvdw) ||
         (s->rvdw_switch == 0 && s->choices[CHOICE_TAIL] != TAIL_NONE))) {
        return "rvdw-switch is out of range";
    }
    if (settings_minimise(s) && !(s->descent_step > 0)) {
        return "emstep is not positive";
    }
    if (s->lincs_order < 0 || s->lincs_iterations < 0) {
        return "lincs-order or lincs-iter is negative";
    }
    if (s->every.compressed > 0 && !(s->compressed_precision > 0)) {
        return "compressed-x-precision is not positive";
    }
    if (s->thermostat_group_count < 1 ||
        s->thermostat_group_count != sys->top.groupings[GROUPING_TEMPERATURE].count) {
        return "the topology and the settings disagree about tc-grps";
    }
    return NULL;
}

static const char *find_impossible_group(const run_settings *s)
{
    for (int g = 0; g < s->thermostat_group_count; g++) {
        const thermostat_group *group = &s->thermostat_groups[g];
        if (group->degrees_of_freedom < 0 || group->degrees_of_freedom > 3.0 * MAX_ATOMS ||
            (settings_have_thermostat(s) && group->temperature < 0)) {
            return "ref-t or a group's degrees of freedom are out of range";
        }
        if (group->annealing &&
            (group->point_count < 1 ||
             (group->annealing == ANNEALING_PERIODIC &&
              !(s->annealing_points[group->first_point + group->point_count - 1].time > 0)))) {
            return "an annealing schedule has no points or no length";
        }
    }
    return NULL;
}

static const char *find_impossible_water(const topology *top)
{
    for (const molecule_type *type = top->types; type < top->types + top->type_count; type++) {
        const interaction_list *list = &type->lists[FUNCTION_SETTLE];
        for (int n = 0; n < list->count && type->copies > 0; n++) {
            const double *lengths = top->parameters[interaction_entry(list, n)[0]].values;
            if (!(lengths[1] > 0 && lengths[1] < 2 * lengths[0])) {
                return "the distances of a SETTLE water do not make a triangle";
            }
        }
    }
    return NULL;
}

static const char *find_impossible_restraint(const md_system *sys)
{
    const topology *top = &sys->top;
    const int centres = sys->settings.reference_centre_count;
    const bool centred = sys->settings.choices[CHOICE_REFERENCES] == REFERENCES_CENTRED;
    for (molecule m = {0}; topology_next_molecule(top, &m);) {
        for (int function = FUNCTION_POSITION_RESTRAINT; function <= FUNCTION_FLAT_BOTTOM;
             function++) {
            const interaction_list *list = &m.type->lists[function];
            for (int n = 0; n < list->count; n++) {
                const int *entry = interaction_entry(list, n);
                const double shape = top->parameters[entry[0]].values[0];
                const int group = grouping_of_atom(&top->groupings[GROUPING_CENTRE_OF_MASS],
                                                   m.first_atom + entry[1]);
                if (!top->blocks[m.block].references ||
                    (centred && centres != 1 && group >= centres) ||
                    (function == FUNCTION_FLAT_BOTTOM &&
                     !(shape >= 1 && shape <= FLAT_BOTTOM_SHAPES))) {
                    return "a position restraint lacks its reference, its centre or its shape";
                }
            }
        }
    }
    for (int i = 0; i < top->parameter_count; i++) {
        const double map = top->parameters[i].values[0];
        if (top->parameters[i].function == FUNCTION_CMAP &&
            (map < 0 || map >= top->map_count || top->map_side < 1)) {
            return "a CMAP term lacks its map";
        }
    }
    return NULL;
}

static const char *find_impossible_box(const md_system *sys)
{
    const periodic_box *box = &sys->box;
    if (!(box_least_diagonal(box) > 0) || box->a.y != 0 || box->a.z != 0 || box->b.z != 0 ||
        !box_is_reduced(box)) {
        return "the box is not in GROMACS's reduced triclinic form";
    }
    if (settings_cutoff(&sys->settings) > box_longest_cutoff(box)) {
        return "the cut-off is longer than half the box";
    }
    return NULL;
}

bool support_check(const md_system *sys, const char *path, error *err)
{
    arena pool = {0};
    const feature_list missing = support_find_missing(sys, &pool);
    if (missing.count > 0) {
        const char *names = missing.names[0];
        for (int i = 1; i < missing.count; i++) {
            names = arena_printf(&pool, "%s; %s", names, missing.names[i]);
        }
        error_set(err, STATUS_UNSUPPORTED, "%s needs what Sundog does not support: %s", path,
                  names);
    }
    arena_free(&pool);
    if (missing.count > 0) {
        return false;
    }
    const char *problem = find_impossible_setting(sys);
    problem = problem ? problem : find_impossible_group(&sys->settings);
    problem = problem ? problem : find_impossible_water(&sys->top);
    problem = problem ? problem : find_impossible_restraint(sys);
    problem = problem ? problem : find_impossible_box(sys);
    return !problem || error_set(err, STATUS_BAD_INPUT, "%s cannot be run: %s", path, problem);
}
