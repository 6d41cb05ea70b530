/* From the coordinates' values to the forces on them, and to a sample. */
#include "core/access.h"
#include "device/define_stage.h"
#include "forces/awh/friction.h"
#include "forces/awh/weights.h"
#include "physics/random.h"

#include <Random123/threefry.h>

STAGE_CODE awh_place find_place(const bias_tables *b, weighing purpose)
{
    if (purpose == WEIGH_AGAIN) {
        return b->sample->place;
    }
    double values[AWH_MOST_DIMENSIONS] = {0};
    FOR_AXES (d, &b->grid) {
        values[d] = *b->values[d];
    }
    return grid_place_of_values(&b->grid, values);
}

STAGE_CODE weight_sum team_weight_sum(const weight_sum *own, const awh_grid *grid)
{
    weight_sum all = weight_sum_none();
    all.shift = -team_least_wide(-own->shift);
    const double scale = exp(own->shift - all.shift);
    all.weight = team_total_wide(scale * own->weight);
    FOR_AXES (d, grid) {
        all.offset[d] = team_total_wide(scale * own->offset[d]);
    }
    return all;
}

STAGE_CODE int chunk_end(const bias_tables *b, int chunk)
{
    return int_min((chunk + 1) * CHUNK_POINTS, b->grid.neighbours);
}

/* A state in which atoms overlap may have no finite energy. It has no weight either. */
STAGE_CODE double state_log_weight(const awh_arguments *a, int state)
{
    return state >= 0 ? fmax(-a->state_energies[state] / a->thermal_energy, NO_LOG_WEIGHT) : 0;
}

STAGE_CODE weight_sum weigh_chunk(const awh_arguments *a, const bias_tables *b,
                                  const awh_place *place, int chunk, weighing purpose)
{
    weight_sum own = weight_sum_none();
    TEAM_FOR (n, chunk * CHUNK_POINTS, chunk_end(b, chunk)) {
        const awh_neighbour neighbour = grid_neighbour(&b->grid, place, n);
        const double log_weight = neighbour_log_weight(b->history.points, &neighbour) +
                                  state_log_weight(a, neighbour.state);
        weight_sum_add_point(&own, &neighbour, log_weight);
        if (purpose == WEIGH_SAMPLE) {
            b->logs[n] = log_weight;
        }
    }
    return team_weight_sum(&own, &b->grid);
}

/* The first item at which the running sum of the probabilities passes `*left`, which then becomes
 * what is left before that item. If rounding leaves none, it is the last that has any. */
STAGE_CODE int team_pick(const double *logs, int first, int end, double log_total, double *left)
{
    int picked = first;
    for (int start = first; start < end; start += TEAM_SIZE) {
        const int item = start + team_lane();
        const double share = item < end ? exp(logs[item] - log_total) : 0;
        const double running = team_running_total_wide(share);
        const unsigned passed = team_vote(share > 0 && running > *left);
        if (passed) {
            const int lane = vote_count((passed & (0U - passed)) - 1);
            *left -= team_total_wide(team_lane() < lane ? share : 0);
            return start + lane;
        }
        *left -= team_total_wide(share);
        picked = (int)-team_least_wide(share > 0 ? -item : -picked);
    }
    *left = 1;
    return picked;
}

/* This is the random number that GROMACS takes, so the two can be compared move by move. */
STAGE_CODE double draw_uniform(const awh_arguments *a, int bias, int64_t step)
{
    const threefry2x64_key_t key = {{(uint64_t)a->seed, 0x9000}};
    const threefry2x64_ctr_t counter = {{(uint64_t)step, (uint64_t)bias}};
    const uint64_t bits = threefry2x64(counter, key).v[0];
    return uniform_of((uint32_t)(bits >> 32), (uint32_t)bits);
}

/* Gibbs sampling: each neighbour is drawn with its weight. */
STAGE_CODE awh_neighbour draw_neighbour(const awh_arguments *a, int bias, const awh_sample *sample,
                                        int64_t step)
{
    const bias_tables *b = &a->biases[bias];
    double left = draw_uniform(a, bias, step);
    const int chunk =
        b->chunks > 1 ? team_pick(b->chunk_logs, 0, b->chunks, sample->log_total, &left) : 0;
    const int number =
        team_pick(b->logs, chunk * CHUNK_POINTS, chunk_end(b, chunk), sample->log_total, &left);
    return grid_neighbour(&b->grid, &sample->place, number);
}

