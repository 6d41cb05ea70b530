#include "run/plan.h"

#include "domain/grid.h"
#include "physics/list_buffer.h"

static const int search_intervals[] = {1, 2, 5, 10, 20, 25, 40, 50, 100, 200};
static const int prune_intervals[] = {1, 2, 5, 10, 20, 25, 50};

/* The zones are as deep as a list that lives this long needs, and longer lives must fit in. */
enum { SHORTEST_USEFUL_LIFE = 10, MOST_ATOMS_PER_DOMAIN = 25000000 };
enum { GPU_POINTS_PER_FFT_RANK = 1 << 20 };

static const double least_shrinkage = 0.05;
static const double least_stray = 0.4;     /* nm */
static const double coldest_estimate = 10; /* K */

typedef struct {
    const md_system *sys;
    const run_options *options;
    buffer_model buffer;
    double term_reach;
    bool on_gpu;
    double inner_radii[LENGTH(prune_intervals)];
} planner;

/* A buffer can only be estimated for atoms that a thermostat keeps at some temperature. */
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

static bool lists_are_given(const run_settings *s)
{
    return !(s->drift_tolerance > 0) || !temperature_is_held(s) || s->every.search == 1;
}

/* GROMACS's lists of whole clusters hold many pairs beyond rlist, and its users' choices of rlist
 * count on that. The outer list is of that kind, and pruning leaves enough to match it. */
static void use_given_lists(const planner *p, run_plan *plan)
{
    const run_settings *s = &p->sys->settings;
    plan->search_interval =
        p->options->search_interval ? p->options->search_interval : s->every.search;
    plan->prune_interval = plan->search_interval;
    plan->outer_radius = fmax(s->rlist, settings_cutoff(s));
    if (plan->search_interval > s->every.search) {
        plan->outer_radius =
            fmax(plan->outer_radius,
                 buffer_list_radius(&p->buffer, LIST_CLUSTER_BY_CLUSTER, plan->search_interval));
    }
    plan->inner_radius =
        plan->outer_radius + (plan->search_interval > 1 ? plan->cluster_edge / 4 : 0);
    plan->reach = fmax(plan->outer_radius, p->term_reach);
}

/* The time of a step's pair work, in units of the volume that a cluster's list covers. The factors
 * are from profiles of water. A search on a GPU also has a fixed latency. */
static double list_cost(const planner *p, const run_plan *plan)
{
    const double atoms = (double)p->sys->top.atom_count / plan->domains;
    const double pairs = pow(plan->inner_radius + 0.47 * plan->cluster_edge, 3);
    const double candidates = pow(plan->outer_radius + 1.05 * plan->cluster_edge, 3);
    const double prune = p->on_gpu ? 0.2 * candidates + pairs * 3000 / atoms : 0.3 * candidates;
    const double search = p->on_gpu ? 2 * candidates + pairs * 300000 / atoms : 2 * candidates;
    return pairs + prune / plan->prune_interval + search / plan->search_interval;
}

static void use_search_interval(const planner *p, int interval, run_plan *plan)
{
    const double outer = buffer_list_radius(&p->buffer, LIST_CLUSTER_BY_CLUSTER, interval);
    run_plan trial = *plan;
    trial.search_interval = interval;
    for (int i = 0; i < LENGTH(prune_intervals) && prune_intervals[i] <= interval; i++) {
        trial.prune_interval = prune_intervals[i];
        trial.inner_radius = p->inner_radii[i];
        trial.outer_radius = fmax(outer, trial.inner_radius);
        trial.reach = fmax(trial.outer_radius, p->term_reach);
        if (i == 0 || list_cost(p, &trial) < list_cost(p, plan)) {
            *plan = trial;
        }
    }
}

static bool has_room(const periodic_box *box, const run_plan *plan)
{
    return box_holds_lists(box, plan->outer_radius, plan->group_radius);
}

/* Under a barostat the box needs room to shrink. */
static periodic_box shrunken_box(const planner *p, double shrinkage)
{
    return box_scaled(&p->sys->box, settings_have_barostat(&p->sys->settings) ? 1 - shrinkage : 1);
}

/* Returns how deep the zones are in this box. */
static int choose_cells(const planner *p, int ranks, const periodic_box *box, run_plan *plan)
{
    grid_choose_cells(box, ranks, plan_anchor_reach(plan), plan->cells);
    for (int axis = 0; axis < 3 && p->options->cells[0] > 0; axis++) {
        plan->cells[axis] = p->options->cells[axis];
    }
    plan->domains = plan->cells[0] * plan->cells[1] * plan->cells[2];
    return grid_zones_of(plan->cells, box, plan_anchor_reach(plan)).depth;
}

/* Keeps the plan's number of domains, on whichever grid suits the cheapest lists. A longer life is
 * only a gain in speed, so it must leave the box more room to shrink. */
static void choose_search_interval(const planner *p, int depth, run_plan *plan)
{
    const periodic_box likely = shrunken_box(p, least_shrinkage);
    const periodic_box smallest = shrunken_box(p, 0.12);
    for (int i = 0; i < LENGTH(search_intervals); i++) {
        run_plan trial = *plan;
        use_search_interval(p, search_intervals[i], &trial);
        if (has_room(search_intervals[i] > SHORTEST_USEFUL_LIFE ? &smallest : &likely, &trial) &&
            choose_cells(p, plan->domains, &likely, &trial) <= depth &&
            trial.domains == plan->domains &&
            (!has_room(&p->sys->box, plan) || list_cost(p, &trial) < list_cost(p, plan))) {
            *plan = trial;
        }
    }
}

/* A transposition costs two exchanges. On a GPU that is as long as the whole transform of a small
 * grid; on a CPU it pays unless the slabs get very thin. */
