#include "plan/planner.h"

#include "domain/brick.h"
#include "domain/columns.h"
#include "domain/grid.h"
#include "plan/list_plan.h"

#include <string.h>

static const int search_intervals[] = {1, 2, 5, 10, 20, 25, 40, 50, 100, 200};

/* The zones are as deep as a list with the first life needs, and longer lives must fit in. A search
 * costs a GPU so much that the second is worth one more cell. */
enum { SHORTEST_USEFUL_LIFE = 10, USEFUL_LIFE_ON_GPU = 100, MOST_ATOMS_PER_DOMAIN = 25000000 };
/* Larger runs fill a GPU side by side, and lose more by copying their grids than they gain. */
enum { MOST_ATOMS_IN_BATCHED_RUN = 16000 };
enum { LEAST_ATOMS_TO_TRIM = 2000000 }; /* for each rank */
enum { GPU_POINTS_PER_FFT_RANK = 1 << 20, MOST_SUMMED_PRODUCTS = 3 * 32 * 32 * 32 * 32 };

static const double least_shrinkage = 0.05;
static const double least_stray = 0.4; /* nm */

/* A new grid of domains must be cheaper by this factor. */
static const double worthwhile_gain = 1.1;
/* A life that the user has chosen gives way once fast atoms have made it this much dearer. */
static const double dearest_choice = 3;

typedef struct {
    const md_system *sys;
    const run_options *options;
    list_planner lists;
    int cells[3]; /* zeros: choose */
} planner;

/* Under a barostat the box needs room to shrink. */
static periodic_box shrunken_box(const planner *p, const run_plan *plan, double shrinkage)
{
    return box_scaled(&plan->conditions.box,
                      settings_have_barostat(&p->sys->settings) ? 1 - shrinkage : 1);
}

/* Returns how deep the zones are in this box. */
static int choose_cells(const planner *p, int ranks, const periodic_box *box, run_plan *plan)
{
    memcpy(plan->cells, p->cells, sizeof plan->cells);
    if (p->cells[0] == 0) {
        grid_choose_cells(box, ranks, plan_anchor_cutoff(plan), plan->cells);
    }
    plan->domains = plan->cells[0] * plan->cells[1] * plan->cells[2];
    return grid_zones_of(plan->cells, box, plan_anchor_cutoff(plan)).depth;
}

/* The cheapest lists that live for at most so many steps. It keeps the plan's number of domains, on
 * whichever grid suits them. A longer life is only a gain in speed, so it must leave the box more
 * room to shrink. */
static run_plan cheapest_plan(const planner *p, int ranks, int longest, run_plan plan)
{
    const periodic_box likely = shrunken_box(p, &plan, least_shrinkage);
    const periodic_box smallest = shrunken_box(p, &plan, 0.12);
    list_plan_for(&p->lists, int_min(SHORTEST_USEFUL_LIFE, longest), &plan);
    if (!plan_fits_box(&plan, &plan.conditions.box)) {
        list_plan_for(&p->lists, 1, &plan);
    }
    const int depth = choose_cells(p, ranks, &likely, &plan);
    for (int i = 0; i < LENGTH(search_intervals) && search_intervals[i] <= longest; i++) {
        run_plan trial = plan;
        list_plan_for(&p->lists, search_intervals[i], &trial);
        if (plan_fits_box(&trial,
                          search_intervals[i] > SHORTEST_USEFUL_LIFE ? &smallest : &likely) &&
            choose_cells(p, plan.domains, &likely, &trial) <=
                depth + (plan.on_gpu && search_intervals[i] <= USEFUL_LIFE_ON_GPU) &&
            trial.domains == plan.domains && plan_suits_grid(&trial, trial.cells) &&
            list_plan_cost(&p->lists, &trial) < list_plan_cost(&p->lists, &plan)) {
            plan = trial;
        }
    }
    return plan;
}

