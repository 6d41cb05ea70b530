/* The radii of the two pair lists, and how often the inner one is pruned, for a given life of the
 * outer one. */
#ifndef SUNDOG_PLAN_LIST_PLAN_H
#define SUNDOG_PLAN_LIST_PLAN_H

#include "physics/list_buffer.h"
#include "plan/plan.h"

enum { PRUNE_CHOICES = 7 };

typedef struct {
    const run_settings *settings;
    buffer_model buffer;
    bool are_given; /* the input's nstlist and rlist are the starting point */
    double inner_radii[PRUNE_CHOICES];
} list_planner;

/* For the plan's conditions. */
list_planner list_planner_of(const md_system *sys, const run_plan *plan, arena *pool);

/* Sets the plan's intervals, radii and reach. */
void list_plan_for(const list_planner *lists, int search_interval, run_plan *plan);

/* The time of a step's pair work, in no particular unit. */
double list_plan_cost(const list_planner *lists, const run_plan *plan);

/* The most times that the barostat acts within so many steps. */
int list_plan_scalings(const run_settings *settings, int64_t steps);

#endif