static bool choose_fft_ranks(const planner *p, run_plan *plan, error *err)
{
    const run_settings *s = &p->sys->settings;
    if (!settings_use_pme(s)) {
        return true;
    }
    const int most = int_min(plan->domains, int_min(s->grid[0], s->grid[1]));
    const double points = (double)s->grid[0] * s->grid[1] * s->grid[2];
    const double useful = p->on_gpu ? points / GPU_POINTS_PER_FFT_RANK : s->grid[0] / 4.0;
    plan->fft_ranks =
        p->options->fft_ranks ? p->options->fft_ranks : (int)fmax(fmin(useful, most), 1);
    return plan->fft_ranks <= most ||
           error_set(err, STATUS_BAD_INPUT,
                     "-fft-ranks can be at most %d, for %d domain(s) and a grid of %d x %d x %d",
                     most, plan->domains, s->grid[0], s->grid[1], s->grid[2]);
}

static bool check_domains(const planner *p, int ranks, const run_plan *plan, error *err)
{
    const int *cells = plan->cells;
    if (p->options->cells[0] > 0 && plan->domains != ranks) {
        return error_set(err, STATUS_BAD_INPUT,
                         "-dd %d %d %d makes %d domains, but there are %d ranks", cells[0],
                         cells[1], cells[2], plan->domains, ranks);
    }
    if (p->sys->top.atom_count / plan->domains > MOST_ATOMS_PER_DOMAIN) {
        return error_set(err, STATUS_UNSUPPORTED,
                         "more than %d atoms in one domain are not supported; use more ranks",
                         MOST_ATOMS_PER_DOMAIN);
    }
    if (!has_room(&p->sys->box, plan)) {
        return error_set(err, STATUS_UNSUPPORTED,
                         "Sundog does not support a box thinner than its pair lists (%.2f nm) plus "
                         "twice its longest constraint (%.2f nm)",
                         plan->outer_radius, plan->group_radius);
    }
    return grid_zones_of(cells, &p->sys->box, plan_anchor_reach(plan)).count <= MAX_ZONES ||
           error_set(err, STATUS_BAD_INPUT,
                     "with %d x %d x %d domains and interactions that reach %.2f nm, each would "
                     "need atoms of over %d others; use a smaller -dd, -nstlist or rlist",
                     cells[0], cells[1], cells[2], plan_anchor_reach(plan), MAX_ZONES - 1);
}

/* Each evaluation has a search of its own, so the lists need no buffer. */
static bool make_for_evaluations(const planner *p, int ranks, run_plan *plan, error *err)
{
    plan->temperature = INFINITY;
    plan->search_interval = plan->prune_interval = 1;
    plan->outer_radius = plan->inner_radius = settings_cutoff(&p->sys->settings);
    plan->reach = fmax(plan->outer_radius, p->term_reach);
    plan->stray = plan->group_radius + least_stray;
    plan->balance = BALANCE_NO;
    choose_cells(p, ranks, &p->sys->box, plan);
    return check_domains(p, ranks, plan, err);
}

static bool make_with(planner *p, int ranks, run_plan *plan, error *err)
{
    const run_settings *s = &p->sys->settings;
    const int asked = p->options->search_interval;
    if (settings_minimise(s) || p->options->rerun) {
        return make_for_evaluations(p, ranks, plan, err);
    }
    if (asked && !(s->drift_tolerance > 0)) {
        return error_set(err, STATUS_BAD_INPUT,
                         "-nstlist cannot be changed for an input with a fixed rlist "
                         "(verlet-buffer-tolerance = -1)");
    }
    plan->temperature =
        s->drift_tolerance > 0 && s->every.search > 1 ? p->buffer.temperature : INFINITY;
    if (lists_are_given(s)) {
        use_given_lists(p, plan);
    } else {
        for (int i = 0; i < LENGTH(prune_intervals); i++) {
            p->inner_radii[i] =
                buffer_list_radius(&p->buffer, LIST_CLUSTER_BY_ATOM, prune_intervals[i]);
        }
        use_search_interval(p, asked ? asked : SHORTEST_USEFUL_LIFE, plan);
    }
    const periodic_box likely = shrunken_box(p, least_shrinkage);
    const int depth = choose_cells(p, ranks, &likely, plan);
    if (!lists_are_given(s) && !asked) {
        choose_search_interval(p, depth, plan);
    }
    /* The floor is for a system that starts cold and warms up. */
    plan->stray =
        plan->group_radius +
        fmax(buffer_farthest_flight(&p->buffer, plan->search_interval * s->dt), least_stray);
    return check_domains(p, ranks, plan, err);
}

bool plan_make(const md_system *sys, const start_summary *start, const run_options *options,
               int ranks, bool on_gpu, run_plan *plan, error *err)
{
    arena pool = {0};
    planner p = {
        .sys = sys,
        .options = options,
        .buffer = buffer_model_of(
            sys, fmax(start->temperature, settings_hottest_reference(&sys->settings)),
            start->density, &pool),
        .term_reach = 1.25 * start->term_span + 0.1,
        .on_gpu = on_gpu,
    };
    *plan = (run_plan){
        .domains = ranks,
        .balance = options->reproducible ? BALANCE_NO : options->balance,
        /* With room for the error of LINCS, and for rounding. */
        .group_radius = 1.1 * start->group_radius + 0.002,
        .cluster_edge = cbrt(CLUSTER_SIZE / start->density),
    };
    const bool ok = make_with(&p, ranks, plan, err) && choose_fft_ranks(&p, plan, err);
    plan->balance = plan->domains > 1 ? plan->balance : BALANCE_NO;
    arena_free(&pool);
    return ok;
}
