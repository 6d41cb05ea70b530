/* The choices that affect speed but not physics: the domains, and the pair lists' radii and
 * lifetimes. */
#ifndef SUNDOG_PLAN_PLAN_H
#define SUNDOG_PLAN_PLAN_H

#include "model/state.h"
#include "options/options.h"

/* Of the state that a run starts from. */
typedef struct {
    double half_kinetic[MAX_THERMOSTAT_GROUPS];
    double temperature;  /* K */
    double density;      /* atoms/nm^3, as the average atom sees it */
    double group_radius; /* nm: the farthest that an atom is, or will be held, from its anchor */
    double core_radius;  /* nm: the largest of any atom */
    double term_span;    /* nm: the farthest that two atoms of a listed term are apart */
} start_summary;

typedef struct {
    plan_conditions conditions;
    bool on_gpu;
    bool is_batched; /* it shares its launches with alike runs of the process */
    int gpu_sharers; /* roughly how many runs or ranks hide each other's latencies; 1 if it is alone
                      */
    bool is_dynamics; /* a minimisation or a rerun searches for each evaluation */
    int cells[3];
    int domains;
    double grid_handicap; /* if timing has chosen the grid: its estimated cost over the least */
    int fft_ranks;        /* 0 without PME, or if each rank solves the whole grid */
    balance_choice balance;
    int search_interval, prune_interval; /* steps */
    double outer_radius, inner_radius;   /* nm, like the rest */
    bool trims_lists;                    /* as core/pair_list.h says; it holds for the whole run */
    double term_cutoff;                  /* of listed terms */
    double comm_cutoff;                  /* of those and of pairs */
    double group_radius;
    double core_radius; /* the largest of any atom */
    double stray;       /* how far an atom can be from its cell */
    double cluster_edge;
} run_plan;

/* In steps. */
static inline int plan_life(const run_plan *plan, int level)
{
    return level == LIST_INNER ? plan->prune_interval : plan->search_interval;
}

static inline double plan_radius(const run_plan *plan, int level)
{
    return level == LIST_INNER ? plan->inner_radius : plan->outer_radius;
}

static inline bool plan_lists_are_same(const run_plan *a, const run_plan *b)
{
    return a->search_interval == b->search_interval && a->prune_interval == b->prune_interval &&
           a->outer_radius == b->outer_radius && a->inner_radius == b->inner_radius;
}

/* How far apart the anchors of groups that interact can be. */
static inline double plan_anchor_cutoff(const run_plan *plan)
{
    return plan->comm_cutoff + 2 * plan->group_radius;
}

/* The pair lists know only an atom's nearest few images. */
static inline bool plan_fits_box(const run_plan *plan, const periodic_box *box)
{
    return box_least_diagonal(box) > plan->outer_radius + 2 * plan->group_radius;
}

#endif