/* The life that -nstlist or the input asks for is kept for as long as it can be. */
static void keep_chosen_life(const planner *p, int ranks, int life, run_plan *plan)
{
    const run_plan start = *plan;
    const periodic_box likely = shrunken_box(p, plan, least_shrinkage);
    list_plan_for(&p->lists, life, plan);
    choose_cells(p, ranks, &likely, plan);
    const bool fits = plan_fits_box(plan, &plan->conditions.box);
    if (!fits || conditions_allow_for_motion(&plan->conditions)) {
        const run_plan shorter = cheapest_plan(p, ranks, life, start);
        if (!fits || list_plan_cost(&p->lists, plan) >
                         dearest_choice * list_plan_cost(&p->lists, &shorter)) {
            *plan = shorter;
        }
    }
}

static void plan_dynamics(const planner *p, int ranks, run_plan *plan)
{
    const run_settings *s = &p->sys->settings;
    const int asked = p->options->search_interval;
    if (asked || p->lists.are_given) {
        keep_chosen_life(p, ranks, asked ? asked : s->every.search, plan);
    } else {
        *plan = cheapest_plan(p, ranks, INT32_MAX, *plan);
    }
    const int life = plan->search_interval;
    const double flight = fmax(buffer_farthest_flight(&p->lists.buffer, life * s->dt),
                               1.5 * plan->conditions.speed[LIST_OUTER] * life);
    /* The floor is for a system that starts cold and warms up. */
    plan->stray = plan->group_radius + fmax(flight, least_stray);
}

/* Each evaluation has a search of its own, so the lists need no buffer. */
static void plan_evaluations(const planner *p, int ranks, run_plan *plan)
{
    plan->search_interval = plan->prune_interval = 1;
    plan->outer_radius = plan->inner_radius = settings_cutoff(&p->sys->settings);
    plan->comm_cutoff = fmax(plan->outer_radius, plan->term_cutoff);
    plan->stray = plan->group_radius + least_stray;
    choose_cells(p, ranks, &plan->conditions.box, plan);
}

static void plan_lists_and_cells(const planner *p, int ranks, run_plan *plan)
{
    plan->domains = ranks;
    plan->cluster_edge = cbrt(CLUSTER_SIZE / plan->conditions.density);
    (plan->is_dynamics ? plan_dynamics : plan_evaluations)(p, ranks, plan);
}

static int most_slabs(const run_plan *plan, const int grid[3])
{
    return int_min(plan->domains, int_min(grid[0], grid[1]));
}

int plan_most_fft_ranks(const run_plan *plan, const run_settings *settings)
{
    return most_slabs(plan, settings->grid);
}

bool plan_may_replicate_mesh(const run_settings *s)
{
    return int_max(s->grid[0], int_max(s->grid[1], s->grid[2])) <= DFT_MOST_POINTS;
}

/* Plain sums take a GPU less time than an FFT's many kernels, up to this much arithmetic. */
static bool suits_each_rank(const run_settings *s, const run_plan *plan)
{
    const double points = (double)s->grid[0] * s->grid[1] * s->grid[2];
    return plan->on_gpu && plan_may_replicate_mesh(s) &&
           points * (s->grid[0] + s->grid[1] + s->grid[2]) <= MOST_SUMMED_PRODUCTS;
}

void plan_allow_for_grid(run_plan *plan, const run_settings *settings)
{
    if (!plan_may_replicate_mesh(settings)) {
        plan->fft_ranks = int_max(plan->fft_ranks, 1);
    }
}

/* A transposition costs two exchanges. On a GPU that is as long as the whole transform of a small
 * grid; on a CPU it pays unless the slabs get very thin. */
void plan_choose_fft_ranks(run_plan *plan, const run_settings *s, const run_options *options)
{
    const int asked = options->fft_ranks;
    if (asked == FFT_ON_EACH_RANK || (asked == 0 && suits_each_rank(s, plan))) {
        plan->fft_ranks = 0;
        plan_allow_for_grid(plan, s);
        return;
    }
    const int most = plan_most_fft_ranks(plan, s);
    const double points = (double)s->grid[0] * s->grid[1] * s->grid[2];
    const double useful = plan->on_gpu ? points / GPU_POINTS_PER_FFT_RANK : s->grid[0] / 4.0;
    plan->fft_ranks = (int)fmax(fmin(asked ? asked : useful, most), 1);
}

