#include "model/support.h"

#include "model/awh_support.h"
#include "model/perturbation.h"
#include "model/sites.h"
#include "model/soundness.h"
#include "model/term_types.h"

#include <string.h>

#define BIT(value) (1U << (value))

/* Those that need no module. */
static const unsigned allowed_choices[CHOICE_COUNT] = {
    [CHOICE_PERIODICITY] = BIT(PERIODIC_XYZ),
    [CHOICE_COM] = BIT(COM_NONE),
    [CHOICE_COULOMB] =
        BIT(COULOMB_CUTOFF) | BIT(COULOMB_FIELD) | BIT(COULOMB_FIELD_ZERO) | BIT(COULOMB_PME),
    [CHOICE_COULOMB_MODIFIER] = BIT(MODIFIER_SHIFT) | BIT(MODIFIER_NONE),
    [CHOICE_VDW] = BIT(VDW_CUTOFF),
    [CHOICE_VDW_MODIFIER] = BIT(MODIFIER_FORCE_SWITCH) | BIT(MODIFIER_POTENTIAL_SWITCH) |
                            BIT(MODIFIER_SHIFT) | BIT(MODIFIER_NONE),
    [CHOICE_DISPERSION] = BIT(DISPERSION_NONE) | BIT(DISPERSION_ENERGY_PRESSURE) |
                          BIT(DISPERSION_ENERGY) | BIT(DISPERSION_ALL_ENERGY_PRESSURE) |
                          BIT(DISPERSION_ALL_ENERGY),
    [CHOICE_THERMOSTAT] = BIT(THERMOSTAT_NONE),
    [CHOICE_BAROSTAT] = BIT(BAROSTAT_NONE),
    [CHOICE_PRESSURE_SHAPE] = BIT(PRESSURE_ISOTROPIC) | BIT(PRESSURE_SEMI_ISOTROPIC) |
                              BIT(PRESSURE_ANISOTROPIC) | BIT(PRESSURE_SURFACE_TENSION),
    [CHOICE_CONSTRAINTS] = BIT(CONSTRAINTS_LINCS),
    [CHOICE_REFERENCES] = BIT(REFERENCES_FIXED) | BIT(REFERENCES_SCALED) | BIT(REFERENCES_CENTRED),
};

/* Position restraints, constraints and virtual sites must lie within a molecule. */
static bool is_allowed(int function, bool in_molecule)
{
    if (term_of_function(function) < TERM_FORCE_TYPES) {
        return in_molecule || function_describe(function)->atoms > 1;
    }
    return function == FUNCTION_CONNECTION || function == FUNCTION_LISTED_PAIR ||
           (in_molecule && function >= FUNCTION_CONSTRAINT && function <= FUNCTION_SITE_N);
}

/* Below this the fitted form of the Ewald force loses accuracy: see physics/nonbonded.c. */
static const double least_ewald_rtol = 1e-9;

static void note(feature_list *missing, bool needed, const char *name)
{
    needed = needed && !missing->is_provided(name);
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
    note(missing, settings_have_field(s), "electric fields");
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
    if (settings_use_pme(s)) {
        note(missing, s->pme_order < PME_LEAST_ORDER || s->pme_order > PME_MOST_ORDER,
             arena_printf(pool, "pme-order = %d", s->pme_order));
        note(missing, s->ewald_rtol > 0 && s->ewald_rtol < 0.99 * least_ewald_rtol,
             arena_printf(pool, "ewald-rtol below %g", least_ewald_rtol));
    }
}

static void check_annealing(const run_settings *s, feature_list *missing)
{
    for (int g = 0; g < s->thermostat_group_count; g++) {
        const thermostat_group *group = &s->thermostat_groups[g];
        if (group->annealing && group->point_count > 0) {
            const annealing_point *points = s->annealing_points + group->first_point;
            /* Its mass comes from the first temperature, and would be infinite. */
            note(missing, settings_use_nose_hoover(s) && !(points[0].temperature > 0),
                 "tcoupl = Nose-Hoover with annealing from 0 K");
            note(missing,
                 group->annealing == ANNEALING_PERIODIC &&
                     !(points[group->point_count - 1].time > 0),
                 "periodic annealing whose last annealing-time is not positive");
        }
    }
}