/* Adds a share of the force of a point's umbrella, and returns all of its energy. */
STAGE_CODE double apply_umbrella(const awh_arguments *a, const bias_tables *b,
                                 const awh_place *place, int point, double share)
{
    const awh_place centre = grid_place_of_point(&b->grid, point);
    double energy = 0;
    FOR_AXES (d, &b->grid) {
        const awh_axis *axis = &b->grid.axes[d];
        if (!axis->is_lambda) {
            const double offset = axis_separation(axis, place->value[d], centre.value[d]);
            const double force = -a->thermal_energy * axis->stiffness * offset;
            *b->forces[d] += share * force;
            energy -= force * offset / 2;
        }
    }
    return energy;
}

/* The umbrella moves at the time of these positions, half way through the kick that their forces
 * give. So the old one and the new one have half of it each. */
STAGE_CODE double move_umbrella(const awh_arguments *a, const bias_tables *b,
                                const awh_place *place, const awh_neighbour *next)
{
    awh_progress *progress = b->history.progress;
    const double before = apply_umbrella(a, b, place, (int)progress->umbrella, 0.5);
    progress->offset -= apply_umbrella(a, b, place, next->point, 0.5) - before;
    progress->umbrella = next->point;
    if (next->state >= 0) {
        *a->next_state = next->state;
    }
    return before;
}

/* V = -kT log(the sum of the weights) */
STAGE_CODE double apply_convolved(const awh_arguments *a, const bias_tables *b,
                                  const weight_sum *sum)
{
    FOR_AXES (d, &b->grid) {
        *b->forces[d] -=
            a->thermal_energy * b->grid.axes[d].stiffness * sum->offset[d] / sum->weight;
    }
    return -a->thermal_energy * weight_sum_log(sum);
}

/* Returns the dimension, or -1. Along a periodic one no value can run away. */
STAGE_CODE int find_stray(const awh_grid *grid, const awh_place *place, double *value)
{
    int stray = -1;
    FOR_AXES (d, grid) {
        const awh_axis *axis = &grid->axes[d];
        const double sigma = axis->spacing > 0 ? axis->spacing : 1 / sqrt(axis->stiffness);
        const double beyond =
            fabs(place->value[d] - axis->origin - axis->length / 2) - axis->length / 2;
        if (stray < 0 && !axis->is_lambda && axis->period == 0 && beyond > MARGIN_SIGMAS * sigma) {
            stray = d;
            *value = place->value[d];
        }
    }
    return stray;
}

/* A value that is not finite comes from a blow-up, which the update reports. */
STAGE_CODE bool check_place(const awh_arguments *a, int bias, const awh_place *place,
                            bool has_weight, int64_t step)
{
    double value = 0;
    const int stray = find_stray(&a->biases[bias].grid, place, &value);
    const bool is_finite =
        isfinite(place->value[0] + place->value[1] + place->value[2] + place->value[3]);
    if (is_finite && (stray >= 0 || !has_weight) && team_lane() == 0) {
        const module_fault what = {a->fault,
                                   stray >= 0 ? CAUSE_OUT_OF_RANGE : CAUSE_NO_TARGET,
                                   {bias, stray >= 0 ? stray : place->point},
                                   {value, 0}};
        report_module_fault(a->state, what, step);
    }
    return is_finite && stray < 0 && has_weight;
}

/* For a whole team. `sum` is of all neighbours, unless this is an umbrella that stays. */
STAGE_CODE void conclude(const awh_arguments *a, int bias, const awh_place *place,
                         const weight_sum *sum, stage_context context)
{
    const bias_tables *b = &a->biases[bias];
    const int64_t step = context_step(context);
    const bool samples = context.detail == WEIGH_SAMPLE;
    if (context.detail == WEIGH_AGAIN) {
        if (team_lane() == 0 && b->sample->is_sound && sum->weight > 0) {
            b->history.progress->offset +=
                a->thermal_energy * (weight_sum_log(sum) - b->sample->log_total);
        }
        return;
    }
    const bool has_weight = sum->weight > 0 || !(a->is_convolved || samples);
    const awh_sample sample = {*place, weight_sum_log(sum),
                               check_place(a, bias, place, has_weight, step)};
    awh_neighbour next = {-1, -1, false, false, {0}, 0};
    if (samples && sample.is_sound && !a->is_convolved) {
        next = draw_neighbour(a, bias, &sample, step);
    }
    if (team_lane() == 0 && samples) {
        *b->sample = sample;
    }
    if (team_lane() == 0 && sample.is_sound) {
        const double offset = b->history.progress->offset;
        const double energy =
            a->is_convolved   ? apply_convolved(a, b, sum)
            : next.point >= 0 ? move_umbrella(a, b, place, &next)
                              : apply_umbrella(a, b, place, (int)b->history.progress->umbrella, 1);
        if (context.kind & STEP_VIRIAL && a->adds_sums && a->energy_sum >= 0) {
            sum_add(context.sums, a->energy_sum, (float)(offset + energy));
        }
    }
}

