/* The search and the step, written once for both back ends. These calls are collective, and on a
 * GPU they only enqueue. */
#ifndef SUNDOG_RUN_STEP_H
#define SUNDOG_RUN_STEP_H

#include "run/engine.h"

enum { MOST_PLAIN_STEPS = 63 };

/* One step of this kind, then `plain` ordinary ones. The first step after a search must prune. */
void engine_steps(engine *e, step_kind kind, int plain);

/* Afterwards the state's `search` says whether it fitted. refit_after_search must follow. */
void engine_search(engine *e);

/* Fills `kept` as a search would, and changes nothing else that a step reads. */
void engine_keep_atoms(engine *e);

/* Brings the state's `motion` up to date, between two searches. A search does that itself. */
void engine_measure_motion(engine *e);

/* In dynamics, after steps and at most one search that has not yet been refitted: returns to the
 * state that the search before them left, with the atoms in their records. A search must follow. */
void engine_roll_back(engine *e);

#endif
