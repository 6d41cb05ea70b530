/* Makes and revises plans. They depend only on the arguments, so every rank makes the same. */
#ifndef SUNDOG_PLAN_PLANNER_H
#define SUNDOG_PLAN_PLANNER_H

#include "plan/plan.h"

bool plan_make(const md_system *sys, const start_summary *start, const run_options *options,
               int ranks, bool on_gpu, run_plan *plan, error *err);

/* Makes the plan again, for the conditions that it now has. It keeps its grid of domains unless
 * that no longer fits the box, or another is much better and the options leave the choice open. */
bool plan_revise(const md_system *sys, const run_options *options, run_plan *plan, error *err);

#endif