/* For each chunk of each bias. */
STAGE_CODE void stage_awh_weigh(const awh_arguments *a, int item, stage_context context)
{
    const int bias = item / a->most_chunks;
    const int chunk = item % a->most_chunks;
    const bias_tables *b = &a->biases[bias];
    if (chunk >= b->chunks) {
        return;
    }
    const awh_place place = find_place(b, (weighing)context.detail);
    const weight_sum sum = weigh_chunk(a, b, &place, chunk, (weighing)context.detail);
    if (a->most_chunks == 1) {
        team_sync();
        conclude(a, bias, &place, &sum, context);
    } else if (team_lane() == 0) {
        b->chunk_sums[chunk] = sum;
        b->chunk_logs[chunk] = weight_sum_log(&sum);
    }
}

/* For each bias. */
STAGE_CODE void stage_awh_conclude(const awh_arguments *a, int bias, stage_context context)
{
    const bias_tables *b = &a->biases[bias];
    const awh_place place = find_place(b, (weighing)context.detail);
    weight_sum sum = weight_sum_none();
    if (a->is_convolved || context.detail == WEIGH_SAMPLE) {
        TEAM_FOR (chunk, 0, b->chunks) {
            weight_sum_add(&sum, &b->chunk_sums[chunk]);
        }
        sum = team_weight_sum(&sum, &b->grid);
    }
    conclude(a, bias, &place, &sum, context);
}

STAGE_CODE void sample_friction(const awh_arguments *a, const bias_tables *b,
                                const awh_neighbour *neighbour, double weight, double time)
{
    double force[AWH_MOST_DIMENSIONS] = {0};
    FOR_AXES (d, &b->grid) {
        const awh_axis *axis = &b->grid.axes[d];
        force[d] = axis->is_lambda ? a->state_slopes[neighbour->state]
                                   : -a->thermal_energy * axis->stiffness * neighbour->offset[d];
    }
    friction_add_sample(&b->history, neighbour->point, weight, force, time);
}

/* For each neighbour of each bias. No two are the same point. The values go into the histogram at
 * the weight that undoes the bias, and count for every lambda state by its Boltzmann factor. */
STAGE_CODE void stage_awh_sample(const awh_arguments *a, int item, stage_context context)
{
    const bias_tables *b = &a->biases[item / a->most_neighbours];
    const int number = item % a->most_neighbours;
    const awh_sample *sample = b->sample;
    if (number >= b->grid.neighbours || !sample->is_sound || context_step(context) == 0) {
        return;
    }
    const awh_neighbour neighbour = grid_neighbour(&b->grid, &sample->place, number);
    if (neighbour.point < 0 || !(b->history.points[neighbour.point].target > 0)) {
        return;
    }
    awh_point *point = &b->history.points[neighbour.point];
    const double weight = exp(b->logs[number] - sample->log_total);
    point->weight += weight;
    if (neighbour.is_in_line && sample->place.is_inside) {
        point->log_histogram = log_of_sum(point->log_histogram,
                                          state_log_weight(a, neighbour.state) - sample->log_total);
        point->visits += neighbour.is_at_lambda;
    }
    if (weight >= LEAST_FRICTION_WEIGHT) {
        sample_friction(a, b, &neighbour, weight, context_time(context));
    }
}

DEFINE_TEAM_STAGE(awh_weigh, awh_arguments);
DEFINE_TEAM_STAGE(awh_conclude, awh_arguments);
DEFINE_STAGE(awh_sample, awh_arguments);
