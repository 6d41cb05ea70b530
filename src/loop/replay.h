/* Resuming to the bit between two pair searches. The order of the sums depends on the last search,
 * so the run is started from the state of that search, and repeats the steps since. */
#ifndef SUNDOG_LOOP_REPLAY_H
#define SUNDOG_LOOP_REPLAY_H

#include "loop/replan.h"
#include "loop/stepper.h"

/* Collective, on an engine that was created with the state of step steps.first_search. Returns
 * whether the steps led to exactly `goal`. If not, as on another layout or with another input, the
 * engine is of no further use. */
bool replay_reaches(stepper *s, replanner *r, schedule steps, const md_state *goal);

#endif
