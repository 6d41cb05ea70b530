/* A feature of the engine. Each has a folder, and a row in modules/table.c. */
#ifndef SUNDOG_CORE_MODULE_H
#define SUNDOG_CORE_MODULE_H

#include "core/host_part.h"
#include "core/setup.h"

/* Where in a step a module can enqueue stages. They are on the main stream unless it says
 * otherwise, and modules take their turns in the order of the table. On a GPU a hook runs only
 * while a graph is captured, so what it enqueues must depend on nothing but the kind of the step
 * and the engine's arrays. */
typedef enum {
    HOOK_BEFORE_SEARCH,
    HOOK_BEFORE_FORCES, /* an integrator's first half */
    /* On the mesh's stream: the charges are being spread. Then on mesh_gather_stream: the potential
     * is ready. */
    HOOK_SPREAD,
    HOOK_GATHER,
    HOOK_BESIDE_PAIRS, /* on the listed terms' stream; it may scatter forces, to ghosts too */
    /* It may add to the local_forces of home atoms, which cannot be read yet. Those on virtual
     * sites are spread afterwards. With STEP_EVALUATES the module's state must stay as it is. */
    HOOK_FORCES,
    HOOK_AFTER_EVALUATION, /* with STEP_EVALUATES, in place of the rest */
    HOOK_BEFORE_UPDATE,
    HOOK_CONSTRAIN, /* it may add plain_forces of constraints, found with `predict` */
    HOOK_UPDATE, /* an integrator's second half, which clears the forces; all of STEP_ONLY_MOVES */
    HOOK_AFTER_UPDATE,
    /* With STEP_VIRIAL: it may add to `totals`, before anything reads them. It also comes after
     * HOOK_FORCES if a host_part needs the totals, so it must change nothing that lasts. */
    HOOK_TOTALS,
    HOOK_AFTER_SUMS, /* `totals` has the sums over all ranks, if the step has any */
    HOOK_COUNT
} hook;

struct loop;

/* All but `create` may be NULL. */
typedef struct module_type {
    /* What it lets an input ask for, by the names under which that would be refused; up to a NULL.
     */
    const char *const *provides;
    const file_type *const *files; /* likewise */

    /* Returns `self`, or NULL if this input has no use for the module. Of the integrators, only the
     * input's is asked. */
    void *(*create)(const setup *at);
    /* For what the engine does not own. The first is called whenever the engine's arrays have
     * changed. */
    void (*prepare)(void *self, engine *e);
    void (*destroy)(void *self);
    /* The library's caller has set positions, which need not follow from the earlier ones. */
    void (*forget_positions)(const void *self, engine *e);
    /* For one with constraints of its own. Moves a starting state towards them, and returns whether
     * it had to. It takes turns with the integrator's constrain_start. */
    bool (*approach_constraints)(md_system *sys, const host_tables *tables, error *err);
    /* What this step of dynamics must do for the module: STEP_ flags, and its own. */
    step_kind (*due)(const void *self, int64_t step);
    void (*hooks[HOOK_COUNT])(const void *self, engine *e, step_kind kind);
    const host_part *on_host; /* of one module at most */
    /* Collective over the walkers, after a step with STEP_MEETS. The clock has moved on. If the
     * step is being repeated, the others are not there. */
    bool (*meet)(void *self, engine *e, int64_t step, error *err);

    /* On the first rank: lines before the first step, after the last, and for each step that has a
     * record. */
    void (*start_log)(const void *self, FILE *log);
    void (*end_log)(const void *self, FILE *log);
    void (*write_log)(const void *self, FILE *log, const step_output *step);
    /* Likewise, for each frame of the energy file. What a step with STEP_SNAPSHOT has left on the
     * back end can be read here, since the next such step waits for that. */
    void (*add_blocks)(const void *self, backend *device, edr_frame *fr, arena *pool);

    /* For an integrator. Makes a starting state, whose update groups are whole, meet the
     * constraints in the way that its steps would leave them. */
    bool (*constrain_start)(md_system *sys, const host_tables *tables, error *err);
    /* For an integrator of dynamics. Enqueues a trial of its update, constraints included, that
     * changes nothing but leaves each home atom's move in `moves`. */
    void (*predict)(const void *self, engine *e, step_kind kind, vec4 *moves);
    /* Collective. For one that decides on the host what to do next, in place of dynamics. */
    bool (*drive)(const void *self, struct loop *l);
} module_type;

static inline void module_predict(engine *e, step_kind kind, vec4 *moves)
{
    for (int i = 0; i < e->declared.module_count; i++) {
        const module *one = &e->declared.modules[i];
        if (one->type->predict) {
            one->type->predict(one->self, e, kind, moves);
        }
    }
}

#define MODULE_PROVIDES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define MODULE_FILES(...) ((const file_type *const[]){__VA_ARGS__, NULL})

#endif