static bool check_fft_ranks(const run_settings *s, int asked, const run_plan *plan, error *err)
{
    if (asked == FFT_ON_EACH_RANK) {
        return plan_may_replicate_mesh(s) ||
               error_set(err, STATUS_BAD_INPUT,
                         "-fft-ranks each takes at most %d points along an edge, and the grid is "
                         "%d x %d x %d",
                         DFT_MOST_POINTS, s->grid[0], s->grid[1], s->grid[2]);
    }
    /* The option was chosen for the input's grid, which has more planes than the prolate one. */
    const int *grid = settings_use_prolate(s) ? s->prolate.finest : s->grid;
    const int limit = most_slabs(plan, grid);
    return asked <= limit ||
           error_set(err, STATUS_BAD_INPUT,
                     "-fft-ranks can be at most %d, for %d domain(s) and a grid of %d x %d x %d",
                     limit, plan->domains, grid[0], grid[1], grid[2]);
}

bool plan_suits_grid(const run_plan *plan, const int cells[3])
{
    return grid_zones_of(cells, &plan->conditions.box, plan_anchor_cutoff(plan)).count <= MAX_ZONES;
}

static bool has_few_zones(const run_plan *plan)
{
    return plan_suits_grid(plan, plan->cells);
}

static bool check_domains(const planner *p, const run_plan *plan, error *err)
{
    const int *cells = plan->cells;
    if (p->sys->top.atom_count / plan->domains > MOST_ATOMS_PER_DOMAIN) {
        return error_set(err, STATUS_UNSUPPORTED,
                         "more than %d atoms in one domain are not supported; use more ranks",
                         MOST_ATOMS_PER_DOMAIN);
    }
    if (!plan_fits_box(plan, &plan->conditions.box)) {
        return error_set(err, STATUS_UNSUPPORTED,
                         "Sundog does not support a box thinner than the cut-off (%.2f nm) plus "
                         "twice its longest constraint (%.2f nm)",
                         plan->outer_radius, plan->group_radius);
    }
    return has_few_zones(plan) ||
           error_set(err, STATUS_BAD_INPUT,
                     "with %d x %d x %d domains and interactions that reach %.2f nm, each would "
                     "need atoms of over %d others; use fewer ranks, or another -dd",
                     cells[0], cells[1], cells[2], plan_anchor_cutoff(plan), MAX_ZONES - 1);
}

static bool check_options(const run_settings *s, const run_options *options, int ranks,
                          const run_plan *plan, error *err)
{
    const int *cells = options->cells;
    if (cells[0] > 0 && (int64_t)cells[0] * cells[1] * cells[2] != ranks) {
        return error_set(err, STATUS_BAD_INPUT,
                         "-dd %d %d %d makes %.0f domains, but there are %d ranks", cells[0],
                         cells[1], cells[2], (double)cells[0] * cells[1] * cells[2], ranks);
    }
    return !plan->is_dynamics || !options->search_interval || s->drift_tolerance > 0 ||
           error_set(err, STATUS_BAD_INPUT,
                     "-nstlist cannot be changed for an input with a fixed rlist "
                     "(verlet-buffer-tolerance = -1)");
}

static planner planner_of(const md_system *sys, const run_options *options, const run_plan *plan,
                          arena *pool)
{
    return (planner){sys, options,
                     .lists =
                         plan->is_dynamics ? list_planner_of(sys, plan, pool) : (list_planner){0}};
}

/* With -reprod a run must have the lists and the kernels that it would have alone. */
bool plan_suits_batch(const md_system *sys, const run_options *options, int ranks)
{
    return options->directory_count > 1 && !options->reproducible &&
           options_run_dynamics(options, &sys->settings) && ranks == 1 && !options->plumed &&
           !options->testing.no_graphs && sys->top.atom_count <= MOST_ATOMS_IN_BATCHED_RUN;
}

/* Trimming saves a third of the memory, but needs a wider list, and so more ghosts, and one more
 * stage in a search. Given lists keep their whole clusters. */