/* The reader has named each value that is not finite, and put 0 in its place. */
static bool was_not_finite(const run_settings *s, const char *name)
{
    const size_t length = strlen(name);
    for (int i = 0; i < s->extra_count; i++) {
        if (strncmp(s->extras[i], name, length) == 0 && s->extras[i][length] == ' ') {
            return true;
        }
    }
    return false;
}

/* Values that gmx grompp lets through, although the methods give them no meaning. */
static void check_values(const run_settings *s, arena *pool, feature_list *missing)
{
    const int coulomb = s->choices[CHOICE_COULOMB];
    const struct {
        const char *name;
        double value;
        bool is_refused;
    } values[] = {
        {"init-step", (double)s->first_step, s->first_step < 0},
        {"init-step + nsteps", (double)s->first_step + (double)s->steps,
         s->first_step >= 0 && s->steps > INT64_MAX - 1 - s->first_step},
        {"rvdw", s->rvdw, !(s->rvdw > 0)},
        {"rvdw-switch", s->rvdw_switch, settings_switch_vdw(s) && s->rvdw_switch < 0},
        {"epsilon-rf", s->epsilon_rf, coulomb == COULOMB_FIELD && s->epsilon_rf < 0},
        {"ewald-rtol", s->ewald_rtol,
         coulomb == COULOMB_PME && !(s->ewald_rtol > 0 && s->ewald_rtol < 1)},
        {"nsttcouple", s->every.thermostat, settings_have_thermostat(s) && s->every.thermostat < 1},
        {"nstpcouple", s->every.barostat, settings_have_barostat(s) && s->every.barostat < 1},
        {"emstep", s->descent_step, settings_minimise(s) && !(s->descent_step > 0)},
        {"lincs-order", s->lincs_order, s->lincs_order < 0},
        {"lincs-iter", s->lincs_iterations, s->lincs_iterations < 0},
        {"compressed-x-precision", s->compressed_precision,
         s->every.compressed > 0 && !(s->compressed_precision > 0)},
    };
    for (int i = 0; i < LENGTH(values); i++) {
        note(missing, values[i].is_refused && !was_not_finite(s, values[i].name),
             arena_printf(pool, "%s = %g", values[i].name, values[i].value));
    }
}

/* gmx convert-tpr -n puts the atoms in the index group's order, but not their exclusions. In sound
 * ones each atom excludes itself and those that exclude it, which the transposed lists give. */
static bool exclusions_are_sound(const molecule_type *type, arena *pool)
{
    const int *start = type->excluded_start;
    int *excluded_by = ARENA_NEW(pool, int, start[type->atom_count]);
    int *filled = ARENA_NEW(pool, int, type->atom_count);
    for (int i = 0; i < type->atom_count; i++) {
        for (int k = start[i]; k < start[i + 1]; k++) {
            const int j = type->excluded[k];
            if (start[j] + filled[j] == start[j + 1]) {
                return false;
            }
            excluded_by[start[j] + filled[j]++] = i;
        }
    }
    int *marks = ARENA_NEW(pool, int, type->atom_count);
    bool sound = true;
    for (int i = 0; i < type->atom_count; i++) {
        for (int k = start[i]; k < start[i + 1]; k++) {
            marks[type->excluded[k]] = i + 1;
        }
        for (int k = start[i]; k < start[i + 1]; k++) {
            sound &= marks[excluded_by[k]] == i + 1 && marks[i] == i + 1;
        }
    }
    return sound;
}

