#include "model/awh_grid.h"

#include "base/units.h"
#include "model/limits.h"

#define XXH_FORCE_MEMORY_ACCESS 0 /* its other ways may not read doubles */
#define XXH_INLINE_ALL
#include <xxhash.h>

double awh_thermal_energy(const run_settings *s)
{
    return BOLTZMANN * s->constant_temperature;
}

static int count_within_limit(double count)
{
    return (int)fmax(fmin(count, MAX_AWH_POINTS + 1), 1);
}

/* A period must hold a whole number of spacings, so the axis may end a little off its end. */
static void fit_to_period(awh_axis *axis)
{
    const double whole =
        axis->length > 0 ? ceil(axis->period / axis->length * (axis->points - 1)) : 1;
    axis->period_points = (int)fmax(fmin(whole, 1e9), 1);
    axis->spacing = axis->period / axis->period_points;
    axis->points =
        int_min(count_within_limit(round(axis->length / axis->spacing) + 1), axis->period_points);
}

static awh_axis pulled_axis(const run_settings *s, const awh_dimension *given)
{
    const bool is_angular = pull_is_angular(&s->pull.coordinates[given->coordinate]);
    awh_axis axis = {.unit = is_angular ? RADIANS_PER_DEGREE : 1,
                     .stiffness = given->force_constant * (1 / awh_thermal_energy(s))};
    axis.origin = given->start * axis.unit;
    axis.period = given->period * axis.unit;
    axis.length = given->end * axis.unit - axis.origin;
    axis.length += axis.length < 0 ? axis.period : 0;
    axis.points = count_within_limit(1 + ceil(axis.length * sqrt(axis.stiffness)));
    if (axis.period > 0) {
        fit_to_period(&axis);
    } else {
        axis.spacing = axis.points > 1 ? axis.length / (axis.points - 1) : 0;
    }
    axis.span = int_min(axis.points, AWH_SPAN);
    return axis;
}

/* It has every state, whatever the interval. Its length is that of lambda, for the diffusion. */
static awh_axis lambda_axis(const run_settings *s)
{
    const int states = int_max(s->free_energy.state_count, 1);
    return (awh_axis){states,       .span = states, .is_lambda = true,
                      .spacing = 1, .length = 1,    .unit = 1};
}

awh_grid awh_grid_of(const run_settings *s, const awh_bias *bias)
{
    awh_grid grid = {bias->dimension_count, .points = 1, .neighbours = 1};
    for (int d = 0; d < grid.dimensions; d++) {
        const awh_dimension *given = &bias->dimensions[d];
        grid.axes[d] = given->provider == AWH_FROM_LAMBDA ? lambda_axis(s) : pulled_axis(s, given);
        grid.points = count_within_limit((double)grid.points * grid.axes[d].points);
        grid.neighbours = count_within_limit((double)grid.neighbours * grid.axes[d].span);
    }
    return grid;
}

int64_t awh_signature(const run_settings *s, const awh_bias *bias)
{
    const awh_grid grid = awh_grid_of(s, bias);
    const double rules[] = {s->constant_temperature,
                            s->dt,
                            bias->initial_error,
                            bias->target,
                            bias->target_beta_scaling,
                            bias->target_cutoff,
                            bias->scales_target_by_metric,
                            bias->metric_scaling_limit,
                            bias->growth,
                            bias->growth_factor,
                            bias->equilibrates_histogram,
                            bias->histogram_tolerance};
    uint64_t hash = XXH64(rules, sizeof rules, 0);
    for (int d = 0; d < grid.dimensions; d++) {
        const awh_dimension *given = &bias->dimensions[d];
        const double axis[] = {grid.axes[d].points, given->start,          given->end,
                               given->period,       given->force_constant, given->diffusion};
        hash = XXH64(axis, sizeof axis, hash);
    }
    return (int64_t)(hash >> 1);
}
