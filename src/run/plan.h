/* The choices that affect speed but not physics: the domains, and the pair lists' radii and
 * lifetimes. They depend only on their arguments, so every rank makes the same. */
#ifndef SUNDOG_RUN_PLAN_H
#define SUNDOG_RUN_PLAN_H

#include "run/options.h"
#include "run/start.h"

typedef struct {
    int cells[3];
    int domains;
    int fft_ranks; /* 0 without PME */
    balance_choice balance;
    int search_interval, prune_interval; /* steps */
    double outer_radius, inner_radius;   /* nm, like the rest */
    double reach;                        /* of pairs and listed terms */
    double group_radius;
    double stray; /* how far an atom can be from its cell */
    double cluster_edge;
    double temperature; /* K, that the buffers were estimated for; infinite if they were not */
} run_plan;

/* How far apart the anchors of groups that interact can be. */
static inline double plan_anchor_reach(const run_plan *plan)
{
    return plan->reach + 2 * plan->group_radius;
}

/* The pair lists know only an atom's nearest few images. */
static inline bool box_holds_lists(const periodic_box *box, double radius, double group_radius)
{
    return box_least_diagonal(box) > radius + 2 * group_radius;
}

bool plan_make(const md_system *sys, const start_summary *start, const run_options *options,
               int ranks, bool on_gpu, run_plan *plan, error *err);

#endif
