/* Makes and revises plans. They depend only on the arguments, so every rank makes the same. */
#ifndef SUNDOG_PLAN_PLANNER_H
#define SUNDOG_PLAN_PLANNER_H

#include "plan/plan.h"

/* `ranks_per_gpu` is 0 on the CPU. */
bool plan_make(const md_system *sys, const start_summary *start, const run_options *options,
               int ranks, int ranks_per_gpu, run_plan *plan, error *err);

/* Whether a run joins a batch when others of its set share its GPU. That is the same in every part
 * of the run. */
bool plan_suits_batch(const md_system *sys, const run_options *options, int ranks);

/* Makes the plan again, for the conditions that it now has. It keeps its grid of domains unless
 * that no longer fits the box, or another is much better and the options leave the choice open. */
bool plan_revise(const md_system *sys, const run_options *options, run_plan *plan, error *err);

/* Takes a grid of as many domains, and FFT ranks, that timing has chosen. plan_revise then keeps
 * that grid until it is much worse, against the others, than it is estimated to be now. */
void plan_adopt(run_plan *plan, const int cells[3], int fft_ranks);

/* Whether the zones of that grid would be few enough. */
bool plan_suits_grid(const run_plan *plan, const int cells[3]);

int plan_most_fft_ranks(const run_plan *plan, const run_settings *settings);

/* Whether the grid is small enough for each rank to solve it by itself. */
bool plan_may_replicate_mesh(const run_settings *s);

/* For settings with PME. It comes as near to -fft-ranks as their grid allows. */
void plan_choose_fft_ranks(run_plan *plan, const run_settings *s, const run_options *options);
/* For a grid that has grown. It keeps the FFT ranks unless it has become too large to have none. */
void plan_allow_for_grid(run_plan *plan, const run_settings *settings);

#endif
