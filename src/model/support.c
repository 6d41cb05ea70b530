#include "model/support.h"

#include "model/rigid.h"

#include <string.h>

#define BIT(value) (1U << (value))

static const unsigned allowed_choices[CHOICE_COUNT] = {
    [CHOICE_INTEGRATOR] = BIT(INTEGRATOR_LEAP_FROG),
    [CHOICE_PERIODICITY] = BIT(PERIODIC_XYZ),
    [CHOICE_COM] = BIT(COM_LINEAR) | BIT(COM_NONE),
    [CHOICE_COULOMB] =
        BIT(COULOMB_CUTOFF) | BIT(COULOMB_FIELD) | BIT(COULOMB_FIELD_ZERO) | BIT(COULOMB_PME),
    [CHOICE_COULOMB_MODIFIER] = BIT(MODIFIER_SHIFT) | BIT(MODIFIER_NONE),
    [CHOICE_VDW] = BIT(VDW_CUTOFF),
    [CHOICE_VDW_MODIFIER] = BIT(MODIFIER_SHIFT) | BIT(MODIFIER_NONE),
    [CHOICE_TAIL] = BIT(TAIL_NONE) | BIT(TAIL_ENERGY_PRESSURE) | BIT(TAIL_ENERGY) |
                    BIT(TAIL_ALL_ENERGY_PRESSURE) | BIT(TAIL_ALL_ENERGY),
    [CHOICE_THERMOSTAT] =
        BIT(THERMOSTAT_NONE) | BIT(THERMOSTAT_BERENDSEN) | BIT(THERMOSTAT_V_RESCALE),
    [CHOICE_BAROSTAT] = BIT(BAROSTAT_NONE) | BIT(BAROSTAT_BERENDSEN) | BIT(BAROSTAT_C_RESCALE),
    [CHOICE_PRESSURE_SHAPE] = BIT(PRESSURE_ISOTROPIC),
    [CHOICE_CONSTRAINTS] = BIT(CONSTRAINTS_LINCS),
};

static const bool allowed_functions[FUNCTION_COUNT] = {
    [FUNCTION_BOND] = true,     [FUNCTION_ANGLE] = true,
    [FUNCTION_PROPER] = true,   [FUNCTION_RYCKAERT_BELLEMANS] = true,
    [FUNCTION_IMPROPER] = true, [FUNCTION_PERIODIC_IMPROPER] = true,
    [FUNCTION_PAIR_14] = true,  [FUNCTION_CONSTRAINT] = true,
    [FUNCTION_SETTLE] = true,
};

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
    return which != CHOICE_CONSTRAINTS || topology_count(&sys->top, FUNCTION_CONSTRAINT) > 0;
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
    note(missing, s->rcoulomb != s->rvdw, "rcoulomb different from rvdw");
    if (settings_use_pme(s)) {
        note(missing, s->pme_order != 4, arena_printf(pool, "pme-order = %d", s->pme_order));
        note(missing, s->ewald_rtol > 0 && s->ewald_rtol < 0.99 * least_ewald_rtol,
             arena_printf(pool, "ewald-rtol below %g", least_ewald_rtol));
    }
}

static void check_molecule(const topology *top, const molecule_type *type, feature_list *missing)
{
    const int known = missing->count;
    for (int function = 0; function < FUNCTION_COUNT; function++) {
        note(missing, type->lists[function].count > 0 && !allowed_functions[function],
             function_describe(function)->name);
    }
    for (int i = 0; i < type->atom_count && missing->count == known; i++) {
        note(missing, type->atoms[i].particle != PARTICLE_ATOM || type->atoms[i].mass == 0,
             "massless particles (virtual sites or shells)");
    }
    arena scratch = {0};
    molecule_groups groups;
    const char *constraints = molecule_find_groups(top, type, &scratch, &groups);
    note(missing, constraints != NULL, constraints);
    arena_free(&scratch);
}

/* The atoms that a single named group leaves out are not always counted as a second. */
static bool divides_atoms(const topology *top, int which)
{
    const grouping *groups = &top->groupings[which];
    bool divided = groups->count > 1;
    for (int i = 0; groups->of_atom && i < top->atom_count; i++) {
        divided |= groups->of_atom[i] != 0;
    }
    return divided;
}

static void check_topology(const md_system *sys, feature_list *missing)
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
    note(missing, top->has_intermolecular_terms, "intermolecular interactions");
    note(missing, top->has_intermolecular_exclusions, "intermolecular exclusions");
    note(missing, divides_atoms(top, GROUPING_ENERGY), "energygrps");
    note(missing,
         divides_atoms(top, GROUPING_CENTRE_OF_MASS) &&
             sys->settings.choices[CHOICE_COM] != COM_NONE,
         "comm-grps other than the whole system");
}

feature_list support_find_missing(const md_system *sys, arena *pool)
{
    feature_list missing = {0};
    check_settings(sys, pool, &missing);
    check_topology(sys, &missing);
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
    if (settings_use_pme(s) && (int_min(s->grid[0], int_min(s->grid[1], s->grid[2])) < 4 ||
                                !(s->ewald_rtol > 0 && s->ewald_rtol < 1))) {
        return "the PME grid or ewald-rtol is out of range";
    }
    if ((settings_have_thermostat(s) && s->every.thermostat < 1) ||
        (settings_have_barostat(s) && (s->every.barostat < 1 || !(s->tau_p > 0)))) {
        return "a coupling interval or tau-p is not positive";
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

static const char *find_impossible_box(const md_system *sys)
{
    const periodic_box *box = &sys->box;
    const float most_skew = 0.51F;
    if (!(box_least_diagonal(box) > 0) || box->a.y != 0 || box->a.z != 0 || box->b.z != 0 ||
        float_max(fabsf(box->b.x), fabsf(box->c.x)) > most_skew * box->a.x ||
        fabsf(box->c.y) > most_skew * box->b.y) {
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
    problem = problem ? problem : find_impossible_box(sys);
    return !problem || error_set(err, STATUS_BAD_INPUT, "%s cannot be run: %s", path, problem);
}
