#include "ensemble/profile.h"

#include "base/units.h"
#include "model/lambda.h"

/* A .gro file has five decimals. */
static const double edge_tolerance = 1e-4; /* nm */

/* Only V-rescale acts at a tau-t of 0. */
static bool is_coupled(const run_settings *s, const thermostat_group *group)
{
    const bool rescales =
        settings_have_thermostat(s) && s->choices[CHOICE_THERMOSTAT] == THERMOSTAT_V_RESCALE;
    return group->degrees_of_freedom > 0 && (group->tau > 0 || (group->tau == 0 && rescales));
}

/* Negative unless all groups that are coupled have one. */
static double held_temperature(const run_settings *s)
{
    double held = -1;
    for (int g = 0; g < s->thermostat_group_count; g++) {
        const thermostat_group *group = &s->thermostat_groups[g];
        if (is_coupled(s, group)) {
            if (group->annealing != ANNEALING_NONE || (held >= 0 && group->temperature != held)) {
                return -1;
            }
            held = group->temperature;
        }
    }
    return settings_have_thermostat(s) || settings_have_friction(s) ? held : -1;
}

/* The first two have a state of their own that is not the atoms', and a field has no energy. */
static const char *find_unsupported(const run_settings *s, const run_options *options)
{
    return s->awh.bias_count > 0             ? "AWH"
           : options->plumed                 ? "PLUMED"
           : settings_have_field(s)          ? "an electric field"
           : lambda_path_of(s).per_step != 0 ? "delta-lambda"
                                             : NULL;
}

static bool pulls_changing_masses(const md_system *sys)
{
    const pull_settings *pull = &sys->settings.pull;
    bool found = false;
    for (int g = 0; g < pull->group_count; g++) {
        const pull_group *group = &pull->groups[g];
        for (int i = 0; i < group->atom_count && group->atom_count > 1; i++) {
            found |= topology_atom_at(&sys->top, group->atoms[i])->mass_change != 0;
        }
    }
    return found;
}

static void describe_barostat(const md_system *sys, replica_profile *profile)
{
    const run_settings *s = &sys->settings;
    const matrix box = matrix_of_box(&sys->box);
    const int shape = s->choices[CHOICE_PRESSURE_SHAPE];
    const bool has_one = profile->has_barostat = settings_have_barostat(s);
    int free_axes = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double pressure = s->pressure.m[axis][axis];
        if (!has_one || s->compressibility.m[axis][axis] == 0) {
            const bool shears = has_one && matrix_shears(&s->compressibility);
            for (int row = axis; row < (shears ? axis + 1 : 3); row++) {
                profile->fixed_box.m[row][axis] = box.m[row][axis];
            }
        } else if (shape != PRESSURE_SURFACE_TENSION) {
            profile->is_uneven |= free_axes++ > 0 && pressure != profile->pressure;
            profile->pressure = pressure;
        }
    }
    if (has_one) {
        profile->reference_pressures = s->pressure;
        profile->is_uneven |= matrix_shears(&s->pressure);
    }
    /* At a fixed height, only C-rescale takes the reference for the normal pressure. */
    if (has_one && shape == PRESSURE_SURFACE_TENSION) {
        profile->pressure = s->pressure.m[2][2];
        profile->tension = s->pressure.m[0][0];
        profile->is_uneven =
            profile->fixed_box.m[2][2] > 0 && s->choices[CHOICE_BAROSTAT] != BAROSTAT_C_RESCALE;
    }
}

bool profile_make(const md_system *sys, const run_options *options, const bool *is_solute,
                  replica_profile *profile, error *err)
{
    const run_settings *s = &sys->settings;
    const bool exchanges = options->exchange_interval > 0;
    *profile = (replica_profile){
        traits_of(sys, is_solute, !replex_options_evaluate(&options->replex)),
        s->seed,
        held_temperature(s),
        .lambda_state = settings_have_free_energy(s) ? s->free_energy.initial_state : -1,
        .mass_lambda = settings_lambda(s, LAMBDA_MASS, s->first_step),
        .pulls_changing_masses = pulls_changing_masses(sys),
        .has_berendsen_thermostat =
            settings_have_thermostat(s) && s->choices[CHOICE_THERMOSTAT] == THERMOSTAT_BERENDSEN};
    describe_barostat(sys, profile);
    const char *unsupported = exchanges ? find_unsupported(s, options) : NULL;
    if (unsupported) {
        return error_set(err, STATUS_UNSUPPORTED,
                         "%s needs what Sundog does not support: replica exchange with %s",
                         options->input, unsupported);
    }
    return profile->temperature > 0 ||
           error_set(
               err, STATUS_BAD_INPUT,
               "%s needs dynamics that a thermostat holds at one constant ref-t above 0, for all "
               "tc-grps, which %s does not have",
               is_solute ? "-rest2" : "-replex", options->input);
}

