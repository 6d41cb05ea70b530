/* The update of a bias from the samples since the last, in passes over all points. */
#include "device/define_stage.h"
#include "forces/awh/friction.h"
#include "forces/awh/growth.h"
#include "forces/awh/tallies.h"
#include "forces/awh/target.h"
#include "forces/awh/weights.h"

enum { MOST_WARNINGS = 10 };

/* In kT. Beyond it the free energies are shifted back, since GROMACS takes none above twice this.
 */
#define LARGE_FREE_ENERGY 350.0

STAGE_CODE double *tensor_of(const bias_tables *b, int point)
{
    return b->friction + point * awh_tensor_size(b->grid.dimensions);
}

STAGE_CODE void find_friction(const awh_arguments *a, const grid_share *s)
{
    TEAM_FOR (i, s->first, s->end) {
        friction_integrate(&s->b->history, i, a->sample_time, tensor_of(s->b, i));
    }
}

STAGE_CODE void add_own_weights(const grid_share *s)
{
    double lowest = INFINITY;
    double largest = 0;
    TEAM_FOR (i, s->first, s->end) {
        awh_point *point = &s->points[i];
        point->covering_weight += point->weight;
        point->own_weight += point->weight;
        if (point->target > 0) {
            lowest = fmin(lowest, point->free_energy);
            largest = fmax(largest, fabs(point->free_energy));
        }
    }
    tally_leave_least(s, TALLY_LOWEST, lowest);
    tally_leave_least(s, TALLY_LARGEST, -largest);
    TEAM_FOR (i, 0, s->team == 0 ? s->b->mark_count : 0) {
        s->b->marks[i].is_wanted = s->b->marks[i].is_visited = 0;
    }
}

/* A covering is judged by the samples' projection onto each axis. */
STAGE_CODE void mark_axes(const grid_share *s)
{
    const bias_tables *b = s->b;
    const double highest = tally_least(s, TALLY_LOWEST) + b->rules.cutoff;
    TEAM_FOR (i, s->first, s->end) {
        const awh_point *point = &s->points[i];
        const awh_place place = grid_place_of_point(&b->grid, i);
        axis_mark *marks = b->marks;
        FOR_AXES (d, &b->grid) {
            if (point->target > 0 && point->free_energy < highest) {
                atomic_raise(&marks[place.index[d]].is_wanted, 1);
            }
            if (point->covering_weight > b->rules.visited_weight) {
                atomic_raise(&marks[place.index[d]].is_visited, 1);
            }
            marks += b->grid.axes[d].points;
        }
    }
}

STAGE_CODE void add_to_totals(const grid_share *s)
{
    double points = 0;
    double weight = 0;
    double visits = 0;
    TEAM_FOR (i, s->first, s->end) {
        awh_point *point = &s->points[i];
        point->total_weight += point->weight;
        point->total_visits += point->visits;
        if (point->target > 0) {
            points += 1;
            weight += point->total_weight;
            visits += point->total_visits;
        }
    }
    tally_leave_sum(s, TALLY_POINTS, points);
    tally_leave_sum(s, TALLY_WEIGHT, weight);
    tally_leave_sum(s, TALLY_VISITS, visits);
}

/* Whether its whole neighbourhood has a target, and keeps off the ends of the axes. */
STAGE_CODE bool is_interior(const grid_share *s, int point)
{
    const awh_grid *grid = &s->b->grid;
    const awh_place place = grid_place_of_point(grid, point);
    bool is_inside = true;
    FOR_AXES (d, grid) {
        const int first = place.index[d] - grid->axes[d].span / 2;
        is_inside = is_inside && first > 0 && first + grid->axes[d].span < grid->axes[d].points;
    }
    for (int n = 0; is_inside && n < grid->neighbours; n++) {
        is_inside = s->points[grid_neighbour(grid, &place, n).point].target > 0;
    }
    return is_inside;
}

/* A point whose umbrella has far more samples than the values near it is too weak for the PMF
 * there. Points with a twentieth of the mean target or less need not settle. */
