/* Resuming to the bit between two pair searches. The order of the sums depends on the last search,
 * so the run is started from the state of that search, and repeats the steps since. */
#ifndef SUNDOG_RUN_REPLAY_H
#define SUNDOG_RUN_REPLAY_H

#include "run/replan.h"
#include "run/schedule.h"

/* Collective, on an engine that was created with the state of step plan.first_search. Returns
 * whether the steps led to exactly `goal`. If not, as on another layout or with another input, the
 * engine is of no further use. */
bool replay_reaches(replanner *r, schedule plan, const md_state *goal);

#endif
