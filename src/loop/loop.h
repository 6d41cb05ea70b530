/* A run on its way from step to step. The host enqueues steps, and looks at the device only to
 * search, or when output is about to be overwritten. These calls are collective. A rank that a new
 * grid of domains drops gets false, with no error. */
#ifndef SUNDOG_LOOP_LOOP_H
#define SUNDOG_LOOP_LOOP_H

#include "loop/state.h"

/* For an engine whose atoms are those before `step`. */
void loop_start(loop *l, int64_t step);

/* Enqueues the steps of dynamics before `until`, or up to the last. A run that is stopped ends at a
 * search, with a checkpoint. */
bool loop_enqueue(loop *l, int64_t until);

/* Waits for those steps, repeats any that the pair lists were too short for, and passes on their
 * output. The rest of these calls start with this. */
bool loop_wait(loop *l);

bool loop_checkpoint(loop *l);

/* After the engine has been loaded with another state of the same step. */
void loop_expect_search(loop *l);

/* Finds the forces and energies where the atoms are, and leaves a snapshot. */
bool loop_evaluate(loop *l, arena *pool, energy_record *found);

/* The same as a step of a minimisation or a rerun. The result's `stopped` says whether to end. */
bool loop_evaluate_step(loop *l, int64_t step, arena *pool, energy_record *found);

#endif
