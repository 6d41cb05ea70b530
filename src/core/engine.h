/* One domain on its back end: the memory, and the exchanges with the other domains. */
#ifndef SUNDOG_CORE_ENGINE_H
#define SUNDOG_CORE_ENGINE_H

#include "core/declarations.h"
#include "core/timers.h"
#include "core/traffic.h"
#include "plan/plan.h"

/* Blocks of the back end's memory that are released together. */
typedef struct {
    arena pool;
    struct device_block *newest;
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
    halo_field *xq, *f, *tags, *records, *work, *requests, *charges, *potential, *modes;
    halo_exchange *fill_xq, *reduce_f, *fill_atoms, *fill_records;
    halo_plan *request_plan, *remote_plan;
    halo_exchange *fill_requests, *fill_remote_atoms, *fill_remote_moves, *fill_remote_xq,
        *reduce_remote_f;
    halo_exchange *reduce_charges, *fill_potential, *fill_lines, *fill_planes;
} exchanges;

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): there is one, ordered by topic
typedef struct {
    backend *device;
    rank_set *ranks; /* a new grid may drop some, whose count then becomes 0 */
    local_system s;
    exchanges halo;
    block_list lasting, sized;
    declarations declared;
    /* Is called whenever the arrays or the constants of `s` have changed. */
    void (*on_change)(void *context);
    void *change_context;
    testing_options testing;
    uniform_terms uniform_b; /* as s.uniform, for end state B; only with free energy */
    float largest_charge;    /* in size */
    double *saved_mesh;      /* on the back end; see core/mesh_section.h */

    /* While steps are enqueued. */
    int steps_ahead; /* of the clock */

    bool captures;      /* false if the host takes part in exchanges, or graphs are switched off */
    bool sums_exactly;  /* as base/exact_sums.h does, for a GPU that must repeat its bits */
    bool gives_forces;  /* to a file or to the library's caller, through the snapshot */
    bool atoms_placed;  /* false while the atoms are only in their records */
    bool has_stepped;   /* since the last search */
    run_state searched; /* as the last search that fitted left it */
    /* In the whole system. */
    int atom_count;
    int64_t group_count, term_count; /* of listed terms */
    int64_t coupled_count, constraint_count, site_term_count;
    int64_t wanted_count; /* of the atoms that can be remote */
    int growths;
    int64_t captured_graphs;
    timers timers;
    traffic_counter traffic;

    const run_plan *plan;
    float *planes;           /* the host's copy, as engine_read_planes left it */
    float brick_slack;       /* nm beyond the plan's margin */
    float comm_cutoff;       /* as in the state */
    bool resets_comm_cutoff; /* each search starts from the plan's, and so depends on the state
                                alone */
    int64_t balancings;
    bool planes_rest;
    int64_t spare_searches; /* in a row, that did not need all zones */
    int zone_drops;
} engine;

/* Zeroed memory on the back end, noted in `list`. engine_check tells whether there was room. */
void *engine_alloc(engine *e, block_list *list, size_t count, size_t size);
/* The same for e->lasting, filled from the host unless `items` is NULL. */
void *engine_upload(engine *e, const void *items, size_t bytes);
/* And for e->sized. */
void *engine_upload_sized(engine *e, const void *items, size_t bytes);
void engine_release(engine *e, block_list *list);

/* Members that are zero ask for the default. */
typedef struct {
    const stage *stage;
    const void *arguments;
    int items; /* it may depend on capacities, but never on what a search finds */
    step_kind kind;
    int detail;
    stream_id on;
    phase counts_as;   /* PHASE_UPDATE */
    vec4 *scatters_to; /* for context.f; engine_merge must follow */
    bool stops_with_search;
    bool leaves_room_for_fft;
} launch;

void engine_launch(engine *e, launch what);

static inline void engine_run(engine *e, const stage *which, const void *arguments, int items,
                              step_kind kind)
{
    engine_launch(e, (launch){which, arguments, items, .kind = kind});
}

void engine_merge(engine *e, stream_id on, vec4 *scattered);
/* On the main stream, once all that add to local_forces have joined it. Completes `f` for the home
 * atoms. */
void engine_fold_forces(engine *e);
void engine_order(engine *e, stream_id first, stream_id then);

/* For the kernels that start beside PME's transforms: whether those would otherwise wait for them.
 */
bool engine_is_small(const engine *e);

/* The numbers of a declared reduction, on the back end. */
static inline double *engine_reduction(const engine *e, int reduction)
{
    return e->declared.reductions[reduction].values;
}

/* After any change to the arrays or the constants of `s`. */
void engine_note_change(engine *e);

static inline int64_t engine_searched_step(const engine *e)
{
    return e->searched.clock.step;
}

void engine_set_step(engine *e, int64_t step);
void engine_set_comm_cutoff(engine *e, float comm_cutoff);
void engine_read_planes(engine *e);
/* A record for each home slot. The caller frees its bytes. */
atom_list engine_read_records(engine *e);

/* Records a failure of libhalo, with `lead` before its own text. */
bool engine_adopt_status(halo_status status, const char *lead, error *err);
#define EXCHANGE_FAILED "the halo exchange failed"

/* Whether the back end and the exchanges have worked so far, on this rank. */
bool engine_check(engine *e, error *err);

#endif
