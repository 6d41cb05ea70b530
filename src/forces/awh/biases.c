#include "forces/awh/biases.h"

#include "base/units.h"

/* No covering can be complete before there has been a sample for each sigma of every axis. */
static int64_t find_check_interval(const awh_settings *awh, const awh_grid *grid)
{
    double samples = 0;
    for (const awh_axis *axis = grid->axes; axis < grid->axes + grid->dimensions; axis++) {
        samples =
            fmax(samples, axis->is_lambda ? axis->points
                                          : ceil(axis->length / (1 / sqrt(axis->stiffness))) + 1);
    }
    const int64_t updates = int_max((int)samples / awh->samples_per_update, 1);
    return updates * awh->samples_per_update * awh->sample_interval;
}

/* The weight that one sample gives to the point that it falls on. */
static double find_peak_weight(const awh_grid *grid)
{
    double weight = 1;
    for (const awh_axis *axis = grid->axes; axis < grid->axes + grid->dimensions; axis++) {
        weight *= axis->is_lambda ? 1 : axis->spacing * sqrt(axis->stiffness / (2 * PI));
    }
    return weight;
}

/* The error falls with the root of the number of crossings, and each takes L^2 / 2D. */
static double find_initial_size(const run_settings *s, const awh_bias *given, const host_bias *b)
{
    double crossing_time = 0;
    for (int d = 0; d < given->dimension_count; d++) {
        const double length = b->on_device.grid.axes[d].length;
        crossing_time = fmax(crossing_time, length * length / (2 * given->dimensions[d].diffusion));
    }
    return crossing_time / (b->initial_error * b->initial_error * s->awh.sample_interval * s->dt);
}

static replica *find_group(const run_options *options, int number)
{
    for (int g = 0; g < options->walker_count; g++) {
        if (options->walkers[g].share_group == number) {
            return &options->walkers[g];
        }
    }
    return NULL;
}

void bias_describe(const run_settings *s, const awh_bias *given, const run_options *options,
                   host_bias *b)
{
    b->group = find_group(options, given->share_group);
    b->walkers = b->group ? b->group->count : 1;
    const awh_grid *grid = &b->on_device.grid;
    const double thermal = awh_thermal_energy(s);
    b->on_device.grid = awh_grid_of(s, given);
    b->on_device.rules = (bias_rules){
        .target = given->target,
        .tempering = given->target_beta_scaling,
        .cutoff = given->target == AWH_TARGET_CUTOFF ? given->target_cutoff / thermal : INFINITY,
        .metric_limit = given->scales_target_by_metric ? given->metric_scaling_limit : 0,
        .growth_factor = given->growth_factor,
        .tolerance = given->histogram_tolerance,
        .update_weight = (double)s->awh.samples_per_update * b->walkers,
        .growth_share =
            given->target == AWH_TARGET_LOCAL_BOLTZMANN ? given->target_beta_scaling : 1,
        .visited_weight = find_peak_weight(grid),
        .check_interval = find_check_interval(&s->awh, grid)};
    b->initial_error = given->initial_error / thermal;
    b->initial_size = find_initial_size(s, given, b);
    for (int d = 0; d < grid->dimensions; d++) {
        const awh_axis *axis = &grid->axes[d];
        const double radius = given->dimensions[d].cover_diameter * axis->unit / 2;
        b->cover_radius[d] = axis->spacing > 0 ? (int)fmin(round(radius / axis->spacing), 1e9) : 0;
    }
}

#define SCRATCH(at, type, count) ((type *)setup_upload(at, NULL, (size_t)(count) * sizeof(type)))

void bias_allocate(const setup *at, host_bias *b)
{
    bias_tables *t = &b->on_device;
    t->chunks = int_ceil_div(t->grid.neighbours, CHUNK_POINTS);
    t->teams = int_min(int_ceil_div(t->grid.points, TEAM_POINTS), MOST_TEAMS);
    for (int d = 0; d < t->grid.dimensions; d++) {
        t->mark_count += t->grid.axes[d].points;
    }
    t->sample = SCRATCH(at, awh_sample, 1);
    t->logs = SCRATCH(at, double, t->grid.neighbours);
    t->chunk_logs = SCRATCH(at, double, t->chunks);
    t->chunk_sums = SCRATCH(at, weight_sum, t->chunks);
    t->plan = SCRATCH(at, update_plan, 1);
    t->tallies = SCRATCH(at, double, t->teams *TALLY_KINDS);
    t->marks = SCRATCH(at, axis_mark, t->mark_count);
    t->friction = SCRATCH(at, double, t->grid.points *awh_tensor_size(t->grid.dimensions));
    t->report = SCRATCH(at, double, bias_report_size(b));
}