STAGE_CODE void inspect(const grid_share *s)
{
    const double least_target = 0.05 / tally_sum(s, TALLY_POINTS);
    const double weight = tally_sum(s, TALLY_WEIGHT);
    const double visits = tally_sum(s, TALLY_VISITS);
    double settled = 0;
    double judged = 0;
    int neglected = s->b->grid.points;
    TEAM_FOR (i, s->first, s->end) {
        const awh_point *point = &s->points[i];
        const double share = point->total_weight / weight;
        if (point->target >= least_target) {
            judged += point->target;
            settled += fabs(share / point->target - 1) > s->b->rules.tolerance ? 0 : point->target;
        }
        if (i < neglected && point->total_visits / visits < share / 2 && is_interior(s, i)) {
            neglected = i;
        }
    }
    tally_leave_sum(s, TALLY_SETTLED, settled);
    tally_leave_sum(s, TALLY_JUDGED, judged);
    tally_leave_least(s, TALLY_NEGLECTED, neglected);
}

STAGE_CODE bool is_covered(const bias_tables *b)
{
    bool has_gap = false;
    TEAM_FOR (i, 0, b->mark_count) {
        has_gap = has_gap || b->marks[i].is_wanted > b->marks[i].is_visited;
    }
    return !team_vote(has_gap);
}

/* For the first team. A histogram is equilibrated if four fifths of the target have settled. */
STAGE_CODE void decide(const awh_arguments *a, const grid_share *s, bool checks, sum_table sums)
{
    const bias_tables *b = s->b;
    grid_findings found = {false, false};
    int neglected = b->grid.points;
    if (checks) {
        found.is_covered = is_covered(b);
        found.is_equilibrated = tally_sum(s, TALLY_SETTLED) > 0.8 * tally_sum(s, TALLY_JUDGED);
        neglected = (int)tally_least(s, TALLY_NEGLECTED);
    }
    if (team_lane() != 0) {
        return;
    }
    awh_progress *progress = b->history.progress;
    int events = growth_advance(&b->rules, found, progress, b->plan);
    const bool warns = neglected < b->grid.points && progress->is_initial == 0 &&
                       progress->warnings < MOST_WARNINGS;
    progress->warnings += warns;
    events |= warns && progress->warnings == MOST_WARNINGS ? EVENT_LAST_WARNING : 0;
    if (checks && a->adds_sums) {
        sum_add(sums, BIAS_EVENTS, (float)events);
        sum_add(sums, BIAS_NEGLECTED_POINT, warns ? (float)(neglected + 1) : 0);
    }
}

/* The free energy falls where the samples exceed their target, and rises elsewhere. */
STAGE_CODE void learn(const grid_share *s)
{
    const bias_rules *rules = &s->b->rules;
    const update_plan plan = *s->b->plan;
    double lowest = INFINITY;
    TEAM_FOR (i, s->first, s->end) {
        awh_point *point = &s->points[i];
        if (point->target > 0) {
            const double expected = rules->update_weight * point->target;
            const double reference = point->reference_weight;
            const bool is_local = rules->target == AWH_TARGET_LOCAL_BOLTZMANN;
            point->free_energy -= log((reference + point->weight) / (reference + expected));
            point->reference_weight =
                plan.reference_scale *
                (reference + rules->growth_share * (is_local ? point->weight : expected));
            point->log_histogram += plan.log_histogram_scale;
            lowest = fmin(lowest, point->free_energy);
        }
        point->updates = s->b->history.progress->updates;
        point->weight = point->visits = 0;
        point->covering_weight = plan.ends_covering ? 0 : point->covering_weight;
    }
    tally_leave_least(s, TALLY_NEW_LOWEST, lowest);
}

STAGE_CODE void aim(const grid_share *s)
{
    const bias_tables *b = s->b;
    const double lowest = tally_least(s, TALLY_NEW_LOWEST);
    const double shift = -tally_least(s, TALLY_LARGEST) > LARGE_FREE_ENERGY ? lowest : 0;
    double target = 0;
    double volume = 0;
    double volumes = 0;
    TEAM_FOR (i, s->first, s->end) {
        awh_point *point = &s->points[i];
        if (point->target > 0) {
            point->free_energy -= shift;
            point->log_histogram += shift;
        }
        if (b->plan->sets_target && b->priors[i] > 0) {
            point->target = b->priors[i] * target_weight(&b->rules, point, lowest - shift);
        }
        const double own =
            b->plan->follows_metric ? friction_volume(tensor_of(b, i), b->grid.dimensions) : 0;
        target += point->target;
        volume += own;
        volumes += own > 0;
    }
    tally_leave_sum(s, TALLY_TARGET, target);
    tally_leave_sum(s, TALLY_VOLUME, volume);
    tally_leave_sum(s, TALLY_VOLUMES, volumes);
}

