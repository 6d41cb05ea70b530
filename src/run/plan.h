/* The choices that affect speed but not physics: the domains, and the pair lists' radii and
 * lifetimes. They depend only on their arguments, so every rank makes the same. */
#ifndef SUNDOG_RUN_PLAN_H
#define SUNDOG_RUN_PLAN_H

#include "run/options.h"
#include "run/start.h"

typedef struct {
    plan_conditions conditions;
    bool on_gpu;
    bool is_dynamics; /* a minimisation or a rerun searches for each evaluation */
    int cells[3];
    int domains;
    int fft_ranks; /* 0 without PME */
    balance_choice balance;
    int search_interval, prune_interval; /* steps */
    double outer_radius, inner_radius;   /* nm, like the rest */
    double term_reach;                   /* of listed terms */
    double reach;                        /* of those and of pairs */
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

/* How far apart the anchors of groups that interact can be. */
static inline double plan_anchor_reach(const run_plan *plan)
{
    return plan->reach + 2 * plan->group_radius;
}

/* The pair lists know only an atom's nearest few images. */
static inline bool plan_fits_box(const run_plan *plan, const periodic_box *box)
{
    return box_least_diagonal(box) > plan->outer_radius + 2 * plan->group_radius;
}

bool plan_make(const md_system *sys, const start_summary *start, const run_options *options,
               int ranks, bool on_gpu, run_plan *plan, error *err);

/* Makes the plan again, for the conditions that it now has. It keeps its grid of domains unless
 * that no longer fits the box, or another is much better and the options leave the choice open. */
bool plan_revise(const md_system *sys, const run_options *options, run_plan *plan, error *err);

#endif
