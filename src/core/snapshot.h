/* The atoms of all domains at one moment, on their way to a file. */
#ifndef SUNDOG_CORE_SNAPSHOT_H
#define SUNDOG_CORE_SNAPSHOT_H

#include "core/engine.h"

/* Starts as {0}, and can be fetched into again. Release `atoms` with memory_free. */
typedef struct {
    snapshot_atom *atoms; /* in any order, with padding; rank 0 has those of every rank */
    size_t count;
} snapshot;

/* Makes room ahead of a fetch. Fresh memory takes longer to touch than to fill. */
void snapshot_reserve(snapshot *taken, const engine *e);

/* Collective. Fetches what a step with STEP_SNAPSHOT has left, with forces only if the engine gives
 * them. Fails if any rank has failed. */
bool snapshot_fetch(snapshot *taken, engine *e, error *err);

/* Collective. The same for the atoms that search_pack has kept, whose forces are zero. */
bool snapshot_fetch_kept(snapshot *taken, engine *e, error *err);

/* Puts the atoms in the topology's order; `f` may be NULL. Fails unless each came exactly once,
 * with finite values. `step` is for the message. */
bool snapshot_order(const snapshot *taken, int atom_count, int64_t step, vec3 *x, vec3 *v, vec3 *f,
                    error *err);

/* Collective. The same from the records of the search, without forces. A failure is left for
 * engine_check to find. */
void snapshot_fetch_records(snapshot *taken, engine *e);

#endif
