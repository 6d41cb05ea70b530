#include "plan/list_plan.h"

static const int prune_intervals[PRUNE_CHOICES] = {1, 2, 5, 10, 20, 25, 50};

static const double coldest_estimate = 10; /* K */

/* A buffer can only be estimated in advance for atoms that a thermostat keeps at some temperature.
 */
static bool temperature_is_held(const run_settings *s)
{
    bool held = settings_have_thermostat(s) || settings_have_friction(s);
    for (int g = 0; g < s->thermostat_group_count; g++) {
        const thermostat_group *group = &s->thermostat_groups[g];
        const bool at_once = group->tau == 0 && settings_have_thermostat(s) &&
                             s->choices[CHOICE_THERMOSTAT] == THERMOSTAT_V_RESCALE;
        held &= group->tau > 0 || at_once || group->degrees_of_freedom == 0;
    }
    return held && settings_hottest_reference(s) >= coldest_estimate;
}

list_planner list_planner_of(const md_system *sys, const run_plan *plan, arena *pool)
{
    const run_settings *s = &sys->settings;
    const plan_conditions *conditions = &plan->conditions;
    list_planner lists = {
        .settings = s,
        .buffer = buffer_model_of(sys, conditions->temperature, conditions->density, pool),
        .are_given = !(s->drift_tolerance > 0) || !temperature_is_held(s) || s->every.search == 1};
    for (int i = 0; i < PRUNE_CHOICES && !lists.are_given; i++) {
        lists.inner_radii[i] =
            buffer_list_radius(&lists.buffer, LIST_CLUSTER_BY_ATOM, prune_intervals[i]);
    }
    return lists;
}

int list_plan_scalings(const run_settings *settings, int64_t steps)
{
    return settings_have_barostat(settings) ? (int)((steps - 1) / settings->every.barostat) + 1 : 0;
}

/* The estimate is for thermal motion near the cut-off. The list must also hold every pair that the
 * fastest atoms could bring into each other's cores, and make up for what the box loses. */
static double widened(const list_planner *lists, const run_plan *plan, int level, double radius)
{
    const int life = plan_life(plan, level);
    if (life == 1) {
        return radius;
    }
    const plan_conditions *conditions = &plan->conditions;
    const double approach = 2 * (plan->core_radius + conditions->speed[level] * life);
    const double left =
        pow(1 - conditions->contraction[level], list_plan_scalings(lists->settings, life));
    return fmin(fmax(radius, approach) / left, MAX_LENGTH);
}

/* GROMACS's lists of whole clusters hold many pairs beyond rlist, and its users' choices of rlist
 * count on that. The outer list is of that kind, and pruning leaves enough to match it. */
static void use_given(const list_planner *lists, run_plan *plan)
{
    const run_settings *s = lists->settings;
    const int life = plan->search_interval;
    double radius = fmax(s->rlist, settings_cutoff(s));
    if (s->drift_tolerance > 0 && (life > s->every.search || plan->conditions.is_revised)) {
        radius = fmax(radius, buffer_list_radius(&lists->buffer, LIST_CLUSTER_BY_CLUSTER, life));
    }
    plan->prune_interval = life;
    plan->outer_radius =
        fmax(widened(lists, plan, LIST_OUTER, radius), widened(lists, plan, LIST_INNER, radius));
    if (life == 1 && !plan_fits_box(plan, &plan->conditions.box)) {
        plan->outer_radius = settings_cutoff(s);
    }
    plan->inner_radius = plan->outer_radius + (life > 1 ? plan->cluster_edge / 4 : 0);
}

/* In units of the volume that a cluster's list covers. The factors are from profiles of water. On a
 * GPU a search also has a fixed latency, and so has each kernel that prunes. */
double list_plan_cost(const list_planner *lists, const run_plan *plan)
{
    const double atoms =
        (double)lists->buffer.sys->top.atom_count * plan->gpu_sharers / plan->domains;
    const double pairs = pow(plan->inner_radius + 0.47 * plan->cluster_edge, 3);
    const double candidates = pow(plan->outer_radius + 1.05 * plan->cluster_edge, 3);
    const double weight = !plan->on_gpu ? 0.3 : settings_use_pme(lists->settings) ? 0.29 : 0.33;
    const int kernels = !plan->on_gpu ? 0 : plan->domains > 1 ? 2 : 1;
    const double listed =
        plan->trims_lists ? pow(plan->outer_radius + 0.79 * plan->cluster_edge, 3) : candidates;
    const double prune = weight * listed + kernels * pairs * 3000 / atoms;
    const double search = (plan->on_gpu ? 1.6 : 2) * candidates + kernels * pairs * 330000 / atoms;
    return pairs + prune / plan->prune_interval + search / plan->search_interval;
}

static void use_cheapest(const list_planner *lists, run_plan *plan)
{
    const int life = plan->search_interval;
    const list_grain grain = plan->trims_lists ? LIST_CLUSTER_BY_ATOM : LIST_CLUSTER_BY_CLUSTER;
    const double outer =
        widened(lists, plan, LIST_OUTER, buffer_list_radius(&lists->buffer, grain, life));
    run_plan trial = *plan;
    for (int i = 0; i < PRUNE_CHOICES && prune_intervals[i] <= life; i++) {
        trial.prune_interval = prune_intervals[i];
        trial.inner_radius = widened(lists, &trial, LIST_INNER, lists->inner_radii[i]);
        trial.outer_radius = fmax(outer, trial.inner_radius);
        if (i == 0 || list_plan_cost(lists, &trial) < list_plan_cost(lists, plan)) {
            *plan = trial;
        }
    }
}

void list_plan_for(const list_planner *lists, int search_interval, run_plan *plan)
{
    plan->search_interval = search_interval;
    (lists->are_given ? use_given : use_cheapest)(lists, plan);
    plan->comm_cutoff = fmax(plan->outer_radius, plan->term_cutoff);
}
