#include "ensemble/traits.h"

#include <string.h>

#define XXH_FORCE_MEMORY_ACCESS 0 /* its other ways may not read doubles */
#define XXH_INLINE_ALL
#include <xxhash.h>

static void mix(input_traits *traits, input_trait which, const void *bytes, size_t size)
{
    traits->of[which] = XXH64(bytes, bytes ? size : 0, traits->of[which]);
}

#define MIX_NUMBERS(traits, which, ...)                                                            \
    mix(traits, which, (const double[]){__VA_ARGS__}, sizeof(const double[]){__VA_ARGS__})

static input_trait trait_of_term(const parameter_set *set)
{
    if (function_is_constraint(set->function) || set->function == FUNCTION_SETTLE) {
        return set->is_perturbed ? TRAIT_PERTURBED_CONSTRAINTS : TRAIT_CONSTRAINTS;
    }
    return set->function >= FUNCTION_SITE_1 && set->function <= FUNCTION_SITE_N ? TRAIT_SITES
                                                                                : TRAIT_BONDED;
}

/* By their parameters' values, since two topologies number those differently. */
static void mix_terms(input_traits *traits, const topology *top, const interaction_list *lists)
{
    for (int function = 0; function < FUNCTION_COUNT; function++) {
        for (int n = 0; n < lists[function].count; n++) {
            const int *entry = interaction_entry(&lists[function], n);
            const parameter_set *set = &top->parameters[entry[0]];
            const input_trait which = trait_of_term(set);
            mix(traits, which, &function, sizeof function);
            mix(traits, which, set->values,
                function_is_constraint(function) ? sizeof *set->values : sizeof set->values);
            mix(traits, which, entry + 1, (size_t)(lists[function].stride - 1) * sizeof *entry);
        }
    }
}

static input_traits traits_of_type(const topology *top, const molecule_type *type,
                                   bool masses_may_follow_lambda)
{
    input_traits traits = {{0}};
    MIX_NUMBERS(&traits, TRAIT_ATOMS, type->atom_count);
    for (const topology_atom *atom = type->atoms; atom < type->atoms + type->atom_count; atom++) {
        const bool follows = masses_may_follow_lambda && atom->mass_change != 0;
        MIX_NUMBERS(&traits, TRAIT_MASSES, follows ? atom->mass_b : atom->mass,
                    follows ? atom->mass_change : 0);
        MIX_NUMBERS(&traits, TRAIT_CHARGES, atom->charge, atom_charge(atom, END_B));
        MIX_NUMBERS(&traits, TRAIT_LENNARD_JONES, atom->lj_type, atom_lj_type(atom, END_B));
    }
    mix_terms(&traits, top, type->lists);
    mix(&traits, TRAIT_BONDED, type->excluded,
        (size_t)type->excluded_start[type->atom_count] * sizeof *type->excluded);
    return traits;
}

/* Molecule by molecule, so that it does not matter how they are grouped into blocks. */
static void mix_molecules(input_traits *traits, const topology *top, bool masses_may_follow_lambda)
{
    for (const molecule_block *b = top->blocks; b < top->blocks + top->block_count; b++) {
        const input_traits own = traits_of_type(top, b->type, masses_may_follow_lambda);
        const int atoms = b->type->atom_count;
        for (int m = 0; m < b->molecules; m++) {
            for (int which = 0; which < TRAITS; which++) {
                mix(traits, (input_trait)which, &own.of[which], sizeof own.of[which]);
            }
            if (b->references) {
                const size_t bytes = (size_t)atoms * sizeof *b->references;
                mix(traits, TRAIT_REFERENCES, b->references + m * atoms, bytes);
                mix(traits, TRAIT_REFERENCES, b->references_b + m * atoms, bytes);
            }
        }
    }
}

static void mix_force_field(input_traits *traits, const topology *top)
{
    mix_terms(traits, top, top->intermolecular);
    for (int i = 0; i < top->lj_type_count * top->lj_type_count; i++) {
        mix(traits, TRAIT_LENNARD_JONES, top->parameters[i].values, 2 * sizeof(double));
    }
    MIX_NUMBERS(traits, TRAIT_BONDED, top->fudge_qq);
    mix(traits, TRAIT_BONDED, top->maps,
        (size_t)(top->map_count * top->map_side * top->map_side) * sizeof *top->maps);
}

