/* Gives a domain its share of the system and the room for it, and does so again when that changes.
 */
#ifndef SUNDOG_CORE_PARTITION_H
#define SUNDOG_CORE_PARTITION_H

#include "core/engine.h"
#include "core/tables.h"

typedef struct {
    const md_system *sys; /* its box is the one that the plan was made for */
    const host_tables *tables;
    const md_state *state; /* with its groups whole */
    const run_plan *plan;  /* it must outlast the engine */
    const run_options *options;
} engine_input;

/* Sets the constants and allocates the state, so that modules can be created. engine_destroy must
 * follow; the back end stays the caller's. */
void engine_open(engine *e, backend *device, rank_set *ranks, const engine_input *in);
/* Collective, once they have been. Loads this rank's atoms, ready for the first search. */
bool engine_populate(engine *e, const engine_input *in, error *err);
/* Collective, unless this rank `is_stranded`, which leaks its exchanges. */
void engine_destroy(engine *e, bool is_stranded);

/* Collective. After a search has overflowed: makes room for what it needed, which must be the same
 * on all ranks, and leaves the atoms ready for another. */
bool engine_grow(engine *e, const int64_t needed[CAPACITY_KINDS], error *err);

/* Collective. The same for the new mesh of settings that began with the prolate split. */
bool engine_resize_mesh(engine *e, const run_settings *settings, error *err);

/* Collective. Replaces the state with one of this time, whose groups are whole. A search must
 * follow. */
bool engine_load(engine *e, const md_system *sys, const host_tables *tables, const md_state *state,
                 double time, error *err);

/* These three are collective, and take the atoms from their records, as a search or
 * search_roll_back leaves them. A search must follow. */

/* After the plan's grid or its FFT ranks have changed, or for another route. The domains stay as
 * many. */
bool engine_decompose(engine *e, halo_route route, error *err);
/* After the plan has been revised. */
bool engine_follow_plan(engine *e, error *err);
/* The same, but it cuts the box into equal cells even if the grid is the same. A rank that the
 * grid has no cell for must then only destroy its engine. */
bool engine_regrid(engine *e, error *err);

#endif