static bool trims_lists(const planner *p, int ranks, const run_plan *plan)
{
    const bool is_large = plan->on_gpu && p->sys->top.atom_count / ranks >= LEAST_ATOMS_TO_TRIM;
    return plan->is_dynamics && !p->lists.are_given &&
           (is_large || p->options->testing.trims_lists);
}

bool plan_make(const md_system *sys, const start_summary *start, const run_options *options,
               int ranks, int ranks_per_gpu, run_plan *plan, error *err)
{
    const bool on_gpu = ranks_per_gpu > 0;
    const run_settings *s = &sys->settings;
    *plan = (run_plan){
        .conditions = {.temperature = fmax(start->temperature, settings_hottest_reference(s)),
                       .density = start->density,
                       .box = sys->box},
        .on_gpu = on_gpu,
        .is_dynamics = options_run_dynamics(options, s),
        .term_cutoff = 1.25 * start->term_span + 0.1,
        /* With room for the error of LINCS, and for rounding. */
        .group_radius = 1.1 * start->group_radius + 0.002,
        .core_radius = start->core_radius,
    };
    plan->is_batched = on_gpu && options->batches && plan_suits_batch(sys, options, ranks);
    plan->gpu_sharers = !on_gpu || options->reproducible ? 1
                        : options->batches ? int_clamp(options->directory_count, 1, 32)
                                           : ranks_per_gpu;
    if (!check_options(s, options, ranks, plan, err)) {
        return false;
    }
    arena pool = {0};
    planner p = planner_of(sys, options, plan, &pool);
    memcpy(p.cells, options->cells, sizeof p.cells);
    plan->trims_lists = trims_lists(&p, ranks, plan);
    plan_lists_and_cells(&p, ranks, plan);
    const bool may_balance = plan->is_dynamics && plan->domains > 1 && !options->reproducible;
    plan->balance = may_balance ? options->balance : BALANCE_NO;
    bool ok = check_domains(&p, plan, err);
    if (ok && settings_use_pme(s)) {
        plan_choose_fft_ranks(plan, s, options);
        ok = check_fft_ranks(s, options->fft_ranks, plan, err);
    }
    arena_free(&pool);
    return ok;
}

static double cost_of_grid(const run_plan *plan, const run_plan *lists)
{
    return grid_cost(plan->cells, &plan->conditions.box, plan_anchor_cutoff(lists));
}

bool plan_revise(const md_system *sys, const run_options *options, run_plan *plan, error *err)
{
    arena pool = {0};
    planner p = planner_of(sys, options, plan, &pool);
    const int domains = plan->domains;
    run_plan other = *plan;
    memcpy(p.cells, plan->cells, sizeof p.cells);
    plan_lists_and_cells(&p, domains, plan);
    const bool may_choose = options->cells[0] == 0 && !options->reproducible && domains > 1;
    if (may_choose || !has_few_zones(plan)) {
        memset(p.cells, 0, sizeof p.cells);
        plan_lists_and_cells(&p, domains, &other);
        const double least_gain = worthwhile_gain * fmax(plan->grid_handicap, 1);
        const bool is_better =
            cost_of_grid(plan, &other) > least_gain * cost_of_grid(&other, &other);
        if (other.domains == domains ? is_better || !has_few_zones(plan)
                                     : !has_few_zones(plan) && !options->is_stepped) {
            *plan = other;
            plan->grid_handicap = 0;
            plan->fft_ranks = int_min(plan->fft_ranks, plan->domains);
        }
    }
    const bool ok = check_domains(&p, plan, err);
    arena_free(&pool);
    return ok;
}

void plan_adopt(run_plan *plan, const int cells[3], int fft_ranks)
{
    memcpy(plan->cells, cells, sizeof plan->cells);
    plan->fft_ranks = fft_ranks;
    run_plan cheapest = *plan;
    grid_choose_cells(&plan->conditions.box, plan->domains, plan_anchor_cutoff(plan),
                      cheapest.cells);
    plan->grid_handicap = cost_of_grid(plan, plan) / cost_of_grid(&cheapest, plan);
}
