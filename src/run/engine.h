/* One domain on its back end: the memory, and the exchanges with the other domains. */
#ifndef SUNDOG_RUN_ENGINE_H
#define SUNDOG_RUN_ENGINE_H

#include "base/error.h"
#include "model/state.h"
#include "run/meter.h"
#include "run/plan.h"

/* Blocks of the back end's memory that are released together. */
typedef struct {
    int count;
    void *blocks[48];
} block_list;

/* All NULL with one domain. */
typedef struct {
    halo_context *context;
    error failure;
    halo_options options;
    halo_route route;
    /* These last for as long as the ranks stay the same. */
    halo_allreduce *totals, *loads;
    /* These are made again when a capacity grows. */
    halo_plan *ghost_plan, *migration_plan, *brick_plan, *lines_plan, *planes_plan;
    halo_field *xq, *f, *tags, *records, *work, *charges, *potential, *modes;
    halo_exchange *fill_xq, *reduce_f, *fill_atoms, *fill_records, *fill_work;
    halo_exchange *reduce_charges, *fill_potential, *fill_lines, *fill_planes;
} exchanges;

typedef struct {
    backend *device;
    rank_set *ranks; /* a new grid may drop some, whose count then becomes 0 */
    local_system s;
    exchanges halo;
    block_list lasting, sized;
    bool replays;       /* false if the host takes part in exchanges, or graphs are switched off */
    bool atoms_placed;  /* false while the atoms are only in their records */
    bool has_sent;      /* while steps are enqueued: the last update has begun the next fill */
    bool has_stepped;   /* since the last search */
    run_state searched; /* as the last search that fitted left it */
    /* In the whole system. */
    int atom_count;
    int64_t group_count, term_count;
    int growths;
    meter meter;

    const run_plan *plan;
    float *planes;      /* the host's copy, as engine_read_planes left it */
    float brick_slack;  /* nm beyond the plan's margin */
    float reach;        /* as in the state */
    bool forgets_reach; /* each search starts from the plan's, and so depends on the state alone */
    int64_t balancings;
    bool planes_rest;
    int64_t spare_searches; /* in a row, that did not need all zones */
    int zone_drops;
} engine;

typedef struct {
    const md_system *sys; /* its box is the one that the plan was made for */
    const host_tables *tables;
    const md_state *state;  /* with its groups whole */
    const run_plan *plan;   /* it must outlast the engine */
    halo_options transport; /* without its memory and deadline */
    halo_route route;
    bool reproducible;
} engine_input;

/* Collective. Loads this rank's atoms, ready for the first search. engine_destroy must follow even
 * after a failure; the back end stays the caller's. */
bool engine_create(engine *e, backend *device, rank_set *ranks, const engine_input *in, error *err);
/* Collective. */
void engine_destroy(engine *e);

/* Collective. After a search has overflowed: makes room for what it needed, which must be the same
 * on all ranks, and leaves the atoms ready for another. */
bool engine_grow(engine *e, const int64_t needed[CAPACITY_KINDS], error *err);

/* Collective. Replaces the state with one of this time, whose groups are whole. A search must
 * follow. */
bool engine_load(engine *e, const md_system *sys, const host_tables *tables, const md_state *state,
                 double time, error *err);

/* These two are collective, and take the atoms from their records, as a search or engine_roll_back
 * leaves them. A search must follow. */

/* After the plan has been revised. */
bool engine_follow_plan(engine *e, error *err);
/* The same, but it cuts the box into equal cells even if the grid is the same. A rank that the
 * grid has no cell for must then only destroy its engine. */
bool engine_regrid(engine *e, error *err);

static inline int64_t engine_searched_step(const engine *e)
{
    return e->searched.step + 1;
}

/* One for each home slot, for the caller to free. */
atom_record *engine_read_records(engine *e);

void engine_set_reach(engine *e, float reach);
void engine_read_planes(engine *e);

/* Whether the back end and the exchanges have worked so far, on this rank. */
bool engine_check(engine *e, error *err);

#endif