static void mix_groups(input_traits *traits, const md_system *sys)
{
    const grouping *groupings = sys->top.groupings;
    const bool removes_com_motion = settings_remove_com_motion(&sys->settings);
    for (int atom = 0; atom < sys->top.atom_count; atom++) {
        const unsigned frozen = system_frozen_axes(sys, atom);
        if (frozen) {
            const vec3 x = vec3_select(frozen, sys->x[atom], vec3_of(0, 0, 0));
            MIX_NUMBERS(traits, TRAIT_FROZEN, atom, frozen, x.x, x.y, x.z);
        }
        MIX_NUMBERS(traits, TRAIT_THERMOSTAT,
                    grouping_of_atom(&groupings[GROUPING_TEMPERATURE], atom));
        MIX_NUMBERS(traits, TRAIT_COM_REMOVAL,
                    removes_com_motion ? grouping_of_atom(&groupings[GROUPING_CENTRE_OF_MASS], atom)
                                       : -1);
    }
}

/* Parrinello-Rahman's velocity goes with the box, so the box must have one mass. */
static void mix_settings(input_traits *traits, const run_settings *s)
{
    const int *choice = s->choices;
    MIX_NUMBERS(traits, TRAIT_INTEGRATOR, choice[CHOICE_INTEGRATOR], s->dt, s->start_time);
    MIX_NUMBERS(traits, TRAIT_THERMOSTAT, choice[CHOICE_THERMOSTAT], s->thermostat_group_count);
    if (settings_have_barostat(s)) {
        MIX_NUMBERS(traits, TRAIT_BAROSTAT, choice[CHOICE_BAROSTAT], choice[CHOICE_PRESSURE_SHAPE],
                    matrix_shears(&s->compressibility));
    }
    if (settings_use_parrinello_rahman(s)) {
        MIX_NUMBERS(traits, TRAIT_BAROSTAT, s->tau_p);
        mix(traits, TRAIT_BAROSTAT, &s->compressibility, sizeof s->compressibility);
    }
    MIX_NUMBERS(traits, TRAIT_CUTOFFS, choice[CHOICE_COULOMB], choice[CHOICE_COULOMB_MODIFIER],
                choice[CHOICE_VDW], choice[CHOICE_VDW_MODIFIER], choice[CHOICE_DISPERSION],
                s->rcoulomb, s->rvdw, settings_switch_vdw(s) ? s->rvdw_switch : 0, s->epsilon_r,
                settings_use_pme(s) ? s->ewald_rtol : s->epsilon_rf);
    mix(traits, TRAIT_USER_VALUES, s->user_integers, sizeof s->user_integers);
    mix(traits, TRAIT_USER_VALUES, s->user_reals, sizeof s->user_reals);
    MIX_NUMBERS(traits, TRAIT_REFERENCES, choice[CHOICE_REFERENCES]);
    const size_t bytes = (size_t)s->reference_centre_count * sizeof(vec3);
    mix(traits, TRAIT_REFERENCES, s->reference_centres, bytes);
    mix(traits, TRAIT_REFERENCES, s->reference_centres_b, bytes);
}