double profile_work(const replica_profile *profile, const matrix *box)
{
    const double area = box->m[0][0] * box->m[1][1];
    return area * (profile->pressure * box->m[2][2] - profile->tension) / BAR_PER_UNIT;
}

ladder_kind profiles_ladder(const replica_profile *all, int count)
{
    ladder_kind differs = {0};
    for (const replica_profile *other = all + 1; other < all + count; other++) {
        differs.temperature |= other->temperature != all->temperature;
        differs.lambda |= other->lambda_state != all->lambda_state;
        for (int k = 0; k < 9; k++) {
            differs.pressure |= other->reference_pressures.m[k / 3][k % 3] !=
                                all->reference_pressures.m[k / 3][k % 3];
        }
    }
    return differs;
}

static bool refuse(const run_options *options, int a, int b, exit_status status, const char *what,
                   const char *remedy, error *err)
{
    return error_set(err, status, "%s and %s cannot be exchanged: they differ in their %s%s",
                     options->directories[a], options->directories[b], what, remedy);
}

static bool check_pair(const replica_profile *all, int other, const run_options *options,
                       error *err)
{
    const replica_profile *own = &all[other];
    for (int which = 0; which < TRAITS; which++) {
        const bool is_energy = which >= FIRST_HAMILTONIAN_TRAIT;
        if (own->traits.of[which] != all->traits.of[which] &&
            !(is_energy && options->replex.between_hamiltonians)) {
            return refuse(
                options, 0, other,
                which == TRAIT_PERTURBED_CONSTRAINTS ? STATUS_UNSUPPORTED : STATUS_BAD_INPUT,
                trait_name((input_trait)which), is_energy ? "; -hrex allows for that" : "", err);
        }
    }
    /* The energies at other lambda states are all for this state's centres. */
    if (own->pulls_changing_masses && own->mass_lambda != all->mass_lambda) {
        return refuse(options, 0, other, STATUS_UNSUPPORTED, "masses within a pull group",
                      "; give all states the same mass-lambdas", err);
    }
    for (int k = 0; k < 9; k++) {
        if (fabs(own->fixed_box.m[k / 3][k % 3] - all->fixed_box.m[k / 3][k % 3]) >
            edge_tolerance) {
            return refuse(options, 0, other, STATUS_BAD_INPUT, "boxes",
                          ", along an axis that no barostat changes", err);
        }
    }
    return !options->replex.solute || options->replex.between_hamiltonians ||
           (own->temperature == all->temperature && own->lambda_state == all->lambda_state) ||
           refuse(options, 0, other, STATUS_BAD_INPUT, "ref-t or init-lambda-state",
                  ", and -rest2 takes one input; -hrex allows for that", err);
}

/* As in GROMACS. It catches a shell's order, such as 1, 10, 2. */
static bool check_order(const replica_profile *all, const run_options *options, ladder_kind differs,
                        error *err)
{
    if (!differs.temperature && !differs.lambda) {
        return error_set(err, STATUS_BAD_INPUT,
                         "-replex has nothing to exchange: all inputs have the same ref-t and "
                         "init-lambda-state. For other differences, add -hrex");
    }
    for (int i = 1; i < options->directory_count && differs.temperature != differs.lambda; i++) {
        const double low = differs.lambda ? all[i - 1].lambda_state : all[i - 1].temperature;
        const double high = differs.lambda ? all[i].lambda_state : all[i].temperature;
        if (!(low < high)) {
            return error_set(err, STATUS_BAD_INPUT,
                             "-replex needs the directories in rising order of %s, but %s has %g "
                             "and then %s has %g",
                             differs.lambda ? "init-lambda-state" : "ref-t",
                             options->directories[i - 1], low, options->directories[i], high);
        }
    }
    return true;
}

bool profiles_check(const replica_profile *all, const run_options *options, error *err)
{
    const ladder_kind differs = profiles_ladder(all, options->directory_count);
    for (int i = 0; i < options->directory_count; i++) {
        if (!check_pair(all, i, options, err)) {
            return false;
        }
        if (all[i].is_uneven && (differs.temperature || differs.pressure)) {
            return error_set(err, STATUS_UNSUPPORTED,
                             "%s needs what Sundog does not support: an exchange in temperature or "
                             "pressure under a stress that differs between the axes",
                             options->directories[i]);
        }
    }
    if (differs.temperature && all->has_berendsen_thermostat) {
        return error_set(err, STATUS_BAD_INPUT,
                         "tcoupl = Berendsen does not give the energies that an exchange in "
                         "temperature relies on; use V-rescale");
    }
    return replex_options_evaluate(&options->replex) || check_order(all, options, differs, err);
}
