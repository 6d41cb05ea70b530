/* A run's pair searches, and the stops and checkpoints that go with them. The calls that take a
 * search or a checkpoint are collective. */
#ifndef SUNDOG_LOOP_SEARCHES_H
#define SUNDOG_LOOP_SEARCHES_H

#include "loop/state.h"

/* It writes no .gro, which scripts take to mean that a run is complete. */
void loop_stop_early(loop *l, int64_t last, stop_cause cause);

/* The first step's state is on disk already, and the outputs may be ahead of a repeated step. */
bool loop_may_checkpoint(const loop *l);

/* A run that PLUMED has stopped ends at a step of its own. */
bool loop_keeps_in_step(const loop *l);

bool loop_write_checkpoint(loop *l, bool at_search);

/* For a search that was made for an evaluation, or from a state that the caller has set. */
bool loop_checkpoint_after_search(loop *l);

bool loop_checkpoint_between_searches(loop *l);

/* Leaves `has_gone_back` set if the steps before it must be repeated. */
bool loop_search(loop *l);

#endif
