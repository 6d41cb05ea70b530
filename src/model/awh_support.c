#include "model/awh_support.h"

#include "model/awh_grid.h"
#include "model/limits.h"

/* gmx grompp refuses most of these too. */
typedef struct {
    const char *name;
    double value;
    bool is_sound;
} checked_value;

static const char *find_unsound(const char *prefix, const checked_value *values, int count,
                                arena *pool)
{
    for (int i = 0; i < count; i++) {
        if (!values[i].is_sound) {
            return arena_printf(pool, "%s-%s = %g", prefix, values[i].name, values[i].value);
        }
    }
    return NULL;
}

static bool is_moderate(double value)
{
    return value > 1e-30 && value < 1e30;
}

static const char *find_in_dimension(const awh_dimension *d, const char *prefix, arena *pool)
{
    const bool is_pulled = d->provider == AWH_FROM_PULL;
    const double length = d->end - d->start;
    const checked_value values[] = {
        {"force-constant", d->force_constant, !is_pulled || is_moderate(d->force_constant)},
        {"diffusion", d->diffusion, is_moderate(d->diffusion)},
        {"period", d->period, d->period == 0 || (is_pulled && is_moderate(d->period))},
        {"start", d->start, fabs(d->start) < 1e30},
        {"end", d->end,
         d->period > 0 ? fabs(length) <= d->period * (1 + 1e-6) : length >= 0 && length < 1e30},
        {"cover-diameter", d->cover_diameter, d->cover_diameter >= 0},
    };
    return find_unsound(prefix, values, LENGTH(values), pool);
}

static const char *find_in_bias(const awh_bias *b, int number, arena *pool)
{
    const bool is_tempered = b->target >= AWH_TARGET_BOLTZMANN;
    const checked_value values[] = {
        {"error-init", b->initial_error, is_moderate(b->initial_error)},
        {"growth-factor", b->growth_factor,
         b->growth == AWH_GROWTH_LINEAR || is_moderate(b->growth_factor - 1)},
        {"target-beta-scaling", b->target_beta_scaling,
         !is_tempered || (b->target_beta_scaling >= 0 && b->target_beta_scaling <= 1)},
        {"target-cutoff", b->target_cutoff,
         b->target != AWH_TARGET_CUTOFF || is_moderate(b->target_cutoff)},
        {"target-metric-scaling-limit", b->metric_scaling_limit,
         !b->scales_target_by_metric || b->metric_scaling_limit >= 1},
    };
    const char *missing =
        find_unsound(arena_printf(pool, "awh%d", number), values, LENGTH(values), pool);
    bool has_extent = false;
    for (int d = 0; d < b->dimension_count && !missing; d++) {
        const awh_dimension *given = &b->dimensions[d];
        has_extent |= given->provider == AWH_FROM_LAMBDA || given->start != given->end;
        missing = find_in_dimension(given, arena_printf(pool, "awh%d-dim%d", number, d + 1), pool);
    }
    return missing       ? missing
           : !has_extent ? "an AWH bias whose intervals are all empty"
           : b->scales_target_by_metric && b->dimension_count > 3
               ? "AWH's target-metric-scaling in four dimensions"
               : NULL;
}

/* A state is drawn by the potential energies alone, which masses and constraints do not enter. */
static const char *find_in_lambda(const md_system *sys)
{
    const run_settings *s = &sys->settings;
    const free_energy_settings *fep = &s->free_energy;
    bool changes_masses = false;
    for (int t = 0; t < sys->top.type_count; t++) {
        const molecule_type *type = &sys->top.types[t];
        for (int i = 0; i < type->atom_count && type->copies > 0; i++) {
            changes_masses |= type->atoms[i].mass_change != 0;
        }
    }
    bool changes_lengths = false;
    for (int i = 0; i < sys->top.parameter_count; i++) {
        const parameter_set *set = &sys->top.parameters[i];
        changes_lengths |= function_is_constraint(set->function) && set->is_perturbed;
    }
    return awh_count_lambda_dimensions(&s->awh) > 1 ? "lambda as more than one dimension of AWH"
           : !settings_have_free_energy(s) || fep->initial_state < 0 || fep->initial_lambda >= 0
               ? "AWH along lambda without init-lambda-state"
           : fep->lambda_per_step != 0 ? "AWH along lambda with delta-lambda"
           : foreign_states(fep).count < fep->state_count
               ? "AWH along lambda without calc-lambda-neighbors = -1"
           : s->awh.potential != AWH_UMBRELLA ? "AWH along lambda with awh-potential = convolved"
           : changes_masses                   ? "AWH along lambda with masses that change"
           : changes_lengths ? "AWH along lambda with constraint lengths that change"
                             : NULL;
}

static bool shares_within_run(const awh_settings *awh)
{
    bool shares = false;
    for (int b = 0; b < awh->bias_count; b++) {
        for (int other = 0; other < b && awh->biases[b].share_group > 0; other++) {
            shares |= awh->biases[other].share_group == awh->biases[b].share_group;
        }
    }
    return shares;
}

static const char *find_in_settings(const run_settings *s, arena *pool)
{
    const awh_settings *awh = &s->awh;
    const checked_value values[] = {
        {"nstsample", awh->sample_interval, awh->sample_interval > 0},
        {"nsamples-update", awh->samples_per_update, awh->samples_per_update > 0},
        {"nstout", awh->output_interval,
         awh->output_interval > 0 && s->every.energy_file > 0 &&
             awh->output_interval % s->every.energy_file == 0},
    };
    return settings_minimise(s)     ? "AWH in a minimisation"
           : shares_within_run(awh) ? "two AWH biases of one run with the same share-group"
           : !is_moderate(s->constant_temperature)
               ? "AWH without one constant temperature"
               : find_unsound("awh", values, LENGTH(values), pool);
}

const char *awh_find_missing(const md_system *sys, arena *pool)
{
    const run_settings *s = &sys->settings;
    const char *missing = s->awh.bias_count > 0 ? find_in_settings(s, pool) : NULL;
    double points = 0;
    for (int b = 0; b < s->awh.bias_count && !missing; b++) {
        missing = find_in_bias(&s->awh.biases[b], b + 1, pool);
        points += missing ? 0 : awh_grid_of(s, &s->awh.biases[b]).points;
    }
    if (!missing && points > MAX_AWH_POINTS) {
        return arena_printf(pool,
                            "more than %d points in AWH's grids, whose spacing follows from the "
                            "force constants",
                            MAX_AWH_POINTS);
    }
    return missing || awh_count_lambda_dimensions(&s->awh) == 0 ? missing : find_in_lambda(sys);
}
