/* Short-range non-bonded forces. */
#ifndef SUNDOG_FORCES_PAIR_PAIR_H
#define SUNDOG_FORCES_PAIR_PAIR_H

#include "core/engine.h"
#include "forces/pair/cpu.h"

/* Starts as {0}. */
typedef struct {
    cpu_pairs cpu;
} pair_forces;

/* Whenever the engine's arrays have changed. */
void pairs_prepare(pair_forces *pairs, const engine *e);
void pairs_destroy(pair_forces *pairs);

/* These prune first if the step says so, and scatter to the forces. */
void pairs_at_home(const pair_forces *pairs, engine *e, stream_id on, step_kind kind);
void pairs_with_ghosts(const pair_forces *pairs, engine *e, stream_id on, step_kind kind);

/* After those, in a step that keeps a record: sums the energies between energy groups. */
void pairs_sum_group_energies(engine *e, step_kind kind);

#endif