/* A weighted site has an entry for each of its atoms, and each entry knows how many there are. */
static bool weighted_sites_are_whole(const topology *top, const interaction_list *list)
{
    for (int first = 0, end = 0; first < list->count; first = end) {
        const int *entry = interaction_entry(list, first);
        while (end < list->count && interaction_entry(list, end)[1] == entry[1]) {
            end++;
        }
        if (top->parameters[entry[0]].values[0] != end - first) {
            return false;
        }
    }
    return true;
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
    note(missing, !weighted_sites_are_whole(top, &type->lists[FUNCTION_SITE_N]),
         "a virtual site of which gmx convert-tpr -n left out some atoms");
    note(missing, !exclusions_are_sound(type, &scratch),
         "misplaced exclusions, as gmx convert-tpr -n leaves them for atoms out of order");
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

static bool has_centre(const md_system *sys, int atom)
{
    const run_settings *s = &sys->settings;
    const int group = s->reference_centre_count == 1
                          ? 0
                          : grouping_of_atom(&sys->top.groupings[GROUPING_CENTRE_OF_MASS], atom);
    return s->choices[CHOICE_REFERENCES] != REFERENCES_CENTRED ||
           (group < s->reference_centre_count && isfinite(vec3_norm2(s->reference_centres[group])));
}

static void check_restraints(const md_system *sys, int function, feature_list *missing)
{
    const topology *top = &sys->top;
    for (molecule m = {0}; topology_next_molecule(top, &m);) {
        const interaction_list *list = &m.type->lists[function];
        for (int n = 0; n < list->count; n++) {
            const int *entry = interaction_entry(list, n);
            const parameter_set *set = &top->parameters[entry[0]];
            note(missing,
                 !top->blocks[m.block].references ||
                     (set->is_perturbed && !top->blocks[m.block].references_b),
                 "position restraints without references, as gmx convert-tpr -n leaves them");
            note(missing, !has_centre(sys, m.first_atom + entry[1]),
                 "refcoord-scaling = COM for a restrained atom whose group has no centre");
            note(missing,
                 set->function == FUNCTION_FLAT_BOTTOM &&
                     !(set->values[0] >= 1 && set->values[0] <= FLAT_BOTTOM_SHAPES),
                 "a flat-bottomed position restraint of an unknown shape");
        }
    }
}

static void check_pulling(const run_settings *s, arena *pool, feature_list *missing)
{
    bool *is_biased = ARENA_NEW(pool, bool, s->pull.coordinate_count);
    for (int b = 0; b < s->awh.bias_count; b++) {
        const awh_bias *bias = &s->awh.biases[b];
        for (int d = 0; d < bias->dimension_count; d++) {
            if (bias->dimensions[d].provider == AWH_FROM_PULL) {
                is_biased[bias->dimensions[d].coordinate] = true;
            }
        }
    }
    for (int c = 0; c < s->pull.coordinate_count; c++) {
        note(missing, s->pull.coordinates[c].type == PULL_EXTERNAL_POTENTIAL && !is_biased[c],
             "an external pull potential that is not AWH's");
    }
    note(missing, settings_minimise(s) && pull_has_type(&s->pull, PULL_CONSTRAINT),
         "a pull constraint in a minimisation");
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
    check_restraints(sys, FUNCTION_POSITION_RESTRAINT, missing);
    check_restraints(sys, FUNCTION_FLAT_BOTTOM, missing);
    note(missing, top->exclusion_group_size > 0, "intermolecular exclusions");
    note(missing, freezes_part_of_a_water(sys), "freezing only some atoms of a SETTLE water");
}

feature_list support_find_missing(const md_system *sys, feature_test is_provided, arena *pool)
{
    feature_list missing = {.is_provided = is_provided};
    check_settings(sys, pool, &missing);
    if (sys->settings.complete) {
        check_annealing(&sys->settings, &missing);
        check_pulling(&sys->settings, pool, &missing);
        check_values(&sys->settings, pool, &missing);
        const char *lack = perturbation_find_missing(sys, pool);
        note(&missing, lack != NULL, lack);
        lack = awh_find_missing(sys, pool);
        note(&missing, lack != NULL, lack);
    }
    check_topology(sys, pool, &missing);
    const char *limit = limits_find_exceeded(sys, pool);
    note(&missing, limit != NULL, limit);
    return missing;
}

bool support_check(const md_system *sys, feature_test is_provided, const char *path, error *err)
{
    arena pool = {0};
    const feature_list missing = support_find_missing(sys, is_provided, &pool);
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
    const char *problem = soundness_find_problem(sys);
    return !problem || error_set(err, STATUS_BAD_INPUT, "%s cannot be run: %s", path, problem);
}