/* The centres of the step before go with the state, so the groups must be the same. */
static void mix_pulling(input_traits *traits, const pull_settings *pull)
{
    MIX_NUMBERS(traits, TRAIT_PULL_GROUPS, pull->follows_previous_centre);
    const input_trait of_groups =
        pull->follows_previous_centre || pull_has_type(pull, PULL_CONSTRAINT)
            ? TRAIT_PULL_GROUPS
            : TRAIT_PULL_POTENTIALS;
    for (int g = 0; g < pull->group_count; g++) {
        const pull_group *group = &pull->groups[g];
        MIX_NUMBERS(traits, of_groups, group->atom_count, group->pbc_atom);
        mix(traits, of_groups, group->atoms, (size_t)group->atom_count * sizeof *group->atoms);
        mix(traits, of_groups, group->weights, (size_t)group->atom_count * sizeof *group->weights);
    }
    for (int n = 0; n < pull->coordinate_count; n++) {
        const pull_coordinate *c = &pull->coordinates[n];
        const input_trait which =
            c->type == PULL_CONSTRAINT ? TRAIT_CONSTRAINTS : TRAIT_PULL_POTENTIALS;
        MIX_NUMBERS(traits, which, c->type, c->geometry, c->axes, c->reference, c->rate, c->k,
                    c->k_b, pull->cylinder_radius);
        mix(traits, which, c->groups, (size_t)c->group_count * sizeof *c->groups);
        mix(traits, which, c->origin, sizeof c->origin);
        mix(traits, which, c->direction, sizeof c->direction);
        mix(traits, which, c->expression, strlen(c->expression));
    }
}

static void mix_free_energy(input_traits *traits, const free_energy_settings *fep)
{
    const soft_core_settings *core = &fep->soft_core;
    MIX_NUMBERS(traits, TRAIT_FREE_ENERGY, fep->initial_state < 0 ? fep->initial_lambda : -1,
                core->function, core->acts_on_coulomb, core->alpha, core->lambda_power, core->sigma,
                core->gapsys_scale_lj, core->gapsys_scale_coulomb, core->gapsys_sigma);
    for (int c = 0; c < LAMBDA_COMPONENTS; c++) {
        mix(traits, TRAIT_FREE_ENERGY, fep->lambdas[c], (size_t)fep->state_count * sizeof(double));
    }
}

input_traits traits_of(const md_system *sys, const bool *is_solute, bool masses_may_follow_lambda)
{
    input_traits traits = {{0}};
    mix_molecules(&traits, &sys->top, masses_may_follow_lambda);
    mix_force_field(&traits, &sys->top);
    mix_groups(&traits, sys);
    mix_settings(&traits, &sys->settings);
    mix_pulling(&traits, &sys->settings.pull);
    if (settings_have_free_energy(&sys->settings)) {
        mix_free_energy(&traits, &sys->settings.free_energy);
    }
    traits.of[TRAIT_SOLUTE] = 0;
    mix(&traits, TRAIT_SOLUTE, is_solute, (size_t)sys->top.atom_count);
    return traits;
}

const char *trait_name(input_trait which)
{
    static const char *const names[TRAITS] = {
        [TRAIT_ATOMS] = "numbers of atoms or of molecules",
        [TRAIT_MASSES] = "masses",
        [TRAIT_PERTURBED_CONSTRAINTS] = "lengths of constraints that depend on lambda",
        [TRAIT_CONSTRAINTS] = "constraints",
        [TRAIT_SITES] = "virtual sites",
        [TRAIT_FROZEN] = "frozen atoms",
        [TRAIT_INTEGRATOR] = "integrator, dt or tinit",
        [TRAIT_THERMOSTAT] = "tcoupl or tc-grps",
        [TRAIT_COM_REMOVAL] = "comm-mode or comm-grps",
        [TRAIT_BAROSTAT] = "pcoupl or pcoupltype, or Parrinello-Rahman's tau-p or compressibility",
        [TRAIT_PULL_GROUPS] = "pull groups",
        [TRAIT_SOLUTE] = "atoms of the group of -rest2",
        [TRAIT_CHARGES] = "charges",
        [TRAIT_LENNARD_JONES] = "Lennard-Jones parameters",
        [TRAIT_BONDED] = "bonded terms, restraints or exclusions",
        [TRAIT_REFERENCES] = "references of position restraints",
        [TRAIT_CUTOFFS] = "settings for electrostatics or van der Waals forces",
        [TRAIT_PULL_POTENTIALS] = "pull coordinates",
        [TRAIT_FREE_ENERGY] = "free-energy settings, besides init-lambda-state",
        [TRAIT_USER_VALUES] = "userint or userreal values, which added modules use",
    };
    return names[which];
}