STAGE_CODE void scale_by_metric(const grid_share *s)
{
    const bias_tables *b = s->b;
    const double mean = tally_sum(s, TALLY_VOLUME) / fmax(tally_sum(s, TALLY_VOLUMES), 1.0);
    double target = 0;
    TEAM_FOR (i, s->first, s->end) {
        const double volume = friction_volume(tensor_of(b, i), b->grid.dimensions);
        s->points[i].target *= metric_factor(&b->rules, &s->points[i], volume, mean);
        target += s->points[i].target;
    }
    tally_leave_sum(s, TALLY_SCALED_TARGET, target);
}

STAGE_CODE void settle(const grid_share *s)
{
    const update_plan plan = *s->b->plan;
    const double total = tally_sum(s, plan.follows_metric ? TALLY_SCALED_TARGET : TALLY_TARGET);
    TEAM_FOR (i, s->first, s->end) {
        s->points[i].target /= plan.sets_target ? total : 1;
        s->points[i].bias = bias_of_point(&s->points[i]);
    }
}

/* A step that is over has left its sums in the newest record. */
STAGE_CODE sum_table sums_of(const awh_arguments *a, const bias_tables *b, stage_context context)
{
    sum_table all = context.sums;
    if (context.steps_ahead < 0 && context.kind & STEP_RECORD) {
        all.values = (double *)(record_at(a->records, a->state->records_kept - 1) + 1);
        all.bins = 1;
    }
    return sums_from(all, a->first_sum + (int)(b - a->biases) * BIAS_SUMS);
}

STAGE_CODE void run_pass(const awh_arguments *a, const grid_share *s, int pass,
                         stage_context context)
{
    const bool checks = context_step(context) % s->b->rules.check_interval == 0;
    if (pass == PASS_FRICTION) {
        find_friction(a, s);
    } else if (pass == PASS_OWN_WEIGHTS) {
        add_own_weights(s);
    } else if (pass == PASS_MARK && checks) {
        mark_axes(s);
    } else if (pass == PASS_TOTALS) {
        add_to_totals(s);
    } else if (pass == PASS_INSPECT && checks) {
        inspect(s);
    } else if (pass == PASS_DECIDE && s->team == 0) {
        decide(a, s, checks, sums_of(a, s->b, context));
    } else if (pass == PASS_LEARN) {
        learn(s);
    } else if (pass == PASS_AIM) {
        aim(s);
    } else if (pass == PASS_SCALE && s->b->plan->follows_metric) {
        scale_by_metric(s);
    } else if (pass == PASS_SETTLE) {
        settle(s);
    }
}

/* For each team of each bias. */
STAGE_CODE void stage_awh_update(const awh_arguments *a, int item, stage_context context)
{
    const grid_share s = share_of(a, item);
    NO_UNROLL
    for (int pass = context.detail / PASSES; pass <= context.detail % PASSES; pass++) {
        if (s.team < s.b->teams) {
            run_pass(a, &s, pass, context);
        }
        team_sync();
    }
}

/* For each team of each bias. The host may collect it some steps later. */
STAGE_CODE void stage_awh_report(const awh_arguments *a, int item, stage_context context)
{
    const grid_share s = share_of(a, item);
    const awh_grid *grid = &s.b->grid;
    if (s.team == 0 && team_lane() == 0) {
        *(awh_progress *)s.b->report = *s.b->history.progress;
    }
    TEAM_FOR (i, s.first, s.end) {
        const awh_point *point = &s.points[i];
        double *row = s.b->report + DOUBLES_IN(awh_progress) + i;
        row[REPORT_PMF * grid->points] = -point->log_histogram;
        row[REPORT_BIAS * grid->points] = point->target > 0 ? convolved_bias(grid, s.points, i) : 0;
        row[REPORT_VISITS * grid->points] = point->total_visits;
        row[REPORT_WEIGHT * grid->points] = point->total_weight;
        row[REPORT_TARGET * grid->points] = point->target;
        for (int k = 0; k < awh_tensor_size(grid->dimensions); k++) {
            row[(REPORT_FRICTION + k) * grid->points] = tensor_of(s.b, i)[k];
        }
    }
    (void)context;
}

DEFINE_TEAM_STAGE(awh_update, awh_arguments);
DEFINE_TEAM_STAGE(awh_report, awh_arguments);
